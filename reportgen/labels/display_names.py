"""The names under which classes are shown."""

from collections import Counter
from collections.abc import Mapping

from reportgen.exceptions import InputError, quoted
from reportgen.labels.spelling import Spelling
from reportgen.read.name_files import Names
from reportgen.read.values import cell_text, tidy


def names_of(labels: list[str], table: Names | None, spelling: Spelling) -> dict[str, str]:
    """The display name of each class that has one."""
    if table is None:
        return {}
    if not isinstance(table, Mapping):
        numbered = all(label.isdigit() for label in labels)
        if not numbered and not (spelling.listed and len(table) == len(labels)):
            raise InputError(
                "--names lists names by position, but the labels are not 0, 1, 2… Give label and name in two columns."
            )
        start = int(numbered and "0" not in labels and max(map(int, labels)) == len(table))
        table = (
            {str(i): name for i, name in enumerate(table, start)} if numbered else dict(zip(labels, table, strict=True))
        )
    pairs = [
        (tidy(str(label)), tidy(cell_text(name[-1] if isinstance(name, list) and name else name) or ""))
        for label, name in table.items()
    ]
    known = set(labels)
    for side in (pairs, [(name, label) for label, name in pairs]):
        if found := {
            known_label: name for label, name in side if name and (known_label := spelling.known(label)) in known
        }:
            return found
    raise InputError(f"--names has a name for none of the classes ({quoted(labels)}). Its labels are {quoted(table)}.")


def display_names(labels: list[str], names: Mapping[str, str]) -> list[str]:
    """Two classes with one name stay apart: each keeps its label in brackets."""
    shown = [names.get(label, label) for label in labels]
    uses = Counter(shown)
    return [name if uses[name] == 1 else f"{name} ({label})" for name, label in zip(shown, labels, strict=True)]
