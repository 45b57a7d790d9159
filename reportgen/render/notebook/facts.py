"""What the cells' templates are filled with: the counts, the formulas, and the figures that the report states."""

import re
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any

from msgspec.structs import replace

from reportgen.document.confusion import MOST_DRAWN, NO_PREDICTION
from reportgen.document.per_class import MOST_SHOWN, betas
from reportgen.document.prevalence import OTHER_PREVALENCES
from reportgen.document.tables import no_skill_score
from reportgen.document.verdict import headline_ids
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.slices import weak_slices
from reportgen.metrics import catalog
from reportgen.metrics.expression import Expression, Mean, Operation, Symbol, map_parts
from reportgen.metrics.proportions import EXACT_BELOW
from reportgen.render.glyphs import is_common
from reportgen.render.notation import PYTHON
from reportgen.render.notebook.counts import reported_counts
from reportgen.render.notebook.parts import Stated, counts_of, distinct, is_binary, parts_of, stated, tidy
from reportgen.render.notebook.repeat import repeating_call
from reportgen.render.notebook.running import STYLE
from reportgen.render.notebook.scores import score_facts
from reportgen.render.notebook.source import literal
from reportgen.render.palette import LONGEST_NAME
from reportgen.results import Estimate
from reportgen.rounding import amount, stated_percent
from reportgen.text import capital, plain, shorten
from reportgen.wording.sentences import Sentences

# Up to the first, the matrix is written out. Beyond the second it would not fit in memory, and each class's counts
# stand for it.
MOST_WRITTEN_OUT, MOST_IN_MATRIX = 30, 3000
Facts = dict[str, Any]
NO_SCORES: Facts = {"curves": {}, "thresholds": [], "bins": [], "scored_label": None}


def _all_answered(expression: Expression) -> Expression:
    """The formula without its term for unanswered rows."""
    if isinstance(expression, Operation) and expression.right is catalog.UNANSWERED:
        return _all_answered(expression.left)
    return map_parts(expression, _all_answered)


def _data(d: Diagnosis, outcomes: list[str]) -> Facts:
    labels, cells = list(d.model.classes), d.model.confusion
    no_answer = NO_PREDICTION
    while no_answer in labels:
        no_answer = f"({no_answer})"
    has_blanks = "unanswered" in outcomes or any(cell[1] is None for cell in cells)
    is_matrix, is_dense = d.task.exclusive and len(labels) <= MOST_IN_MATRIX, len(labels) <= MOST_WRITTEN_OUT
    counts = {(true, no_answer if said is None else said): tidy(count) for true, said, count in cells}
    matrix: Any = [[*pair, count] for pair, count in counts.items()]
    if not is_matrix:
        matrix = [[name, *counts_of(entry, outcomes)] for name, entry in d.model.classes.items()]
    elif is_dense:
        matrix = {true: [counts.get((true, said), 0) for said in labels + [no_answer] * has_blanks] for true in labels}
    width = max(0.45, 0.1 + 0.08 * len(amount(d.total)))
    return {
        "labels": labels,
        "matrix": matrix,
        "errors": [[true, said, count] for (true, said), count in counts.items() if true != said and count],
        "has_blanks": has_blanks,
        "is_matrix": is_matrix,
        "is_dense": is_dense,
        "no_answer": no_answer,
        "columns": f"[*classes, {literal(no_answer)}]" if has_blanks else "classes",
        "overlaps": [[own.tp, own.fp, own.fn, tidy(own.count), own.answered] for own in d.model.overlaps],
        "is_fractional": d.results.weighted or any(count % 1 for count in counts.values()),
        "cell_width": round(width, 2),
        "is_slanted": is_matrix and 0.075 * max(map(len, labels)) > width + 0.9 / min(len(labels), MOST_DRAWN),
    }


def _formulas(d: Diagnosis, outcomes: list[str]) -> Facts:
    has_blanks = any(cell[1] is None for cell in d.model.confusion)
    of_classes = catalog.class_metrics(betas(d))
    if "unanswered" not in outcomes:
        of_classes = [replace(metric, formula=_all_answered(metric.expression)) for metric in of_classes]
    shorter = {
        catalog.MCC: catalog.mcc(has_blanks),
        catalog.HAMMING_LOSS: catalog.hamming_loss("unanswered" in outcomes),
    }
    steps = [own for own in d.task.own_metrics if own in (catalog.OBSERVED_AGREEMENT, catalog.CHANCE_AGREEMENT)]
    scores = Symbol("scores", "scores")
    return {
        "catalog": catalog,
        "class_metrics": of_classes,
        "steps": steps,
        "overall_metrics": [shorter.get(own, own) for own in d.task.own_metrics if own not in steps],
        "of_overlaps": [
            own.id for own in d.task.own_metrics if re.search("exact_rows|row_f1_sum", PYTHON.write(own.expression))
        ],
        "averaged": [metric.id for metric in catalog.averaged_metrics(betas(d))],
        "rates": [metric.id for metric in (*catalog.OTHER_RATES, *catalog.ERROR_RATES)],
        "macro_mean": Mean(scores),
        "weighted_mean": Mean(scores, catalog.SUPPORT),
    }


def _slices(d: Diagnosis, say: Sentences) -> tuple[list[list[Any]], dict[str, Stated]]:
    """With weights, a slice's rate does not follow from its counts."""
    slices = [] if d.results.weighted or d.results.scan is None or d.is_unusable else weak_slices(d)
    names = distinct(plain(", ".join(filter(None, [say.in_full(own), say.among(own)]))) for own in slices)
    rows, reported = [], {}
    for name, own in zip(names, slices, strict=True):
        figures = {"expected": own.expected, "share_of_errors": own.share_of_errors, "total": own.n}
        metrics = {"error_rate": own.error_rate} | {key: Estimate(value, None, None) for key, value in figures.items()}
        rows.append([name, own.n, own.errors])
        reported[name] = stated(metrics, metrics)
    return rows, reported


