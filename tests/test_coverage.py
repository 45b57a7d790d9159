"""A quick, seeded part of the simulation in `benchmarks/coverage.py`."""

import pytest

from benchmarks.cells import CONTESTS, DOUBLED_ODDS, TOO_EXTREME, UNEVEN_CLUSTERS, VERIFIED
from benchmarks.coverage import MOST_WIDTH, covers_too_little
from benchmarks.populations import Population
from benchmarks.simulation import claim_rate, simulate
from benchmarks.standard import beside_standard


@pytest.mark.parametrize(
    "population",
    [
        Population(500, 2, 99, 0.994, "rare"),
        Population(500, 100, 1, 0.7),
        Population(400, 3, 3, 0.8, weights="by class"),
        Population(200, 4, 3, 0.8, multilabel=True),
        Population(100, 2, 9, 0.85, scores=True),
        Population(300, 2, 3, 0.8, second_model=0.02),
        Population(600, 2, 3, 0.8, cluster_size=10, cluster_correlation=0.9),
    ],
    ids=str,
)
def test_intervals_cover_without_being_useless(population):
    outcomes = [outcome for outcome in simulate(population, 300) if "bootstrap" not in outcome.metric]
    assert len(outcomes) >= 5
    assert [outcome for outcome in outcomes if covers_too_little(outcome) or (outcome.width or 0) > MOST_WIDTH] == []


@pytest.mark.parametrize("population", [VERIFIED, UNEVEN_CLUSTERS], ids=str)
def test_intervals_cover_where_most_samples_lack_the_heaviest_units(population):
    assert [outcome for outcome in simulate(population, 200) if covers_too_little(outcome)] == []


def test_paired_auc_is_as_narrow_as_delongs_but_covers_where_that_fails():
    similar, _, near_one, *_ = CONTESTS
    ours, delong = beside_standard(similar, 40)
    assert ours.width <= 1.15 * delong.width
    ours, delong = beside_standard(near_one, 250)
    assert delong.coverage < 0.92 < ours.coverage and ours.power > 0.6


def test_the_simulation_catches_a_method_that_fails():
    bootstrap = next(outcome for outcome in simulate(Population(500, 100, 1, 0.7), 60) if "bootstrap" in outcome.metric)
    assert covers_too_little(bootstrap)


@pytest.mark.parametrize(
    ("claim", "population", "least", "most"),
    [
        ("group-gap", Population(1000, 2, 1, 0.8, groups=4), 0, 0.08),
        ("miscalibrated", Population(300, 2, 3, 0.9, scores=True), 0, 0.05),
        ("better or worse", Population(300, 2, 3, 0.8, second_model=0.0), 0, 0.08),
        ("group-gap", Population(1000, 2, 1, 0.9, groups=2, group_gap=0.1), 0.85, 1),
        *(("miscalibrated", population, 0.9, 1) for population in (DOUBLED_ODDS, *TOO_EXTREME)),
    ],
)
def test_claims_are_rare_without_an_effect_and_usual_with_one(claim, population, least, most):
    assert least <= claim_rate(claim, population, 120) <= most
