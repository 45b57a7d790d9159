"""Metrics in subsets of the rows, scores included."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sk

import reportgen
from reportgen.metrics import catalog
from reportgen.metrics.measure import Plan, measure
from reportgen.options import Options
from reportgen.predictions import Model, Predictions, Scores
from reportgen.results import Settings
from reportgen.settings import settings_for
from tests.helpers import model, refused

ROWS = 600
ORACLES = {
    "roc_auc": sk.roc_auc_score,
    "average_precision": sk.average_precision_score,
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
}


def binary():
    """The score is at its best in group a, and no better than chance in group c."""
    random = np.random.default_rng(0)
    truth, group = random.integers(2, size=ROWS), random.integers(3, size=ROWS)
    score = expit(random.normal(size=ROWS) + (2 * truth - 1) * np.array([2, 1, 0])[group])
    return truth, score, np.array(list("abc"))[group]


def audit(truth, score, group, **options):
    return reportgen.audit(truth, (score > 0.5).astype(int), score=score, by={"g": group}, **options)


def groups(report):
    return {group.by["g"]: group for group in model(report).groups}


def of_every_group(*names):
    return [f"{name}@*>=0" for name in names]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("missing", [False, True])
def test_score_metrics_of_groups_equal_scikit_learns(weighted, missing):
    truth, score, group = binary()
    weight = np.random.default_rng(1).lognormal(size=ROWS) if weighted else None
    score[::7] = np.nan if missing else score[::7]
    found = groups(audit(truth, score, group, weight=weight, require=of_every_group(*ORACLES)))
    assert list(found) == ["a", "b", "c"]
    for name, own in found.items():
        rows = (group == name) & ~np.isnan(score)
        assert own.n == np.sum(group == name)
        for metric, oracle in ORACLES.items():
            expected = oracle(truth[rows], score[rows], sample_weight=weight[rows] if weighted else None)
            assert own.metrics[metric].value == pytest.approx(expected), (name, metric)


def test_a_group_gets_the_intervals_of_an_audit_of_its_own():
    truth, score, group = binary()
    cluster, names = np.arange(ROWS) // 12, [*ORACLES, "ece", "mcc"]
    own = groups(audit(truth, score, group, cluster=cluster, require=of_every_group(*names)))["b"]
    rows = group == "b"
    alone = model(audit(truth[rows], score[rows], group[rows], cluster=cluster[rows]))
    for name in names:
        assert msgspec.to_builtins(own.metrics[name]) == pytest.approx(msgspec.to_builtins(alone.metrics[name]))


def test_a_requirement_names_the_weakest_group():
    rules = ["roc_auc@*>=0.8", "roc_auc@g=a>=0.8", "brier@g<=0.2"]
    found = audit(*binary(), require=rules).results.requirements
    assert [(rule.met, rule.failed, rule.by["g"]) for rule in found] == [
        (False, 1, "c"),
        (True, 0, "a"),
        (False, 1, "c"),
    ]


def test_groups_get_only_the_score_metrics_that_are_asked_for():
    plain = model(audit(*binary(), require="roc_auc>=0.5"))
    asked = model(audit(*binary(), require="brier@*<=1"))
    assert asked.gaps == plain.gaps
    for before, after in zip(plain.groups, asked.groups, strict=True):
        assert not before.metrics.keys() & ORACLES.keys()
        assert after.metrics == before.metrics | {"brier": after.metrics["brier"]}
        assert after.classes == before.classes


def test_many_classes():
    random = np.random.default_rng(2)
    truth, group = random.integers(4, size=ROWS), random.choice(["a", "b"], ROWS)
    proba = softmax(random.normal(size=(ROWS, 4)) + np.eye(4)[truth], axis=1)
    rules = of_every_group("roc_auc", "roc_auc[2]", "top_3_accuracy", "kappa_linear")
    report = reportgen.audit(
        truth, proba.argmax(1), proba=proba, by={"g": group}, positive=1, ordinal=True, require=rules
    )
    for name, own in groups(report).items():
        true, scores = truth[group == name], proba[group == name]
        assert own.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(true, scores, multi_class="ovr"))
        assert own.classes["2"].metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(true == 2, scores[:, 2]))
        assert own.metrics["top_3_accuracy"].value == pytest.approx(sk.top_k_accuracy_score(true, scores, k=3))
        kappa = sk.cohen_kappa_score(true, scores.argmax(1), weights="linear")
        assert own.metrics["kappa_linear"].value == pytest.approx(kappa)


def label_sets(**options):
    random = np.random.default_rng(3)
    truth = random.integers(2, size=(ROWS, 3))
    proba = expit(random.normal(size=(ROWS, 3)) + 2 * truth - 1)
    return truth, proba, reportgen.audit(truth, (proba > 0.5).astype(int), proba=proba, multilabel=True, **options)


def test_label_sets():
    group = np.resize(["a", "b"], ROWS)
    truth, proba, report = label_sets(by={"g": group}, require=of_every_group("roc_auc"))
    for name, own in groups(report).items():
        rows = group == name
        assert own.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(truth[rows], proba[rows]))


@pytest.mark.parametrize("cost", ["miss_cost", "alarm_cost"])
def test_with_costs_each_label_has_a_threshold_for_each_goal(cost):
    report = label_sets(**{cost: 3})[2]
    found = [(threshold.label, threshold.goal) for threshold in model(report).scores.thresholds]
    assert found == [(label, goal) for label in report.results.labels for goal in ("f1", "cost")]


@pytest.mark.parametrize("rule", ["roc_auc@*>=0.5", "roc_auc[1]@*>=0.5", "brier@*<=1"])
def test_a_group_without_scores_fails_with_the_reason(rule):
    truth, score, group = binary()
    score[group == "b"] = np.nan
    report = audit(truth, score, group, require=rule)
    (found,) = report.results.requirements
    assert (found.met, found.by, found.weakest.reason) == (False, {"g": "b"}, "no row has a score")
    report.save("report.html")


def test_a_group_of_one_class_has_no_auc():
    truth, score, group = binary()
    truth[group == "a"] = 1
    (found,) = audit(truth, score, group, require="roc_auc@*>=0").results.requirements
    assert (found.met, found.by, found.weakest.value) == (False, {"g": "a"}, None)


def test_scores_that_look_like_probabilities_in_one_group_are_not_taken_for_them():
    truth, score, group = binary()
    score[group == "c"] *= 10
    refused("this audit has no brier", audit, truth, score, group, require="brier@g=a<=1")


def test_a_model_without_scores_beside_one_with_them():
    truth, score, group = binary()
    pd.DataFrame({"y_true": truth, "y_pred": 1 - truth, "g": group}).to_csv("old.csv", index=False)
    pd.DataFrame({"y_true": truth, "score": score, "g": group}).to_csv("new.csv", index=False)
    report = reportgen.compare(["old.csv", "new.csv"], by="g", require="roc_auc@*>=0")
    assert ["roc_auc" in result.groups[0].metrics for result in report.results.models] == [False, True]
    assert [change.by["g"] for change in report.results.comparisons[0].groups] == ["a", "b", "c"]


def test_subsets_may_overlap_and_leave_rows_out():
    truth, score, _ = binary()
    said = (score > 0.5).astype(int)
    rows = Predictions(["0", "1"], truth, [Model("m", said, Scores("positive", score[None], (1,)))], positive=1)
    partition = {"early": slice(200), "odd": np.arange(1, 400, 2), "sure": np.abs(score - 0.5) > 0.3}
    settings = settings_for(Settings, Options())
    found = dict(measure(rows, partition.items(), Plan(0, [catalog.ACCURACY, catalog.ROC_AUC], settings, 0.95)))
    for name, subset in partition.items():
        assert {metric: estimate.value for metric, estimate in found[name].metrics.items()} == {
            "accuracy": pytest.approx(sk.accuracy_score(truth[subset], said[subset])),
            "roc_auc": pytest.approx(sk.roc_auc_score(truth[subset], score[subset])),
        }
