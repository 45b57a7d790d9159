import base64
import io
import json
import re
import shutil
import subprocess
import sys
import warnings
from functools import cache

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from nbclient import NotebookClient
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support, roc_curve

import reportgen
from tests.cases import CASES, case
from tests.helpers import ROOT, SAMPLES, from_matrix, noisy_labels, saved_text
from tests.notebooks import AGREES, assert_agrees, cell, code_cells, quick_notebook, run
from tests.oracle import binomial_limits

# With these unimportable, the notebook has only NumPy, pandas and Matplotlib to work with.
ISOLATE = "import sys; sys.modules.update(dict.fromkeys(['reportgen', 'scipy', 'sklearn', 'polars', 'jinja2']))"


@cache
def split(classes=2, **options):
    """An audit with groups, periods, folds, a weak slice and two models."""
    random = np.random.default_rng(5)
    truth, old = noisy_labels(5, 3000, classes)
    size = random.integers(100, size=3000)
    frame = pd.DataFrame({"y_true": truth, "old": old, "age": size, "site": random.choice(["$a$", "<b>|"], 3000)})
    frame["new"] = np.where(random.random(3000) < np.where(size > 80, 0.5, 0.05), (truth + 1) % classes, truth)
    frame["day"], frame["part"] = pd.date_range("2024-01-01", periods=3000, freq="h"), np.arange(3000) % 3
    return reportgen.audit(frame, pred=["old", "new"], by="site", time="day", fold="part", scan=True, **options)


def audit(name):
    return {"split": split, "split classes": lambda: split(3, positive="1")}.get(name, lambda: case(name))()


def notebook(report):
    with warnings.catch_warnings():
        warnings.simplefilter("error", nbformat.warnings.MissingIDFieldWarning)
        warnings.simplefilter("error", nbformat.warnings.DuplicateCellId)
        book = nbformat.reads(saved_text(report, "r.ipynb"), 4)
        nbformat.validate(book)
    assert (book.nbformat, book.nbformat_minor) == (4, 5)
    return book


def edit(book, tag="data", change=lambda count: 2 * count + 7):
    """Change the first count of the first row."""
    own = cell(book, tag)
    first = re.compile(r"(\n    \[(?:\"(?:[^\"\\]|\\.)*\", )*)([\d.]+)")
    own.source, made = first.subn(lambda found: f"{found[1]}{change(float(found[2])):g}", own.source, count=1)
    assert made


def outputs(cells):
    return [output for own in cells for output in own.outputs]


def image(output):
    return imread(io.BytesIO(base64.b64decode(output.data["image/png"])))


@pytest.mark.parametrize("name", ["rare", "everything", "awkward", "label sets", "weighted", "scenario", "split"])
def test_a_kernel_gives_the_stored_outputs_and_follows_an_edit(name):
    book = notebook(audit(name))
    stored, size = outputs(code_cells(book)), len(code_cells(book))
    assert "agree" not in json.dumps([{**output.data, "image/png": ""} for output in stored])
    edited = nbformat.from_dict(json.loads(json.dumps(book)))
    edit(edited)
    cells = [nbformat.v4.new_code_cell(own.source) for own in code_cells(book) + code_cells(edited)]
    both = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(ISOLATE), *cells])
    ran = NotebookClient(both, timeout=120, kernel_name="python3").execute().cells[1:]
    (*fresh, verdict), (*changed, complaint) = outputs(ran[:size]), outputs(ran[size:])
    if name == "label sets":
        assert "left out" in changed.pop(0).text
    assert AGREES.fullmatch(verdict.text)
    assert "per_class, " in complaint.text and complaint.text.endswith("The prose describes the original counts.\n")
    assert {output.output_type for output in fresh + changed} == {"display_data"}
    for old, new in zip(stored, fresh, strict=True):
        if "image/png" in old.data:
            assert old.data["text/plain"] == new.data["text/plain"] and np.array_equal(image(old), image(new))
        else:
            assert old.data == new.data
    for own, before, after in zip(code_cells(book), ran[:size], ran[size:], strict=True):
        if own.metadata.tags[0] in ("heatmap", "headline", "per_class", "averages", "prevalence", "models"):
            assert before.outputs[0].data != after.outputs[0].data, own.metadata.tags


