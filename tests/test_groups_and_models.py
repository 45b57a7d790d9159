import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from tests.helpers import audit_text, findings, model, noisy_labels, refused, write

SEEDS = st.integers(0, 10**6)


def grouped(seed, rows=900):
    random = np.random.default_rng(seed)
    truth = random.integers(2, size=rows)
    frame = pd.DataFrame(
        {
            "y_true": truth,
            "y_pred": np.where(random.random(rows) < 0.8, truth, 1 - truth),
            "w": random.lognormal(size=rows),
        }
    )
    return frame.assign(sex=random.choice(["f", "m"], rows), site=random.choice(["x", "y", "z"], rows))


@settings(max_examples=8)
@given(SEEDS, st.booleans())
def test_groups_equal_fairlearn(seed, weighted):
    frame = grouped(seed)
    weight = frame.w if weighted else None
    result = model(reportgen.audit(frame, by=["sex", "site"], weight="w" if weighted else None))
    oracles = {
        "accuracy": sk.accuracy_score,
        "f1": sk.f1_score,
        "selection_rate": fair.selection_rate,
        "false_positive_rate": fair.false_positive_rate,
        "false_negative_rate": fair.false_negative_rate,
    }
    for columns in (["sex"], ["site"], ["sex", "site"]):
        data = {"y_true": frame.y_true, "y_pred": frame.y_pred, "sensitive_features": frame[columns]}
        expected = fair.MetricFrame(
            metrics=oracles, sample_params={name: {"sample_weight": weight} for name in oracles}, **data
        ).by_group
        groups = [group for group in result.groups if list(group.by) == columns]
        assert np.array([[group.metrics[name].value for name in oracles] for group in groups]) == pytest.approx(
            expected.to_numpy(), abs=1e-12
        )
        assert min(group.metrics["impact_ratio"].value for group in groups) == pytest.approx(
            fair.demographic_parity_ratio(**data, sample_weight=weight)
        )
        gaps = {gap.id: gap.difference.value for gap in result.gaps if list(gap.highest) == columns}
        for name, oracle in (
            ("demographic_parity", fair.demographic_parity_difference),
            ("equal_opportunity", fair.equal_opportunity_difference),
            ("equalised_odds", fair.equalized_odds_difference),
        ):
            assert gaps[name] == pytest.approx(oracle(**data, sample_weight=weight), abs=1e-12)


def two_groups(right_in_b, extra=""):
    rows = [
        f"{t},{p},{g},{n}"
        for g, right in (("a", 180), ("b", right_in_b))
        for t, p, n in ((1, 1, right), (1, 0, 200 - right), (0, 0, 180), (0, 1, 20))
    ]
    return audit_text("y_true,y_pred,g,count\n" + "\n".join(rows) + "\n" + extra, by="g", count="count")


def test_a_gap_has_newcombes_interval_and_must_survive_correction():
    gap = next(gap for gap in model(two_groups(165)).gaps if gap.id == "equal_opportunity")
    assert (gap.difference.low, gap.difference.high) == pytest.approx(
        confint_proportions_2indep(180, 200, 165, 200, method="newcomb")
    )
    assert gap.difference.low > 0
    assert "group-gap" not in findings(two_groups(165))
    assert "70.0%, against 90.0% (180 of 200) where g = a" in findings(two_groups(140))["group-gap"].text


def test_small_and_missing_groups_stay_listed_and_are_not_judged():
    report = two_groups(180, "1,0,tiny,7\n1,1,tiny,22\n1,1,,5\n")
    assert [(group.by["g"], group.n, group.too_small) for group in model(report).groups[2:]] == [
        ("tiny", 29, True),
        ("(missing)", 5, True),
    ]
    assert "group-gap" not in findings(report)
    assert not model(two_groups(180, "1,0,tiny,7\n1,1,tiny,23\n")).groups[2].too_small


def test_numbers_are_binned_and_spellings_merged():
    report = audit_text(
        "y_true,y_pred,age,sex\n1,1,29.5,F\n0,0,30,f \n1,0,50,F\n0,0,,M\n",
        by=["age", "sex"],
        cut="age=30,50",
        min_group=1,
    )
    sizes = {next(iter(group.by.values())): group.n for group in model(report).groups if len(group.by) == 1}
    assert sizes == {"under 30": 1, "30 to under 50": 1, "50 or more": 1, "(missing)": 1, "F": 3, "M": 1}


