"""Paired scores beside DeLong's method, and samples that lack their heaviest rows or largest clusters."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, log_loss

import reportgen
from benchmarks.populations import Population
from benchmarks.simulation import LEVEL, figures
from benchmarks.standard import delong
from tests.helpers import model

SIMILAR = Population(2000, 2, 9, 0.8, scores=True, second_model=0.005, likeness=0.98)


def test_a_paired_auc_interval_is_delongs_and_losses_are_paired_too():
    rows = SIMILAR.draw(np.random.default_rng(0))
    found = figures(rows, SIMILAR, LEVEL)
    assert found["difference in roc_auc"][1:] == pytest.approx(delong(rows), abs=2e-5)
    for name, loss in (("brier", brier_score_loss), ("log_loss", log_loss)):
        first, second = (loss(rows.truth, own.scores.values[0]) for own in rows.models)
        assert found[f"difference in {name}"][0] == pytest.approx(second - first)


def recall(weights, counts=(120, 40, 0, 240)):
    """Of TP, FP, FN and TN."""
    truth, said, weight = (np.repeat(column, counts) for column in ([1, 0, 1, 0], [1, 1, 0, 0], weights))
    return model(reportgen.audit(truth, said, weight=weight, positive=1)).metrics["recall"]


def test_an_unseen_miss_is_heavy_only_where_the_weights_follow_the_prediction():
    plain, by_truth, by_prediction = recall([1, 1, 1, 1]), recall([1, 20, 1, 20]), recall([1, 1, 20, 20])
    assert by_truth.low == pytest.approx(plain.low) and plain.low > 0.96
    assert 0.55 < by_prediction.low < 0.7


def accuracy(sizes, errors):
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    wrong = np.concatenate([np.arange(size) < count for size, count in zip(sizes, errors, strict=True)])
    truth = np.arange(len(cluster)) % 2
    return model(reportgen.audit(truth, truth ^ wrong, cluster=cluster)).metrics["accuracy"]


def test_only_the_limit_that_large_clusters_lean_towards_is_moved(monkeypatch):
    cases = [([10] * 40 + [200] * 3, [1] * 40 + [60] * 3), ([10] * 20 + [20] * 20, [1] * 20 + [6] * 20)]
    uneven, even = (accuracy(*case) for case in cases)
    monkeypatch.setattr("reportgen.metrics.unseen.LARGER_CLUSTER", 1e-9)
    uneven_before, even_before = (accuracy(*case) for case in cases)
    assert uneven.low < uneven_before.low - 0.05 and uneven.high == pytest.approx(uneven_before.high)
    assert even == even_before
