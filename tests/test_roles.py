"""A name only proposes a role. The reading is right, or the audit stops with an option that makes it right."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reportgen
from tests.helpers import audit_text, confusion, notes, read_html, refused, saved_text
from tests.tables import Model, after_advice, save, suggested

BINARY, DEPLOYED = Model.random(0), Model.random(1, cut=0.3)
TEXT, TREES = Model.random(2, ["neg", "pos"]), Model.random(3, ["ash", "birch", "cedar"])
NUMBERED = Model.random(4, [0, 1, 2])
NOISE = np.random.default_rng(9)
COIN, SHARES, IDS = NOISE.integers(2, size=120), NOISE.random(120), NOISE.permutation(120) + 1
INDEXED = np.array([2, 0, 1])

READ = {
    "label is the prediction": lambda m=BINARY: (m, {"y_test": m.truth, "label": m.predictions, "score": m.score}),
    "label and confidence": lambda m=TEXT: (m, {"gold": m.truth, "label": m.predictions, "score": m.confidence}),
    "an id named like the truth": lambda m=BINARY: (m, {"obs_id": IDS, "y": m.truth, "pred": m.predictions}),
    "a reference number": lambda m=TREES: (m, {"reference": IDS, "actual": m.truth, "pred": m.predictions}),
    "a flag named like the truth": lambda m=BINARY: (m, {"is_gold": COIN, "y": m.truth, "pred": m.predictions}),
    "a flag named like a prediction": lambda m=TEXT: (
        m,
        {"y_true": m.truth, "pred_ok": m.truth == m.predictions, "pred_svm": m.predictions},
    ),
    "an id named like a prediction": lambda m=BINARY: (m, {"prediction_id": IDS, "label": m.truth, "prob": m.score}),
    "predictions at their own threshold": lambda m=DEPLOYED: (
        m,
        {"predict": m.predictions, **m.columns("p{}"), "label": m.truth},
    ),
    "a decision that follows the score": lambda m=DEPLOYED: (
        m,
        {"label": m.truth, "decision": m.predictions, "score": m.score},
    ),
    "an output beside another score": lambda m=BINARY: (
        m,
        {"label": m.truth, "output": m.predictions, "image_quality_score": SHARES},
    ),
    "two numberings": lambda m=NUMBERED: (
        m,
        {
            "label": m.truth,
            "indexedLabel": INDEXED[m.true],
            "prediction": INDEXED[m.said],
            "predictedLabel": m.predictions,
        },
    ),
    "names beside numbers": lambda m=TREES: (m, {"label": m.true, "label_name": m.truth, "pred": m.predictions}),
    "a feature of 0s and 1s": lambda m=BINARY: (m, {"y_true": m.truth, "is_male": COIN, "score": m.score}),
    "the same truth twice": lambda m=TEXT: (m, {"truth": m.truth, "actual": m.truth, "pred": m.predictions}),
    "a column that says which rows are right": lambda m=BINARY: (
        m,
        {"label": m.truth, "prob": m.score, "correct": (m.true == m.said).astype(int)},
    ),
    "a label that names its subject": lambda m=TEXT: (
        m,
        {"tone_label": m.truth, "tone_prediction": m.predictions, "baseline": TEXT.classes[COIN]},
    ),
    "the predictions name their subject": lambda m=BINARY: (
        m,
        {"Sex": COIN, "Survived": m.truth, "Survived_pred": m.predictions},
    ),
    "a score named prediction": lambda m=DEPLOYED: (
        m,
        {"label": m.truth, "prediction": m.score, "predicted_label": m.predictions},
    ),
}
ASKED_ABOUT = {
    "the truth has no telling name": lambda m=DEPLOYED: (
        m,
        {"churn": m.truth, "label": m.predictions, "score": m.score},
    ),
    "a label and its confidence": lambda m=BINARY: (
        m,
        {"churn": m.truth, "Label": m.predictions, "Score": m.confidence},
    ),
    "the predictions have no telling name": lambda m=DEPLOYED: (
        m,
        {"label": m.truth, "svm": m.predictions, "probability": m.score},
    ),
    "label is a copy of the predictions": lambda m=TREES: (
        m,
        {"tree": m.truth, "label": m.predictions, "prediction": m.predictions},
    ),
    "only an id is named like the truth": lambda m=TREES: (m, {"obs_id": IDS, "tree": m.truth, "pred": m.predictions}),
    "only a flag is named like the truth": lambda m=BINARY: (
        m,
        {"has_label": COIN, "sick": m.truth, "pred": m.predictions},
    ),
    "only a flag is named like a prediction": lambda m=BINARY: (
        m,
        {"y_true": m.truth, "svm": m.predictions, "pred_correct": (m.true == m.said).astype(int)},
    ),
    "a feature is named like the truth": lambda m=BINARY: (
        m,
        {"Survived": m.truth, "prediction": m.predictions, "class": COIN},
    ),
    "the predictions are named after the truth": lambda m=BINARY: (
        m,
        {"gold": COIN, "churned": m.truth, "predicted_churned": m.predictions},
    ),
    "a flag of true positives": lambda m=BINARY: (
        m,
        {"sick": m.truth, "prediction": m.predictions, "true_positive": m.true & m.said},
    ),
    "another model's label": lambda m=TREES: (
        m,
        {"human": m.truth, "llm_label": np.where(SHARES < 0.8, m.truth, "ash"), "prediction": m.predictions},
    ),
    "a flag of hits beside the scores": lambda m=BINARY: (
        m,
        {"label": m.truth, "prob": m.score, "predicted_correctly": (m.true == m.said).astype(int)},
    ),
    "the truth is named like an id": lambda m=NUMBERED: (
        m,
        {"species_id": m.truth, "label": m.predictions, **m.columns("p_{}")},
    ),
    "expected and actual": lambda m=TREES: (m, {"expected": m.truth, "actual": m.predictions}),
    "one column holds the predicted classes": lambda m=TREES: (
        m,
        {"n": SHARES, "real": m.truth, "pred": m.predictions},
    ),
    "predictions in another numbering": lambda m=NUMBERED: (
        m,
        {"label": m.truth, "prediction": INDEXED[m.said], "converted": m.predictions},
    ),
    "LABEL_0 and LABEL_1": lambda m=BINARY: (
        m,
        {"true_label": m.truth, "label": [f"LABEL_{said}" for said in m.said], "score": m.confidence},
    ),
    "one-hot predictions under other names": lambda m=NUMBERED: (
        m,
        {"target": m.truth, **{f"prediction_{name}": (m.said == at) * 1.0 for at, name in enumerate("abc")}},
    ),
}


@pytest.mark.parametrize("case", READ)
def test_the_values_settle_it(case):
    model, columns = READ[case]()
    model.check(reportgen.audit(save(columns)))


@pytest.mark.parametrize("case", ASKED_ABOUT)
def test_the_suggested_option_settles_it(case):
    model, columns = ASKED_ABOUT[case]()
    report = after_advice(save(columns))
    assert report.results.audited.metrics["accuracy"].value == pytest.approx(np.mean(model.true == model.said))
    if "one-hot" not in case:
        model.check(report)


def test_predictions_can_be_derived_though_a_column_could_hold_them():
    path = save({"label": DEPLOYED.truth, "svm": DEPLOYED.predictions, "probability": DEPLOYED.score})
    Model.random(1).check(reportgen.audit(path, pred="none"), scored=True)


def test_two_truths_that_differ_in_one_late_row_are_a_tie():
    truth = np.arange(60_000) % 2
    columns = {"truth": truth, "actual": np.where(np.arange(60_000) == 43_210, 1, truth), "pred": truth}
    refused("several columns.*'truth', 'actual'", reportgen.audit, save(columns))


@pytest.mark.parametrize("order", ["y_test", "label", "score"])
def test_a_long_sorted_file_is_read_like_a_short_one(order):
    model = Model.random(5, rows=5000, cut=0.3)
    frame = pd.DataFrame({"y_test": model.truth, "label": model.predictions, "score": model.score}).sort_values(order)
    model.check(reportgen.audit(save(frame)), scored=True)
    model.check(after_advice(save(frame.rename(columns={"y_test": "churn"}))), scored=True)


def test_scores_that_tie_once_rounded_still_show_the_predictions():
    model = Model.random(6, rows=900)
    report = reportgen.audit(save({"y_test": model.truth, "label": model.predictions, "score": model.score.round(2)}))
    assert confusion(report) == confusion(reportgen.audit(model.truth, model.predictions))


@pytest.mark.parametrize(
    ("gold", "own"),
    [
        ({"is_gold": COIN, "sick": BINARY.truth}, {"pred": BINARY.predictions}),
        ({"class": IDS % 3 + 1, "sick": BINARY.truth}, {"pred": BINARY.predictions}),
        ({"label": BINARY.truth}, {"is_male": COIN, "oof": BINARY.score}),
        ({"label": BINARY.truth}, {"label": BINARY.truth, "oof": BINARY.score}),
    ],
)
def test_features_are_not_audited_where_the_truth_has_its_own_file(gold, own):
    BINARY.check(after_advice(save({"id": IDS, **own}), truth_file=save({"id": IDS, **gold}, "gold.csv")))


def test_an_unused_column_of_lists_in_a_long_file():
    columns = {"label": np.arange(4000) % 2, "pred": np.ones(4000, int), "tags": [["a", "b"], ["c"]] * 2000}
    assert confusion(reportgen.audit(save(columns, "d.parquet"))) == {("0", "1"): 2000, ("1", "1"): 2000}


def test_classes_that_are_numbered_from_one_on_one_side_only():
    refused("name their classes differently", reportgen.audit, NUMBERED.truth + 1, NUMBERED.predictions)


def test_a_map_is_suggested_only_where_the_spelling_shows_it():
    with pytest.raises(reportgen.InputError, match="--map") as stop:
        reportgen.audit(["dog", "cat"], [0, 1])
    assert suggested(str(stop.value)) == {}


def test_a_copy_of_the_truth_in_the_file_of_predictions_is_not_audited():
    save({"id": IDS, "label": DEPLOYED.truth}, "gold.csv")
    both = save({"id": IDS, "label": DEPLOYED.truth, "svm": DEPLOYED.predictions, "score": DEPLOYED.score})
    DEPLOYED.check(after_advice(both, truth_file="gold.csv"))
    scores = save({"id": IDS, "label": DEPLOYED.truth, "score": DEPLOYED.score})
    refused("--pred none", reportgen.audit, scores, truth_file="gold.csv")


@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ({"label": "truth", "pred": "old"}, {"y_true": "truth", "y_hat": "new"}, {}),
        ({"label": "truth", "svm": "old"}, {"label": "truth", "forest": "new"}, {"pred": ["svm", "forest"]}),
        ({"sick": "truth", "pred": "old"}, {"label": "truth", "forest": "new"}, {"true": "sick", "pred": "forest"}),
        ({"label": "truth", "pred": "old"}, {"label": "truth", "pred": "new", "risk": "score"}, {"score": "risk"}),
        ({"label": "truth", "pred": "old"}, {"label": "truth", "score": "score"}, {}),
        ({"label": "truth", "pred": "old"}, {"label": "new"}, {}),
    ],
)
def test_compared_files_need_not_be_alike(old, new, options):
    values = {"truth": BINARY.truth, "old": COIN, "new": BINARY.predictions, "score": BINARY.score}
    files = [save({k: values[v] for k, v in own.items()}, name) for own, name in ((old, "a.csv"), (new, "b.csv"))]
    report = reportgen.compare(files, **options)
    BINARY.check(report, scored="score" in new.values())
    assert report.results.models[0].metrics["accuracy"].value == pytest.approx(np.mean(BINARY.true == COIN))


def test_the_reading_is_shown_on_the_terminal_and_under_the_title(cli):
    path = save({"y_test": BINARY.truth, "label": BINARY.predictions, "score": BINARY.confidence})
    line = "Truth: y_test · predictions: label · confidence: score · 120 rows"
    assert line in cli("audit", path).stdout.splitlines()
    report = reportgen.audit(path)
    assert line in read_html(saved_text(report, "r.html"))[0].partition("Verdict")[0]
    assert line in saved_text(report, "r.md").replace("\\", "").splitlines()[:6]


def test_a_score_that_was_passed_over_is_named_in_the_reading():
    report = reportgen.audit(save({"y_true": BINARY.truth, "y_pred": BINARY.predictions, "quality_score": SHARES}))
    assert report.results.source.reading["not used"] == "quality_score"
    assert "does not explain the predictions" in notes(report)


def test_column_names_in_the_reading_stay_text():
    page = saved_text(audit_text("<b>t</b>,pred\na,a\nb,a\n", true="<b>t</b>"), "r.html")
    assert "Truth: &lt;b&gt;t&lt;/b&gt;" in page


PLAIN_TRUTHS, PLAIN_PREDICTIONS = ["y_true", "label", "target", "Actual", "y"], ["y_pred", "Prediction", "pred_label"]
CLASSES = [(0, 1), ("no", "yes"), ("neg", "pos"), (0, 1, 2), ("ash", "birch", "cedar")]
PLAIN_DECOYS = ["id", "text", "sex", "is_member", "age", "height", "site", "correct"]
TELLING_DECOYS = ["obs_id", "prediction_id", "reference", "is_gold", "label_ok", "quality_score", "target_group"]


def decoy(name, model, random):
    rows = len(model.true)
    values = {
        ("id", "obs_id", "prediction_id", "reference"): lambda: random.permutation(rows) + 1,
        ("text",): lambda: [f"row {number}, in words" for number in random.permutation(rows)],
        ("sex", "is_member", "is_gold"): lambda: random.integers(2, size=rows),
        ("correct", "label_ok"): lambda: (model.true == model.said).astype(int),
        ("age",): lambda: random.integers(18, 90, rows),
        ("height", "quality_score"): lambda: random.random(rows).round(3),
        ("site", "target_group"): lambda: random.choice(["north", "south", "east"], rows),
    }
    return next(make() for names, make in values.items() if name in names)


@st.composite
def tables(draw, truths, predictions, decoys):
    """A model's columns under drawn names, among decoys, with the columns and the rows in any order."""
    classes, seed = draw(st.sampled_from(CLASSES)), draw(st.integers(0, 10**6))
    model = Model.random(seed, classes, draw(st.sampled_from([60, 300, 1500])), draw(st.sampled_from([0.5, 0.35])))
    truth = draw(st.sampled_from(truths))
    said = draw(st.sampled_from([name for name in predictions if name.lower() != truth.lower()]))
    scores = [{}, model.columns("prob_{}"), model.columns("{}"), {"confidence": model.confidence}]
    scores += [{"score": model.score}] * (len(classes) == 2) + [{"score": model.confidence}] * (model.cut == 0.5)
    random = np.random.default_rng(seed)
    columns = {truth: model.truth, said: model.predictions, **draw(st.sampled_from(scores))}
    columns |= {name: decoy(name, model, random) for name in draw(st.lists(st.sampled_from(decoys), max_size=4))}
    frame = pd.DataFrame(columns)[draw(st.permutations(list(columns)))]
    by = draw(st.sampled_from([None, truth, said]))
    return model, frame.sort_values(by) if by else frame, {"true": truth, "pred": said}


