"""Checking a house's wording as a whole, so that a fault shows at once and not on the day its sentence is needed."""

from pathlib import Path

import jinja2
from jinja2.meta import find_undeclared_variables

from reportgen.errors import InputError, quoted, suggestion
from reportgen.files import read_text
from reportgen.house import BUILT_IN, WORDING
from reportgen.wording.findings import COMMON_FACTS
from reportgen.wording.sentences import JINJA, SHARED, built_in_macros, macros_in

# Saved with the results, as the evidence of how the input was read.
FIXED = "reading"


def check_wording(house: Path) -> list[str]:
    """Raises InputError for a fault. Returns remarks for the terminal."""
    files, remarks = sorted({path.stem for path in (BUILT_IN / WORDING).iterdir()}), []
    for path in sorted((house / WORDING).rglob("[!.]*.j2")):
        file = path.stem if path.parent == house / WORDING else path.parent.name
        if file not in files:
            raise InputError(f"{path} rewords nothing.{suggestion(file, files)} The files are {quoted(files, 30)}.")
        source = read_text(path)
        if file != FIXED:
            _check_file(path, file, source)
        elif macros_in(source).items() - built_in_macros(FIXED).items():
            remarks.append(f"{path.name} was not applied: the account of the reading is kept as verify repeats it.")
    return remarks


def _check_file(path: Path, file: str, source: str) -> None:
    known, own = built_in_macros(file), macros_in(source)
    try:
        JINJA.parse(source)
        used = {name: find_undeclared_variables(JINJA.parse(m.body)) for name, m in own.items() if m != known.get(name)}
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{path} does not work: {error.message} (line {error.lineno}).") from None
    if not own:
        raise InputError(f"{path} has no macro. Copy those to reword from {BUILT_IN / WORDING}.")
    for name, variables in used.items():
        if name not in known:
            raise InputError(f"{path} has a macro {name!r}, which reportgen does not use.{suggestion(name, known)}")
        facts = [*known[name].facts, *COMMON_FACTS]
        if unknown := sorted(variables - {*facts, *known, *built_in_macros(SHARED)}):
            raise InputError(f"In {path}, {name} uses {quoted(unknown)}. Its facts are {quoted(facts, 30)}.")
