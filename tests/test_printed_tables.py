"""Every printed table, read back by its headers and compared cell by cell with an oracle.

An oracle takes the raw arrays and the table's place on the page, and gives every row that the table should have.
"""

import re
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy.stats import norm

from tests.cases import CASES, case
from tests.helpers import from_matrix
from tests.known import KNOWN
from tests.oracle import Figure, binomial_limits, first_groups
from tests.pages import Cell, Page, number
from tests.printed import Text, count, estimate, interval_of, sentence, share, shown, value_of

ORACLES = {}
BRIEF = ["Precision", "Recall", "F1"]
ERROR_RATES = ["False positive rate", "False negative rate", "False discovery rate", "False omission rate"]
MOST_SHOWN, MOST_PAIRS = 20, 10
WORDS = Text("words, and no figure", lambda text: text and not re.search(r"\d\.\d|\d%", text))


def oracle(section, *headers, caption=""):
    """Registers the oracle of the tables in a section that have these headers, and this in their caption."""

    def register(function):
        ORACLES[function] = lambda table: (
            table.place.section == section and set(headers) <= set(table.header) and caption in table.place.caption
        )
        return function

    return register


def oracles_of(table):
    return [function for function, covers in ORACLES.items() if covers(table)]


def noun(rows):
    return "Label" if rows.multilabel else "Class"


def shown_classes(rows):
    return rows.labels if len(rows.labels) <= MOST_SHOWN else rows.weakest_first[:MOST_SHOWN]


def count_cells(counts, names=("TP", "FP", "FN", "TN")):
    return {name: Cell(count(getattr(counts, name.lower().replace("no answer", "unanswered")))) for name in names}


def estimates(rows, names, label=None):
    return {name: estimate(rows.figure(name, label), rows.sampled) for name in names}


# Overall figures


def no_skill(rows, name):
    """The figure of a model that follows the strategy which the table names, and that strategy."""
    shares, size = rows.mass @ rows.is_true / rows.mass.sum(), len(rows.truth)

    def always(answer, strategy):
        constant = replace(rows, said=np.broadcast_to(answer, rows.said.shape).astype(int))
        return constant.figure(name).value, strategy

    def base_rates(strategy):
        return replace(rows, scores=np.tile(shares, (size, 1))).figure(name).value, strategy

    match name.partition(" for ")[0]:
        case "Accuracy":
            return always(shares.argmax(), f"always {rows.labels[shares.argmax()]}")
        case "Exact match":
            sets, times = np.unique(rows.truth, axis=0, return_counts=True)
            return always(sets[times.argmax()], "always the commonest set")
        case "Hamming loss":
            return always(shares > 0.5, "each label always off, or on")
        case "Macro F1" | "Micro F1" if rows.multilabel:
            return always(1, "always every label")
        case "F1":
            return always(rows.labels.index(rows.positive), f"always {rows.positive}")
        case "Precision":
            return always(rows.labels.index(rows.positive), "guessing")
        case "Recall":
            return rows.counts(rows.positive).rate("selection rate"), "flagging as many at random"
        case "Macro F1":
            return shares[shares > 0].mean(), "guessing by class size"
        case "Balanced accuracy" | "Cohen's kappa" | "MCC" | "Linear kappa" | "Quadratic kappa":
            return always(shares.argmax(), "guessing")
        case "ROC AUC" | "Average precision":
            return base_rates("guessing")
        case "Log loss" | "Brier score":
            return base_rates("stating only the base rate")
        case "Top-2 accuracy" | "Top-5 accuracy":
            return base_rates("the largest classes")
    return None


def overall_figures(rows, names):
    records = []
    for name in names:
        figure, baseline = rows.figure(name), no_skill(rows, name)
        is_loss = bool(re.search("loss|error|brier", name, re.IGNORECASE))
        meaning = Text(
            f"a meaning{'; lower is better' * is_loss}",
            lambda text, is_loss=is_loss: text and text.endswith("; lower is better") == is_loss,
        )
        records.append(
            {
                "Metric": Cell(name, meaning),
                "Value": Cell(value_of(figure)),
                **({"95% interval": Cell(interval_of(figure))} if rows.sampled else {}),
                "No skill": Cell(value_of(figure._replace(value=baseline[0])), baseline[1]) if baseline else Cell(""),
            }
        )
    if all(record["No skill"].detail == "" for record in records):
        return [{name: cell for name, cell in record.items() if name != "No skill"} for record in records]
    return records


def own(rows, *names):
    """The names of the positive class's figures."""
    return [f"{name} for {rows.positive}" for name in names if rows.positive]


def average_precision(rows):
    return own(rows, "Average precision") or ["Average precision"]


