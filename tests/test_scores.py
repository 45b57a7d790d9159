from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn import metrics as sk

import reportgen
from tests.helpers import audit_text, confusion, findings, model, refused, value

EXACT = {"abs": 1e-12, "rel": 0}
SEEDS = st.integers(0, 10**6)


def binary(seed, rows=80, places=6):
    random = np.random.default_rng(seed)
    score = random.beta(2, 3, rows).round(places)
    truth = (random.random(rows) < score).astype(int)
    truth[:2] = 0, 1
    return truth, score, random.lognormal(size=rows)


def calibration_error(happened, stated, weight, bins=15):
    edges = np.arange(bins + 1) / bins
    members = ((stated > low if low else stated >= 0) & (stated <= high) for low, high in pairwise(edges))
    return sum(abs(np.sum((weight * (happened - stated))[inside])) for inside in members) / weight.sum()


@given(SEEDS, st.sampled_from([1, 6]), st.booleans())
def test_binary_scores_equal_scikit_learn(seed, places, weighted):
    truth, score, weight = binary(seed, places=places)
    weight = weight if weighted else np.ones(len(truth))
    report = reportgen.audit(truth, score=score, weight=weight if weighted else None)
    oracles = {
        "roc_auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
        "log_loss": sk.log_loss,
        "brier": sk.brier_score_loss,
    }
    for name, oracle in oracles.items():
        assert value(report, name) == pytest.approx(oracle(truth, score, sample_weight=weight), **EXACT)
    assert value(report, "accuracy") == pytest.approx(sk.accuracy_score(truth, score >= 0.5, sample_weight=weight))
    assert value(report, "ece") == pytest.approx(calibration_error(truth, score, weight))


@given(SEEDS, st.booleans())
def test_many_classes_equal_scikit_learn(seed, as_logits):
    random = np.random.default_rng(seed)
    truth, logits, weight = np.arange(60) % 4, random.normal(size=(60, 4)).round(1), random.lognormal(size=60)
    scores = softmax(logits, axis=1)
    report = reportgen.audit(truth, proba=logits if as_logits else scores, logits=as_logits, weight=weight, top_k=3)
    expected = {
        "accuracy": sk.accuracy_score(truth, scores.argmax(axis=1), sample_weight=weight),
        "log_loss": sk.log_loss(truth, scores, sample_weight=weight),
        "brier": sk.brier_score_loss(truth, scores, sample_weight=weight),
        "top_3_accuracy": sk.top_k_accuracy_score(truth, scores, k=3, sample_weight=weight),
        "ece": calibration_error(scores.argmax(axis=1) == truth, scores.max(axis=1), weight),
        "roc_auc": sk.roc_auc_score(truth, scores, multi_class="ovr", sample_weight=weight),
        "average_precision": sk.average_precision_score(np.eye(4)[truth], scores, sample_weight=weight),
    }
    assert {name: value(report, name) for name in expected} == pytest.approx(expected, **EXACT)


@given(SEEDS)
def test_label_sets_take_one_threshold_each(seed):
    random = np.random.default_rng(seed)
    scores = random.random((50, 3))
    truth = (random.random((50, 3)) < scores).astype(int)
    report = reportgen.audit(truth, proba=scores, labels=["a", "b", "c"], threshold={"a": 0.2, "c": 0.7})
    assert value(report, "macro_f1") == pytest.approx(sk.f1_score(truth, scores >= [0.2, 0.5, 0.7], average="macro"))
    assert value(report, "roc_auc") == pytest.approx(sk.roc_auc_score(truth, scores), **EXACT)
    assert value(report, "log_loss") == pytest.approx(sk.log_loss(truth.ravel(), scores.ravel()), **EXACT)


@pytest.mark.parametrize("second_model", [False, True])
def test_the_auc_interval_is_delongs_in_a_large_sample(second_model):
    truth, score, _ = binary(0, 3000, places=2)
    wins = np.sign(score[truth == 1][:, None] - score[truth == 0]) / 2 + 0.5
    variance = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    auc = model(reportgen.audit(truth, score={"a": score, "b": score} if second_model else score)).metrics["roc_auc"]
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * np.sqrt(variance), rel=0.03)


@given(SEEDS)
def test_each_threshold_is_the_best_and_gives_its_counts(seed):
    truth, score, _ = binary(seed, places=2)
    report = reportgen.audit(truth, score=score, miss_cost=4, target_recall=0.8, target_precision=0.6)
    chosen = {entry.goal: entry for entry in model(report).scores.thresholds}

    def counts(threshold):
        flagged = score >= (np.inf if threshold is None else threshold)
        return np.sum(flagged & (truth == 1)), np.sum(flagged & (truth == 0)), np.sum(~flagged & (truth == 1))

    assert all(counts(entry.threshold) == (entry.tp, entry.fp, entry.fn) for entry in chosen.values())
    tp, fp, fn = np.array([counts(threshold) for threshold in [*np.unique(score), None]]).T
    assert sk.f1_score(truth, score >= chosen["f1"].threshold) == pytest.approx(max(2 * tp / (2 * tp + fp + fn)))
    assert sk.fbeta_score(truth, score >= chosen["f2"].threshold, beta=2) == pytest.approx(
        max(5 * tp / (5 * tp + fp + 4 * fn))
    )
    assert 4 * chosen["cost"].fn + chosen["cost"].fp == min(4 * fn + fp)
    assert chosen["recall"].fp == fp[5 * tp >= 4 * (tp + fn)].min()
    precise = tp[(tp > 0) & (5 * tp >= 3 * (tp + fp))]
    assert (chosen["precision"].tp if "precision" in chosen else None) == max(precise, default=None)


