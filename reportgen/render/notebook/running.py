"""Runs a notebook's own cells without a kernel, so that the stored outputs are those that a run gives."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

# Without the second, a name between two dollar signs would be set as a formula.
STYLE: dict[Any, Any] = {"font.size": 9, "text.parse_math": False}


class Session:
    """Stands in for `display` and for pyplot, whose figures and backend belong to the caller's program."""

    NullLocator = NullLocator

    def __init__(self) -> None:
        self.names: dict[str, Any] = {"np": np, "pd": pd, "plt": self}
        self.names["display"] = lambda bundle, raw: self._shown.append(bundle)
        self._shown: list[dict[str, str]] = []

    def subplots(self, *grid: int, figsize: tuple[float, float], **options: Any) -> tuple[Figure, Any]:
        self._figure = Figure(figsize)
        return self._figure, self._figure.subplots(*grid, **options)

    def show(self) -> None:
        # Jupyter crops to the same box. Asking savefig to find it would lay the figure out once more.
        png, box = io.BytesIO(), self._figure.get_tightbbox().padded(0.1)
        self._figure.savefig(png, format="png", bbox_inches=box, metadata={"Software": None})
        self._shown.append({"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": repr(self._figure)})

    def run(self, source: str) -> list[dict[str, str]]:
        """What the cell displays."""
        self._shown = []
        exec(source, self.names)
        return self._shown

    @property
    def agrees(self) -> bool:
        return all(own.all() for own in self.names["agreement"].values())


@contextmanager
def session() -> Iterator[Session]:
    with matplotlib.style.context(["default", STYLE]), np.errstate(all="ignore"):
        yield Session()
