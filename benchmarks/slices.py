"""How often a scan claims a slice that is not there, finds one that is, and states a lower limit that holds.

python -m benchmarks.slices [--seed N] [--tables N]
"""

import argparse

import numpy as np

import reportgen
from benchmarks.weak_tables import USUAL_ERRORS, WITHOUT_A_SLICE, meets, weak_table

OVERLAP = 0.7


def slices_in(table, **options):
    results = reportgen.audit(table, scan=True, **options).to_dict()
    return [own for part in (results["models"][-1], *results["comparisons"]) for own in part["slices"]]


def false_claims(kind, seed, tables, rows=10_000):
    made = (WITHOUT_A_SLICE[kind](np.random.default_rng([seed, number]), rows) for number in range(tables))
    return sum(bool(slices_in(table, **options)) for table, options in made)


def recovery(seed, tables, needs_a_set):
    """The tables whose first slice overlaps the planted one, the slices claimed, and those whose limit holds."""
    recovered = claimed = held = 0
    for number in range(tables):
        table, chance = weak_table(np.random.default_rng([seed, number, needs_a_set]), needs_a_set=needs_a_set)
        for position, own in enumerate(slices_in(table)):
            rows, weak = meets(table, own["conditions"]), chance > USUAL_ERRORS
            if own["label"] is not None:
                rows = rows & (table["y_true"] == int(own["label"])).to_numpy()
            recovered += position == 0 and (rows & weak).sum() >= OVERLAP * (rows | weak).sum()
            claimed += 1
            held += own["error_rate"]["low"] <= chance[rows].mean()
    return recovered, claimed, held


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--tables", type=int, default=200)
    seed, tables = (given := parser.parse_args()).seed, given.tables
    for needs_a_set in (False, True):
        recovered, claimed, held = recovery(seed, tables, needs_a_set)
        name = "planted, with a set" if needs_a_set else "planted"
        print(f"{name}: {recovered} of {tables} recovered; {held} of {claimed} lower limits hold", flush=True)
    for kind in WITHOUT_A_SLICE:
        print(f"{kind}: a slice claimed in {false_claims(kind, seed, tables)} of {tables}", flush=True)


if __name__ == "__main__":
    main()