@oracle("verdict", "Metric", "Value")
def headline(known, table):
    rows = known.rows
    middle = own(rows, "Recall", "Precision", "F1") or ["Balanced accuracy"]
    names = ["Accuracy", *middle, "Macro F1", "Cohen's kappa", *["Quadratic kappa"] * ("ordinal" in known.options)]
    if rows.multilabel:
        names = ["Macro F1", "Micro F1", "Exact match", "Hamming loss"]
    return overall_figures(rows, names + ["ROC AUC"] * (rows.scores is not None))


@oracle("per-class", "Metric", "Value")
def other_overall_figures(known, table):
    names = ["Error rate", "MCC", *["Linear kappa"] * ("ordinal" in known.options)]
    return overall_figures(known.rows, ["Weighted F1", "Samples F1"] if known.rows.multilabel else names)


@oracle("scores", "Metric", "Value")
def score_metrics(known, table):
    rows = known.rows
    top = [f"Top-{k} accuracy" for k in (2, 5) if k < len(rows.labels) and not rows.multilabel]
    names = ["ROC AUC", *average_precision(rows), *top, "Log loss", "Brier score", "Calibration error (ECE)"]
    return overall_figures(rows, names)


def true_of_its_classes(rows):
    """A cause whose every figure is the named class's own. Its direction is tested with the other sentences."""

    def holds(text):
        sizes = re.findall(r"(\w+) has (\S+) of the [\w ]+ and recall ([\d.]+%)", text)
        rates = re.findall(r"(\w+) \((\S+) against (\S+)\)", text)
        expected = [(rows.support(name) / rows.mass.sum(), rows.counts(name).rate("recall")) for name, *_ in sizes]
        expected += [(rows.counts(name).rate("precision"), rows.counts(name).rate("recall")) for name, *_ in rates]
        printed = [figure for _, *figures in sizes + rates for figure in figures]
        return text and text.count("%") == len(printed) and printed == [share(value) for value in np.ravel(expected)]

    return Text("a cause, with its classes' figures", holds)


@oracle("accuracy-f1", "Step")
def steps(known, table):
    rows, true = known.rows, list(filter(known.rows.support, known.rows.labels))
    values = {name: rows.figure(name).value for name in ("Accuracy", "Balanced accuracy")}
    if len(true) < len(rows.labels):
        values["Mean F1 of the true classes"] = np.mean([rows.counts(label).rate("f1") for label in true])
    values["Macro F1"] = rows.figure("Macro F1").value
    changes = [Cell(shown(change, signed=True)) for change in np.diff(np.round(list(values.values()), 3))]
    causes = [Cell(true_of_its_classes(rows))] * len(changes)
    return [
        {"Step": Cell(name, WORDS), "Value": Cell(shown(value)), "Change": change, "Cause": cause}
        for (name, value), change, cause in zip(values.items(), [Cell(""), *changes], [Cell(""), *causes], strict=True)
    ]


@oracle("prevalence", "Prevalence")
def prevalence(known, table):
    rows = known.rows
    here = rows.support(rows.positive) / rows.mass.sum()
    places = {0.5: Cell("50%"), 0.1: Cell("10%"), 0.01: Cell("1%"), 0.001: Cell("0.1%")}
    places[here] = Cell(share(here), "as here")
    return [
        {"Prevalence": places[place]}
        | {name: Cell(shown(value, "%" * (name != "F1"))) for name, value in rows.at_prevalence(place).items()}
        for place in sorted(places, reverse=True)
    ]


# What is mistaken for what


def commonest_errors(rows):
    cells = [(true, said) for true, said in np.argwhere(rows.confusion > 0).tolist() if true != said]
    return sorted(cells, key=lambda cell: -rows.confusion[cell])


def grid(names, columns, counts):
    return [
        {"True": Cell(name), **{column: Cell(count(value)) for column, value in zip(columns, row, strict=True)}}
        for name, row in zip(names, counts, strict=True)
    ]


@oracle("verdict", "True", "Total")
def heatmap(known, table):
    rows = known.rows
    names, matrix, unanswered = rows.labels, rows.confusion[:, :-1], rows.confusion[:, -1]
    if len(names) > 12 and table.place.section == "verdict":
        # The commonest error of the weakest class, then the commonest of all.
        errors, weakest = commonest_errors(rows), names.index(rows.weakest_first[0])
        kept = list(dict.fromkeys(np.ravel([next(cell for cell in errors if cell[0] == weakest), *errors[:8]])))[:8]
        pool = np.eye(len(kept) + 1)[[kept.index(at) if at in kept else -1 for at in range(len(names))]]
        names, matrix, unanswered = [*(names[at] for at in kept), "(others)"], pool.T @ matrix @ pool, unanswered @ pool
    columns = [*names, "(none)"] if unanswered.any() else names
    matrix = np.column_stack([matrix, unanswered])[:, : len(columns)]
    matrix = np.column_stack([matrix, matrix.sum(axis=1)])
    return grid([*names, "Total"], [*columns, "Total"], [*matrix, matrix.sum(axis=0)])