@pytest.mark.parametrize("name", [*CASES, "split", "split classes"])
def test_every_kind_of_audit_agrees_and_survives_an_edit(name):
    results = audit(name).results
    book, names = assert_agrees(results)
    assert list(names["per_class"].index) == list(names["confusion"].index) == list(results.audited.classes)
    assert ("binomial_root" in names) == bool(results.sampling and results.sampling.are_plain_rows)
    for metric, value in names["no_skill"].items():
        assert value == pytest.approx(results.audited.baselines.get(metric, value), abs=1e-7)
    if len(results.labels) <= 30:
        edit(book, change=lambda count: 0 if count else 3)
        assert "differ from the report" in run(book)[1]


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "saved").glob("*.json")), ids=lambda path: path.name)
def test_saved_results_agree(path):
    assert_agrees(reportgen.load(path).results)


def test_an_edit_gives_the_figures_of_the_new_counts():
    book = quick_notebook(case("rare").results)
    code = [own.source for own in code_cells(book)]
    assert sum(len(source.splitlines()) for source in code) <= 200 and "".join(code).count("9890") == 1
    cell(book, "data").source = cell(book, "data").source.replace("9890", "3")
    names, printed = run(book)
    truth, said = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [50, 50, 10, 3], axis=1)
    expected = np.transpose(precision_recall_fscore_support(truth, said))
    assert names["per_class"][["precision", "recall", "f1", "support"]].to_numpy() == pytest.approx(expected)
    assert names["overall"].kappa.item() == pytest.approx(cohen_kappa_score(truth, said))
    assert "kappa_low" not in names["overall"] and "f2_low" not in names["per_class"]
    assert "per_class, healthy: support" in printed


@pytest.mark.parametrize("name", ["split", "split classes"])
def test_the_counts_of_each_part_can_be_edited(name):
    book = quick_notebook(audit(name).results)
    tags = ["model_counts", "group_counts", "period_counts", "fold_counts", "slice_counts"]
    for tag in tags:
        edit(book, tag)
    printed = run(book)[1]
    assert set(re.findall(r"^  (\w+),", printed, re.MULTILINE)) == {*tags, *(f"{tag[:-7]}s" for tag in tags)}


def run_with(name, tag, code):
    """A run with more code after a cell."""
    book = quick_notebook(audit(name).results)
    cell(book, tag).source += f"\n{code}"
    return run(book)


CYCLE = "for i, j in [(0, 1), (1, 2), (2, 0)]: confusion.iloc[i, j] += 1; confusion.iloc[j, i] -= 1"


@pytest.mark.parametrize(
    ("name", "tag", "code", "named", "table", "quoted"),
    [
        ("balanced", "data", CYCLE, "confusion, cat: dog count, fox count", "overall", "kappa_low"),
        ("split", "group_counts", "group_counts.loc['x'] = 9", "group_counts, x: ", "groups", "impact_ratio"),
        ("split", "fold_counts", "fold_counts = fold_counts[1:]", "fold_counts, 0: ", None, None),
        ("split classes", "group_counts", "group_counts.iloc[1, 3] -= 1", ": 1 TN\n", "groups", "impact_ratio"),
        ("split", "slice_counts", "slice_counts *= 2", ": total, wrong\n", "slices", "expected"),
        ("split", "data", "confusion.iloc[0, 1] += 1", "per_class, 0: ", "slices", "share_of_errors"),
        (
            "everything",
            "calibration_counts",
            "calibration.loc['bin 2', 'stated'] = 0.9",
            "bin 2: stated",
            "bins",
            "observed_low",
        ),
        ("everything", "threshold_counts", "threshold_counts *= 2", "threshold_counts, ", None, None),
        ("everything", "curve_counts", "curve_counts['fast'].loc[9, 'TP'] += 1", "fast: 9 TP", "models", "roc_auc"),
        ("label sets", "data", "overlaps.loc[[1, 2], 'answered'] = False", "overlaps, 2: ", "overall", "macro_f1_low"),
    ],
)
def test_any_edit_is_named_and_ends_the_quoting(name, tag, code, named, table, quoted):
    names, printed = run_with(name, tag, code)
    assert named in printed and "differ from the report" in printed
    if table:
        assert quoted in run_with(name, tag, "")[0][table] and quoted not in names[table]


