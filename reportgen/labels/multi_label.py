"""Predictions with a set of labels in each row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.arrays import Bools, Ints, expand_runs
from reportgen.errors import InputError, quoted, written
from reportgen.labels.binding import bind
from reportgen.labels.classes import ordered_classes, refuse_continuous, refuse_mismatch
from reportgen.labels.given_scores import Bound, GivenScores
from reportgen.labels.invalid_answers import report_invalid
from reportgen.labels.rows import Rows
from reportgen.labels.spelling import Spelling
from reportgen.labels.thresholding import thresholds
from reportgen.layout.fields import Field, ModelFields
from reportgen.options import NO_COLUMN
from reportgen.predictions import NO_PREDICTION, LabelSets, Model, Predictions, Scores
from reportgen.read.label_text import spelling_key
from reportgen.read.set_text import find_delimiter, members
from reportgen.read.values import tidy

# The members of a column's sets (`set` and `text`), and each row's set.
Sets = tuple[pl.DataFrame, Ints]


class MultiLabel:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.options, self.log = rows, rows.options, rows.log
        if self.options.ordinal or self.options.positive:
            raise InputError("--ordinal and --positive need one class a row, but these rows hold sets of labels.")
        self.truth_field = field = rows.layout.truth
        self.invalid: dict[Field | None, float] = {}
        self.invalid_rows: dict[Field, Bools] = {}
        fields = [field, *(model.labels for model in rows.layout.models if model.labels)]
        self.delimiter = find_delimiter(pl.concat([rows.values(part) for part in fields]), self.options)
        self.log.note(
            "Each row holds a set of labels" + (f", separated by {self.delimiter!r}." if self.delimiter else ".")
        )
        if field.names:
            rows.leave_out(field, rows.values(field).is_null().to_list(), "it has no true label")
        self.names = {part: self._column_labels(part) for part in fields}
        true_members = self._members(field)
        texts = dict(true_members["text"].value_counts().iter_rows())
        self.spelling = Spelling(texts, field, self.options, self.log, self.names[field].values())
        self.dropped = {self.spelling.known(text) or text for text in self.options.ignore} | self.spelling.ignored
        self.truth = _renamed(true_members, self.spelling.true_class), rows.codes(field)
        # An array of scores has a column for an ignored label too.
        self.columns_in_order = [self.spelling.known(name) or name for name in self.names[field].values()]
        self.declared = [label for name in self.names[field].values() if (label := self.spelling.known(name))]

    def _column_labels(self, field: Field) -> dict[str, str]:
        """The label of each 0/1 column. Numbered columns take those of --labels, or of the truth's columns."""
        numbered = list(field.names) == [str(position) for position in range(len(field.names))]
        order = self.options.labels or self.truth_field.names
        if field.names and self.truth_field.names and len(field.names) != len(self.truth_field.names):
            raise InputError(
                f"The truth has {len(self.truth_field.names)} label columns ({quoted(self.truth_field.names)}) and "
                f"the predictions {len(field.names)} ({quoted(field.names)}). "
                "Name the same labels with --true and --pred."
            )
        by_position = numbered and field.goes_by_position(order, len(set(order) & set(field.names)))
        return dict(zip(field.names, order if by_position else field.names, strict=True))

    def _members(self, field: Field) -> pl.DataFrame:
        found = members(self.rows.values(field), self.delimiter)
        found = found.filter(pl.Series(self.rows.per_value(field) > 0).gather(found["set"]))
        return _renamed(found, dict(self.names[field])) if field.names else found

    def _predicted(self, field: Field) -> Sets:
        found = self._members(field)
        texts = dict(found["text"].value_counts().iter_rows())
        if not field.names and len(sets := self._invalid_sets(field, found, texts)):
            found, per_set = found.filter(~pl.col("set").is_in(sets.implode())), self.rows.per_value(field)
            answers = [tidy(written(text)) for text in self.rows.values(field).gather(sets)]
            self.log.invalid_answers.update(answers)
            self.invalid_rows[field], self.invalid[field] = np.isin(self.rows.codes(field), sets), per_set[sets].sum()
            report_invalid(min(answers), self.invalid[field], per_set.sum(), field, self.log)
            texts = dict(found["text"].value_counts().iter_rows())
        classes = self.spelling.predicted_classes(texts)
        if field.names and self.truth_field.names:
            if unknown := [
                name
                for name in self.names[field].values()
                if self.spelling.known(name) is None and name not in self.dropped
            ]:
                raise InputError(
                    f"The predictions have a column for {quoted(unknown)}, and the truth has none. "
                    "Rename it, or use --map."
                )
        elif not self.options.labels and self.spelling.classes:
            refuse_continuous(texts, field, self.spelling.classes)
            true, said = (dict.fromkeys(filter(None, side), 1.0) for side in (self.spelling.classes, classes.values()))
            refuse_mismatch(true, said, self.truth_field, field)
        kept = {text: None if label in self.dropped else label for text, label in classes.items()}
        return _renamed(found, kept), self.rows.codes(field)

    def _invalid_sets(self, field: Field, found: pl.DataFrame, texts: Iterable[str]) -> pl.Series:
        """A comma cuts a sentence into pieces that look like labels, so free text spoils its whole set."""
        unknown = [text for text in texts if not self.spelling.known(text)]
        if not unknown or not self.options.is_guarded:
            return found["set"].clear()
        strays = found.filter(pl.col("text").is_in(unknown))
        strays = strays.with_columns(rows=self.rows.per_value(field)[strays["set"].to_numpy()])
        invalid = self.spelling.invalid_answers(dict(strays.group_by("text").agg(pl.col("rows").sum()).iter_rows()))
        is_prose = (pl.len().over("set") > 2) & (self.delimiter in (",", " "))
        return strays.filter(pl.col("text").is_in(invalid) | is_prose)["set"].unique()

    def _model(self, fields: ModelFields) -> tuple[Sets, Bound | None]:
        predicted, source = self._predicted(fields.labels) if fields.labels else None, fields.scores
        if source is None:
            assert predicted is not None
            return predicted, None
        values, spelling = self.rows.scores(source.field), self.spelling
        given = GivenScores(
            source,
            values,
            spelling.classes,
            spelling,
            self.options,
            self.log,
            self.columns_in_order,
            speaks_for=self.options.score_for,
        )
        bound = bind(given, has_labels=predicted is not None)
        if bound is None:
            assert predicted is not None
            return predicted, None
        dropped = set(map(spelling_key, self.dropped))
        kept = [column for column, label in enumerate(bound.classes) if spelling_key(label) not in dropped]
        cuts = None if predicted else thresholds(source, bound.values, bound.classes, spelling, self.options)
        if len(kept) < len(bound.classes):
            bound = Bound("classes", bound.values[kept], [bound.classes[column] for column in kept])
        return predicted or self._derived(bound, [cuts[column] for column in kept if cuts]), bound

    def _derived(self, bound: Bound, cuts: list[float]) -> Sets:
        each = ", ".join(f"{cut:.7g} for {label!r}" for cut, label in zip(cuts, bound.classes, strict=True))
        alike = len(set(cuts)) == 1
        self.log.note(f"A label is predicted from a score of {f'{cuts[0]:.7g}' if alike else each} upwards.")
        self.log.show("predictions", f"from a score of {cuts[0]:.7g}" if alike else "from each label's threshold")
        column, row = np.nonzero(bound.values >= np.array(cuts)[:, None])
        flagged = pl.DataFrame(
            {"set": pl.Series(row, dtype=pl.UInt32), "text": pl.Series(bound.classes).gather(column)}
        )
        return flagged, np.arange(bound.values.shape[1])

    def _unanswered(self, fields: ModelFields) -> Bools | bool:
        """Rows with no prediction at all, which differs from predicting no label."""
        if fields.labels is None:
            return fields.scores is not None and np.isnan(self.rows.scores(fields.scores.field).max(axis=0))
        absent = self.rows.mask(fields.labels, self.rows.values(fields.labels).is_null().to_list())
        absent &= bool(fields.labels.names or self.options.id not in (None, NO_COLUMN))
        return absent | self.invalid_rows.get(fields.labels, False)

    def predictions(self) -> Predictions:
        layout = self.rows.layout
        models = [self._model(fields) for fields in layout.models]
        sides = [self.truth, *(sets for sets, _ in models)]
        found = {*self.spelling.classes, *(label for frame, _ in sides for label in frame["text"].unique())}
        labels = ordered_classes(found, self.spelling.listed, self.declared, self.options)
        if not labels:
            raise InputError(
                "Every set of labels is empty, in the truth and in the predictions. Check --true and --pred."
            )
        sets, (truth, *predicted) = _distinct_sets(sides, labels)
        place = {label: position for position, label in enumerate(labels)}
        built = [
            Model(fields.name, np.where(self._unanswered(fields), sets.no_prediction, codes))
            for fields, codes in zip(layout.models, predicted, strict=True)
        ]
        for position, (_, bound) in enumerate(models):
            if bound:
                classes = tuple(place.get(label, NO_PREDICTION) for label in bound.classes)
                scores = Scores("classes", bound.values, classes, self.options.logits)
                built[position] = replace(built[position], scores=scores)
        return self.rows.finish(Predictions(labels, truth, built, sets=sets), self.spelling, self.invalid)


