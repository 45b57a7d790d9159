"""Every chart, read back by its marks through its printed ticks, from the page's SVG and from Matplotlib's images."""

from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn import metrics

import reportgen
from tests.cases import case
from tests.known import KNOWN
from tests.oracle import Rows, binomial_limits, first_groups
from tests.pages import Chart, Mark, Page, number

ORACLES = {}
# How far a mark may lie from its place, as a share of the axis. Coordinates are rounded.
SLACK = 0.003


def oracle(section, has_rows=False, x_label=None):
    def register(function):
        ORACLES[function] = lambda chart: (
            chart.place.section == section and names_rows(chart) == has_rows and x_label in (None, chart.x_label)
        )
        return function

    return register


def names_rows(chart):
    return not chart.y_label and not chart.y_ticks[0][1].endswith("%")


class Axis:
    """From pixels to values, by the ticks alone. `direction` is -1 where values must rise as pixels fall."""

    def __init__(self, ticks, direction, value=number):
        pixels, values = [pixel for pixel, _ in ticks], [value(label) for _, label in ticks]
        self.line, self.slack = np.poly1d(np.polyfit(pixels, values, 1)), SLACK * np.ptp(values)
        self.ends = min(values) - self.slack, max(values) + self.slack
        assert self.line(pixels) == pytest.approx(values, abs=self.slack), "the ticks are not evenly scaled"
        assert self.line[1] * direction > 0, "the axis runs the wrong way"

    def __call__(self, pixels):
        values = self.line(pixels)
        assert self.ends[0] <= np.min(values) <= np.max(values) <= self.ends[1], "a mark lies outside the axis"
        return values


class Plane:
    def __init__(self, chart, x_value=number):
        self.chart, self.x, self.y = chart, Axis(chart.x_ticks, 1, x_value), Axis(chart.y_ticks, -1)

    def read(self, mark):
        return np.column_stack([self.x(mark.pixels[:, 0]), self.y(mark.pixels[:, 1])])

    def line(self, name):
        (mark,) = self.chart.find("line", name)
        return self.read(mark)

    def assert_at(self, marks, expected):
        points = np.concatenate([self.read(mark) for mark in marks])
        for axis, drawn, wanted in zip((self.x, self.y), points.T, np.reshape(expected, (-1, 2)).T, strict=True):
            assert drawn == pytest.approx(wanted, abs=axis.slack)


def assert_dots(chart, figures, guide_name, guide, sampled=True):
    """Each named row has its figure's dot and interval, and the rows run downwards in the order given."""
    x, rows = Axis(chart.x_ticks, 1), sorted(chart.y_ticks)
    assert [name for _, name in rows] == list(figures)
    assert {label.endswith("%") for _, label in chart.x_ticks} == {list(figures.values())[-1].is_share}

    def by_row(marks):
        found = {name: mark for at, name in rows for mark in marks if np.allclose(mark.pixels[:, 1], at, atol=0.2)}
        assert len(found) == len(marks)
        return {name: x(mark.pixels[:, 0]) for name, mark in found.items()}

    dots, ranges = by_row(chart.find("dot")), by_row(chart.find("line", ""))
    values = {name: figure.value for name, figure in figures.items() if not np.isnan(figure.value)}
    assert {name: dot for name, (dot,) in dots.items()} == pytest.approx(values, abs=x.slack)
    assert list(ranges) == list(values) * sampled
    for name, (low, high) in ranges.items():
        assert low - x.slack < values[name] < high + x.slack
        assert low < high
        if figures[name].limits:
            assert (low, high) == pytest.approx(figures[name].limits, abs=x.slack)
    (line,) = chart.find("line", guide_name)
    assert x(line.pixels[:, 0]) == pytest.approx([guide, guide], abs=x.slack)


def accuracy_guide(rows):
    if rows.multilabel:
        return "Per-label accuracy", np.mean(rows.truth == rows.said)
    return "Accuracy", rows.figure("Accuracy").value


