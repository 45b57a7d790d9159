"""Rules decide and templates phrase: what a wording template may hold, and what a house may change."""

import ast
import email
import email.policy
import json
import re
import shutil
from pathlib import Path

import pytest
from jinja2 import nodes
from jinja2.meta import find_undeclared_variables

import reportgen
from reportgen.house import BUILT_IN
from reportgen.wording.findings import COMMON_FACTS
from reportgen.wording.sentences import JINJA, built_in_macros, files_of
from tests.helpers import ROOT, SAMPLES, read_html, refused, saved_text, write

FILES = sorted({path.stem for path in (BUILT_IN / "wording").iterdir()})
SOURCE = [ast.parse(path.read_text(encoding="utf-8")) for path in (ROOT / "reportgen").rglob("*.py")]
RARE = SAMPLES / "rare_disease.csv"
HEADLINE = (
    "{% macro headline_misses(focus) %}Do not ship: {{ focus.counts.fn }} {{ focus.name | label }} missed{% endmacro %}"
)


@pytest.mark.parametrize("file", FILES)
def test_templates_hold_no_arithmetic_and_no_threshold(file):
    tree = JINJA.parse("".join(path.read_text(encoding="utf-8") for path in files_of(BUILT_IN, file)))
    assert [macro.name for macro in tree.find_all(nodes.Macro)] == list(built_in_macros(file))
    assert not list(tree.find_all((nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Pow)))
    for operand in tree.find_all(nodes.Operand):
        assert operand.op in ("eq", "ne")
        # Grammar needs "one" and "both".
        assert all(isinstance(c.value, str) or c.value in (1, 2) for c in [operand.expr] if isinstance(c, nodes.Const))


@pytest.mark.parametrize("file", FILES)
def test_a_macro_uses_no_facts_but_its_own(file):
    macros = built_in_macros(file)
    for name, macro in macros.items():
        used = find_undeclared_variables(JINJA.parse(macro.body))
        assert used - {*COMMON_FACTS, *macros, *built_in_macros("phrases")} <= set(macro.facts), name


