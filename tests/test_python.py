"""What a report offers to Python code: frames, figures, its display and typed keywords."""

import html
import inspect
import os
import re
import subprocess
import sys
from functools import cache

import matplotlib.figure
import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn import metrics

import reportgen
from reportgen.options import OPTIONS
from tests.cases import CASES, case
from tests.helpers import AWKWARD_LABELS, ROOT, SAMPLES, read_html, refused, write

WITH_SOURCE = os.environ | {"MYPYPATH": str(ROOT)}
FRAMES = ("metrics", "confusion", "groups", "slices", "periods", "folds", "comparisons", "findings")


@cache
def tickets():
    report = reportgen.audit(SAMPLES / "tickets.csv", config=SAMPLES / "tickets.toml", by="months", cut="months=12")
    table = pd.read_csv(SAMPLES / "tickets.csv", parse_dates=["opened"])
    return report, table.assign(right=table.y_true == table.y_pred)


def test_the_frames_hold_what_pandas_finds_in_the_rows():
    report, table = tickets()
    pd.testing.assert_frame_equal(report.confusion, pd.crosstab(table.y_true, table.y_pred), check_names=False)
    assert report.metrics.loc["macro_f1", "value"] == pytest.approx(
        metrics.f1_score(table.y_true, table.y_pred, average="macro")
    )
    assert list(report.metrics) == ["value", "low", "high"]
    keys = {"groups": table.months < 12, "folds": table.fold, "periods": table.opened.dt.month}
    for name, key in keys.items():
        found = getattr(report, name).query("metric == 'accuracy'")
        assert sorted(found.value) == pytest.approx(sorted(table.right.groupby(key).mean()))
        assert sorted(found.n) == sorted(key.value_counts())
        assert ((found.low < found.value) & (found.value < found.high)).all()
    recall = report.periods.query("metric == 'recall' and label == 'bug'").set_index("start").value
    assert recall["2025-03-01"] == pytest.approx(table.query("y_true == 'bug' and opened.dt.month == 3").right.mean())
    worst, inside = report.slices.iloc[0], table.query("channel == 'chat' and language in ['de', 'pt']")
    assert (worst["slice"], worst.n) == ("channel is chat and language is de or pt", len(inside))
    assert worst.error_rate == pytest.approx(1 - inside.right.mean())
    assert report.findings.id.tolist() == [finding["id"] for finding in report.to_dict()["findings"]]


def test_a_comparison_is_the_second_model_less_the_first():
    table = pd.read_csv(SAMPLES / "diabetes.csv")
    row = case("everything").comparisons.set_index("metric").loc["accuracy"]
    assert (row.a, row.b) == ("tree", "logistic")
    assert row.value == pytest.approx((table.logistic == table.y_true).mean() - (table.tree == table.y_true).mean())


@pytest.mark.parametrize("name", CASES)
def test_every_report_has_every_frame_and_displays(name):
    report = case(name)
    frames = {own: getattr(report, own) for own in FRAMES}
    assert all(list(frames[own]) == list(getattr(tickets()[0], own)) for own in FRAMES if own != "confusion")
    totals = frames["confusion"].to_numpy().sum(axis=1 if report.results.task == "multilabel" else None)
    assert np.allclose(totals, next(iter(report.results.audited.classes.values())).total)
    without_frame = re.sub(r"<iframe.*</iframe>", "", report._repr_html_(), flags=re.DOTALL)
    text, tags = read_html(without_frame)
    assert not {"style", "script", "svg", "math"} & set(tags)
    assert all(
        own in " ".join(text.split())
        for own in [report.verdict, *frames["findings"].text, "No skill"][: -1 if name.startswith("one") else None]
    )


def test_rows_without_an_answer_have_a_column():
    assert case("unanswered").confusion["(no answer)"].to_dict() == {"a": 1, "b": 1, "c": 0, "d": 0}


def test_a_display_keeps_labels_as_text():
    shown = case("awkward")._repr_html_().partition("<iframe")[0]
    assert html.escape("<script>alert(1)</script>") in shown
    assert "$" not in re.sub("<code>.*?</code>", "", shown)
    assert "misses 50 of the 100" in case("rare")._repr_mimebundle_()["text/plain"]