def test_curves_are_thinned_to_points_of_the_exact_curve():
    truth, score, _ = binary(1, 50_000)
    (curve,) = model(reportgen.audit(truth, score=score)).scores.curves
    exact = np.column_stack(sk.roc_curve(truth, score, drop_intermediate=False)[:2])
    assert 50 < len(curve.roc) < 130
    assert all(np.abs(exact - point).sum(axis=1).min() < 2e-5 for point in curve.roc)


def test_scores_that_are_not_probabilities_get_ranking_only():
    truth, score, _ = binary(2)
    refused("--threshold", reportgen.audit, truth, score=score * 10 - 3)
    metrics = model(reportgen.audit(truth, score=score * 10 - 3, threshold=2)).metrics
    assert metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(truth, score))
    assert not {"log_loss", "brier", "ece"} & metrics.keys()
    assert value(reportgen.audit(truth, score=score * 10 - 3, logits=True), "log_loss") == pytest.approx(
        sk.log_loss(truth, expit(score * 10 - 3))
    )


ROWS = "ham,ham,0.1\nham,ham,0.2\nham,spam,0.7\nham,ham,0.3\nspam,spam,0.9\nspam,ham,0.4\n"


def test_rarity_never_ties_a_score_to_a_class():
    refused("--positive", audit_text, "truth,other,score\n" + ROWS)
    for header, options in (
        ("truth,other,p_spam", {"score": "p_spam"}),
        ("truth,other,score", {"positive": "spam"}),
        ("truth,pred,score", {}),
    ):
        assert value(audit_text(f"{header}\n{ROWS}", **options), "roc_auc") == 0.875


def test_a_score_for_the_other_class_is_turned_round():
    report = audit_text("truth,other,prob_ham\nham,,0.9\nham,,0.8\nham,,0.3\nspam,,0.1\nspam,,0.6\n")
    assert report.results.positive == "spam"
    assert value(report, "average_precision") == pytest.approx(
        sk.average_precision_score([0, 0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9, 0.4])
    )
    assert confusion(report) == {
        ("ham", "ham"): 2,
        ("ham", "spam"): 1,
        ("spam", "spam"): 1,
        ("spam", "ham"): 1,
    }


def test_rows_without_a_score_are_counted():
    report = audit_text("y_true,y_pred,score\n1,1,0.9\n0,0,0.2\n1,1,\n0,1,0.6\n")
    assert (report.results.n, model(report).scores.n) == (4, 3)
    assert "missing-scores" in findings(report)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("y_true,score\n1,0.9\n0,oops\n1,0.3\n", {}, "'score'.*'oops'"),
        ("y_true,score\n1,inf\n0,0.2\n", {}, "infinite"),
        ("y_true,a,b\nx,0.9,0.1\ny,0.2,0.8\n", {"proba": "a,b"}, "--labels"),
        ("y_true,y_pred,s\na,a,0.9\nb,b,0.2\nc,c,0.2\n", {"score": "s"}, "--confidence"),
        ("y_true,y_pred\n1,0.91\n0,0.12\n1,0.73\n", {}, "continuous.*--score"),
        ("y_true,y_pred\n1,1\n0,0\n", {"threshold": 0.3}, "need scores"),
        ("y_true,score\n1,0.9\n0,0.2\n", {"threshold": 50}, "Write 50% as 0.5"),
    ],
)
def test_unusable_scores_are_refused(text, options, message):
    refused(message, audit_text, text, **options)


def test_a_single_precision_score_reaches_its_threshold():
    assert value(reportgen.audit([1, 0], score=np.array([0.7, 0.2], "f4"), threshold=0.7), "accuracy") == 1


def test_tiny_probabilities_keep_their_order_when_turned_round():
    report = audit_text("truth,p_ok\nok,0.9\nok,1e-18\nok,1e-19\nbad,1e-25\nbad,1e-30\n", score="p_ok")
    assert (report.results.positive, value(report, "roc_auc")) == ("bad", 1)


def test_labels_that_move_together_do_not_look_miscalibrated():
    alarms = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        stated = random.random((200, 1)).repeat(8, axis=1)
        alarms += "miscalibrated" in findings(reportgen.audit(random.random((200, 1)) < stated, proba=stated))
    assert alarms <= 2


@pytest.mark.parametrize("options", [{}, {"proba": ".pred_*"}])
def test_a_label_column_among_the_score_columns(options):
    text = "truth,.pred_class,.pred_No,.pred_Yes\nYes,Yes,0.1,0.9\nNo,No,0.8,0.2\nNo,No,0.7,0.3\nYes,No,0.6,0.4\n"
    report = audit_text(text, **options)
    assert (report.results.labels, value(report, "accuracy"), value(report, "roc_auc")) == (["No", "Yes"], 0.75, 1)


@pytest.mark.parametrize(("first", "second", "options"), [(1, 2, {}), (0, 1, {"positive": 0})])
def test_predictions_settle_which_class_a_recognised_score_is_for(first, second, options):
    assert (
        value(audit_text(f"label,pred,score\n{first},{first},0.1\n{second},{second},0.8\n", **options), "roc_auc") == 1
    )
