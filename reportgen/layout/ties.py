"""Several columns that survive the checks for one role."""

from reportgen.exceptions import InputError, quoted
from reportgen.layout.evidence import Evidence
from reportgen.layout.inquiry import Inquiry
from reportgen.layout.label_columns import OPTION, Proposal
from reportgen.read.column_names import COMPOUND, VAGUE, Role, is_label, says_truth, without_repeat


def surest(proposals: list[Proposal]) -> list[Proposal]:
    """A plain name beats a compound. `y` or `class` yields only to a name that can mean nothing but the truth."""
    plain = [proposal for proposal in proposals if proposal.rank < COMPOUND]
    if not plain or any(says_truth(proposal.column) for proposal in plain):
        return plain or proposals
    whole_words = [p for p in proposals if p.rank == VAGUE and (not is_label(p.column) or p.column.isalpha())]
    return plain + whole_words


def namesakes(proposals: list[Proposal]) -> list[Proposal]:
    """The first proposal and the columns that repeat its name. No value can tell which of them is meant."""
    return [proposal for proposal in proposals if without_repeat(proposal.column) == proposals[0].column]


def refuse_a_tie(inquiry: Inquiry, tied: list[Proposal], role: Role) -> None:
    """Columns tie unless they part all rows alike, which gives the same figures."""
    if len(tied) < 2:
        return
    seen, columns = inquiry.truth_seen if role == "truth" else inquiry.seen, [proposal.column for proposal in tied]
    names = list(dict.fromkeys(map(without_repeat, columns)))

    def are_alike(rows: Evidence) -> bool:
        first, *rest = map(rows.labels, columns)
        equal = all(other.cells.equals(first.cells) for other in rest)
        # Only rows that stand side by side show which numbering is the right one.
        return (equal and len(names) == 1) or ((equal or inquiry.together) and all(map(first.recode, rest)))

    if are_alike(seen) and are_alike(seen.of_every_row(columns)):
        inquiry.log.note("same_truth" if role == "truth" else "same_prediction", columns=names)
    elif len(names) == 1:
        raise InputError(
            f"{seen.table.name} has several columns named {names[0]!r}, with different values. Rename one."
        )
    else:
        fix = f"Name it with {OPTION[role]}" + ", or repeat --pred to compare them" * (role == "prediction")
        raise InputError(
            f"{seen.table.name} has several columns that could hold the {role}: {quoted(columns)}. {fix}. "
            f"{seen.table.listing()}"
        )
