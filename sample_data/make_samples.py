"""Write the sample files: two worked examples, a simulation, and out-of-fold predictions on scikit-learn's data sets.

Run from the project's root, with the test extra installed: python sample_data/make_samples.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import datasets
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

FOLDER = Path(__file__).parent


def rows_of(matrix: list[list[int]], labels: list[str]) -> pd.DataFrame:
    cells = [(labels[i], labels[j]) for (i, j), count in np.ndenumerate(matrix) for _ in range(count)]
    return pd.DataFrame(cells, columns=["y_true", "y_pred"]).sample(frac=1, random_state=0)


def logistic() -> BaseEstimator:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def probabilities(model: BaseEstimator, features: np.ndarray, truth: np.ndarray) -> np.ndarray:
    folds = KFold(5, shuffle=True, random_state=0)
    return cross_val_predict(model, features, truth, cv=folds, method="predict_proba").round(6)


def breast_cancer() -> pd.DataFrame:
    data = datasets.load_breast_cancer()
    truth = data.target_names[data.target]
    score = probabilities(logistic(), data.data[:, :4], truth)[:, 1]
    predicted = np.where(score >= 0.5, "malignant", "benign")
    return pd.DataFrame({"y_true": truth, "y_pred": predicted, "p_malignant": score})


def digits() -> pd.DataFrame:
    features, truth = datasets.load_digits(return_X_y=True)
    scores = probabilities(GaussianNB(var_smoothing=0.01), features, truth)
    return pd.DataFrame({"y_true": truth, "y_pred": scores.argmax(axis=1)}).join(pd.DataFrame(scores).add_prefix("p_"))


def digit_properties() -> pd.DataFrame:
    features, digit = datasets.load_digits(return_X_y=True)
    properties = {
        "even": [0, 2, 4, 6, 8],
        "prime": [2, 3, 5, 7],
        "square": [0, 1, 4, 9],
        "loop": [0, 6, 8, 9],
    }
    truth = np.column_stack([np.isin(digit, members) for members in properties.values()])
    predicted = probabilities(OneVsRestClassifier(logistic()), features, truth) >= 0.5
    names = np.array(list(properties))
    return pd.DataFrame(
        {side: ["|".join(names[row]) for row in flags] for side, flags in (("y_true", truth), ("y_pred", predicted))}
    )


def diabetes() -> pd.DataFrame:
    """Whether the disease progresses fast (the top third), by two models, with the patients' sex and age."""
    features, progression = datasets.load_diabetes(return_X_y=True, scaled=False)
    truth = np.where(progression > np.quantile(progression, 2 / 3), "fast", "slow")
    table = pd.DataFrame({"y_true": truth, "sex": features[:, 1].astype(int), "age": features[:, 0].astype(int)})
    for name, model in {
        "tree": DecisionTreeClassifier(min_samples_leaf=3, random_state=0),
        "logistic": logistic(),
    }.items():
        score = probabilities(model, features, truth)[:, 0]
        table[name], table[f"{name}_score"] = np.where(score >= 0.5, "fast", "slow"), score
    return table


TICKETS = {
    "account": [
        "I cannot sign in",
        "Please reset my password",
        "How do I change my email address",
        "My profile is locked",
    ],
    "billing": [
        "I was charged twice",
        "Please refund my last payment",
        "The invoice has the wrong total",
        "My card was declined",
    ],
    "bug": [
        "The app crashes on start",
        "The export button does nothing",
        "Charts stay blank",
        "Search shows an error page",
    ],
}
ENDINGS = [
    ".",
    " since Monday.",
    ", and it is urgent.",
    " on the new version.",
    ". Can you help?",
    " after the update.",
]


def tickets(rows: int = 4000) -> pd.DataFrame:
    """A simulated model, weak on chats in two languages and worse from September. 1% of the labels are wrong."""
    random, names = np.random.default_rng(1), np.array(list(TICKETS))
    topic = random.choice(3, rows, p=[0.25, 0.35, 0.4])
    table = pd.DataFrame(
        {
            "ticket_id": [f"T{number:04}" for number in range(rows)],
            "opened": np.sort(np.datetime64("2025-01-01") + random.integers(0, 365, rows)),
            "fold": random.permutation(rows) % 5 + 1,
            "channel": random.choice(["chat", "email", "form"], rows, p=[0.35, 0.45, 0.2]),
            "language": random.choice(["de", "en", "es", "fr", "pt"], rows, p=[0.12, 0.55, 0.13, 0.12, 0.08]),
            "months": random.geometric(0.05, rows),
            "text": [random.choice(TICKETS[names[own]]) + random.choice(ENDINGS) for own in topic],
        }
    )
    is_weak = (table.channel == "chat") & table.language.isin(["de", "pt"])
    clarity = (2.6 - 1.5 * is_weak - 0.6 * (table.opened >= "2025-09-01")).to_numpy()[:, None]
    scores = softmax(clarity * (clarity * np.eye(3)[topic] + random.normal(size=(rows, 3))), axis=1).round(4)
    label = (topic + (random.random(rows) < 0.01) * random.integers(1, 3, rows)) % 3
    table["y_true"], table["y_pred"] = names[label], names[scores.argmax(axis=1)]
    return table.join(pd.DataFrame(scores, columns=names).add_prefix("p_"))


if __name__ == "__main__":
    samples = {
        "three_classes": rows_of([[34, 13, 5], [0, 52, 0], [13, 0, 33]], ["0", "1", "2"]),
        "rare_disease": rows_of([[9890, 10], [50, 50]], ["healthy", "disease"]),
        **{make.__name__: make() for make in (breast_cancer, digits, digit_properties, diabetes, tickets)},
    }
    for name, table in samples.items():
        table.to_csv(FOLDER / f"{name}.csv", index=False, lineterminator="\n")
