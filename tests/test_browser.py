"""The page in a real browser."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pypdf
import pytest
from axe_playwright_python.sync_playwright import Axe

import reportgen
from tests.cases import case
from tests.helpers import SAMPLES, from_matrix, needs, noisy_labels, write

OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
@pytest.mark.parametrize("name", ["everything", "awkward", "label sets", "twenty classes"])
def test_no_request_no_sideways_scroll_no_axe_violation(browser, name, width, scheme):
    address = case(name).save("r.html")[0].absolute().as_uri()
    page, requests = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    page.evaluate(OPEN_FOLDS)
    assert requests == [address]
    assert page.evaluate(OVERFLOW) == 0
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    page.close()


@pytest.mark.parametrize("name", ["everything", "twenty classes"])
def test_print_is_complete_and_keeps_its_colours(browser, name):
    page = browser.new_page(viewport={"width": 672, "height": 1000})
    page.goto(case(name).save("r.html")[0].absolute().as_uri())
    page.pdf(path="print.pdf", prefer_css_page_size=True)
    assert "False omission rate" in " ".join(
        " ".join(sheet.extract_text().split()) for sheet in pypdf.PdfReader("print.pdf").pages
    )
    page.emulate_media(media="print")
    assert page.evaluate(OVERFLOW) == 0
    assert page.evaluate("getComputedStyle(document.querySelector('td.right')).printColorAdjust") == "exact"
    page.close()


# For each formula: its lines, its steps, and whether steps that each fit would have to be scrolled to.
LAYOUT = """[...document.querySelectorAll('.formula .scroll')].map(box => {
  const steps = [...box.querySelectorAll('math > mrow')].map(step => step.getBoundingClientRect());
  const lines = 1 + steps.filter((step, at) => at && step.top >= steps[at - 1].bottom - 1).length;
  const [width, widths] = [box.clientWidth, steps.map(step => step.width + 12)];
  const fits = widths.reduce((a, b) => a + b) < width;
  return [lines, fits, Math.max(...widths) < width && box.scrollWidth > width + 1];
})"""


def in_firefox(page, width):
    """Firefox prints the measures as the page loads, and ends once it has taken a screenshot."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    needs(program, "Firefox is not installed")
    script = f"<script>{OPEN_FOLDS}; dump('LAYOUT' + JSON.stringify({LAYOUT}) + '\\n')</script>"
    path = write("firefox.html", re.sub(r"<meta http-equiv.*", "", page.read_text(encoding="utf-8")) + script)
    preferences = {"browser.dom.window.dump.enabled": "true", "network.dns.disabled": "true"}
    write("profile/user.js", "".join(f'user_pref("{name}", {value});' for name, value in preferences.items()))
    options = ["--headless", "--profile", "profile", f"--window-size={width},800", "--screenshot"]
    run = subprocess.run(
        [program, *options, Path("shot.png").absolute(), path.absolute().as_uri()],
        capture_output=True,
        text=True,
        timeout=180,
        env=os.environ | {"HOME": str(Path.cwd())},
    )
    return json.loads(re.search("LAYOUT(.*)", run.stdout)[1])


@pytest.mark.parametrize("width", [1280, 500])
@pytest.mark.parametrize("program", ["Chromium", "Firefox"])
def test_formulas_stay_on_one_line_until_they_must_wrap(browser, program, width):
    path = case("rare").save("r.html")[0]
    if program == "Firefox":
        formulas = in_firefox(path, width)
    else:
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.goto(path.absolute().as_uri())
        page.evaluate(OPEN_FOLDS)
        formulas = page.evaluate(LAYOUT)
        page.close()
    assert {lines for lines, fits, _ in formulas if fits} == {1}
    assert not any(scrolls for *_, scrolls in formulas)
    assert width > 500 or max(lines for lines, *_ in formulas) > 1


def opened(browser, report, width=1280, **options):
    page = browser.new_page(viewport={"width": width, "height": 800}, **options)
    page.goto(report.save("r.html")[0].absolute().as_uri())
    return page


def long_names():
    names = ["no sign of any disease in the biopsy or the follow-up", "invasive ductal carcinoma, with metastasis"]
    return from_matrix([[900, 40], [30, 70]], names)


def large_counts():
    return reportgen.audit(*noisy_labels(3, 300_000, 12), names=[f"a rather long name, {at}" for at in range(12)])


def many_labels():
    random = np.random.default_rng(0)
    truth = random.random((3000, 30)) < 0.1
    said = truth ^ (random.random(truth.shape) < 0.05)
    return reportgen.audit(
        truth * 1, said * 1, names=[f"a fairly long label, {at}" for at in range(30)], multilabel=True
    )


