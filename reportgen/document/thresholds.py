"""What each choice of threshold costs."""

import math
from collections.abc import Iterator

from reportgen.document.blocks import Block, Cell, Paragraph, Table
from reportgen.document.per_class import shown_classes
from reportgen.document.tables import count_cells, estimate_cells
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.scores import at_threshold, looks_tuned, threshold_advice
from reportgen.metrics.catalog import F1, PRECISION, RECALL
from reportgen.options import NO_COLUMN
from reportgen.results import ClassResult, ScoreResult, Threshold
from reportgen.text import label
from reportgen.wording.numbers import UNDEFINED, number
from reportgen.wording.sentences import Sentences

_HEADER = ["Threshold", "Misses", "False alarms", "Recall", "Precision", "F1"]


def threshold_blocks(d: Diagnosis, say: Sentences, scores: ScoreResult) -> list[Block]:
    first = Paragraph(" ".join(_advice(d, say, scores)))
    if scores.label is None:
        return [first, *_of_each_label(d, say, scores.thresholds)]
    return [first, _of_one_class(d, say, scores.label, scores), Paragraph(say.optimism(may_be_tuned=False))]


def _advice(d: Diagnosis, say: Sentences, scores: ScoreResult) -> Iterator[str]:
    advice, source = threshold_advice(d), d.results.source
    yield say.advice(advice) if advice else say.no_advice()
    threshold = advice.choice.threshold if advice and advice.choice else None
    # Among several classes, one class's threshold does not say what the other rows are.
    if advice and advice.gains and (not d.task.exclusive or (d.positive and threshold is not None)):
        is_named = any(name != NO_COLUMN for name in source.options.get("pred", ()))
        yield say.how_to_apply(threshold, is_named and "confidence" not in source.reading)
    if all(choice.goal != "cost" for choice in scores.thresholds):
        yield say.ask_for_costs()
    if scores.n < d.results.n:
        yield say.unscored()


def _outcome_cells(counts: Threshold) -> list[Cell]:
    values = {metric: at_threshold(metric, counts) for metric in (RECALL, PRECISION, F1)}
    shown = [UNDEFINED if math.isnan(value) else number(metric, value) for metric, value in values.items()]
    return [*count_cells(counts.fn, counts.fp), *map(Cell, shown)]


def _choice_cells(say: Sentences, choice: Threshold) -> list[Cell]:
    return [Cell(say.flag_nothing() if choice.threshold is None else repr(choice.threshold)), *_outcome_cells(choice)]


def _cost_cells(d: Diagnosis, *outcomes: Threshold | ClassResult) -> list[Cell]:
    return count_cells(*(d.results.settings.cost(counts.fn, counts.fp) for counts in outcomes))


def _of_one_class(d: Diagnosis, say: Sentences, name: str, scores: ScoreResult) -> Table:
    choices = scores.thresholds
    now, goals, settings = d.model.classes[name], {choice.goal for choice in choices}, d.results.settings
    current = Threshold("f1", name, None, now.tp, now.fp, now.fn)
    rows = [[Cell(say.current()), Cell(""), *_outcome_cells(current)]]
    rows += [[Cell(say.goal(choice.goal, settings)), *_choice_cells(say, choice)] for choice in choices]
    header, costs = ["Goal", *_HEADER], settings.costs if "cost" in goals else None
    if costs:
        header.append("Cost")
        rows = [[*row, cost] for row, cost in zip(rows, _cost_cells(d, current, *choices), strict=True)]
    is_probability = scores.probabilities and scores.kind == "classes"
    unreached = None if "precision" in goals else settings.target_precision
    return Table(say.goals(name, choices[0].score_for, is_probability, costs, unreached), header, rows)


def _of_each_label(d: Diagnosis, say: Sentences, choices: list[Threshold]) -> list[Block]:
    shown = set(shown_classes(d))
    best, cheapest = ([c for c in choices if c.goal == goal and c.label in shown] for goal in ("f1", "cost"))
    rows = [
        [
            Cell(label(c.label)),
            *_choice_cells(say, c),
            Cell(estimate_cells(d, d.classes[c.label].metrics, ["f1"])[0].text),
        ]
        for c in best
    ]
    blocks: list[Block] = [
        Paragraph(say.optimism(looks_tuned(d, best))),
        Table(say.best_f1(), ["Label", *_HEADER, "F1 now"], rows),
    ]
    if cheapest:
        rows = [
            [Cell(label(c.label)), *_choice_cells(say, c), *_cost_cells(d, c, d.classes[c.label])] for c in cheapest
        ]
        blocks.append(Table(say.least_cost(d.results.settings.costs), ["Label", *_HEADER, "Cost", "Cost now"], rows))
    return blocks
