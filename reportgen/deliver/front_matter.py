"""Splicing one result into a model card's `model-index`, leaving every other byte as it is."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from reportgen.deliver.hub_result import DEFAULT_TASK, Entry, can_hold, own_metrics
from reportgen.deliver.yaml_splice import Edit, Splicer
from reportgen.exceptions import InputError

# As huggingface_hub finds it.
_FRONT_MATTER = re.compile(r"\A(\ufeff?\s*---[ \t]*\r?\n)(.*?)^(---[ \t]*(?:\r?\n|\Z))", re.DOTALL | re.MULTILINE)


def split_card(card: str, name: str, newline: str) -> tuple[str, str, str, str]:
    """The opening line, the front matter, the closing line and the body. A card without any gains the two lines."""
    if found := _FRONT_MATTER.match(card):
        return found[1], found[2], found[3], card[found.end() :]
    if re.match(r"\ufeff?\s*---[ \t]*\r?\n", card):
        raise InputError(f"The front matter of {name} has no closing '---' line. Add it; the card was not changed.")
    body = card.removeprefix("\ufeff")
    return f"{card[: len(card) - len(body)]}---{newline}", "", f"---{newline}", body


def with_result(text: str, model: str, result: Entry, has_section: bool, name: str, newline: str) -> str:
    """The front matter with `result` added, or put in place of what reportgen wrote for that data set."""
    try:
        # Unshared, so that the comparison below sees a change that leaks through an alias.
        expected = _unshared(yaml.safe_load(text) or {})
        changed = text
        for edit in list(_edits(expected, model, result, has_section)):
            parent, position = _at(expected, edit.path), edit.position
            items = parent[edit.key] = parent.get(edit.key) or []
            if position is None or items[position] != edit.item:
                changed = Splicer(changed, newline).splice(edit)
                items[slice(len(items), None) if position is None else slice(position, position + 1)] = filter(
                    None, [edit.item]
                )
        if changed != text and repr(yaml.safe_load(changed)) != repr(expected):
            raise ValueError("its model-index uses aliases, repeated keys or a layout that cannot be edited in place")
        return changed
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"Cannot update the front matter of {name}: {cause}. Correct it; the card was not changed."
        ) from None


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value


def _at(data: Any, path: list[Any]) -> Any:
    for step in path:
        data = data[step]
    return data


def _mappings(value: Any, what: str) -> list[dict[str, Any]]:
    if value is not None and not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise ValueError(f"{what} must be a list of entries")
    return value or []


def _edits(data: Any, model: str, result: Entry, has_section: bool) -> Iterator[Edit]:
    """From the end of the card backwards, so that no edit moves what a later one points to."""
    if not isinstance(data, dict):
        raise ValueError("it is not a list of keys and values")
    entries = _mappings(data.get("model-index"), "model-index")
    places = [
        (entry, position, other)
        for entry, content in enumerate(entries)
        for position, other in enumerate(_mappings(content.get("results"), "results"))
    ]
    owned = own_metrics([other for *_, other in places], result, has_section)
    holders = [(*place, own) for place, own in zip(places, owned, strict=True) if own]
    # A task that is not given stays as it was.
    tasks = [result["task"], *(other.get("task") for _, _, other, _ in holders), {"type": DEFAULT_TASK}]
    result = result | {"task": next(task for task in tasks if isinstance(task, dict))}
    if not entries:
        yield Edit([], "model-index", {"name": model, "results": [result]})
        return
    is_placed = False
    for entry, position, other, own in reversed(holders):
        if len(own) == len(other["metrics"]):
            # What the user added to our result, such as its source, stays.
            kept = {key: other[key] | result[key] for key in ("task", "dataset") if isinstance(other.get(key), dict)}
            yield Edit(["model-index", entry], "results", None if is_placed else other | result | kept, position)
            is_placed = True
        else:
            fits = not is_placed and can_hold(other, result)
            yield from _replacing(["model-index", entry, "results", position], own, result["metrics"] if fits else [])
            is_placed |= fits
    if not is_placed:
        entry = next((index for index, content in enumerate(entries) if content.get("name") == model), 0)
        yield Edit(["model-index", entry], "results", result)


def _replacing(path: list[Any], own: list[int], metrics: list[Entry]) -> Iterator[Edit]:
    """Our metrics, in a result that also holds the user's."""
    yield from (Edit(path, "metrics", metric) for metric in metrics[len(own) :])
    yield from (Edit(path, "metrics", None, position) for position in reversed(own[len(metrics) :]))
    yield from (Edit(path, "metrics", metric, position) for metric, position in zip(metrics, own, strict=False))