@pytest.mark.parametrize("name", ["rare", "unanswered", "weighted", "label sets", "split classes"])
@pytest.mark.parametrize("order", ["[::-1]", "[:, ::-1]"])
def test_the_order_of_the_labels_changes_nothing(name, order):
    assert AGREES.fullmatch(run_with(name, "data", f"confusion = confusion.iloc{order}")[1])


def test_a_class_can_be_added():
    names, printed = run_with("rare", "data", "confusion.loc['new'] = 0; confusion['new'] = [0, 5, 15]")
    assert names["per_class"].precision["new"] == 0.75 and names["overall"].accuracy.item() == 9955 / 10020
    assert "per_class, new: support" in printed


@pytest.mark.parametrize(
    ("name", "tag", "code"),
    [
        ("rare", "data", "confusion.loc['disease', 'helthy'] = 20"),
        ("rare", "data", "confusion.loc['helthy', 'helthy'] = 20"),
        ("rare", "data", "confusion.loc['disease', 'healthy'] = -7"),
        ("rare", "data", "confusion.index = confusion.columns = ['ill', 'well']"),
        ("split", "data", "confusion.loc[0, 1] = 7"),
        ("split", "data", "confusion.loc[0] = 0; confusion[0] = 1"),
        ("unanswered", "data", "confusion.columns = [*classes, 'none']"),
        ("label sets", "data", "confusion.loc['evn', 'TP'] = 7"),
        ("split", "group_counts", "group_counts.iloc[0, 0] = -1"),
        ("split", "slice_counts", "slice_counts['wrnog'] = 1"),
    ],
)
def test_an_edit_that_makes_no_sense_gets_a_plain_message(name, tag, code):
    with pytest.raises(ValueError, match=r"needs .* 0 or more"):
        run_with(name, tag, code)


def test_a_typo_in_a_list_of_cells_is_not_dropped():
    book = quick_notebook(reportgen.audit(*noisy_labels(0, 800, 31)).results)
    cell(book, "data").source = cell(book, "data").source.replace('["0", "0", ', '["0", "O", ')
    with pytest.raises(ValueError, match="same text labels"):
        run(book)


def test_exact_match_is_left_out_while_its_counts_are_behind():
    code = "confusion.loc['even', ['TP', 'FN']] += [1, -1]"
    names, printed = run_with("label sets", "data", code)
    assert "left out" in printed and not {"accuracy", "accuracy_low", "samples_f1"} & set(names["overall"])
    names, printed = run_with("label sets", "data", code + "\noverlaps.loc[[0, 5], 'rows'] += [-1, 1]")
    assert "left out" not in printed and names["overall"].accuracy.item() == 1445 / 1797
    assert "samples_f1" in names["overall"] and "accuracy" not in names["no_skill"]


def test_a_matrix_of_zeros_raises_nothing():
    book = quick_notebook(case("everything").results)
    cell(book, "data").source += "\nconfusion *= 0"
    assert "differ from the report" in run(book)[1]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("level", [0.95, 0.8])
