"""Count metrics against scikit-learn and statsmodels, and the invariants that all of them obey."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

import reportgen
from reportgen.metrics.catalog import find_metric
from tests.helpers import findings, from_matrix, model, noisy_labels, value

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning:sklearn")
EXACT = {"abs": 1e-12, "rel": 0}
SEEDS = st.integers(0, 10**6)


@st.composite
def labelled_rows(draw):
    classes = st.integers(0, draw(st.integers(1, 5)))
    rows = draw(st.lists(st.tuples(classes, classes, st.floats(0.01, 100)), min_size=1, max_size=40))
    truth, predicted, weight = map(np.array, zip((0, 0, 1.0), *rows, strict=True))
    return truth, predicted, weight if draw(st.booleans()) else None


def assert_averages(report, truth, predicted, weight):
    for beta in (0.5, 1, 2, 3):
        for average in (None, "micro", "macro", "weighted"):
            scores = sk.precision_recall_fscore_support(
                truth, predicted, beta=beta, average=average, sample_weight=weight, zero_division=0
            )
            for name, expected in zip(("precision", "recall", f"f{beta}"), scores, strict=False):
                ours = (
                    [value(report, name, label) or 0 for label in report.results.labels]
                    if average is None
                    else value(report, f"{average}_{name}") or 0
                )
                assert ours == pytest.approx(expected, **EXACT)


@given(labelled_rows())
def test_values_equal_scikit_learn(rows):
    truth, predicted, weight = rows
    # scikit-learn takes the grades that occur for neighbours, as --labels does.
    grades = sorted({*truth, *predicted})
    report = reportgen.audit(truth, predicted, weight=weight, beta=3, ordinal=True, labels=grades)
    assert_averages(report, truth, predicted, weight)
    oracles = {
        "accuracy": sk.accuracy_score,
        "error_rate": sk.zero_one_loss,
        "balanced_accuracy": sk.balanced_accuracy_score,
    }
    for name, oracle in oracles.items():
        assert value(report, name) == pytest.approx(oracle(truth, predicted, sample_weight=weight), **EXACT)
    if len(set(truth)) > 1 and len(set(predicted)) > 1:
        assert value(report, "mcc") == pytest.approx(
            sk.matthews_corrcoef(truth, predicted, sample_weight=weight),
            abs=1e-12 if weight is None else 1e-10,
        )
        for name, kind in (("kappa", None), ("kappa_linear", "linear"), ("kappa_quadratic", "quadratic")):
            assert value(report, name) == pytest.approx(
                sk.cohen_kappa_score(truth, predicted, weights=kind, sample_weight=weight), **EXACT
            )
    else:
        assert value(report, "mcc") is None
    for label, ((tn, fp), (fn, tp)) in zip(
        report.results.labels,
        sk.multilabel_confusion_matrix(truth, predicted, sample_weight=weight),
        strict=True,
    ):
        entry = model(report).classes[label]
        assert (entry.tp, entry.fp, entry.fn, entry.tn) == pytest.approx((tp, fp, fn, tn), abs=1e-9)
        rates = {
            "specificity": (tn, fp),
            "npv": (tn, fn),
            "false_positive_rate": (fp, tn),
            "false_negative_rate": (fn, tp),
            "false_discovery_rate": (fp, tp),
            "false_omission_rate": (fn, tn),
        }
        for name, (part, rest) in rates.items():
            assert entry.metrics[name].value == (
                pytest.approx(part / (part + rest), abs=1e-9) if part + rest > 1e-9 else None
            )


@given(SEEDS, st.integers(2, 6), st.booleans())
def test_label_sets_equal_scikit_learn(seed, labels, weighted):
    random = np.random.default_rng(seed)
    truth, predicted = (random.random((2, 30, labels)) < random.random(labels)).astype(int)
    truth[0] = 1
    weight = random.lognormal(size=30) if weighted else None
    report = reportgen.audit(truth, predicted, weight=weight, beta=3)
    assert_averages(report, truth, predicted, weight)
    assert value(report, "accuracy") == pytest.approx(
        sk.accuracy_score(truth, predicted, sample_weight=weight), **EXACT
    )
    assert value(report, "hamming_loss") == pytest.approx(
        sk.hamming_loss(truth, predicted, sample_weight=weight), **EXACT
    )
    assert value(report, "samples_f1") == pytest.approx(
        sk.f1_score(truth, predicted, average="samples", sample_weight=weight, zero_division=0), **EXACT
    )
    swapped = (truth > predicted).T @ ((predicted > truth) * (1 if weight is None else weight[:, None]))
    assert {(int(a), int(b)): count for a, b, count in model(report).swaps} == pytest.approx(
        {at: count for at, count in np.ndenumerate(swapped) if count}
    )


def test_a_missing_prediction_is_a_miss_and_no_false_alarm():
    truth, predicted = noisy_labels(0)
    answered = np.arange(len(truth)) % 7 > 0
    report = reportgen.audit(truth, np.where(answered, predicted, np.nan))
    filled = np.where(answered, predicted, -1)
    assert value(report, "micro_f1") == pytest.approx(
        sk.f1_score(truth, filled, labels=[0, 1, 2], average="micro"), **EXACT
    )
    assert value(report, "mcc") == pytest.approx(sk.matthews_corrcoef(truth, filled), **EXACT)
    assert value(report, "kappa") == pytest.approx(sk.cohen_kappa_score(truth, filled), **EXACT)
    assert value(report, "micro_f1") > value(report, "accuracy")


def estimates(report):
    tables = {"": model(report).metrics} | {label: entry.metrics for label, entry in model(report).classes.items()}
    return {(owner, name): estimate for owner, table in tables.items() for name, estimate in table.items()}


@given(labelled_rows(), st.booleans())
def test_intervals_hold_their_estimate_stay_in_range_and_have_width(rows, clustered):
    truth, predicted, weight = rows
    cluster = np.arange(len(truth)) % 3 if clustered else None
    for (_, name), estimate in estimates(
        reportgen.audit(truth, predicted, weight=weight, cluster=cluster, ordinal=True)
    ).items():
        if estimate.value is None:
            assert estimate.reason
        else:
            lowest, highest = find_metric(name).range
            assert lowest <= estimate.low <= estimate.value <= estimate.high <= highest, name
            assert estimate.low < estimate.high, name


@given(SEEDS)
def test_row_order_and_class_names_change_nothing(seed):
    truth, predicted = noisy_labels(seed, 60)
    order, names = np.random.default_rng(seed).permutation(60), np.array(["zebra", "ant", "moth"])
    renamed = estimates(reportgen.audit(names[truth[order]], names[predicted[order]]))
    for (label, name), estimate in estimates(reportgen.audit(truth, predicted)).items():
        other = renamed[label and names[int(label)], name]
        assert (other.value, other.low, other.high) == pytest.approx(
            (estimate.value, estimate.low, estimate.high), abs=1e-9
        ), name


@given(SEEDS)
def test_whole_weights_and_counts_equal_repeated_rows(seed):
    truth, predicted = noisy_labels(seed, 40)
    times = np.random.default_rng(seed).integers(1, 5, 40)
    repeated = estimates(reportgen.audit(truth.repeat(times), predicted.repeat(times)))
    assert estimates(reportgen.audit(truth, predicted, count=times)) == repeated
    for key, estimate in estimates(reportgen.audit(truth, predicted, weight=times)).items():
        assert estimate.value == pytest.approx(repeated[key].value, **EXACT)


@pytest.mark.parametrize(
    ("found", "missed", "method"),
    [(50, 50, "wilson"), (10, 990, "wilson"), (9, 991, "beta"), (12, 0, "beta"), (0, 3, "beta")],
)
@pytest.mark.parametrize("level", [0.9, 0.95])
def test_rate_intervals_equal_statsmodels(found, missed, method, level):
    recall = model(from_matrix([[100, 20], [missed, found]], level=level)).metrics["recall"]
    assert (recall.low, recall.high) == pytest.approx(proportion_confint(found, found + missed, 1 - level, method))


def test_the_f1_interval_is_wilsons_on_the_jaccard_index():
    f1 = model(from_matrix([[9890, 10], [50, 50]])).metrics["f1"]
    assert (f1.low, f1.high) == pytest.approx([2 * j / (1 + j) for j in proportion_confint(50, 110, method="wilson")])


def test_copies_within_a_cluster_add_no_evidence():
    truth, predicted = noisy_labels(5, 300)
    single = model(reportgen.audit(truth, predicted)).metrics
    copied = model(reportgen.audit(truth.repeat(9), predicted.repeat(9), cluster=np.arange(300).repeat(9))).metrics
    for name in ("accuracy", "macro_f1", "kappa"):
        assert (copied[name].low, copied[name].high) == pytest.approx((single[name].low, single[name].high), abs=1e-3)


def test_one_cluster_gives_no_interval():
    report = reportgen.audit([0, 1, 1], [0, 1, 0], cluster=["p", "p", "p"])
    assert model(report).metrics["accuracy"].low is None
    assert "no interval can be given" in findings(report)["too-few-clusters"].text
