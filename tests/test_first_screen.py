"""The first screen's pictures in every format, the order of the sections, and the length on paper."""

import email
import email.policy
import re
from pathlib import Path

import numpy as np
import pypdf
import pytest

import reportgen
from reportgen.document.blocks import Bar, Fold, Heatmap, Paragraph
from reportgen.document.build import full_document, paper_document
from reportgen.render.bars import text_bar
from tests.cases import CASES, case
from tests.helpers import SAMPLES, noisy_labels, saved_text
from tests.known import KNOWN
from tests.pages import NUMBER, Page, number
from tests.test_charts import Axis, painted_axes, painted_chart


def figures_of(page):
    (table,) = [table for table in page.tables if table.bars]
    return table


def printed_marks(record):
    """What a row's bar must show, from the row's own text, which `test_printed_tables` holds to the oracle."""
    value = record["Value"].text
    if value == "undefined":
        return {}
    unit = "%" * value.endswith("%")
    limits = re.findall(NUMBER, record["95% interval"].text) if "95% interval" in record else []
    low, high = [limit + unit for limit in limits] or [value, value]
    texts = {"value": value, "low": low, "high": high, "no skill": record.get("No skill", [""])[0]}
    return {name: number(text) for name, text in texts.items() if text}


@pytest.mark.parametrize("name", CASES)
def test_each_bar_stands_where_its_row_says(name):
    table = figures_of(Page.of(case(name)))
    assert table.bars == [pytest.approx(printed_marks(record), abs=0.0008) for record in table.records]


def test_the_painted_bars_are_those_of_the_page():
    table = figures_of(KNOWN["binary"].page)
    chart = painted_chart(next(axes for axes in painted_axes("binary") if not axes.images), None)
    x, rows = Axis(chart.x_ticks, 1), sorted(chart.y_ticks)
    assert [name for _, name in rows] == [row[0].text for row in table.rows]
    for (height, _), bar in zip(rows, table.bars, strict=True):
        own = [mark for mark in chart.marks if mark.pixels[:, 1].mean() == pytest.approx(height)]
        expected = [bar[name] for name in ("low", "high", "value", "no skill", "no skill")]
        assert np.concatenate([x(mark.pixels[:, 0]) for mark in own]) == pytest.approx(expected, abs=x.slack)


@pytest.mark.parametrize(
    ("bar", "drawn"),
    [
        (Bar(0.5, 0.4, 0.65, 0.1), "··│·····━━●━━━·······"),
        (Bar(0.5, 0.4, 0.65, 0.45), "········━┿●━━━·······"),
        (Bar(0.994, 0.992, 0.995, 0.99), "····················Φ"),
        (Bar(0, 0, 0, None), "●····················"),
    ],
)
def test_a_bar_in_characters(bar, drawn):
    assert text_bar(bar) == drawn


def test_the_terminal_and_the_email_have_the_counts_and_the_bars(cli):
    message = email.message_from_bytes(case("rare").email().read_bytes(), policy=email.policy.default)
    texts = [cli("audit", SAMPLES / "rare_disease.csv").output, message.get_body(["plain"]).get_content()]
    for text in texts:
        assert re.search(r"healthy +10 +9,890", text)
        assert re.search(r"Recall for disease +50.0% +40.4–59.6% +0.6% +│·······━━●━━········", text)
    assert "│·······━━●━━········" in message.get_body(["html"]).get_content()


@pytest.mark.parametrize(("lead", "has_bar"), [("mcc", True), ("weighted_f1", True), ("log_loss", False)])
def test_the_metric_that_leads_is_always_shown(lead, has_bar):
    table = figures_of(Page.of(reportgen.audit(SAMPLES / "digits.csv", judge_by=lead)))
    assert table.rows[0][0].text.lower() == lead.replace("_", " ")
    assert bool(table.bars[0]) == has_bar


def test_among_several_models_the_pictures_say_whose_they_are():
    tables = [table for table in Page.of(case("everything")).tables if table.place.section == "verdict"]
    assert [table.place.caption.partition(".")[0] for table in tables] == ["Model logistic"] * 2


@pytest.mark.parametrize("name", CASES)
def test_the_heatmap_is_on_the_first_screen_and_nowhere_else(name):
    sections = full_document(case(name).results).sections
    assert [part.id for part in sections for block in part.blocks if isinstance(block, Heatmap)] == ["verdict"]


def test_a_matrix_too_wide_for_the_first_screen_is_whole_further_down():
    report = reportgen.audit(*noisy_labels(3, 300_000, 12), names=[f"a rather long name, {at}" for at in range(12)])
    sizes = {table.place.section: len(table.rows) for table in Page.of(report).tables if table.shades}
    assert sizes == {"verdict": 8 + 2, "confusion": 12 + 1}


def test_what_was_asked_comes_first():
    order = "verdict requirements comparison accuracy-f1 per-class groups scores prevalence formulas method"
    assert re.findall('<section id="(.*?)"', saved_text(case("everything"), "r.html")) == order.split()


def test_a_card_has_the_headline_and_the_findings_before_any_table():
    case("rare").card("README.md")
    text = Path("README.md").read_text(encoding="utf-8").partition("reportgen:begin")[2]
    assert text.index("> **") < text.index("Limitations") < text.index("| Metric")


def sheets(report):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(report.save("r.pdf")[0]).pages]


@pytest.mark.parametrize(("name", "most"), [("everything", 9), ("thousand classes", 10), ("rare", 5)])
def test_a_pdf_is_short_and_its_first_page_is_the_first_screen(name, most):
    pages = sheets(case(name))
    assert len(pages) <= most
    assert [words for words in ("Confusion matrix", "upright mark", "Macro F1") if words not in pages[0]] == []


def test_the_pdf_of_imagenet_is_short(real):
    pages = sheets(reportgen.audit(real / "imagenet-senet154/gluon_senet154.csv"))
    assert len(pages) <= 10
    assert re.search("Only in the HTML report [^“]*“All 1,000 classes”", " ".join(pages))


@pytest.mark.parametrize("name", CASES)
def test_on_paper_every_folded_part_is_where_its_section_says(name):
    results = case(name).results
    full = full_document(results)
    paper = {section.id: section.blocks for section in paper_document(full, results, None).sections}
    appendix = list(map(id, paper.get("appendix", [])))
    for section in full.sections:
        folds = [block for block in section.blocks if isinstance(block, Fold)]
        assert paper[section.id][: -1 if folds else None] == [block for block in section.blocks if block not in folds]
        for fold in folds:
            pointer = paper[section.id][-1]
            assert isinstance(pointer, Paragraph)
            places = {len(fold.blocks): "In the appendix", 0: "Only in the HTML report"}
            place = places.get(sum(id(block) in appendix for block in fold.blocks), "In part in the appendix")
            assert re.search(f"{place}((?!”\\. ).)*“{re.escape(fold.summary)}”", pointer.text)
