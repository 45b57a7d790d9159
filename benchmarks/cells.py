"""The populations that the coverage simulation visits: fixed corners, and others drawn at random."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.populations import CHANCE, Population
from benchmarks.standard import Contest, delong, paired_wald, sandwich_of_accuracy, sandwich_of_recall

FEWEST_ROWS, MOST_ROWS, FEWEST_EXPECTED = 30, 100_000, 3

VERIFIED = Population(5000, 2, 32, 0.8, weights="verified")
UNEVEN_CLUSTERS = Population(1000, 2, 3, 0.8, cluster_size=20, cluster_spread=1.5, cluster_trend=0.3)
SIMILAR_SCORES = Population(2000, 2, 9, 0.8, scores=True, second_model=0.005, likeness=0.98)
DOUBLED_ODDS = Population(10_000, 2, 49, 0.77, scores=True, odds=2)
TOO_EXTREME = [Population(1000, 2, 2, 0.8, scores=True, slope=0.7), Population(250, 2, 2, 0.75, scores=True, slope=0.5)]

CORNERS = [
    Population(30, 2, 9, 0.8),
    Population(30, 10, 1, 0.7),
    Population(150, 3, 1.1, 0.79),
    Population(500, 2, 99, 0.994, "rare"),
    Population(200, 3, 1, 0.99),
    Population(1000, 50, 20, 0.7, "rare"),
    Population(500, 100, 1, 0.7),
    Population(3000, 1000, 1, 0.7),
    Population(3000, 1000, 1, CHANCE),
    Population(3000, 1000, 1, 0.999, "neighbour"),
    Population(3003, 2, 1000, 0.999, "rare"),
    Population(100_000, 2, 1000, 0.999),
    Population(100_000, 10, 1000, 0.95, "neighbour"),
    Population(30, 2, 9, 0.8, scores=True),
    Population(1000, 2, 2, 0.8, scores=True),
    Population(300, 100, 1, 0.9, scores=True),
    Population(3003, 2, 1000, 0.95, scores=True),
    Population(2000, 2, 1, 0.8, cluster_size=100, cluster_correlation=0.1),
    Population(2000, 2, 3, 0.8, groups=2, group_gap=0.1),
    Population(2500, 2, 3, 0.8, groups=50, group_gap=0.1),
    VERIFIED,
    UNEVEN_CLUSTERS,
    SIMILAR_SCORES,
]

_AUC = "difference in roc_auc"
CONTESTS = [
    Contest(_AUC, delong, SIMILAR_SCORES),
    Contest(_AUC, delong, Population(500, 2, 4, 0.75, scores=True, second_model=0.04, likeness=0.9)),
    Contest(_AUC, delong, Population(500, 2, 9, 0.97, scores=True, second_model=0.02, likeness=0.9)),
    Contest(_AUC, delong, Population(120, 2, 9, 0.8, scores=True, second_model=0.1)),
    Contest("difference in accuracy", paired_wald, Population(1000, 2, 1, 0.8, second_model=0.03)),
    Contest("class recall #1", sandwich_of_recall, VERIFIED),
    Contest("accuracy", sandwich_of_accuracy, UNEVEN_CLUSTERS),
    Contest("accuracy", sandwich_of_accuracy, replace(UNEVEN_CLUSTERS, cluster_spread=2)),
    Contest("accuracy", sandwich_of_accuracy, Population(1000, 2, 3, 0.8, cluster_size=20, cluster_correlation=0.2)),
]


def random_cells(seed: int, each: int) -> list[Population]:
    """`each` cells of every kind. Two in three sit near the smallest size at which each class expects three rows."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def labels(*classes: int) -> dict:
        return {
            "classes": pick(*classes),
            "imbalance": pick(1, 3, 10, 100, 1000),
            "accuracy": pick(CHANCE, 0.6, 0.8, 0.9, 0.97, 0.999),
            "errors": pick("spread", "neighbour", "rare"),
        }

    def skilled(*classes: int) -> dict:
        return {
            "classes": pick(*classes),
            "imbalance": pick(1, 3, 10, 50),
            "accuracy": pick(0.6, 0.8, 0.9, 0.97),
        }

    def clusters() -> dict:
        return {"cluster_size": pick(3, 10), "cluster_correlation": pick(0.0, 0.5, 0.95)}

    kinds = [
        lambda: labels(2),
        lambda: labels(3, 5, 10),
        lambda: labels(20, 50, 200),
        lambda: labels(2, 3, 10) | {"weights": pick("random", "by class")},
        lambda: skilled(3, 6, 20) | {"multilabel": True},
        lambda: skilled(2, 2, 4) | {"scores": True, "weights": pick("", "", "random")},
        lambda: skilled(2, 3, 10) | {"second_model": pick(0.0, 0.02), "scores": pick(False, False, True)},
        lambda: skilled(2) | {"groups": pick(2, 5), "group_gap": pick(0, 0.1)},
        lambda: skilled(2, 3, 10) | clusters() | pick({}, {}, {"scores": True}, {"second_model": 0.0}),
        lambda: skilled(3, 5) | {"ordinal": True, "errors": pick("spread", "neighbour")},
    ]
    cells = []
    for kind in kinds:
        for _ in range(each):
            while True:
                cell = Population(0, seed=int(random.integers(1 << 30)), **kind())
                # The promise is made for independent units, which are clusters where there are any.
                units = max(FEWEST_EXPECTED / cell.shares.min(), FEWEST_ROWS) * pick(1, 3, 15)
                rows = math.ceil(units * max(cell.cluster_size, 1) * max(cell.groups, 1))
                if rows <= (MOST_ROWS // 10 if cell.scores or cell.multilabel or cell.cluster_size else MOST_ROWS):
                    break
            cells.append(replace(cell, rows=rows))
    return cells


# No true effect: how often does a report claim one? Then a true one: how often is it found?
CLAIMS = [
    ("group-gap", Population(200, 2, 1, 0.8, groups=2)),
    ("group-gap", Population(4000, 2, 1, 0.7, groups=2)),
    ("group-gap", Population(1000, 3, 3, 0.8, groups=10)),
    ("group-gap", Population(10_000, 2, 3, 0.8, groups=50)),
    ("better or worse", Population(200, 2, 3, 0.8, second_model=0.0)),
    ("better or worse", Population(5000, 10, 10, 0.8, second_model=0.0)),
    ("miscalibrated", Population(100, 2, 1, 0.8, scores=True)),
    ("miscalibrated", Population(1000, 2, 3, 0.9, scores=True)),
    ("miscalibrated", Population(500, 5, 3, 0.9, scores=True)),
    ("miscalibrated", replace(DOUBLED_ODDS, odds=1)),
    ("miscalibrated", Population(500, 2, 3, 0.8, scores=True, weights="random")),
    ("miscalibrated", Population(1000, 2, 3, 0.8, scores=True, cluster_size=20, cluster_correlation=0.3)),
    ("miscalibrated", DOUBLED_ODDS),
    *(("miscalibrated", population) for population in TOO_EXTREME),
    ("miscalibrated", Population(500, 5, 3, 0.9, scores=True, slope=0.7)),
    ("group-gap", Population(400, 2, 1, 0.9, groups=2, group_gap=0.1)),
    ("group-gap", Population(1000, 2, 1, 0.9, groups=2, group_gap=0.1)),
    ("group-gap", Population(5000, 2, 1, 0.9, groups=10, group_gap=0.1)),
    ("better or worse", Population(300, 2, 1, 0.8, second_model=0.1)),
]
