"""The options of a run: gathered from arguments and a TOML file, checked and converted."""

import re
from collections.abc import Mapping
from dataclasses import make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.converters import listed
from reportgen.exceptions import InputError, suggestion
from reportgen.keywords import Keywords, ListKeywords, Option, declared

OPTIONS, LIST_OPTIONS = declared(Keywords), declared(ListKeywords)
FILE_OPTIONS = ("truth_file", "names", "notes", "templates", "baseline")
# As the value of --pred, --id or --count: no column plays that part.
NO_COLUMN = "none"
FEWEST_NAMED = 5
# Those that decide which rows are wrong, and what the scores mean.
READING_OPTIONS = (
    *("true", "pred", "truth_file", "id", "count", "matrix", "multilabel", "delimiter", "sheet", "separator"),
    *("encoding", "score", "proba", "confidence", "score_for", "logits", "threshold", "positive", "labels", "ordinal"),
    *("names", "map", "ignore", "missing", "spelling", "weight"),
)
SCENARIO_OPTIONS = ("positive", "beta", "require", "title", "model", "author", "notes", "templates")
_LIKE_A_PATH = re.compile(
    r"(?:\.{0,2}|~|[a-z]:)[/\\].*|(?!\w+://)\S*(?:[/\\]\S*|\w\.[a-z]{1,5})|(?:\S+ ){0,3}\S+\.(?:txt|md|markdown|rst)",
    re.IGNORECASE,
)


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def _changed(options: Any) -> dict[str, Any]:
    """The options that differ from their defaults."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, option in OPTIONS.items()
        if (value := getattr(options, name)) != option.default
    }


if TYPE_CHECKING:
    # Each stage gets those that it may see as a typed record: see `settings.py`.
    Options = Any
else:
    _FIELDS = [(name, Any, option.default) for name, option in OPTIONS.items()]
    Options = make_dataclass("Options", _FIELDS, namespace={"changed": _changed}, frozen=True, eq=False, repr=False)


def names_a_file(notes: str, folder: Path = Path()) -> bool:
    """Notes are a file's name or the text itself. A mistyped name must not become the notes."""
    from reportgen.files import is_file

    return is_file(folder / notes) or _LIKE_A_PATH.fullmatch(notes) is not None


def with_config(given: Mapping[str, Any]) -> dict[str, Any]:
    """Options given directly win over those in the `config` file."""
    values = {name: value for name, value in given.items() if value is not None}
    return _read_config(Path(values.pop("config"))) | values if "config" in values else values


def parse_options(given: Mapping[str, Any]) -> Options:
    return Options(**converted(with_config(given), OPTIONS))


def converted(given: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    values, converters = dict(given), {name: option.convert for name, option in known.items()}
    for name, value in values.items():
        if name not in converters:
            raise InputError(
                f"There is no option {name!r}.{suggestion(name.replace('pos_label', 'positive'), converters)}"
            )
        try:
            values[name] = converters[name](value)
        except ValueError as expected:
            raise InputError(f"{flag_name(name)} takes {expected}, not {value!r:.80}.") from None
    return values


def _read_config(path: Path) -> dict[str, Any]:
    import tomllib

    from reportgen.files import is_file, read_text

    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    values = {name.replace("-", "_"): value for name, value in table.items()}
    if twice := [name for name in table if "-" in name and name.replace("-", "_") in table]:
        raise InputError(f"{path.name} sets {twice[0]} twice, with '-' and with '_'. Keep one.")
    for name in FILE_OPTIONS:
        if isinstance(text := values.get(name), str) and (name != "notes" or names_a_file(text, path.parent)):
            values[name] = path.parent / values[name]
    if "proba" in values:
        specs = listed(values["proba"])
        values["proba"] = [path.parent / spec if is_file(path.parent / str(spec)) else spec for spec in specs]
    return values
