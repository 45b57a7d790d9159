"""The call that repeats an audit."""

from typing import NamedTuple

from reportgen.render.notebook.source import literal
from reportgen.results import Results
from reportgen.wording.sentences import Sentences


class Call(NamedTuple):
    """Where no file can be named, the reader must supply `data`, and `remark` says how."""

    function: str
    arguments: str
    data: str = ""
    remark: str = ""


def repeating_call(results: Results, say: Sentences) -> Call:
    source, notes = results.source, results.heading.notes
    # A scenario does not save where its notes came from.
    options = ({"notes": notes} if notes else {}) | source.options
    files = [entry.name for entry in source.inputs if entry.role == "predictions"]
    is_named = bool(files) and "standard input" not in files
    given = [] if source.command == "scenario" else ["data"]
    if is_named:
        given = [literal(files if len(files) > 1 else files[0], 20, 12)]
    given += [f"{name}={literal(value, 20, 12)}" for name, value in options.items() if name.isidentifier()]
    if odd := {name: value for name, value in options.items() if not name.isidentifier()}:
        given.append(f"**{literal(odd, 20, 12)}")
    arguments = ", ".join(given)
    if len(arguments) > 60:
        arguments = "\n" + "".join(f"        {own},\n" for own in given) + "    "
    function = "audit" if source.command == "compare" and len(files) < 2 else source.command
    if is_named or source.command == "scenario":
        return Call(function, arguments)
    return Call(function, arguments, "...", " ".join(say.your_data().split()))
