"""Keeping figures legible where a font may lack a script: such names become numbers, with a key."""

import unicodedata
from typing import Any

from msgspec.structs import replace

from reportgen.document.blocks import Figure, Heatmap
from reportgen.text import label

Picture = Figure | Heatmap
# What DejaVu Sans, which comes with Matplotlib, and Typst's own fonts all draw: Latin, Greek and Cyrillic.
_COMMON_RANGES = (
    (0x20, 0x17F),
    (0x218, 0x21B),
    (0x391, 0x3A1),
    (0x3A3, 0x3CE),
    (0x400, 0x45F),
    (0x2010, 0x2026),
)
_COMMON_SIGNS = "€−≤≥"


def is_common(text: str) -> bool:
    return all(char in _COMMON_SIGNS or any(low <= ord(char) <= high for low, high in _COMMON_RANGES) for char in text)


def reads_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(char) in ("R", "AL") for char in text)


def with_key(picture: Picture) -> Any:
    """The picture with a number for each name that may not be drawn, and the key in its caption."""
    key: dict[str, str] = {}

    def legible(name: str) -> str:
        return name if is_common(name) else key.setdefault(name, f"[{len(key) + 1}]")

    def all_legible(names: list[str]) -> list[str]:
        return list(map(legible, names))

    def ticks(pairs: list[tuple[float, str]]) -> list[tuple[float, str]]:
        return [(place, legible(name)) for place, name in pairs]

    if isinstance(picture, Heatmap):
        grids = [
            replace(g, title=legible(g.title), rows=all_legible(g.rows), columns=all_legible(g.columns))
            for g in picture.grids
        ]
        picture = replace(picture, grids=grids)
    else:
        charts = [
            replace(
                c,
                rows=all_legible(c.rows),
                x_ticks=ticks(c.x_ticks),
                y_ticks=ticks(c.y_ticks),
                marks=[replace(m, name=legible(m.name)) for m in c.marks],
            )
            for c in picture.charts
        ]
        picture = replace(picture, charts=charts)
    entries = ", ".join(f"{number} {label(name)}" for name, number in key.items())
    return replace(picture, caption=f"{picture.caption} Key: {entries}.") if key else picture
