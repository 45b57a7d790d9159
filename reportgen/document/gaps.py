"""The gaps between groups."""

from reportgen.document.blocks import Block, Cell, Fold, Table
from reportgen.document.tables import beyond_chance
from reportgen.document.working import work
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.group_gaps import Contrast, Side, clear_gaps, contrast
from reportgen.metrics.catalog import IMPACT_RATIO, Metric
from reportgen.metrics.expression import Scope, Symbol
from reportgen.metrics.rates import ADJUSTED
from reportgen.results import POOLED, Gap
from reportgen.rounding import percent
from reportgen.text import capital, label
from reportgen.wording.numbers import difference
from reportgen.wording.sentences import Sentences

# A gap without a name here is called after its rate. Equalised odds is one of the others, so it has no row.
GAP_NAMES = {
    "equal_opportunity": "Equal opportunity",
    "predictive_equality": "Predictive equality",
    **dict.fromkeys(ADJUSTED),
    "accuracy": None,
    "demographic_parity": "Demographic parity",
}
_HIGHEST, _OWN = Symbol("highest", "highest rate"), Symbol("own", "selection rate")
_GAP = Metric("gap", "gap", "", _HIGHEST - Symbol("lowest", "lowest rate"))
_IMPACT = Metric("impact_ratio", "impact ratio", "", _OWN / _HIGHEST, IMPACT_RATIO.undefined)
_TO_REFERENCE = Metric(
    "impact_ratio", "impact ratio", "", _OWN / Symbol("reference", "reference rate"), _IMPACT.undefined
)


def short_name(by: dict[str, str]) -> str:
    """A bare number would say nothing, so it keeps its column's name."""
    if POOLED in by.values():
        return POOLED
    return " · ".join(
        f"{column} {value}" if value[:1].isdigit() and " " not in value else value for column, value in by.items()
    )


def gap_table(d: Diagnosis, say: Sentences, gaps: list[Gap]) -> Table:
    """Of several classes, each measure shows the one whose gap says most."""
    shown: list[Contrast] = []
    for gap_id in GAP_NAMES:
        if own := [gap for gap in gaps if gap.id == gap_id]:
            gap = max(own, key=lambda gap: (any(g.significant for g in (gap, *gap.further)), gap.difference.or_zero))
            shown += [contrast(d, pair) for pair in (gap, *gap.further)]
    odds = [(gap.metric, gap.label) for gap in gaps if gap.id == "equalised_odds" and gap.label == d.results.positive]
    has_clear_gap = any(own[0].columns == shown[0].columns for own in clear_gaps(d))
    rows = [_row(say, own, odds, has_clear_gap) for own in shown]
    caption = say.gaps(any(gap.id in ADJUSTED for gap in gaps))
    return Table(caption, ["Measure", "Highest", "Lowest", "Gap", "Beyond chance"], rows)


def _row(say: Sentences, own: Contrast, odds: list[tuple[str, str | None]], has_clear_gap: bool) -> list[Cell]:
    gap = own.gap
    name = say.adjusted(own.size) if gap.id in ADJUSTED else GAP_NAMES[gap.id] or capital(own.size.metric.name)
    name = name if gap.pair == "widest" else say.other_pair(name, gap.pair)
    is_odds = gap.pair == "widest" and gap.id not in ADJUSTED and (gap.metric, gap.label) in odds
    answer = beyond_chance(say, gap.significant, gap.difference)
    if gap.significant and own.is_explained and gap.id not in ADJUSTED:
        answer = Cell(answer.text, say.explained(has_clear_gap))

    def end(side: Side) -> Cell:
        group = label(short_name(side.by))
        return Cell(percent(side.rate), say.against_expected(group, side.expected) if own.is_adjusted else group)

    ends = (own.better, own.worse) if own.better.by == gap.highest else (own.worse, own.better)
    subject = [say.named(own.size)] if gap.label else []
    remarks = [*subject, *[say.equalised_odds()] * is_odds]
    return [Cell(name, "; ".join(remarks)), *map(end, ends), Cell(*difference(own.size, sign=False)), answer]


def worked_gaps(d: Diagnosis, say: Sentences, references: dict[str, str]) -> list[Block]:
    formulas: list[Block] = []
    for gap_id in ("accuracy", "demographic_parity", "equal_opportunity"):
        if own := [gap for gap in d.model.gaps if gap.id == gap_id]:
            widest = contrast(d, max(own, key=lambda gap: gap.difference.or_zero))
            high, low = widest.better, widest.worse
            standard, other = (low, high) if low.by.items() <= references.items() else (high, low)
            scope = Scope({"highest": high.rate, "lowest": low.rate, "own": other.rate, "reference": standard.rate})
            meaning = say.worked_gap(widest.size, short_name(high.by), short_name(low.by))
            formulas.append(work(say, _GAP, scope, meaning))
            if gap_id == "demographic_parity":
                ratio = _TO_REFERENCE if standard.by.items() <= references.items() else _IMPACT
                formulas.append(work(say, ratio, scope, say.worked_ratio(short_name(other.by))))
    return [Fold(say.worked(), formulas)] if formulas else []