OUT_OF_VIEW = """[...document.querySelectorAll('.headline, #verdict :is(p, figcaption, th, td)')].filter(part => {
  const box = part.getBoundingClientRect(), frame = (part.closest('.scroll') ?? document.body).getBoundingClientRect();
  return box.bottom > innerHeight || box.left < frame.left - 1 || box.right > frame.right + 1;
}).map(part => part.textContent)"""
USUAL = ["rare", "everything", "probabilities", "twenty classes", "thousand classes", "label sets", "scenario"]


@pytest.mark.parametrize("source", [*USUAL, "awkward", long_names, large_counts, many_labels])
def test_the_first_screen_holds_the_verdict_and_both_pictures(browser, source):
    page = opened(browser, source() if callable(source) else case(source))
    assert page.locator("#verdict .heatmap").count() and page.locator("#verdict .bar circle").count()
    assert page.evaluate(OUT_OF_VIEW) == []
    page.close()


def test_many_findings_do_not_push_the_pictures_off_the_first_screen(browser):
    page = opened(browser, case("everything"))
    page.evaluate(
        "const one = document.querySelector('.finding'); for (let i = 20; i--;) one.after(one.cloneNode(true))"
    )
    assert page.evaluate("document.querySelector('.bars').getBoundingClientRect().bottom") < 800
    page.close()


# Scrolls each table to its far corner. Gives how far it went, and the headers and row names that left their place.
SCROLLED = """[...document.querySelectorAll('.scroll:has(> table:only-child)')].map(box => {
  box.scrollTo(1e5, 1e5);
  const frame = box.getBoundingClientRect(), at = selector => box.querySelector(selector).getBoundingClientRect();
  const name = at('tbody:last-child tr:last-child th'), header = at('thead');
  const isLost = name.left < frame.left - 2 || header.top < frame.top - 2;
  return [box.scrollLeft, box.scrollTop, isLost || (box.scrollLeft > 0 && name.width > frame.width / 2)];
})"""


@pytest.mark.parametrize("name", ["twenty classes", "awkward"])
def test_on_a_phone_headers_and_row_names_stay_in_view(browser, name):
    page = opened(browser, case(name), 375)
    page.evaluate(OPEN_FOLDS)
    across, down, lost = zip(*page.evaluate(SCROLLED), strict=True)
    assert max(across) > 100 and max(down) > 0
    assert not any(lost)
    page.close()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_what_the_captions_say_of_colour_is_true_in_either_scheme(browser, scheme):
    page = opened(browser, case("long tail"), color_scheme=scheme)

    def colours(selector):
        read = """parts => parts.map(part => { const style = getComputedStyle(part);
          return [part.tagName == 'path' ? style.fill : style.backgroundColor, +style.opacity] })"""
        found = page.eval_on_selector_all(selector, read)
        return [np.array([*map(float, re.findall(r"[\d.]+", colour)), opacity][:4]) for colour, opacity in found]

    (paper,) = colours("body")
    captions = " ".join(page.locator("figcaption").all_text_contents())
    assert not re.search(r"\b(dark|light|pale|bright|black|white)(e?r|e?st)?\b", captions, re.IGNORECASE)
    assert "blue for right answers" in captions and "Stronger colour means more" in captions
    assert all(blue > green > red for red, green, blue, _ in colours("td.right[style]"))
    assert all(red > green > blue for red, green, blue, _ in colours("td.wrong"))
    # The map's shades are drawn from the fewest errors to the most.
    strengths = [shade[3] * np.linalg.norm(shade[:3] - paper[:3]) for shade in colours("#confusion path[opacity]")]
    assert len(strengths) > 1 and (np.diff(strengths) > 0).all()
    page.close()


def test_a_house_header_footer_and_narrow_page_keep_working(browser):
    write("house/house.css", "body { max-width: 44rem }")
    blocks = (
        "{% block header %}<p>Ours</p>{{ super() }}{% endblock %}{% block footer %}<footer>End</footer>{% endblock %}"
    )
    write("house/report.html.j2", '{% extends "built-in/report.html.j2" %}' + blocks)
    page = opened(browser, reportgen.audit(SAMPLES / "rare_disease.csv", templates="house"))
    lefts = {page.locator(part).first.bounding_box()["x"] for part in ("header p", ".lead", ".bars", "nav", "footer")}
    assert len(lefts) == 1
    page.close()
