"""A baseline, and rules on changes and gaps."""

import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from tests.helpers import (
    AWKWARD_LABELS,
    ROOT,
    SAMPLES,
    audit_text,
    findings,
    from_matrix,
    headline,
    leaked_values,
    refused,
    saved_text,
    write,
)
from tests.pages import Page

GOOD, BAD = [[900, 100], [40, 160]], [[880, 120], [90, 110]]
NAMES = ["healthy", "disease"]


def run(matrix, labels=NAMES, **options):
    return from_matrix(matrix, labels, **{"positive": labels[-1], **options})


def rule(report):
    (only,) = report.results.requirements
    return only


def move(report, metric, label=None):
    return next(
        own for own in report.results.baseline.changes if (own.metric, own.label, own.by) == (metric, label, None)
    )


def counts(matrix):
    rows = (f"{NAMES[t]},{NAMES[p]},{n}\n" for t, row in enumerate(matrix) for p, n in enumerate(row))
    return "y_true,y_pred,count\n" + "".join(rows)


def scored(seed, rows=600):
    random = np.random.default_rng(seed)
    truth, shared = random.random(rows) < 0.35, random.normal(size=rows)
    old, new = (1 / (1 + np.exp(-(gain * (truth - 0.5) + shared + random.normal(0, 0.4, rows)))) for gain in (2, 1.6))
    return truth.astype(int), old, new, random.choice(list("abc"), rows)


def of_scores(truth, group, *scores, **options):
    names = [f"m{at}" for at in range(len(scores))]
    frame = {"y_true": truth, "g": group} | {name: (s > 0.5).astype(int) for name, s in zip(names, scores, strict=True)}
    frame |= {f"{name}_score": score for name, score in zip(names, scores, strict=True)}
    return reportgen.audit(
        pd.DataFrame(frame), pred=names, score=[f"{name}_score" for name in names], by="g", **options
    )


# The baseline


@pytest.mark.parametrize("level", [0.95, 0.8])
def test_a_change_has_newcombe_s_interval_at_today_s_level(level):
    change = move(run(BAD, baseline=run(GOOD, level=level)), "recall", "disease").difference
    limits = confint_proportions_2indep(110, 200, 160, 200, method="newcomb")
    assert (change.value, change.low, change.high) == pytest.approx(
        (-0.25, *limits), abs=1e-9 if level == 0.95 else 5e-3
    )


def test_the_section_prints_then_and_now():
    tables = [table for table in Page.of(run(BAD, baseline=run(GOOD))).tables if "Baseline" in table.header]
    row = next(row for row in tables[0].rows if row[0].text == "Recall for disease")
    low, high = (f"{100 * end:.1f}".replace("-", "−") for end in confint_proportions_2indep(110, 200, 160, 200))
    assert [cell.text for cell in row[1:]] == ["80.0%", "55.0%", "−25.0 points", "yes"]
    assert row[3].detail == f"{low} to {high}"
    assert {row[0].text for row in tables[1].rows} == {"healthy"}


def test_a_clear_fall_leads_and_a_gain_does_not():
    worse, better = run(BAD, baseline=run(GOOD)), run(GOOD, baseline=run(BAD))
    assert headline(worse) == "Worse than the baseline: F1 for disease went from 0.696 to 0.512"
    assert findings(worse)["worse-than-baseline"].severity == "critical"
    assert "clearly better" in better.verdict and not [name for name in findings(better) if "baseline" in name]


def test_a_fall_within_the_interval_is_no_all_clear():
    report = run([[900, 100], [48, 152]], baseline=run(GOOD), require="change(recall)>=-5%")
    assert "may-be-worse-than-baseline" in findings(report) and "no paired test" in report.verdict
    assert (rule(report).met, rule(report).certain) == (True, False)
    assert "unpaired" in findings(report)["requirement-uncertain"].text
    assert "same as in the baseline" in run(GOOD, baseline=run(GOOD)).verdict


@pytest.mark.parametrize(
    ("matrix", "labels", "told"),
    [
        ([[900, 100], [40, 170]], NAMES, "it has 1,210 rows, against 1,200"),
        ([[890, 100], [40, 170]], NAMES, "has (990|210) rows"),
        ([[900, 100, 0], [40, 150, 0], [0, 0, 10]], [*NAMES, "flu"], "flu is new"),
    ],
)
def test_another_test_set_is_named(matrix, labels, told):
    assert re.search(told, findings(run(matrix, labels, baseline=run(GOOD)))["test-sets-differ"].text)
    assert "test-sets-differ" not in findings(run(BAD, baseline=run(GOOD)))


