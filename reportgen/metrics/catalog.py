"""Every metric, declared once: its name, meaning, formula, range, undefined case and kind of interval."""

import math
import re
from collections.abc import Iterable
from functools import cache, partial
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from reportgen.metrics.expression import Expression, Mean, Number, Root, Square, Symbol, Total, map_parts

# How a metric gets its interval.
Interval = Literal[
    "jackknife",  # Of any formula in TP, FP, FN and N.
    "class share",  # A ratio of two sums of one class's TP, FP, FN and TN.
    "pooled share",  # The share of its `base`, with all classes as one.
    "right rows",
    "wrong rows",
    "wrong decisions",
    "row F1",
    "ordinal",
    "ranking",
    "probability",
    "top k",
    "ratio of groups",
]


class Metric(Struct, frozen=True, eq=False):
    """`formula` is None for a metric that is an algorithm. `undefined` says when there is no value.

    An `average` is micro, macro or weighted, and is taken of the per-class metric `base`.
    """

    id: str
    name: str
    meaning: str
    formula: Expression | None = None
    undefined: str = "there are no rows"
    percent: bool = False
    higher_is_better: bool = True
    range: tuple[float, float] = (0.0, 1.0)
    printed: tuple[str, str] | None = None
    interval: Interval = "jackknife"
    beta: float | None = None
    top_k: int | None = None
    base: "Metric | None" = None
    average: str | None = None

    @property
    def needs_scores(self) -> bool:
        return self.interval in ("ranking", "probability", "top k")

    @property
    def is_overall_count(self) -> bool:
        return not self.needs_scores and self.interval not in ("class share", "ordinal", "ratio of groups")

    @property
    def symbol(self) -> Symbol:
        name, subscript = self.printed or (self.name, "")
        return Symbol(self.id.replace(".", "_"), name, subscript, self.formula)

    @property
    def expression(self) -> Expression:
        if self.formula is None:
            raise TypeError(f"{self.id} has no formula")
        return self.formula


TP, FP, FN, TN, N = (Symbol(name, name) for name in ("TP", "FP", "FN", "TN", "N"))
# Rows that lack a class and have no answer. They are neither flagged nor cleared.
UNANSWERED = Symbol("unanswered", "unanswered")
SUPPORT = Symbol("support", "support", definition=TP + FN)
PREDICTED = Symbol("predicted", "predicted", definition=TP + FP)
ONE = Number(1)

_NEVER_TRUE = "no row truly has this class"
_ALWAYS_TRUE = "every row truly has this class"
_NEVER_PREDICTED = "this class is never predicted"
_ALWAYS_PREDICTED = "this class is predicted for every row"


def _share(name: str, meaning: str, formula: Expression, undefined: str = Metric.undefined, **traits: Any) -> Metric:
    return Metric(name.lower().replace(" ", "_"), name, meaning, formula, undefined, percent=True, **traits)


_rate = partial(_share, interval="class share")
_error_rate = partial(_rate, higher_is_better=False)

PRECISION = _rate("precision", "share of its predictions that are right", TP / (TP + FP), _NEVER_PREDICTED)
RECALL = _rate("recall", "share of its true cases that are found", TP / (TP + FN), _NEVER_TRUE)
OTHER_RATES = (
    _rate("specificity", "share of other cases rightly left alone", TN / (TN + FP + UNANSWERED), _ALWAYS_TRUE),
    _rate(
        "NPV", "negative predictive value, the share of all-clears that are right", TN / (TN + FN), _ALWAYS_PREDICTED
    ),
)
FALSE_POSITIVE_RATE = _error_rate(
    "false positive rate", "share of other cases wrongly flagged", FP / (FP + TN + UNANSWERED), _ALWAYS_TRUE
)
ERROR_RATES = (
    FALSE_POSITIVE_RATE,
    _error_rate("false negative rate", "share of its true cases that are missed", FN / (FN + TP), _NEVER_TRUE),
    _error_rate("false discovery rate", "share of its predictions that are wrong", FP / (FP + TP), _NEVER_PREDICTED),
    _error_rate("false omission rate", "share of all-clears that are wrong", FN / (FN + TN), _ALWAYS_PREDICTED),
)
SELECTION_RATE = _rate("selection rate", "share of rows given this class", (TP + FP) / (TP + FP + FN + TN + UNANSWERED))


