"""`reportgen errors`: how many planted label errors come first, and its time and peak memory.

python -m benchmarks.wrong_rows [ROWS...]
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.special import softmax

import reportgen

# A child starts with its parent's peak, so a small process in between starts the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "reportgen", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def noisy_task(seed, noise, rows=5000, classes=10):
    """Labels of which 5% were changed, a model's probabilities, and which labels those are."""
    random = np.random.default_rng(seed)
    truth, is_flipped = random.integers(classes, size=rows), random.random(rows) < 0.05
    shares = softmax(2.5 * (random.normal(size=(rows, classes)) + 2.5 * np.eye(classes)[truth]), axis=1)
    step = random.integers(1, classes, rows) if noise == "uniform" else 1
    return (truth + step * is_flipped) % classes, shares, is_flipped


def ranking():
    for noise in ("uniform", "neighbour"):
        first, anywhere = [], []
        for seed in range(100, 120):
            labels, shares, is_flipped = noisy_task(seed, noise)
            found = is_flipped[reportgen.errors(labels, proba=shares, top=len(labels))["row"]]
            first.append(found[:100].mean())
            anywhere.append(found.mean())
        print(f"{noise}: {np.mean(first):.0%} of the first 100 were planted, and {np.mean(anywhere):.0%} of all")


def write_table(path, rows, scores, letters, step=100_000):
    random, classes = np.random.default_rng(0), max(scores, 2)
    with path.open("wb") as file:
        for start in range(0, rows, step):
            truth = random.integers(classes, size=step)
            shares = softmax(random.normal(size=(step, classes)) + 2 * np.eye(classes)[truth], axis=1)
            columns = {f"p_{k}": shares[:, k] for k in range(classes - scores, classes)}
            frame = pl.DataFrame({"y_true": truth, "y_pred": shares.argmax(axis=1), **columns})
            text = pl.int_range(start, start + step).cast(pl.String) + " word" * (letters // 5)
            frame.with_columns(text=text).write_csv(file, include_header=not start, float_precision=5)


def cost(sizes):
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for scores, letters in ((0, 0), (0, 300), (1, 300), (10, 0)):
            for rows in sizes:
                write_table(path, rows, scores, letters)
                command = ["errors", path, "--show", "text", "-o", Path(folder, "errors.html")]
                start = time.perf_counter()
                peak = int(subprocess.check_output([sys.executable, "-c", MEASURE, *command]))
                seconds = time.perf_counter() - start
                print(f"{scores} scores, {letters} letters, {rows:,} rows: {peak} MB, {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    ranking()
    cost(list(map(int, sys.argv[1:])) or [100_000, 1_000_000, 5_000_000])
