"""Every input, task and output, at a tenth of full size and at full size: python -m benchmarks.features FOLDER"""

import argparse
import re
import shlex
import sys
import time
from pathlib import Path

from benchmarks.timing import REPORTGEN, in_child, timed

# The rows at full size, and the arguments of `reportgen audit`, or the kind of Python object.
CASES = {
    "CSV with an id column": (10_000_000, "ids.csv"),
    "gzip": (10_000_000, "labels.csv.gz"),
    "Parquet": (10_000_000, "labels.parquet"),
    "Arrow": (10_000_000, "labels.arrow"),
    ".npy": (10_000_000, "pred.npy --truth-file true.npy"),
    "JSON Lines": (1_000_000, "labels.jsonl"),
    "JSON": (1_000_000, "labels.json"),
    "Excel": (200_000, "labels.xlsx"),
    "Join on shuffled ids": (10_000_000, "shuffled.csv --truth-file ids.csv --id id"),
    "1,000 groups": (1_000_000, "groups.csv --by site"),
    "Weights and clusters of ten": (1_000_000, "groups.csv --weight weight --cluster patient"),
    "5 models": (1_000_000, "models.csv " + " ".join(f"--pred model_{i}" for i in range(5))),
    "1,000 probabilities a row": (50_000, "proba.npy --truth-file classes.npy"),
    "500 labels, multi-label": (1_000_000, "sets.csv --multilabel"),
    "One class to 50 rows (20,000)": (1_000_000, "classes.csv"),
    "20 long text columns": (100_000, "text.csv"),
    "`--scan` of 12 columns": (1_000_000, "weak.csv --scan"),
    "`--time`": (1_000_000, "weak.csv --time day"),
    "`--fold`": (1_000_000, "weak.csv --fold device"),
    **{f"{kind} of strings, in Python": (10_000_000, kind) for kind in ("list", "NumPy", "pandas", "Polars")},
    **{
        f"One class to 50 rows (1,000), to .{suffix}": (50_000, f"classes.csv -o out.{suffix}")
        for suffix in ("ipynb", "md", "pdf", "eml", "json")
    },
}


def write_input(path: Path, rows: int) -> None:
    import numpy as np
    import polars as pl

    from benchmarks import inputs, weak_tables

    random, labels = np.random.default_rng(1), inputs.labels(rows, 7, seed=1)
    extras = {
        "site": random.integers(1000, size=rows),
        "weight": random.random(rows),
        "patient": np.arange(rows) // 10,
    }
    frames = {
        "labels": lambda: labels,
        "ids": lambda: labels.with_row_index("id"),
        "shuffled": lambda: labels.with_row_index("id").drop("y_true").sample(fraction=1, shuffle=True, seed=1),
        "groups": lambda: inputs.scored(rows).drop("score").hstack(pl.DataFrame(extras)),
        "models": lambda: inputs.labels(rows, 10, models=5),
        "sets": lambda: inputs.label_sets(rows, 500),
        "classes": lambda: inputs.labels(rows, rows // 50),
        "text": lambda: inputs.with_text(rows),
        "weak": lambda: weak_tables.weak_table(random, rows)[0],
    }
    stem, _, suffix = path.name.partition(".")
    if suffix == "npy":
        matrix = stem in ("classes", "proba")
        np.save(
            path,
            inputs.probability_matrix(rows, 1000)[stem == "proba"]
            if matrix
            else labels[f"y_{stem}"].str.slice(6).cast(int),
        )
    elif suffix in ("xlsx", "csv.gz"):
        getattr(labels.to_pandas(), "to_excel" if suffix == "xlsx" else "to_csv")(path, index=False)
    else:
        getattr(frames[stem](), "write_" + {"arrow": "ipc", "jsonl": "ndjson"}.get(suffix, suffix))(path)


def audit_in_python(kind: str, rows: int) -> None:
    """Prints the seconds from objects in memory to a saved page."""
    from benchmarks import inputs
    from reportgen import audit

    convert = {
        "list": lambda c: c.to_list(),
        "NumPy": lambda c: c.to_numpy().astype(str),
        "pandas": lambda c: c.to_pandas(),
        "Polars": lambda c: c,
    }
    columns = [convert[kind](column) for column in inputs.labels(rows, 7, seed=1)]
    start = time.perf_counter()
    audit(*columns).save("out.html")
    print(time.perf_counter() - start)


def measure(arguments: str, rows: int, folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    if "." not in arguments:
        code = f"from benchmarks.features import audit_in_python; audit_in_python({arguments!r}, {rows})"
        return f"{float(timed([sys.executable, '-c', code], folder).output):.2f} s"
    for name in shlex.split(arguments):
        if "." in name and not name.startswith("out.") and not (folder / name).exists():
            in_child(write_input, folder / name, rows)
    run = timed([*REPORTGEN, "audit", *shlex.split(arguments)], folder)
    return f"{run.seconds:.2f} s, {run.megabytes:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern that the case's name must match")
    options = parser.parse_args()
    print("| Case | Rows | At a tenth of the rows | At full size |\n|:--|--:|--:|--:|")
    for name, (rows, arguments) in CASES.items():
        if re.search(options.only, name):
            small, large = (measure(arguments, size, options.folder / str(size)) for size in (rows // 10, rows))
            print(f"| {name} | {rows:,} | {small} | {large} |", flush=True)


if __name__ == "__main__":
    main()
