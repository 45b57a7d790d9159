"""A gate compares like with like, and says what it could not compare."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import reportgen
from tests.helpers import findings, from_matrix, headline, refused, saved_text


def rows(right=0.9, classes="ab", count=900, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(len(classes), size=count)
    said = (truth + (random.random(count) > right)) % len(classes)
    return pd.DataFrame({"y_true": np.array([*classes])[truth], "y_pred": np.array([*classes])[said]})


def groups(**parts):
    return pd.concat([part.assign(g=name) for name, part in parts.items()], ignore_index=True)


def since(old, new, require=None, **options):
    shared = {"by": "g"} if "g" in new else {}
    return reportgen.audit(new, baseline=reportgen.audit(old, **shared), require=require, **shared, **options)


@pytest.mark.parametrize("has_stray", ["old", "new"])
@pytest.mark.parametrize(("metric", "oracle"), [("macro_f1", sk.f1_score), ("balanced_accuracy", sk.recall_score)])
def test_averages_are_compared_over_the_shared_classes(has_stray, metric, oracle):
    runs = {"old": rows(0.9, "abc"), "new": rows(0.75, "abc")}
    runs[has_stray].loc[0, "y_true"] = "d"
    runs["new"].to_csv("new.csv", index=False)
    report = since(runs["old"], "new.csv", f"change({metric})>=-0.01")
    (rule,) = report.results.requirements
    ends = [oracle(run.y_true, run.y_pred, labels=[*"abc"], average="macro") for run in runs.values()]
    assert (rule.met, rule.left_out) == (False, ["d"]) and rule.ends == pytest.approx(ends)
    assert "macro F1 over the shared classes went" in headline(report)
    assert report.verify("new.csv") == []


def test_the_interval_of_a_shared_average_covers():
    def is_clear(seed):
        old, new = (rows(0.8, "abcd", 300, 2 * seed + run) for run in (0, 1))
        old.loc[0, "y_true"] = "z"
        change = since(old, new, "change(macro_f1)>=0").results.requirements[0].weakest
        return not change.low <= 0 <= change.high

    assert sum(map(is_clear, range(40))) <= 4


def test_other_lists_of_labels_share_only_their_macro_averages():
    random = np.random.default_rng(0)
    truth = (random.random((500, 4)) < 0.3).astype(int)
    said = np.where(random.random(truth.shape) < 0.9, truth, 1 - truth) * [1, 1, 1, 0]
    options = {"labels": [*"abc"], "baseline": reportgen.audit(truth, said, labels=[*"abcd"])}
    report = reportgen.audit(truth[:, :3], said[:, :3], require="change(macro_f1)>=0.05", **options)
    assert not report.passed and "clearly better" not in report.verdict
    refused("also counts 'd'", reportgen.audit, truth[:, :3], said[:, :3], require="change(micro_f1)>=0", **options)


def test_a_rule_does_not_follow_a_guess_to_the_other_class():
    old = from_matrix([[380, 20], [60, 540]], ["cat", "dog"])
    new = [[420, 180], [4, 396]], ["cat", "dog"]
    for rule in ("recall>=0.9", "change(recall)>=-0.01"):
        refused("--positive", from_matrix, *new, baseline=old, require=rule)
        assert not from_matrix(*new, baseline=old, require=rule, positive="cat").passed
    assert from_matrix(*new, baseline=old, require=["recall[dog]>=0.9", "accuracy>=0.5"]).passed


@pytest.mark.parametrize(
    ("old", "new", "rule", "gone"),
    [
        (groups(A=rows(), B=rows(), C=rows()), groups(A=rows(), B=rows()), "change(accuracy)@g>=-0.2", "g = C"),
        (groups(A=rows(), B=rows(), C=rows()), groups(A=rows(), B=rows()), "accuracy@*>=0.5", "g = C"),
        (rows(classes="abcd"), rows(classes="abc"), "change(recall[*])>=-0.2", "d"),
    ],
)
def test_what_is_gone_is_named_and_leaves_a_rule_uncertain(old, new, rule, gone):
    report = since(old, new, [rule, "accuracy>=0.5"], strict=True)
    assert [own.certain for own in report.results.requirements] == [False, True]
    assert f"{gone} is gone" in report.verdict
    assert f"counts as not met: {gone} is gone" in findings(report)["requirement-uncertain"].text


def test_a_run_passes_against_itself_with_one_note():
    tiny = {f"t{at}": rows(count=2, seed=at) for at in range(2)}
    rules = ["change(recall[*])@g>=0", "change(accuracy)@g>=0", "change(macro_f1)>=0"]
    for frame in (groups(A=rows(classes="abc"), B=rows()), groups(A=rows(count=25), B=rows(count=25), **tiny)):
        report = since(frame, frame, rules)
        assert report.passed and "could fail" not in report.verdict
        assert [own.severity for own in report.results.findings if own.id == "requirement-uncertain"] == ["note"]
        assert reportgen.audit(frame.assign(new=frame.y_pred), pred=["y_pred", "new"], by="g", require=rules).passed


def test_quartiles_that_moved_ask_for_edges():
    ages = np.random.default_rng(0).uniform(18, 80, 900)
    refused("--cut", since, rows().assign(g=ages), rows().assign(g=ages + 4), "change(accuracy)@g>=-0.1")


def test_weighted_and_unweighted_runs_are_not_compared():
    frame = rows().assign(w=lambda own: np.where(own.y_true == own.y_pred, 1, 5.5))
    old = reportgen.audit(frame, weight="w")
    refused("only the baseline is weighted", reportgen.audit, rows(0.8), baseline=old, require="change(accuracy)>=0")
    assert "No conclusion" in reportgen.audit(rows(0.8), baseline=old).verdict
    assert "baseline" not in headline(reportgen.audit(frame, weight="w", baseline=reportgen.audit(rows())))
    assert "clearly better, but on another test set" in since(rows(0.7), rows(count=800)).verdict


def test_a_loss_since_the_baseline_leads_though_something_else_gained():
    report = since(groups(A=rows(0.8), B=rows(0.95, count=200)), groups(A=rows(1), B=rows(0.6, count=200)))
    assert headline(report).startswith("Worse than the baseline") and "in g = B" in headline(report)
    assert "clearly better" in report.verdict and "got clearly worse" in report.verdict
    both = rows(0.7).assign(new=rows(0.85).y_pred)
    assert "against the baseline, new is worse" in headline(since(rows(0.95), both, pred=["y_pred", "new"]))


def test_the_table_names_a_small_group_that_casts_doubt():
    frame = groups(A=rows(), B=rows(), C=rows(0.7, count=20))
    report = reportgen.audit(frame, by="g", require="gap(accuracy)@g<=0.1")
    assert "met but uncertain**<br><sub>`g = C` fails it" in saved_text(report, "r.md")