@settings(max_examples=20)
@given(SEEDS)
def test_comparisons_equal_statsmodels_and_scikit_learn(seed):
    truth, old = noisy_labels(seed)
    new = np.where(np.random.default_rng(seed + 1).random(200) < 0.3, np.roll(truth, seed % 2), old)
    (comparison,) = reportgen.audit(truth, {"old": old, "new": new}).results.comparisons
    table = sk.confusion_matrix(old == truth, new == truth)
    assert (comparison.a, comparison.b, comparison.fixed, comparison.broken) == (
        "old",
        "new",
        table[0, 1],
        table[1, 0],
    )
    assert comparison.mcnemar_p == pytest.approx(mcnemar(table, exact=True).pvalue)
    by_class = sk.f1_score(truth, new, average=None) - sk.f1_score(truth, old, average=None)
    assert [change.difference.value for change in comparison.classes] == pytest.approx(by_class, abs=1e-12)
    assert comparison.metrics["macro_f1"].value == pytest.approx(by_class.mean(), abs=1e-12)
    assert comparison.metrics["accuracy"].value == pytest.approx((table[0, 1] - table[1, 0]) / 200)


def paired(fixed, broken):
    cells = f"1,0,1,{fixed}\n1,1,0,{broken}\n1,1,1,200\n0,0,0,400\n0,1,1,50\n"
    return audit_text("y_true,old,new,n\n" + cells, pred=["old", "new"], count="n")


@pytest.mark.parametrize(
    ("fixed", "broken", "verdict"),
    [(40, 10, "better"), (10, 40, "worse"), (25, 20, "cannot tell"), (0, 0, "cannot tell")],
)
def test_verdicts(fixed, broken, verdict):
    report = paired(fixed, broken)
    assert report.results.comparisons[0].verdict == verdict
    assert verdict in report.verdict
    assert ("model-worse" in findings(report)) == (verdict == "worse")


def test_accuracy_and_f1_ranking_differently_is_called_out():
    report = audit_text("y_true,old,new,n\n1,0,1,60\n1,1,1,20\n1,0,0,20\n0,0,1,80\n0,0,0,1820\n", pred=["old", "new"])
    assert "old has the higher accuracy, and new the higher F1" in findings(report)["metrics-disagree"].text


def test_a_class_or_group_that_got_worse_is_named():
    cells = "a,b,a,x,150\na,a,a,x,200\nb,b,b,x,200\nc,c,a,y,40\nc,c,c,y,60\n"
    found = findings(audit_text("y_true,old,new,g,n\n" + cells, pred=["old", "new"], by="g"))
    assert "for c (" in found["classes-got-worse"].text
    assert "g = y (−40.0 points)" in found["groups-got-worse"].text


def test_paired_auc():
    random = np.random.default_rng(0)
    truth, noise = random.integers(2, size=2000), random.normal(size=(2, 2000))
    scores = {"old": truth + noise[0], "new": 1.1 * truth + noise[0] + 0.1 * noise[1]}
    report = reportgen.audit(truth, score=scores, logits=True)
    change = report.results.comparisons[0].metrics["roc_auc"]
    assert change.value == pytest.approx(
        sk.roc_auc_score(truth, scores["new"]) - sk.roc_auc_score(truth, scores["old"])
    )
    own = model(report).metrics["roc_auc"]
    assert 0 < change.low < change.high < change.low + (own.high - own.low) / 3


def test_files_are_compared_on_the_same_rows(cli):
    write("old.csv", "id,label,pred\n1,a,a\n2,b,a\n3,b,b\n")
    write("new.csv", "id,label,pred\n3,b,b\n1,a,a\n2,b,b\n")
    refused("--id id", reportgen.compare, ["old.csv", "new.csv"])
    assert cli("compare", "old.csv", "new.csv", "--id", "id", "-o", "r.json").exit_code == 0
    (comparison,) = reportgen.load("r.json").results.comparisons
    assert (comparison.a, comparison.b, comparison.fixed, comparison.broken) == ("old", "new", 1, 0)
    assert cli("verify", "r.json", "new.csv", "old.csv").exit_code == 0
    write("new.csv", "id,label,pred\n3,a,b\n1,a,a\n2,b,b\n")
    refused("disagree on the truth", reportgen.compare, ["old.csv", "new.csv"], id="id")
