"""The gaps between groups."""

from reportgen.document.blocks import Block, Cell, Fold, Table
from reportgen.document.tables import beyond_chance
from reportgen.document.working import work
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.groups import gap_ends, gap_size
from reportgen.metrics.catalog import IMPACT_RATIO, Metric
from reportgen.metrics.expression import Scope, Symbol
from reportgen.results import POOLED, Gap
from reportgen.rounding import percent
from reportgen.text import capital, label
from reportgen.wording.numbers import difference
from reportgen.wording.sentences import Sentences

# The gap in accuracy is named after the task's own accuracy.
GAP_NAMES = {
    "accuracy": None,
    "demographic_parity": "Demographic parity",
    "equal_opportunity": "Equal opportunity",
    "predictive_equality": "Predictive equality",
    "equalised_odds": "Equalised odds",
}
_HIGHEST = Symbol("highest", "highest rate")
_GAP = Metric("gap", "gap", "", _HIGHEST - Symbol("lowest", "lowest rate"))
_IMPACT = Metric("impact_ratio", "impact ratio", "", Symbol("own", "selection rate") / _HIGHEST, IMPACT_RATIO.undefined)


def short_name(by: dict[str, str]) -> str:
    """A bare number would say nothing, so it keeps its column's name."""
    if POOLED in by.values():
        return POOLED
    return " · ".join(
        f"{column} {value}" if value[:1].isdigit() and " " not in value else value for column, value in by.items()
    )


def gap_table(d: Diagnosis, say: Sentences, gaps: list[Gap]) -> Table:
    rows = []
    for gap_id, name in GAP_NAMES.items():
        if own := [gap for gap in gaps if gap.id == gap_id]:
            gap = max(own, key=lambda gap: (gap.significant, gap.difference.or_zero))
            (highest, lowest), size = gap_ends(d.model, gap), gap_size(d, gap)
            is_larger_of_two = gap_id == "equalised_odds" and d.results.positive
            rows.append(
                [
                    Cell(
                        name or capital(size.metric.name),
                        say.larger_of_two() if is_larger_of_two else say.named(size) if gap.label else "",
                    ),
                    Cell(percent(highest), label(short_name(gap.highest))),
                    Cell(percent(lowest), label(short_name(gap.lowest))),
                    Cell(*difference(size, sign=False)),
                    beyond_chance(say, gap.significant, gap.difference),
                ]
            )
    return Table(say.gaps(), ["Measure", "Highest", "Lowest", "Gap", "Beyond chance"], rows)


def worked_gaps(d: Diagnosis, say: Sentences) -> list[Block]:
    formulas: list[Block] = []
    for gap_id in ("accuracy", "demographic_parity", "equal_opportunity"):
        if own := [gap for gap in d.model.gaps if gap.id == gap_id]:
            gap = max(own, key=lambda gap: gap.difference.or_zero)
            highest, lowest = gap_ends(d.model, gap)
            scope = Scope({"highest": highest, "lowest": lowest, "own": lowest})
            meaning = say.worked_gap(gap_size(d, gap), short_name(gap.highest), short_name(gap.lowest))
            formulas.append(work(say, _GAP, scope, meaning))
            if gap_id == "demographic_parity":
                formulas.append(work(say, _IMPACT, scope, say.worked_ratio(short_name(gap.lowest))))
    return [Fold(say.worked(), formulas)] if formulas else []