@oracle("accuracy-f1", has_rows=True, x_label="F1")
def f1_dots(known, chart):
    rows = known.rows
    assert_dots(chart, {label: rows.figure("F1", label) for label in rows.labels}, *accuracy_guide(rows), rows.sampled)


@oracle("accuracy-f1", x_label="F1")
def f1_histogram(known, chart):
    rows, plane = known.rows, Plane(chart)
    assert chart.y_label == ("Labels" if rows.multilabel else "Classes")
    expected = np.histogram([min(rows.counts(label).rate("f1") + 1e-9, 1) for label in rows.labels], 20, (0, 1))[0]
    drawn = np.zeros(20)
    for (left, bottom), (right, top) in map(plane.read, chart.find("box")):
        assert int(20 * left) == int(20 * right)
        assert bottom == pytest.approx(0, abs=plane.y.slack)
        drawn[int(20 * left)] += top
    assert drawn == pytest.approx(expected, abs=plane.y.slack)
    name, guide = accuracy_guide(rows)
    assert plane.line(name)[:, 0] == pytest.approx([guide, guide], abs=plane.x.slack)


@oracle("confusion", x_label="Predicted class")
def error_map(known, chart):
    """As in a matrix, the first true class is at the top. The last class's tick stands at its far edge."""
    labels, errors = known.rows.labels, known.rows.confusion[:, :-1] * (1 - np.eye(len(known.rows.labels)))
    edges = {label: at for at, label in enumerate(labels)} | {labels[-1]: len(labels)}
    x, y = Axis(chart.x_ticks, 1, edges.get), Axis(chart.y_ticks, 1, edges.get)
    assert chart.y_label == "True class"
    covered, darkness = np.zeros_like(errors), []
    for box in chart.find("box"):
        block = tuple(slice(*sorted(np.rint(axis(box.pixels[:, at])).astype(int))) for axis, at in ((y, 1), (x, 0)))
        covered[block] += 1
        darkness.append((errors[block].sum(), box.opacity))
    totals, opacities = np.transpose(sorted(darkness))
    assert (covered[errors > 0] == 1).all()
    assert totals[0] > 0
    assert (np.diff(opacities) >= 0).all()
    assert opacities[0] < opacities[-1]
    assert f"up to {totals[-1]:.0f} errors" in chart.place.caption


@oracle("prevalence", x_label="Prevalence")
def prevalence_curves(known, chart):
    rows, plane = known.rows, Plane(chart, lambda label: np.log10(number(label)))
    for name in ("Accuracy", "Precision", "F1"):
        powers, drawn = plane.line(name).T
        assert powers[[0, -1]] == pytest.approx([-3, 0], abs=plane.x.slack)
        assert drawn == pytest.approx([rows.at_prevalence(10**power)[name] for power in powers], abs=plane.y.slack)
    here = np.log10(rows.support(rows.positive) / rows.mass.sum())
    plane.assert_at(chart.find("line", "As here"), [(here, 0), (here, 1)])


def distance_to(line, points):
    """How far the furthest of the points lies from a line of straight pieces."""
    start, step = line[:-1], np.diff(line, axis=0)
    offset = points[:, None] - start
    along = np.clip((offset * step).sum(axis=2) / np.maximum((step**2).sum(axis=1), 1e-18), 0, 1)
    return np.linalg.norm(offset - along[..., None] * step, axis=2).min(axis=1).max()


def assert_curves(rows, chart, exact_curve, area_name, dot_rates):
    """A curve is thinned, but each of its points is exact. Of many classes, the six with the lowest AUC are drawn."""
    plane, dots = Plane(chart), chart.find("dot")
    ranked = sorted(
        [rows.positive] if rows.positive else rows.labels, key=lambda one: rows.figure("ROC AUC", one).value
    )
    labels = sorted(ranked[:6], key=rows.labels.index)
    curves = [mark for mark in chart.find("line") if not mark.name.startswith("No skill")]
    assert [curve.name for curve in curves] == labels
    for label, curve in zip(labels, curves, strict=True):
        points = plane.read(curve)
        assert distance_to(exact_curve(*rows.scores_of(label)), points) < SLACK
        area = np.trapezoid(points[:, 1], points[:, 0])
        assert area == pytest.approx(rows.figure(area_name, label).value, abs=0.015)
    plane.assert_at(dots, [[rows.counts(label).rate(rate) for rate in dot_rates] for label in labels])
    if rows.positive:
        assert [dot.name for dot in dots] == ["Current predictions"]
    else:
        assert [dot.colour for dot in dots] == [curve.colour for curve in curves]
    assert len({curve.colour for curve in curves}) == len(curves)
    return plane


