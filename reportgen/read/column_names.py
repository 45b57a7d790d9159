"""What a column's name says about its role."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from reportgen.settings import ReadSettings

Role = Literal["truth", "prediction", "score", "confidence"]

_TRUTH = "true|truth|actual|obs|observed|gold|target|groundtruth|gt|reference"
_PREDICTION = "pred|predict|predicted|prediction|yhat"
_SCORE = "score|proba|prob|probability|probabilities|logit"
_FILLER = "y|label|class|classes|value|category|categories|tag|set|top"
EXACT, WITH_FILLER, COMPOUND, VAGUE = range(4)
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")
_REPEAT = re.compile(r" \(repeat \d+\)$")
_ITEM = re.compile(r"\[(\d+)\]$")
_PART_BREAK = re.compile(r"[ _.:\-=/()\[\]]|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")
_SEPARATORS = " _.:=/()[]"


class Meaning(NamedTuple):
    """A lower rank is a surer sign."""

    role: Role
    rank: int


@lru_cache(maxsize=1 << 16)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD_BREAK.split(unicodedata.normalize("NFKC", name)) if word)


def name_key(name: str) -> str:
    return "".join(words(name)) or name


def without_repeat(name: str) -> str:
    return _REPEAT.sub("", name)


def _has(parts: Sequence[str], choices: str) -> bool:
    return any(re.fullmatch(f"(?:{choices})s?", part) for part in parts)


def _rank(key: str, choices: str, filler: str = _FILLER) -> int | None:
    if re.fullmatch(f"y?(?:{choices})s?", key):
        return EXACT
    return WITH_FILLER if re.fullmatch(f"(?:(?:{filler})s?)*(?:{choices})s?(?:(?:{filler})s?)*", key) else None


@lru_cache(maxsize=1 << 16)
def meaning(name: str) -> Meaning | None:
    parts = words(without_repeat(name))
    key = "".join(parts)
    if len(key) > 80:
        return None
    scoring = f"{_FILLER}|{_PREDICTION}|model|positive|pos"
    plain: tuple[tuple[Role, str, str], ...] = (
        ("confidence", "confidence|conf", f"{scoring}|score"),
        ("score", _SCORE, scoring),
        ("prediction", _PREDICTION, _FILLER),
        ("truth", _TRUTH, _FILLER),
    )
    for role, choices, filler in plain:
        if (rank := _rank(key, choices, filler)) is not None:
            return Meaning(role, rank)
    if re.fullmatch("labels?(?:top)?", key):
        return Meaning("truth", WITH_FILLER)
    roles = [role for role, choices, _ in plain if _has(parts, choices)]
    if roles and roles[:2] != ["prediction", "truth"]:
        return Meaning(roles[0], COMPOUND)
    if not roles and _has(parts, "label"):
        return Meaning("truth", COMPOUND if parts[0].startswith("label") or len(parts) == 2 else VAGUE)
    return Meaning("truth", VAGUE) if key in ("y", "class", "ytest", "yval", "yvalid") else None


def proposes(name: str, *roles: Role) -> bool:
    return (found := meaning(name)) is not None and found.role in roles


def ranks(columns: Iterable[str], role: Role) -> dict[str, int]:
    """The columns whose names propose a role."""
    return {column: found.rank for column in columns if (found := meaning(column)) and found.role == role}


def best_named(columns: Iterable[str], role: Role) -> list[str]:
    """The columns whose names point most surely to a role."""
    found = ranks(columns, role)
    return [column for column, rank in found.items() if rank == min(found.values())]


def roles_named(names: Iterable[str], settings: ReadSettings) -> int:
    """How surely these are the names of an audit's columns: 0, 1, or 2 for two roles or more."""
    asked = {
        name_key(name) for spec in settings.header_specs for name in spec.split(",") if name and not name.isdigit()
    }
    cells = {name.strip() for name in names}
    roles = {found.role for cell in cells if (found := meaning(cell))}
    return min(len(roles) + sum(name_key(cell) in asked and meaning(cell) is None for cell in cells), 2)


def is_plain(name: str) -> bool:
    """Whether a name holds its role's word and nothing that could be a class or another quantity."""
    found = meaning(name)
    return found is not None and found.rank < COMPOUND


def says_truth(name: str) -> bool:
    """Whether a name can mean nothing but the truth, unlike `label`, `target` or `y`."""
    return re.fullmatch("y(?:test|val|valid)", name_key(name)) is not None or _has(
        words(name), "true|truth|actual|gold|groundtruth|gt|ytrue"
    )


def is_label(name: str) -> bool:
    """Whether a name says 'label' and not whose: tools write their predictions under it too."""
    return _has([word for word in words(name) if word != "top"][-1:], "label|class|classes") and not says_truth(name)


def says_output(name: str) -> bool:
    """Whether a name hints at a model's answer. Only the values can make it the predictions."""
    return _has(words(name), "output|guess|decision|response|inference|inferred|classification")


def numbered(count: int) -> list[str]:
    """The names of columns or classes that have none."""
    return [str(position) for position in range(count)]


