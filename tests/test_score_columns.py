"""Scores are tied to the right class in every form that tools write them, or the report says why they were not used."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import logit
from sklearn import metrics as sk

import reportgen
from tests.helpers import audit_text, confusion, notes, refused, value, write
from tests.tables import Model, after_advice, save

BINARY, TEXT = Model.random(0), Model.random(2, ["neg", "pos"])
TREES, NUMBERED = Model.random(3, ["ash", "birch", "cedar"]), Model.random(4, [0, 1, 2])
SHARES = np.random.default_rng(9).random((3, 120))


def labelled(model, **columns):
    return {"y_true": model.truth, "y_pred": model.predictions, **columns}


@pytest.mark.parametrize("model", [BINARY, TEXT])
@pytest.mark.parametrize("name", ["score", "confidence", "probability"])
def test_a_label_and_its_confidence_give_the_score(model, name):
    report = reportgen.audit(save(labelled(model, **{name: model.confidence})))
    model.check(report, scored=True)
    assert value(report, "log_loss") == pytest.approx(sk.log_loss(model.true, model.score), abs=1e-5)


def test_a_confidence_among_many_classes_gives_calibration_only():
    report = reportgen.audit(save(labelled(TREES, score=TREES.confidence)))
    TREES.check(report, scored=False)
    assert value(report, "ece") == pytest.approx(
        value(reportgen.audit(TREES.truth, proba=TREES.chances, labels=TREES.classes), "ece")
    )


@pytest.mark.parametrize(("column", "option"), [("confidence", "score"), ("score", "confidence")])
def test_an_option_that_the_values_contradict_stops(column, option):
    BINARY.check(after_advice(save(labelled(BINARY, x=getattr(BINARY, column))), **{option: "x"}), scored=True)


@pytest.mark.parametrize(
    "columns",
    [
        {"confidence": BINARY.score},
        {"score": 1 - BINARY.score},
        {"risk_score": BINARY.score, "image_quality_score": SHARES[0]},
        {"score": SHARES[0], "model_prob": BINARY.score},
        {"Score": logit(BINARY.score), "Probability": BINARY.score},
        {"p1": BINARY.score},
        {"prob_negative": 1 - BINARY.score, "prob_positive": BINARY.score},
        {**BINARY.columns("p_{}"), "p_value": SHARES[0]},
        {"feature_0": SHARES[0], "feature_1": SHARES[1], "score": BINARY.score},
    ],
    ids=" ".join,
)
def test_the_score_that_explains_the_predictions_is_taken(columns):
    report = reportgen.audit(save(labelled(BINARY, **columns)))
    BINARY.check(report, scored=True)
    assert value(report, "brier") == pytest.approx(sk.brier_score_loss(BINARY.true, BINARY.score), abs=1e-5)


@pytest.mark.parametrize("name", ["image_quality_score", "score"])
def test_an_unrelated_score_is_not_the_models(name):
    report = reportgen.audit(save(labelled(BINARY, **{name: SHARES[0]})))
    BINARY.check(report, scored=False)
    assert f"{name!r} does not explain" in notes(report)


def test_predictions_are_not_derived_from_an_unrelated_score():
    refused("--score", reportgen.audit, save({"y_true": BINARY.truth, "image_quality_score": SHARES[0]}))


def test_the_score_of_the_negative_class():
    BINARY.check(after_advice(save({"label": BINARY.truth, "prob_negative": 1 - BINARY.score})), scored=True)


def test_positive_picks_the_headline_and_does_not_turn_a_score_round():
    path = save({"y_true": BINARY.truth, "y_prob": BINARY.score})
    for report in (reportgen.audit(path, positive=0), after_advice(path, positive=0, score="y_prob")):
        BINARY.check(report, scored=True)
        assert report.results.positive == "0"
    BINARY.check(reportgen.audit(save({"y_true": BINARY.truth, "y_prob": 1 - BINARY.score}), positive=0), scored=True)


@pytest.mark.parametrize(
    "pattern", ["{}", "P (tree={})", "confidence({})", "{}_proba", "Scored [{}]", "m1.{}", "prob{}"]
)
@pytest.mark.parametrize("with_predictions", [True, False])
def test_columns_named_after_the_classes_in_any_way(pattern, with_predictions):
    model = NUMBERED if pattern == "prob{}" else TREES
    columns = dict(reversed(model.columns(pattern).items())) | {"weight_kg": SHARES[0]}
    frame = labelled(model, **columns) if with_predictions else {"y_true": model.truth, **columns}
    model.check(reportgen.audit(save(frame)), scored=True)


@pytest.mark.parametrize(("pattern", "form"), [("{}", lambda p: p), ("p_{}", lambda p: p), ("logit_{}", np.log)])
def test_a_class_that_is_never_true_keeps_its_column(pattern, form):
    frame = pd.DataFrame({"label": TREES.truth, **{k: form(v) for k, v in TREES.columns(pattern).items()}})
    kept = TREES.truth != "cedar"
    report = reportgen.audit(save(frame[kept]))
    assert value(report, "accuracy") == pytest.approx(np.mean((TREES.true == TREES.said)[kept]))
    assert "cedar" in report.results.labels


def test_columns_for_only_some_classes_are_accounted_for():
    report = reportgen.audit(save(labelled(TREES, p_ash=TREES.chances[:, 0], p_birch=TREES.chances[:, 1])))
    assert "is named for the class 'cedar'" in notes(report)


def test_of_two_models_scores_the_predictions_own_are_taken():
    other = Model.random(8, TREES.classes)
    columns = {**other.columns("old_{}"), **TREES.columns("new_{}")}
    TREES.check(reportgen.audit(save(labelled(TREES, **columns))), scored=True)
    refused("Several.*--proba", reportgen.audit, save({"y_true": TREES.truth, **columns}))


def test_labels_order_an_array_but_never_override_names():
    frame = pd.DataFrame(BINARY.chances, columns=[0, 1])
    BINARY.check(reportgen.audit(BINARY.truth, proba=frame, labels=[1, 0]), scored=True)
    BINARY.check(reportgen.audit(save({"label": BINARY.truth, **BINARY.columns("p.{}")}), labels="1,0"), scored=True)
    BINARY.check(reportgen.audit(BINARY.truth, proba=BINARY.chances[:, ::-1], labels=[1, 0]), scored=True)
    TREES.check(reportgen.audit(TREES.truth, proba=pd.DataFrame(TREES.chances), labels=TREES.classes), scored=True)


@pytest.mark.parametrize("model", [TREES, NUMBERED])
def test_the_predictions_show_the_order_of_an_array(model):
    model.check(reportgen.audit(model.truth, model.predictions, proba=model.chances[:, [2, 0, 1]]), scored=True)


@pytest.mark.parametrize("form", [lambda p: p, lambda p: pd.DataFrame(p, columns=list("abc"))])
def test_an_ignored_label_leaves_the_score_metrics_too(form):
    truth = pd.DataFrame((SHARES.T + np.random.default_rng(0).random((120, 3)) > 1).astype(int), columns=list("abc"))
    report = reportgen.audit(truth, proba=form(SHARES.T), ignore="b")
    expected = sk.log_loss(truth[["a", "c"]].to_numpy().ravel(), SHARES.T[:, [0, 2]].ravel())
    assert (report.results.labels, value(report, "log_loss")) == (["a", "c"], pytest.approx(expected))


def test_a_probability_just_above_one():
    report = audit_text("label,score\n1,1.00001\n0,0.2\n1,0.4\n")
    assert value(report, "log_loss") == pytest.approx(sk.log_loss([1, 0, 1], [1, 0.2, 0.4]))
    refused("not probabilities", audit_text, "label,score\n1,1.1\n0,0.2\n1,0.4\n")


def ranked(model, most=None):
    orders = np.argsort(-model.chances, axis=1)[:, :most]
    return [model.classes[order].tolist() for order in orders], np.take_along_axis(model.chances, orders, 1).tolist()


def as_records(labels, scores):
    return {
        "prediction": [
            [{"label": a, "score": b} for a, b in zip(*row, strict=True)] for row in zip(labels, scores, strict=True)
        ]
    }


@pytest.mark.parametrize("name", ["d.jsonl", "d.parquet", "d.csv", None])
@pytest.mark.parametrize("form", [as_records, lambda labels, scores: {"labels": labels, "scores": scores}])
@pytest.mark.parametrize(("model", "most"), [(TREES, None), (NUMBERED, None), (TREES, 2), (TREES, 1)])
def test_lists_of_labels_and_scores(name, form, model, most):
    columns = {"gold": model.truth, **form(*ranked(model, most))}
    report = reportgen.audit(save(columns, name) if name else pd.DataFrame(columns))
    model.check(report, scored=most is None)
    assert "ece" in report.results.audited.metrics


def test_records_from_a_pipeline_in_python():
    TREES.check(reportgen.audit(TREES.truth, as_records(*ranked(TREES))["prediction"]), scored=True)
    top = [{"label": label, "score": score} for label, score in zip(TEXT.predictions, TEXT.confidence, strict=True)]
    TEXT.check(reportgen.audit(TEXT.truth, top), scored=True)


def test_a_map_and_a_spark_vector_in_parquet():
    vectors = [{"type": 1, "size": None, "indices": None, "values": row} for row in NUMBERED.chances.tolist()]
    pl.DataFrame(labelled(NUMBERED, probability=vectors)).write_parquet("v.parquet")
    NUMBERED.check(reportgen.audit("v.parquet"), scored=True)
    maps = [list(zip(TREES.classes.tolist(), row, strict=True)) for row in TREES.chances.tolist()]
    pq.write_table(
        pa.table({"label": TREES.truth, "p": pa.array(maps, pa.map_(pa.string(), pa.float64()))}), "m.parquet"
    )
    TREES.check(reportgen.audit("m.parquet"), scored=True)


@pytest.mark.parametrize("spec", ["judgments.1.decision", "judgments[1].decision", "votes.1"])
def test_an_item_of_a_list(spec):
    rows = [("a", [None, "a"]), ("b", ["b", "a"]), ("b", ["b"])]
    lines = [{"label": true, "judgments": [{"decision": d} for d in said], "votes": said} for true, said in rows]
    report = reportgen.audit(write("d.jsonl", "\n".join(map(json.dumps, lines))), pred=spec)
    assert confusion(report) == {("a", "a"): 1, ("b", "a"): 1, ("b", None): 1}


@pytest.mark.parametrize(
    ("model", "columns", "options"),
    [
        (NUMBERED, [np.arange(120), *NUMBERED.chances.T], {}),
        (NUMBERED, [np.arange(120), *NUMBERED.chances.T], {"proba": "1,2,3"}),
        (NUMBERED, [SHARES[0], *NUMBERED.chances.T], {"proba": "1,2,3", "labels": "0,1,2"}),
        (NUMBERED, [np.arange(120), NUMBERED.predictions, *NUMBERED.chances.T], {}),
        (BINARY, [BINARY.predictions, BINARY.score], {}),
        (TEXT, [np.arange(120), TEXT.predictions, TEXT.confidence], {}),
        (BINARY, [np.arange(120), BINARY.score], {}),
        (BINARY, [SHARES[0], BINARY.score], {"score": "1"}),
    ],
)
def test_tables_without_a_header(model, columns, options):
    truth = save({"label": model.truth}, "gold.csv")
    model.check(reportgen.audit(save(dict(enumerate(columns)), header=False), truth_file=truth, **options), scored=True)


def test_arrays_in_one_npz_file():
    np.savez("d.npz", y_true=NUMBERED.truth, y_prob=NUMBERED.chances, classes=np.array(list("abc")), seed=1)
    NUMBERED.check(reportgen.audit("d.npz"), scored=True)
    np.savez("objects.npz", y_true=np.array([{}], object))
    refused("pickled", reportgen.audit, "objects.npz")


def test_a_file_of_scores_in_a_config_list_lies_beside_the_config():
    config = write("run/audit.toml", 'proba = ["p.npy"]')
    np.save("run/p.npy", NUMBERED.chances)
    np.save("p.npy", NUMBERED.chances[::-1])
    NUMBERED.check(reportgen.audit(save({"label": NUMBERED.truth}), config=config), scored=True)


@pytest.mark.parametrize("name", ["indices", "class_ids"])
def test_ranked_scores_go_with_the_list_beside_them(name):
    order = np.argsort(-NUMBERED.chances, axis=1)
    ranked = {name: order.tolist(), "scores": np.take_along_axis(NUMBERED.chances, order, 1).tolist()}
    NUMBERED.check(reportgen.audit(save({"label": NUMBERED.truth, **ranked}, "d.jsonl")), scored=True)


def test_the_best_few_scores_are_not_one_for_each_class():
    model = Model.random(4, [1, 2, 3])
    ranked = {f"top{at}_prob": column for at, column in enumerate(-np.sort(-model.chances).T, 1)}
    model.check(reportgen.audit(save(labelled(model, **ranked))), scored=False)
    refused("the best few", reportgen.audit, save({"y_true": model.truth, **ranked}))


@pytest.mark.parametrize("model", [TEXT, TREES])
def test_probabilities_that_contradict_the_predictions_are_not_adopted(model):
    moved = dict(zip(model.columns("p_{}"), np.roll(model.chances, 1, axis=1).T, strict=True))
    report = reportgen.audit(save(labelled(model, **moved)))
    model.check(report, scored=False)
    assert "do not explain the predictions" in notes(report)


def test_two_logits_rank_by_their_difference():
    shift = 9 * SHARES[0]
    BINARY.check(reportgen.audit(save(labelled(BINARY, logit_0=shift, logit_1=shift + logit(BINARY.score)))), True)


def test_a_one_in_a_name_may_be_a_position():
    model = Model.random(0, [1, 2])
    report = after_advice(save({"label": model.truth, "prob_1": model.score}))
    assert value(report, "accuracy") == pytest.approx(np.mean(model.true == model.said))


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (BINARY, {"prob_positive": BINARY.score, "prob_negative": 1 - BINARY.score}),
        (BINARY, {**BINARY.columns("p{}"), "cal_p0": 1 - BINARY.score**2, "cal_p1": BINARY.score**2}),
        (TREES, {**TREES.columns("tree_probabilities_{}"), **TREES.columns("tree_scores_{}")}),
        (
            TREES,
            {"probs": [str(dict(zip(TREES.classes.tolist(), row, strict=True))) for row in TREES.chances.tolist()]},
        ),
    ],
    ids=["opposites", "calibrated too", "twice", "printed records"],
)
def test_scores_alone_in_other_forms(model, columns):
    model.check(reportgen.audit(save({"label": model.truth, **columns})), scored=True)


@pytest.mark.parametrize(
    ("columns", "note"),
    [
        ({name: 3 * column for name, column in TREES.columns("distance_{}").items()}, "'distance_ash'"),
        ({"score": 100 * TREES.confidence}, "in percent"),
    ],
)
def test_the_report_says_why_scores_were_not_used(columns, note):
    report = reportgen.audit(save(labelled(TREES, **columns)))
    TREES.check(report, scored=False)
    assert note in notes(report)


def test_a_list_of_one_label_with_its_score():
    answers = [
        [{"label": label, "score": score}] for label, score in zip(TEXT.predictions, TEXT.confidence, strict=True)
    ]
    TEXT.check(reportgen.audit(save({"gold": TEXT.truth, "output": answers}, "d.jsonl")), scored=True)


def test_scores_can_be_declined():
    BINARY.check(reportgen.audit(save(labelled(BINARY, score=BINARY.score)), score="none"), scored=False)


def test_few_high_scores_that_one_threshold_parts_may_be_either():
    text = "label,pred,score\n1,0,0.66\n0,0,0.58\n0,1,0.77\n1,1,0.9\n0,0,0.6\n"
    assert audit_text(text).results.audited.scores is None
    assert value(audit_text(text, score="score"), "roc_auc") == pytest.approx(5 / 6)


@pytest.mark.parametrize("names", [(0, 1), ("healthy", "ill")])
@pytest.mark.parametrize("answer", [0, 1])
def test_one_answer_for_every_row_does_not_reverse_the_columns(names, answer):
    truth = (np.arange(1000) < 10).astype(int)
    proba = np.where(truth[:, None], [0.6, 0.4], [0.95, 0.05])
    given = np.array(names)[truth], [names[answer]] * 1000
    if names[answer] == "ill":
        refused("--labels", reportgen.audit, *given, proba=proba)
    else:
        assert value(reportgen.audit(*given, proba=proba), "roc_auc") == 1
