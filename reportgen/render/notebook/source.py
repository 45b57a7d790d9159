"""The code of a notebook's cells, from the templates in `cells/`. Users' text enters it only as a literal."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from reportgen.metrics.catalog import Metric
from reportgen.metrics.expression import Operation
from reportgen.render.notation import PYTHON

WIDTH = 118
_CELL = re.compile(r"^# %% (\w+)( hidden)?\n(.*?)(?=^# %%|\Z)", re.DOTALL | re.MULTILINE)


class Source(NamedTuple):
    text: str
    is_hidden: bool


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flat(key)}: {_flat(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flat, value))}]"
    if isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)
    return repr(value)


def literal(value: Any, column: int = 0, indent: int = 4) -> str:
    """Plain data as Python source that starts at `column`, wrapped between items."""
    flat = _flat(value)
    if column + len(flat) <= WIDTH or not isinstance(value, dict | list | tuple):
        return flat
    pairs = [(f"{_flat(k)}: ", v) for k, v in value.items()] if isinstance(value, dict) else [("", v) for v in value]
    first, *others = (key + literal(item, indent + len(key), indent + 4) for key, item in pairs)
    rows, room = [flat[0] + first], WIDTH - column
    for text in others:
        if "\n" not in rows[-1] + text and len(rows[-1]) + len(text) + 2 <= room:
            rows[-1] += f", {text}"
        else:
            rows.append(" " * indent + text)
            room = WIDTH
    return ",\n".join(rows) + flat[-1]


def _lines(rows: list[Any]) -> str:
    """A table with a row to a line, unless it is too long to read anyway."""
    return literal(rows, 40) if len(rows) > 300 else "[\n" + "".join(f"    {_flat(row)},\n" for row in rows) + "]"


def _as_share(metric: Metric) -> str:
    ratio = metric.expression
    assert isinstance(ratio, Operation) and ratio.operator == "/"
    return f"share({_flat(metric.id)}, {PYTHON.write(ratio.left)}, {PYTHON.write(ratio.right)})"


def _wrapped(formula: str) -> str:
    return formula.replace(" / ", "\n        / ", 1) if len(formula) > WIDTH - 20 else formula


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, optimized=False)
    environment.filters.update(py=literal, lines=_lines, code=PYTHON.write, as_share=_as_share, wrapped=_wrapped)
    return environment


@cache
def _cells() -> dict[str, Source]:
    texts = (path.read_text(encoding="utf-8") for path in Path(__file__).with_name("cells").glob("*.py.j2"))
    return {name: Source(body, bool(hidden)) for text in texts for name, hidden, body in _CELL.findall(text)}


@cache
def _compiled(name: str) -> jinja2.Template:
    return _environment().from_string(_cells()[name].text)


def cell_source(name: str, facts: Mapping[str, Any]) -> Source:
    return Source(_compiled(name).render(facts).strip(), _cells()[name].is_hidden)
