"""Every formula on the page is recomputed from its printed numbers, as a reader with a calculator would."""

import re
from decimal import ROUND_HALF_UP, Decimal, DecimalException
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reportgen
from tests.cases import CASES, case
from tests.helpers import noisy_labels, saved_text

SIGNS = {"×": "*", "−": "-", "+": "+", "(": "(", ")": ")", "=": "", "≈": ""}


def as_python(element):
    parts = [as_python(child) for child in element]
    if element.tag == "mn":
        return f"Decimal('{element.text.replace(',', '').replace('−', '-')}')"
    if element.tag == "mo":
        return SIGNS[element.text]
    shapes = {"mfrac": "(({}) / ({}))", "msup": "({}) ** ({})"}
    return (
        shapes[element.tag].format(*parts)
        if element.tag in shapes
        else {"msqrt": "({}).sqrt()", "mrow": "{}"}[element.tag].format("".join(parts))
    )


def calculated(element):
    return eval(as_python(element), {"Decimal": Decimal})


def recompute(report):
    """The result of each formula on the page, by its name."""
    results = {}
    formulas = re.findall(r'<div class="scroll steps".*?</div>', saved_text(report, "r.html"))
    assert len(formulas) > 10
    for formula in formulas:
        name, _, numbers, *result = ElementTree.fromstring(formula).findall("span/math/mrow")
        if not result:
            with pytest.raises(DecimalException):
                calculated(numbers)
            continue
        exact, printed = calculated(numbers), calculated(result[0])
        assert round(exact, 20).quantize(printed, ROUND_HALF_UP) == printed, formula
        assert result[0][0].text == "≈" or abs(exact - printed) < 1e-12, formula
        results["".join(name.itertext())] = float(printed)
    return results


@pytest.mark.parametrize("name", CASES)
def test_printed_formulas_give_their_printed_results(name):
    printed, metrics = recompute(case(name)), case(name).results.audited.metrics
    for title, metric in {
        "macro F1": "macro_f1",
        "weighted F1": "weighted_f1",
        "κ": "kappa",
        "MCC": "mcc",
        "log loss": "log_loss",
        "linear kappa": "kappa_linear",
        "samples F1": "samples_f1",
    }.items():
        if metric in metrics and metrics[metric].value is not None:
            assert printed[title] == pytest.approx(metrics[metric].value, abs=5.1e-4)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(2, 7), st.sampled_from([None, 1e-7, 1, 1e9]))
def test_random_audits(seed, classes, scale):
    weight = scale and scale * np.random.default_rng(seed).lognormal(size=32)
    assert "macro F1" in recompute(reportgen.audit(*noisy_labels(seed, 32, classes), weight=weight))
