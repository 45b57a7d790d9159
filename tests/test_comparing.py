"""The answer to a comparison: right, first, and true to the counts."""

import email
import email.policy
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as sk

import reportgen
from tests.helpers import findings, headline, model, refused, write

ROWS = np.arange(10_000)
CANCER = np.where(ROWS < 100, "cancer", "healthy")


def flags(found, alarms):
    return np.where((found > ROWS) | ((ROWS >= 100) & (100 + alarms > ROWS)), "cancer", "healthy")


def cancer(old=(95, 300), new=(60, 30), **options):
    return reportgen.audit(CANCER, {"old": flags(*old), "new": flags(*new)}, **options)


def pair(report):
    return report.results.comparisons[-1]


def test_more_misses_for_fewer_alarms_is_a_trade_off():
    report = cancer()
    assert (pair(report).verdict, pair(report).break_even) == ("trade-off", pytest.approx(270 / 35))
    assert "misses 35 more cancer cases but raises 270 fewer false alarms" in headline(report)
    assert "new is better than old only if a miss costs less than 7.7 false alarms" in report.verdict
    assert "Judge it by" not in report.verdict
    assert "only if a miss costs more than 7.7" in cancer(old=(60, 30), new=(95, 300)).verdict


@pytest.mark.parametrize(
    ("options", "verdict", "judged_by"),
    [
        ({"miss_cost": 100}, "worse", "cost"),
        ({"miss_cost": 2}, "better", "cost"),
        ({"miss_cost": 8}, "cannot tell", "cost"),
        ({"alarm_cost": 0}, "worse", "cost"),
        ({"judge_by": "Recall"}, "worse", "recall"),
        ({"judge_by": "precision"}, "better", "precision"),
        ({"judge_by": "false negative rate"}, "worse", "false_negative_rate"),
        ({"judge_by": "error-rate"}, "better", "error_rate"),
        ({"judge_by": "f10", "miss_cost": 1}, "worse", "f10"),
    ],
)
def test_costs_or_a_named_metric_decide(options, verdict, judged_by):
    report = cancer(**options)
    assert (pair(report).verdict, pair(report).judged_by, pair(report).break_even) == (verdict, judged_by, None)
    assert ("model-worse" in findings(report)) == (verdict == "worse")
    assert "new misses 40 and old 5; their false alarms are 30 and 300" in report.verdict


def test_the_costs_are_those_of_the_counts():
    report = cancer(miss_cost=100)
    assert "cost 4,030 against 800" in headline(report)
    assert pair(report).metrics["cost"].value == pytest.approx((4030 - 800) / 10_000)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ((90, 300), (89, 30), "better"),
        ((90, 300), (86, 30), "trade-off"),
        ((60, 30), (95, 32), "better"),
        ((60, 30), (95, 35), "trade-off"),
        ((60, 30), (95, 30), "better"),
        ((60, 30), (62, 32), "cannot tell"),
    ],
)
def test_only_a_negligible_loss_is_passed_over(old, new, verdict):
    assert pair(cancer(old, new)).verdict == verdict
    assert pair(cancer(new, old)).verdict == {"better": "worse"}.get(verdict, verdict)


@pytest.mark.parametrize(
    ("metric", "oracle"),
    [
        ("npv", lambda truth, said: sk.precision_score(truth, said, pos_label=0)),
        ("f2", lambda truth, said: sk.fbeta_score(truth, said, beta=2)),
        ("mcc", sk.matthews_corrcoef),
        ("balanced_accuracy", sk.balanced_accuracy_score),
    ],
)
def test_the_difference_in_a_named_metric_agrees_with_a_bootstrap(metric, oracle):
    random = np.random.default_rng(0)
    truth = (random.random(1500) < 0.3).astype(int)
    old, new = (np.where(random.random(1500) < right, truth, 1 - truth) for right in (0.75, 0.8))
    change = pair(reportgen.audit(truth, {"old": old, "new": new}, judge_by=metric)).metrics[metric]
    draws = [oracle(truth[r], new[r]) - oracle(truth[r], old[r]) for r in random.integers(1500, size=(150, 1500))]
    assert change.value == pytest.approx(oracle(truth, new) - oracle(truth, old))
    assert change.high - change.low == pytest.approx(2 * 1.96 * np.std(draws), rel=0.25)


