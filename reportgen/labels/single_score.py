"""What a single column of scores is: one class's score, or the confidence of whichever class was predicted."""

from functools import cached_property

from reportgen.exceptions import quoted, shell_word
from reportgen.labels.classes import conventional_positive
from reportgen.labels.given_scores import GivenScores, Unusable
from reportgen.labels.leaning import Leaning, leaning
from reportgen.layout.evidence import rounding_slack
from reportgen.read.column_names import is_plain, without_role

# The AUC with which a score that nobody named must rank the predictions: any score, and one with a plain name.
_EXPLAINS, _PLAINLY_NAMED = 0.99, 0.75
_BY_NAME, _BY_OPTION, _BY_CONVENTION = "score_by_name", "score_by_positive", "score_by_convention"


def _claims(given: GivenScores) -> dict[str, str]:
    """The classes that a score may speak for, each with its reason. Being the rarer class is none."""
    claims = {given.positive: _BY_OPTION} if given.positive else {}
    # Classes that are numbered 1 and 2 follow no convention.
    if "2" not in given.classes and (usual := conventional_positive(given.classes)):
        claims.setdefault(usual, _BY_CONVENTION)
    return claims


class SingleScore:
    def __init__(self, given: GivenScores) -> None:
        self.given, self.field, self.asked = given, given.source.field, given.source.asked
        self.column = self.field.columns[0]
        self.named = None if self.field.is_positional else given.spelling.known(without_role(self.column))
        self.is_plain = is_plain(self.column) or self.named is not None or self.field.is_positional
        self.claims = {self.named: _BY_NAME} if self.named else _claims(given)
        self.first = next(iter(self.claims), None)

    @cached_property
    def said(self) -> Leaning | None:
        return leaning(self.given.values[0], self.given.predicted, self.given.classes) if self.given.predicted else None

    @cached_property
    def true(self) -> Leaning | None:
        return leaning(self.given.values[0], self.given.truth, self.given.classes) if self.given.truth else None

    def is_confidence(self) -> bool:
        """The predicted class's probability is never below an even share, and does not tell which class that is."""
        given, said = self.given, self.said
        is_high = given.are_shares and given.range[0] >= 1 / max(len(given.classes), 2) - rounding_slack(0)
        # Few rows of high scores may be parted by chance.
        parts = said is not None and said.auc >= _EXPLAINS and (said.is_sure or not (is_high or self.asked))
        if given.source.kind == "confidence":
            return self._is_confidence_as_named(is_high, parts and not is_high and not given.settings.logits)
        in_percent = (
            not given.settings.logits and 100 / max(len(given.classes), 2) <= given.range[0] <= given.range[1] <= 100
        )
        if in_percent and not (self.asked or self.named or parts or given.settings.threshold):
            raise Unusable(
                f"{self.column!r} may be the predicted class's confidence in percent. If so, divide it by 100 or "
                "write it with %. If it is one class's score, name it with --score."
            )
        if not is_high or self.named or parts or (self.asked and len(given.classes) > 2):
            return False
        if given.predicted is None:
            if self.asked or given.settings.threshold:
                return False
            raise Unusable(
                f"{self.column!r} is never below 0.5, so it may be the confidence of predictions that are not named. "
                "Name them with --pred or, if it is one class's probability, name it with --score."
            )
        agrees = said is not None and said.auc == 1 and self.first in (None, said.label)
        if given.predicted.occurring() == [self.first] or (self.asked and agrees):
            return False
        if agrees and said is not None and min(said.sizes) > 1:
            raise Unusable(
                f"{self.column!r} is high in every row, yet one threshold gives the predictions. If it is one class's "
                f"score, give --score {shell_word(self.column)}. If it is the predicted class's, use --confidence."
            )
        if self.asked or not self.is_plain:
            raise Unusable(
                f"{self.column!r} is high whichever class is predicted, so it may be that class's probability. If so, "
                f"give --confidence {shell_word(self.column)}{' in place of --score' * self.asked}. "
                "If it is one class's score, name that class with --score-for."
            )
        return True

    def _is_confidence_as_named(self, is_high: bool, parts_the_classes: bool) -> bool:
        given = self.given
        if parts_the_classes and self.asked:
            raise Unusable(
                f"{self.column!r} is low wherever one class is predicted, so it is the other's score and no "
                f"confidence. Give --score {shell_word(self.column)} in place of --confidence."
            )
        if parts_the_classes:
            return False
        if not given.are_shares and not given.settings.logits:
            lowest, highest = given.range
            raise Unusable(f"A confidence is a probability, but {self.field} runs from {lowest:g} to {highest:g}.")
        if not self.asked and len(given.classes) == 2 and not is_high:
            raise Unusable(f"{self.column!r} is below 0.5 in some rows. Name it with --score or --confidence.")
        return True

    def spoken_for(self) -> tuple[str, str]:
        """The class that the score speaks for, and the id of the note that says why."""
        classes = self.given.classes
        if len(classes) > 2 and not self.named and not (self.given.positive and self.asked):
            raise Unusable(
                f"One score, {self.field}, cannot speak for {len(classes)} classes. "
                "Use --confidence or --proba, or --score with --positive."
            )
        label = self._as_asked() if self.asked else self._by_predictions(self.said) if self.said else self._by_truth()
        if label is None:
            raise Unusable(
                f"Nothing says which of {quoted(classes)} the score in {self.field} speaks for. "
                "Name that class with --positive."
            )
        return label, self.claims.get(label, "score_by_predictions")

    def _as_asked(self) -> str | None:
        """The user's word stands, unless --positive goes against both the convention and the values."""
        if self.first is None:
            return self.said.label if self.said and self.said.auc >= _EXPLAINS else None
        if len(self.claims) > 1 and self.true and self.true.is_clear and self.true.label != self.first:
            raise self._contradicted(self.true)
        return self.first

    def _by_predictions(self, said: Leaning) -> str:
        if said.auc < (_PLAINLY_NAMED if self.is_plain else _EXPLAINS):
            raise Unusable(
                f"{self.column!r} does not explain the predictions. If it is the model's score, name it with --score."
            )
        if not self.claims or said.label in self.claims:
            return said.label
        # Where the truth bears the claim out, it is the predictions that are the wrong way round.
        if self.true and self.true.label in self.claims:
            return self.true.label
        if self.named and self.true:
            raise self._contradicted(self.true)
        return said.label

    def _by_truth(self) -> str | None:
        """With only the truth to go by, nothing but a name or the convention may call a bad score the model's."""
        # Among classes 1 and 2, the 1 of `prob_1` may be a position.
        is_certain = len(self.claims) == 1 and self.is_plain and not (self.named == "1" and "2" in self.given.classes)
        if self.first is None or (is_certain and self.claims[self.first] != _BY_OPTION):
            return self.first
        if self.true and self.true.is_clear:
            if self.true.label not in self.claims:
                raise self._contradicted(self.true)
            return self.true.label
        if not is_certain:
            raise Unusable(
                f"Nothing shows that {self.column!r} is the model's score for {self.first!r}. If it is, name it with "
                "--score. If it is the other class's, name that class with --score-for."
            )
        return self.first

    def _contradicted(self, true: Leaning) -> Unusable:
        return Unusable(
            f"{self.column!r} is highest where the truth is {true.label!r}, not {self.first!r}. "
            f"Say which class it speaks for, as in --score-for {shell_word(true.label)}."
        )