def _by_metric(table: dict[str, Stated]) -> Facts:
    metrics = list(dict.fromkeys(name for row in table.values() for name in row))
    return {"metrics": metrics, "rows": {name: [row.get(own, []) for own in metrics] for name, row in table.items()}}


def _short_names(names: Iterable[str]) -> dict[str, str]:
    """A figure shows a number for a name that its font may lack, or that is too long to tell from the others."""
    unfit = [name for name in dict.fromkeys(names) if not is_common(name) or len(name) > 2 * LONGEST_NAME]
    return {
        name: f"[{at}]" + (f" {shorten(name, LONGEST_NAME)}" if is_common(name) else "")
        for at, name in enumerate(unfit, 1)
    }


def _guards(facts: Facts, say: Sentences) -> Facts:
    """What finds an edit, and what refuses one that makes no sense."""
    frames = reported_counts(facts)
    named = [facts["positive"], facts["scored_label"], facts["no_answer"] if facts["has_blanks"] else None]
    needed = [name for name in dict.fromkeys(named) if name is not None]
    shared = [name for name in ("confusion", "overlaps") if name in frames] + ["curve_counts"] * bool(facts["curves"])
    return {
        "reported_counts": frames,
        "has_copies": bool(frames or facts["curves"]),
        "shared": ["per_class", *shared],
        "needed_columns": needed,
        "unfit_matrix": plain(say.unfit_matrix(needed)),
        "overlaps_differ": plain(say.overlaps_differ()),
    }


def notebook_facts(d: Diagnosis, say: Sentences, has_intervals: bool) -> Facts:
    results, model = d.results, d.model
    # Results of 0.1.0 count no row as unanswered, whatever their confusion holds.
    has_unanswered = any(entry.unanswered for own in results.models for entry in own.classes.values())
    outcomes = ["TP", "FP", "FN", "TN", *["unanswered"] * has_unanswered]
    facts = _data(d, outcomes) | _formulas(d, outcomes)
    headline, parts = headline_ids(d), parts_of(d, say, outcomes)
    further = [name for name in d.task.further if name in d.metrics]
    of_classes = facts["averaged"] + facts["rates"]
    overall = [metric.id for metric in (*facts["overall_metrics"], *catalog.averages(betas(d)))]
    overall += [name for name in (*headline, *further) if name not in of_classes]
    is_brief = len(model.classes) > MOST_WRITTEN_OUT and has_intervals
    slices, of_slices = _slices(d, say.of("slices"))
    of_scores, scored = score_facts(d, say, model.scores) if model.scores else (NO_SCORES, {})
    reported = {
        "per_class": {
            name: {"support": [tidy(entry.support)], "FP": [tidy(entry.fp)]}
            | stated(entry.metrics, ["precision", "recall", "f1"] if is_brief else of_classes)
            for name, entry in model.classes.items()
        },
        "overall": {"all rows": {"total": [tidy(d.total)], **stated(d.metrics, overall)}},
        **{name: part.reported for name, part in parts.items()},
        "slices": of_slices,
        **scored,
    }
    ids = [name for table in reported.values() for row in table.values() for name in row]
    metrics = list(d.task.metrics(dict.fromkeys([*of_classes, *ids])))
    shown = [own for own in metrics if not own.average or own.id in ("macro_f1", "micro_f1", *headline, *further)]
    titles = {own.id: capital(own.name) for own in shown}
    titles = {name: text for name, text in titles.items() if text != capital(name.replace("_", " "))}
    drawn = [*facts["labels"], *(name for key, part in parts.items() if key != "periods" for name in part.reported)]
    short_names = _short_names(drawn)
    computed = {*of_classes, *(own.id for own in d.task.overall_metrics(betas(d)))}
    fixed = [name for name in headline if name not in computed or (name == "accuracy" and not d.task.exclusive)]
    facts = {
        **facts,
        **of_scores,
        "style": STYLE,
        "task": d.task,
        "outcomes": outcomes,
        "positive": results.positive,
        "is_binary": is_binary(d),
        "one_class": d.one_class,
        "has_false_alarms": results.positive is not None and bool(model.classes[results.positive].fp),
        "has_intervals": has_intervals,
        "z": round(NormalDist().inv_cdf(0.5 + results.settings.level / 2), 9),
        "tail": round((1 - results.settings.level) / 2, 12),
        "level_name": stated_percent(results.settings.level),
        "exact_below": EXACT_BELOW,
        "reported": {name: _by_metric(table) for name, table in reported.items() if table},
        "headline": headline,
        "further": further,
        "fixed_baselines": {name: round(s, 8) for name in fixed if (s := no_skill_score(d, name)) is not None},
        "titles": titles | ({"total": "Weight"} if results.weighted else {"total": "Rows"}),
        "decimals": [own.id for own in shown if not own.percent and own.id != "cost"],
        "amounts": ["total", "support", *outcomes, *["wrong"] * bool(slices), *["cost"] * results.settings.has_costs],
        "short_names": short_names,
        "drawn": lambda index: f"[short_names.get(name, name) for name in {index}]" if short_names else index,
        "most_drawn": MOST_DRAWN,
        "most_shown": MOST_SHOWN,
        "prevalences": OTHER_PREVALENCES,
        "parts": parts,
        "model_name": parts["models"].every[-1] if "models" in parts else None,
        "slices": slices,
        "repeat": repeating_call(results, say),
        "no_data": plain(say.no_data()),
    }
    return facts | _guards(facts, say)
