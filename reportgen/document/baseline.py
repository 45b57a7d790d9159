"""Then and now: this audit against saved results."""

from reportgen.document.blocks import Block, Cell, Fold, Paragraph, Table
from reportgen.document.tables import beyond_chance
from reportgen.findings.baseline import Moved, conclusion, differences, is_comparable, is_overall, moved
from reportgen.findings.diagnosis import Diagnosis
from reportgen.text import capital, group_name, label
from reportgen.wording.numbers import difference, value
from reportgen.wording.sentences import Sentences

# A longer table is folded, and then lists the losses first.
MOST_OPEN, MOST_ROWS = 12, 600


def baseline_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    baseline = d.results.baseline
    assert baseline is not None
    parts: tuple[list[Moved], ...] = [], [], []
    overall, classes, groups = parts
    order = {group_name(group.by): at for at, group in enumerate(d.model.groups)}
    classes_in_order = {name: at for at, name in enumerate(d.model.classes)}
    for move in baseline.changes:
        (overall if is_overall(d, move) else groups if move.by else classes).append(moved(d, move))
    classes.sort(key=lambda own: classes_in_order[own.change.label or ""])
    groups.sort(key=lambda own: order[group_name(own.by or {})])
    is_tested = is_comparable(d, baseline)
    ways = differences(d, baseline)
    name = d.results.source.options.get("baseline")
    blocks: list[Block] = [
        Paragraph(" ".join(map(say, conclusion(d, baseline)))),
        Paragraph(say.sets_differ(ways) if ways else say.sets_alike()),
        _table(say, say.caption(str(name), baseline.created), None, overall, is_tested),
    ]
    for first, caption, own in ((capital(d.task.noun), say.of_classes(), classes), ("Group", say.of_groups(), groups)):
        if len(own) > MOST_OPEN:
            worst = sorted(own, key=lambda own: (not (own.is_clear and own.loss > 0), -own.loss))[:MOST_ROWS]
            blocks.append(Fold(caption, [_table(say, say.worst_first(len(worst), len(own)), first, worst, is_tested)]))
        elif own:
            blocks.append(_table(say, f"{caption}.", first, own, is_tested))
    lacks_groups = bool(d.model.groups) and not groups
    return [*blocks, Paragraph(say.method(lacks_groups), "aside")]


def _answer(say: Sentences, own: Moved) -> Cell:
    """A "no" would read as an all-clear."""
    change = own.change.estimate
    if not change.value or change.low is None:
        return Cell("")
    return (
        Cell(say.cannot_tell()) if change.at_least <= 0 <= change.at_most else beyond_chance(say, own.is_clear, change)
    )


def _table(say: Sentences, caption: str, first: str | None, moves: list[Moved], is_tested: bool) -> Table:
    rows = []
    for own in moves:
        change = own.change.estimate
        names = [say.named(own.change)]
        if first:
            of_class = [label(own.change.label or ""), own.change.metric.name]
            names = [group_name(own.by), *names] if own.by else of_class
        rows.append(
            [
                *(Cell(capital(name)) for name in names),
                Cell(value(own.before)),
                Cell(value(own.after)),
                Cell(value(own.change)) if change.value is None else Cell(*difference(own.change)),
                _answer(say, own) if is_tested else Cell(say.cannot_tell()),
            ]
        )
    header = [*filter(None, [first]), "Metric", "Baseline", "Now", "Change", "Beyond chance"]
    return Table(caption, header, rows, prose=(1,) if first else ())
