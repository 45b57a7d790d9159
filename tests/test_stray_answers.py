"""A stray answer is an invalid one, and changes neither the task nor its intervals."""

import numpy as np
import pytest

import reportgen
from tests.helpers import findings, model, refused, saved_text, value


def answers(classes, rows=1000):
    random = np.random.default_rng(0)
    truth = random.choice(classes, rows)
    return truth.tolist(), np.where(random.random(rows) < 0.7, truth, random.choice(classes, rows)).tolist()


@pytest.mark.parametrize(
    ("classes", "strays", "options"),
    [
        (["cat", "dog"], ["junk"], {}),
        (["cat", "dog"], ["junk"], {"labels": "cat,dog"}),
        (["0", "1"], ["-1", "2"], {}),
        (["no", "yes"], ["unsure"] * 300, {}),
        (list("abcde"), ["junk"] * 3, {}),
        (list("12345"), ["99"], {"ordinal": True}),
        ([str(number) for number in range(200)], ["junk"], {}),
    ],
)
def test_the_audit_is_as_with_no_answer_there(classes, strays, options):
    truth, said = answers(classes)
    stray, blank = (
        reportgen.audit(truth, [*first, *said[len(strays) :]], **options) for first in (strays, [None] * len(strays))
    )
    assert (stray.results.labels, stray.results.positive) == (blank.results.labels, blank.results.positive)
    assert (model(stray).metrics, model(stray).invalid_answers) == (model(blank).metrics, len(strays))
    assert "invalid answer" in findings(stray)["missing-predictions"].text
    assert "--labels" in stray.hints[0]


def test_scores_and_groups_are_kept():
    truth, said = answers(["ham", "spam"])
    score = [0.8 if label == "spam" else 0.2 for label in said]
    report = reportgen.audit(
        {"truth": truth, "pred": ["x", *said[1:]], "score": score, "site": ["x", "y"] * 500}, by="site"
    )
    assert (report.results.task, value(report, "roc_auc") > 0.8) == ("binary", True)
    assert [group.by["site"] for group in model(report).groups] == ["x", "y"]


def test_a_stray_label_in_a_set():
    truth, said = ([f"{a}|{b}" for a, b in zip(own, own[::-1], strict=True)] for own in answers(list("abcd")))
    report = reportgen.audit(truth, ["junk", *said[1:]], multilabel=True)
    assert (report.results.labels, model(report).invalid_answers) == (list("abcd"), 1)
    assert "junk" not in saved_text(report, "r.html")


@pytest.mark.parametrize(
    ("classes", "extra", "options"),
    [
        (["cat", "dog"], ["fox"], {"labels": "cat,dog,fox"}),
        (list("abc"), ["d"] * 50, {}),
        (list("1245"), ["3"], {"ordinal": True}),
        ([f"c{number}" for number in range(300)], ["c300"], {}),
    ],
)
def test_what_may_be_a_class_stays_one(classes, extra, options):
    truth, said = answers(classes)
    report = reportgen.audit(truth, [*extra, *said[len(extra) :]], **options)
    assert (extra[0] in report.results.labels, model(report).invalid_answers) == (True, 0)


def test_a_class_with_a_score_column_stays_one():
    truth, said = answers(["cat", "dog"])
    said[0] = "fox"
    scores = {f"p_{label}": [0.8 if own == label else 0.1 for own in said] for label in ("cat", "dog", "fox")}
    assert reportgen.audit({"truth": truth, "pred": said, **scores}).results.labels == ["cat", "dog", "fox"]


def test_another_name_for_a_class_is_not_swallowed():
    truth = ["neg"] * 980 + ["pos"] * 20
    assert "positive" in reportgen.audit(truth, ["neg"] * 985 + ["positive"] * 15).results.labels
    truth, said = answers(["neg", "pos"])
    refused("--map", reportgen.audit, truth, ["junk", *(own.replace("pos", "positive") for own in said[1:])])
