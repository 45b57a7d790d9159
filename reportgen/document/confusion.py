"""What is mistaken for what."""

import math
from collections import defaultdict

from reportgen.document.blocks import Block, Cell, Chart, Figure, Fold, Grid, Heatmap, Marks, Paragraph, Point, Table
from reportgen.document.tables import count_cells
from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import Cell as CountCell
from reportgen.rounding import amount, percent
from reportgen.text import label, printable, shorten
from reportgen.wording.sentences import Sentences

MOST_DRAWN, MOST_IN_EXCERPT, MOST_FOLDED = 12, 8, 20
# The letters that fit beside the verdict, and the fewest that a row's name is cut to.
WIDEST, SHORTEST_NAME = 96, 23
MOST_PAIRS, MOST_IN_WORDS = 10, 3
OVERVIEW_BLOCKS, OVERVIEW_SHADES = 40, 5
NO_PREDICTION, OTHERS = "(none)", "(others)"


def confusion_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    """What the heatmap of the first screen leaves unsaid."""
    errors, classes = _commonest_errors(d), len(d.model.classes)
    if not errors or len(d.classes) <= 2:
        return []
    blocks: list[Block] = [Paragraph(_in_words(say, errors))]
    if _room(d) == classes:
        return blocks
    blocks.append(_pairs_table(d, say, errors))
    if classes <= MOST_FOLDED:
        blocks.append(Fold(say.whole_matrix(), [_heatmap(d, say, list(d.model.classes))]))
    elif len(errors) > MOST_PAIRS:
        blocks.append(_overview(d, say, errors))
    return blocks


def _commonest_errors(d: Diagnosis) -> list[CountCell]:
    return sorted((cell for cell in d.model.confusion if cell[0] != cell[1]), key=lambda cell: -cell[2])


def _in_words(say: Sentences, errors: list[CountCell]) -> str:
    total, top = sum(cell[2] for cell in errors), errors[:MOST_IN_WORDS]
    if top == errors:
        return say.only_confusions(errors)
    if errors[0][2] == errors[-1][2]:
        return say.spread_evenly(total, len(errors))
    return say.commonest_confusions(top, sum(cell[2] for cell in top) / total, total)


def _room(d: Diagnosis) -> int:
    """How many classes the heatmap of the first screen can hold."""
    entries = d.model.classes
    column = max(len(amount(entry.predicted)) for entry in entries.values()) + 0.7
    margins = min(max(map(len, entries)), SHORTEST_NAME) + len(amount(d.total)) + 2
    columns = max(int((WIDEST - margins) / column), 4)
    return len(entries) if len(entries) <= min(columns, MOST_DRAWN) else min(columns - 1, MOST_IN_EXCERPT)


def first_heatmap(d: Diagnosis, say: Sentences) -> Heatmap:
    names, room = list(d.model.classes), _room(d)
    if room < len(names):
        errors = _commonest_errors(d)
        errors = [cell for cell in errors if cell[0] == d.focus.name][:1] + errors[:MOST_IN_EXCERPT]
        involved = dict.fromkeys(name for cell in errors for name in cell[:2] if name is not None)
        names = list(involved or names)[:room]
    return _heatmap(d, say, names)


def _heatmap(d: Diagnosis, say: Sentences, names: list[str]) -> Heatmap:
    are_all = len(names) == len(d.model.classes)
    place = {name: position for position, name in enumerate(names)}
    rows = [*map(printable, names), *([] if are_all else [OTHERS])]
    columns = [*rows, *([NO_PREDICTION] if d.unanswered else [])]
    counts: list[list[float]] = [[0] * len(columns) for _ in rows]
    for true, predicted, count in d.model.confusion:
        counts[place.get(true, len(names))][-1 if predicted is None else place.get(predicted, len(names))] += count
    caption = say.matrix() if are_all else say.excerpt(len(names), len(d.model.classes), d.perfect)
    description = say.matrix_described(sum(entry.tp for entry in d.classes.values()), d.total)
    return Heatmap(caption, description, [Grid("", rows, columns, counts, len(names))])


def _pairs_table(d: Diagnosis, say: Sentences, errors: list[CountCell]) -> Table:
    rows = [
        [
            Cell(label(true)),
            Cell(NO_PREDICTION if predicted is None else label(predicted)),
            *count_cells(count),
            Cell(percent(count / d.model.classes[true].support)),
        ]
        for true, predicted, count in errors[:MOST_PAIRS]
    ]
    return Table(say.pairs(), ["True class", "Predicted", "Count", "Share of the true class"], rows, prose=(1,))


def _overview(d: Diagnosis, say: Sentences, errors: list[CountCell]) -> Figure:
    """The whole matrix's errors, in blocks of neighbouring classes."""
    classes = len(d.model.classes)
    size = math.ceil(classes / OVERVIEW_BLOCKS)
    block = {name: position // size * size for position, name in enumerate(d.model.classes)}
    totals: dict[tuple[int, int], float] = defaultdict(float)
    for true, predicted, count in errors:
        if predicted is not None:
            totals[block[predicted], block[true]] += count
    largest = max(totals.values(), default=1)
    shades: dict[int, list[Point]] = defaultdict(list)
    for (x, y), count in totals.items():
        corners = (x, -y), (min(x + size, classes), -min(y + size, classes))
        shades[math.ceil(OVERVIEW_SHADES * math.sqrt(count / largest))] += corners
    marks = [
        Marks("boxes", points, 1, opacity=round((shade / OVERVIEW_SHADES) ** 1.5, 2))
        for shade, points in sorted(shades.items())
    ]
    names = [shorten(printable(name), 8) for name in d.model.classes]
    across = [(0.0, names[0]), (float(classes // 2), names[classes // 2]), (float(classes), names[-1])]
    chart = Chart("", "Predicted class", across, marks, "True class", [(-at, name) for at, name in reversed(across)])
    return Figure("confusion_map", say.error_map(classes, size, largest), say.error_map_described(classes), [chart])
