"""Lines of delimited text as rows, and whether a quotation mark opens a cell or is part of its text."""

import csv
import re
from collections.abc import Iterator, Sequence

from reportgen.read.values import LONGEST_CELL, looks_numeric

# Files with these separators are often written without any quoting, since text seldom holds them.
SELDOM_QUOTED = "\t|"


class QuoteError(Exception):
    """A quoted cell that starts at `line` is never closed, closed badly, too long, or swallows other rows."""

    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def records(lines: Sequence[str], separator: str, width: int, is_last: bool = True) -> Iterator[tuple[list[str], int]]:
    """Each row, and how many lines are done with it. Unless `is_last`, a row may go on beyond the lines."""
    padding = re.compile(f'" +(?={re.escape(separator)}|$)')
    if separator == " ":
        tidied = [line.strip() + "\n" for line in lines]
    else:
        tidied = [padding.sub('"', line) if '" ' in line else line for line in lines]
    escape = "\\" if separator == "|" and any("\\|" in line for line in lines) else None
    if escape:
        # Markdown writes a bar inside a cell as \|. Any other backslash is text.
        tidied = [
            re.sub(r"\\(?!\|)", r"\\\\", line) if line.startswith("|") else line.replace("\\", "\\\\")
            for line in tidied
        ]
    previous, done = csv.field_size_limit(LONGEST_CELL), 0
    try:
        while done < len(lines):
            start, rest = done, map(tidied.__getitem__, range(done, len(lines)))
            reader = csv.reader(rest, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True)
            may_be_text = separator in SELDOM_QUOTED
            try:
                for row in reader:
                    end = start + reader.line_num
                    if end > done + 1 and _are_rows(lines, done, end, separator, width):
                        if may_be_text:
                            break
                        raise QuoteError(done, "swallows")
                    if may_be_text and len(row) != width and lines[done].count(separator) == width - 1:
                        break
                    done = end
                    yield row, done
                else:
                    return
            except csv.Error as error:
                if "end of data" in str(error) and not is_last:
                    return
                whole = lines[done].endswith("\n") and len(lines[done]) <= LONGEST_CELL
                if not (may_be_text and whole and lines[done].count(separator) == width - 1):
                    raise QuoteError(done, "long" if "field limit" in str(error) else "open") from None
            done += 1
            yield _split(lines[done - 1], separator), done
    finally:
        csv.field_size_limit(previous)


def _split(line: str, separator: str) -> list[str]:
    """A line's cells, with quotation marks as text unless they enclose a whole cell."""
    cells = line.removesuffix("\n").split(separator)
    return [cell[1:-1] if cell.count('"') == 2 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def _are_rows(lines: Sequence[str], start: int, end: int, separator: str, width: int) -> bool:
    """Whether the lines of one quoted cell are each a row like the others, so that the quotes are stray."""
    if width < 2 or any(line.count(separator) != width - 1 for line in lines[start:end]):
        return False
    columns = list(zip(*(_split(line, separator) for line in lines[start:end]), strict=True))
    others = [column for column in columns if not any('"' in cell for cell in column) and any(column[1:])]
    if separator in SELDOM_QUOTED:
        return bool(others)
    # Prose is full of commas, so here the cells must also be like labels: numbers, or few words that recur.
    return end - start > 2 and any(
        all(map(looks_numeric, column)) or (len(set(column)) < len(column) and not any(" " in c for c in column))
        for column in others
    )
