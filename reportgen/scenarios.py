"""The counts that assumed rates imply, for an audit without data."""

import math

import numpy as np

from reportgen.exceptions import InputError
from reportgen.predictions import Model, Predictions

ASSUMPTIONS = ("prevalence", "recall", "specificity", "precision", "population", "negative")
DEFAULT_POPULATION = 10_000
LARGEST_POPULATION = 10**12


def _rate(name: str, value: float, *, open_below: bool = False, open_above: bool = False) -> float:
    inside = isinstance(value, int | float) and 0 <= value <= 1
    if not inside or (open_below and value == 0) or (open_above and value == 1):
        ends = ("above 0" if open_below else "at least 0", "below 1" if open_above else "at most 1")
        raise InputError(f"--{name} must be {ends[0]} and {ends[1]}, not {value!r}. Write 5% as 0.05.")
    return value


def scenario_counts(
    prevalence: float,
    recall: float,
    specificity: float | None = None,
    precision: float | None = None,
    population: int | None = None,
    positive: str = "positive",
    negative: str = "negative",
) -> Predictions:
    """With a `population`, counts are whole people. Without one they are exact expected numbers."""
    labels = str(negative).strip(), positive.strip()
    _rate("prevalence", prevalence, open_below=True, open_above=True)
    _rate("recall", recall)
    if (specificity is None) == (precision is None):
        raise InputError("Give either --specificity or --precision: with prevalence and recall, each fixes the other.")
    if population is not None and not (1 < population <= LARGEST_POPULATION and population == int(population)):
        raise InputError(f"--population must be a whole number from 2 to {LARGEST_POPULATION:,}, not {population!r}.")
    if labels[0] == labels[1] or not all(labels):
        raise InputError("--positive and --negative must be two different names.")

    def people(expected: float) -> float:
        exact = float(f"{expected:.13g}")
        return exact if population is None else math.floor(exact + 0.5)

    size = population or max(DEFAULT_POPULATION, 10 ** math.ceil(-math.log10(prevalence) + 1))
    cases = people(size * prevalence)
    if not 0 < cases < size:
        raise InputError(f"At prevalence {prevalence:g}, {size:,} people are all of one class. Raise --population.")
    found = people(cases * recall)
    if specificity is not None:
        alarms = people((size - cases) * (1 - _rate("specificity", specificity)))
    else:
        assert precision is not None
        alarms = people(found * (1 / _rate("precision", precision, open_below=True) - 1))
        if not found:
            raise InputError("With no case found, precision says nothing about false alarms. Give --specificity.")
        if alarms > size - cases:
            raise InputError(
                f"No test has precision {precision:g} at this prevalence and recall: "
                f"even if it flagged every other person, its precision would be {found / (found + size - cases):.4g}."
            )
    count = np.array([size - cases - alarms, alarms, cases - found, found], float)
    model = Model("scenario", np.array([0, 1, 0, 1]))
    return Predictions(list(labels), np.array([0, 0, 1, 1]), [model], positive=1, count=count).take(count > 0)
