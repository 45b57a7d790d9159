"""What the figures assume of ids, grades and swapped labels is done, or said."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import reportgen
from tests.helpers import findings, model, noisy_labels, read_html, refused, saved_text, value


def five_runs(rows=200, name="id"):
    truth, said = noisy_labels(0, rows, 2)
    once = pd.DataFrame({name: range(rows), "truth": truth, "pred": said})
    pd.concat([once] * 5).to_csv("runs.csv", index=False)
    return once


def test_intervals_are_for_the_number_of_ids():
    once = five_runs()
    report = reportgen.audit("runs.csv", id="id")
    own, single = (model(one).metrics["accuracy"] for one in (report, reportgen.audit(once)))
    assert (own.low, own.high) == pytest.approx((single.low, single.high), abs=0.003)
    assert "1,000 rows have only 200 ids" in findings(report)["repeated-ids"].text
    refused("ids that repeat", reportgen.audit, once, id="id")


@pytest.mark.parametrize(("rows", "name"), [(100, "id"), (3000, "id"), (100, "patient_id")])
def test_an_unnamed_id_that_repeats_is_warned_of(rows, name):
    once = five_runs(rows, name)
    found = findings(reportgen.audit("runs.csv"))["repeated-ids"]
    assert (found.severity, f"{4 * rows:,} rows repeat" in found.text) == ("warning", True)
    for quiet in (reportgen.audit(once), reportgen.audit("runs.csv", cluster=name)):
        assert "repeated-ids" not in findings(quiet)


def test_a_site_is_no_case():
    five_runs(name="site_id")
    assert "repeated-ids" not in findings(reportgen.audit("runs.csv"))


@pytest.mark.parametrize(
    ("grades", "options", "scale", "words"),
    [
        ([1, 2, 4, 5], {}, [1, 2, 3, 4, 5], "Grade 3 never occurs, but keeps its place"),
        ([0, 10, 30, 40], {}, [0, 10, 20, 30, 40], "count 10 and 30 as 2 steps apart"),
        ([1, 2, 4, 5], {"labels": "1,2,4,5"}, [1, 2, 4, 5], "No grade between 2 and 4"),
        ([1, 2, 10, 100], {}, [1, 2, 10, 100], "as neighbours"),
        ([10, 20, 30, 40], {}, [10, 20, 30, 40], None),
    ],
)
def test_grades_keep_their_distance_or_the_report_says_so(grades, options, scale, words):
    truth, said = (np.array(grades)[own] for own in noisy_labels(1, 400, 4))
    report = reportgen.audit(truth, said, ordinal=True, **options)
    expected = cohen_kappa_score(truth, said, labels=scale, weights="quadratic")
    assert value(report, "kappa_quadratic") == pytest.approx(expected)
    assert value(report, "macro_f1") == pytest.approx(value(reportgen.audit(truth, said), "macro_f1"))
    assert words in findings(report)["uneven-grades"].text if words else "uneven-grades" not in findings(report)


@pytest.mark.parametrize(("plain", "words"), [(0, "in 30 rows, there are too many"), (5, "leaves out 30 rows")])
def test_rows_with_too_many_errors_to_pair_are_accounted_for(plain, words):
    first, second = ("|".join(f"t{number}" for number in range(start, start + 12)) for start in (0, 12))
    truth, said = [first, second] * 15 + ["t0"] * plain, [second, first] * 15 + ["t1"] * plain
    text = read_html(saved_text(reportgen.audit(truth, said, multilabel=True), "r.html"))[0]
    assert (words in text, "no row has both" in text) == (True, False)