def test_other_weights_are_named_but_not_another_scale():
    def weighted(first, second, **options):
        return reportgen.audit([0, 1] * 40, [0, 1, 1, 1] * 20, weight=[first, second] * 40, **options)

    assert "weights differ" in findings(weighted(1.5, 2, baseline=weighted(1.5, 3)))["test-sets-differ"].text
    assert "test-sets-differ" not in findings(weighted(3, 6, baseline=weighted(1.5, 3)))


def test_a_class_is_compared_only_with_itself():
    expected = move(run(BAD, baseline=run(GOOD)), "f1", "disease")
    reversed_order = from_matrix(np.array(GOOD)[::-1, ::-1], NAMES[::-1], positive="healthy")
    for old in (run(GOOD, positive="healthy"), reversed_order):
        assert rule(run(BAD, baseline=old, require="change(f1)>=0")).weakest.value == expected.difference.value
    numbers = ["0", "1"]
    named = run(BAD, numbers, names={"0": "1", "1": "0"}, positive="0", baseline=run(GOOD, numbers))
    assert move(named, "f1", "0").before == expected.before
    refused("--names", run, BAD, numbers, baseline=run(GOOD))
    refused("--names", run, BAD, ["healthy", "flu"], baseline=run(GOOD))
    refused("same task", run, BAD, baseline=reportgen.load(ROOT / "tests/saved/format-1-multilabel.json"))
    refused("scenario", run, BAD, baseline=reportgen.scenario(0.1, 0.5, 0.9))


def test_a_score_metric_of_another_class_is_not_compared():
    truth, score, _, group = scored(0)
    old = of_scores(truth, group, score, positive="0", score_for="1")
    for text in ("change(roc_auc)>=0", "change(brier)<=0", "change(log_loss)<=0"):
        change = rule(of_scores(truth, group, score, baseline=old, require=text)).weakest
        assert change.value == pytest.approx(0, abs=1e-9)
    refused("baseline has no", of_scores, truth, group, score, baseline=old, require="change(average_precision)>=0")


def test_results_of_the_first_release_serve():
    saved = ROOT / "tests/saved/release-0.1.0.json"
    options = json.loads(saved.read_text(encoding="utf-8"))["source"]["options"]
    report = reportgen.audit(saved.with_suffix(".csv"), **options, baseline=saved)
    # That release took stray answers for classes.
    assert not [own.metric for own in report.results.baseline.changes if own.difference.value]
    assert "averages-of-shared-classes" in findings(report)


def test_a_chain_does_not_grow_and_needs_no_baseline_file(cli):
    write("p.csv", counts(GOOD))
    write("audit/c.toml", 'baseline = "../r.json"')
    assert "On a first run" in cli("audit", "p.csv", "--baseline", "r.json", "-o", "r.json").stderr
    cli("audit", "p.csv", "-o", "r.json")
    sizes = set()
    for _ in range(3):
        assert cli("audit", "p.csv", "--config", "audit/c.toml", "-o", "r.json", "-o", "a.html").exit_code == 0
        sizes.add(Path("r.json").stat().st_size)
    assert len(sizes) == 1
    Path("r.json").rename("moved.json")
    cli("render", "moved.json", "-o", "b.html")
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()


def test_a_failing_run_keeps_its_baseline(cli):
    cli("audit", write("p.csv", counts(GOOD)), "-o", "r.json")
    before = Path("r.json").read_bytes()
    gate = ["audit", write("p.csv", counts(BAD)), "--baseline", "r.json", "--require", "change(macro_f1)>=-0.01"]
    for _ in range(2):
        result = cli(*gate, "-o", "./r.json", "-o", "r.html")
        assert (result.exit_code, Path("r.json").read_bytes()) == (1, before)
        assert "was not replaced" in result.stderr and "Wrote r.json" not in result.stdout
    with pytest.warns(UserWarning, match="was not replaced"):
        assert reportgen.audit("p.csv", baseline="r.json", require=gate[-1]).save("r.json") == []
    assert [cli(*gate, "-o", "r.json", "--force").exit_code for _ in range(2)] == [1, 0]


def test_verify_covers_the_baseline():
    old = audit_text(counts(GOOD), "old.csv").save("old.json")[0]
    report = audit_text(counts(BAD), baseline=old, require="change(mcc)>=0")
    assert report.verify("data.csv") == [] == report.verify(old, "data.csv")
    assert "baseline" in report.verify("data.csv").not_compared[-1]
    for field, needs_file in (("difference", False), ("after", False), ("before", False), ("created", True)):
        content = report.to_dict()
        if needs_file:
            content["baseline"][field] = "2001-01-01"
        else:
            content["baseline"]["changes"][0][field]["value"] += 0.01
        assert reportgen.load(write("edited.json", json.dumps(content))).verify("data.csv", *[old] * needs_file)


