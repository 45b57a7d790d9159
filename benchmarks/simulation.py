"""Running the product's own interval code on many samples of one population."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from benchmarks.populations import Population
from reportgen.metrics import catalog
from reportgen.metrics.comparison import compare
from reportgen.metrics.groups import group_plan, measure_groups, split
from reportgen.metrics.measure import Plan, measure_all
from reportgen.metrics.model import full_plan
from reportgen.metrics.sample import Sample
from reportgen.options import Options
from reportgen.pipeline import analyse
from reportgen.predictions import Predictions
from reportgen.results import Estimate, Settings, Source
from reportgen.settings import settings_for

LEVEL = 0.95
# A width is judged where the metric rests on this many expected errors and successes.
ENOUGH_FOR_WIDTH = 5
BOOTSTRAP_DRAWS, BOOTSTRAP_CELLS = 200, 600
Figures = dict[str, tuple[float, float, float]]


@dataclass(frozen=True)
class Outcome:
    """`width` is the mean width over that of the narrowest fixed interval that covers 95%, where it is judged."""

    metric: str
    coverage: float
    samples: int
    width: float | None


def figures(predictions: Predictions, population: Population, level: float | None) -> Figures:
    """Value and limits of every interval, taking the largest and the smallest class to stand for all."""
    cells, settings = predictions.cells, settings_for(Settings, Options(min_group=1, ordinal=population.ordinal))
    watched, found = [0, population.classes - 1], {}
    plan = full_plan(predictions, 0, settings, level, [])

    def measured(metrics, model=0):
        return measure_all(predictions, Plan(model, [catalog.F1, *metrics], settings, level, watched))

    if len(cells.models) > 1:
        comparison = compare(*(measured(catalog.SCORE_METRICS, model) for model in (0, 1)), [], settings)
        estimates = {f"difference in {name}": value for name, value in comparison.metrics.items()}
        estimates |= {f"difference in class f1 #{label}": comparison.classes[label].difference for label in watched}
    elif population.groups:
        groups, gaps = measure_groups(cells, split(cells, 1, ()), group_plan(cells, plan, []))
        estimates = {f"gap in {gap.id}": gap.difference for gap in gaps}
        if groups[0].by["group"] == "0":
            estimates["impact_ratio"] = groups[0].metrics["impact_ratio"]
    elif predictions.models[0].scores:
        scores = measured([metric for metric in plan.metrics if metric.needs_scores]).scores
        estimates = dict(scores.metrics)
        if population.classes > 2:
            estimates |= _of_classes({label: scores.by_class[str(label)] for label in watched})
    elif population.ordinal:
        kappas = catalog.ORDINAL_KAPPAS.values()
        metrics = measured(kappas).metrics
        estimates = {kappa.id: metrics[kappa.id] for kappa in kappas}
    else:
        whole = measure_all(predictions, plan)
        estimates = {metric.id: whole.metrics[metric.id] for metric in plan.metrics if metric.is_overall_count}
        estimates |= _of_classes({label: whole.classes[str(label)].metrics for label in watched})
        if level and _can_bootstrap(population):
            found["bootstrap macro_f1"] = (estimates["macro_f1"].value, *_bootstrap(cells))
    return found | {name: tuple(np.array([e.value, e.low, e.high], float)) for name, e in estimates.items()}


def _of_classes(by_class: dict[int, dict[str, Estimate]]) -> dict[str, Estimate]:
    return {f"class {name} #{label}": value for label, own in by_class.items() for name, value in own.items()}


def _can_bootstrap(population: Population) -> bool:
    plain = not (population.weights or population.cluster_size or population.multilabel)
    return plain and min(population.classes**2, population.rows) <= BOOTSTRAP_CELLS + 400


def _bootstrap(cells: Predictions) -> tuple[float, float]:
    """The percentile bootstrap of macro F1, as other tools compute it."""
    truth, predicted, classes = cells.truth, cells.models[0].predicted, len(cells.labels)
    draws = np.random.default_rng(int(cells.count @ (truth + predicted))).multinomial(
        cells.n, cells.count / cells.n, BOOTSTRAP_DRAWS
    )
    offsets = classes * np.arange(BOOTSTRAP_DRAWS)[:, None]

    def by_class(codes, amounts):
        return np.bincount((offsets + codes).ravel(), amounts.ravel(), classes * BOOTSTRAP_DRAWS).reshape(-1, classes)

    size = by_class(truth, draws) + by_class(predicted, draws)
    f1 = 2 * by_class(truth, draws * (truth == predicted)) / np.maximum(size, 1)
    return tuple(np.quantile(f1.sum(axis=1) / (size > 0).sum(axis=1), [(1 - LEVEL) / 2, (1 + LEVEL) / 2]))


def _rests_on_enough(name: str, population: Population, counts: np.ndarray, truth: Figures) -> bool:
    """`counts` holds each class's expected TP, FP and FN. A figure that combines classes needs enough in each."""
    # Rows that move together count as one.
    units = population.rows / max(population.cluster_size, 1)
    tp, fp, fn = counts * units / population.rows
    tn = units - tp - fp - fn
    metric, _, label = name.removeprefix("difference in ").removeprefix("class ").partition(" #")
    share = truth.get(name.removeprefix("difference in "), (np.nan,))[0]
    if metric in (
        "accuracy",
        "error_rate",
        "observed_agreement",
        "hamming_loss",
        "samples_f1",
    ) or metric.startswith("top_"):
        return units * min(share, 1 - share) >= ENOUGH_FOR_WIDTH
    if metric in ("roc_auc", "average_precision"):
        smaller_side = np.minimum(tp + fn, fp + tn)
        return (smaller_side[int(label)] if label else smaller_side.min()) * min(share, 1 - share) >= ENOUGH_FOR_WIDTH
    sides = {
        "precision": (tp, fp),
        "recall": (tp, fn),
        "specificity": (tn, fp),
        "npv": (tn, fn),
        "false_positive_rate": (tn, fp),
        "false_negative_rate": (tp, fn),
        "false_discovery_rate": (tp, fp),
        "false_omission_rate": (tn, fn),
    }
    parts = np.array(sides.get(metric, (tp, fp, fn)))
    if metric.startswith("micro_"):
        parts = parts.sum(axis=1)
    elif label:
        parts = parts[:, int(label)]
    return bool(parts.min() / max(population.groups, 1) >= ENOUGH_FOR_WIDTH)