@pytest.mark.parametrize(
    ("metric", "message"),
    [("recal", "Did you mean 'recall'"), ("roc_auc", "roc_auc"), ("cost", "has no cost"), ("kappa_linear", "has no")],
)
def test_a_metric_that_cannot_judge_is_refused(metric, message):
    refused(message, cancer, judge_by=metric)
    refused(message, reportgen.audit, CANCER, flags(60, 30), judge_by=metric)


def test_a_class_metric_needs_its_class():
    refused(
        "--positive", reportgen.audit, list("abc" * 9), {"x": list("abb" * 9), "y": list("abc" * 9)}, judge_by="recall"
    )


def test_scores_are_judged_by_their_ranking_and_not_at_our_threshold():
    random = np.random.default_rng(0)
    truth = (random.random(2000) < 0.3).astype(int)
    old, new = (expit(skill * truth + random.normal(size=2000) - shift) for skill, shift in ((1.6, 2.2), (1.1, 0.7)))
    assert sk.f1_score(truth, new >= 0.5) > sk.f1_score(truth, old >= 0.5)
    report = reportgen.audit(truth, score={"old": old, "new": new})
    assert (pair(report).verdict, pair(report).judged_by) == ("worse", "roc_auc")
    assert f"ROC AUC {sk.roc_auc_score(truth, new):.3f} against {sk.roc_auc_score(truth, old):.3f}" in headline(report)


@pytest.mark.parametrize("options", [{}, {"threshold": 0.1, "miss_cost": 9}])
def test_a_recalibrated_model_is_better(options):
    random = np.random.default_rng(0)
    odds = random.normal(-2, 1.2, 5000)
    truth = (random.random(5000) < expit(odds)).astype(int)
    report = reportgen.audit(truth, score={"raw": expit(odds + 1), "recalibrated": expit(odds)}, **options)
    assert pair(report).verdict == "better"
    assert "rank the cases equally well" in report.verdict
    assert "probabilities are better" in headline(report) + report.verdict
    assert "critical" not in {finding.severity for finding in report.results.findings}


def intents(*accuracies):
    random = np.random.default_rng(1)
    truth, luck = random.integers(150, size=400), random.random(400)
    said = [np.where(luck + random.normal(0, 0.15, 400) < a, truth, random.permutation(truth)) for a in accuracies]
    return truth, dict(zip("abcde", said, strict=False))


def test_several_models_are_ranked_and_the_best_is_named():
    truth, models = intents(0.55, 0.7, 0.5, 0.6, 0.4)
    report = reportgen.audit(truth, models)
    order = sorted(models, key=lambda name: -sk.f1_score(truth, models[name], average="macro"))
    assert headline(report) == "e is worse than b, the best of the 5 models"
    assert re.findall(r"\b([a-e]) \(0\.", report.verdict) == order
    assert headline(reportgen.audit(*intents(0.4, 0.45, 0.8))) == "c is the best of the 3 models"
    assert "not clearly ahead of" in headline(reportgen.audit(*intents(0.4, 0.7, 0.7)))


def test_the_correction_is_for_the_pairs_that_are_reported():
    """Against four rivals, a gain must be as clear as against one at a quarter of the risk."""
    truth = np.arange(600) % 3
    wrong = {count: np.where(np.arange(600) < count, (truth + 1) % 3, truth) for count in range(100, 125)}

    def least_clear_gain(rivals):
        for count in range(101, 125):
            models = {f"old{rival}": wrong[count] for rival in range(rivals)} | {"new": wrong[100]}
            if pair(reportgen.audit(truth, models, judge_by="accuracy", level=levels[rivals])).verdict == "better":
                return count

    levels = {1: 1 - 0.05 / 4, 4: 0.95}
    assert least_clear_gain(4) == least_clear_gain(1) is not None


def test_ordinal_models_are_judged_by_quadratic_kappa():
    truth = np.arange(600) % 5
    near = np.where(np.arange(600) < 300, np.where(truth == 4, 3, truth + 1), truth)
    far = np.where(np.arange(600) < 200, np.where(truth < 2, 4, 0), truth)
    change = pair(reportgen.audit(truth, {"far": far, "near": near}, ordinal=True))
    kappas = [sk.cohen_kappa_score(truth, said, weights="quadratic") for said in (far, near)]
    assert (change.verdict, change.judged_by) == ("better", "kappa_quadratic")
    assert change.metrics["kappa_quadratic"].value == pytest.approx(kappas[1] - kappas[0])


