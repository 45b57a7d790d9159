"""`evaluate` against scikit-learn's own cross-validation."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import datasets, metrics
from sklearn import model_selection as selection
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import reportgen
from tests.helpers import model, refused, value

NAMES = np.array(["well", "ill", "unsure"])


def data(classes=2, rows=300):
    features, truth = datasets.make_classification(
        rows, 6, n_informative=4, n_classes=classes, flip_y=0.1, random_state=0
    )
    return features, NAMES[truth]


def folds_of(report, metric):
    return report.folds.query("metric == @metric").value.tolist()


ESTIMATORS = {
    "pipeline": make_pipeline(StandardScaler(), LogisticRegression()),
    "tree": DecisionTreeClassifier(max_depth=4, random_state=0),
    "margins": RidgeClassifier(),
    "kernel": SVC(),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_figures_are_those_of_cross_validation(name, classes):
    estimator, (features, truth) = ESTIMATORS[name], data(classes)
    report = reportgen.evaluate(estimator, features, truth, cv=5)
    said = selection.cross_val_predict(estimator, features, truth, cv=5)
    assert (report.confusion.to_numpy() == metrics.confusion_matrix(truth, said, labels=report.confusion.index)).all()
    scored = selection.cross_validate(estimator, features, truth, cv=5, scoring=["accuracy", "f1_macro"])
    assert folds_of(report, "accuracy") == pytest.approx(scored["test_accuracy"])
    assert folds_of(report, "macro_f1") == pytest.approx(scored["test_f1_macro"])
    method = "predict_proba" if hasattr(estimator, "predict_proba") else "decision_function"
    scores = selection.cross_val_predict(estimator, features, truth, cv=5, method=method)
    scores = scores if scores.ndim > 1 else np.column_stack([-scores, scores])
    each = [metrics.roc_auc_score(truth == label, own) for label, own in zip(np.unique(truth), scores.T, strict=True)]
    assert value(report, "roc_auc") == pytest.approx(np.mean(each))
    assert ("brier" in report.metrics.index) == (method == "predict_proba")
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize(
    "splitter",
    [
        selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=3, random_state=0),
        selection.ShuffleSplit(4, test_size=0.3, random_state=0),
        selection.TimeSeriesSplit(4),
        selection.GroupKFold(4),
    ],
    ids=lambda own: type(own).__name__,
)
def test_any_splitter_gives_its_folds_and_no_case_counts_twice(splitter):
    (features, truth), weight = data(), np.linspace(1, 3, 300)
    groups = np.arange(300) // 5 if "Group" in type(splitter).__name__ else None
    report = reportgen.evaluate(GaussianNB(), features, truth, cv=splitter, groups=groups, weight=weight)
    splits = list(splitter.split(features, truth, groups))
    wanted = [GaussianNB().fit(features[a], truth[a]).score(features[b], truth[b], weight[b]) for a, b in splits]
    assert folds_of(report, "accuracy") == pytest.approx(wanted)
    tested = np.concatenate([test for _, test in splits])
    units = len(set(tested if groups is None else groups))
    assert (report.results.n, report.results.sampling.clusters or len(tested)) == (len(tested), units)


def test_folds_with_the_same_truths_are_still_different_cases():
    features, truth = data()[0], np.arange(300) % 2
    assert reportgen.evaluate(GaussianNB(), features, truth, cv=3).results.sampling.copies == 1


def test_leaving_one_site_out_names_the_site_that_fails():
    (features, truth), site = data(rows=2400), np.arange(2400) % 6
    features[site == 3] *= -1
    report = reportgen.evaluate(GaussianNB(), features, truth, cv=selection.LeaveOneGroupOut(), groups=site)
    assert [fold.name for fold in model(report).folds if fold.stands_out] == ["4"]


def test_leaving_one_out_gives_the_pooled_figures_alone():
    features, truth = data(rows=40)
    report = reportgen.evaluate(GaussianNB(), features, truth, cv=selection.LeaveOneOut())
    wanted = selection.cross_val_score(GaussianNB(), features, truth, cv=selection.LeaveOneOut()).mean()
    assert (value(report, "accuracy"), len(report.folds)) == (pytest.approx(wanted), 0)


@pytest.mark.parametrize("labels", [[0, 1, 2], [2.0, 10.0, -1.0], [True, False, True], ["b", "a,c", "10"]])
def test_a_fitted_estimator_s_columns_go_to_their_classes(labels):
    features, truth = data(3)
    truth = np.array(labels)[np.unique(truth, return_inverse=True)[1]]
    fitted = GaussianNB().fit(features[:150], truth[:150])
    report = reportgen.evaluate(fitted, features[150:], truth[150:])
    assert value(report, "accuracy") == pytest.approx(fitted.score(features[150:], truth[150:]))
    assert value(report, "log_loss") == pytest.approx(
        metrics.log_loss(truth[150:], fitted.predict_proba(features[150:]))
    )
    assert (report.results.heading.model, len(report.folds)) == ("GaussianNB", 0)


def test_a_class_that_training_never_saw_and_an_order_of_one_s_own():
    features, truth = data(3)
    fitted = GaussianNB().fit(features[truth != "unsure"], truth[truth != "unsure"])
    assert value(reportgen.evaluate(fitted, features, truth), "recall", "unsure") == 0
    plain, ordered = (reportgen.evaluate(GaussianNB(), features, truth, cv=3, labels=own) for own in (None, NAMES))
    assert list(ordered.confusion) == list(NAMES)
    assert value(ordered, "log_loss") == pytest.approx(value(plain, "log_loss"))


def test_an_estimator_s_own_threshold_is_kept():
    features, truth = data()
    fitted = selection.FixedThresholdClassifier(LogisticRegression(), threshold=0.2).fit(features, truth)
    assert value(reportgen.evaluate(fitted, features, truth), "accuracy") == fitted.score(features, truth)


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    "estimator", [OneVsRestClassifier(LogisticRegression()), RandomForestClassifier(10, random_state=0)]
)
def test_label_sets(estimator, as_frame):
    features, truth = datasets.make_multilabel_classification(200, n_classes=4, random_state=0)
    report = reportgen.evaluate(
        estimator, features, pd.DataFrame(truth, columns=list("dcba")) if as_frame else truth, cv=3
    )
    said = selection.cross_val_predict(estimator, features, truth, cv=3)
    assert report.to_frame().f1.to_dict() == pytest.approx(
        dict(zip("dcba" if as_frame else "0123", metrics.f1_score(truth, said, average=None), strict=True))
    )
    assert value(report, "roc_auc") > 0.6


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        sparse.coo_matrix,
        lambda own: pd.DataFrame(own, index=np.arange(len(own))[::-1]),
        pl.DataFrame,
    ],
)
def test_scan_searches_the_features(form):
    random = np.random.default_rng(0)
    features = random.normal(size=(2000, 3))
    truth = (features[:, 0] + 0.3 * features[:, 1] > 0) ^ (
        random.random(2000) < np.where(features[:, 2] > 1, 0.6, 0.03)
    )
    report = reportgen.evaluate(LogisticRegression(), form(features), truth, cv=3, scan=True)
    found = [own.conditions for own in model(report).slices if own.label is None]
    assert ("2" in found[0][0].column, found[0][0].above) == (True, pytest.approx(1, abs=0.1))


def test_options_name_the_columns_of_a_frame():
    features, truth = data()
    frame = pd.DataFrame(features, index=np.arange(300) * 2).add_prefix("x").assign(sex=np.arange(300) % 2)
    report = reportgen.evaluate(GaussianNB(), frame, pd.Series(truth, frame.index), cv=4, by="sex", scan=True)
    right = selection.cross_val_predict(GaussianNB(), frame, truth, cv=4) == truth
    assert report.groups.query("metric == 'accuracy'").value.tolist() == pytest.approx(
        [right[::2].mean(), right[1::2].mean()]
    )
    assert "sex" not in report.results.scan.columns


def test_texts_and_precomputed_kernels():
    features, truth = data()
    texts = [" ".join(f"w{at}{value > 0}" for at, value in enumerate(row)) for row in features]
    for estimator, given in (
        (make_pipeline(CountVectorizer(), MultinomialNB()), texts),
        (SVC(kernel="precomputed"), features @ features.T),
    ):
        wanted = selection.cross_val_score(estimator, given, truth, cv=3)
        assert folds_of(reportgen.evaluate(estimator, given, truth, cv=3), "accuracy") == pytest.approx(wanted)


@pytest.mark.parametrize("rewrites", [{"unsure": "ill"}, {"well": "fine"}, {"ill": "well", "well": "ill"}])
def test_rewritten_labels_take_their_probabilities_along(rewrites):
    features, truth = data(3)
    fitted = GaussianNB().fit(features, truth)
    merged = pd.DataFrame(fitted.predict_proba(features).T, fitted.classes_).rename(rewrites).groupby(level=0).sum()
    wanted = metrics.log_loss([rewrites.get(own, own) for own in truth], merged.T.clip(upper=1))
    assert value(reportgen.evaluate(fitted, features, truth, map=rewrites), "log_loss") == pytest.approx(wanted)


def test_an_audit_refuses_a_column_for_a_class_that_is_rewritten():
    features, truth = data(3)
    fitted = GaussianNB().fit(features, truth)
    given = {"proba": fitted.predict_proba(features), "labels": fitted.classes_, "map": {"unsure": "ill"}}
    refused("which --map rewrites", reportgen.audit, truth, fitted.predict(features), **given)


def test_the_labels_are_checked_as_in_any_audit():
    features, truth = data(3)
    codes = np.unique(truth, return_inverse=True)[1]
    refused("--map", reportgen.evaluate, GaussianNB().fit(features, codes), features, truth)
    refused("order", reportgen.evaluate, GaussianNB(), features, truth, cv=3, ordinal=True)
    graded = pd.Series(pd.Categorical(truth, ["well", "unsure", "ill"], ordered=True))
    assert list(reportgen.evaluate(GaussianNB(), features, graded, cv=3, ordinal=True).confusion) == [
        "well",
        "unsure",
        "ill",
    ]
    shuffled = pd.Series(truth).sample(frac=1, random_state=0)
    refused("indexes differ", reportgen.evaluate, GaussianNB(), pd.DataFrame(features), shuffled, cv=3)


def test_a_threshold_replaces_the_estimator_s_predictions():
    features, truth = data()
    fitted = GaussianNB().fit(features, truth)
    report = reportgen.evaluate(fitted, features, truth, positive="ill", threshold=0.2)
    assert value(report, "recall") == pytest.approx((fitted.predict_proba(features)[truth == "ill", 0] >= 0.2).mean())


def test_an_input_that_the_score_follows_is_searched():
    random = np.random.default_rng(0)
    features = pd.DataFrame({"credit": random.normal(size=3000), "other": random.normal(size=3000)})
    truth = (features.credit + random.normal(0, 0.3, 3000) < 0) | (features.credit > 1.8)
    report = reportgen.evaluate(LogisticRegression(), features, truth, cv=3, scan=True)
    assert report.results.scan.set_aside == {}
    assert report.slices.conditions[0][0]["column"] == "credit"


def test_mistakes_are_named():
    features, truth = data()
    refused("not fitted", reportgen.evaluate, GaussianNB(), features, truth)
    refused("X has 300 rows and y has 299", reportgen.evaluate, GaussianNB(), features, truth[1:], cv=3)
    refused("weight has 2", reportgen.evaluate, GaussianNB(), features, truth, cv=3, weight=[1, 2])
    refused("takes an estimator first", reportgen.evaluate, truth, features, truth)
    refused("fills in score=", reportgen.evaluate, GaussianNB(), features, truth, cv=3, score=features[:, 0])
    refused("which X does not have", reportgen.evaluate, GaussianNB(), features, truth, cv=3, by="sex")
    refused("'groups'", reportgen.evaluate, GaussianNB(), features, truth, cv=selection.GroupKFold(3))
    refused("among its training rows", reportgen.evaluate, GaussianNB(), features, truth, cv=[([0, 1], [1, 2])])


def test_scikit_learn_is_optional():
    script = """
import sys; sys.modules["sklearn"] = None
import numpy as np, reportgen
class Cut:
    def fit(self, X, y): self.at = X.mean()
    def predict(self, X): return X[:, 0] > self.at
X = np.arange(40.0).reshape(-1, 1)
halves = [(np.arange(at, 40, 2), np.arange(1 - at, 40, 2)) for at in (0, 1)]
print(reportgen.evaluate(Cut(), X, X[:, 0] > 22, cv=halves).metrics.value["accuracy"])
try: reportgen.evaluate(Cut(), X, X[:, 0] > 22, cv=2)
except reportgen.InputError as error: print(error)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.startswith("0.95\nA number as cv= needs scikit-learn")
