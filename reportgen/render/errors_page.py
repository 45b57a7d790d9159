"""The page of wrong rows."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from reportgen.exceptions import SET_MARK
from reportgen.listing.shortlist import COMMON
from reportgen.listing.wrong_rows import WrongRows
from reportgen.render.environment import Templates
from reportgen.render.errors_table import cell_texts
from reportgen.render.html import inline_html
from reportgen.render.thumbnails import names_an_image, thumbnail
from reportgen.rounding import percent
from reportgen.text import capital, plain, printable, shorten
from reportgen.wording.sentences import Sentences

# A browser slows down beyond this many rows.
MOST_ROWS = 2000
OPEN_RANKED, OPEN_EXAMPLES = 20, 5
# Characters of a cell: those in view, and those that unfold.
OPEN_TEXT, LONGEST_TEXT, SHORT_TEXT = 400, 5000, 40
_FINEST = 1e-4


class Shown(NamedTuple):
    name: str
    start: str
    rest: str
    image: str | None
    is_long: bool


class Entry(NamedTuple):
    row: int
    id: str
    true: str
    predicted: str | None
    true_score: str
    predicted_score: str
    cells: list[Shown]


class Group(NamedTuple):
    """The `entries` after the first `open` ones are folded."""

    title: str
    entries: list[Entry]
    open: int


def summary(found: WrongRows, listed: int) -> list[str]:
    """How many rows are wrong, and which of them are listed."""
    say = Sentences("errors")
    cases = found.confusions["cases"].sum() if found.cases != found.rows else None
    count = say.wrong_rows(found.wrong, found.rows, found.model, cases, found.cases)
    said = [count, say.listed_rows(listed, found.wrong, bool(found.scale))] if found.wrong else [count]
    if listed < found.listed.height:
        return [*said, say.page_is_full(found.listed.height)]
    return [*said, say.more_with_top()] if listed < found.wrong else said


def reading_line(found: WrongRows) -> str:
    roles = (f"{role}: {shorten(what, 120)}" for role, what in found.log.reading_line().items())
    return printable(capital(" · ".join(roles)))


def render_page(found: WrongRows) -> str:
    say = Sentences("errors")
    folders = list(dict.fromkeys([*(path.parent for path in found.paths if path.is_file()), Path()]))
    entries = partial(_entries, found, cache(partial(thumbnail, folders=folders)))
    listed = _for_the_page(found)
    ranked = list(entries(listed)) if found.scale else []
    # Those in view come from all over the data.
    is_folded = pl.col("lot").rank("ordinal").over("rank") > OPEN_EXAMPLES
    examples = (found.examples if found.scale else listed).sort("rank", is_folded, "row")
    groups = [
        Group(_title(found, say, rank), list(entries(rows)), OPEN_EXAMPLES)
        for (rank,), rows in examples.filter(pl.col("rank") < COMMON).partition_by("rank", as_dict=True).items()
    ]
    if rare := list(entries(examples.filter(pl.col("rank") >= COMMON))):
        others = found.confusions.slice(COMMON)
        groups.append(Group(say.rarer_confusions(others.height, others["rows"].sum()), rare, OPEN_EXAMPLES))
    cells = [cell for part in (ranked, *(group.entries for group in groups)) for own in part for cell in own.cells]
    unread = {cell.start for cell in cells if not cell.image and names_an_image(cell.start)}
    headline, *listing = summary(found, listed.height)
    filters = {"inline": lambda text: Markup(inline_html(text)), "plain": plain, "printable": printable}
    return Templates(None, escape_html=True, filters=filters).fill(
        "errors.html.j2",
        say=say,
        found=found,
        headline=headline,
        listing=" ".join(listing),
        reading=reading_line(found),
        ranked=ranked and Group(say.likeliest(), ranked, OPEN_RANKED),
        groups=groups,
        unread_images=len(unread),
        notes=list(dict.fromkeys(map(Sentences("reading"), found.log.notes))),
    )


def _for_the_page(found: WrongRows) -> pl.DataFrame:
    if found.scale or found.listed.height <= MOST_ROWS:
        return found.listed.head(MOST_ROWS)
    # The first rows would all be of the commonest confusion.
    in_turn = found.listed.sort(pl.col("lot").rank("ordinal").over("rank"), "rank")
    return in_turn.head(MOST_ROWS).sort("rank", "row")


def _title(found: WrongRows, say: Sentences, rank: Any) -> str:
    own = found.confusions.row(rank, named=True)
    if found.has_sets:
        missed, added = (text and text.split(SET_MARK) for text in (own["missed"], own["added"]))
        name = say.set_confusion(missed, added)
    else:
        name = say.class_confusion(own["missed"], own["added"])
    return capital(say.confusion_size(name, own["rows"], own["mass"], found.is_weighted))


def _entries(found: WrongRows, image_of: Callable[[str], str | None], rows: pl.DataFrame) -> Iterator[Entry]:
    texts = {key: cell_texts(rows[key]) for key in (*found.id, *found.shown)}
    long = {key for key, cells in texts.items() if any(len(cell) > SHORT_TEXT for cell in cells)}
    is_share = bool(found.scale and found.scale.are_probabilities)

    def score(value: float | None) -> str:
        if value is None or not is_share:
            return "" if value is None else f"score {value:.4g}"
        if min(value, 1 - value) < _FINEST:
            return f"< {percent(_FINEST)}" if value < _FINEST else f"> {percent(1 - _FINEST)}"
        return percent(value)

    for at, row in enumerate(rows.iter_rows(named=True)):
        cells = [_shown(name, texts[key][at], key in long, image_of) for key, name in found.shown.items()]
        yield Entry(
            row["row"],
            "".join(printable(shorten(texts[key][at], OPEN_TEXT)) for key in found.id if key not in found.shown),
            row["true"],
            row["predicted"],
            score(row["of_true"]),
            score(row["of_predicted"]),
            cells,
        )


def _shown(name: str, text: str, is_long: bool, image_of: Callable[[str], str | None]) -> Shown:
    def lines(part: str) -> str:
        return "\n".join(map(printable, part.replace("\r\n", "\n").replace("\t", "    ").split("\n")))

    # A few words are not worth a fold.
    cut = len(text) if len(text) < 1.5 * OPEN_TEXT else text.rfind(" ", OPEN_TEXT // 2, OPEN_TEXT) + 1 or OPEN_TEXT
    rest = text[cut:LONGEST_TEXT] + "…" * (len(text) > LONGEST_TEXT)
    return Shown(name, lines(text[:cut]), lines(rest), image_of(text), is_long)