@oracle("confusion", "True", "Total")
def whole_matrix(known, table):
    return heatmap(known, table)


@oracle("verdict", "True", "yes", "no", caption="Whether")
def label_grid(known, table):
    counts = known.rows.counts(table.title)
    return grid(["yes", "no"], ["yes", "no"], [[counts.tp, counts.fn], [counts.fp, counts.tn]])


@oracle("confusion", "True class")
def confused_pairs(known, table):
    rows = known.rows
    return [
        {
            "True class": Cell(rows.labels[true]),
            "Predicted": Cell(rows.labels[said]),
            "Count": Cell(count(rows.confusion[true, said])),
            "Share of the true class": Cell(share(rows.confusion[true, said] / rows.confusion[true].sum())),
        }
        for true, said in commonest_errors(rows)[:MOST_PAIRS]
    ]


@oracle("confusion", "Missed")
def swaps(known, table):
    rows = known.rows
    missed, added = rows.is_true & ~rows.is_said, rows.is_said & ~rows.is_true
    both = missed.T.astype(int) @ added
    return [
        {
            "Missed": Cell(rows.labels[lost]),
            "Added instead": Cell(rows.labels[gained]),
            "Rows": Cell(count(both[lost, gained])),
            "Share of its misses": Cell(share(both[lost, gained] / missed[:, lost].sum())),
        }
        for lost, gained in sorted(map(tuple, np.argwhere(both)), key=lambda pair: -both[pair])[:MOST_PAIRS]
    ]


# Classes


def class_rows(rows, labels, counts, names):
    return [
        {noun(rows): Cell(label), "Support": Cell(count(rows.support(label)))}
        | count_cells(rows.counts(label), counts)
        | estimates(rows, names, label)
        for label in labels
    ]


def classes_and_averages(rows, counts, names):
    averages = [
        {noun(rows): Cell(f"{kind} average"), **dict.fromkeys(["Support", *counts], Cell(""))}
        | {name: estimate(rows.figure(f"{kind} {name}"), rows.sampled) for name in names}
        for kind in ("Micro", "Macro", "Weighted")
    ]
    return class_rows(rows, shown_classes(rows), counts, names) + averages


@oracle("per-class", "Support", "TN")
def per_class(known, table):
    names = ["Precision", "Recall", "F0.5", "F1", "F2", *["F3"] * (known.options.get("beta") == 3)]
    has_unanswered = any(known.rows.counts(label).unanswered for label in known.rows.labels)
    return classes_and_averages(known.rows, ["TP", "FP", "FN", "TN", *["No answer"] * has_unanswered], names)


@oracle("per-class", "Specificity")
def rates(known, table):
    rows, names = known.rows, ["Specificity", "NPV", *ERROR_RATES]
    return [{noun(rows): Cell(label), **estimates(rows, names, label)} for label in shown_classes(rows)]


@oracle("per-class", "Support", caption="The results file")
def every_class(known, table):
    return [
        record | {name: Cell(record[name].text) for name in BRIEF} | {"F1 interval": Cell(record["F1"].detail)}
        for record in class_rows(known.rows, known.rows.labels, ["TP", "FP", "FN"], BRIEF)
    ]


@oracle("scores", "ROC AUC")
def ranking_by_class(known, table):
    rows, names = known.rows, ["ROC AUC", "Average precision"]
    return [{noun(rows): Cell(label), **estimates(rows, names, label)} for label in shown_classes(rows)]


# Thresholds


def outcome(counts):
    return {
        "Misses": Cell(count(counts.fn)),
        "False alarms": Cell(count(counts.fp)),
        "Recall": Cell(share(counts.rate("recall"))),
        "Precision": Cell(share(counts.rate("precision"))),
        "F1": Cell(shown(counts.rate("f1"))),
    }


def best_threshold(rows, label, merit):
    """By trying them all. The highest that flags a row wins a tie, and the printed one must flag the same rows."""
    level, counts = max(rows.thresholds(label).items(), key=lambda item: (merit(item[1]), item[1].tp > 0))
    scores = rows.scores_of(label)[1]
    same_rows = Text(f"as {level}", lambda text: np.array_equal(scores >= float(text), scores >= level))
    return {"Threshold": Cell("flag nothing" if level == np.inf else same_rows), **outcome(counts)}, counts


