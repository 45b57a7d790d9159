"""The figures of each group, and the gaps between them."""

from collections import defaultdict

from reportgen.document.blocks import Block, Cell, Figure, Fold, Heading, Paragraph, Table
from reportgen.document.charts import dot_plot
from reportgen.document.tables import (
    beyond_chance,
    column_titles,
    count_cells,
    estimate_cells,
    interval_remark,
)
from reportgen.document.working import work
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.groups import gap_ends, gap_subject, telling_gaps
from reportgen.findings.phrases import UNDEFINED
from reportgen.metrics import catalog
from reportgen.metrics.expression import Scope, Symbol
from reportgen.metrics.gaps import FEWEST_ROWS_FOR_A_RATE
from reportgen.options import FEWEST_NAMED, Options
from reportgen.results import POOLED, Gap, Group
from reportgen.rounding import counted, percent
from reportgen.text import capital, label, listing, printable

MOST_SHOWN, MOST_FOLDED, MOST_CLASS_ROWS = 20, 1000, 200
GAP_NAMES = {
    "accuracy": "Accuracy",
    "demographic_parity": "Demographic parity",
    "equal_opportunity": "Equal opportunity",
    "predictive_equality": "Predictive equality",
    "equalised_odds": "Equalised odds",
}
_ERRORS = [metric.id for metric in catalog.ERROR_RATES]
_SELECTION = ["selection_rate", "impact_ratio"]
_HIGHEST, _LOWEST, _OWN = (
    Symbol("highest", "highest rate"),
    Symbol("lowest", "lowest rate"),
    Symbol("own", "selection rate"),
)
_GAP = catalog.Metric("gap", "gap", "", _HIGHEST - _LOWEST)
_IMPACT = catalog.Metric("impact_ratio", "impact ratio", "", _OWN / _HIGHEST, catalog.IMPACT_RATIO.undefined)


def group_blocks(d: Diagnosis) -> list[Block]:
    partitions: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group in d.model.groups:
        partitions[tuple(group.by)].append(group)
    if not partitions:
        return []
    blocks: list[Block] = [Paragraph(_introduction(d))]
    for columns, groups in partitions.items():
        title = f"By {listing(map(label, columns), 9)}"
        gaps = [gap for gap in d.model.gaps if tuple(gap.highest) == columns]
        if len(columns) > 1:
            title += f" together: {counted(len(groups), 'group')}"
        shown = len(columns) == 1 or any(tuple(gap.highest) == columns for gap in telling_gaps(d.model))
        content = _partition(d, groups, gaps, shown)
        blocks += [Heading(title), *content] if shown else [Fold(title, content)]
    return blocks + _worked(d)


def _introduction(d: Diagnosis) -> str:
    gaps, smallest = d.model.gaps, d.results.source.options.get("min_group", Options.min_group)
    if not gaps or not d.say.sampled:
        outcome = "There are not two groups large enough to compare." if not gaps else "No gap can be tested."
    else:
        allowance = f"after allowing for the {counted(gaps[0].comparisons, 'comparison')} made"
        if any(gap.significant for gap in gaps):
            outcome = f"A gap marked “yes” below is larger than chance explains, {allowance}."
        else:
            outcome = (
                f"No gap is larger than chance explains, {allowance}. The intervals show how large a gap could still "
                "be hiding."
            )
    pooling = f" Groups of fewer than {min(smallest, FEWEST_NAMED)} rows are pooled and not named, for privacy."
    return (
        f"{outcome} Groups of fewer than {smallest:,} rows are not compared, nor rates that rest on fewer than "
        f"{min(smallest, FEWEST_ROWS_FOR_A_RATE)}.{pooling * any(map(_is_pool, d.model.groups))} "
        "These figures describe differences. "
        "They do not show why they arise, or that the model is fair or lawful."
    )


def _plain_values(by: dict[str, str]) -> str:
    """A bare number would say nothing, so it keeps its column's name."""
    if POOLED in by.values():
        return POOLED
    return " · ".join(
        f"{column} {value}" if value[:1].isdigit() and " " not in value else value for column, value in by.items()
    )


def _values(by: dict[str, str]) -> str:
    return label(_plain_values(by))


def _name(group: Group) -> Cell:
    return Cell(_values(group.by), "pooled, not judged" if _is_pool(group) else "too small to judge" * group.too_small)


def _is_pool(group: Group) -> bool:
    return POOLED in group.by.values()


def _partition(d: Diagnosis, groups: list[Group], gaps: list[Gap], unfolded: bool) -> list[Block]:
    shown, which = groups, ""
    if len(groups) > MOST_SHOWN:
        ranked = sorted(groups, key=lambda group: (group.too_small, group.metrics["accuracy"].or_zero))
        shown, which = (
            ranked[:MOST_SHOWN],
            f"The {MOST_SHOWN} least accurate of {len(groups):,} groups, taking first those large enough to judge.",
        )
    blocks: list[Block] = [_overview(d, shown, f"{which}{interval_remark(d.say)}".strip())]
    if unfolded:
        blocks += _figure(d, shown)
    if gaps:
        blocks.append(_gap_table(d, gaps))
    if details := _details(d, shown):
        blocks.append(Fold("Error rates in each group", [details]) if unfolded else details)
    if len(groups) > MOST_SHOWN:
        listed = groups[:MOST_FOLDED]
        table = _overview(d, listed, "The results file (-o results.json) has every figure of every group.")
        summary = f"All {len(groups):,} groups" if len(listed) == len(groups) else f"The first {len(listed):,} groups"
        blocks += [Fold(summary, [table])] if unfolded else [Heading(summary), table]
    return blocks


