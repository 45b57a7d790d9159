"""A row without an answer clears no class."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.pipeline import run_audit
from reportgen.replay import Replay
from tests.helpers import model, read_html, saved_text, value, write
from tests.notebooks import assert_agrees
from tests.oracle import binomial_limits

SCREENING = "truth,pred,count\nhealthy,healthy,490\nhealthy,ill,10\nhealthy,,400\nill,ill,90\nill,healthy,10\n"


def test_specificity_counts_the_unanswered():
    report = reportgen.audit(write("d.csv", SCREENING), require=["specificity>=0.95"])
    ill = model(report).classes["ill"]
    assert (ill.tp, ill.fn, ill.fp, ill.tn, ill.unanswered) == (90, 10, 10, 490, 400)
    specificity = ill.metrics["specificity"]
    assert (specificity.value, specificity.low, specificity.high) == pytest.approx(
        (490 / 900, *binomial_limits(490, 410))
    )
    assert (value(report, "false_positive_rate"), value(report, "npv")) == pytest.approx((10 / 900, 490 / 500))
    assert not report.results.requirements[0].met
    assert_agrees(report.results)


def test_other_prevalences_do_not_take_the_unanswered_for_false_alarms():
    text = read_html(saved_text(reportgen.audit(write("d.csv", SCREENING)), "r.html"))[0]
    assert text.partition("Projected figures")[2].partition("as here")[2].split()[:3] == ["58.0%", "90.0%", "0.900"]


def test_the_first_release_is_repeated_as_it_was():
    results = run_audit(write("d.csv", SCREENING), None, {}, replay=Replay(is_guarded=False)).results
    assert results.audited.metrics["specificity"].value == pytest.approx(890 / 900)
    assert_agrees(results)


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"cluster": "c"}, {"cluster": "c", "weight": "w"}])
def test_specificity_is_the_same_whether_a_row_is_flagged_or_unanswered(options):
    random = np.random.default_rng(0)
    truth, said = random.choice(list("abc"), 300), random.choice([*"abc", ""], 300)
    frame = pd.DataFrame({"truth": truth, "w": random.uniform(0.5, 3, 300), "c": random.integers(40, size=300)})
    frame["site"] = random.choice(["x", "y"], 300)
    options = options | {"by": "site", "require": "specificity[a]@site>=0"}
    report = reportgen.audit(frame.assign(pred=said), **options)
    assert_agrees(report.results)
    for label in "abc":
        flagged = reportgen.audit(frame.assign(pred=np.where(said == "", label, said)), **options)
        for own, other in zip(*([model(one), *model(one).groups] for one in (report, flagged)), strict=True):
            if label in own.classes:
                first, second = (owner.classes[label].metrics["specificity"] for owner in (own, other))
                assert (first.value, first.low, first.high) == pytest.approx(
                    (second.value, second.low, second.high), abs=1e-4
                )


def test_an_unanswered_set_has_every_decision_wrong():
    write("gold.csv", "id,truth\n1,a|b\n2,a\n3,c\n4,b\n")
    data = write("d.csv", "id,pred\n1,a|b\n2,a|c\n4,b\n")
    report = reportgen.audit(data, truth_file="gold.csv", id="id", multilabel=True)
    assert [(entry.tn, entry.unanswered) for entry in model(report).classes.values()] == [(1, 1), (1, 1), (2, 0)]
    assert value(report, "hamming_loss") == pytest.approx(4 / 12)
    assert_agrees(report.results)