def test_the_intervals_equal_the_oracle(level):
    share = run(quick_notebook(from_matrix([[30, 4], [5, 60]], level=level).results))[0]["share"]
    for good, bad in [(0, 1), (0, 40), (9, 10), (10, 10), (12, 0), (3, 10**7), (500, 9), (700, 300)]:
        _, low, high = np.ravel(list(share("x", good, good + bad).values()))
        assert (low, high) == pytest.approx(binomial_limits(good, bad, 1 - level), abs=1e-9)


def test_the_curves_are_counts_at_real_thresholds():
    data = pd.read_csv(SAMPLES / "diabetes.csv")
    alarms, found, _ = roc_curve(data.y_true == "fast", data.logistic_score, drop_intermediate=False)
    real = set(zip(np.rint(found * 147), np.rint(alarms * 295), strict=True))
    curve = run(quick_notebook(case("everything").results))[0]["curve_counts"]["fast"]
    assert len(curve) > 50 and set(zip(curve.TP, curve.FP, strict=True)) <= real


def repeated(report, data=None):
    source = cell(quick_notebook(report.results), "repeat").source.replace("REPEAT = False", "REPEAT = True")
    names = {"display": id, "mine": data}
    exec(source.replace("data = ...", "data = mine"), names)
    return names["report"].results


def test_the_last_cell_repeats_the_audit():
    shutil.copy(SAMPLES / "diabetes.csv", ".")
    frame = pd.DataFrame({"y_true": list("aabb" * 9), "y_pred": list("abbb" * 9), "w": range(1, 37)})
    frame.drop(columns="w").to_csv("it's old.csv", index=False)
    frame.drop(columns="w").assign(y_pred=list("aaab" * 9)).to_csv("new.csv", index=False)
    for report in (case("everything"), case("scenario"), reportgen.compare(["it's old.csv", "new.csv"], beta=3)):
        assert repeated(report) == report.results
    report = reportgen.audit(frame, weight="w", title='"T"\n')
    assert repeated(report, frame) == report.results


def test_the_last_cell_asks_for_data_and_says_its_shape():
    truth, site = np.arange(90) % 3, np.arange(90) % 2
    proba = np.random.default_rng(0).dirichlet([1, 1, 1], 90)
    report = reportgen.audit(truth, proba.argmax(axis=1), proba=proba, by={"si\nte": site})
    source = cell(quick_notebook(report.results), "repeat").source
    with pytest.raises(ValueError, match="holds no rows"):
        exec(source.replace("REPEAT = False", "REPEAT = True"), {})
    assert all(name in source.split("data = ")[0] for name in ["y_true", "y_pred", "proba.0", "si↵te"])
    frame = pd.DataFrame(proba).add_prefix("proba.").assign(y_true=truth, y_pred=proba.argmax(axis=1))
    assert repeated(report, frame.assign(**{"si\nte": site})).models == report.results.models


@pytest.mark.skipif(not shutil.which("ruff"), reason="needs ruff")
@pytest.mark.parametrize("name", ["everything", "label sets", "split classes", "unanswered"])
def test_the_code_passes_a_linter(name):
    code = "\n".join(own.source for own in code_cells(quick_notebook(audit(name).results)))
    command = ["ruff", "check", "--isolated", "--select=F", "--config=builtins=['display']", "-"]
    result = subprocess.run(command, input=code, capture_output=True, encoding="utf-8")
    assert not result.returncode, result.stdout


def test_writing_a_notebook_leaves_pyplot_alone():
    script = "import sys, reportgen; reportgen.scenario(.1, .5, .9).save('r.ipynb'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "matplotlib.figure" in loaded and "matplotlib.pyplot" not in loaded


def test_a_notebook_does_not_grow_with_the_rows():
    def size(rows):
        score = np.random.default_rng(0).random(rows)
        report = reportgen.audit(score + np.random.default_rng(1).normal(0, 0.3, rows) > 0.5, score=score)
        return sum(len(own.source) for own in quick_notebook(report.results).cells)

    assert size(200_000) < 1.1 * size(2000)