def cost(known, counts):
    return known.options.get("miss_cost", 1) * counts.fn + known.options.get("alarm_cost", 1) * counts.fp


@oracle("scores", "Goal")
def thresholds_of_one_class(known, table):
    rows, recall, precision = known.rows, known.options["target_recall"], known.options["target_precision"]
    goals = {
        "Best F1": lambda counts: counts.rate("f1"),
        "Best F2": lambda counts: counts.rate("f2"),
        f"Recall of {recall:.0%} or more": lambda counts: counts.rate("recall") >= recall,
        f"Precision of {precision:.0%} or more": lambda counts: counts.tp * (counts.rate("precision") >= precision),
        "Least cost": lambda counts: -cost(known, counts),
    }
    now = rows.counts(rows.positive)
    choices = {"Current predictions": ({"Threshold": Cell(""), **outcome(now)}, now)}
    choices |= {goal: best_threshold(rows, rows.positive, merit) for goal, merit in goals.items()}
    return [
        {"Goal": Cell(goal), **cells, "Cost": Cell(count(cost(known, counts)))}
        for goal, (cells, counts) in choices.items()
    ]


@oracle("scores", "Label", "F1 now")
def thresholds_of_labels(known, table):
    rows = known.rows
    return [
        {"Label": Cell(label)}
        | best_threshold(rows, label, lambda counts: counts.rate("f1"))[0]
        | {"F1 now": Cell(shown(rows.counts(label).rate("f1")))}
        for label in sorted(shown_classes(rows), key=rows.labels.index)
    ]


@oracle("scores", "Label", "Cost now")
def cheapest_thresholds_of_labels(known, table):
    rows, records = known.rows, []
    for label in rows.labels:
        cells, counts = best_threshold(rows, label, lambda counts: -cost(known, counts))
        costs = {"Cost": cost(known, counts), "Cost now": cost(known, rows.counts(label))}
        records.append({"Label": Cell(label), **cells, **{name: Cell(count(value)) for name, value in costs.items()}})
    return records


# Groups


def is_judged(known, group):
    return len(group.truth) >= known.options.get("min_group", 30)


def partitions(rows):
    return [columns for size in range(len(rows.by)) for columns in combinations(rows.by, size + 1)]


def groups_under(known, table, every=False):
    """Of many groups, the least accurate are shown at first, and those that set a gap."""
    groups = known.rows.groups([column for column in known.rows.by if column in table.place.heading.split()])
    if every or len(groups) <= MOST_SHOWN:
        return groups
    return {name: groups[name] for name in first_groups(groups, [row[0].text.partition(":")[0] for row in table.rows])}


def group_cell(known, name, group):
    return Cell(name, "" if is_judged(known, group) else "too small to judge")


def selection(known, group, peers, label):
    highest = max(peer.counts(label).rate("selection rate") for peer in peers.values() if is_judged(known, peer))
    ratio = Figure(group.counts(label).rate("selection rate") / highest)
    return estimates(group, ["Selection rate"], label) | {"Impact ratio": estimate(ratio)}


@oracle("groups", "Group", "Rows")
def groups_overview(known, table):
    groups, positive = groups_under(known, table, "The results file" in table.place.caption), known.rows.positive

    def figures(group):
        name = positive or max(group.labels, key=group.support)
        base_rate = {"Base rate": Cell(share(group.support(name) / len(group.truth)), "" if positive else name)}
        if positive:
            rates = estimates(group, ["Recall", "False positive rate"], positive) | estimates(group, ["Accuracy"])
            return base_rate | rates | selection(known, group, groups, positive)
        return base_rate | estimates(
            group, ["Exact match", "Macro F1", "Micro F1"] if group.multilabel else ["Accuracy", "Macro F1"]
        )

    return [
        {"Group": group_cell(known, name, group), "Rows": Cell(count(len(group.truth))), **figures(group)}
        for name, group in groups.items()
    ]


@oracle("groups", "Group", "TP")
def group_details_of_one_class(known, table):
    return [
        {"Group": group_cell(known, name, group)}
        | count_cells(group.counts(group.positive))
        | estimates(group, ["F1", *ERROR_RATES[1:]], group.positive)
        for name, group in groups_under(known, table).items()
    ]


@oracle("groups", "Group and class")
def group_details_of_each_class(known, table):
    groups = groups_under(known, table)
    return [
        {"Group and class": Cell(f"{name}: {label}", sentence("TP {}, FP {}, FN {}, TN {}", *map(count, counts[:4])))}
        | {"Base rate": Cell(share(group.support(label) / len(group.truth)))}
        | estimates(group, ERROR_RATES, label)
        | selection(known, group, groups, label)
        for name, group in groups.items()
        for label in group.labels
        for counts in [group.counts(label)]
    ]


