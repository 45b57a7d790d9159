"""The figures by period, and what changed."""

from collections.abc import Callable

from reportgen.document.blocks import Block, Bullets, Cell, Chart, Figure, Fold, Marks, Paragraph, Point, Table
from reportgen.document.charts import share_ticks
from reportgen.document.tables import column_titles, count_cells, estimate_cells
from reportgen.document.time_axis import TimeAxis
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.time import bad_times, error_changes, figure_in, mix_changes, share_in, undated_rows
from reportgen.results import Estimate, Period
from reportgen.rounding import percent
from reportgen.text import capital, plain, shorten
from reportgen.wording.moments import period_name
from reportgen.wording.sentences import Sentences

MOST_OPEN, MOST_DOTS, MOST_CLASSES = 16, 60, 2
Titled = tuple[str, Chart] | None
Reader = Callable[[Period], Estimate | None]


def time_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    periods, errors, mixes = d.model.periods, error_changes(d), mix_changes(d)
    bad = bad_times(d)
    is_one_time = len(periods) == 1 and periods[0].start == periods[0].end
    if d.is_unusable or not d.sampled or is_one_time:
        conclusion = say.one_time(periods[0].start) if is_one_time else say.no_conclusion()
    else:
        conclusion = say.conclusion(errors, mixes, bool(bad))
    points = [*map(say.error_change, errors), *([say.bad_times(bad)] if bad else []), *map(say.mix_change, mixes)]
    blocks: list[Block] = [Paragraph(" ".join([conclusion, *points]).strip())]
    if len(points) > 1:
        blocks = [*([Paragraph(conclusion)] if conclusion else []), Bullets(points)]
    if sum(bool(period.metrics) for period in periods) > 1:
        blocks += _figures(d, say)
    table = _table(d, say)
    blocks.append(table if len(periods) <= MOST_OPEN else Fold(say.every_period(len(periods)), [table]))
    tiny = d.results.settings.smallest_named if any(not period.metrics for period in periods) else None
    return [*blocks, Paragraph(say.caveats(undated_rows(d), tiny, not is_one_time), "aside")]


def _table(d: Diagnosis, say: Sentences) -> Table:
    periods, unit, others = d.model.periods, d.results.period, d.results.models[:-1]
    of_positive = ["recall", "precision"] if d.results.positive else []
    wanted = dict.fromkeys(["accuracy", *of_positive, d.lead_id, d.judge_id, *([] if others else ["roc_auc"])])
    ids = [name for name in wanted if any(name in period.metrics for period in periods)]
    shared = _mixed_classes(d)[:1]
    rows = [
        [
            Cell(period_name(period, unit)),
            *count_cells(period.n),
            *(Cell(percent(share_in(period, label)) if period.classes else "") for label in shared),
            *estimate_cells(d, period.metrics, ids),
            *(cell for model in others for cell in estimate_cells(d, model.periods[at].metrics, ["accuracy"])),
        ]
        for at, period in enumerate(periods)
    ]
    header = [
        say.period_title(unit),
        "Rows",
        *(capital(say.share_of(label)) for label in shared),
        *column_titles(d, ids),
    ]
    header += [say.accuracy_of(model.name) for model in others]
    return Table(say.table(unit, d.results.positive, d.model.name if others else None), header, rows)


def _mixed_classes(d: Diagnosis) -> list[str]:
    return list(dict.fromkeys(change.shift.labels[0] for change in mix_changes(d)))


def _figures(d: Diagnosis, say: Sentences) -> list[Block]:
    """Accuracy and the lead metric, then each recall and each class's share that changed."""

    def of_metric(name: str) -> Titled:
        title, in_percent = say.named(d.figure(name)), d.task.metric(name).percent
        return _chart(d, say, title, lambda period: period.metrics.get(name), d.metrics[name].or_zero, in_percent)

    def of_recall(label: str) -> Titled:
        def read(period: Period) -> Estimate | None:
            return own.estimate if (own := figure_in(d, period, label)) else None

        return _chart(d, say, say.recall_of(label), read, d.model.classes[label].metrics["recall"].or_zero)

    def of_share(label: str) -> Titled:
        def read(period: Period) -> Estimate | None:
            return Estimate(share_in(period, label), None, None) if period.classes else None

        return _chart(d, say, say.share_of(label), read, d.model.classes[label].support / d.total, what="class_mix")

    recalls = list(dict.fromkeys(str(move.after.label) for change in error_changes(d) for move in change.recalls))
    every = [*map(of_metric, dict.fromkeys(["accuracy", d.lead_id])), *map(of_recall, recalls[:MOST_CLASSES])]
    charts = list(filter(None, [*every, *map(of_share, _mixed_classes(d)[:MOST_CLASSES])]))
    figures: list[Block] = []
    for at in range(0, len(charts), 2):
        caption = say.plot(
            [title for title, _ in charts[at : at + 2]],
            d.results.period,
            d.model.name if len(d.results.models) > 1 else None,
        )
        figures.append(
            Figure(
                "periods",
                f"{caption} {say.bars()}" if not at else caption,
                plain(caption),
                [chart for _, chart in charts[at : at + 2]],
            )
        )
    return figures


def _chart(
    d: Diagnosis, say: Sentences, title: str, read: Reader, pooled: float, in_percent: bool = True, what: str = "errors"
) -> Titled:
    periods = d.model.periods
    axis = TimeAxis(periods[0].start, periods[-1].end)
    placed = [(axis.place(p.start, p.end), own) for p in periods if (own := read(p)) and own.value is not None]
    if not placed:
        return None
    dots: list[Point] = [(x, own.or_zero) for x, own in placed]
    ends: list[Point] = [(x, end) for x, own in placed if own.low is not None for end in (own.at_least, own.at_most)]
    shifts = [shift for shift in d.model.changes if shift.what == what and not d.is_unusable]
    stretches = {stretch.start: stretch for shift in shifts for stretch in (shift.before, shift.after)}.values()
    levels: list[Point] = [
        (axis.place(end), own.or_zero)
        for stretch in stretches
        if (own := read(stretch)) and own.value is not None
        for end in (stretch.start, stretch.end)
    ]
    heights, is_dense = [pooled, *(y for _, y in (*dots, *ends, *levels))], len(dots) > MOST_DOTS
    marks = [
        Marks("line", [(0, pooled), (1, pooled)], None, say.all_rows()),
        Marks("segments", ends, opacity=0.2 if is_dense else 0.5),
        Marks("line" if is_dense else "points", dots),
        *(
            Marks("line", levels[at : at + 2], 1, "" if at else say.between_changes())
            for at in range(0, len(levels), 2)
        ),
    ]
    ticks = share_ticks(in_percent, min(heights), max(heights))
    column = shorten(str(d.results.source.options.get("time", "")), 40)
    return title, Chart("", column, axis.ticks, marks, capital(shorten(plain(title), 32)), ticks)