def test_the_answer_leads_the_card_and_the_subject():
    report, answer = cancer(), "is a trade-off against"
    assert answer in email.message_from_bytes(report.email().read_bytes(), policy=email.policy.default)["Subject"]
    report.card()
    card = Path("README.md").read_text(encoding="utf-8").partition("reportgen:begin")[2]
    assert 0 <= card.find(answer) < card.index("ccuracy")


@pytest.mark.parametrize("seed", range(60))
def test_what_is_said_of_two_models_agrees_with_the_counts(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([60, 400, 3000])
    truth = np.r_[0, 1, random.random(rows) < random.uniform(0.1, 0.7)].astype(int)
    rates = random.uniform(0.6, 0.99, (2, 2))
    old, new = (np.where(random.random(len(truth)) < own[truth], truth, 1 - truth) for own in rates)
    misses, alarms = (int(np.sum((new != truth) * side) - np.sum((old != truth) * side)) for side in (truth, 1 - truth))
    report = reportgen.audit(truth, {"old": old, "new": new})
    verdict, mirrored = pair(report).verdict, pair(reportgen.audit(truth, {"new": new, "old": old})).verdict
    assert mirrored == {"better": "worse", "worse": "better"}.get(verdict, verdict)
    if verdict == "trade-off":
        assert misses * alarms < 0
        assert pair(report).break_even * misses + alarms == pytest.approx(0, abs=1e-9)
    if verdict in ("better", "worse"):
        gains = sorted(np.array([misses, alarms]) * (-1 if verdict == "better" else 1))
        assert gains[1] > 0 and gains[0] >= -0.1 * gains[1]
    if verdict != "cannot tell":
        words = [f"{abs(n):,} {'more' if n > 0 else 'fewer'}" if n else "as many" for n in (misses, alarms)]
        assert re.search(f"misses {words[0]} .* raises {words[1]} false", headline(report))


@pytest.mark.parametrize("options", [{}, {"miss_cost": 5}])
def test_no_model_wins_by_keeping_its_answers_back(options):
    old, new = [1] * 80 + [0] * 20 + [1] * 100 + [0] * 800, [1] * 80 + [0] * 20 + [None] * 400 + [0] * 500
    report = reportgen.audit([1] * 100 + [0] * 900, {"old": old, "new": new}, **options)
    assert pair(report).verdict == "worse"
    assert ("cost 500 against 200" if options else "fails on 300 more of the others") in headline(report)


def test_nor_among_many_classes():
    truth, row = np.arange(900) % 3, np.arange(900)
    old = np.where(row < 300, (truth + 1) % 3, truth)
    report = reportgen.audit(truth, {"old": old, "new": np.where(row < 360, np.nan, old)})
    assert (pair(report).verdict, pair(report).judged_by) == ("worse", "balanced_accuracy")


def test_an_inverted_rival_stops_the_answer():
    said = flags(90, 100)
    report = reportgen.audit(CANCER, {"old": np.where(said == "cancer", "healthy", "cancer"), "new": said})
    assert headline(report) == "old looks wrongly coded, so the models cannot be compared"
    assert "better" not in report.verdict and "other-model-looks-inverted" in findings(report)


def test_costs_do_not_hide_a_group_that_got_worse():
    site = np.where((ROWS < 50) | (ROWS >= 9900), "B", "A")
    new = np.where(ROWS < 30, "healthy", flags(100, 0))
    report = reportgen.audit(CANCER, {"old": flags(100, 600), "new": new}, by={"site": site}, miss_cost=3)
    assert pair(report).verdict == "better"
    assert findings(report)["groups-got-worse"].severity == "warning"


def test_a_loss_against_any_rival_is_named():
    truth, row = np.arange(3000) % 10, np.arange(3000)
    lost = np.where((truth == 7) & (row < 1500), 6, truth)
    noisy = [np.where(row >= 3000 - count, (truth + 1) % 10, said) for count, said in ((600, truth), (100, lost))]
    report = reportgen.audit(truth, {"prod": noisy[0], "first": noisy[1], "second": lost})
    assert "From prod to second" in findings(report)["classes-got-worse"].text


def test_a_model_cannot_lose_at_our_threshold_to_one_without_scores():
    random = np.random.default_rng(0)
    odds = random.normal(0, 2, 2000)
    truth = (random.random(2000) < expit(odds)).astype(int)
    pd.DataFrame({"y_true": truth, "y_pred": (odds + random.normal(size=2000) > 0) * 1}).to_csv("old.csv", index=False)
    pd.DataFrame({"y_true": truth, "score": expit(odds - 3)}).to_csv("new.csv", index=False)
    report = reportgen.compare(["old.csv", "new.csv"])
    assert pair(report).verdict == "cannot tell"
    assert headline(report).startswith("Without a threshold for new")


def test_the_answer_of_the_first_release_does_not_lead():
    content = cancer().to_dict()
    for name in ("break_even", "by_f1_alone"):
        del content["comparisons"][0][name]
    content["comparisons"][0]["verdict"] = "better"
    report = reportgen.load(write("r.json", json.dumps(content)))
    assert "better" not in headline(report) + report.verdict
    assert "by F1 alone" in report.verdict and "new misses 40 and old 5" in report.verdict


@pytest.mark.parametrize("name", ["binary", "grades", "label sets"])
def test_every_metric_of_the_labels_can_judge(name):
    random = np.random.default_rng(0)
    shape, classes = ((80, 3), 2) if name == "label sets" else (80, 2 if name == "binary" else 3)
    truth = random.integers(classes, size=shape)
    models = {m: np.where(random.random(shape) < 0.8, truth, random.integers(classes, size=shape)) for m in "ab"}
    options = {"ordinal": name == "grades", "multilabel": name == "label sets"}
    for metric in model(reportgen.audit(truth, models, **options)).metrics:
        report = reportgen.audit(truth, models, judge_by=metric, **options)
        a, b = (own.metrics[metric].value for own in report.results.models)
        assert pair(report).metrics[metric].value == pytest.approx(b - a), metric
        assert "As asked" in report.verdict or metric in ("f1", "macro_f1")


def crossing_scores():
    """One model is sure of 40% of the cases and blind to the rest; the other is fair throughout."""
    random = np.random.default_rng(0)
    truth, noise = (ROWS < 600).astype(int), random.normal(size=(2, 10_000))
    return truth, {"sharp": expit(noise[0] + 6 * (ROWS < 240) - 4), "broad": expit(noise[1] + 1.2 * truth - 4)}


def test_curves_that_cross_are_a_trade_off():
    truth, scores = crossing_scores()
    report = reportgen.audit(truth, score=scores)
    assert (pair(report).verdict, pair(report).break_even) == ("trade-off", None)
    assert f"{sk.average_precision_score(truth, scores['sharp']):.3f}. Give" in report.verdict


@pytest.mark.parametrize(("miss_cost", "verdict"), [(3, "worse"), (40, "better")])
def test_costs_decide_between_scores_at_their_cheapest_thresholds(miss_cost, verdict):
    truth, scores = crossing_scores()
    curves = [sk.roc_curve(truth, score) for score in scores.values()]
    sharp, broad = (round(np.min(miss_cost * 600 * (1 - tpr) + 9400 * fpr)) for fpr, tpr, _ in curves)
    report = reportgen.audit(truth, score=scores, miss_cost=miss_cost)
    assert (pair(report).verdict, pair(report).judged_by) == (verdict, "cost")
    assert pair(report).metrics["cost"].value == pytest.approx((broad - sharp) / 10_000)
    assert f"cost {broad:,} against {sharp:,}" in headline(report)


def test_a_winner_that_is_dearer_than_flagging_everything_is_not_left_to_stand():
    report = cancer(old=(20, 30), new=(60, 300), miss_cost=1000)
    assert pair(report).verdict == "better" and "costs more than one answer for every row" in headline(report)
    assert (
        "flagging everything is cheaper than these predictions: it costs 9,900"
        in findings(report)["not-worth-its-cost"].text
    )
    assert "not-worth-its-cost" not in findings(cancer(miss_cost=100))


def test_probabilities_alone_veto_nothing():
    random = np.random.default_rng(0)
    odds = random.normal(-3, 1.5, 3000)
    truth = (random.random(3000) < expit(odds)).astype(int)
    scores = {"plain": expit(odds), "weighted": expit(odds + 3)}
    assert findings(reportgen.audit(truth, score=scores))["model-worse"].severity == "warning"
    assert pair(reportgen.audit(truth, score=scores, miss_cost=20)).verdict == "cannot tell"
    scores["plain"] = expit(odds + random.normal(0, 0.3, 3000))
    change = pair(reportgen.audit(truth, score=scores))
    assert change.metrics["roc_auc"].low < 0 < change.metrics["roc_auc"].value - 0.002
    assert change.verdict == "cannot tell"
