"""Accounting for the unused columns of a table that does not name its predictions. One of them may hold those."""

from typing import NamedTuple

import numpy as np

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.layout.evidence import Labels
from reportgen.layout.fields import Field, ScoreField
from reportgen.layout.inquiry import RELATED, Inquiry
from reportgen.layout.label_columns import ASKED, Proposal, own_file_labels
from reportgen.read.column_names import is_label, is_plain, proposes, says_output, words


class Rival(NamedTuple):
    """`hinted` says that its name or its place speaks for it, and `follows` that the scores do."""

    column: str
    hinted: bool
    follows: bool


def unnamed_predictions(inquiry: Inquiry, truth: Proposal, scores: ScoreField | None) -> Field | None:
    """The unused column that holds the predictions, or None if none could. Where one merely could, an error."""
    used = [truth.field, scores.field if scores else None]
    spare = inquiry.spare(*used)
    taken = {*inquiry.taken, *inquiry.columns_of(*used)}
    alone = [] if inquiry.together else own_file_labels(inquiry.head, taken, truth.field)
    if len(alone) == 1 and alone[0].field.names:
        return alone[0].field
    if len(alone) == 1 and not inquiry.columns_of(*used):
        _refuse_beside_shares(inquiry, truth, alone[0])
        if len(spare) <= 1:
            return alone[0].field
    if not spare:
        return None
    true = inquiry.labels(truth)
    derivable = _can_derive(inquiry, scores, true)
    rivals = _rivals(inquiry, truth, spare, [proposal.column for proposal in alone], scores if derivable else None)
    vouched = scores is not None and derivable and _is_vouched_for(scores) and not true.are_lists
    if following := [rival for rival in rivals if rival.follows]:
        rivals = following
    likely = [rival.column for rival in rivals if rival.hinted and (rival.follows or not vouched)]
    likely = [name for name in likely if says_output(name)] or likely
    # Beside a second column of classes, `label` in a file of predictions may be a copy of the truth.
    if len(likely) == 1 and (inquiry.together or says_output(likely[0]) or len(rivals) == 1):
        return Field(inquiry.table, (likely[0],), "labels")
    if not rivals or (scores and following and all(_would_be_derived(inquiry, r.column, scores) for r in following)):
        return None
    raise _ask(inquiry, truth, [rival.column for rival in rivals], scores, derivable)


def _refuse_beside_shares(inquiry: Inquiry, truth: Proposal, only: Proposal) -> None:
    """A file's only labels may be a feature or a copy of the truth, if an unnamed column could hold the scores."""
    shares = inquiry.unexplained_shares(only.field)
    if not shares or not inquiry.table.named or says_output(only.column):
        return
    said, true = inquiry.labels(only), inquiry.labels(truth)
    scores = ScoreField(Field(inquiry.table, (shares[0],), "numbers"), "positive", asked=False)
    is_copy = said.mentions.sort().equals(true.mentions.sort())
    may_be_feature = said.are_generic and not is_label(only.column) and only.column != truth.column
    if len(true.classes) == 2 and (is_copy or may_be_feature) and not inquiry.seen.follows(said, scores):
        raise InputError(
            f"No column of {inquiry.table.name} is named as the predictions. If {shares[0]!r} is the model's score, "
            f"add --score {shell_word(shares[0])} --pred none. If {only.column!r} holds the predictions, "
            f"add --pred {shell_word(only.column)}."
        )


def _can_derive(inquiry: Inquiry, scores: ScoreField | None, true: Labels) -> bool:
    if scores is None or scores.kind != "positive":
        return scores is not None and scores.kind == "classes"
    if scores.field.table is not inquiry.table:
        return True
    return len(true.classes) <= 2 and not inquiry.seen.lie_between(scores.field.columns, 0.5)


def _is_vouched_for(scores: ScoreField) -> bool:
    """Whether an option or a name says that these are a model's scores, and not some other score."""
    column = scores.field.columns[0]
    is_loosely_named = proposes(column, "score") and not is_plain(column) and not scores.field.is_positional
    return scores.asked or scores.kind == "classes" or not is_loosely_named


