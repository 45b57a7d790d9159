"""The call that repeats an audit."""

import textwrap
from typing import NamedTuple

from reportgen.render.notebook.source import WIDTH, literal
from reportgen.results import Results
from reportgen.text import plain, printable
from reportgen.wording.sentences import Sentences


class Call(NamedTuple):
    """Where no file can be named, the reader must supply `data`, and the lines of `remark` say how."""

    function: str
    arguments: str
    remark: tuple[str, ...] = ()


def _shape(results: Results, say: Sentences) -> tuple[str, ...]:
    """What the reader's data must hold."""
    source, model = results.source, results.audited
    others = [column for group in model.groups for column in group.by] + [source.options.get("time")]
    further = [name for name in dict.fromkeys(others) if name is not None and name not in source.reading.values()]
    # An array of probabilities has one name, where a frame needs a column for each class.
    arrays = [name for name in source.options.get("proba", []) if name in source.reading.values()]
    example = f"{arrays[0]}.{results.labels[0]}" if arrays else None
    text = say.your_data(source.reading, further, example, results.scan is not None)
    return tuple(textwrap.wrap(printable(plain(text)), WIDTH - 6))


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
    return Call(function, arguments, _shape(results, say))
