"""The class of each column, where there is one score a class."""

from itertools import pairwise

import numpy as np

from reportgen.exceptions import quoted, shell_word
from reportgen.labels.classes import side_of
from reportgen.labels.given_scores import GivenScores, Unusable
from reportgen.labels.leaning import Side, leaning, top_columns
from reportgen.layout.evidence import rounding_slack
from reportgen.layout.fields import spec_for
from reportgen.read.column_names import class_names
from reportgen.read.label_text import rewrite

# The share of the predictions that scores must give, if nobody named them and they are no probabilities.
_EXPLAINED = 0.75
_MOST_SUGGESTED = 12


def classes_of_columns(given: GivenScores) -> list[str]:
    """By name; else by an order that was given; else by the label that is predicted where each is highest."""
    field, spelling, log = given.source.field, given.spelling, given.log
    names = field.names if field.is_positional else class_names(field.columns, lambda name: bool(spelling.known(name)))
    known, order = [spelling.known(name) for name in names], spelling.listed or given.order
    if not any(known) and not field.is_positional:
        # `negative` and `positive` are 0 and 1, or no and yes.
        sides = {side_of(label): label for label in given.classes}
        if sides.keys() == set(map(side_of, names)) == {"0", "1"} and len(names) == len(given.classes) == 2:
            known = [sides[side_of(name)] for name in names]
    classes, how = [label or name for label, name in zip(known, names, strict=True)], "scores_by_name"
    if field.goes_by_position(order, sum(map(bool, known))):
        classes, how = list(order), "scores_by_position"
        rewrites = dict(map(rewrite, given.settings.map if given.settings.is_guarded else ()))
        if gone := [label for label in order if label in rewrites and label not in rewrites.values()]:
            raise Unusable(
                f"The scores in {field} have a column for {quoted(gone)}, which --map rewrites. List the classes "
                "as they are after --map, and add up the probabilities of those that it merges."
            )
    elif given.predicted and (shown := _as_predicted(given, given.predicted, classes)):
        classes, how = shown, "scores_by_predictions"
    elif field.is_positional:
        how = "scores_by_number"
    if not _are_complete(given, classes):
        absent = [label for label in spelling.classes if label not in classes]
        raise Unusable(f"No score in {field} is named for the class {quoted(absent or classes, 3)}. {_fix(given)}")
    if not given.source.asked and _are_ranked(given):
        raise Unusable(
            f"The scores in {field} fall from each column to the next in every row, so they may be the best few, and "
            "not one for each class. If they are one for each class, name them with --proba."
        )
    if given.predicted and not given.source.asked and not _explain(given, given.predicted, classes):
        raise Unusable(
            f"The scores in {field} do not explain the predictions. If they are the model's, name them with --proba."
        )
    log.note(how, where=str(field), classes=classes)
    return classes


def _are_complete(given: GivenScores, classes: list[str]) -> bool:
    return set(given.spelling.classes) <= set(classes) and len(set(classes)) == len(classes)


def _as_predicted(given: GivenScores, predicted: Side, classes: list[str]) -> list[str] | None:
    """The classes that the predictions show, where the names show none or are mere positions and show others."""
    field = given.source.field
    if _are_complete(given, classes) and not field.is_positional:
        return None
    shown = top_columns(given.values, predicted)
    # One answer for every row may come from any threshold. Only the commonest class is sure to score highest.
    if len(shown) == 1 and not (given.truth and given.truth.is_mostly(*shown.values())):
        return None
    differing = [classes[column] for column, label in shown.items() if classes[column] != label]
    is_named = not all(map(str.isdigit, field.names))
    if not differing or (is_named and any(map(given.spelling.known, differing))):
        return None
    spare = [label for label in given.classes if label not in shown.values()]
    if len(spare) == len(classes) - len(shown) <= 1:
        return [shown.get(column) or spare[0] for column in range(len(classes))]
    if _are_complete(given, classes):
        raise Unusable(f"The predictions show that the scores in {field} are not in the classes' order. {_fix(given)}")
    return None


def _add_up_to_one(given: GivenScores) -> bool:
    sums = given.values[:, :1000].sum(axis=0)
    return given.are_shares and not (np.abs(sums - 1) > rounding_slack(len(given.values))).any()


def _are_ranked(given: GivenScores) -> bool:
    values = given.values
    return len(values) > 2 and values.shape[1] >= 10 and not any((a < b).any() for a, b in pairwise(values))


def _explain(given: GivenScores, predicted: Side, classes: list[str]) -> bool:
    """Probabilities need only go with the predictions, since costs or a threshold may have made those."""
    rows = predicted.some_rows(given.values)
    said = np.array(predicted.labels, object)[predicted.codes[rows]]
    hits = np.array(classes, object)[given.values[:, rows].argmax(axis=0)] == said
    if hits.sum() >= _EXPLAINED * len(rows) or not _add_up_to_one(given):
        return bool(hits.sum() >= _EXPLAINED * len(rows))
    if len(classes) == 2:
        leans = leaning(given.values[1], predicted, classes)
        return leans is None or (leans.auc >= _EXPLAINED and leans.label == classes[1])
    return bool(hits.sum() * len(classes) > 1.5 * len(rows)) or len(set(said)) == 1


def _fix(given: GivenScores) -> str:
    """An order is suggested only where the truth bears it out."""
    field = given.source.field
    shown = top_columns(given.values, given.truth, exactly=False) if given.truth else {}
    proba = "" if given.source.asked else f"--proba {spec_for(field.columns, field.table)} "
    start = "Name the columns after the classes, or list those in column order"
    if len(shown) == len(given.values) <= _MOST_SUGGESTED and not any("," in label for label in shown.values()):
        return f"{start}, as in {proba}--labels {shell_word(','.join(shown[column] for column in sorted(shown)))}."
    return f"{start} with {proba}--labels."
