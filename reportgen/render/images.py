"""Pictures as Matplotlib figures and PNG images."""

import hashlib
import io
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from reportgen.document.blocks import Chart, Figure, Grid, Heatmap, Marks
from reportgen.render import palette
from reportgen.render.glyphs import with_key
from reportgen.render.palette import LONGEST_NAME
from reportgen.text import shorten


class Image(Struct, frozen=True):
    """`function` is the one in `drawing` that draws `data`."""

    caption: str
    description: str
    function: str
    data: list[dict[str, Any]]

    @classmethod
    def of(cls, picture: Figure | Heatmap) -> "Image":
        if isinstance(picture, Heatmap):
            heatmap = with_key(picture)
            return cls(heatmap.caption, heatmap.description, "draw_heatmaps", list(map(_grid_data, heatmap.grids)))
        figure = with_key(picture)
        return cls(figure.caption, figure.description, "draw_charts", list(map(_chart_data, figure.charts)))

    @property
    def digest(self) -> str:
        """Stored in the PNG, so that a current image is recognised even if another Matplotlib drew it."""
        return hashlib.sha256(repr(self.data).encode()).hexdigest()

    def figure(self) -> Any:
        """In the caller's own style. Jupyter shows a figure that pyplot did not make only if it has `_repr_png_`."""
        import matplotlib

        from reportgen.render import drawing

        with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}):
            figure = getattr(drawing, self.function)(self.data)
        figure._repr_png_ = partial(_png, figure)
        return figure

    def png(self) -> bytes:
        import matplotlib.style

        from reportgen.render import drawing

        with matplotlib.style.context(["default", drawing.STYLE]):
            return _png(self.figure(), metadata={"Software": None, "Comment": self.digest})


def _png(figure: Any, **settings: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", **settings)
    return buffer.getvalue()


def _grid_data(grid: Grid) -> dict[str, Any]:
    shades = palette.shaded(grid)
    text = [[cell.text for cell in row] for row in shades.cells]
    colours = [[cell.colour for cell in row] for row in shades.cells]
    margin = ["Total"] if shades.total else []
    if margin:
        text = [
            *([*row, total] for row, total in zip(text, shades.row_totals, strict=True)),
            [*shades.column_totals, shades.total],
        ]
        colours = [*([*row, "white"] for row in colours), ["white"] * len(text[0])]
    names = {"title": shades.title, "rows": shades.rows + margin, "columns": shades.columns + margin}
    return {**names, "classes": grid.classes, "text": text, "colours": colours}


def _chart_data(chart: Chart) -> dict[str, Any]:
    return {
        **{field: value for field, value in asdict(chart).items() if field != "name"},
        "rows": [shorten(name, LONGEST_NAME) for name in chart.rows],
        "marks": [_marks_data(marks) for marks in chart.marks if marks.points],
    }


def _marks_data(marks: Marks) -> dict[str, Any]:
    colour, dashes = (
        (palette.GUIDE, [3, 3])
        if marks.colour is None
        else (palette.SERIES[marks.colour], palette.DASHES[marks.colour])
    )
    x, y = ([round(float(value), 4) for value in axis] for axis in zip(*marks.points, strict=True))
    return {
        "shape": marks.shape,
        "name": shorten(marks.name, LONGEST_NAME),
        "colour": colour,
        "dashes": dashes,
        "opacity": marks.opacity,
        "x": x,
        "y": y,
    }