def item_name(name: str, position: int | str) -> str:
    """The name of a column of a matrix. Its number is a position, whereas that of `p.0` or `p_0` may be a class."""
    return f"{name}[{position}]"


def is_item(name: str) -> bool:
    return _ITEM.search(name) is not None


def dotted(name: str) -> str:
    return _ITEM.sub(r".\1", name)


def spans(name: str) -> Iterable[tuple[str, str, str]]:
    """Each way to see a name as a prefix, a class and a suffix that are parted by more than letters."""
    starts = [0, *(found.end() for found in _PART_BREAK.finditer(name))][:12]
    ends = [*(found.start() for found in _PART_BREAK.finditer(name)), len(name)][-12:]
    return ((name[:start], name[start:end], name[end:]) for start in starts for end in ends if start < end)


def says_score(affix: str) -> bool:
    """Whether what stands around a class's name, as in `P(…)` or `…_proba`, speaks of a model."""
    return _has(words(affix), f"{_SCORE}|{_PREDICTION}|confidence|conf|p|pr|softmax|logp|logprob")


def is_index(name: str) -> bool:
    return re.fullmatch(r"unnamed\d*|index|idx|indexlevel\d+", name_key(name)) is not None


def is_id(name: str) -> bool:
    parts = words(name)
    usual = ("uuid", "key", "file", "filename", "path", "image")
    return meaning(name) is None and (parts[-1:] in (("id",), ("ids",)) or name_key(name) in usual)


def is_version(name: str) -> bool:
    """Version 1.20 is not version 1.2."""
    return _has(words(name)[-1:], "version|ver|release|firmware")


def names_cases(name: str) -> bool:
    """Whether a column's name says that each value is one case or person, unlike `site_id`."""
    cases = "sample|example|item|case|image|record|question|doc|document|instance"
    return is_id(name) and (names_people(name) or re.fullmatch(f"(?:{cases}|uu)?id", name_key(name)) is not None)


def names_people(name: str) -> bool:
    """Whether a column's name says that each value is a person."""
    people = "patient|person|participant|respondent|user|customer|client|student|employee"
    pattern = f"(?:{people})(?:id|no|number|name|key)?|subject(?:id|no)|(?:full|first|last|sur)name|mrn|ssn|email"
    return re.fullmatch(pattern, name_key(name)) is not None


def says_count(name: str) -> bool:
    """The names of a count that no feature has."""
    return re.fullmatch(r"counts?(of\w+|star|\d)?|n|nrows|rows?count|freq|frequency|cnt", name_key(name)) is not None


def is_count(name: str) -> bool:
    """The usual names, and those that pandas, Excel and SQL engines give a count."""
    return says_count(name) or re.fullmatch(r"size|len|num|cases|total|0|f0|col\d", name_key(name)) is not None


_ROLE_AFFIX = f"(?:(?:{_PREDICTION}|{_TRUTH}|{_SCORE}|confidence|label|class|y|p)s?)"
_ROLE_PREFIX = re.compile(rf"^\.?(?:{_ROLE_AFFIX}(?:[ _.:(\[=]+|(?=\d)))+(?=.)", re.IGNORECASE)
_ROLE_SUFFIX = re.compile(rf"(?<=.)(?:[ _.:]+{_ROLE_AFFIX})+$", re.IGNORECASE)


def without_role(name: str) -> str:
    """The class that a name such as `p_cat`, `P(cat)` or `cat_score` speaks of."""
    rest = _ROLE_PREFIX.sub("", name)
    if rest == name:
        return _ROLE_SUFFIX.sub("", name)
    return rest[:-1] if name[-len(rest) - 1] + rest[-1] in ("()", "[]") else rest


def without_shared_affix(names: Sequence[str]) -> list[str]:
    """The names less the whole words that all of them start or end with."""

    def shared(texts: Sequence[str]) -> int:
        common = os.path.commonprefix(list(texts)) if len(texts) > 1 else ""  # noqa: RUF071
        if all(text[len(common.rstrip("0123456789")) :].isdigit() for text in texts):
            return len(common.rstrip("0123456789"))
        return max(map(common.rfind, _SEPARATORS)) + 1

    start = shared(names)
    if start:
        return [name[start:] or name for name in names]
    end = 0 if all(name.isdigit() for name in names) else shared([name[::-1] for name in names])
    return [name[: len(name) - end] or name for name in names]


def class_names(columns: Sequence[str], is_class: Callable[[str], bool]) -> list[str]:
    """The reading of the columns' names that names the most known classes."""
    shapes = [{(prefix, suffix): name for prefix, name, suffix in spans(column)} for column in columns]
    shared = [shape for shape in shapes[0] if all(shape in other for other in shapes)]
    readings = [
        *([shapes_of[shape] for shapes_of in shapes] for shape in sorted(shared, key=lambda s: -len("".join(s)))),
        [without_role(column) for column in columns],
    ]
    return max(readings, key=lambda names: sum(map(is_class, set(names))))
