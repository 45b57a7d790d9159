"""Sentences that have a direction, each on both of its sides. In a matrix the truth is in rows."""

import re
from pathlib import Path

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar

import reportgen
from tests.helpers import from_matrix
from tests.known import KNOWN
from tests.oracle import Rows
from tests.pages import Page
from tests.printed import count, sentence, share, shown


def screening(tn, fp, fn, tp):
    return Page.of(from_matrix([[tn, fp], [fn, tp]], ["well", "ill"], positive="ill"))


def classes(matrix):
    return Page.of(from_matrix(matrix, ["ant", "bee", "cow"]))


def findings(page):
    return " ".join(page.findings)


def causes(page):
    (table,) = [table for table in page.tables if "Cause" in table.header]
    return [record["Cause"].text for record in table.records[1:]]


# Probabilities and scores


@pytest.mark.parametrize(
    ("came_true", "words", "overall"),
    [
        (160, "The probabilities are overstated 1.6-fold: they average 31.0%, but 20.0% come true.", "20.0%"),
        (380, "The probabilities are too low: they average 31.0%, but 42.0% come true.", "42.0%"),
    ],
)
def test_probabilities_are_too_high_or_too_low(came_true, words, overall):
    truth = np.concatenate([np.arange(400) < came_true, np.arange(600) < 40]).astype(int)
    page = Page.of(reportgen.audit(truth, score=np.repeat([0.7, 0.05], [400, 600])))
    assert words in findings(page) and f"a stated 70.0% means about {came_true / 4}%" in findings(page)
    assert f"gives 1 a probability of 31.0%, and that class has {overall} of the rows" in page.prose("scores")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("grades", "gives its top class a probability of {}, and that class is right {} of the time"),
        ("label sets", "gives a label a probability of {}, and {} of the labels are true"),
    ],
)
def test_the_stated_probability_comes_before_the_observed_share(name, words):
    happened, stated = KNOWN[name].rows.claims
    assert KNOWN[name].page.prose("scores") == sentence(words, share(stated.mean()), share(happened.mean()))


@pytest.mark.parametrize(("sign", "in_order"), [(1, "87.5%"), (-1, "12.5%")])
def test_scores_rank_true_cases_above_or_below_the_others(sign, in_order):
    truth, score = np.repeat([0, 1], 100), np.concatenate([np.arange(100), np.arange(100) + 50])
    page = Page.of(reportgen.audit(truth, truth, score=sign * score))
    assert f"in the right order {in_order} of the time" in page.prose("scores")
    assert ("The scores rank true cases below the others" in findings(page)) == (sign < 0)


def test_the_threshold_table_says_which_error_has_which_cost():
    (table,) = [table for table in KNOWN["binary"].page.tables if "Goal" in table.header]
    assert "at or above the threshold predicts ill. A miss costs 4 and a false alarm 1.5." in table.place.caption


# Two models


def compared(truth, old, new):
    for name, said in (("old", old), ("new", new)):
        lines = (f"{true},{predicted}\n" for true, predicted in zip(truth, said, strict=True))
        Path(f"{name}.csv").write_text("truth,prediction\n" + "".join(lines), encoding="utf-8")
    return Page.of(reportgen.compare(["old.csv", "new.csv"]))


def fixing_and_breaking(fixed, broken):
    row = np.arange(600)
    truth = row % 3
    old_wrong, new_wrong = (row < fixed) | (row >= 570), ((row >= 300) & (row < 300 + broken)) | (row >= 570)
    return compared(truth, (truth + old_wrong) % 3, (truth + new_wrong) % 3)


@pytest.mark.parametrize(
    ("fixed", "broken", "outcome", "verdict", "change"),
    [
        (90, 12, "so new is better.", "From old to new, macro F1 changes by +0.130", "0.130"),
        (12, 90, "so new is worse.", "From old to new, macro F1 changes by −0.130", "−0.130"),
        (21, 15, "cannot tell which is better.", "From old to new, macro F1 changes by +0.010", "0.010"),
    ],
)
def test_rows_are_fixed_or_broken(fixed, broken, outcome, verdict, change):
    page = fixing_and_breaking(fixed, broken)
    chance = mcnemar([[0, fixed], [broken, 0]]).pvalue
    assert (
        f"new fixes {fixed} rows that old gets wrong, and breaks {broken} that it gets right "
        f"(exact McNemar test, p {'< 0.001' if chance < 0.001 else f'= {chance:.3f}'})."
    ) in page.prose("comparison")
    assert verdict in page.prose("verdict") and outcome in page.prose("verdict")
    assert ("cannot tell" in page.prose("verdict")) == ("cannot tell" in outcome)
    assert f"change in accuracy = (fixed − broken) / (N) = ({fixed} − {broken}) / (600) = {change}" in page.formulas
    assert any(table.place.caption.startswith("Paired differences, new minus old.") for table in page.tables)
    worse = (
        f"On this evidence, new should not replace old. It gets {broken} rows wrong that old gets right, and fixes 12."
    )
    assert [text for text in page.findings if "replace" in text] == [worse] * (broken > fixed)
    assert ("From old to new, F1 falls by more than chance" in findings(page)) == (broken > fixed)
    assert ("Against old, no class has a lower F1." in page.prose("comparison")) == (broken < fixed)


