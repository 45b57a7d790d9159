"""Which columns belong to which model, in one table or in one table each."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.exceptions import InputError
from reportgen.files import is_file, plain_name
from reportgen.layout.evidence import Evidence
from reportgen.layout.fields import Field, Layout, ModelFields, select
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
from reportgen.layout.score_columns import asked_scores, scores_of_file
from reportgen.options import NO_COLUMN
from reportgen.read.column_names import best_named, ranks
from reportgen.read.log import Log
from reportgen.read.table import Table, unique_names
from reportgen.settings import LayoutSettings


class _Asked(NamedTuple):
    """What the options name for one model."""

    pred: str | None
    scores: str | None
    score_file: Table | None


class ModelFinder(NamedTuple):
    settings: LayoutSettings
    log: Log
    score_files: Mapping[int, Table]

    def in_one_table(self, table: Table, truth_table: Table | None) -> Layout:
        settings, (option, scores) = self.settings, self._score_option()
        head = Evidence(table, settings)
        truth_head = Evidence(truth_table, settings) if truth_table else head
        preds = () if settings.pred == (NO_COLUMN,) and len(scores) > 1 else settings.pred
        specs = preds or scores
        if scores and len(scores) != len(specs):
            raise InputError(
                f"Found {len(specs)} --pred and {len(scores)} --{option}. Give one for each model, in the same order."
            )
        if len(specs) <= 1:
            asked = _Asked(next(iter(preds), None), next(iter(scores), None), self.score_files.get(0))
            return _layout([settings.model or "model"], [self._read(head, truth_head, None, asked)])
        if not scores and best_named(table.columns, "score"):
            self.log.note("scores_of_several_models")
        readings: list[Reading] = []
        for position, (pred, score) in enumerate(zip_longest(preds, scores)):
            asked = _Asked(pred if preds else NO_COLUMN, score, self.score_files.get(position))
            others = _columns(table, [spec for spec in preds if spec != pred])
            readings.append(self._read(head, truth_head, _settled(readings), asked, others, with_scores=bool(scores)))
        return _layout(
            unique_names(Path(spec).stem if is_file(spec) else spec.rstrip("*._") for spec in specs), readings
        )

    def in_each_table(self, tables: Sequence[Table], truth_table: Table | None) -> Layout:
        heads = [Evidence(table, self.settings) for table in tables]
        truth_head = Evidence(truth_table, self.settings) if truth_table else heads[0]
        option, scores = self._score_option()
        each = zip(heads, _dealt("pred", self.settings.pred, tables), _dealt(option, scores, tables), strict=True)
        readings: list[Reading] = []
        for position, (head, pred, score) in enumerate(each):
            asked = _Asked(pred, score, self.score_files.get(position))
            if readings and not truth_table and (copies := _copies_of_truth(head, readings[0].truth, asked)):
                readings.append(self._read(head, head, copies, asked))
            else:
                readings.append(self._read(head, truth_head, _settled(readings), asked))
        stems = [plain_name(table.name).stem for table in tables]
        names = [stem if stems.count(stem) == 1 else f"{stem} (file {number})" for number, stem in enumerate(stems, 1)]
        return _layout(names, readings)

    def _score_option(self) -> tuple[str, tuple[str, ...]]:
        given = {name: specs for name in ("score", "proba", "confidence") if (specs := getattr(self.settings, name))}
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
        settings, table = self.settings, head.table
        if own.scores == NO_COLUMN and NO_COLUMN not in table.columns:
            own, with_scores = own._replace(scores=None), False
        here = asked_scores(head, self._score_option()[0], own.scores) if own.scores and not own.score_file else None
        scores = scores_of_file(Evidence(own.score_file, settings)) if own.score_file else here
        derived = own.pred == NO_COLUMN and NO_COLUMN not in table.columns
        asked = None if own.pred is None else [] if derived else asked_labels(head, own.pred, "prediction")
        taken = {*self._claimed(table), *of_other_models, *(here.field.columns if here else ())}
        if truths is None and truth_head is head:
            said = {column for proposal in asked or () for column in proposal.field.columns}
            truths = self._truths(head, taken | said, alone=own.score_file is not None)
        elif truths is None:
            truths = self._truths(truth_head, self._claimed(truth_head.table), alone=True)
        reading = choose_roles(Inquiry(head, truth_head, truths, asked, scores, taken, self.log), with_scores)
        if reading.truth.kind == "numbers":
            reading = reading._replace(truth=replace(reading.truth, kind="indicators"))
        return self._with_threshold(reading, head, is_named=own.pred is not None) if settings.threshold else reading

    def _with_threshold(self, reading: Reading, head: Evidence, is_named: bool) -> Reading:
        """A threshold replaces predictions that nobody named, and those without which a confidence means nothing."""
        scores = reading.scores
        if scores is None or reading.labels is None:
            return reading
        if not self.settings.is_guarded:
            return reading if is_named or scores.kind == "confidence" else reading._replace(labels=None)
        is_lone = scores.kind == "positive" and not scores.asked and scores.field.table is head.table
        may_be_confidence = scores.kind == "confidence" or (is_lone and head.lie_between(scores.field.columns, 0.5))
        if is_named and not may_be_confidence:
            return reading
        return reading._replace(labels=None, replaced=None if reading.labels.names else reading.labels)

    def _claimed(self, table: Table) -> set[str]:
        """The columns to which options give another part. One may also group by the truth or the predictions."""
        settings, groups = self.settings, _columns(table, self.settings.by)
        groups -= {*best_named(table.columns, "truth"), *best_named(table.columns, "prediction")}
        others = [settings.id, settings.weight, settings.count, settings.cluster, settings.time, settings.fold]
        return groups | _columns(table, others)

    def _truths(self, head: Evidence, taken: set[str], alone: bool) -> list[Proposal]:
        """`alone` says that the table holds no predictions."""
        if self.settings.true:
            return asked_labels(head, self.settings.true, "truth")
        found = named_labels(head, "truth", taken)
        if alone and all(head.of(proposal.field).never_repeat for proposal in found):
            found += own_file_labels(head, {*taken, *(proposal.column for proposal in found)})
        if found := found or named_labels(head, "truth", ()) or subjects_of_predictions(head, taken):
            return found
        raise no_column(head, "truth", alone)


def _settled(readings: Sequence[Reading]) -> list[Proposal] | None:
    """The first model's truth holds for the others."""
    return [Proposal(readings[0].truth, ASKED)] if readings else None


def _layout(names: Sequence[str], readings: Sequence[Reading]) -> Layout:
    truth = readings[0].truth
    models = [
        ModelFields(name, own.labels, own.scores, own.replaced) for name, own in zip(names, readings, strict=True)
    ]
    return Layout(truth, models, other_truths=[own.truth for own in readings if own.truth.table is not truth.table])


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
    taken = _columns(table, [own.pred, own.scores])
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