@oracle("scores", x_label="False positive rate")
def roc(known, chart):
    def exact(true, score):
        return np.column_stack(metrics.roc_curve(true, score)[:2])

    assert (chart.title, chart.y_label) == ("ROC curve", "Recall")
    plane = assert_curves(known.rows, chart, exact, "ROC AUC", ["false positive rate", "recall"])
    plane.assert_at(chart.find("line", "No skill"), [(0, 0), (1, 1)])


@oracle("scores", x_label="Recall")
def precision_and_recall(known, chart):
    def exact(true, score):
        precision, recall, _ = metrics.precision_recall_curve(true, score)
        return np.column_stack([np.repeat(recall, 2)[1:], np.repeat(precision, 2)[:-1]])

    rows = known.rows
    assert (chart.title, chart.y_label) == ("Precision and recall", "Precision")
    plane = assert_curves(rows, chart, exact, "Average precision", ["recall", "precision"])
    level = rows.scores_of(rows.positive)[0].mean() if rows.positive else rows.is_true.mean()
    plane.assert_at(chart.find("line", "No skill" if rows.positive else "No skill (mean)"), [(0, level), (1, level)])


@oracle("scores", x_label="Stated probability")
def calibration(known, chart):
    bins, plane = known.rows.calibration, Plane(chart)
    assert chart.y_label == "Observed frequency"
    plane.assert_at(chart.find("line", "Perfect calibration"), [(0, 0), (1, 1)])
    plane.assert_at(chart.find("dot"), [(stated, true / (true + false)) for stated, true, false in bins])
    limits = [[(stated, end) for end in binomial_limits(true, false)] for stated, true, false in bins]
    if not known.rows.multilabel:
        plane.assert_at(chart.find("line", ""), limits)
        return
    # The labels of one row are not independent, which can only widen an interval.
    for mark, ((stated, low), (_, high)) in zip(chart.find("line", ""), limits, strict=True):
        places, (bottom, top) = plane.read(mark).T
        assert places == pytest.approx([stated, stated], abs=SLACK)
        assert low - 0.03 < bottom < low + SLACK
        assert high - SLACK < top < high + 0.03


@oracle("groups", has_rows=True)
def group_dots(known, chart):
    rows, name = known.rows, chart.x_label
    groups = rows.groups([column for column in rows.by if column in chart.place.heading.split()])
    if len(groups) > 20:
        groups = {title: groups[title] for title in first_groups(groups, [title for _, title in chart.y_ticks])}
    figures = {title: group.figure(name, rows.positive) for title, group in groups.items()}
    assert_dots(chart, figures, "All rows", rows.figure(name, rows.positive).value)


@oracle("comparison", has_rows=True)
def model_dots(known, chart):
    label = known.rows.positive if chart.x_label == "F1" else None
    figures = {name: model.figure(chart.x_label, label) for name, model in known.models.items()}
    first = next(iter(figures))
    assert_dots(chart, figures, f"Level of {first}", figures[first].value)


# The charts that each page must have, by the labels of their x axes.

