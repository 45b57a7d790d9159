"""Worked examples, and small inputs that other tools got wrong."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.metrics.catalog import kappa_band
from tests.cases import case
from tests.helpers import audit_text, findings, from_matrix, model, read_html, refused, saved_text, value


def assert_values(report, label=None, **expected):
    assert {name: value(report, name.replace("f05", "f0.5"), label) for name in expected} == pytest.approx(
        expected, abs=5e-7
    )


def test_three_classes():
    report = case("three classes")
    assert_values(report, "0", precision=0.723404, recall=0.653846, f05=0.708333, f1=0.686869, f2=0.666667)
    assert_values(report, "1", precision=0.8, recall=1, f05=0.833333, f1=0.888889, f2=0.952381)
    assert_values(report, "2", precision=0.868421, recall=0.717391, f05=0.833333, f1=0.785714, f2=0.743243)
    assert_values(
        report,
        macro_precision=0.797275,
        macro_recall=0.790412,
        macro_f05=0.791667,
        macro_f1=0.787157,
        macro_f2=0.787430,
    )
    assert_values(
        report, weighted_precision=0.794429, weighted_recall=0.793333, weighted_f1=0.787215, micro_f1=0.793333
    )
    assert_values(
        report,
        accuracy=0.793333,
        error_rate=0.206667,
        mcc=0.694556,
        kappa=0.688505,
        chance_agreement=0.336533,
    )
    text = read_html(saved_text(report, "r.html"))[0]
    assert "“substantial”" in text
    assert "F1 of averages" in text


def test_rare_disease_from_rows_and_from_rates():
    for report in (case("rare"), reportgen.scenario(0.01, 0.5, 0.999, population=10_000)):
        assert_values(report, accuracy=0.994, precision=0.833333, recall=0.5, f1=0.625, macro_f1=0.810988)
        assert_values(report, weighted_f1=0.993256, kappa=0.622166, mcc=0.642896)
    assert_values(case("scenario"), accuracy=0.994010, precision=0.834725, f1=0.625391)
    assert model(case("scenario")).classes["positive"].fp == pytest.approx(9.9)
    assert_values(reportgen.scenario(0.01, 0.5, precision=0.8), f1=0.615385)


def test_a_scenario_has_no_intervals():
    assert all(estimate.low is None for estimate in model(case("scenario")).metrics.values())
    assert "% interval" not in read_html(saved_text(case("scenario"), "r.html"))[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prevalence": 5, "recall": 0.5, "specificity": 0.9}, "Write 5% as 0.05"),
        ({"prevalence": 0.1, "recall": 0.5}, "either --specificity or --precision"),
        ({"prevalence": 0.9, "recall": 0.9, "precision": 0.1}, "No test has precision"),
        ({"prevalence": 0.001, "recall": 0.9, "specificity": 0.9, "population": 10}, "Raise --population"),
    ],
)
def test_impossible_scenarios(arguments, message):
    refused(message, reportgen.scenario, **arguments)


@pytest.mark.parametrize(
    ("kappa", "band"),
    [
        (0, "no agreement"),
        (0.01, "none to slight"),
        (0.2, "none to slight"),
        (0.21, "fair"),
        (0.6, "moderate"),
        (0.8, "substantial"),
        (0.81, "almost perfect"),
    ],
)
def test_kappa_bands(kappa, band):
    assert kappa_band(kappa) == band


def test_labels_do_not_attach_by_position():
    report = audit_text("t,p\nspam,spam\nspam,ham\nham,ham\n", true="t", pred="p", labels="spam,ham")
    assert_values(report, "spam", precision=1, recall=0.5)
    assert model(report).classes["spam"].support == 2


def test_integer_against_float():
    for report in (
        audit_text("true,pred\n1,1.0\n0,0.0\n1,0.0\n0,0.0\n"),
        reportgen.audit([1, 0, 1, 0], [1.0, 0.0, 0.0, 0.0]),
    ):
        assert (report.results.labels, value(report, "accuracy")) == (["0", "1"], 0.75)


def test_a_class_that_looks_missing():
    text = "true,pred\nNone,None\nNA,EU\nEU,EU\nNone,NA\n"
    refused("'NA'.*--missing NA.*--labels", audit_text, text)
    report = audit_text(text, labels="None,NA,EU")
    assert (report.results.n, value(report, "accuracy")) == (4, 0.5)


def test_a_class_that_is_only_predicted():
    report = reportgen.audit(list("aabb"), list("acbb"))
    assert_values(report, balanced_accuracy=0.75, macro_f1=0.555556)
    assert "0.833" in findings(report)["class-never-true"].text


def test_undefined_precision_does_not_spread_to_f1():
    metrics = model(reportgen.audit(["yes", "no", "no", "no"], ["no"] * 4)).metrics
    assert (metrics["precision"].value, metrics["precision"].reason) == (
        None,
        "this class is never predicted",
    )
    assert metrics["recall"].value == metrics["f1"].value == 0


def test_axes_are_not_swapped():
    assert_values(reportgen.audit(list("aaab"), list("abbb")), "a", precision=1, recall=0.333333)


def test_probability_columns_go_by_name():
    assert_values(audit_text("truth,low,high\nlow,.8,.2\nhigh,.3,.7\n"), log_loss=0.289909)


def test_logits_are_not_guessed_per_group():
    report = audit_text("y_true,s,g\n1,.2,A\n1,.4,A\n0,-2,B\n1,3,B\n", score="s", logits=True, by="g", min_group=1)
    assert [group.metrics["accuracy"].value for group in model(report).groups] == [1, 1]


def test_padding():
    truth, predicted = [-100, 0, 1, -100, 1], [0, 0, 1, 1, 0]
    refused("--ignore=-100", reportgen.audit, truth, predicted)
    report = reportgen.audit(truth, predicted, ignore=-100)
    assert (report.results.n, report.results.source.ignored) == (3, 2)
    assert_values(report, accuracy=0.666667)


@pytest.mark.parametrize("scale", [1e-6, 0.1, 1000])
def test_weights_are_not_row_counts(scale):
    plain, scaled = (
        reportgen.audit([1, 1, 0, 0], [1, 0, 0, 0], weight=np.array([5, 15, 10, 10]) * s) for s in (1, scale)
    )
    assert_values(plain, accuracy=0.625, kappa=0.25)
    for name, estimate in model(plain).metrics.items():
        other = model(scaled).metrics[name]
        assert (other.value, other.low, other.high) == pytest.approx((estimate.value, estimate.low, estimate.high)), (
            name
        )


@pytest.mark.parametrize("scale", [1, 10**6])
def test_large_counts_do_not_overflow(scale):
    assert_values(from_matrix(np.array([[90_000, 30_000], [30_000, 90_000]]) * scale), mcc=0.5)


def test_series_with_other_indexes_are_refused():
    refused(r"\[2, 0, 1\].*\[0, 1, 2\]", reportgen.audit, pd.Series([1, 0, 1], [2, 0, 1]), pd.Series([1, 0, 1]))


def test_empty_label_sets():
    for report in (
        reportgen.audit([set(), {"x"}], [set(), {"x"}]),
        audit_text("true,pred\n,\nx,x\n", multilabel=True),
    ):
        assert_values(report, accuracy=1, samples_f1=0.5)
        text = findings(report)["empty-label-sets"].text
        assert text.startswith("1 row has")
        assert "without them it is 1.000" in text


def test_too_many_classes_to_draw():
    truth = [f"c{i}" for i in range(200)]
    report = reportgen.audit(truth, [label.replace("c7", "c8") if label == "c7" else label for label in truth])
    page = saved_text(report, "r.html")
    assert value(report, "accuracy") == 0.995
    assert "The only confusion is c7 taken for c8 (1)" in read_html(page)[0]
    assert len(page) < 150_000