GAP_RATES = {
    "Equal opportunity": "recall",
    "Predictive equality": "false positive rate",
    "Demographic parity": "selection rate",
}


def sides_of(group, measure, label):
    """The events for and against a measure's rate."""
    if measure in ("Accuracy", "Exact match", "Adjusted accuracy"):
        return group.right.sum(), (~group.right).sum()
    rate = GAP_RATES.get(measure) or measure.removeprefix("Adjusted ")
    return tuple(np.sum([group.counts(one).sides(rate) for one in ([label] if label else group.labels)], axis=0))


def expected_of(rows, group, measure, label):
    """The group's rate if each of its rows fared as the rows with the same truth do overall."""
    if not measure.startswith("Adjusted"):
        return 0
    if "false positive" not in measure:
        true = [one for one in rows.labels if group.support(one)]
        return np.average([rows.counts(one).rate("recall") for one in true], weights=list(map(group.support, true)))
    columns = [rows.labels.index(label)] if label else slice(None)
    rates = np.array([rows.counts(one).rate("false positive rate") for one in rows.labels])
    alarms, chances = (part[:, columns].sum(axis=1) for part in (rows.is_said & ~rows.is_true, ~rows.is_true * rates))
    _, code, sizes = np.unique(rows.is_true, axis=0, return_inverse=True, return_counts=True)
    stratum = np.where(sizes[code.ravel()] >= 10, code.ravel(), -1 - rows.is_true.sum(axis=1))
    expected = 0
    for true in group.is_true:
        alike = stratum == stratum[(rows.is_true == true).all(axis=1)][0]
        expected += (~true * rates)[columns].sum() * alarms[alike].sum() / max(chances[alike].sum(), 1e-9)
    return expected / (~group.is_true[:, columns]).sum()


def pairs_in(members):
    return len(members) * (len(members) - 1) // 2


def compared(known, groups, measure, label):
    sides = {name: sides_of(group, measure, label) for name, group in groups.items() if is_judged(known, group)}
    return {name: pair for name, pair in sides.items() if sum(pair) >= 10}


def comparisons_made(known):
    rows = known.rows
    watched = [rows.positive] if rows.positive else rows.labels if len(rows.labels) <= 10 else []
    rates = [("Accuracy", None), *((measure, label) for measure in GAP_RATES for label in watched)]
    rates += [("Adjusted recall", None), ("Adjusted false positive rate", None)] * rows.multilabel
    return sum(pairs_in(compared(known, rows.groups(by), *rate)) for by in partitions(rows) for rate in rates)


def lower_limit(first, second, alpha):
    """Newcombe's, for the first rate minus the second."""
    (a, a_low, _), (b, _, b_high) = ((x / (x + y), *binomial_limits(x, y, alpha)) for x, y in (first, second))
    return a - b - np.hypot(a - a_low, b_high - b)


def beyond_chance(is_real, holds_zero):
    return Cell("yes") if is_real else Cell("no") if holds_zero else Cell("unproven", "among so many tests")


@oracle("groups", "Measure")
def gaps(known, table):
    """Each row names its rate and its pair. That pair must be the widest, unless the row says which it is."""
    rows, groups, tests, records = known.rows, groups_under(known, table, every=True), comparisons_made(known), []
    for printed in table.records:
        (measure, _, pair), remarks = printed["Measure"].text.partition(", "), printed["Measure"].detail
        label = remarks.split("; ")[0].partition(" for ")[2] or None
        sides = compared(known, groups, measure, label)
        values = {name: good / (good + bad) for name, (good, bad) in sides.items()}
        expected = {name: expected_of(rows, groups[name], measure, label) for name in sides}
        net = {name: values[name] - expected[name] for name in sides}
        high, low = (printed[end].detail.partition(" (expected")[0] for end in ("Highest", "Lowest"))
        is_widest = not pair
        assert not is_widest or net[high] - net[low] == pytest.approx(np.ptp(list(net.values())))

        def at_least(a, b, alpha, sides=sides, expected=expected):
            return lower_limit(sides[a], sides[b], alpha) - expected[a] + expected[b]

        pairs = permutations(sides, 2) if is_widest else [(high, low)]
        limits = max(at_least(high, low, 0.05 / pairs_in(sides)), 0), max(-at_least(b, a, 0.05) for a, b in pairs)
        answer = beyond_chance(at_least(high, low, 0.05 / tests) > 0, limits[0] == 0)
        if rows.multilabel and not label and "Adjusted" in measure:
            # The labels of one row are not independent, so this oracle has no interval for them all together.
            limits, answer = None, printed["Beyond chance"]
        is_adjusted = round(expected[high], 3) != round(expected[low], 3)
        figures = [round(values[end] + 1e-9, 3) - round(expected[end], 3) for end in (high, low)]
        gap = figures[0] - figures[1]
        records.append(
            {
                "Measure": printed["Measure"],
                **{
                    end: Cell(share(values[name]), f"{name} (expected {expected[name]:.1%})" if is_adjusted else name)
                    for end, name in (("Highest", high), ("Lowest", low))
                },
                "Gap": Cell(shown(gap, " points"), interval_of(Figure(gap, True, limits), " points")),
                "Beyond chance": answer,
            }
        )
    of_classes = GAP_RATES if rows.positive or len(rows.labels) <= 10 else ()
    assert {record["Measure"].text for record in records} >= {accuracy_name(rows), *of_classes}
    return records


