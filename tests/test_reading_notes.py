"""The notes on how the input was read, against their sentences."""

import ast
from pathlib import Path

import pytest

import reportgen
from reportgen.wording.sentences import built_in_macros

MACROS = built_in_macros("reading")
NODES = [
    node
    for package in ("read", "layout", "tally", "labels")
    for path in (Path(reportgen.__file__).parent / package).glob("*.py")
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]


def texts_in(nodes):
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_every_sentence_is_named_in_the_code():
    assert MACROS.keys() - texts_in(NODES) == set()


def test_every_note_gives_the_facts_of_its_sentence():
    calls = [node for node in NODES if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "note"]
    assert calls
    for call in calls:
        (chosen,) = call.args
        for name in texts_in([chosen.body, chosen.orelse] if isinstance(chosen, ast.IfExp) else [chosen]):
            assert {fact.arg for fact in call.keywords} == set(MACROS[name].facts), name


@pytest.mark.parametrize(
    ("predicted", "ending"),
    [("Abcdef", "'A' as 'a'."), ("ABCDEF", "'A' as 'a', 'B' as 'b', 'C' as 'c', 'D' as 'd', 'E' as 'e' and so on.")],
)
def test_five_respellings_are_listed(predicted, ending):
    notes = reportgen.audit(list("abcdef"), list(predicted)).results.source.interpretations
    assert notes == [f"Predictions were matched to the truth's spelling: {ending}"]