def test_a_model_is_better_than_one_and_worse_than_another():
    known = KNOWN["grades"]
    first, second, third = (model.figure("Quadratic kappa").value for model in known.models.values())
    assert first < third < second
    assert "This model, third, is worse than second; better than first." in known.page.prose("verdict")


@pytest.mark.parametrize(("cautious", "eager"), [("old", "new"), ("new", "old")])
def test_one_model_has_the_higher_accuracy_and_the_other_the_higher_f1(cautious, eager):
    row = np.arange(500)
    # Accuracy is 92% against 88%, and F1 0.33 against 0.60.
    said = {cautious: (row < 10).astype(int), eager: ((row >= 5) & (row < 105)).astype(int)}
    page = compared((row < 50).astype(int), said["old"], said["new"])
    assert f"{cautious} has the higher accuracy, and {eager} the higher F1" in findings(page)


# Misses and false alarms

MISSING, ALARMING = (890, 10, 60, 40), (780, 120, 10, 90)


@pytest.mark.parametrize(
    ("counts", "headline", "weakness", "weighting"),
    [
        (
            MISSING,
            "Accuracy is 93.0%, but the model misses 60 of the 100 ill cases",
            "misses 60 of the 100 ill cases (recall 40.0%, 95% interval 30.9–49.8%), and 40 of its 50 predictions",
            "60 misses and 10 false alarms, so F2 is below F1 and F0.5 is above it.",
        ),
        (
            ALARMING,
            "Accuracy is 87.0%, but 120 of the 210 predictions of ill are false alarms",
            "finds 90 of the 100 ill cases, but only 90 of its 210 predictions of ill are right (precision 42.9%",
            "10 misses and 120 false alarms, so F2 is above F1 and F0.5 is below it.",
        ),
    ],
)
def test_the_commoner_error_is_a_miss_or_a_false_alarm(counts, headline, weakness, weighting):
    page, (tn, fp, fn, tp) = screening(*counts), counts
    assert headline in page.prose("")
    assert weakness in page.prose("verdict")
    assert weighting in page.prose("formulas")
    assert "Use F2 where misses cost more, and F0.5 where false alarms do." in page.prose("formulas")
    assert f"credits the {tp} right answers on ill and the {tn} on well. F1 ignores the {tn}" in page.prose(
        "accuracy-f1"
    )
    for worked in (f"(TP) / (TP + FP) = ({tp}) / ({tp} + {fp})", f"(TP) / (TP + FN) = ({tp}) / ({tp} + {fn})"):
        assert worked in " ".join(page.formulas)
    (table,) = [table for table in page.tables if "TN" in table.header]
    assert "TP those found, FP false alarms, FN misses" in table.place.caption


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"specificity": 0.95}, "of the other 900 it clears 855 and wrongly flags 45."),
        ({"precision": 0.64}, "it must also wrongly flag 45 of the other 900, and clear 855."),
    ],
)
def test_a_scenario_tells_the_found_from_the_missed_and_the_cleared_from_the_flagged(given, words):
    text = Page.of(reportgen.scenario(0.1, 0.8, population=1000, **given)).prose("scenario")
    assert "the test finds 80 of them and misses 20." in text
    assert words in text


def test_a_missing_prediction_is_a_miss_and_no_false_alarm():
    page = Page.of(reportgen.audit(list("aaaabbbb"), ["a", "a", None, "b", "b", "b", "b", None]))
    assert "Micro F1 is above accuracy here." in page.prose("formulas")
    assert "Σ FP (1) falls short of Σ FN (3)" in page.prose("formulas")


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ([[50, 9, 0], [2, 40, 0], [0, 0, 30]], "ant taken for bee (9) and bee taken for ant (2)"),
        ([[50, 2, 0], [9, 40, 0], [0, 0, 30]], "bee taken for ant (9) and ant taken for bee (2)"),
    ],
)
def test_the_true_class_is_taken_for_the_predicted_one(matrix, words):
    assert words in classes(matrix).prose("confusion")


