"""Logistic recalibration against statsmodels, and what is said of it against the rows."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from scipy.stats import chi2

import reportgen
from tests.helpers import findings, leaked_values, model, saved_text, value


def risks(rows, centre=0.0, spread=1.5, odds=1.0, slope=1.0, seed=0):
    """Outcomes, and probabilities that state `odds` times their odds and have this calibration `slope`."""
    random = np.random.default_rng(seed)
    true = random.normal(centre, spread, rows)
    return (random.random(rows) < expit(true)).astype(int), expit(true / slope + np.log(odds))


def audit(truth, stated, **options):
    return reportgen.audit(truth, (stated >= 0.5).astype(int), score=stated, positive=1, **options)


def fits(happened, stated, weight=None, **options):
    """The line, and the intercept with the slope held at 1."""
    family, design = sm.families.Binomial(), sm.add_constant(logit(stated))
    line = sm.GLM(happened * 1, design, family, var_weights=weight)
    shift = sm.GLM(happened * 1, design[:, :1], family, offset=logit(stated), var_weights=weight)
    return line.fit(tol=1e-12, **options), shift.fit(tol=1e-12, **options)


def said(report):
    finding = findings(report).get("miscalibrated")
    return finding and finding.text


def section(report):
    return re.search(r"A calibrated model is right.*", saved_text(report, "r.md"))[0]


@pytest.mark.parametrize("rows", [400, 70_000])
def test_the_line_and_its_test_are_those_of_statsmodels(rows):
    truth, stated = risks(rows, -1, odds=1.02, slope=0.98)
    report, (line, shift) = audit(truth, stated), fits(truth, stated)
    slope, intercept = (model(report).metrics[f"calibration_{name}"] for name in ("slope", "intercept"))
    assert [slope.value, slope.low, slope.high] == pytest.approx([line.params[1], *line.conf_int()[1]], abs=1e-5)
    assert intercept.value == pytest.approx(shift.params[0], abs=1e-5)
    assert intercept.high - intercept.low == pytest.approx(np.ptp(shift.conf_int()), rel=0.05)
    assert value(report, "observed_expected") == pytest.approx(truth.sum() / stated.sum())
    gain = 2 * (line.llf - line.model.loglike(np.array([0.0, 1.0])))
    assert model(report).scores.recalibration.p == pytest.approx(chi2.sf(gain, 2), rel=1e-2)


def test_weights_and_clusters_get_the_sandwich():
    truth, stated = risks(600, slope=0.7)
    weight = np.random.default_rng(1).lognormal(0, 0.7, 600)
    slope, (line, _) = (
        model(audit(truth, stated, weight=weight)).metrics["calibration_slope"],
        fits(truth, stated, weight, cov_type="HC0"),
    )
    assert slope.value == pytest.approx(line.params[1])
    assert 1 <= (slope.high - slope.low) / np.ptp(line.conf_int()[1]) < 1.2

    once = model(audit(truth, stated))
    copied = model(audit(truth.repeat(5), stated.repeat(5), cluster=np.arange(600).repeat(5)))
    for name in ("calibration_slope", "calibration_intercept", "observed_expected"):
        assert copied.metrics[name].value == pytest.approx(once.metrics[name].value)
        assert copied.metrics[name].high == pytest.approx(once.metrics[name].high, abs=0.02)


def test_many_classes_are_judged_by_the_top_one_and_label_sets_by_all():
    random = np.random.default_rng(0)
    evidence = 2 * random.normal(size=(800, 5))
    truth, stated = (evidence + random.gumbel(size=(800, 5))).argmax(axis=1), softmax(2 * evidence, axis=1)
    report = reportgen.audit(truth, proba=stated)
    line, _ = fits(stated.argmax(axis=1) == truth, stated.max(axis=1))
    assert value(report, "calibration_slope") == pytest.approx(line.params[1])
    assert said(report).startswith("The model is overconfident")

    sets, stated = random.random((800, 5)) < expit(evidence), expit(evidence / 2)
    report = reportgen.audit(sets, proba=stated)
    assert value(report, "calibration_slope") == pytest.approx(fits(sets.ravel(), stated.ravel())[0].params[1])
    assert "too timid" in said(report)


def test_small_risks_that_are_overstated_twofold_are_no_small_fault():
    truth, stated = risks(20_000, -4.62, 0.9, odds=2.37)
    assert (round(stated.mean(), 3), round(truth.mean(), 3)) == (0.033, 0.014)
    report = audit(truth, stated)
    assert re.fullmatch(r"The probabilities are overstated 2\.\d-fold: .* 3\.3%, but 1\.4% come true\.", said(report))
    assert findings(report)["miscalibrated"].severity == "warning"
    assert "too high overall, and chance does not explain it" in section(report)


@pytest.mark.parametrize(("odds", "slope"), [(1.1, 1), (1, 0.95)])
def test_a_negligible_fault_in_a_huge_sample_is_no_finding(odds, slope):
    report = audit(*risks(300_000, -1, odds=odds, slope=slope))
    assert model(report).scores.recalibration.p < 1e-6
    assert not said(report) and "only a little" in section(report)


def test_a_fault_that_no_line_describes_is_found_in_its_bin():
    stated = np.array([0.2, 0.5, 0.8]).repeat(2)
    report = audit(np.array([1, 0] * 3), stated, count=[270, 730, 360, 640, 870, 130])
    assert said(report).endswith("Those near 50.0% are too high: they come true 36.0% of the time.")
    assert "too high near 50.0%" in section(report)


def test_rounding_to_zero_is_no_fault():
    truth, stated = risks(20_000, -5, 2)
    assert truth[stated < 0.005].any()
    assert not said(audit(truth, stated.round(2)))


@pytest.mark.parametrize("seed", range(12))
def test_the_finding_and_the_section_are_true_of_the_rows(seed):
    odds, slope = (0.4, 1, 2.5)[seed % 3], (0.5, 1, 2, 1)[seed // 3]
    truth, stated = risks(3000, seed % 2 * -2, odds=odds, slope=slope, seed=100 + seed)
    report = audit(truth, stated)
    text, paragraph = said(report) or "", section(report)
    assert bool(text) == ("chance does not explain it" in paragraph) == ((odds, slope) != (1, 1))
    for words, holds in (("too extreme", slope < 1), ("too timid", slope > 1)):
        assert (words in text) == (words in paragraph) == holds
    if means := re.search(r"average (\S+)%, but (\S+)% come", text):
        assert list(map(float, means.groups())) == pytest.approx([100 * stated.mean(), 100 * truth.mean()], abs=0.051)
        is_high = stated.mean() > truth.mean()
        assert bool(re.search("overstated|too high", text)) == ("too high" in paragraph) == is_high
    else:
        assert odds == 1 or slope != 1
    for claimed, meant in re.findall(r"a stated (\S+)% means about ([\d.]+)%", text):
        nearest = np.argsort(np.abs(logit(stated) - logit(float(claimed) / 100)))[:400]
        assert truth[nearest].mean() == pytest.approx(float(meant) / 100, abs=0.07)


def test_outcomes_that_a_threshold_parts_have_no_slope_but_are_tested():
    report = audit(np.array([0, 1] * 50), np.array([0.4, 0.6] * 50))
    assert value(report, "calibration_slope") is None and said(report)
    assert model(report).scores.recalibration.p < 1e-6


def test_probabilities_that_run_backwards_are_not_called_extreme():
    truth, stated = risks(1000, slope=-1)
    assert "the wrong way round" in said(reportgen.audit(truth, truth, score=stated, positive=1, score_for=1))


CHANCES = st.sampled_from([0.0, 1e-300, 1e-15, 1e-6, 0.3, 0.5, 0.5 + 1e-8, 0.9, 1 - 1e-15, 1.0])


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 1), CHANCES, st.sampled_from([1e-3, 1, 1e6])), min_size=2, max_size=8),
    st.sampled_from(["count", "weight", "cluster"]),
)
def test_extreme_probabilities_give_an_interval_or_a_reason(rows, role):
    truth, stated, amount = map(np.array, zip(*rows, strict=True))
    given_as = {role: amount if role == "weight" else np.ceil(amount).astype(int)}
    report = reportgen.audit(truth, truth, score=stated, labels=[0, 1], score_for=1, **given_as)
    for name in ("calibration_slope", "calibration_intercept", "observed_expected"):
        figure = model(report).metrics[name]
        assert figure.reason if figure.value is None else np.isfinite([figure.at_least, figure.at_most]).all()
    assert not leaked_values(saved_text(report, "r.html"))