# Models and requirements


def accuracy_name(rows):
    return "Exact match" if rows.multilabel else "Accuracy"


@oracle("comparison", caption="side by side")
def side_by_side(known, table):
    rows = known.rows
    names = [accuracy_name(rows), *own(rows, "Recall", "Precision", "F1"), "Macro F1"]
    names += ["Micro F1" if rows.multilabel else "Cohen's kappa", "ROC AUC", *average_precision(rows), "Log loss"]
    names += ["Quadratic kappa"] * ("ordinal" in known.options)
    records = [
        {"Metric": Cell(name), **{title: estimate(model.figure(name)) for title, model in known.models.items()}}
        for name in names
    ]
    if has_costs(known):
        costs = {title: Cell(f"{cost_of(known, model):,g}") for title, model in known.models.items()}
        records.append({"Metric": Cell("Cost of the errors"), **costs})
    return records


def has_costs(known):
    return len(known.rows.labels) == 2 and bool(known.options.keys() & {"miss_cost", "alarm_cost"})


def cost_of(known, model):
    counts = model.counts(model.positive)
    return known.options.get("miss_cost", 1) * counts.fn + known.options.get("alarm_cost", 1) * counts.fp


def pair_under(known, table):
    new, old = table.place.heading.split(" against ") if len(known.models) > 2 else reversed(known.models)
    return known.models[old], known.models[new]


def change(old, new, name, label=None):
    before, after = old.figure(name, label), new.figure(name, label)
    difference, unit = after.value - before.value, " points" * after.is_share
    return difference, Cell(shown(difference, unit, signed=True), interval_of(Figure(difference), unit))


@oracle("comparison", caption="Paired differences")
def paired_differences(known, table):
    old, new = pair_under(known, table)
    names = [accuracy_name(new), "Macro F1", *["Micro F1"] * new.multilabel, *own(new, "F1")]
    names += [*own(new, "Recall", "Specificity") * (len(new.labels) == 2), "ROC AUC", *average_precision(new)]
    names += ["Log loss", "Brier score", *["Quadratic kappa"] * ("ordinal" in known.options)]
    cells = {name: change(old, new, name)[1] for name in names}
    if has_costs(known):
        cost = (cost_of(known, new) - cost_of(known, old)) / len(new.truth)
        cells["Cost per row"] = Cell(shown(cost, "", signed=True), interval_of(Figure(cost), ""))
    return [
        {"Metric": Cell(name), "Change": Cell(cell.text), "95% interval": Cell(cell.detail)}
        for name, cell in cells.items()
    ]


def judged_loss(difference, printed, comparisons):
    """No outside method gives the paired interval, so the printed one is widened by Bonferroni's rule."""
    change = printed["Change"]
    high = number(change.detail.split(" to ")[1] + " points" * change.text.endswith("points"))
    margin = (high - difference) * norm.isf(0.025 / comparisons) / norm.isf(0.025)
    is_close_call = abs(difference + margin) < 0.03 * margin
    return beyond_chance(
        printed["Beyond chance"].text == "yes" if is_close_call else difference + margin < 0, high >= 0
    )


@oracle("comparison", caption="The largest losses")
def losses(known, table):
    old, new = pair_under(known, table)
    classes, groups = {label: change(old, new, "F1", label) for label in new.labels}, {}
    for columns in partitions(new):
        for (values, before), after in zip(old.groups(columns).items(), new.groups(columns).values(), strict=True):
            if is_judged(known, after):
                name = ", ".join(map("{} = {}".format, columns, values.split(" · ")))
                groups[name] = change(before, after, "Accuracy")
    printed, records = {record["Class or group"].text: record for record in table.records}, []
    for metric, changes in (("F1", classes), (accuracy_name(new).lower(), groups)):
        lost = [
            {
                "Class or group": Cell(name),
                "Metric": Cell(metric),
                "Change": cell,
                "Beyond chance": judged_loss(difference, printed[name], (len(known.models) - 1) * len(changes)),
            }
            for name, (difference, cell) in sorted(changes.items(), key=lambda item: item[1][0])
            if difference < 0
        ]
        records += sorted(lost, key=lambda record: record["Beyond chance"].text != "yes")
    return records


