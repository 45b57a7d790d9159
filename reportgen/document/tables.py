"""Cells and tables that many sections share. Their words are in `wording/tables.j2`."""

from collections.abc import Iterable, Mapping

from reportgen.document.blocks import Cell, Table
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.results import Estimate
from reportgen.rounding import amount
from reportgen.text import capital, shorten, strong
from reportgen.wording.numbers import interval, number, value
from reportgen.wording.sentences import Sentences

LONGEST_CLASS = 24


def estimate_cells(d: Diagnosis, metrics: Mapping[str, Estimate], ids: Iterable[str]) -> list[Cell]:
    """Each value with its interval. A metric that is absent leaves its cell empty."""
    figures = (Measured(d.task.metric(name), metrics[name]) if name in metrics else None for name in ids)
    return [Cell(value(figure), interval(figure)) if figure else Cell("") for figure in figures]


def count_cells(*counts: float) -> list[Cell]:
    return [Cell(amount(count)) for count in counts]


def column_titles(d: Diagnosis, ids: Iterable[str]) -> list[str]:
    return [capital(d.task.metric(name).name) for name in ids]


def beyond_chance(say: Sentences, significant: bool, difference: Estimate) -> Cell:
    """An interval can exclude 0 and still fail the test, which allows for all the comparisons made."""
    say = say.of("tables")
    if significant:
        return Cell(strong(say.yes()))
    return (
        Cell(say.no()) if difference.at_least <= 0 <= difference.at_most else Cell(say.unproven(), say.why_unproven())
    )


def no_skill_score(d: Diagnosis, metric_id: str) -> float | None:
    # Like plain kappa, a weighted one is 0 by chance.
    known_as = "kappa" if d.task.metric(metric_id).interval == "ordinal" else metric_id
    return None if d.one_class else d.model.baselines.get(known_as)


def metric_table(d: Diagnosis, say: Sentences, caption: str, ids: Iterable[str]) -> Table:
    """Those of the overall figures that this audit has, beside their intervals and the scores of no skill."""
    say, rows = say.of("tables"), []
    figures = [d.figure(name) for name in ids if name in d.metrics]
    has_baselines = any(no_skill_score(d, figure.metric.id) is not None for figure in figures)
    for figure in figures:
        metric, baseline = figure.metric, no_skill_score(d, figure.metric.id)
        brief = figure._replace(label=figure.label and shorten(figure.label, LONGEST_CLASS))
        meaning = metric.meaning if metric.higher_is_better else say.lower_is_better(metric.meaning)
        row = [Cell(capital(say.named(brief)), meaning), Cell(value(figure), figure.estimate.reason or "")]
        if d.sampled:
            row.append(Cell(interval(figure)))
        if has_baselines:
            row.append(Cell("") if baseline is None else Cell(number(metric, baseline), _no_skill(d, say, figure)))
        rows.append(row)
    return Table(caption, ["Metric", "Value", *[say.interval_name()] * d.sampled, *["No skill"] * has_baselines], rows)


def _no_skill(d: Diagnosis, say: Sentences, figure: Measured) -> str:
    """What a model without skill does to reach its score."""
    metric = figure.metric
    if metric.id in ("log_loss", "brier"):
        return say.base_rate()
    if metric.top_k:
        return say.largest_classes()
    if not d.task.exclusive:
        own = {"accuracy": say.commonest_set, "hamming_loss": say.each_label_fixed}
        return own.get(metric.id, say.every_label if metric.beta else say.guessing)()
    if metric.id in ("accuracy", "f1"):
        return say.always(shorten(figure.label or d.majority, LONGEST_CLASS))
    return {"recall": say.flagging_at_random, "macro_f1": say.guessing_by_size}.get(metric.id, say.guessing)()
