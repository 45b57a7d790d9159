"""Checking each proposed pair of truth and predictions against the values."""

from itertools import product
from typing import NamedTuple

from reportgen.exceptions import InputError
from reportgen.layout.doubts import doubt_in_own_file, doubt_of_predictions, doubt_of_truth, rivalry
from reportgen.layout.evidence import Labels
from reportgen.layout.inquiry import ENOUGH_ROWS, LOOSELY_RELATED, RELATED, Inquiry
from reportgen.layout.label_columns import ASKED, Proposal
from reportgen.layout.ties import namesakes, refuse_a_tie, surest
from reportgen.read.column_names import COMPOUND, VAGUE


class Pair(NamedTuple):
    truth: Proposal
    labels: Proposal

    @property
    def has_flags(self) -> bool:
        """A family of 0/1 columns is checked as it is read."""
        return bool(self.truth.field.names or self.labels.field.names)


def checked_pair(inquiry: Inquiry, predictions: list[Proposal]) -> Pair | None:
    """The one reading that survives, or None if the names that proposed predictions meant something else."""
    pairs = [
        Pair(truth, labels)
        for truth, labels in product(inquiry.truths, predictions)
        if not inquiry.together or truth.field.columns != labels.field.columns
    ]
    if not pairs:
        raise InputError(
            f"Truth and prediction are both {predictions[0].field}. Name two different columns with --true and --pred."
        )
    if len(pairs) == 1 and _is_plain(inquiry, pairs[0]):
        return pairs[0]
    refuse_a_tie(inquiry, namesakes(inquiry.truths), "truth")
    refuse_a_tie(inquiry, namesakes(predictions), "prediction")
    fitting = [
        pair
        for pair in pairs
        if pair.has_flags or _fit(inquiry.labels(pair.truth), inquiry.labels(pair.labels), inquiry.together)
    ]
    if not fitting:
        return _best_unfitting(inquiry, pairs[0])
    doubts = {pair: _doubt(inquiry, pair) for pair in fitting}
    if all(doubts.values()):
        raise InputError(doubts[fitting[0]])
    return _only_one(inquiry, [pair for pair in fitting if not doubts[pair]])


def _fit(true: Labels, said: Labels, together: bool = True) -> bool:
    """Labels repeat, and the two sides speak of the same classes in the same form."""
    is_id = any(own.never_repeat and own.share_in(other) < 0.5 for own, other in ((true, said), (said, true)))
    if true.never_repeat and said.never_repeat and together and true.agreement(said) < LOOSELY_RELATED:
        return False
    return true.overlap(said) and true.are_lists == said.are_lists and not is_id


def _is_plain(inquiry: Inquiry, pair: Pair) -> bool:
    """Whether the names and the first rows leave no doubt for other rows to settle."""
    truth, labels = pair
    is_sure = truth.is_sure and truth.rank < COMPOUND
    spare = inquiry.together and inquiry.spare(truth.field, labels.field)
    if pair.has_flags or truth.rank == labels.rank == ASKED or (is_sure and labels.rank < COMPOUND and not spare):
        return True
    true, said = inquiry.truth_head.of(truth.field), inquiry.head.of(labels.field)
    if COMPOUND in (truth.rank, labels.rank) or not _fit(true, said, inquiry.together):
        return False
    if not spare:
        return inquiry.together or truth.rank != VAGUE
    agreement = true.agreement(said)
    return agreement >= RELATED and (agreement < 1 or is_sure)


def _best_unfitting(inquiry: Inquiry, pair: Pair) -> Pair | None:
    """The best named pair is left for the check of its labels to explain, unless there is more to say."""
    (truth, labels), (true, said) = pair, map(inquiry.labels, pair)
    if truth.rank != ASKED:
        spare = inquiry.spare(truth.field, labels.field) if inquiry.together else []
        rivals = [name for name in spare if _fit(inquiry.seen.labels(name), said)]
        twins = [name for name in rivals if inquiry.seen.labels(name).recode(true)]
        # If the truth goes with the predictions under other names, the cause is more likely their spelling.
        if rivals and not twins and not truth.is_sure:
            related = (
                len(true.classes) == len(said.classes) and true.renamed_like(said).agreement(said) >= LOOSELY_RELATED
            )
            twins = [] if related else [name for name in rivals if inquiry.seen.labels(name).agreement(said) > 0]
        if twins:
            raise InputError(rivalry(inquiry, truth, "truth", "does not hold the predicted classes", twins, said))
        if labels.rank < COMPOUND:
            refuse_an_id(truth, true, len(said.classes))
    # `prediction_date` is about the predictions, and is none.
    return None if labels.rank >= COMPOUND and len(said.classes) != len(true.classes) else pair


def refuse_an_id(truth: Proposal, true: Labels, classes: int) -> None:
    """Labels repeat, unless the model has about as many `classes` as there are rows."""
    if truth.rank != ASKED and true.never_repeat and len(true.classes) >= max(ENOUGH_ROWS, 4 * classes):
        raise InputError(
            f"No value repeats in {truth.field}, so it looks like an id. Name the truth with --true. "
            f"{truth.field.table.listing()}"
        )


def _doubt(inquiry: Inquiry, pair: Pair) -> str | None:
    """Why an unused column may be the real truth, or the real predictions."""
    if pair.has_flags:
        return None
    if not inquiry.together:
        return doubt_in_own_file(inquiry, pair.truth, inquiry.labels(pair.labels))
    return doubt_of_truth(inquiry, *pair) or doubt_of_predictions(inquiry, *pair)


def _only_one(inquiry: Inquiry, pairs: list[Pair]) -> Pair:
    """The best named reading, unless another that is as well named gives other figures."""
    if len(pairs) == 1:
        return pairs[0]
    values = {pair: (inquiry.labels(pair.truth), inquiry.labels(pair.labels)) for pair in pairs}
    pairs = [
        p for p, (true, said) in values.items() if true.hold_classes_of(said) and said.hold_classes_of(true)
    ] or pairs
    truths = surest(list(dict.fromkeys(pair.truth for pair in pairs)))
    refuse_a_tie(inquiry, truths, "truth")
    pairs = [pair for pair in pairs if pair.truth in truths]
    predictions = surest(list(dict.fromkeys(pair.labels for pair in pairs)))
    refuse_a_tie(inquiry, predictions, "prediction")
    pairs = [pair for pair in pairs if pair.labels in predictions]
    return max(pairs, key=lambda pair: Labels.agreement(*values[pair])) if inquiry.together else pairs[0]
