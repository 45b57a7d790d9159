"""One model's table, with all that the checks of its roles need to look at."""

from collections.abc import Collection
from functools import cache, cached_property

from msgspec import Struct

from reportgen.exceptions import InputError, quoted
from reportgen.layout.evidence import MOST_RIVALS, Evidence, Labels
from reportgen.layout.fields import Field, ScoreField
from reportgen.layout.label_columns import Proposal, unclaimed
from reportgen.layout.score_columns import proposed_scores
from reportgen.layout.score_families import alike_names
from reportgen.read.column_names import is_id, meaning, proposes, says_output, without_role
from reportgen.read.log import Log

# Kappa from which two columns are taken to be about the same thing, and to have something to do with each other.
RELATED, LOOSELY_RELATED = 0.5, 0.25
# In fewer rows, columns are alike or distinct by chance too often to overrule a plain name.
ENOUGH_ROWS = 10


class Inquiry(Struct, eq=False, dict=True):
    """The truth may lie in another table, and then only its classes can be compared, not its rows.

    `asked` is None where no option names the predictions, and empty where they are to be derived.
    `taken` are the columns to which options give other parts.
    """

    head: Evidence
    truth_head: Evidence
    truths: list[Proposal]
    asked: list[Proposal] | None
    asked_scores: ScoreField | None
    taken: Collection[str]
    log: Log

    def __post_init__(self) -> None:
        self.table, self.together = self.head.table, self.head.table is self.truth_head.table
        self.has_enough_rows = self.head.rows.height >= ENOUGH_ROWS
        self.score_groups = cache(self._score_groups)

    def columns_of(self, *fields: Field | None) -> list[str]:
        return [column for field in fields if field and field.table is self.table for column in field.columns]

    def spare(self, *fields: Field | None) -> list[str]:
        """The columns besides these fields that could hold labels."""
        used = set(self.columns_of(*fields))
        return [column for column in self._may_be_labels if column not in used]

    @cached_property
    def _may_be_labels(self) -> list[str]:
        head, columns = self.head, [name for name in self.table.columns if name not in self.taken]
        if len(columns) > MOST_RIVALS:
            # Labels stand before or after a block of features, or are named so.
            ends = {*columns[: MOST_RIVALS // 2], *columns[-MOST_RIVALS // 2 :]}
            columns = [name for name in columns if name in ends or meaning(name) or says_output(name)]
        free = set(unclaimed(head, set(self.table.columns) - set(columns)))
        # `species_id` numbers classes, not rows.
        free |= {name for name in columns if is_id(name) and 4 * len(head.labels(name).classes) <= head.rows.height}
        # A column may be filled only further down.
        late = {name for name in columns if not self.table.is_whole and not head.rows[name].count() and not is_id(name)}
        columns = [name for name in columns if name in late or (name in free and head.may_be_labels(name))]
        if not self.has_enough_rows:
            return columns
        # Values that never repeat are ids or free text, unless there are so many classes that labels do not either.
        keys = [name for name in columns if self.head.is_key(name)]
        true = self.truth_head.of(self.truths[0].field) if keys else None
        return [name for name in columns if name not in keys or (true and (true.never_repeat or true.are_lists))]

    @cached_property
    def seen(self) -> Evidence:
        """Rows from all over the table. They take a pass of their own, which a plain table is spared."""
        named = [proposal.field for proposal in (*self.truths, *(self.asked or ())) if not proposal.field.names]
        scores = [scores.field for truth in self.truths for group in self.score_groups(truth.field) for scores in group]
        hinted = [name for name in self.table.columns if says_output(name) or proposes(name, "prediction")]
        return self.head.widened([*self.columns_of(*named, *scores), *self._may_be_labels, *hinted])

    @cached_property
    def truth_seen(self) -> Evidence:
        if self.together:
            return self.seen
        columns = [proposal.column for proposal in self.truths if not proposal.field.names]
        return self.truth_head.widened(columns) if columns else self.truth_head

    def labels(self, proposal: Proposal) -> Labels:
        return (self.seen if proposal.field.table is self.table else self.truth_seen).of(proposal.field)

    def _score_groups(self, truth: Field) -> list[list[ScoreField]]:
        if self.asked_scores:
            return [[self.asked_scores]]
        taken = {*self.taken, *self.columns_of(truth, *(proposal.field for proposal in self.asked or ()))}
        return proposed_scores(self.head, self.truth_head, truth, taken)

    def likeliest_scores(self, truth: Field, labels: Field | None = None) -> list[ScoreField]:
        """Of all proposals: those that explain the predictions, then the surest, then probabilities."""
        used = set(self.columns_of(labels))
        groups = [[s for s in group if used.isdisjoint(self.columns_of(s.field))] for group in self.score_groups(truth)]
        if sum(map(len, groups)) > 1 and labels and not labels.names:
            said = self.seen.of(labels)
            following = [[scores for scores in group if self.seen.follows(said, scores)] for group in groups]
            groups = following if any(following) else groups
        best = next(filter(None, groups), [])
        if len(best) > 1:
            best = [scores for scores in best if self.head.lie_between(scores.field.columns, 0)] or best
            best = [scores for scores in best if scores.kind != "confidence"] or best
            # `p0` and `p1` come before `calibrated_p0` and `calibrated_p1`.
            best = [s for s in best if tuple(map(without_role, s.field.columns)) == s.field.names] or best
            best = list({self.seen.matrix(s.field.columns).tobytes(): s for s in reversed(best)}.values())[::-1]
        return best

    def scores(self, truth: Field, labels: Field | None) -> ScoreField | None:
        """The model's scores. Others that are named after classes are accounted for."""
        best = self.likeliest_scores(truth, labels)
        if len(best) > 1:
            names = [scores.field.brief for scores in best]
            option = "--proba" if best[0].kind == "classes" else "--score"
            if labels is None:
                raise InputError(
                    f"{self.table.name} has scores but no predictions. Several could be the model's: {quoted(names)}. "
                    f"Name one with {option}."
                )
            self.log.note("several_scores", names=names, option=option)
            self.log.show("not used", ", ".join(names[:3]))
            return None
        others = [s.field for group in self.score_groups(truth) for s in group if s.kind == "classes" and s not in best]
        if not best and (named := self._named_after_classes(truth, labels)):
            self.log.note("not_probabilities", columns=named)
        if best and others:
            self.log.note("better_scores", unused=str(others[0]), used=str(best[0].field))
        return best[0] if best else None

    def _named_after_classes(self, truth: Field, labels: Field | None) -> list[str]:
        used = {*self.taken, *self.columns_of(truth, labels)}
        free = [name for name in self.table.columns if name not in used]
        if len(free) < 2 or len(classes := self.truth_head.of(truth).classes) < 2:
            return []
        families = (list(members.values()) for members in alike_names(free).values() if classes == members.keys())
        return next((columns for columns in families if all(map(self.head.has_fractions, columns))), [])

    def unexplained_shares(self, *fields: Field | None) -> list[str]:
        """Unused columns that could be probabilities, though no name says so."""
        free = unclaimed(self.head, {*self.taken, *self.columns_of(*fields)})
        return [name for name in free if self.head.has_fractions(name) and self.head.lie_between([name], 0)]