def test_labels_stay_text_in_every_format():
    truth = AWKWARD_LABELS * 40
    said = [label if at % 3 else truth[at - 1] for at, label in enumerate(truth)]
    report = reportgen.audit(truth, said, baseline=reportgen.audit(truth, truth), require="change(recall[*])>=0")
    page = saved_text(report, "r.html")
    assert "<script>" not in page and not leaked_values(page)
    report.save("r.md", "r.ipynb")
    report.card()
    assert "since the baseline is" in Path("README.md").read_text(encoding="utf-8")


# Changes

ORACLES = {
    "macro_f1": lambda y, s: sk.f1_score(y, s > 0.5, average="macro"),
    "mcc": lambda y, s: sk.matthews_corrcoef(y, s > 0.5),
    "f1": lambda y, s: sk.f1_score(y, s > 0.5),
    "recall[0]": lambda y, s: sk.recall_score(y, s > 0.5, pos_label=0),
    "precision[1]": lambda y, s: sk.precision_score(y, s > 0.5),
    "roc_auc": sk.roc_auc_score,
    "brier": sk.brier_score_loss,
}


@pytest.mark.parametrize("metric", ORACLES)
def test_changes_and_gaps_agree_with_scikit_learn(metric):
    truth, old, new, group = scored(1)
    before, after = ({g: ORACLES[metric](truth[group == g], s[group == g]) for g in "abc"} for s in (old, new))
    changes = {g: after[g] - before[g] for g in "abc"}
    bound, worst = ("<=0", max) if metric == "brier" else (">=0", min)
    rules = [f"change({metric}){where}{bound}" for where in ("", "@g")]
    rules += [f"change({metric}@g=b){bound}", f"gap({metric})@g<=0"]
    expected = [ORACLES[metric](truth, new) - ORACLES[metric](truth, old), worst(changes.values()), changes["b"]]
    expected.append(max(abs(a - b) for a, b in combinations(after.values(), 2)))
    saved = of_scores(truth, group, old, require=f"{metric}@g>=0")
    paired, unpaired = (
        report.results.requirements
        for report in (
            of_scores(truth, group, old, new, require=rules),
            of_scores(truth, group, new, require=rules, baseline=saved),
        )
    )
    for found in (paired, unpaired):
        assert [own.weakest.value for own in found] == pytest.approx(expected)
    for one, other in zip(paired[:3], unpaired[:3], strict=True):
        assert (one.paired, one.against, other.paired, other.against) == (True, "m0", False, None)
        assert one.weakest.high - one.weakest.low < other.weakest.high - other.weakest.low


def test_a_change_must_hold_against_every_model_and_the_baseline():
    truth, old, new, group = scored(2)
    report = of_scores(truth, group, new, old, new, baseline=of_scores(truth, group, old), require="change(roc_auc)>=0")
    assert (rule(report).checked, rule(report).failed) == (3, 2)
    assert rule(report).weakest.low == pytest.approx(report.results.comparisons[-1].metrics["roc_auc"].low)


def test_a_change_that_only_just_fails_is_printed_so():
    report = run([[900, 100], [2104, 7896]], baseline=run([[900, 100], [2000, 8000]]), require="change(recall)>=-1%")
    assert "is −1.04 points" in findings(report)["requirement-not-met"].text


def test_label_sets_have_changes_and_gaps():
    random = np.random.default_rng(0)
    truth, group = random.random((400, 3)) < 0.4, random.choice(["a", "b"], 400)
    old, new = ((truth ^ (random.random(truth.shape) < noise)).astype(int) for noise in (0.1, 0.2))
    rules = ["change(hamming_loss)<=0", "change(recall[1])>=0", "gap(micro_f1)@g<=0"]
    found = reportgen.audit(truth.astype(int), {"old": old, "new": new}, by={"g": group}, require=rules)
    a, b = (sk.f1_score(truth[group == g], new[group == g], average="micro") for g in "ab")
    expected = [sk.hamming_loss(truth, new) - sk.hamming_loss(truth, old)]
    expected += [sk.recall_score(truth[:, 1], new[:, 1]) - sk.recall_score(truth[:, 1], old[:, 1]), abs(a - b)]
    assert [own.weakest.value for own in found.results.requirements] == pytest.approx(expected)


def test_an_undefined_change_is_not_met():
    report = run(GOOD, baseline=run([[1000, 0], [200, 0]]), require="change(precision)>=-0.5")
    assert not report.passed
    assert "in the baseline, this class is never predicted" in findings(report)["requirement-not-met"].text


# Gaps


def grouped(require, **options):
    """Each keyword that is a pair gives a group's found and missed cases."""
    groups = {name: options.pop(name) for name in list(options) if isinstance(options[name], tuple)}
    rows = (f"1,1,{g},{found}\n1,0,{g},{missed}\n0,0,{g},5\n" for g, (found, missed) in groups.items())
    return audit_text("y_true,y_pred,g,count\n" + "".join(rows), by="g", require=require, **options)