SCORED = {roc: ["False positive rate"], precision_and_recall: ["Recall"], calibration: ["Stated probability"]}
CHARTS = {
    "binary": SCORED
    | {f1_dots: ["F1"], prevalence_curves: ["Prevalence"], model_dots: ["Accuracy", "F1"]}
    | {group_dots: ["Recall", "False positive rate"] * 2},
    "grades": SCORED | {f1_dots: ["F1"]} | dict.fromkeys([group_dots, model_dots], ("Accuracy", "Macro F1")),
    "many classes": SCORED
    | {f1_histogram: ["F1"], error_map: ["Predicted class"], group_dots: ["Accuracy", "Macro F1"]},
    "label sets": SCORED | {f1_dots: ["F1"]} | dict.fromkeys([group_dots, model_dots], ("Exact match", "Macro F1")),
    "many labels": SCORED | {f1_histogram: ["F1"]},
    "costed labels": SCORED | {f1_dots: ["F1"]},
    "untidy": {f1_dots: ["F1"]},
    "scenario": {f1_dots: ["F1"], prevalence_curves: ["Prevalence"]},
}
# Between them, these have every kind of chart.
PAINTED = ["binary", "many classes"]


@cache
def painted_axes(name):
    """The axes of each image that a Markdown report links to, caught as they are about to be saved."""
    with TemporaryDirectory() as folder, patch.object(Figure, "savefig", autospec=True) as saving:
        KNOWN[name].report.save(Path(folder) / "report.md")
    return [axes for call in saving.call_args_list for axes in call.args[0].axes]


def pixels(axes, points):
    """Matplotlib counts from the bottom."""
    return axes.transData.transform(points) * [1, -1]


def ticks(axes):
    return [
        [(pixels(axes, text.get_position())[at], text.get_text()) for text in labels]
        for at, labels in enumerate([axes.get_xticklabels(), axes.get_yticklabels()])
    ]


def painted_chart(axes, place):
    def mark(shape, artist, colour, points):
        name = "" if artist.get_label().startswith("_") else artist.get_label().strip()
        return Mark(shape, name, colour, artist.get_alpha(), pixels(axes, points))

    marks = [mark("box", box, box.get_facecolor(), box.get_bbox().get_points()) for box in axes.patches]
    for line in axes.lines:
        if line.get_linestyle() == "None":
            marks += [mark("dot", line, line.get_color(), [point]) for point in line.get_xydata()]
        else:
            marks.append(mark("line", line, line.get_color(), line.get_xydata()))
    return Chart(place, axes.get_title(), axes.get_xlabel(), axes.get_ylabel(), *ticks(axes), marks)


def charts_of(name, painter):
    drawn = KNOWN[name].page.charts
    if painter == "svg":
        return drawn
    # The page draws the first of them, the headline figures, inside their table.
    painted = [axes for axes in painted_axes(name) if not axes.images][1:]
    return [painted_chart(axes, chart.place) for axes, chart in zip(painted, drawn, strict=True)]


@pytest.mark.parametrize(
    ("painter", "name", "kind"),
    [
        pytest.param(painter, name, kind, id=f"{painter}-{name}-{kind.__name__}")
        for painter, names in (("svg", KNOWN), ("png", PAINTED))
        for name in names
        for kind in CHARTS[name]
    ],
)
def test_a_chart_shows_what_its_axes_say(painter, name, kind):
    charts = list(filter(ORACLES[kind], charts_of(name, painter)))
    assert [chart.x_label for chart in charts] == list(CHARTS[name][kind])
    for chart in charts:
        kind(KNOWN[name], chart)


@pytest.mark.parametrize("name", PAINTED)
def test_a_painted_heatmap_has_the_counts_and_shades_of_the_printed_one_in_the_same_places(name):
    (axes,) = [axes for axes in painted_axes(name) if axes.images]
    (table,) = [table for table in KNOWN[name].page.tables if table.shades]
    columns, rows = map(sorted, ticks(axes))
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Predicted", "True")
    assert [label for _, label in columns] == table.header[1:]
    texts = {tuple(pixels(axes, text.get_position()).round(3)): text.get_text() for text in axes.texts}
    painted = [[label, *(texts[x.round(3), y.round(3)] for x, _ in columns)] for y, label in rows]
    assert painted == [[cell.text for cell in row] for row in table.rows]
    red, _, blue = np.moveaxis(np.asarray(axes.images[0].get_array()), 2, 0)
    tints = [[{"right": 1, "wrong": -1}[kind] if strength else 0 for kind, strength in row] for row in table.shades]
    assert np.sign(blue - red).tolist() == tints


