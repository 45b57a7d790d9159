"""What holds for every output format."""

import email
import email.policy
import json
import re
from pathlib import Path
from typing import get_args

import nbformat
import pypdf
import pytest
from markdown_it import MarkdownIt

import reportgen
from reportgen.document import blocks
from reportgen.document.build import full_document
from reportgen.render.glyphs import is_common, with_key
from reportgen.render.images import Image
from reportgen.text import plain
from tests.cases import CASES, case
from tests.helpers import AWKWARD_LABELS, SAMPLES, leaked_values, read_html, refused, saved_text, write

FORMATS = ["html", "md", "ipynb", "pdf", "eml"]
MARKDOWN = MarkdownIt("commonmark").enable("table")


def as_html(report, suffix):
    text = saved_text(report, f"r.{suffix}")
    if suffix == "ipynb":
        cells = nbformat.reads(text, 4).cells
        tables = [output.data.get("text/html", "") for cell in cells for output in cell.get("outputs", ())]
        text = "\n\n".join([*(cell.source for cell in cells if cell.cell_type == "markdown"), *tables])
    if suffix == "eml":
        return email.message_from_string(text, policy=email.policy.default).get_body(["html"]).get_content()
    return text if suffix == "html" else MARKDOWN.render(text)


def visible_text(report, suffix):
    if suffix == "pdf":
        return "\n".join(page.extract_text() for page in pypdf.PdfReader(report.save("r.pdf")[0]).pages)
    return read_html(as_html(report, suffix))[0]


def every_block(content):
    for block in content:
        yield block
        yield from every_block(getattr(block, "blocks", ()))


def blocks_of(report):
    return list(every_block(block for section in full_document(report.results).sections for block in section.blocks))


@pytest.mark.filterwarnings("ignore:No installed font")
@pytest.mark.parametrize("suffix", FORMATS)
def test_every_block_type_shows_awkward_labels_literally(suffix):
    report = case("awkward")
    assert {type(block) for block in blocks_of(report)} == set(get_args(blocks.Block))
    text = "".join(visible_text(report, suffix).replace("\u200b", "").split())
    # Mail has no room for 15 classes, and a PDF's text layer orders Arabic by shape.
    labels = {"eml": ["<unk>"], "pdf": AWKWARD_LABELS[2:]}.get(suffix, AWKWARD_LABELS)
    assert [label for label in [*labels, report.results.heading.title] if "".join(label.split()) not in text] == []
    if suffix != "pdf":
        assert not read_html(as_html(report, suffix))[1] & {
            "script",
            "unk",
            "old",
            "g" * (suffix != "html"),
            "em",
            "a" * (suffix != "html"),
        }


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_shows_the_same_figures_and_provenance(suffix):
    report = case("everything")
    text = "".join(visible_text(report, suffix).split())
    source = report.results.source
    expected = [
        "78.7%",
        "74.7–82.3%",
        "0.659",
        "0.859",
        source.inputs[0].sha256,
        reportgen.__version__,
        "--positive fast",
        report.verdict,
    ]
    assert [fact for fact in expected if "".join(fact.split()) not in text] == []
    assert str(SAMPLES) not in text


@pytest.mark.parametrize("suffix", [*FORMATS, "json"])
def test_equal_input_gives_equal_bytes_also_from_saved_results(suffix):
    audits = [reportgen.audit(SAMPLES / "breast_cancer.csv") for _ in range(2)]
    audits.append(reportgen.load(audits[0].save("results.json")[0]))
    first, *others = ([path.read_bytes() for path in report.save(f"r.{suffix}")] for report in audits)
    assert others == [first, first]


@pytest.mark.parametrize("name", CASES)
def test_pages_are_small_and_self_contained(name):
    page = saved_text(case(name), "r.html")
    assert len(page.encode()) < (1_000_000 if name == "thousand classes" else 150_000)
    text, tags = read_html(page)
    assert not tags & {"script", "img", "iframe"}
    assert not re.search(r"[\ufdd0-\ufdef]", text)
    assert leaked_values(page) == []


@pytest.mark.parametrize("name", ["rare", "twenty classes", "thousand classes", "label sets", "one label"])
def test_pdfs_are_tagged_and_nothing_runs_off_the_page(name):
    import pypdfium2

    path = case(name).save("r.pdf")[0]
    reader = pypdf.PdfReader(path)
    assert reader.trailer["/Root"]["/MarkInfo"]["/Marked"]
    assert reader.outline[0].title == "Verdict"
    assert f"2 of {len(reader.pages)}" in reader.pages[1].extract_text()
    for page in pypdfium2.PdfDocument(path):
        text, (width, _) = page.get_textpage(), page.get_size()
        boxes = [text.get_rect(index) for index in range(text.count_rects())]
        assert all(50 < left < right < width - 50 for left, _, right, _ in boxes)


def test_a_pdf_without_a_font_for_a_label_spells_it_out():
    with pytest.warns(UserWarning, match="No installed font"):
        assert "[U+F0000]" in visible_text(reportgen.audit(["\U000f0000", "b"], ["b", "b"]), "pdf")


def test_without_typst_the_message_has_the_install_command(monkeypatch):
    monkeypatch.setattr("reportgen.render.pdf.find_spec", lambda _: None)
    refused("pip install", case("rare").save, "r.pdf")


@pytest.mark.filterwarnings("error:Glyph")
def test_images_never_lack_a_glyph():
    heatmap = [block for block in blocks_of(case("awkward")) if isinstance(block, blocks.Heatmap)][-1]
    assert "Key: [1] 猫, [2] نعم." in plain(with_key(heatmap).caption)
    common = "".join(char for char in map(chr, range(0x3000)) if is_common(char) and char.isprintable())
    chart = blocks.Chart("", common, [(0, "0"), (1, "1")], [], rows=["$a_$"])
    assert Image.of(blocks.Figure("name", "", "", [chart])).png().startswith(b"\x89PNG")


def test_line_breaks_in_labels_stay_on_one_line():
    assert "two↵lines" in visible_text(reportgen.audit(["two\nlines", "b"], ["b", "b"]), "md")


def test_markdown_links_to_images_beside_it():
    written = case("rare").save("out/my report.md")
    links = re.findall(r'<img src="([^"]+)"', MARKDOWN.render(written[0].read_text(encoding="utf-8")))
    assert sorted(Path("out", link.replace("%20", " ")) for link in links) == sorted(written[1:])
    assert len(links) == 4


def test_outputs_hold_no_ids_or_free_text():
    path = write("private/data.csv", "Ward 7 secret list\nid,note,y_true,y_pred\nP-881,has gout,a,a\nP-882,limps,b,a\n")
    text = json.dumps(reportgen.audit(path.absolute(), notes=write("private/n.txt", "Remark").absolute()).to_dict())
    assert "Remark" in text
    assert not re.search("private|secret|P-88|gout|limps", text)


def test_a_house_style_overrides_templates():
    write("house/house.css", "h1 { color: teal }")
    write(
        "house/report.html.j2",
        '{% extends "built-in/report.html.j2" %}{% block footer %}<footer>{{ document.title }}!</footer>{% endblock %}',
    )
    page = saved_text(reportgen.audit([0, 1], [0, 1], templates="house", title="<A>"), "r.html")
    assert "color: teal" in page
    assert "<footer>&lt;A&gt;!</footer>" in page
    write("house/report.html.j2", "{{ nothing }}")
    refused("'nothing' is undefined", reportgen.audit([0, 1], [0, 1], templates="house").save, "r.html")
    refused("not a folder with a template", reportgen.audit, [0, 1], [0, 1], templates="absent")