def _rivals(
    inquiry: Inquiry, truth: Proposal, spare: list[str], alone: list[str], scores: ScoreField | None
) -> list[Rival]:
    seen, true = inquiry.seen, inquiry.labels(truth)
    reference = true if inquiry.together else seen.labels(alone[0]) if len(alone) == 1 and alone[0] in spare else None
    found = []
    for name in spare:
        values = seen.labels(name)
        holds = values.hold_classes_of(true) and (values.are_lists == true.are_lists or bool(truth.field.names))
        if not holds and (values.are_lists or len(values.classes) != len(true.classes)):
            continue
        follows = seen.follows(values, scores)
        hinted = says_output(name) or (is_label(name) and (truth.is_sure or follows))
        hinted |= name in alone and (len(alone) == 1 or (holds and not inquiry.table.named))
        if hinted:
            is_rival = holds or follows or scores is None
        elif inquiry.together and proposes(name, "truth") and values.recode(true):
            is_rival = False
        else:
            is_rival = holds and (follows or not _is_feature(inquiry, values, reference, scores))
        found += [Rival(name, hinted, follows)] * is_rival
    return found


def _is_feature(inquiry: Inquiry, values: Labels, true: Labels | None, scores: ScoreField | None) -> bool:
    """Whether a column of 0s and 1s has much less to do with the truth and the scores than predictions would."""
    if not values.are_generic or (scores is None and (inquiry.together or true is None)):
        return False
    if scores is None or scores.field.table is not inquiry.table:
        return true is None or values.agreement(true) < RELATED
    seen = inquiry.seen
    if true is not None and inquiry.together and inquiry.has_enough_rows and seen.marks_hits(values, true, scores):
        return True
    if values.agreement(seen.implied(scores, values)) >= RELATED:
        return False
    by_chance = min(2 / seen.rows.height**0.5, RELATED)
    return true is None or values.agreement(true) < max(true.agreement(seen.implied(scores, true)) / 2, by_chance, 0.1)


def _would_be_derived(inquiry: Inquiry, column: str, scores: ScoreField) -> bool:
    """Whether a column is just what the scores give at the usual threshold, so that it changes no figure."""
    seen, said = inquiry.seen, inquiry.seen.labels(column)
    if not seen.follows(said, scores, cut=seen.settings.usual_threshold):
        return False
    # It must also be the right way round: where a column stands out most, its own class is predicted.
    values = seen.matrix(scores.field.columns)
    lead = values - values.max(axis=0) if scores.kind == "classes" else values
    meant = seen.of(scores.field).mentions if scores.kind == "classes" else ["1"]
    rows = np.nan_to_num(lead, nan=-np.inf).argmax(axis=1).tolist()
    return all(said.cells[row] == key for key, row in zip(meant, rows, strict=True) if key in said.classes)


def _ask(
    inquiry: Inquiry, truth: Proposal, rivals: list[str], scores: ScoreField | None, derivable: bool
) -> InputError:
    table, true = inquiry.table, inquiry.labels(truth)
    if inquiry.together:
        rivals = sorted(rivals, key=lambda name: -inquiry.seen.labels(name).agreement(true))
    else:
        rivals = sorted(rivals, key=is_label)
    best = shell_word(rivals[0])
    fixes = [f"If {rivals[0]!r} holds the predictions, add --pred {best}."]
    # To a test harness, `actual` is what the model gave, and `expected` the truth.
    is_expected = words(rivals[0])[:1] == ("expected",)
    if inquiry.together and truth.rank != ASKED and (is_label(truth.column) or is_expected) and not derivable:
        swapped = (
            f"If {rivals[0]!r} is the truth and {truth.column!r} the prediction, "
            f"add --true {best} --pred {shell_word(truth.column)}."
        )
        # A tool writes its label just before its score.
        after = table.columns[table.columns.index(truth.column) + 1 :][:1]
        is_likelier = is_expected or (scores and inquiry.columns_of(scores.field) == after)
        fixes.insert(0 if is_likelier else 1, swapped)
    if len(rivals) > 1 and inquiry.together:
        fixes = [f"Name the predictions with --pred{'' if truth.is_sure else ', and the truth with --true'}."]
    if scores and derivable and not all(map(inquiry.head.has_only_flags, scores.field.columns)):
        fixes.append(f"To derive them from {scores.field} instead, add --pred none.")
    return InputError(
        f"No column of {table.name} is named as the predictions, but {quoted(rivals)} could be. {' '.join(fixes)}"
    )
