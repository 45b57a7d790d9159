"""Why a column that is named like the truth or the predictions may be neither, as the message that says so."""

from collections.abc import Iterator

from reportgen.exceptions import quoted, shell_word
from reportgen.layout.evidence import Labels
from reportgen.layout.inquiry import LOOSELY_RELATED, RELATED, Inquiry
from reportgen.layout.label_columns import ASKED, OPTION, Proposal, unclaimed
from reportgen.read.column_names import COMPOUND, VAGUE, Role, proposes, words

_LABEL = {"label", "labels"}
_RENUMBERED, _FLAG = "numbers the classes in another way", "may be a flag"


def doubt_of_truth(inquiry: Inquiry, truth: Proposal, labels: Proposal) -> str | None:
    if truth.rank == ASKED:
        return None
    found = ((why, names) for why, names in _reasons_against_truth(inquiry, truth, labels) if names)
    return next((rivalry(inquiry, truth, "truth", why, names, inquiry.labels(labels)) for why, names in found), None)


def _reasons_against_truth(inquiry: Inquiry, truth: Proposal, labels: Proposal) -> Iterator[tuple[str, list[str]]]:
    """Each reason that applies, with the columns that could be the truth instead. The most telling comes first."""
    true, said, column = inquiry.labels(truth), inquiry.labels(labels), inquiry.seen.labels
    agreement, is_sure, enough = true.agreement(said), truth.is_sure, inquiry.has_enough_rows
    rivals = _rivals(inquiry, truth, labels, "prediction")
    better = [name for name in rivals if rivals[name] > agreement]
    differing = [name for name in rivals if rivals[name] < 1 and not column(name).recode(true)]
    # Unlike a feature of 0s and 1s, these have to do with the classes.
    related = [name for name in differing if not column(name).are_generic or (enough and rivals[name] >= RELATED)]
    yield _RENUMBERED, _twins(inquiry, better, true, "truth")
    if _may_be_flag(truth, true) and agreement < RELATED:
        yield _FLAG, better
    if agreement == 1 and not is_sure:
        yield "equals the predictions on every row", [n for n in differing if n in related or proposes(n, "truth")]
    if agreement < LOOSELY_RELATED:
        why, lead = "has little to do with the predictions", max(_chance(said) * (truth.rank != VAGUE), LOOSELY_RELATED)
        yield why, [name for name in better if set(words(name)) < set(words(labels.column))]
        yield why, [name for name in better if enough and not is_sure and rivals[name] - agreement > lead]
    if _may_be_flag(truth, true) and enough and agreement < 1:
        sources = [name for name in differing if true.are_given_by(column(name), said)]
        yield "follows from other columns", [name for name in sources if not column(name).are_given_by(true, said)]
    # `tone_label` beside `tone_prediction` names its subject, whereas `llm_label` may name its maker.
    if truth.rank == COMPOUND and not is_sure and set(words(truth.column)) & set(words(labels.column)) <= _LABEL:
        yield "may be another model's label", related


def doubt_of_predictions(inquiry: Inquiry, truth: Proposal, labels: Proposal) -> str | None:
    if labels.rank == ASKED:
        return None
    true, said = inquiry.labels(truth), inquiry.labels(labels)
    agreement, rivals = true.agreement(said), _rivals(inquiry, labels, truth, "truth")
    better = [name for name in rivals if rivals[name] > agreement]
    if twins := _twins(inquiry, better, said, "prediction"):
        return rivalry(inquiry, labels, "prediction", _RENUMBERED, twins, true)
    if not _may_be_flag(labels, said) or agreement >= RELATED:
        return None
    if better:
        return rivalry(inquiry, labels, "prediction", _FLAG, better, true)
    for scores in inquiry.likeliest_scores(truth.field, labels.field)[:1]:
        if inquiry.seen.marks_hits(said, true, scores):
            return (
                f"The column {labels.column!r} is named like the prediction, but it marks the rows that the scores in "
                f"{scores.field} get right or wrong. To derive the predictions from those, add --pred none."
            )
    return None


def doubt_in_own_file(inquiry: Inquiry, truth: Proposal, said: Labels) -> str | None:
    """The rows of two files are not paired yet, so only names and classes can speak."""
    seen = inquiry.truth_head
    if truth.rank < COMPOUND or truth.field.names:
        return None
    true = seen.of(truth.field)
    is_flag = _may_be_flag(truth, true) and not words(truth.column)[-1].startswith(("label", "class"))
    if not is_flag and true.hold_classes_of(said):
        return None
    others = [name for name in unclaimed(seen, {truth.column, *seen.settings.by}) if seen.may_be_labels(name)]
    rivals = [
        name for name in others if seen.labels(name).classes == said.classes and not seen.labels(name).recode(true)
    ]
    why = _FLAG if is_flag else "does not hold the predicted classes"
    return _message(truth, "truth", why, rivals) if rivals else None


def rivalry(inquiry: Inquiry, proposal: Proposal, role: Role, why: str, rivals: list[str], other: Labels) -> str:
    return _message(proposal, role, why, sorted(rivals, key=lambda name: -inquiry.seen.labels(name).agreement(other)))


def _message(proposal: Proposal, role: Role, why: str, rivals: list[str]) -> str:
    return (
        f"The column {proposal.column!r} is named like the {role}, but it {why}, and {quoted(rivals)} could be meant. "
        f"Name the right column, as in {OPTION[role]} {shell_word(rivals[0])}."
    )


def _rivals(inquiry: Inquiry, own: Proposal, other: Proposal, other_role: Role) -> dict[str, float]:
    """The unused columns that could take one side's place, each with its agreement with the other side."""
    opposite = inquiry.labels(other)
    spare = {name: inquiry.seen.labels(name) for name in inquiry.spare(own.field, other.field)}
    return {
        name: values.agreement(opposite)
        for name, values in spare.items()
        if values.hold_classes_of(opposite) and not proposes(name, other_role)
    }


def _twins(inquiry: Inquiry, names: list[str], own: Labels, role: Role) -> list[str]:
    return [n for n in names if inquiry.seen.labels(n).recode(own) and (inquiry.has_enough_rows or proposes(n, role))]


def _may_be_flag(proposal: Proposal, labels: Labels) -> bool:
    return proposal.rank == COMPOUND and labels.classes <= {"0", "1"}


def _chance(labels: Labels) -> float:
    """How far apart two kappas may lie by chance: three standard errors."""
    return float(3 / len(labels.cells) ** 0.5)
