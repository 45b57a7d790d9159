"""Audits that keep their raw arrays, so that an oracle can say what each page should show.

Misses differ from false alarms throughout, and classes differ in size and skill, so a swap of two figures shows.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

import reportgen
from tests.oracle import NO_ANSWER, Rows
from tests.pages import Page


@dataclass
class Known:
    """The last of `models` is the one audited."""

    models: dict[str, Rows]
    options: dict = field(default_factory=dict)

    @property
    def rows(self):
        return list(self.models.values())[-1]

    @cached_property
    def report(self):
        rows = self.rows
        names = np.array([*rows.labels, None], object)

        def named(values):
            return values if rows.multilabel else names[values]

        options = {"labels": rows.labels, "positive": rows.positive, "weight": rows.weight, "by": rows.by or None}
        if rows.scores is not None:
            options["proba"] = {f"{name} scores": model.scores for name, model in self.models.items()}
        said = {name: named(model.said) for name, model in self.models.items()}
        return reportgen.audit(named(rows.truth), said, multilabel=rows.multilabel, **options, **self.options)

    @cached_property
    def page(self):
        return Page.of(self.report)


class Scenario(Known):
    @cached_property
    def report(self):
        return reportgen.scenario(**self.options)


def _scenario():
    labels, people = ["negative", "positive"], np.array([8928, 672, 120, 280])
    rows = Rows(labels, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), None, people, {}, "positive", sampled=False)
    return Scenario({"test": rows}, {"prevalence": 0.04, "recall": 0.7, "specificity": 0.93, "population": 10_000})


def _binary():
    random, size = np.random.default_rng(1), 1500
    truth = (random.random(size) < 0.27).astype(int)
    by = {
        "site": random.choice(["east", "north", "west", "yard"], size, p=[0.45, 0.32, 0.21, 0.02]),
        "shift": random.choice(["day", "night"], size, p=[0.58, 0.42]),
    }

    def model(skill):
        evidence = skill * (truth - 0.6) + random.normal(size=size)
        score = np.clip(1 / (1 + np.exp(-1.4 * evidence)), 0.002, 0.998).round(3)
        scores = np.column_stack([1 - score, score])
        return Rows(["well", "ill"], truth, (score >= 0.62).astype(int), scores, by=by, positive="ill")

    models = {"old": model(2.0), "new": model(np.where(by["site"] == "north", 0.9, 2.3))}
    rules = ["accuracy>=0.7", "recall[ill]>=0.66", "precision[*]>=0.78", "false_positive_rate[ill]@site<=0.08"]
    options = {"miss_cost": 4, "alarm_cost": 1.5, "target_recall": 0.8, "target_precision": 0.85, "min_group": 40}
    return Known(models, {**options, "require": rules})


def _classes(seed, size, labels, skills, groups):
    random, count = np.random.default_rng(seed), len(labels)
    shares = random.permutation(np.linspace(1, 3.5, count))
    truth = random.choice(count, size, p=shares / shares.sum())
    by, models = {"site": random.choice(groups, size)}, {}
    for name, skill in skills.items():
        own = skill * random.uniform(0.5, 1.3, count)[truth] * np.where(by["site"] == groups[1], 0.6, 1)
        odds = np.exp(random.normal(size=(size, count)) + own[:, None] * np.eye(count)[truth])
        scores = odds / odds.sum(axis=1, keepdims=True)
        models[name] = Rows(labels, truth, scores.argmax(axis=1), scores, by=by)
    return models


def _label_sets(seed, size, count, skills, groups=()):
    random = np.random.default_rng(seed)
    truth = (random.random((size, count)) < random.uniform(0.15, 0.5, count)).astype(int)
    by, models = {"site": random.choice(groups, size)} if groups else {}, {}
    for name, skill in skills.items():
        evidence = skill * random.uniform(0.6, 1.3, count) * (truth - 0.6) + random.normal(size=truth.shape)
        scores = np.clip(1 / (1 + np.exp(-evidence)), 0.01, 0.99).round(2)
        models[name] = Rows([f"tag{i}" for i in range(count)], truth, (scores >= 0.55).astype(int), scores, by=by)
    return models


def _untidy():
    """Weights, rows without an answer, and a class that is predicted but never true."""
    random, rows = np.random.default_rng(6), _classes(6, 400, ["ant", "bee", "cow"], {"only": 2}, ["a", "b"])["only"]
    said = np.where(random.random(400) < 0.12, random.choice([NO_ANSWER, 3], 400), rows.said)
    untidy = replace(rows, labels=[*rows.labels, "doe"], said=said, scores=None, by={})
    return Known({"only": replace(untidy, weight=random.lognormal(0, 0.5, 400))})


_SITES, _GRADES = ["east", "north", "west"], ["low", "mid", "high", "top"]
_MANY_SITES = [f"site{letter}" for letter in "abcdefghijklmnopqrstuvw"]

KNOWN = {
    "binary": _binary(),
    "grades": Known(
        _classes(2, 900, _GRADES, {"first": 1.0, "second": 2.9, "third": 2.1}, _SITES), {"ordinal": True, "beta": 3}
    ),
    "many classes": Known(_classes(3, 2500, [f"c{i}" for i in range(45)], {"only": 3.2}, _MANY_SITES)),
    "label sets": Known(_label_sets(4, 600, 5, {"old": 3.0, "new": 2.6}, _SITES)),
    "many labels": Known(_label_sets(5, 300, 23, {"only": 3.5})),
    "costed labels": Known(_label_sets(7, 300, 6, {"only": 0.6}), {"alarm_cost": 6}),
    "untidy": _untidy(),
    "scenario": _scenario(),
}