@oracle("requirements", "Requirement")
def requirements(known, table):
    rows, records = known.rows, []
    for rule in known.options["require"]:
        metric, label, column, sign, bound = re.fullmatch(r"(\w+)(?:\[(.+)\])?(?:@(\w+))?([<>])=(.+)", rule).groups()
        name, direction = metric.replace("_", " "), 1 if sign == ">" else -1
        groups = {f" in {column} = {value}": group for value, group in rows.groups([column]).items()} if column else {}
        figures = {
            name + f" for {one}" * bool(one) + where: group.figure(name, one)
            for where, group in (groups or {"": rows}).items()
            for one in (rows.labels if label == "*" else [label])
            if is_judged(known, group)
        }
        margins = {subject: direction * (figure.value - float(bound)) for subject, figure in figures.items()}
        weakest, failed = min(margins, key=margins.get), sum(1 for margin in margins.values() if margin < 0)
        certain = all(direction * (end - float(bound)) >= 0 for figure in figures.values() for end in figure.limits)
        status, several = "not met" if failed else "met" if certain else "met but uncertain", len(figures) > 1
        records.append(
            {
                "Requirement": Cell(rule),
                "Status": Cell(status, f"{failed} of {len(figures)} fail" * (several and failed > 0)),
                "Figure": Cell(weakest, f"the weakest of {len(figures)}" * several),
                "Value": estimate(figures[weakest]),
            }
        )
    return records


# The tables that each page must have, and how many of each.

ALWAYS = {headline: 1, per_class: 1, rates: 1, other_overall_figures: 1}
CLASSES = ALWAYS | {steps: 1, heatmap: 1}
RANKED = {score_metrics: 1, ranking_by_class: 1}
LABEL_SETS = ALWAYS | RANKED | {swaps: 1, thresholds_of_labels: 1}
GROUPED = {groups_overview: 1, gaps: 1, group_details_of_each_class: 1}
COMPARED = {side_by_side: 1, paired_differences: 1, losses: 1}
TABLES = {
    "binary": CLASSES
    | COMPARED
    | {requirements: 1, prevalence: 1, score_metrics: 1, thresholds_of_one_class: 1}
    | {groups_overview: 3, gaps: 3, group_details_of_one_class: 3},
    "grades": CLASSES | RANKED | GROUPED | COMPARED | {paired_differences: 2},
    "many classes": CLASSES | RANKED | {confused_pairs: 1, every_class: 1, groups_overview: 2, gaps: 1},
    "label sets": LABEL_SETS | GROUPED | COMPARED | {label_grid: 5},
    "many labels": LABEL_SETS | {label_grid: 8, every_class: 1},
    "costed labels": LABEL_SETS | {label_grid: 6, cheapest_thresholds_of_labels: 1},
    "untidy": CLASSES,
    "scenario": CLASSES | {prevalence: 1},
}
EVERY_TABLE = [pytest.param(name, kind, id=f"{name}-{kind.__name__}") for name in KNOWN for kind in TABLES[name]]


def assert_table(table, expected):
    assert table.header == list(expected[0])
    assert table.banner == "Predicted" * ("True" in table.header)
    assert [row[0].text for row in table.rows] == [record[table.header[0]].text for record in expected]
    for printed, record in zip(table.records, expected, strict=True):
        assert printed == record, (table.place, printed[table.header[0]].text)


def tables_of(page, kind):
    return [table for table in page.tables if ORACLES[kind](table)]


@pytest.mark.parametrize(("name", "kind"), EVERY_TABLE)
def test_a_table_shows_what_its_headers_say(name, kind):
    tables = tables_of(KNOWN[name].page, kind)
    assert len(tables) == TABLES[name][kind]
    for table in tables:
        assert_table(table, kind(KNOWN[name], table))


@pytest.mark.parametrize("name", ["binary", "many labels"])
def test_the_tables_of_a_model_card(name):
    known = KNOWN[name]
    known.report.card("README.md", dataset="trial")
    card = Path("README.md").read_text(encoding="utf-8").partition("<!-- reportgen:begin")[2].partition("-->")[2]
    tables = Page(MarkdownIt("commonmark").enable("table").render(card)).tables
    expected = [headline(known, None), *([requirements(known, None)] if "require" in known.options else [])]
    for table, records in zip(tables, [*expected, classes_and_averages(known.rows, [], BRIEF)], strict=True):
        assert_table(table, records)


