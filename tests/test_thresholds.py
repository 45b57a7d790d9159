"""One threshold is recommended, and each that is printed gives its figures when passed back."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reportgen
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.scores import recommended_threshold
from tests.helpers import SAMPLES, findings, model, read_html, saved_text


def mail(seed, rows=300):
    random = np.random.default_rng(seed)
    is_spam = random.random(rows) < 0.3
    logit = random.normal(2.0 * is_spam - 1.5, 1.2)
    # Two places give ties, and scores of exactly 0 and 1.
    p = expit(logit) if seed % 2 else expit(3 * logit).round(2)
    return pd.DataFrame({"truth": np.where(is_spam, "spam", "ham")}), p, logit, random


def said(p):
    return np.where(p >= 0.5, "spam", "ham")


FORMS = {
    "own": lambda p, z, r: ({"prob_spam": p}, {}),
    "other": lambda p, z, r: ({"prob_ham": 1 - p}, {}),
    "single precision": lambda p, z, r: ({"prob_spam": p.astype("f4")}, {}),
    "other in single precision": lambda p, z, r: ({"prob_ham": (1 - p).astype("f4")}, {}),
    "logit": lambda p, z, r: ({"s": z}, {"score": "s", "score_for": "spam", "logits": True}),
    "other's logit": lambda p, z, r: ({"s": -z}, {"score": "s", "score_for": "ham", "logits": True}),
    "beside predictions": lambda p, z, r: ({"pred": said(p), "score": 1 - p}, {}),
    "margin": lambda p, z, r: ({"pred": said(expit(z)), "score": -z}, {}),
    "confidence": lambda p, z, r: ({"pred": said(p), "confidence": np.maximum(p, 1 - p)}, {}),
    "unnamed confidence": lambda p, z, r: ({"pred": said(p), "score": np.maximum(p, 1 - p)}, {}),
    "named predictions": lambda p, z, r: ({"a": said(p), "score": np.maximum(p, 1 - p)}, {"pred": "a"}),
    "two columns": lambda p, z, r: ({"p_ham": 1 - p, "p_spam": p}, {}),
    "two logits": lambda p, z, r: ({"ham": r.normal(size=len(z)), "spam": z}, {"proba": "ham,spam", "logits": True}),
    "two margins": lambda p, z, r: ({"ham": r.normal(size=len(z)), "spam": z}, {"proba": "ham,spam"}),
    "gaps": lambda p, z, r: ({"prob_ham": np.where(r.random(len(p)) < 0.05, np.nan, 1 - p)}, {}),
    "weights": lambda p, z, r: ({"prob_ham": 1 - p, "w": r.uniform(0.5, 2, len(p))}, {"weight": "w"}),
}


def counts(own):
    return pytest.approx((own.tp, own.fp, own.fn))


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("form", FORMS)
def test_a_threshold_gives_its_figures_when_passed_back(form, seed):
    frame, *scores = mail(seed)
    columns, options = FORMS[form](*scores)
    frame, options = frame.assign(**columns), options | {"miss_cost": 4, "target_recall": 1 - seed / 10}
    choices = model(reportgen.audit(frame, **options)).scores.thresholds
    assert len(choices) >= 3
    for choice in choices:
        again = model(reportgen.audit(frame, threshold=repr(choice.threshold), **options))
        spam = again.classes["spam"]
        assert (spam.tp, spam.fp, spam.fn) == counts(choice)
        assert (again.threshold, again.threshold_is_default) == (choice.threshold, False)


def test_each_labels_threshold_gives_its_figures_and_the_advice_adds_them_up():
    random = np.random.default_rng(0)
    truth = random.random((300, 3)) < 0.2
    scores = expit(random.normal(2.0 * truth - 3)).round(2).astype("f4")
    scores[:5] = np.nan
    report = reportgen.audit(truth.astype(int), proba=scores, multilabel=True)
    choices = model(report).scores.thresholds
    given = [f"{choice.label}={choice.threshold!r}" for choice in choices]
    again = model(reportgen.audit(truth.astype(int), proba=scores, multilabel=True, threshold=given))
    assert [(own.tp, own.fp, own.fn) for own in again.classes.values()] == list(map(counts, choices))
    text = findings(report)["better-threshold"].text
    assert f"{sum(own.fn for own in again.classes.values())} misses instead of" in text
    assert f"macro F1 {again.metrics['macro_f1'].value:.3f}" in text


@pytest.mark.parametrize(
    ("form", "expected"),
    [("other", (0.5, True)), ("logit", (0, True)), ("two columns", (0.5, True)), ("confidence", (None, False))],
)
def test_the_results_say_whose_threshold_it_was(form, expected):
    frame, *scores = mail(1)
    columns, options = FORMS[form](*scores)
    own = model(reportgen.audit(frame.assign(**columns), **options))
    assert (own.threshold, own.threshold_is_default) == expected


def test_costs_pick_the_threshold_and_the_report_says_what_it_changes():
    report = reportgen.audit(SAMPLES / "diabetes.csv", config=SAMPLES / "diabetes.toml")
    choice, now = recommended_threshold(Diagnosis(report.results)), model(report).classes["fast"]
    changes = f"{choice.fn} misses instead of {now.fn}, {choice.fp} false alarms instead of {now.fp}"
    assert (choice.goal, changes in findings(report)["better-threshold"].text) == ("cost", True)
    text = read_html(saved_text(report, "r.html"))[0]
    assert f"Use a threshold of {choice.threshold}, which costs least. That gives {changes}" in text
    assert f"--threshold {choice.threshold} and --pred none" in text


def test_low_risks_get_advice_and_noise_gets_none():
    random = np.random.default_rng(0)
    risk = np.minimum(expit(random.normal(-4.2, 1.1, 5000)), 0.45)
    frame = pd.DataFrame({"truth": (random.random(5000) < risk).astype(int), "score": risk})
    advice = findings(reportgen.audit(frame))["better-threshold"]
    assert (advice.severity, "better than the default" in advice.text) == ("note", True)
    noise = reportgen.audit(frame.assign(score=random.permutation(risk)))
    assert (recommended_threshold(Diagnosis(noise.results)), "better-threshold" in findings(noise)) == (None, False)


def test_a_large_positive_class_gets_advice_too():
    random = np.random.default_rng(0)
    truth = random.random(2000) < 0.8
    frame = pd.DataFrame({"truth": truth.astype(int), "score": expit(random.normal(2.0 * truth + 1))})
    assert "false alarms instead of" in findings(reportgen.audit(frame))["better-threshold"].text