# Accuracy against F1


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        (MISSING, "So accuracy is the higher: 0.930 against 0.533."),
        ((200, 400, 20, 380), "So accuracy is the lower: 0.580 against 0.644."),
        ((400, 150, 50, 400), "So they are equal: 0.800 against 0.800."),
    ],
)
def test_accuracy_is_higher_or_lower_than_f1(counts, words):
    assert words in screening(*counts).prose("accuracy-f1")


@pytest.mark.parametrize(
    ("matrix", "section", "words", "side"),
    [
        ([[380, 10, 10], [20, 170, 10], [10, 15, 75]], "verdict", "points below accuracy, so either is fair", -1),
        ([[220, 90, 0], [60, 140, 0], [0, 0, 60]], "verdict", "so quote accuracy beside it", 1),
        ([[220, 40, 0], [30, 170, 0], [0, 0, 100]], "verdict", "points above accuracy, so either is fair", 1),
        ([[900, 5, 5], [30, 20, 0], [25, 0, 15]], "verdict", "Judge it by macro F1", -1),
    ],
)
def test_macro_f1_is_above_or_below_accuracy(matrix, section, words, side):
    truth, said = np.divmod(np.repeat(np.arange(9), np.ravel(matrix)), 3)
    rows, page = Rows(["ant", "bee", "cow"], truth, said), classes(matrix)
    gap = rows.figure("Macro F1").value - rows.figure("Accuracy").value
    assert np.sign(gap) == side
    assert words in page.prose(section)
    assert ("Accuracy overstates the model" in findings(page)) == (gap < -0.05)
    assert ("is the kinder figure" in page.prose("verdict")) == (gap > 0.05)


def test_the_classes_below_accuracy_are_counted():
    text = findings(classes([[900, 5, 5], [30, 20, 0], [25, 0, 15]]))
    assert "points above macro F1. F1 is below accuracy for 2 of the 3 classes, holding 9.0% of the rows." in text


@pytest.mark.parametrize(
    ("counts", "sizes", "precision"),
    [
        (
            MISSING,
            "more often: well has 90.0% of the rows and recall 98.9%; ill has 10.0% of the rows and recall 40.0%.",
            "above recall for ill (80.0% against 40.0%).",
        ),
        (
            ALARMING,
            "less often: well has 90.0% of the rows and recall 86.7%; ill has 10.0% of the rows and recall 90.0%.",
            "below recall for ill (42.9% against 90.0%).",
        ),
    ],
)
def test_larger_classes_are_found_more_or_less_often_and_precision_is_above_or_below_recall(counts, sizes, precision):
    assert causes(screening(*counts)) == [f"Larger classes are found {sizes}", f"Precision is {precision}"]


@pytest.mark.parametrize(
    ("counts", "standing"), [(ALARMING, ["worse"]), ((860, 40, 60, 40), ["no better"]), (MISSING, [])]
)
def test_the_model_does_worse_or_better_than_the_commonest_answer(counts, standing):
    page = screening(*counts)
    said = [text.partition(" than always answering well.")[0] for text in page.findings if "On accuracy" in text]
    assert said == [f"On accuracy the model does {words}" for words in standing]


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        (MISSING, "accuracy goes from 69.4% to 98.8%, while precision falls from 97.3% to 3.5%."),
        (ALARMING, "accuracy goes from 88.3% to 86.7%, while precision falls from 87.1% to 0.7%."),
    ],
)
def test_accuracy_rises_or_falls_as_the_class_gets_rarer(counts, words):
    (tn, fp, fn, tp), text = counts, screening(*counts).prose("prevalence")
    assert f"From a prevalence of 50% to 0.1%, {words}" in text
    held = "recall held at {} and specificity (the share of other cases left alone) at {}."
    assert text == sentence(held, share(tp / (tp + fn)), share(tn / (tn + fp)))


def test_label_sets_tell_right_decisions_from_wrong_ones():
    rows, page = KNOWN["label sets"].rows, KNOWN["label sets"].page
    right, text = rows.is_true == rows.is_said, page.prose("accuracy-f1")
    decisions = "There are {} of them, and the true answer is yes in {}. The model gets {} wrong, so it is {} accurate."
    assert text == sentence(decisions, *map(count, (right.size, rows.truth.sum(), (~right).sum())), share(right.mean()))
    assert text == sentence("Of its right answers, {} merely leave out", count((right & ~rows.is_true).sum()))
    partly = ~rows.right & (rows.is_true & rows.is_said).any(axis=1)
    assert text == sentence("It fails {} rows, although {} of them", count((~rows.right).sum()), count(partly.sum()))
    for name in ("Micro F1", "Macro F1"):
        assert text == sentence(name + ", {},", shown(rows.figure(name).value))