def test_the_grids_of_label_sets_are_of_every_label_or_the_weakest():
    few, many = KNOWN["label sets"], KNOWN["many labels"]
    assert [table.title for table in tables_of(few.page, label_grid)] == few.rows.labels
    assert [table.title for table in tables_of(many.page, label_grid)] == many.rows.weakest_first[:8]


@pytest.mark.parametrize("name", ["grades", "untidy"])
def test_a_heatmap_is_shaded_by_each_cell_s_share_of_its_row(name):
    (table,), matrix = tables_of(KNOWN[name].page, heatmap), KNOWN[name].rows.confusion
    for true, said in np.argwhere(matrix):
        kind, strength = table.shades[true][said]
        assert kind == ("right" if true == said else "wrong")
        assert strength == pytest.approx(0.07 + 0.93 * matrix[true, said] / matrix[true].sum(), abs=0.0051)


def test_letters_tie_the_columns_of_a_heatmap_to_rows_with_long_names():
    names = [f"a rather long name, number {at}" for at in range(3)]
    (table,) = tables_of(Page.of(from_matrix([[9, 1, 2], [3, 8, 4], [5, 6, 7]], names)), heatmap)
    rows = [*map("{}: {}".format, "ABC", names), "Total"]
    counts = [[9, 1, 2, 12], [3, 8, 4, 15], [5, 6, 7, 18], [17, 15, 13, 45]]
    assert_table(table, grid(rows, [*"ABC", "Total"], counts))


def test_without_a_false_alarm_the_projections_take_the_lowest_specificity_that_the_data_allows():
    (table,) = tables_of(Page.of(from_matrix([[700, 0], [120, 180]], ["no", "yes"])), prevalence)
    alarms = 1 - binomial_limits(700, 0)[0]
    expected = [share(0.6 * rate / (0.6 * rate + alarms * (1 - rate))) for rate in (0.5, 0.1, 0.01, 0.001)]
    assert [record["Precision"].text for record in table.records] == expected


@pytest.mark.parametrize("name", KNOWN)
def test_no_two_rows_of_a_table_have_the_same_name(name):
    for table in KNOWN[name].page.tables:
        is_of_pairs = oracles_of(table) in ([confused_pairs], [swaps])
        names = [tuple(cell.text for cell in row[: 1 + is_of_pairs]) for row in table.rows]
        assert len(set(names)) == len(names), table.place


def test_some_labels_are_cheapest_with_a_threshold_and_some_with_nothing_flagged():
    (table,) = tables_of(KNOWN["costed labels"].page, cheapest_thresholds_of_labels)
    assert {record["Threshold"].text == "flag nothing" for record in table.records} == {True, False}


@cache
def checked_columns(kind):
    pages = [known.page for name, known in KNOWN.items() if kind in TABLES[name]]
    return {column for page in pages for table in tables_of(page, kind) for column in table.header}


def unchecked(page, kinds=ORACLES):
    """The tables that no oracle reads, and the columns that none compares on any known page."""
    found = []
    for table in page.tables:
        covering = [kind for kind in oracles_of(table) if kind in kinds]
        if len(covering) != 1:
            found.append(table.place.caption)
        # These two name their columns after the data. Without groups, the losses have a shorter first header.
        elif covering[0] not in (heatmap, whole_matrix, side_by_side):
            allowed = checked_columns(covering[0]) | ({"Class"} if covering[0] is losses else set())
            found += [column for column in table.header if column not in allowed]
    return found


@pytest.mark.parametrize("name", KNOWN)
def test_every_table_of_a_known_page_is_compared(name):
    assert unchecked(KNOWN[name].page, TABLES[name]) == []


@pytest.mark.parametrize("name", [name for name in CASES if name != "thousand classes"])
def test_no_other_report_has_a_table_or_a_column_without_an_oracle(name):
    assert unchecked(Page.of(case(name))) == []


def test_a_new_table_or_column_is_noticed():
    page = Page.of(KNOWN["scenario"].report)
    tables_of(page, rates)[0].header.append("Lift")
    page.tables.append(replace(page.tables[0], place=page.tables[0].place._replace(section="slices", caption="New.")))
    assert unchecked(page) == ["Lift", "New."]


@pytest.mark.parametrize("name", ["binary", "grades", "many classes", "label sets", "many labels", "untidy"])
def test_no_two_columns_agree_so_a_swap_would_show(name):
    for table in KNOWN[name].page.tables:
        columns = list(zip(*([cell.text for cell in row] for row in table.rows), strict=True))
        assert len(set(columns)) == len(columns), table.place
