"""Making and running notebooks without a kernel."""

import io
import re
from contextlib import redirect_stdout
from unittest.mock import patch

from reportgen.document.build import full_document
from reportgen.render.notebook.book import render_notebook
from reportgen.render.notebook.running import Session, session

AGREES = re.compile(r"All \d+ figures agree with the report\n")


def code_cells(book):
    return [cell for cell in book.cells if cell.cell_type == "code"]


def cell(book, tag):
    return next(own for own in code_cells(book) if own.metadata.tags == [tag])


def undrawn():
    """Painting the figures takes most of the time."""
    return patch.object(Session, "show", lambda self: None)


def quick_notebook(results):
    with undrawn():
        return render_notebook(full_document(results), results)


def run(book):
    """The names that a run defines, and what it prints."""
    with undrawn(), session() as running, redirect_stdout(io.StringIO()) as printed:
        for own in code_cells(book)[1:]:
            running.run(own.source)
    return running.names, printed.getvalue()


def assert_agrees(results):
    book = quick_notebook(results)
    names, printed = run(book)
    assert AGREES.fullmatch(printed), printed
    return book, names
