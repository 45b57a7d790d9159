"""Figures in Matplotlib, for formats that need an image."""

from typing import Any

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.parse_math": False,
    "figure.dpi": 130,
}


def draw_heatmaps(grids: list[dict[str, Any]]) -> Figure:
    across = min(len(grids), 4 if len(grids) > 6 else 3)
    down = -(-len(grids) // across)
    first = grids[0]
    longest = max(len(text) for grid in grids for row in grid["text"] for text in [*row, *grid["columns"]])
    width = len(first["text"][0]) * max(0.085 * longest + 0.12, 0.36) + 0.08 * max(map(len, first["rows"])) + 0.5
    size = (
        across * max(width, 0.085 * max(len(grid["title"]) for grid in grids)),
        down * (0.36 * len(first["text"]) + 0.95),
    )
    figure = Figure(figsize=size, layout="constrained")
    for position, grid in enumerate(grids, 1):
        axes = figure.add_subplot(down, across, position)
        axes.imshow(
            [[to_rgb(colour) for colour in row] for row in grid["colours"]],
            aspect="auto",
            interpolation="nearest",
        )
        for i, row in enumerate(grid["text"]):
            for j, text in enumerate(row):
                weight = "bold" if i == j < grid["classes"] else "normal"
                axes.text(
                    j,
                    i,
                    text,
                    ha="center",
                    va="center",
                    weight=weight,
                    color="#767d86" if text == "0" else "black",
                    in_layout=False,
                )
        axes.set_xticks(range(len(grid["columns"])), grid["columns"])
        axes.set_yticks(range(len(grid["rows"])), grid["rows"])
        axes.set(xlabel="Predicted", ylabel="True")
        axes.set_title(grid["title"], size=10, weight="bold")
        axes.xaxis.set_label_position("top")
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
    return figure


def draw_charts(charts: list[dict[str, Any]]) -> Figure:
    first = charts[0]
    width = (4.8 if len(charts) == 1 else 3.6) + 0.07 * max(map(len, first["rows"]), default=0)
    height = 0.24 * len(first["rows"]) + 1.1 if first["rows"] else 3.7
    figure = Figure(figsize=(width * len(charts), height), layout="constrained")
    for panel, chart in zip(figure.subfigures(1, len(charts), squeeze=False)[0], charts, strict=True):
        axes = panel.subplots()
        for marks in chart["marks"]:
            x, y = marks["x"], marks["y"]
            look = {
                "color": marks["colour"],
                "alpha": marks["opacity"],
                "label": " " + marks["name"] if marks["name"] else None,
            }
            if marks["shape"] == "line":
                axes.plot(x, y, dashes=marks["dashes"], linewidth=1.4, clip_on=False, **look)
            elif marks["shape"] == "points":
                axes.plot(x, y, "o", markersize=5, clip_on=False, **look)
            elif marks["shape"] == "segments":
                axes.plot([x[::2], x[1::2]], [y[::2], y[1::2]], **look)
            else:
                widths = [right - left for left, right in zip(x[::2], x[1::2], strict=True)]
                heights = [top - bottom for bottom, top in zip(y[::2], y[1::2], strict=True)]
                axes.bar(x[::2], heights, widths, y[::2], align="edge", **look)
        x_ticks, y_ticks = chart["x_ticks"], list(enumerate(chart["rows"])) or chart["y_ticks"]
        axes.set_xticks(*zip(*x_ticks, strict=True))
        axes.set_yticks(*zip(*y_ticks, strict=True))
        y_limits = (len(y_ticks) - 0.5, -0.5) if chart["rows"] else (y_ticks[0][0], y_ticks[-1][0])
        axes.set(
            xlim=(x_ticks[0][0], x_ticks[-1][0]),
            ylim=y_limits,
            xlabel=chart["x_label"],
            ylabel=chart["y_label"],
        )
        axes.set(title=chart["title"], axisbelow=True)
        axes.grid(color="#e3e6ea")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        if any(marks["name"] for marks in chart["marks"]):
            panel.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
