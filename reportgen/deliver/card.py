"""The Evaluation section of a model card."""

import re
from pathlib import Path

from reportgen.deliver.front_matter import split_card, with_result
from reportgen.deliver.hub_result import Benchmark, hub_result
from reportgen.deliver.outputs import Files
from reportgen.document.build import card_document
from reportgen.exceptions import InputError
from reportgen.files import reading
from reportgen.render.markdown import MarkdownWriter
from reportgen.results import Results
from reportgen.text import printable

_WARNING = "<!-- Each run of `reportgen card` overwrites what stands between its two markers. -->"
_FENCED = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?\n.*?^ {0,3}\1[`~]*[ \t\r]*$", re.DOTALL | re.MULTILINE)
_ANY_MARKER = re.compile(r"^[ \t]*<!--\s*reportgen\b.*?(?=\r?$)", re.MULTILINE)
_MARKER = re.compile(r"<!-- reportgen:(begin|end) ([\w-]+) -->")
_EVALUATION = re.compile(r"^## Evaluation[ \t\r]*$", re.MULTILINE | re.IGNORECASE)


def stale_files(results: Results, path: Path, benchmark: Benchmark, house: Path | None) -> Files:
    """The new content of the card and of its image, for whichever of them is not up to date."""
    with reading(path):
        old = path.read_bytes() if path.exists() else b""
    if b"\0" in old or path.suffix.lower() not in (".md", ".markdown"):
        raise InputError(
            f"{path.name} is not a Markdown file in UTF-8, so it cannot be a model card. "
            "Name the card, such as README.md."
        )
    # Bytes that are not UTF-8 pass through unchanged.
    card = old.decode(errors="surrogateescape")
    newline = "\r\n" if card.partition("\n")[0].endswith("\r") else "\n"
    title, key = benchmark.title, benchmark.key
    opening, front_matter, closing, body = split_card(card, path.name, newline)
    model = printable(results.heading.model or results.audited.name)
    result, has_section = hub_result(results, benchmark), key in _sections(body, path.name)
    front_matter = with_result(front_matter, model, result, has_section, path.name, newline)

    before, after = _around_section(body, key, path.name, newline)
    # Cards of several models may share a folder.
    prefix = "" if path.stem.upper() == "README" else f"{path.stem}."
    writer = MarkdownWriter(house, lambda _: f"{prefix}evaluation-{key}.png")
    needs_heading = not _EVALUATION.search(_without_code(before))
    section = writer.fill(
        "card.md.j2", document=card_document(results, house), dataset=title, needs_heading=needs_heading
    )
    marked = f"<!-- reportgen:begin {key} -->\n{_WARNING}\n\n{section}<!-- reportgen:end {key} -->".replace(
        "\n", newline
    )
    closing += newline * (not closing.endswith("\n"))
    new = (opening + front_matter + closing + before + marked + after).encode(errors="surrogateescape")
    if key not in _sections(before + marked + after, path.name):
        raise InputError(f"{path.name} has a code fence that is never closed. Close it; the card was not changed.")
    files = {} if new == old else {path: new}
    for name, image in writer.images.items():
        target = path.with_name(name)
        with reading(target):
            if not target.is_file() or image.digest.encode() not in target.read_bytes():
                files[target] = image.png()
    return files


def _without_code(text: str) -> str:
    """The text with fenced code blanked out, at the same length."""
    return _FENCED.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def _sections(body: str, name: str) -> dict[str, tuple[int, int]]:
    """Where each marked section starts and ends."""
    markers = list(_ANY_MARKER.finditer(_without_code(body)))
    parsed = [_MARKER.fullmatch(marker[0].strip()) for marker in markers]
    sections: dict[str, tuple[int, int]] = {}
    for index in range(0, len(markers), 2):
        begin, end = [*parsed[index : index + 2], None][:2]
        if not begin or not end or (begin[1], end[1]) != ("begin", "end") or begin[2] != end[2] or begin[2] in sections:
            raise InputError(
                f"The reportgen markers in {name} are damaged, from {markers[index][0].strip()!r}. "
                "Each section needs one begin and one end marker: restore or delete both. The card was not changed."
            )
        sections[begin[2]] = markers[index].start(), markers[index + 1].end()
    return sections


def _around_section(body: str, key: str, name: str, newline: str) -> tuple[str, str]:
    """The text before and after this data set's section. A new one follows the others, or ends the card's own
    Evaluation.
    """
    sections, visible = _sections(body, name), _without_code(body)
    if key in sections:
        start, end = sections[key]
        return body[:start], body[end:]
    if sections:
        end = max(end for _, end in sections.values())
        return body[:end] + 2 * newline, body[end:]
    heading = _EVALUATION.search(visible)
    following = heading and re.compile(r"^##? ", re.MULTILINE).search(visible, heading.end())
    if following:
        return body[: following.start()], 2 * newline + body[following.start() :]
    return body + newline * (1 + (bool(body) and not body.endswith("\n"))), newline