@settings(max_examples=80)
@given(tables(PLAIN_TRUTHS, PLAIN_PREDICTIONS, PLAIN_DECOYS))
def test_plain_tables_do_not_stop(table):
    model, frame, _ = table
    model.check(reportgen.audit(save(frame)))


@settings(max_examples=200)
@given(
    tables(
        [*PLAIN_TRUTHS, "y_test", "true_class", "gold_tree", "sentiment", "outcome"],
        [*PLAIN_PREDICTIONS, "label", "output", "predict", "svm", "pred_svm"],
        PLAIN_DECOYS + TELLING_DECOYS,
    )
)
def test_any_table_is_read_right_or_stops_with_an_option_that_reads_it_right(table):
    model, frame, right = table
    path, options = save(frame), {}
    for _ in range(3):
        try:
            return model.check(reportgen.audit(path, **options))
        except reportgen.InputError as stop:
            message = str(stop)
        # A message spells out the option, or each of two between which only the user can choose, or just names it.
        offers = [offer for offer in map(suggested, message.split(". ")) if offer]
        fitting = [offer for offer in offers if offer.items() <= right.items()]
        assert fitting or not offers, message
        more = fitting[0] if fitting else {name: column for name, column in right.items() if f"--{name}" in message}
        more = more or ({"positive": model.classes[1]} if "--positive" in message else {})
        assert more.keys() - options.keys(), message
        options |= more
    pytest.fail(f"it stopped three times: {message}")