def simulate(population: Population, samples: int) -> list[Outcome]:
    everyone = structs.replace(population.everyone, cluster=None)
    truth = figures(everyone, population, None)
    truth = figures(structs.replace(everyone, models=everyone.models[:1]), replace(population, groups=0), None) | truth
    truth["bootstrap macro_f1"] = truth.get("macro_f1", (np.nan,) * 3)
    expected = Sample(everyone.cells, 0).row_counts * population.rows / everyone.n
    random, seen = np.random.default_rng(population.seed + 1), defaultdict(list)
    for _ in range(samples):
        for name, three in figures(population.draw(random), population, LEVEL).items():
            if not np.isnan(three).any():
                seen[name].append(three)
    outcomes = []
    for name, rows in seen.items():
        (value, low, high), true = np.array(rows).T, truth.get(name, (np.nan,))[0]
        if np.isnan(true):
            continue
        covered = (low - 1e-12 <= true) & (true <= high + 1e-12)
        narrowest = 2 * np.quantile(np.abs(value - true), LEVEL, method="inverted_cdf")
        judged = narrowest > 0 and _rests_on_enough(name, population, expected, truth)
        outcomes.append(
            Outcome(name, covered.mean(), len(rows), float(np.mean(high - low) / narrowest) if judged else None)
        )
    return outcomes


def claim_rate(claim: str, population: Population, samples: int) -> float:
    """How often a full audit makes a claim: a finding's id, or a verdict between two models."""
    random, made = np.random.default_rng(population.seed + 1), 0
    for _ in range(samples):
        sample = population.draw(random)
        results = analyse(sample, Options(), Source("audit", [], {}, sample.n, {}, []))
        verdicts = [comparison.verdict != "cannot tell" for comparison in results.comparisons]
        made += any(verdicts) or any(finding.id == claim for finding in results.findings)
    return made / samples
