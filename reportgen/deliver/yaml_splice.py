"""Changing one item of a list in YAML text, leaving every other byte as it is."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode


class Edit(NamedTuple):
    """`path` leads to a mapping, and `key` to its list. No `position` appends the item, and no `item` deletes."""

    path: list[Any]
    key: str
    item: dict[str, Any] | None
    position: int | None = None


class _Dumper(yaml.SafeDumper):
    """The Hub reads YAML 1.2, to which texts such as 1e5 and 0o7 are numbers unless they are quoted."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"^(?:[-+]?(?:\.\d+|\d+\.?\d*)(?:[eE][-+]?\d+)?|0o[0-7]+)$"),
    list("-+.0123456789"),
)


def _dump(data: Any, flow: bool) -> str:
    return yaml.dump(data, Dumper=_Dumper, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=10_000)


def _flow(data: Any) -> str:
    return _dump(data, flow=True).strip()


class Splicer:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self.newline = text, newline

    def splice(self, edit: Edit) -> str:
        path, key, item, position = edit
        parent: Any = yaml.compose(self.text)
        if parent is None:
            return self.text + self._block({key: [item]}, 0) + self.newline
        for step in path:
            parent = parent.value[step] if isinstance(step, int) else self._value(parent, step)
        sequence = self._value(parent, key)
        if sequence is None:
            return self._append(parent, {key: [item]})
        if isinstance(sequence, ScalarNode):
            return self._replace(sequence, f" {_flow([item])}")
        if position is None:
            return self._append(sequence, [item])
        if item is None:
            return self._delete(sequence, position)
        old = sequence.value[position]
        return self._replace(
            old, _flow(item) if old.flow_style else self._block(item, old.start_mark.column).lstrip(" ")
        )

    @staticmethod
    def _value(mapping: MappingNode, key: str) -> Any:
        return next((value for name, value in mapping.value if name.value == key), None)

    def _block(self, data: Any, indent: int) -> str:
        lines = _dump(data, flow=False).splitlines()
        return self.newline.join(" " * indent + line for line in lines)

    def _end(self, node: Node) -> int:
        """Where a node's own text ends. A block's mark lies further on, past any comments."""
        if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
            return node.end_mark.index
        events: Iterator[Any] = (
            event for event in yaml.parse(self.text) if not isinstance(event, yaml.CollectionStartEvent)
        )
        return max(e.end_mark.index for e in events if e.start_mark.index < e.end_mark.index <= node.end_mark.index)

    def _replace(self, node: Node, text: str) -> str:
        return self.text[: node.start_mark.index] + text + self.text[self._end(node) :]

    def _delete(self, sequence: SequenceNode, position: int) -> str:
        """The list has other items."""
        start, end = sequence.value[position].start_mark.index, self._end(sequence.value[position])
        if not sequence.flow_style:
            start = self.text.rfind("\n", 0, self.text.rindex("-", 0, start)) + 1
            end = self.text.index("\n", end - 1) + 1
        elif position:
            start = self._end(sequence.value[position - 1])
        else:
            end = sequence.value[1].start_mark.index
        return self.text[:start] + self.text[end:]

    def _append(self, node: MappingNode | SequenceNode, addition: Any) -> str:
        end = self._end(node)
        if node.flow_style:
            before = self.text[: end - 1]
            comma = ", " if node.value and not before.rstrip().endswith(",") else ""
            return before + comma + _flow(addition)[1:-1] + self.text[end - 1 :]
        first = node.start_mark.index
        line = self.text[self.text.rfind("\n", 0, first) + 1 :]
        indent = len(line) - len(line.lstrip(" ")) if isinstance(node, SequenceNode) else node.start_mark.column
        at = self.text.index("\n", end - 1) + 1
        return self.text[:at] + self._block(addition, indent) + self.newline + self.text[at:]
