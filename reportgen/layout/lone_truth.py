"""Checking the truth of a table that does not name its predictions."""

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.layout.evidence import Labels
from reportgen.layout.inquiry import LOOSELY_RELATED, RELATED, Inquiry
from reportgen.layout.label_columns import ASKED, Proposal
from reportgen.layout.pairs import refuse_an_id
from reportgen.layout.ties import refuse_a_tie, surest
from reportgen.read.column_names import COMPOUND, is_label, proposes, says_output, says_truth


def lone_truth(inquiry: Inquiry) -> Proposal:
    """The truth, with no predictions to check it against. What follows the scores is not taken unasked."""
    truths = inquiry.truths
    if len(truths) > 1:
        may_be = [
            t for t in truths if inquiry.truth_head.may_be_labels(t.column) and not inquiry.labels(t).never_repeat
        ]
        truths = may_be or truths
    if len(truths) > 1 and inquiry.together:
        truths = [truth for truth in truths if not _truer_columns(inquiry, truth, [t.column for t in truths])] or truths
        if any(says_truth(truth.column) and truth.rank != COMPOUND for truth in truths):
            truths = [truth for truth in truths if not is_label(truth.column)]
    truth, *_ = truths = surest(truths)
    refuse_a_tie(inquiry, truths, "truth")
    if inquiry.together and (spare := inquiry.spare(truth.field)) and inquiry.head.of(truth.field).never_repeat:
        widths = [len(scores.field.columns) for scores in inquiry.likeliest_scores(truth.field)]
        widths += [len(inquiry.head.labels(name).classes) for name in spare if says_output(name) or is_label(name)]
        refuse_an_id(truth, inquiry.labels(truth), max(widths, default=0))
    _refuse_a_flag(inquiry, truth)
    if rivals := _truer_columns(inquiry, truth, inquiry.spare(truth.field)):
        raise InputError(
            f"The column {truth.column!r} follows the scores on every row, as a prediction does, and {quoted(rivals)} "
            f"could be the truth. Name both, as in --true {shell_word(rivals[0])} --pred {shell_word(truth.column)}. "
            f"If the model really makes no errors, name {truth.column!r} as the truth."
        )
    return truth


def _refuse_a_flag(inquiry: Inquiry, truth: Proposal) -> None:
    """A name such as `is_gold` is doubted if two other columns, or one and the scores, fit better."""
    if truth.rank != COMPOUND or truth.field.names or not inquiry.together or not inquiry.spare(truth.field):
        return
    seen, true = inquiry.seen, inquiry.labels(truth)
    scores = next(iter(inquiry.likeliest_scores(truth.field)), None)
    spare = {name: seen.labels(name) for name in inquiry.spare(truth.field, scores.field if scores else None)[:50]}

    def fit(own: Labels, name: str) -> float:
        others = [values for other, values in spare.items() if other != name]
        return max(map(own.agreement, [*others, *([seen.implied(scores, own)] if scores else [])]), default=0)

    if not true.classes <= {"0", "1"} or (own := fit(true, "")) >= RELATED:
        return
    if rivals := [name for name, values in spare.items() if fit(values, name) > own + LOOSELY_RELATED]:
        raise InputError(
            f"The column {truth.column!r} is named like the truth, but may be a flag, and {quoted(rivals)} "
            f"fits better. Name the truth with --true. {inquiry.table.listing()}"
        )


def _truer_columns(inquiry: Inquiry, truth: Proposal, columns: list[str]) -> list[str]:
    """If a column follows the scores, those that could be the truth in its place, the likeliest first."""
    if truth.rank == ASKED or truth.field.names or not inquiry.together or not columns:
        return []
    proposed = inquiry.likeliest_scores(truth.field)
    columns = [name for name in columns if name not in inquiry.columns_of(truth.field, *(s.field for s in proposed))]
    if not columns or not any(inquiry.seen.follows(inquiry.labels(truth), scores) for scores in proposed):
        return []
    true, found = inquiry.labels(truth), {}
    for name in columns:
        values = inquiry.seen.labels(name)
        related = values.renamed_like(true).agreement(true) if len(values.classes) <= len(true.classes) else 0
        if truth.is_sure:
            could_be = not (is_label(name) or says_output(name)) and (not values.are_generic or related >= RELATED)
            could_be &= values.hold_classes_of(true)
        else:
            recoded = (inquiry.has_enough_rows or proposes(name, "truth")) and related >= LOOSELY_RELATED
            could_be = values.hold_classes_of(true) or recoded
        if could_be and not values.recode(true):
            found[name] = related
    return sorted(found, key=lambda name: -found[name])