def _renamed(found: pl.DataFrame, names: dict[str, str | None]) -> pl.DataFrame:
    if all(old == new for old, new in names.items()):
        return found
    return found.with_columns(pl.col("text").replace_strict(names, default=None, return_dtype=pl.String)).drop_nulls()


def _distinct_sets(sides: list[Sets], labels: list[str]) -> tuple[LabelSets, list[Ints]]:
    """One table of the distinct sets of all columns, and each column's rows as indices into it."""
    starts = np.cumsum([0, *(int(codes.max()) + 1 for _, codes in sides)])
    pairs = [
        (frame["set"].to_numpy() + start) * len(labels) + frame["text"].cast(pl.Enum(labels)).to_physical().to_numpy()
        for (frame, _), start in zip(sides, starts, strict=False)
    ]
    owner, label = np.divmod(
        pl.Series(np.concatenate(pairs)).sort().unique(maintain_order=True).to_numpy(), len(labels)
    )
    # A set is known by the sum of a random 64-bit number for each member. Among two million distinct sets,
    # the chance that any two share a sum is one in ten million.
    sums = np.zeros(starts[-1] + 1, np.uint64)
    np.add.at(sums, owner, np.random.default_rng(0).integers(1 << 64, size=len(labels), dtype=np.uint64)[label])
    _, example, code = np.unique(sums, return_index=True, return_inverse=True)
    sizes = np.bincount(owner, minlength=len(sums))
    _, position = expand_runs((np.cumsum(sizes) - sizes)[example], sizes[example])
    table = LabelSets(np.cumsum(np.pad(sizes[example], 1)), label[position])
    return table, [code[start + codes] for (_, codes), start in zip(sides, starts, strict=False)]