def _overview(d: Diagnosis, groups: list[Group], caption: str) -> Table:
    positive = d.results.positive
    ids = (
        ["accuracy", "f1", *_SELECTION]
        if positive
        else ["accuracy", "macro_f1", *(["micro_f1"] if d.multilabel else [])]
    )
    rows = []
    for group in groups:
        entry = group.classes[positive] if positive else None
        counts = count_cells(entry.tp, entry.fp, entry.fn, entry.tn) if entry else []
        rows.append([_name(group), *count_cells(group.n), *counts, *estimate_cells(d.say, group.metrics, ids)])
    if positive:
        caption += (
            f" Counts and F1 are for {label(positive)}; the selection rate is the share given that class, and the "
            "impact ratio divides it by the highest among the groups that are compared."
        )
    return Table(
        caption,
        ["Group", "Rows", *(["TP", "FP", "FN", "TN"] if positive else []), *column_titles(d.say, ids)],
        rows,
    )


def _details(d: Diagnosis, groups: list[Group]) -> Table | None:
    if d.results.positive:
        rows = [[_name(group), *estimate_cells(d.say, group.metrics, _ERRORS)] for group in groups]
        caption = f"Error rates for {label(d.results.positive)}."
        if any(cell.text == UNDEFINED for row in rows for cell in row):
            caption += " A rate is undefined where the group has no row that it could be a share of."
        return Table(caption, ["Group", *column_titles(d.say, _ERRORS)], rows)
    if len(groups) * len(d.classes) > MOST_CLASS_ROWS:
        return None
    ids = [*_ERRORS, *_SELECTION]
    rows = [
        [
            Cell(
                f"{_values(group.by)}: {label(name)}",
                f"TP {entry.tp:,.0f}, FP {entry.fp:,.0f}, FN {entry.fn:,.0f}, TN {entry.tn:,.0f}",
            ),
            *estimate_cells(d.say, entry.metrics, ids),
        ]
        for group in groups
        for name, entry in group.classes.items()
    ]
    return Table(
        "Each class against the rest, within each group.",
        ["Group and class", *column_titles(d.say, ids)],
        rows,
    )


def _figure(d: Diagnosis, groups: list[Group]) -> list[Block]:
    ids = [
        name
        for name in (["recall", "false_positive_rate"] if d.results.positive else ["accuracy", "macro_f1"])
        if d.metrics[name].value is not None
    ]
    charts = [
        dot_plot(
            capital(d.say.metric(name).name),
            {printable(_plain_values(group.by)): group.metrics[name] for group in groups},
            d.say.metric(name).percent,
            ("All rows", d.metrics[name].or_zero),
        )
        for name in ids
    ]
    what = capital(listing(d.say.name(name) for name in ids))
    return [
        Figure(
            f"{what} in each group{f', with {d.say.interval_name}s' * d.say.sampled}.",
            f"{what} by group, as dots.",
            charts,
        )
    ]


def _gap_table(d: Diagnosis, gaps: list[Gap]) -> Table:
    rows = []
    for gap_id, name in GAP_NAMES.items():
        gap = max(
            (gap for gap in gaps if gap.id == gap_id),
            key=lambda gap: (gap.significant, gap.difference.or_zero),
            default=None,
        )
        if gap is not None:
            highest, lowest = gap_ends(d.model, gap)
            detail = (
                "the larger of the two above"
                if gap_id == "equalised_odds" and not d.multilabel and d.results.positive
                else gap_subject(d, gap) * bool(gap.label)
            )
            rows.append(
                [
                    Cell(name, detail),
                    Cell(percent(highest.or_zero), _values(gap.highest)),
                    Cell(percent(lowest.or_zero), _values(gap.lowest)),
                    Cell(*d.say.change(gap.metric, gap.difference, sign=False)),
                    beyond_chance(gap.significant, gap.difference),
                ]
            )
    caption = "The largest gap in each measure, among the groups large enough to judge."
    return Table(caption, ["Measure", "Highest", "Lowest", "Gap", "Beyond chance"], rows)


def _worked(d: Diagnosis) -> list[Block]:
    formulas: list[Block] = []
    for gap_id in ("accuracy", "demographic_parity", "equal_opportunity"):
        if gap := max(
            (gap for gap in d.model.gaps if gap.id == gap_id),
            key=lambda gap: gap.difference.or_zero,
            default=None,
        ):
            highest, lowest = (end.or_zero for end in gap_ends(d.model, gap))
            scope = Scope({"highest": highest, "lowest": lowest, "own": lowest})
            formulas.append(
                work(
                    f"{capital(gap_subject(d, gap))}: {_values(gap.highest)} against {_values(gap.lowest)}.",
                    _GAP,
                    scope,
                )
            )
            if gap_id == "demographic_parity":
                formulas.append(work(f"The impact ratio of {_values(gap.lowest)}.", _IMPACT, scope))
    return [Fold("Worked formulas for the widest gaps", formulas)] if formulas else []