def f_beta(beta: float) -> Metric:
    """Betas that print alike are one metric."""
    return _f_score(float(f"{beta:g}"))


@cache
def _f_score(beta: float) -> Metric:
    if beta == 1:
        hits, misses = Number(2) * TP, FN
        formula = hits / (hits + FP + misses)
        meaning = "harmonic mean of precision and recall: high only if both are"
    else:
        cost = Square(Number(beta))
        formula = (ONE + cost) * TP / ((ONE + cost) * TP + FP + cost * FN)
        meaning = f"like F1, but a miss counts {beta**2:g} times as much as a false alarm"
    undefined = "this class is neither true nor predicted for any row"
    shown = f"{beta:g}"
    return Metric(
        f"f{shown}", f"F{shown}", meaning, formula, undefined, printed=("F", shown), interval="class share", beta=beta
    )


F1 = f_beta(1)


def averaged_metrics(betas: Iterable[float] = ()) -> list[Metric]:
    """The per-class metrics that also have micro, macro and weighted averages."""
    return [PRECISION, RECALL, *dict.fromkeys(map(f_beta, sorted((0.5, 1, 2, *betas))))]


def class_metrics(betas: Iterable[float] = ()) -> list[Metric]:
    return [*averaged_metrics(betas), *OTHER_RATES, *ERROR_RATES]


def pooled(expression: Expression) -> Expression:
    """The same formula over counts that are summed across the classes."""
    return Total(expression) if isinstance(expression, Symbol) else map_parts(expression, pooled)


AVERAGES = {
    "micro": "from the pooled counts, so that every decision counts equally",
    "macro": "mean of the classes' own figures, each counting equally",
    "weighted": "mean weighted by support, so that large classes count most",
}


@cache
def average(kind: str, base: Metric) -> Metric:
    weight = SUPPORT if kind == "weighted" else None
    formula = pooled(base.expression) if kind == "micro" else Mean(base.symbol, weight)
    undefined = "nothing is predicted" if base is PRECISION and kind == "micro" else "no row has a true label"
    # Weighting each class's recall by its support pools the counts.
    is_pooled = kind == "micro" or (kind == "weighted" and base is RECALL)
    return Metric(
        f"{kind}_{base.id}",
        f"{kind} {base.name}",
        AVERAGES[kind],
        formula,
        undefined,
        base.percent,
        interval="pooled share" if is_pooled else "jackknife",
        beta=base.beta,
        base=base,
        average=kind,
    )


def averages(betas: Iterable[float] = ()) -> list[Metric]:
    bases = averaged_metrics(betas)
    return [average(kind, base) for kind in AVERAGES for base in bases]


ACCURACY = _share("accuracy", "share of rows that are right", Total(TP) / N, interval="right rows")
ERROR_RATE = _error_rate("error rate", "share of rows that are wrong", Total(FN) / N, interval="wrong rows")
BALANCED_ACCURACY = _share(
    "balanced accuracy", "mean recall of the true classes", Mean(RECALL.symbol, skip_undefined=True)
)
MACRO_F1 = average("macro", F1)

_CHANCE_PAIRS = Total(SUPPORT * PREDICTED)
OBSERVED_AGREEMENT = _share(
    "observed agreement",
    "share of rows where prediction and truth agree",
    ACCURACY.expression,
    printed=("p", "o"),
    interval="right rows",
)
CHANCE_AGREEMENT = _share(
    "chance agreement",
    "agreement expected if the same predictions were dealt out at random",
    _CHANCE_PAIRS / Square(N),
    printed=("p", "e"),
)
KAPPA = Metric(
    "kappa",
    "Cohen's kappa",
    "agreement beyond chance",
    (OBSERVED_AGREEMENT.symbol - CHANCE_AGREEMENT.symbol) / (ONE - CHANCE_AGREEMENT.symbol),
    "truth and prediction are one and the same class throughout",
    range=(-1.0, 1.0),
    printed=("κ", ""),
)
KAPPA_BANDS = (
    (0.0, "no agreement"),
    (0.2, "none to slight"),
    (0.4, "fair"),
    (0.6, "moderate"),
    (0.8, "substantial"),
    (1.0, "almost perfect"),
)