@pytest.mark.parametrize("name", ["everything", "awkward", "label sets", "thousand classes", "tickets"])
def test_each_picture_can_be_had_by_name(name):
    report = tickets()[0] if name == "tickets" else case(name)
    for own in report.figure_names:
        figure = report.figure(own)
        assert isinstance(figure, matplotlib.figure.Figure)
        assert figure.axes
    assert report.figure("confusion")._repr_png_().startswith(b"\x89PNG")
    refused("no figure 'confusoin'. Did you mean 'confusion'", report.figure, "confusoin")


def test_a_figure_shows_the_report_s_numbers_and_is_one_s_own():
    report, before = case("everything"), dict(matplotlib.rcParams)
    (axes,) = report.figure("confusion").axes
    assert {text.get_text() for text in axes.texts} >= set(map(str, report.confusion.to_numpy().ravel()))
    axes.set_title("mine")
    assert report.figure("confusion").axes[0].get_title() == ""
    (roc,) = report.figure("roc").axes
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in roc.lines]
    assert max(areas) == pytest.approx(report.metrics.value["roc_auc"], abs=0.005)
    assert {"calibration", "precision_recall", "groups:sex", "groups:age", "comparison"} <= set(report.figure_names)
    assert dict(matplotlib.rcParams) == before
    labels = [tick.get_text() for tick in case("awkward").figure("confusion").axes[0].get_yticklabels()]
    assert any(AWKWARD_LABELS[2] in label for label in labels)


def test_editors_see_every_keyword():
    for function in (reportgen.audit, reportgen.compare, reportgen.evaluate):
        assert {*OPTIONS, "config"} <= set(inspect.signature(function).parameters)


def test_a_type_checker_passes_what_people_write_and_catches_a_slip():
    pytest.importorskip("mypy", reason="the lint extra is not installed")
    script = write(
        "use.py",
        "import pathlib, reportgen\n"
        "old = reportgen.audit('a.csv', by=['sex'], positive=1, require='f1>=0.8', beta=[2, 3], map={'a': 'b'})\n"
        "reportgen.audit([1], [1], notes=pathlib.Path('n'), weight=[0.5], threshold=0.3, baseline=old, title=None)\n"
        "reportgen.audit('a.csv', treshold=0.3)\n"
        "reportgen.audit('a.csv', period='fortnight')\n",
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--cache-dir", "cache", str(script)]
    printed = subprocess.run(command, capture_output=True, text=True, check=False, env=WITH_SOURCE).stdout
    assert re.findall(r"use.py:(\d): error", printed) == ["4", "5"], printed


@pytest.mark.parametrize(
    "text", ["Reviewed.", "Train/test split by site.\n\nSee notes.md", "See https://example.org/a"]
)
def test_notes_may_be_text(text):
    report = reportgen.audit(data := SAMPLES / "three_classes.csv", notes=text)
    assert report.results.heading.notes == text
    assert reportgen.load(report.save("results.json")[0]).verify(data) == []
    assert reportgen.audit(data, config=write("in/a.toml", f'notes = """{text}"""')).results.heading.notes == text
    assert reportgen.scenario(0.1, 0.5, 0.9, notes=text).results.heading.notes == text


@pytest.mark.parametrize("name", ["notes.txt", "my notes.md", "docs/NOTES", "./a b"])
def test_the_name_of_a_missing_file_is_not_taken_for_notes(name):
    refused("(?i)no such file|does not exist|cannot (find|read)|no file", reportgen.audit, [1, 0], [1, 1], notes=name)
    assert reportgen.audit([1, 0], [1, 1], notes=str(write(name, "Mine"))).results.heading.notes == "Mine"


def test_the_example_notebook_runs_from_training_to_a_model_card(tmp_path):
    book = nbformat.read(ROOT / "examples" / "model_card.ipynb", 4)
    NotebookClient(book, timeout=180, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in book.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in data for data in shown) == 1
    assert any("malignant" in data.get("text/html", "").partition("<iframe")[0] for data in shown)
    recall = reportgen.load(tmp_path / "results.json").metrics.value["recall"]
    assert f"{recall:.1%}" in (tmp_path / "MODEL_CARD.md").read_text(encoding="utf-8")
