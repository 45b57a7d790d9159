"""Folds, seeds and runs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import reportgen
from benchmarks.changes import FOLD_CASES, odd_folds
from tests.helpers import findings, headline, model, read_html, refused, saved_text


def runs(rates=(0.1,) * 5, rows=400, seed=0, same_cases=False):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=(len(rates), rows))
    truth = np.tile(truth[0], (len(rates), 1)) if same_cases else truth
    said = (truth + (random.random(truth.shape) < np.array(rates)[:, None])) % 3
    return pd.DataFrame({"fold": np.repeat(range(len(rates)), rows), "y_true": truth.ravel(), "y_pred": said.ravel()})


def width(report, name="accuracy"):
    return model(report).metrics[name].high - model(report).metrics[name].low


def test_figures_and_spread_agree_with_scikit_learn_as_printed():
    frame = runs()
    report = reportgen.audit(frame.y_true, frame.y_pred, fold=frame.fold.to_numpy())
    scores = pd.Series([f1_score(own.y_true, own.y_pred, average="macro") for _, own in frame.groupby("fold")])
    assert [(fold.name, fold.n) for fold in model(report).folds] == [(str(name), 400) for name in range(5)]
    assert [fold.metrics["macro_f1"].value for fold in model(report).folds] == pytest.approx(list(scores))
    text = " ".join(read_html(saved_text(report, "report.html"))[0].split())
    assert f"Macro F1 {scores.mean():.3f} {scores.std():.3f} {scores.min():.3f} {scores.max():.3f}" in text
    assert model(report).metrics == model(reportgen.audit(frame.y_true, frame.y_pred)).metrics


@pytest.mark.parametrize("shown_by", ["id", "order", "name", "counts"])
def test_copies_of_one_run_are_no_surer_than_it(shown_by):
    one = runs([0.2]).drop(columns="fold").assign(risk=np.random.default_rng(0).random(400))
    one = one.assign(y_true=one.y_true % 2, y_pred=one.y_pred % 2, risk=lambda own: (own.risk + own.y_pred) / 2)
    one = one.drop(columns="risk") if shown_by == "counts" else one
    name = "fold" if shown_by in ("id", "order") else "seed"
    frame = pd.concat([one.assign(**{name: run}) for run in range(5)])
    frame = frame.reset_index(names="sample_id") if shown_by == "id" else frame
    frame = frame.value_counts().reset_index() if shown_by == "counts" else frame
    score = {} if shown_by == "counts" else {"score": "risk"}
    report = reportgen.audit(frame if shown_by == "order" else frame.sample(frac=1, random_state=0), fold=name, **score)
    alone = reportgen.audit(one, **score)
    for metric in ["accuracy", "macro_f1", *["roc_auc"] * bool(score)]:
        assert width(report, metric) == pytest.approx(width(alone, metric), rel=0.05)
    assert model(report).folds[0].metrics["accuracy"].low == pytest.approx(
        model(alone).metrics["accuracy"].low, abs=2e-3
    )
    assert not report.results.weighted and {"same-cases", "repeated-ids"} & findings(report).keys()


def test_stratified_folds_and_ids_that_start_anew_are_no_copies():
    frame = runs(same_cases=True).sort_values(["fold", "y_true"])
    assert width(reportgen.audit(frame, fold="fold")) == width(reportgen.audit(frame))
    assert reportgen.audit(runs().assign(id=[*range(400)] * 5), fold="fold").results.sampling.clusters is None
    assert reportgen.audit(runs(same_cases=True), fold="fold", id="none").results.sampling.copies == 1


def test_one_bad_fold_stands_out_alone_and_leads_the_verdict():
    report = reportgen.audit(runs([0.1, 0.1, 0.5, 0.1, 0.1]), fold="fold")
    assert [fold.name for fold in model(report).folds if fold.stands_out] == ["2"]
    assert headline(report).endswith("in fold 2") and "fold-stands-out" in findings(report)


def test_like_folds_seldom_stand_out():
    reports = (reportgen.audit(runs(seed=seed), fold="fold") for seed in range(40))
    assert sum(bool({"fold-stands-out", "folds-differ"} & findings(report).keys()) for report in reports) <= 3


@pytest.mark.parametrize("rates", [[0.05] * 5 + [0.45] * 5, np.linspace(0.05, 0.4, 8)])
def test_folds_that_differ_widely_get_no_all_clear(rates):
    frame = runs(rates, rows=300).assign(y_pred=lambda own: (own.y_true % 2) ^ (own.y_true != own.y_pred))
    report = reportgen.audit(frame.assign(y_true=frame.y_true % 2), fold="fold")
    assert "rows that repeat" in findings(report)["folds-differ"].text and "far more widely" in report.verdict
    assert "fold" in headline(report) and "No fold stands out" not in saved_text(report, "report.md")


def test_a_fold_that_lacks_a_class_reaches_the_verdict():
    report = reportgen.audit(runs().query("fold != 1 or y_true != 2"), fold="fold")
    assert "fold 1 has no case of class 2" in findings(report)["fold-lacks-class"].text
    assert "fold 1 lacks a class" in report.verdict


def test_tiny_folds_are_pooled_and_too_many_stop():
    frame = runs(rows=300)
    report = reportgen.audit(frame[:50].assign(fold=range(50)), fold="fold")
    assert [fold.name for fold in model(report).folds] == ["(small groups)"] and not model(report).fold_spread
    assert "not two folds" in saved_text(report, "report.md")
    refused("more than 1,000 folds", reportgen.audit, frame.assign(fold=range(1500)), fold="fold")


@pytest.mark.parametrize("name", [name for name, (case, _) in FOLD_CASES.items() if case.shown_by])
def test_rows_that_repeat_within_a_fold_count_once(name):
    assert odd_folds(*FOLD_CASES[name], range(20)) <= 2


def test_repeats_in_a_file_leave_the_pooled_figures_and_a_bad_fold():
    frame = runs([0.1, 0.1, 0.5, 0.1, 0.1]).assign(risk=np.random.default_rng(0).random(2000))
    frame.loc[frame.index.repeat(3)].to_csv("runs.csv", index=False)
    report = reportgen.audit("runs.csv", fold="fold")
    assert [fold.name for fold in model(report).folds if fold.stands_out] == ["2"]
    assert model(report).metrics == model(reportgen.audit("runs.csv")).metrics


def test_odd_folds_are_set_against_the_same_usual_ones():
    frame = runs([0.1, 0.1, 0.1, 0.4, 0.5])
    usual = frame.query("fold < 3").eval("y_true == y_pred").mean()
    odd = [fold.stands_out for fold in model(reportgen.audit(frame, fold="fold")).folds if fold.stands_out]
    assert [own.others for own in odd] == pytest.approx([usual, usual])


def test_a_fold_without_errors_leads_the_verdict():
    assert "100.0% in fold 2" in headline(reportgen.audit(runs([0.25, 0.25, 0, 0.25, 0.25]), fold="fold"))


@pytest.mark.parametrize(("column", "value"), [("patient_id", "P-77{}"), ("fold", "person{}@example.org")])
def test_folds_that_name_people_are_numbered(column, value):
    frame = runs()
    report = reportgen.audit(frame.assign(**{column: frame.pop("fold").map(value.format)}), fold=column)
    assert [fold.name for fold in model(report).folds] == list("12345")
    assert value.format(3) not in saved_text(report, "results.json")


@pytest.mark.parametrize("column", ["order_id", "meta.user_id"])
def test_any_id_that_repeats_is_the_unit_of_the_test(column):
    claims, case = 0, np.repeat(np.arange(250), 10)
    for random in map(np.random.default_rng, range(8)):
        truth, wrong = random.integers(0, 2, 2500), (random.random(250) < 0.2)[case]
        table = {"y_true": truth, "y_pred": truth ^ wrong, "fold": case % 5, column: case, "x": random.random(2500)}
        claims += any(fold.stands_out for fold in reportgen.audit(table, fold="fold").results.audited.folds)
    assert claims <= 1
