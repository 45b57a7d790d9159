"""How often do reportgen's 95% intervals hold the truth, how wide are they, and which effects does it find?

python -m benchmarks.coverage [--samples 500] [--seed 3] [--each 4] [--tables coverage standard claims]
"""

import argparse
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import repeat
from statistics import median

from benchmarks.cells import CLAIMS, CONTESTS, CORNERS, random_cells
from benchmarks.populations import Population
from benchmarks.simulation import Outcome, claim_rate, simulate
from benchmarks.standard import Contest, Record, beside_standard, standard_claim_rate

LEAST_COVERAGE, MOST_WIDTH = 0.93, 1.5
TABLES = ("coverage", "standard", "claims")
FAMILIES = {
    "bootstrap": "Macro F1 by the percentile bootstrap",
    "difference": "Paired differences",
    "gap|impact": "Group gaps and impact ratios",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "log_loss|brier|top_": "Log loss, Brier score, top-k",
    "ece": "Calibration error",
    "calibration_|observed_expected": "Calibration slope and intercept, observed ÷ expected",
    "class": "Per-class rates and F-scores",
    "macro_f1": "Macro F1",
    "macro|weighted|balanced": "Other macro and weighted averages",
    "kappa|mcc|chance": "Kappas, chance agreement, MCC",
    "": "Accuracy, micro averages, Hamming loss, samples F1",
}


def family(metric: str) -> str:
    return next(name for pattern, name in FAMILIES.items() if re.search(rf"\b(?:{pattern})", metric))


def covers_too_little(outcome: Outcome) -> bool:
    """Below the target by more than two standard errors of the simulation."""
    return outcome.coverage < LEAST_COVERAGE - 2 * math.sqrt(LEAST_COVERAGE * (1 - LEAST_COVERAGE) / outcome.samples)


def print_coverage(cells: list[Population], results: list[list[Outcome]]) -> None:
    by_family = defaultdict(list)
    for outcomes in results:
        for outcome in outcomes:
            by_family[family(outcome.metric)].append(outcome)
    print(
        "| Interval | Checks | Lowest coverage | Median coverage | Median width | Greatest width "
        "|\n|:--|--:|--:|--:|--:|--:|"
    )
    for name in reversed(FAMILIES.values()):
        coverage = [outcome.coverage for outcome in by_family[name]] or [math.nan]
        widths = [outcome.width for outcome in by_family[name] if outcome.width] or [math.nan]
        print(
            f"| {name} | {len(coverage)} | {min(coverage):.1%} | {median(coverage):.1%} | {median(widths):.2f} | "
            f"{max(widths):.2f} |"
        )
    print(f"\nMisses among {len(cells)} populations:\n")
    for cell, outcomes in zip(cells, results, strict=True):
        ours = [outcome for outcome in outcomes if "bootstrap" not in outcome.metric]
        misses = [f"{o.metric} covers {o.coverage:.1%}" for o in ours if covers_too_little(o)]
        misses += [f"{o.metric} is {o.width:.2f}× wide" for o in ours if o.width and o.width > MOST_WIDTH]
        if misses:
            print(f"- {cell}: {'; '.join(misses)}")


def print_contests(contests: list[Contest], results: Iterable[tuple[Record, Record]]) -> None:
    print("\n| Figure | Population | Standard | Coverage | Width ÷ standard | Power |\n|:--|:--|:--|--:|--:|--:|")
    for (figure, method, cell), (ours, theirs) in zip(contests, results, strict=True):
        power = f"{ours.power:.0%} ({theirs.power:.0%})" if cell.second_model else ""
        print(
            f"| {figure} | {cell} | {method.__name__} | {ours.coverage:.1%} ({theirs.coverage:.1%}) | "
            f"{ours.width / theirs.width:.2f} | {power} |"
        )


def claim_row(claim: str, cell: Population, samples: int) -> str:
    standard = standard_claim_rate(claim, cell, samples)
    beside = "" if standard is None else f" ({standard:.1%})"
    return f"| {claim} | {cell} | {claim_rate(claim, cell, samples):.1%}{beside} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=500, help="samples a population")
    parser.add_argument("--seed", type=int, default=3, help="picks the random populations, and every sample")
    parser.add_argument("--each", type=int, default=4, help="random populations of each kind")
    parser.add_argument("--only", default="", help="a pattern that the population's description must match")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--jobs", type=int, help="processes; one for each core unless given")
    given = parser.parse_args()

    def seeded(cell: Population) -> Population:
        return replace(cell, seed=given.seed)

    def wanted(cell: Population) -> bool:
        return bool(re.search(given.only, str(cell)))

    with ProcessPoolExecutor(given.jobs) as pool:
        if "coverage" in given.tables:
            cells = list(filter(wanted, [*map(seeded, CORNERS), *random_cells(given.seed, given.each)]))
            print_coverage(cells, list(pool.map(simulate, cells, repeat(given.samples))))
        if "standard" in given.tables:
            contests = [c._replace(population=seeded(c.population)) for c in CONTESTS if wanted(c.population)]
            print_contests(contests, pool.map(beside_standard, contests, repeat(given.samples)))
        if "claims" in given.tables:
            rows = [
                pool.submit(claim_row, claim, seeded(cell), given.samples) for claim, cell in CLAIMS if wanted(cell)
            ]
            print("\n| Claim | Population | Made in |\n|:--|:--|--:|", *(row.result() for row in rows), sep="\n")


if __name__ == "__main__":
    main()