def test_kappa_sets_the_observed_agreement_against_chance():
    words = "agree in 93.0% of the rows, where chance alone would give 86.0%. Kappa is 0.500"
    assert words in screening(*MISSING).prose("formulas")


# Groups and requirements


@pytest.mark.parametrize(("low", "high"), [("east", "west"), ("west", "east")])
def test_one_group_is_lower_and_another_higher(low, high):
    truth = np.tile(np.repeat([1, 0], [100, 300]), 2)
    said = np.concatenate([np.arange(400) < 40, np.arange(400) < 90]).astype(int)
    page = Page.of(reportgen.audit(truth, said, by={"site": np.repeat([low, high], 400)}))
    words = f"recall is 40.0%, against 90.0% (90 of 100) where site = {high}, a gap of 50.0 points"
    assert f"Where site = {low}, the model misses 60 of 100 cases of class 1" in findings(page)
    assert words in findings(page)
    assert f"Recall for class 1: {high} against {low}." in page.prose("groups")
    assert f"The impact ratio of {low}." in page.prose("groups")
    assert "gap = highest rate − lowest rate = 0.9 − 0.4 = 0.500" in page.formulas
    assert "impact ratio = (selection rate) / (highest rate) = (0.1) / (0.225) ≈ 0.444" in page.formulas


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ("recall>=0.2", "The requirement is met."),
        ("recall<=0.2", "The requirement is not met."),
        ("recall>=0.6", "The requirement is not met."),
        ("recall<=0.6", "The requirement is met."),
        ("recall>=0.35", "The requirement is met, though it could fail on other data."),
        ("recall<=0.45", "The requirement is met, though it could fail on other data."),
    ],
)
def test_a_requirement_is_a_floor_or_a_ceiling(rule, verdict):
    page = Page.of(from_matrix(np.reshape(MISSING, (2, 2)), ["well", "ill"], require=rule))
    assert page.prose("verdict").endswith(verdict)
    assert (f"{rule} is not met: recall for ill is 40.0%." in findings(page)) == ("not met" in verdict)


@pytest.mark.parametrize(("low", "high"), [("east", "west"), ("west", "east")])
def test_the_true_shares_of_two_groups_follow_the_order_of_their_selection_rates(low, high):
    truth = np.concatenate([np.arange(400) < 40, np.arange(400) < 160]).astype(int)
    text = findings(Page.of(reportgen.audit(truth, truth, by={"site": np.repeat([low, high], 400)})))
    assert f"is 10.0% where site = {low} and 40.0% where site = {high}" in text
    assert "class 1 makes up 10.0% and 40.0% of those groups." in text


@pytest.mark.parametrize(
    ("name", "opening"),
    [("binary", "Within the same true class, the model's errors differ"), ("label sets", "No gap in errors")],
)
def test_some_gap_or_none_is_beyond_chance(name, opening):
    assert KNOWN[name].page.prose("groups").startswith(opening)


# Captions. The tests of tables and charts show that these are the ones chosen.


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("many classes", "The 20 classes with the lowest F1, of 45."),
        ("many classes", "The 20 with the lowest F1, each against the rest."),
        ("many classes", "for the 6 with the lowest AUC."),
        ("many classes", "The 20 least accurate of 23 groups"),
        ("many classes", "the weakest, and those in the commonest confusions"),
        ("many classes", "Stronger colour means more"),
        ("many classes", "blue for right answers, in bold, and orange for errors"),
        ("many labels", "each of the 8 labels with the lowest F1"),
    ],
)
def test_a_caption_says_which_end_is_shown(name, words):
    page = KNOWN[name].page
    assert words in " ".join(block.place.caption for block in [*page.tables, *page.charts])


def test_f1_runs_from_the_lowest_to_the_highest():
    rows, caption = KNOWN["many classes"].rows, KNOWN["many classes"].page.charts[0].place.caption
    values = [rows.counts(label).rate("f1") for label in rows.labels]
    figures = map(shown, (min(values), max(values), rows.right.mean()))
    assert caption == sentence("F1 runs from {} to {}; accuracy is {}.", *figures)


def test_high_scores_that_are_far_off_are_named_though_they_are_few():
    report = reportgen.audit([0, 1, 0, 1], score=[0.001, 0.001, 0.999, 0.999], count=[5660, 115, 150, 75])
    assert re.search("99.9% (are too high: they come true|means about) 33.3%", findings(Page.of(report)))
