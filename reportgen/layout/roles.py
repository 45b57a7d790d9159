"""Which columns hold one model's truth, predictions and scores: propose, check, account.

A name only proposes a role. A reading is taken when it alone survives the checks against the values, and no unused
column could give other figures. Otherwise the audit stops, and names the option that settles it.
"""

from contextlib import nullcontext, suppress
from typing import NamedTuple

from reportgen.exceptions import InputError
from reportgen.layout.fields import Field, ScoreField, spec_for
from reportgen.layout.inquiry import Inquiry
from reportgen.layout.label_columns import ASKED, Proposal, named_labels, no_column, own_file_labels
from reportgen.layout.lone_truth import lone_truth
from reportgen.layout.pairs import checked_pair
from reportgen.layout.rivals import unnamed_predictions
from reportgen.read.column_names import COMPOUND


class Reading(NamedTuple):
    truth: Field
    labels: Field | None
    scores: ScoreField | None
    replaced: Field | None = None


def choose_roles(inquiry: Inquiry, with_scores: bool) -> Reading:
    predictions = _proposed_predictions(inquiry) if inquiry.asked is None else inquiry.asked
    if predictions and (pair := checked_pair(inquiry, predictions)):
        truth, said = pair.truth.field, pair.labels.field
        if said.kind == "numbers":
            return Reading(truth, None, ScoreField(said, "classes", asked=True))
        return Reading(truth, said, inquiry.scores(truth, said) if with_scores else None)
    proposal = lone_truth(inquiry)
    likeliest = next(iter(inquiry.likeliest_scores(proposal.field)), None)
    labels, settings = None, inquiry.head.settings
    may_derive = bool(settings.threshold) and likeliest is not None
    if inquiry.asked is None and (settings.is_guarded or not may_derive):
        # Predictions that a threshold replaces are welcome, but a doubt about them stops nothing.
        with suppress(InputError) if may_derive else nullcontext():
            labels = unnamed_predictions(inquiry, proposal, likeliest)
    scores = inquiry.scores(proposal.field, labels) if with_scores or labels is None else None
    if labels is None and (scores is None or scores.kind == "confidence"):
        raise no_column(inquiry.head, "prediction")
    if labels is None and scores and _is_a_matrix(inquiry, proposal.field, scores):
        raise InputError(
            f"{inquiry.table.name} has one row and one column of whole numbers for each class. If it is a confusion "
            f"matrix, add --matrix. If those are scores, add --proba {spec_for(scores.field.columns, inquiry.table)}."
        )
    return Reading(proposal.field, labels, scores)


def _is_a_matrix(inquiry: Inquiry, truth: Field, scores: ScoreField) -> bool:
    head, columns = inquiry.head, scores.field.columns
    if scores.asked or scores.kind != "classes" or not inquiry.together or truth.names:
        return False
    return (
        head.is_key(truth.columns[0]) and not any(map(head.has_fractions, columns)) and not head.lie_between(columns, 0)
    )


def _proposed_predictions(inquiry: Inquiry) -> list[Proposal]:
    head, truth = inquiry.head, inquiry.truths[0].field
    taken = {*inquiry.taken, *inquiry.columns_of(*(t.field for t in inquiry.truths if t.rank == ASKED))}
    if truth.names and not inquiry.together and (alike := own_file_labels(head, taken, truth)) and alike[0].field.names:
        return alike
    named = named_labels(head, "prediction", taken)
    if len(named) == 1 and named[0].rank < COMPOUND and not head.has_fractions(named[0].column):
        return named
    scores = [scores.field for group in inquiry.score_groups(truth) for scores in group]
    of_classes = set(inquiry.columns_of(*(field for field in scores if field.names)))
    labels = [p for p in named if p.field.names or not (p.column in of_classes or head.has_fractions(p.column))]
    # Fractions may be classes, or a regression's values. They are scores only if something else says so.
    plain = [proposal for proposal in named if proposal.rank < COMPOUND]
    are_scores = head.settings.threshold or not set(inquiry.columns_of(*scores)) <= {p.column for p in plain}
    return labels or (plain if not are_scores or inquiry.truth_head.has_fractions(truth.columns[0]) else [])
