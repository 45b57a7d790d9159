"""The page in a real browser."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pypdf
import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.cases import case
from tests.helpers import needs, write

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
