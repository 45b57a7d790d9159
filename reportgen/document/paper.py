"""Paper cannot fold. Folded parts go to an appendix of bounded length, and each section says where its own are."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Code, Figure, Fold, Formula, Heading, Heatmap, Paragraph, Section, Table
from reportgen.wording.sentences import Sentences

# A page holds about 55 lines.
LONGEST_FOLD, LONGEST_APPENDIX = 55, 75


def lines(block: Block) -> int:
    """Roughly, on paper."""
    match block:
        case Fold():
            return 2 + sum(map(lines, block.blocks))
        case Table():
            return 4 + sum(1 + any(cell.detail for cell in row) for row in block.rows + block.footer)
        case Heatmap():
            return 5 + sum(len(grid.rows) for grid in block.grids)
        case Figure():
            return 5 + max(len(chart.rows) or 11 for chart in block.charts)
        case Code():
            return 2 + block.text.count("\n")
    return 3


def is_too_long(fold: Fold) -> bool:
    return lines(fold) > LONGEST_FOLD


def _appended(folds: list[Fold]) -> Iterator[Fold]:
    """Figures have the first claim to the room, since working only repeats them. Then the earlier part has."""
    room = LONGEST_APPENDIX
    for fold in sorted(folds, key=lambda fold: all(isinstance(block, Formula | Heading) for block in fold.blocks)):
        if not is_too_long(fold) and lines(fold) <= room:
            room -= lines(fold)
            yield fold


def unfolded(sections: list[Section], say: Sentences) -> list[Section]:
    folds = [[block for block in section.blocks if isinstance(block, Fold)] for section in sections]
    kept = set(map(id, _appended([fold for own in folds for fold in own])))
    printed: list[Section] = []
    appendix: list[Block] = []
    for section, own in zip(sections, folds, strict=True):
        blocks: list[Block] = [block for block in section.blocks if not isinstance(block, Fold)]
        moved, dropped = [fold for fold in own if id(fold) in kept], [fold for fold in own if id(fold) not in kept]
        pointers = [
            where(list(dict.fromkeys(fold.summary for fold in some)))
            for where, some in ((say.in_appendix, moved), (say.not_printed, dropped))
            if some
        ]
        if pointers:
            blocks.append(Paragraph(" ".join(pointers), "aside"))
        printed.append(Section(section.id, section.title, blocks))
        for fold in moved:
            appendix += [Heading(say.appended(_context(section, fold), fold.summary)), *fold.blocks]
    return [*printed, Section("appendix", say.appendix(), appendix)] if appendix else printed


def _context(section: Section, fold: Fold) -> str:
    """Where folds of one title stand under several headings, the heading tells them apart."""
    if sum(isinstance(block, Fold) and block.summary == fold.summary for block in section.blocks) == 1:
        return section.title
    before = section.blocks[: list(map(id, section.blocks)).index(id(fold))]
    return next((block.text for block in reversed(before) if isinstance(block, Heading)), section.title)