def kappa_band(kappa: float) -> str:
    return next(band for upper, band in KAPPA_BANDS if round(kappa, 12) <= upper)


@cache
def mcc(unanswered: bool) -> Metric:
    """Rows without a prediction form a column of their own, which adds one term."""
    spread: Expression = Square(N) - Total(Square(PREDICTED))
    if unanswered:
        spread -= Square(N - Total(PREDICTED))
    formula = (N * Total(TP) - _CHANCE_PAIRS) / Root(spread * (Square(N) - Total(Square(SUPPORT))))
    undefined = "the truth or the predictions hold one class only"
    return Metric("mcc", "MCC", "correlation of predictions with the truth", formula, undefined, range=(-1.0, 1.0))


# The longer formula is right with or without missing predictions.
MCC = mcc(True)
SINGLE_LABEL_METRICS = (ACCURACY, ERROR_RATE, BALANCED_ACCURACY, OBSERVED_AGREEMENT, CHANCE_AGREEMENT, KAPPA, MCC)

EXACT_ROWS = Symbol("exact_rows", "exact rows")
ROW_F1_SUM = Symbol("row_f1_sum", "sum of row F1")
LABEL_COUNT = Symbol("K", "K")
EXACT_MATCH = replace(
    ACCURACY, name="exact match", meaning="share of rows with every label right", formula=EXACT_ROWS / N
)


@cache
def hamming_loss(unanswered: bool) -> Metric:
    """A row without an answer has every decision wrong, which adds one term."""
    wrong = Total(FP) + Total(FN) + Total(UNANSWERED) if unanswered else Total(FP) + Total(FN)
    meaning = "share of yes-or-no decisions that are wrong"
    return _error_rate("Hamming loss", meaning, wrong / (N * LABEL_COUNT), interval="wrong decisions")


HAMMING_LOSS = hamming_loss(True)
SAMPLES_F1 = Metric("samples_f1", "samples F1", "mean F1 of the rows' label sets", ROW_F1_SUM / N, interval="row F1")
LABEL_SET_METRICS = (EXACT_MATCH, HAMMING_LOSS, SAMPLES_F1)


def _sum(key: str) -> Symbol:
    return Symbol(key, key.replace("_", " "))