def test_a_row_without_a_figure_has_no_dot_and_moves_no_other():
    row = np.arange(300)
    truth, said = ((row >= 100) & (row % 2 == 0)).astype(int), (row % 100 < row // 100 * 30 + 10).astype(int)
    rows = Rows(["0", "1"], truth, said, by={"site": np.repeat(["east", "north", "west"], 100)})
    page = Page.of(reportgen.audit(truth, said, by=rows.by))
    (chart,) = [chart for chart in page.charts if chart.x_label == "Recall"]
    figures = {name: group.figure("Recall", "1") for name, group in rows.groups(["site"]).items()}
    assert np.isnan(figures["east"].value)
    assert_dots(chart, figures, "All rows", rows.figure("Recall", "1").value)


def logged():
    """Half a year in four folds, with more errors from April on."""
    random = np.random.default_rng(0)
    day, truth = random.integers(182, size=6000), random.integers(3, size=6000)
    said = (truth + (random.random(6000) < np.where(day < 91, 0.05, 0.4))) % 3
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, unit="D")
    return pd.DataFrame({"y_true": truth, "y_pred": said, "at": at, "fold": random.choice(list("abcd"), 6000)})


def figure_of(frame, name):
    return Rows(["0", "1", "2"], frame.y_true.to_numpy(), frame.y_pred.to_numpy()).figure(name)


@pytest.mark.parametrize("name", ["Accuracy", "Macro F1"])
def test_the_charts_of_folds_and_periods_show_what_their_axes_say(name):
    def day_of(tick):
        return datetime.strptime(tick, "%b %Y").toordinal()

    frame = logged()
    charts = Page.of(reportgen.audit(frame, time="at", period="month", fold="fold")).charts
    (of_folds,) = [chart for chart in charts if (chart.place.section, chart.x_label) == ("folds", name)]
    pooled = figure_of(frame, name).value
    assert_dots(of_folds, {fold: figure_of(own, name) for fold, own in frame.groupby("fold")}, "Pooled", pooled)

    (chart,) = [chart for chart in charts if (chart.place.section, chart.y_label) == ("time", name)]
    plane, months = Plane(chart, day_of), frame.groupby(frame["at"].dt.to_period("M"))
    figures = {(at.start_time.toordinal() + at.end_time.toordinal()) / 2: figure_of(own, name) for at, own in months}
    plane.assert_at(chart.find("dot"), [(day, figure.value) for day, figure in figures.items()])
    assert plane.line("All rows")[:, 1] == pytest.approx([pooled, pooled], abs=plane.y.slack)
    lines = [mark for mark in chart.find("line") if mark.name != "All rows"]
    bars = [mark for mark in lines if np.ptp(mark.pixels[:, 0]) == 0]
    if name == "Accuracy":
        plane.assert_at(bars, [(day, end) for day, figure in figures.items() for end in figure.limits])
    levels = [
        (end.toordinal(), figure_of(own, name).value)
        for _, own in frame.groupby(frame["at"] >= "2024-04-01")
        for end in (own["at"].min(), own["at"].max())
    ]
    plane.assert_at([mark for mark in lines if np.ptp(mark.pixels[:, 0])], levels)


def unread(page, kinds):
    return [chart.place.caption for chart in page.charts if sum(ORACLES[kind](chart) for kind in kinds) != 1]


@pytest.mark.parametrize("name", KNOWN)
def test_every_chart_of_a_known_page_is_compared(name):
    assert unread(KNOWN[name].page, CHARTS[name]) == []


@pytest.mark.parametrize("name", ["everything", "probabilities", "label sets", "long tail", "weighted"])
def test_no_other_report_has_a_chart_without_an_oracle(name):
    assert unread(Page.of(case(name)), ORACLES) == []
