"""Which columns belong to which model, in one table or in one table each."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from reportgen.errors import InputError
from reportgen.files import is_file, plain_name
from reportgen.layout.evidence import Evidence
from reportgen.layout.fields import Field, ModelFields, select
from reportgen.layout.inquiry import Inquiry
from reportgen.layout.label_columns import (
    ASKED,
    Proposal,
    asked_labels,
    named_labels,
    no_column,
    own_file_labels,
    subjects_of_predictions,
    unclaimed,
)
from reportgen.layout.roles import Reading, choose_roles
from reportgen.layout.score_columns import Opener, asked_scores
from reportgen.options import NO_COLUMN, Options
from reportgen.read.column_names import best_named, ranks
from reportgen.read.log import Log
from reportgen.read.table import Table, unique_names


class Models(NamedTuple):
    """`other_truths` is the truth as each further file holds it."""

    truth: Field
    models: list[ModelFields]
    other_truths: list[Field]


class _Asked(NamedTuple):
    """What the options name for one model."""

    pred: str | None
    scores: str | None


@dataclass(frozen=True)
class ModelFinder:
    options: Options
    log: Log
    open_file: Opener

    def in_one_table(self, table: Table, truth_table: Table | None) -> Models:
        options, (option, scores) = self.options, self._score_option()
        head = Evidence(table, options)
        truth_head = Evidence(truth_table, options) if truth_table else head
        preds = () if options.pred == (NO_COLUMN,) and len(scores) > 1 else options.pred
        specs = preds or scores
        if scores and len(scores) != len(specs):
            raise InputError(
                f"Found {len(specs)} --pred and {len(scores)} --{option}. Give one for each model, in the same order."
            )
        if len(specs) <= 1:
            reading = self._read(head, truth_head, None, _Asked(*(next(iter(own), None) for own in (preds, scores))))
            return Models(reading.truth, [ModelFields(options.model or "model", reading.labels, reading.scores)], [])
        if not scores and best_named(table.columns, "score"):
            self.log.note("Score columns were not used. With several models, give --score or --proba once for each.")
        readings: list[Reading] = []
        for position in range(len(specs)):
            asked = _Asked(preds[position] if preds else NO_COLUMN, scores[position] if scores else None)
            truths = [Proposal(readings[0].truth, ASKED)] if readings else None
            others = _columns(table, [spec for spec in preds if spec != asked.pred])
            readings.append(self._read(head, truth_head, truths, asked, others, with_scores=bool(scores)))
        names = unique_names(Path(spec).stem if is_file(spec) else spec.rstrip("*._") for spec in specs)
        return Models(readings[0].truth, _named(names, readings), [])

    def in_each_table(self, tables: Sequence[Table], truth_table: Table | None) -> Models:
        heads = [Evidence(table, self.options) for table in tables]
        truth_head = Evidence(truth_table, self.options) if truth_table else heads[0]
        option, scores = self._score_option()
        each = zip(heads, _dealt("pred", self.options.pred, tables), _dealt(option, scores, tables), strict=True)
        readings: list[Reading] = []
        for head, pred, score in each:
            asked = _Asked(pred, score)
            if readings and not truth_table and (copies := _copies_of_truth(head, readings[0].truth, asked)):
                readings.append(self._read(head, head, copies, asked))
            else:
                truths = [Proposal(readings[0].truth, ASKED)] if readings else None
                readings.append(self._read(head, truth_head, truths, asked))
        stems = [plain_name(table.name).stem for table in tables]
        names = [stem if stems.count(stem) == 1 else f"{stem} (file {number})" for number, stem in enumerate(stems, 1)]
        truth = readings[0].truth
        return Models(truth, _named(names, readings), [r.truth for r in readings if r.truth.table is not truth.table])

    def _score_option(self) -> tuple[str, tuple[str, ...]]:
        given = {name: specs for name in ("score", "proba", "confidence") if (specs := getattr(self.options, name))}
        if len(given) > 1:
            raise InputError("Give one of --score, --proba and --confidence: they are three forms of the same thing.")
        return next(iter(given.items()), ("score", ()))

    def _read(
        self,
        head: Evidence,
        truth_head: Evidence,
        truths: list[Proposal] | None,
        own: _Asked,
        of_other_models: Iterable[str] = (),
        with_scores: bool = True,
    ) -> Reading:
        options, table = self.options, head.table
        if own.scores == NO_COLUMN and NO_COLUMN not in table.columns:
            own, with_scores = own._replace(scores=None), False
        scores = asked_scores(head, self._score_option()[0], own.scores, self.open_file) if own.scores else None
        scores_are_here = scores is not None and scores.field.table is table
        derived = own.pred == NO_COLUMN and NO_COLUMN not in table.columns
        asked = None if own.pred is None else [] if derived else asked_labels(head, own.pred, "prediction")
        taken = {*self._claimed(table), *of_other_models, *(scores.field.columns if scores and scores_are_here else ())}
        if truths is None and truth_head is head:
            said = {column for proposal in asked or () for column in proposal.field.columns}
            truths = self._truths(head, taken | said, alone=scores is not None and not scores_are_here)
        elif truths is None:
            truths = self._truths(truth_head, self._claimed(truth_head.table), alone=True)
        reading = choose_roles(Inquiry(head, truth_head, truths, asked, scores, taken, self.log), with_scores)
        can_derive = reading.scores is not None and reading.scores.kind != "confidence"
        return Reading(
            replace(reading.truth, kind="indicators") if reading.truth.kind == "numbers" else reading.truth,
            None if can_derive and options.threshold and own.pred is None else reading.labels,
            reading.scores,
        )

    def _claimed(self, table: Table) -> set[str]:
        """The columns to which options give another part. One may also group by the truth or the predictions."""
        options, groups = self.options, _columns(table, self.options.by)
        groups -= {*best_named(table.columns, "truth"), *best_named(table.columns, "prediction")}
        return groups | _columns(table, [options.id, options.weight, options.count, options.cluster])

    def _truths(self, head: Evidence, taken: set[str], alone: bool) -> list[Proposal]:
        """`alone` says that the table holds no predictions."""
        if self.options.true:
            return asked_labels(head, self.options.true, "truth")
        found = named_labels(head, "truth", taken)
        if alone and all(head.of(proposal.field).never_repeat for proposal in found):
            found += own_file_labels(head, {*taken, *(proposal.column for proposal in found)})
        if found := found or named_labels(head, "truth", ()) or subjects_of_predictions(head, taken):
            return found
        raise no_column(head, "truth", alone)


def _named(names: Sequence[str], readings: Sequence[Reading]) -> list[ModelFields]:
    return [ModelFields(name, reading.labels, reading.scores) for name, reading in zip(names, readings, strict=True)]


def _dealt(option: str, specs: Sequence[str], tables: Sequence[Table]) -> Sequence[str | None]:
    """An option that is given once holds for each file that has its column. Otherwise there is one a file."""
    if len(specs) == len(tables) or not specs:
        return specs or [None] * len(tables)
    if len(specs) > 1 or (option == "proba" and is_file(specs[0])):
        raise InputError(f"There are {len(tables)} files and {len(specs)} --{option}. Give one for each, or 'none'.")
    held = [specs[0] if _columns(table, specs) else None for table in tables]
    return held if any(held) else [specs[0]] * len(tables)


def _copies_of_truth(head: Evidence, truth: Field, own: _Asked) -> list[Proposal]:
    """A compared file holds the truth too if it has a column for it, and something else to predict with."""
    table = head.table
    taken = _columns(table, own)
    if set(truth.columns) <= set(table.columns) - taken and table.named:
        found = [Proposal(replace(truth, table=table), ASKED)]
    else:
        found = named_labels(head, "truth", taken)
    if not found:
        return []
    rest = unclaimed(head, [column for proposal in found for column in proposal.field.columns])
    named = taken or ranks(rest, "prediction") or ranks(rest, "score")
    true = head.of(found[0].field)
    return found if named or any(head.has_fractions(n) or head.labels(n).hold_classes_of(true) for n in rest) else []


def _columns(table: Table, specs: Iterable[str | None]) -> set[str]:
    """The columns that the specs name in this table, if any."""
    found: set[str] = set()
    for spec in filter(None, specs):
        with suppress(InputError):
            found.update(select(table, spec, ""))
    return found