_of_ranking = partial(Metric, undefined="it needs rows both with and without the class", interval="ranking")
_of_probabilities = partial(Metric, higher_is_better=False, interval="probability")
_SCORED = Symbol("scored", "cases")
ROC_AUC = _of_ranking(
    "roc_auc",
    "ROC AUC",
    "chance that a true case scores above another case",
    (_sum("pairs_in_order") + _sum("tied_pairs") / Number(2)) / (_sum("positives") * _sum("negatives")),
)
AVERAGE_PRECISION = _of_ranking(
    "average_precision",
    "average precision",
    "mean precision at the score of each true case",
    _sum("sum_of_precisions") / _sum("positives"),
    printed=("AP", ""),
)
# Probabilities are clipped at float64's epsilon, as in scikit-learn.
LOG_LOSS = _of_probabilities(
    "log_loss",
    "log loss",
    "mean of −ln(probability given to the truth)",
    _sum("sum_of_losses") / _SCORED,
    range=(0.0, 36.05),
)
BRIER = _of_probabilities(
    "brier",
    "Brier score",
    "mean squared error of the probabilities",
    _sum("sum_of_squared_errors") / _SCORED,
    range=(0.0, 2.0),
)
ECE = _of_probabilities(
    "ece",
    "calibration error (ECE)",
    "mean gap between stated and observed probability",
    _sum("sum_of_bin_gaps") / _SCORED,
    percent=True,
    printed=("ECE", ""),
)
SCORE_METRICS = (ROC_AUC, AVERAGE_PRECISION, LOG_LOSS, BRIER, ECE)
# These are best at one value, so neither higher nor lower is better.
_of_calibration = partial(Metric, range=(-math.inf, math.inf), interval="probability")
CALIBRATION_SLOPE = _of_calibration(
    "calibration_slope",
    "calibration slope",
    "1 is ideal; below 1 the probabilities are too extreme, and above 1 too timid",
    undefined="the probabilities of the two outcomes do not overlap",
)
CALIBRATION_INTERCEPT = _of_calibration(
    "calibration_intercept",
    "calibration intercept",
    "0 is ideal; below 0 the probabilities are too high, and above 0 too low",
    undefined="it needs both outcomes among probabilities between 0 and 1",
)
OBSERVED_EXPECTED = _of_calibration(
    "observed_expected",
    "ratio of observed to expected",
    "how many came true for each one that the probabilities foretold; 1 is ideal",
    undefined="every probability is 0",
    range=(0.0, math.inf),
)
CALIBRATION_METRICS = (OBSERVED_EXPECTED, CALIBRATION_INTERCEPT, CALIBRATION_SLOPE)
IMPACT_RATIO = Metric(
    "impact_ratio",
    "impact ratio",
    "selection rate as a share of the highest group's",
    undefined="no other group that is large enough to judge is given this class",
    interval="ratio of groups",
)
# Neither higher nor lower is better.
UNDIRECTED = (*CALIBRATION_METRICS, SELECTION_RATE, IMPACT_RATIO, CHANCE_AGREEMENT)
ORDINAL_KAPPAS = {
    power: Metric(
        f"kappa_{kind}",
        f"{kind} kappa",
        f"kappa in which an error costs {cost}",
        ONE - _sum("observed_cost") / _sum("chance_cost"),
        KAPPA.undefined,
        range=KAPPA.range,
        interval="ordinal",
    )
    for power, kind, cost in ((1, "linear", "its distance"), (2, "quadratic", "its squared distance"))
}

# Of a comparison only. The range is that of a share of the larger cost.
COST = Metric("cost", "cost per row", "mean cost of the misses and false alarms", higher_is_better=False)


@cache
def top_k_accuracy(k: int) -> Metric:
    meaning = f"share of rows whose true class is among the {k} highest scores"
    return Metric(f"top_{k}_accuracy", f"top-{k} accuracy", meaning, percent=True, interval="top k", top_k=k)


_FIXED = {
    metric.id: metric
    for metric in (
        *LABEL_SET_METRICS,
        *SINGLE_LABEL_METRICS,
        *averages(),
        *class_metrics(),
        *SCORE_METRICS,
        *CALIBRATION_METRICS,
        *ORDINAL_KAPPAS.values(),
        COST,
        SELECTION_RATE,
        IMPACT_RATIO,
    )
}
KNOWN_IDS = tuple(_FIXED)
_F_SCORE_ID = re.compile(r"(?:(micro|macro|weighted)_)?f(\d{1,3}(?:\.\d+)?)")
_TOP_K_ID = re.compile(r"top_([1-9]\d{0,5})_accuracy")


def find_metric(metric_id: str) -> Metric:
    """The declaration behind a user's or a saved id. Raises KeyError for an unknown one."""
    if metric_id in _FIXED:
        return _FIXED[metric_id]
    if found := _F_SCORE_ID.fullmatch(metric_id):
        base = f_beta(float(found[2]))
        # A beta that prints with an exponent would give an id that cannot be read back.
        if _F_SCORE_ID.fullmatch(base.id):
            return average(found[1], base) if found[1] else base
    if found := _TOP_K_ID.fullmatch(metric_id):
        return top_k_accuracy(int(found[1]))
    raise KeyError(metric_id)
