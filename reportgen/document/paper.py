"""Paper cannot fold. Folded parts go to an appendix of bounded length, and each section says where its own are."""

from collections.abc import Callable, Sequence

from reportgen.document.blocks import Block, Code, Figure, Fold, Heading, Heatmap, Paragraph, Section, Table
from reportgen.wording.sentences import Sentences

# A page holds about 55 lines.
LONGEST_FOLD, LONGEST_APPENDIX = 55, 80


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


def _appended(folds: list[Fold]) -> dict[int, list[Block]]:
    """What the appendix has of each fold, by its id. Each one's first table has a claim before any is printed whole."""
    tables = [(fold, [block for block in fold.blocks if isinstance(block, Table)][:1]) for fold in folds]
    claims: list[tuple[Fold, Sequence[Block]]] = [(fold, first) for fold, first in tables if first]
    claims += [(fold, fold.blocks) for fold, _ in sorted(tables, key=lambda pair: not pair[1])]
    kept: dict[int, list[Block]] = {}
    for fold, blocks in claims:
        trial = kept | {id(fold): list(blocks)}
        lengths = {key: lines(Fold("", own)) for key, own in trial.items()}
        if lengths[id(fold)] <= LONGEST_FOLD and sum(lengths.values()) <= LONGEST_APPENDIX:
            kept = trial
    return kept


def _pointer(folds: list[Fold], kept: dict[int, list[Block]], say: Sentences) -> Paragraph:
    titles: dict[Callable[..., str], list[str]] = {say.in_appendix: [], say.partly_in_appendix: [], say.not_printed: []}
    for fold in folds:
        own = kept.get(id(fold))
        where = say.in_appendix if own == fold.blocks else say.partly_in_appendix if own else say.not_printed
        titles[where].append(fold.summary)
    return Paragraph(" ".join(where(list(dict.fromkeys(own))) for where, own in titles.items() if own), "aside")


def unfolded(sections: list[Section], say: Sentences) -> list[Section]:
    folds = [[block for block in section.blocks if isinstance(block, Fold)] for section in sections]
    kept = _appended([fold for own in folds for fold in own])
    printed: list[Section] = []
    appendix: list[Block] = []
    for section, own in zip(sections, folds, strict=True):
        blocks: list[Block] = [block for block in section.blocks if not isinstance(block, Fold)]
        printed.append(Section(section.id, section.title, [*blocks, _pointer(own, kept, say)] if own else blocks))
        for fold in (fold for fold in own if id(fold) in kept):
            appendix += [Heading(say.appended(_context(section, fold), fold.summary)), *kept[id(fold)]]
    return [*printed, Section("appendix", say.appendix(), appendix)] if appendix else printed


def _context(section: Section, fold: Fold) -> str:
    """Where folds of one title stand under several headings, the heading tells them apart."""
    if sum(isinstance(block, Fold) and block.summary == fold.summary for block in section.blocks) == 1:
        return section.title
    before = section.blocks[: list(map(id, section.blocks)).index(id(fold))]
    return next((block.text for block in reversed(before) if isinstance(block, Heading)), section.title)
