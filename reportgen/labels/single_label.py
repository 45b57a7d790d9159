"""Predictions with one class a row."""

from collections.abc import Mapping

import numpy as np

from reportgen.arrays import Ints, add_up, look_up
from reportgen.errors import SET_MARK, InputError
from reportgen.labels import thresholding
from reportgen.labels.binding import as_positive_score, bind
from reportgen.labels.classes import (
    choose_positive,
    conventional_positive,
    ordered_classes,
    refuse_continuous,
    refuse_mismatch,
    refuse_padding,
    rows_by_class,
)
from reportgen.labels.given_scores import Bound, GivenScores, in_unit_range
from reportgen.labels.invalid_answers import report_invalid
from reportgen.labels.leaning import Side
from reportgen.labels.rows import Rows
from reportgen.labels.spelling import Spelling
from reportgen.labels.stray_rows import drop_stray_rows
from reportgen.layout.fields import Field, ModelFields, ScoreField
from reportgen.predictions import NO_PREDICTION, Model, Predictions, Scores
from reportgen.read.values import tidy


class SingleLabel:
    def __init__(self, rows: Rows, declared: list[str]) -> None:
        self.rows, self.options, self.log = rows, rows.options, rows.log
        self.truth_field = field = rows.layout.truth
        self.invalid: dict[Field | None, float] = {}
        drop_stray_rows(rows)
        if not self.options.labels:
            refuse_continuous(self._texts(field), field)
        self.spelling = spelling = Spelling(self._texts(field), field, self.options, self.log)
        self.declared = [label for name in declared if (label := spelling.known(name))]
        texts = self._values(field)
        ignored = [text in spelling.ignored for text in texts]
        self.log.ignored = round(rows.per_value(field)[ignored].sum())
        rows.leave_out(field, ignored, "its truth is named in --ignore")
        rows.leave_out(field, [spelling.true_class.get(text or "") is None for text in texts], "it has no true label")
        if not spelling.listed:
            refuse_padding(spelling.classes, field)
        self.truth = Side([spelling.true_class.get(text or "") for text in texts], rows.codes(field), rows.count)

    def _values(self, field: Field) -> list[str | None]:
        """One-hot rows arrive as sets of one."""
        return self.rows.values(field).str.strip_prefix(SET_MARK).to_list()

    def _texts(self, field: Field) -> dict[str, float]:
        counts = self.rows.per_value(field).tolist()
        return {text: rows for text, rows in zip(self._values(field), counts, strict=True) if text and rows}

    def _predicted(self, field: Field) -> Side:
        texts = self._texts(field)
        if not texts:
            raise InputError(f"No row has a prediction in {field}. Name the right column with --pred.")
        if not self.options.labels:
            refuse_continuous(texts, field, self.spelling.classes)
        if invalid := self.spelling.invalid_answers(texts):
            example, given = max(sorted(invalid), key=texts.__getitem__), sum(texts.values())
            self.log.invalid_answers.update(map(tidy, invalid))
            self.invalid[field] = sum(map(texts.pop, invalid))
            report_invalid(example, self.invalid[field], given, field, self.log)
        classes = self.spelling.predicted_classes(texts)
        if not self.options.labels:
            true = rows_by_class(self._texts(self.truth_field), self.spelling.true_class)
            refuse_mismatch(
                dict.fromkeys(self.spelling.classes, 0.0) | true, rows_by_class(texts, classes), self.truth_field, field
            )
        return Side([classes.get(text or "") for text in self._values(field)], self.rows.codes(field), self.rows.count)

    def _model(self, fields: ModelFields, names: Mapping[str, str]) -> tuple[Side, Bound | None]:
        predicted = self._predicted(fields.labels) if fields.labels else None
        source, spelling, options = fields.scores, self.spelling, self.options
        if source is None:
            assert predicted is not None
            return predicted, None
        classes = spelling.listed or list(
            dict.fromkeys([*spelling.classes, *(predicted.occurring() if predicted else ())])
        )
        if source.kind == "positive" and (predicted is None or classes == ["0"]):
            classes = thresholding.with_opposite(classes, source)
            spelling.predicted_classes(classes)
        positive, speaks_for = (
            spelling.require(text, option, classes, names) if text else None
            for text, option in ((options.positive, "--positive"), (options.score_for, "--score-for"))
        )
        order = self.declared if self.truth_field.names else ()
        values = self.rows.scores(source.field)
        given = GivenScores(
            source, values, classes, spelling, options, self.log, order, self.truth, predicted, positive, speaks_for
        )
        bound = bind(given, has_labels=predicted is not None)
        if predicted is not None:
            return predicted, bound
        assert bound is not None
        predicted = self._derived(source, bound, classes, positive)
        if not source.asked and ((values == 0) | (values == 1) | np.isnan(values)).all():
            self.log.note(f"Found only 0 and 1 in {source.field}, which gives labels and no score metrics.")
            return predicted, None
        return predicted, bound

    def _derived(self, source: ScoreField, bound: Bound, classes: list[str], positive: str | None) -> Side:
        if bound.kind == "classes" and not self.options.threshold:
            self.log.note("The prediction is the class with the highest score.")
            self.log.show("predictions", "the highest score")
            return thresholding.highest(bound.values, bound.classes)
        label: str | None = bound.classes[0]
        if bound.kind == "classes":
            classes, label = bound.classes, positive or conventional_positive(bound.classes)
        if label is None or len(classes) != 2 or (bound.kind == "classes" and self.options.logits):
            raise InputError("--threshold needs one class's score. Name it with --score and its class with --positive.")
        values = bound.values[bound.classes.index(label)]
        (threshold,) = thresholding.thresholds(source, values, [label], self.spelling, self.options)
        self.log.note(f"A score of {threshold:.7g} or more predicts {label!r}.")
        self.log.show("predictions", f"{label} from a score of {threshold:.7g}")
        return thresholding.above_threshold(values, threshold, label, classes[classes[0] == label])

    def predictions(self) -> Predictions:
        rows, options = self.rows, self.options
        names = rows.names(self.spelling.listed or self.spelling.classes, self.spelling) if options.positive else {}
        models = [self._model(fields, names) for fields in rows.layout.models]
        found = {label for side in (self.truth, *(side for side, _ in models)) for label in side.occurring()}
        labels = ordered_classes(found, self.spelling.listed, self.declared, options)
        place = {label: position for position, label in enumerate(labels)}

        def coded(side: Side) -> Ints:
            lookup = [place.get(label or "", NO_PREDICTION) for label in side.labels]
            return look_up(lookup, side.codes)

        truth = coded(self.truth)
        asked = self.spelling.require(options.positive, "--positive", labels, names) if options.positive else None
        support = add_up(truth, rows.count, 2).tolist() if len(labels) == 2 else []
        positive = choose_positive(labels, support, asked, self.log)
        built = [
            Model(fields.name, coded(side), bound and self._scores(bound, side, place, positive))
            for fields, (side, bound) in zip(rows.layout.models, models, strict=True)
        ]
        return rows.finish(Predictions(labels, truth, built, positive), self.spelling, self.invalid)

    def _scores(self, bound: Bound, predicted: Side, place: dict[str, int], positive: int | None) -> Scores:
        logits, binned = self.options.logits, self.rows.binned_scores
        if len(place) == 2 and positive is not None:
            name = list(place)[positive]
            if bound.kind == "confidence" and self.options.is_guarded:
                self.log.note(
                    f"The score for {name!r} is that probability where it is predicted, and the rest otherwise."
                )
                bound = as_positive_score(bound, predicted, name, logits)
            elif bound.kind == "positive" and bound.classes != [name]:
                complement = not logits and in_unit_range(bound.values)
                self.log.note(f"The report speaks of {name!r}, whose score is {'1 ' * complement}− the given one.")
                return Scores("positive", -bound.values, (positive,), logits, binned, float(complement))
        classes = tuple(place.get(label, NO_PREDICTION) for label in bound.classes)
        return Scores(bound.kind, bound.values, classes, logits, binned)