def calls():
    """Each macro that the code names, with the number of facts that it passes by position, and the named ones."""
    for call in (node for tree in SOURCE for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if any(isinstance(part, ast.Starred) for part in call.args) or any(not k.arg for k in call.keywords):
            continue
        named, callee = {keyword.arg for keyword in call.keywords}, ast.unparse(call.func)
        if re.fullmatch(r"say\.\w+", callee) and callee != "say.of":
            yield call.func.attr, len(call.args), named
        elif callee in ("said", "found"):
            choice = call.args[2] if len(call.args) == 3 else call.args[0]
            for name in [choice.body, choice.orelse] if isinstance(choice, ast.IfExp) else [choice]:
                if isinstance(name, ast.Constant):
                    yield name.value.replace("-", "_"), 0, named


def test_the_code_passes_the_facts_that_the_macros_take():
    made = list(calls())
    assert len(made) > 200
    for name, positional, named in made:
        takes = [built_in_macros(file)[name].facts for file in FILES if name in built_in_macros(file)]
        assert any(len(facts) >= positional and set(facts[positional:]) == named for facts in takes), name


def test_every_macro_is_used():
    words = {re.sub("-", "_", word) for tree in SOURCE for word in re.findall(r"[\w-]+", ast.unparse(tree))}
    words |= set(re.findall(r"say\.(\w+)", (BUILT_IN / "errors.html.j2").read_text(encoding="utf-8")))
    bodies = [macro.body for file in FILES for macro in built_in_macros(file).values()]
    words |= {name for body in bodies for name in find_undeclared_variables(JINJA.parse(body))}
    assert [name for file in FILES for name in built_in_macros(file) if name not in words] == []


def test_a_house_rewords_the_verdict_everywhere(cli):
    write("house/wording/verdict.j2", HEADLINE + "{% macro quote_f1() %}\nSee {{ lead | value }}.\n{% endmacro %}")
    headline, report = "Do not ship: 50 disease missed", reportgen.audit(RARE, templates="house")
    assert report.verdict.startswith("Accuracy is 99.4%") and ". See 0.625. " in report.verdict
    assert headline in repr(report)
    assert headline in " ".join(read_html(saved_text(report, "r.html"))[0].split())
    assert email.message_from_bytes(report.email().read_bytes(), policy=email.policy.default)["Subject"].endswith(
        headline
    )
    report.card()
    assert "See 0.625." in Path("README.md").read_text(encoding="utf-8")
    assert "See 0.625." in saved_text(report, "r.md") and "See 0.625." in saved_text(report, "r.ipynb")
    assert headline in cli("audit", RARE, "--templates", "house").output
    assert headline not in cli("audit", RARE).output


def test_reworded_findings_are_shown_but_not_saved():
    macro = "{% macro accuracy_misleads(gap) %}Off by {{ gap | points }} for {{ name | label }}.{% endmacro %}"
    write("house/wording/findings.j2", macro)
    report = reportgen.audit(RARE, templates="house")
    assert report.results == reportgen.audit(RARE).results
    loaded = reportgen.load(report.save("r.json")[0], templates="house")
    assert "Off by 36.9 for <bdi>disease</bdi>." in saved_text(loaded, "r.html")
    assert loaded.verify(RARE) == []


def test_a_copy_of_the_wording_changes_nothing_until_it_is_edited():
    shutil.copytree(BUILT_IN / "wording", "house/wording")
    copied = reportgen.audit(RARE, templates="house")
    assert copied.hints == []
    assert saved_text(copied, "a.html") == saved_text(reportgen.audit(RARE), "b.html")
    for path in Path("house/wording").rglob("*.j2"):
        path.write_text(
            path.read_text(encoding="utf-8").replace("Accuracy is", "Accuracy IS").replace("was read", "WAS read"),
            encoding="utf-8",
        )
    edited = reportgen.audit(RARE, templates="house")
    assert edited.verdict.startswith("Accuracy IS 99.4%")
    assert "reading.j2 was not applied" in edited.hints[0]


def test_labels_stay_text_in_a_house_sentence():
    write("house/wording/verdict.j2", "{% macro perfect() %}<b>{{ majority | label }}</b>{% endmacro %}")
    labels = ["{{ 7 * 7 }}  <i>"] * 2 + ["b"]
    assert "&lt;b&gt;<bdi>{{ 7 * 7 }}" in saved_text(reportgen.audit(labels, labels, templates="house"), "r.html")


@pytest.mark.parametrize(
    ("file", "source", "message"),
    [
        ("verdicts.j2", HEADLINE, "Did you mean 'verdict'"),
        ("verdict.j2.txt", HEADLINE, "rewords nothing"),
        ("overall.j2", HEADLINE, "rewords nothing"),
        ("scores.j2", HEADLINE, "It belongs in verdict.j2"),
        ("verdict.j2", HEADLINE + HEADLINE.replace("ship", "use"), "rewords headline_misses twice"),
        ("verdict.j2", "{% set firm = 'Acme' %}" + HEADLINE, "line 1 stands outside a macro"),
        ("verdict.j2", "Just my words", "has no macro"),
        ("verdict.j2", HEADLINE.replace("headline_misses", "headline_miss"), "Did you mean 'headline_misses'"),
        ("verdict.j2", "\n\n{% macro leak() %}{{ oops }{% endmacro %}", "line 3"),
        ("verdict.j2", "{% macro leak() %}never closed", "endmacro"),
        ("verdict.j2", "{% macro leak() %}{{ recall }}{% endmacro %}", "leak uses 'recall'. Its facts are"),
        ("verdict.j2", "{% macro leak() %}{{ lead | shout }}{% endmacro %}", "shout"),
        ("verdict.j2", HEADLINE.replace("counts.fn", "count"), "headline_misses in .* fails"),
        ("verdict.j2", HEADLINE.replace("focus.counts.fn", "focus.name | percent"), "headline_misses in .* fails"),
        ("verdict.j2", "{% macro quote_f1() %}{{ quote_f1() }}{% endmacro %}", "quote_f1 in .* fails"),
    ],
)
def test_a_fault_in_a_house_is_named(file, source, message):
    write(f"house/wording/{file}", source)
    refused(message, lambda: reportgen.audit(RARE, templates="house").save("r.html"))
    assert not Path("r.html").exists()
    saved = reportgen.audit(RARE).save("r.json")[0]
    refused(f"^(?!r.json is incomplete).*{message}", reportgen.load, saved, templates="house")


def test_a_house_may_have_macros_of_its_own_beside_a_copy():
    shutil.copytree(BUILT_IN / "wording", "house/wording")
    own = "{% macro firm(word) %}Acme {{ word }}{% endmacro %}"
    own += "{% macro accuracy_misleads() %}{{ firm('no') }}.{% endmacro %}"
    write("house/wording/findings.j2", own, "utf-8-sig")
    write("house/house.css", "h1 { color: red }", "utf-8-sig")
    content = reportgen.audit(RARE).to_dict()
    content["findings"][0].update(text="As another release put it.", label_positions=[])
    page = saved_text(reportgen.load(write("r.json", json.dumps(content)), templates="house"), "r.html")
    assert "Acme no." in page and "\ufeff" not in page


def test_a_page_template_that_fails_is_named():
    write("house/report.html.j2", "{{ 1 / 0 }}")
    refused("A template in .* does not work", reportgen.audit(RARE, templates="house").save, "r.html")
