"""Which character separates the columns of a text file."""

import re
from collections import Counter
from itertools import pairwise

from reportgen.exceptions import InputError
from reportgen.read.header import SEARCHED_ROWS, find_header, is_blank, is_rule, usual_width
from reportgen.read.quoting import QuoteError, records
from reportgen.read.table import Grid
from reportgen.read.values import looks_numeric
from reportgen.settings import ReadSettings

ONE_COLUMN = "\x1f"
SEPARATORS = "\t;,| "
SNIFFED_ROWS = 300
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def first_rows(lines: list[str], separator: str, most: int | None = SNIFFED_ROWS) -> tuple[Grid, list[int]]:
    """The first rows, and how many lines precede each. Faults are left for the full reading to name."""
    widths = Counter(line.count(separator) + 1 for line in lines if separator in line)
    rows: Grid = []
    starts = [0]
    while starts[-1] < len(lines) and len(rows) != most:
        offset = starts[-1]
        try:
            for row, done in records(lines[offset:], separator, max(widths, key=widths.__getitem__, default=1)):
                line = lines[starts[-1]]
                rows.append([] if is_rule(line) or (not rows and _DECLARED.fullmatch(line)) else row)
                starts.append(offset + done)
                if len(rows) == most:
                    break
        except QuoteError as fault:
            if fault.cause == "long":
                break
            rows.append(lines[starts[-1]].rstrip("\n").split(separator))
            starts.append(starts[-1] + 1)
    return rows, starts


def is_drawn(lines: list[str]) -> bool:
    """Whether the table is drawn with bars and a rule under its header, as by Markdown, psql or Spark's show()."""
    return any(
        "|" in line and is_rule(rule) and line.strip("| \n").count("|") == len(re.findall(r"[-=]+", rule)) - 1
        for line, rule in pairwise(lines[:SEARCHED_ROWS])
    )


def find_separator(lines: list[str], settings: ReadSettings) -> str:
    if settings.separator:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(settings.separator.lower(), settings.separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise InputError(f"--separator takes one ASCII character, 'tab' or 'space', not {settings.separator!r}.")
        return separator
    if lines and (declared := _DECLARED.fullmatch(lines[0])) and declared[1].isascii() and declared[1] != '"':
        return declared[1]
    if is_drawn(lines):
        return "|"
    fits = {
        separator: _fit(lines, separator, settings)
        for separator in SEPARATORS
        if any(separator in line for line in lines)
    }
    best = max(fits, key=fits.__getitem__, default=ONE_COLUMN)
    return best if fits and fits[best][0] else ONE_COLUMN


def _fit(lines: list[str], separator: str, settings: ReadSettings) -> tuple[int, bool, float]:
    """Best is a separator that reveals known column names, then one that gives rows of one width."""
    rows = first_rows(lines, separator)[0]
    if all(map(is_blank, rows)):
        return 0, False, 0
    filled = [row for row in rows if not is_blank(row)]
    numeric = [looks_numeric(cell.strip("[] ")) for cell in filled[-1]]
    if settings.matrix:
        return int(sum(numeric) > 1), separator != " ", sum(numeric)
    header = find_header(rows, settings)
    body = [row for row in rows[header.start - header.named :] if not is_blank(row)]
    width = usual_width(body)
    even = sum(len(row) == width for row in body) / len(body)
    named = header.evidence == 2 and len(header.names) > 1
    if separator == " ":
        # Text is full of spaces, so they come last, and every row but R's short header must agree.
        return int(width > 1 and len(body) * (1 - even) < 1.5 and (named or (even == 1 and all(numeric)))), False, even
    if named:
        return 2, True, even
    may_be_sets = settings.has_sets and not header.evidence and not any(numeric)
    whole_file = len(body) > 0.8 * len(filled) or header.named
    return int(width > 1 and (even >= 0.9 or header.evidence > 0) and whole_file and not may_be_sets), True, even
