"""Large known populations, and samples drawn from them."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, ndtr, ndtri, softmax

from reportgen.arrays import Floats, Ints, expand_runs
from reportgen.predictions import Grouping, LabelSets, Model, Predictions, Scores

CHANCE = 0.0
VERIFIED_WEIGHT = 20


@dataclass(frozen=True)
class Population:
    """`imbalance` is the largest class's share over the smallest's. `errors` says where errors fall:

    spread: evenly, on any other class; neighbour: on the next class; rare: mostly in small classes, on large ones.

    `weights` are random, by class, or verified: the positive predictions are all checked, and a share of the others.
    `cluster_spread` is the deviation of the clusters' log sizes, and `cluster_trend` makes the large ones harder.
    The scores state the true odds times `odds`, and their calibration slope is `slope`. A second model's
    noise has the correlation `likeness` with the first's.
    """

    rows: int
    classes: int = 2
    imbalance: float = 1
    accuracy: float = 0.8
    errors: str = "spread"
    weights: str = ""
    multilabel: bool = False
    scores: bool = False
    ordinal: bool = False
    second_model: float | None = None
    groups: int = 0
    group_gap: float = 0
    cluster_size: int = 0
    cluster_correlation: float = 0
    seed: int = 0
    cluster_spread: float = 0
    cluster_trend: float = 0
    odds: float = 1
    slope: float = 1
    likeness: float = 0.8

    def __str__(self) -> str:
        shown = [
            spec.name
            for spec in fields(self)
            if spec.name in ("rows", "classes", "accuracy") or getattr(self, spec.name) != spec.default
        ]
        words = [
            f"{name} {'chance' if name == 'accuracy' and not self.accuracy else getattr(self, name)}"
            for name in shown
            if name != "seed"
        ]
        return ", ".join(word.removesuffix(" True").replace("_", " ") for word in words)

    @property
    def shares(self) -> Floats:
        sizes = self.imbalance ** -np.linspace(0, 1, self.classes)
        return 0.4 * sizes if self.multilabel else sizes / sizes.sum()

    @cached_property
    def everyone(self) -> Predictions:
        """The population itself, finite so that its true figures are exact."""
        random = np.random.default_rng(self.seed)
        size = min(1_000_000, 30_000_000 // self.classes) if self.scores or self.multilabel else 1_000_000
        cluster = None
        if self.cluster_size:
            sizes = 1 + random.poisson(self.cluster_size - 1, size)
            if spread := self.cluster_spread:
                sizes = np.ceil(self.cluster_size * random.lognormal(-(spread**2) / 2, spread, size)).astype(np.intp)
            sizes = sizes[: np.searchsorted(np.cumsum(sizes), size) + 1]
            cluster = np.repeat(np.arange(len(sizes)), sizes)[:size]

        def uniform(trend: float = 0) -> Floats:
            """Uniform draws that are alike within a cluster, and with a `trend` lower in the large ones."""
            if cluster is None:
                return random.random(size)
            shared = np.sqrt(self.cluster_correlation) * random.normal(size=size)[cluster]
            draws = shared + np.sqrt(1 - self.cluster_correlation) * random.normal(size=size)
            if trend:
                draws -= trend * np.log(sizes)[cluster]
                draws = (draws - draws.mean()) / draws.std()
            return ndtr(draws)

        group = (uniform() * max(self.groups, 1)).astype(np.intp)
        build = self._label_sets if self.multilabel else self._scored if self.scores else self._labels
        everyone = replace(build(random, uniform, group), cluster=cluster)
        if self.groups:
            everyone = replace(everyone, groups={"group": Grouping(list(map(str, range(self.groups))), group)})
        if self.weights in ("random", "by class"):
            weight = random.lognormal(0, 0.8, size)
            if self.weights == "by class":
                weight = np.sqrt(self.shares[0] / self.shares)[everyone.truth] * 1.0
            everyone = replace(everyone, weight=weight, weight_squares=weight**2)
        return everyone

    def _truth(self, draws: Floats) -> Ints:
        return np.minimum(np.searchsorted(np.cumsum(self.shares), draws), self.classes - 1)

    def _predictions(self, truth: Ints, models: list[Model], sets: LabelSets | None = None) -> Predictions:
        positive = 1 if self.classes == 2 and sets is None else None
        return Predictions(list(map(str, range(self.classes))), truth, models, positive, sets)

    def _labels(self, random, uniform, group) -> Predictions:
        truth, hardness = self._truth(uniform()), uniform(self.cluster_trend)
        size, shares = len(truth), self.shares

        def model(name: str, accuracy: float, hardness: Floats) -> Model:
            if accuracy == CHANCE:
                return Model(name, self._truth(random.random(size)))
            proneness = shares**-0.5 if self.errors == "rare" else np.ones(self.classes)
            error_rate = np.minimum((1 - accuracy) * proneness / (proneness @ shares), 0.9)
            wrong = (
                truth + (1 if self.errors == "neighbour" else random.integers(1, self.classes, size))
            ) % self.classes
            if self.errors == "rare":
                drawn = self._truth(random.random(size))
                wrong = np.where(drawn == truth, wrong, drawn)
            return Model(name, np.where(hardness < error_rate[truth] + self.group_gap * (group == 0), wrong, truth))

        models = [model("first", self.accuracy, hardness)]
        if self.second_model is not None:
            # The models find the same rows hard, most of the time.
            alike = np.where(random.random(size) < 0.6, hardness, uniform())
            models.append(model("second", self.accuracy + self.second_model, alike))
        return self._predictions(truth, models)

    def _scored(self, random, uniform, group) -> Predictions:
        """Normal scores whose AUC against each other class is `accuracy`, stated as calibrated probabilities."""
        truth = self._truth(uniform())
        own_noise, size = ndtri(uniform(self.cluster_trend)), len(truth)

        def model(name: str, auc: float, own_noise: Floats) -> Model:
            distance = np.sqrt(2) * ndtri(max(auc, 0.51))
            if self.classes == 2:
                evidence = distance * (own_noise * (2 * truth - 1) + distance * (truth - 0.5))
                score = expit((evidence + np.log(self.shares[1] / self.shares[0])) / self.slope + np.log(self.odds))
                return Model(name, (score >= 0.5).astype(np.intp), Scores("positive", score[None], (1,)))
            evidence = random.normal(size=(self.classes, size))
            evidence[truth, np.arange(size)] = own_noise + distance
            scores = softmax((distance * evidence + np.log(self.shares)[:, None]) / self.slope, axis=0)
            return Model(name, scores.argmax(axis=0), Scores("classes", scores, tuple(range(self.classes))))

        models = [model("first", self.accuracy, own_noise)]
        if self.second_model is not None:
            alike = self.likeness * own_noise + np.sqrt(1 - self.likeness**2) * ndtri(uniform())
            models.append(model("second", self.accuracy + self.second_model, alike))
        return self._predictions(truth, models)

    def _label_sets(self, random, uniform, group) -> Predictions:
        """Up to 62 labels. A hard row has more errors on all of them."""
        hardness, truth, predicted = 2 * uniform(-self.cluster_trend), 0, 0
        for label, share in enumerate(self.shares):
            present = random.random(len(hardness)) < share
            wrong = random.random(len(hardness)) < hardness * (1 - self.accuracy) * np.where(present, 1, share)
            truth, predicted = (
                truth + (present.astype(np.int64) << label),
                predicted + ((present ^ wrong).astype(np.int64) << label),
            )
        patterns, codes = np.unique([truth, predicted], return_inverse=True)
        owner, members = np.nonzero(patterns[:, None] >> np.arange(self.classes) & 1)
        sets = LabelSets(np.searchsorted(owner, np.arange(len(patterns) + 2)), members)
        truth, predicted = codes.reshape(2, -1)
        return self._predictions(truth, [Model("first", predicted)], sets)

    @cached_property
    def _cluster_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.everyone.cluster, prepend=-1))

    def draw(self, random: np.random.Generator) -> Predictions:
        everyone = self.everyone
        if self.weights == "verified":
            people = everyone.take(random.integers(len(everyone.truth), size=self.rows))
            weight = np.where(people.models[0].predicted == 0, VERIFIED_WEIGHT, 1.0)
            return replace(people, weight=weight, weight_squares=weight**2).take(random.random(self.rows) < 1 / weight)
        if not self.cluster_size:
            return everyone.take(random.integers(len(everyone.truth), size=self.rows))
        starts = self._cluster_starts
        chosen = random.integers(len(starts) - 1, size=self.rows // self.cluster_size)
        cluster, rows = expand_runs(starts[chosen], starts[chosen + 1] - starts[chosen])
        return replace(everyone.take(rows), cluster=cluster)
