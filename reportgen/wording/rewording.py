"""Checking a house's wording as a whole, so that a fault shows at once and not on the day its sentence is needed."""

from collections import Counter
from pathlib import Path

import jinja2
from jinja2 import nodes
from jinja2.meta import find_undeclared_variables

from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.files import read_text
from reportgen.house import BUILT_IN, WORDING
from reportgen.wording.findings import COMMON_FACTS
from reportgen.wording.sentences import JINJA, SHARED, built_in_macros, files_of, reworded_macros

# Saved with the results, as the evidence of how the input was read.
FIXED = "reading"


def check_wording(house: Path) -> list[str]:
    """Raises InputError for a fault. Returns remarks for the terminal."""
    files = sorted({path.stem for path in (BUILT_IN / WORDING).iterdir()})
    used = {path for file in files for path in files_of(house, file)}
    misplaced = [path for file in files for path in (house / f"{file}.j2",) if path.is_file()]
    for path in [*misplaced, *sorted((house / WORDING).rglob("[!.]*.[jJ]*"))]:
        if path not in used:
            raise InputError(
                f"{path} rewords nothing.{suggestion(path.stem, files)} A wording file has the name and the place "
                f"that it has in {BUILT_IN / WORDING}."
            )
        _check_syntax(path)
    for file in files:
        _check_macros(house, file, files)
    unapplied = f"{FIXED}.j2 was not applied: the account of the reading is kept as verify repeats it."
    return [unapplied] if reworded_macros(house, FIXED) else []


def _check_syntax(path: Path) -> None:
    try:
        tree = JINJA.parse(read_text(path))
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{path} does not work: {error.message} (line {error.lineno}).") from None
    if not tree.find(nodes.Macro):
        raise InputError(f"{path} has no macro. Copy those to reword from {BUILT_IN / WORDING}.")
    for node in (node for node in tree.body if not isinstance(node, nodes.Macro | nodes.Output)):
        raise InputError(f"In {path}, line {node.lineno} stands outside a macro, where it would do nothing.")
    for node in (node for node in tree.find_all(nodes.Filter) if node.name not in JINJA.filters):
        raise InputError(
            f"{path} has no filter {node.name!r} (line {node.lineno}).{suggestion(node.name, JINJA.filters)}"
        )


def _check_macros(house: Path, file: str, files: list[str]) -> None:
    known, own, where = built_in_macros(file), reworded_macros(house, file), house / WORDING / file
    for name in (name for name, uses in Counter(name for name, _ in own).items() if uses > 1):
        raise InputError(f"{where} rewords {name} twice. Keep one.")
    used = {name: find_undeclared_variables(JINJA.parse(macro.body)) for name, macro in own}
    shared = [*built_in_macros(SHARED), *dict(reworded_macros(house, SHARED))]
    for name, macro in own:
        if name not in known and file != SHARED and not any(name in names for names in used.values()):
            homes = "".join(f" It belongs in {other}.j2." for other in files if name in built_in_macros(other))
            raise InputError(f"{where} has a macro {name!r} that nothing uses.{homes or suggestion(name, known)}")
        facts = [*known.get(name, macro).facts, *COMMON_FACTS]
        if unknown := sorted(used[name] - {*facts, *known, *used, *shared}):
            raise InputError(f"In {where}, {name} uses {quoted(unknown)}. Its facts are {quoted(facts, 30)}.")
