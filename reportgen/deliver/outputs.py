"""The output formats, by file extension. Each loads its libraries only when it is asked for."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from reportgen.deliver.ownership import cells_digest, sealed_pdf, sealed_text
from reportgen.document.blocks import Document
from reportgen.document.build import display_document, full_document, paper_document
from reportgen.exceptions import InputError
from reportgen.results import Results, to_json

Files = dict[Path, bytes]


class Outputs:
    """Renders one audit. The document is built once, however many formats are written."""

    def __init__(self, results: Results, house: Path | None) -> None:
        self.results, self.house = results, house

    @cached_property
    def document(self) -> Document:
        return full_document(self.results, self.house)

    def files(self, path: Path) -> Files:
        check_output(path)
        return FORMATS[path.suffix.lower()](self, path)

    def content(self, name: str) -> bytes:
        return self.files(Path(name))[Path(name)]

    def display(self) -> str:
        from reportgen.render.display import render_display

        return render_display(
            display_document(self.results, self.house), self.content("report.html").decode(), self.house
        )


def _html(outputs: Outputs, path: Path) -> Files:
    from reportgen.render.html import render_html

    return {path: sealed_text(render_html(outputs.document, outputs.house).encode())}


def _notebook(outputs: Outputs, path: Path) -> Files:
    import nbformat

    from reportgen.render.notebook.book import render_notebook

    notebook = render_notebook(outputs.document, outputs.results, outputs.house)
    notebook.metadata["reportgen"] = {"sha256": cells_digest(notebook.cells)}
    return {path: f"{nbformat.writes(notebook)}\n".encode()}


def _markdown(outputs: Outputs, path: Path) -> Files:
    from reportgen.render.markdown import render_markdown

    files = render_markdown(outputs.document, path, outputs.house)
    return files | {path: sealed_text(files[path])}


def _pdf(outputs: Outputs, path: Path) -> Files:
    from reportgen.render.pdf import render_pdf

    document = paper_document(outputs.document, outputs.results, outputs.house)
    return {path: sealed_pdf(render_pdf(document, outputs.results.created, outputs.house))}


def _email(outputs: Outputs, path: Path) -> Files:
    from reportgen.deliver.message import Envelope, build_message, draft_bytes

    return {path: draft_bytes(build_message(outputs.results, outputs.house, Envelope(), outputs.content))}


FORMATS: dict[str, Callable[[Outputs, Path], Files]] = {
    ".html": _html,
    ".htm": _html,
    ".ipynb": _notebook,
    ".md": _markdown,
    ".pdf": _pdf,
    ".eml": _email,
    ".json": lambda outputs, path: {path: to_json(outputs.results)},
}


def check_output(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot tell a format from the name {str(path)!r}. End it in one of {', '.join(FORMATS)}.")
    if path.suffix.lower() == ".pdf":
        from reportgen.render.pdf import require_typst

        require_typst()
