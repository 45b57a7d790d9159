"""One model's verdict: no figure is endorsed without skill, and our own threshold is not the model's fault."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

import reportgen
from tests.cases import CASES, case
from tests.helpers import findings, from_matrix, headline


def screening(tp, fn, fp, tn, **options):
    return from_matrix([[tn, fp], [fn, tp]], ["healthy", "disease"], positive="disease", **options)


def severities(report):
    return {finding.severity for finding in report.results.findings}


def test_a_coin_like_model_is_called_so():
    report = screening(275, 225, 225, 275)
    assert "barely better than a coin" in headline(report)
    assert "flagging everything would score 0.667" in report.verdict
    assert set(findings(report)) == {"little-skill"}
    luck = screening(255, 245, 240, 260)
    assert "no clear skill" in headline(luck)
    assert findings(luck)["not-clearly-better"].severity == "critical"


@pytest.mark.parametrize(
    ("counts", "is_little"), [((295, 205, 205, 295), True), ((305, 195, 195, 305), False), ((10, 90, 1, 9899), False)]
)
def test_little_skill_on_both_sides(counts, is_little):
    assert ("little-skill" in findings(screening(*counts))) == is_little


def test_a_low_accuracy_among_many_classes_is_skill():
    truth = np.arange(20_000) % 200
    assert "little-skill" not in findings(
        reportgen.audit(truth, np.where(np.arange(20_000) < 2000, truth, truth[::-1] // 2))
    )


@pytest.mark.parametrize(
    ("counts", "words"),
    [((95, 5, 495, 9405), "Of the 500 errors, 495 are false alarms"), ((100, 200, 20, 680), "200 are missed cases")],
)
def test_the_commoner_kind_of_error_is_named(counts, words):
    assert words in findings(screening(*counts))["accuracy-misleads"].text


def risks():
    random = np.random.default_rng(0)
    risk = np.minimum(expit(random.normal(-4, 1, 20_000)), 0.45)
    return (random.random(20_000) < risk).astype(int), risk


def test_our_threshold_is_not_held_against_the_model():
    truth, risk = risks()
    report = reportgen.audit(truth, score=risk)
    assert f"rank the cases well (ROC AUC {sk.roc_auc_score(truth, risk):.3f})" in headline(report)
    assert "default threshold of 0.5, which suits these scores badly" in report.verdict
    assert "no clear miscalibration" in report.verdict
    assert severities(report) == {"note"}
    assert "no clear miscalibration" not in reportgen.audit(truth, score=risk / 3).verdict


def test_our_threshold_is_not_held_against_a_model_of_a_large_class():
    random = np.random.default_rng(0)
    truth = (random.random(3000) < 0.85).astype(int)
    report = reportgen.audit(truth, score=expit(2 * truth + random.normal(1.6, 1, 3000)), score_for=1)
    assert "default threshold" in headline(report) and "critical" not in severities(report)


def test_a_threshold_that_the_user_chose_is():
    truth, risk = risks()
    for given in ({"threshold": 0.5}, {"y_pred": (risk >= 0.5).astype(int)}):
        report = reportgen.audit(truth, score=risk, **given)
        assert findings(report)["no-better-than-baseline"].severity == "critical"
        assert "default threshold" not in headline(report) + report.verdict


def test_scores_without_skill_are_not_excused():
    truth, risk = risks()
    assert (
        "no threshold can be relied on"
        in findings(reportgen.audit(truth, score=risk[::-1]))["no-better-than-baseline"].text
    )
    assert "scores look inverted" in headline(reportgen.audit(truth, score=0.45 - risk))


def test_grades_lead_with_quadratic_kappa():
    truth = np.arange(1000) % 5 + 1
    said = np.where(np.arange(1000) < 420, np.where(truth == 5, 4, truth + 1), truth)
    report, kappa = reportgen.audit(truth, said, ordinal=True), sk.cohen_kappa_score(truth, said, weights="quadratic")
    assert headline(report).startswith(f"Quadratic kappa is {kappa:.3f}")
    assert "Judge it by quadratic kappa" in report.verdict and "Judge it by macro" not in report.verdict


def test_a_named_metric_leads():
    report = screening(50, 50, 10, 9890, judge_by="specificity")
    assert headline(report) == "Specificity for disease is 99.9%, and the model misses 50 of the 100 disease cases"
    assert "judged by specificity for disease" in report.verdict


def test_nothing_is_concluded_from_inverted_predictions():
    truth = np.arange(400) % 2
    report = reportgen.audit(truth, {"old": truth, "new": np.where(np.arange(400) < 30, truth, 1 - truth)})
    assert "inverted" in headline(report)
    assert set(findings(report)) == {"predictions-look-inverted"}


@pytest.mark.parametrize("name", CASES)
def test_f1_is_explained_where_it_is_first_used(name):
    report = case(name)
    if len(report.results.models) == 1:
        assert "F1" not in headline(report)
    if "F1" in report.verdict and "every F1 is 1" not in report.verdict:
        assert report.verdict.count("runs from 0 to 1") == 1


@pytest.mark.parametrize("seed", range(80))
def test_only_figures_that_beat_no_skill_are_endorsed(seed):
    random = np.random.default_rng(seed)
    rows, share = random.choice([80, 1000, 50_000]), random.choice([0.03, 0.3, 0.5, 0.8])
    cases = max(round(rows * share), 2)
    tp, tn = (random.binomial(count, random.uniform(0.45, 0.99)) for count in (cases, rows - cases))
    fn, fp = cases - tp, rows - cases - tn
    report = screening(tp, fn, fp, tn)
    if "fair to quote" in report.verdict or "Quote either" in report.verdict:
        assert tp + tn > max(cases, rows - cases)
        assert share > 0.5 or 2 * tp / (2 * tp + fn + fp) > 2 * cases / (cases + rows)
    if "are false alarms" in headline(report) and "of disease" in headline(report):
        assert f"{fp:,} of the {tp + fp:,} predictions" in headline(report) and fp > fn
    if "misses" in headline(report) and "disease cases" in headline(report):
        assert f"{fn:,} of the {cases:,}" in headline(report) or fn == cases
    if "barely better" in headline(report):
        assert 0.5 < (tp / cases + tn / (rows - cases)) / 2 < 0.625


def test_scores_that_rank_well_are_never_said_to_lack_skill():
    truth, risk = risks()
    for given in (
        {"y_true": 1 - truth, "score": 1 - risk, "score_for": 1},
        {"y_true": truth, "score": risk, "threshold": 0.4},
    ):
        assert headline(reportgen.audit(**given)).startswith("The scores rank the cases well")


def test_an_f1_that_overlooks_missing_answers_is_not_endorsed():
    report = reportgen.audit([1] * 100 + [0] * 900, [1] * 100 + [0] * 600 + [None] * 300)
    assert "overlooks many of the missing answers" in report.verdict


def test_the_cheapest_threshold_is_not_blamed():
    truth, risk = risks()
    report = reportgen.audit(truth, score=risk, miss_cost=30, threshold=0.032)
    cost = 30 * np.sum(truth & (risk < 0.032)) + np.sum((1 - truth) & (risk >= 0.032))
    assert f"errors cost {cost:,}, against {30 * truth.sum():,} for flagging nothing" in report.verdict
    assert "critical" not in severities(report)


def test_two_cases_are_too_little_data():
    assert "too little data" in headline(screening(1, 1, 0, 4998))


@pytest.mark.parametrize(("elsewhere", "is_named"), [(12, True), (120, False)])
def test_a_class_that_lacks_answers_most_is_named(elsewhere, is_named):
    said = ["unsafe"] * 74 + [None] * 29 + ["safe"] * (697 - elsewhere) + [None] * elsewhere
    text = findings(reportgen.audit(["unsafe"] * 106 + ["safe"] * 694, said))["missing-predictions"].text
    assert ("hardest on unsafe, where they are 29 of its 32 misses" in text) == is_named