def test_a_gap_allows_for_the_choice_of_its_pair():
    report = grouped("gap(recall)@g<=0.25", a=(180, 20), b=(160, 40), c=(140, 60))
    low = confint_proportions_2indep(180, 200, 140, 200, alpha=0.05 / 3)[0]
    high = confint_proportions_2indep(180, 200, 140, 200)[1]
    found = rule(report)
    assert (found.weakest.value, found.weakest.low, found.weakest.high) == pytest.approx((0.2, low, high))
    assert (found.met, found.certain, found.by, found.other) == (True, False, {"g": "c"}, {"g": "a"})
    assert not grouped("gap(recall)@g<=0.25", a=(180, 20), c=(140, 60), strict=True).passed
    missed = rule(grouped("gap(false_negative_rate)@g<=25%", a=(180, 20), b=(160, 40), c=(140, 60)))
    assert (missed.weakest.low, missed.weakest.high) == pytest.approx((low, high), abs=0.005)


def test_a_gap_from_the_reference_counts_either_way():
    report = grouped("gap(recall)@g<=0.1", a=(190, 10), b=(160, 40), c=(150, 50), reference_group="g=b")
    told = "between g = a and g = b is 15.0 points (95.0% against 80.0%)"
    assert told in findings(report)["requirement-not-met"].text


@pytest.mark.parametrize(
    ("small", "status"),
    [((9, 1), (True, True)), ((7, 3), (True, False)), ((1, 19), (False, False)), ((0, 0), (True, True))],
)
def test_a_small_group_fails_a_gap_only_on_decisive_evidence(small, status):
    found = rule(grouped("gap(recall)@g<=0.1", a=(900, 100), b=(890, 110), c=small))
    assert (found.met, found.certain) == status


def test_an_undefined_gap_is_not_met():
    report = grouped("gap(recall)@g<=0.5", a=(90, 10), b=(90, 10), c=(0, 0), min_group=5)
    assert "in g = c is undefined, because no row" in findings(report)["requirement-not-met"].text


def test_the_interval_of_a_gap_covers():
    random, truly = np.random.default_rng(0), [0.8, 0.8, 0.8, 0.8, 0.8]
    lows = []
    for _ in range(60):
        groups = {f"g{at}": (int(n), 60 - int(n)) for at, n in enumerate(random.binomial(60, truly))}
        lows.append(rule(grouped("gap(f1)@g<=0.1", **groups)).weakest.low)
    assert sum(low > 0 for low in lows) <= 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("change(macro_f1)>=0", "Add --baseline"),
        ("change(macro_f1)>=-5", "as 5%"),
        ("change(macro_f1)>=-1", "cannot fail"),
        ("change(mcc)>=-1", "mcc.>=-0.01"),
        ("change(error_rate)<=1", "error_rate.<=0.01"),
        ("gap(recall)@sex<=1", "@sex<=0.01"),
        ("change(error_rate)>=-0.01", "error_rate.<=0.01"),
        ("change(recall[*])@sex<=2%", "@sex>=-0.02"),
        ("change(selection_rate)@sex<=0.01", "Add --baseline"),
        (["change(f1)<=0.1", "change(f1)>=0"], "Add --baseline"),
        (["change(f1)<=0.1", "change(recall)>=0"], "higher is better for f1"),
        ("change(macro_f1>=0", "not a rule"),
        ("change(gap(recall))@sex>=0", "not a rule"),
        ("gap(recall)<=0.1", "takes a --by column"),
        ("gap(recall)@sex>=0.1", "ceiling"),
        ("gap(recall)@sex=1<=0.1", "--reference-group"),
        ("gap(recall)@race<=0.1", "no group 'race'"),
        ("gap(recal)@sex<=0.1", "Did you mean 'recall'"),
    ],
)
def test_a_rule_that_cannot_apply_gives_the_fix(text, message):
    refused(message, reportgen.audit, SAMPLES / "diabetes.csv", pred="tree", positive="fast", by="sex", require=text)


def test_a_late_collapse_leads_the_verdict_before_the_pooled_loss_against_the_baseline():
    random, day = np.random.default_rng(0), np.arange(8000) // 40
    truth = random.integers(0, 2, 8000)
    before = reportgen.audit(truth, truth ^ (random.random(8000) < 0.1))
    now = reportgen.audit(
        truth, truth ^ (random.random(8000) < np.where(day < 170, 0.1, 0.4)), time=day, baseline=before
    )
    assert "overall, but only" in repr(now)
    assert "clearly worse" in now.verdict
