"""The code in a notebook, generated from the metric declarations and the drawing functions."""

import inspect
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.task import TASKS
from reportgen.render.notation import PYTHON
from reportgen.results import Estimate, Group, ModelResult, Results

# A notebook recomputes this many groups. More would bloat it, and the results file has them all.
MOST_GROUPS = 100


class CodeCell(NamedTuple):
    source: str
    printed: str = ""
    hidden: bool = False


def literal(value: Any, indent: int = 0) -> str:
    """Plain data as Python source, wrapped between items. `repr` keeps users' text a string."""
    flat = repr(value)
    if indent + len(flat) <= 100 or not isinstance(value, dict | list):
        return flat
    inner = " " * (indent + 4)
    if isinstance(value, dict):
        items, brackets = [f"{key!r}: {literal(item, indent + 4)}," for key, item in value.items()], "{}"
    else:
        items, brackets = [f"{literal(item, indent + 4)}," for item in value], "[]"
    lines = [inner + items[0]]
    for item in items[1:]:
        if "\n" in lines[-1] + item or len(lines[-1]) + len(item) >= 100:
            lines.append(inner + item)
        else:
            lines[-1] += " " + item
    return "\n".join([brackets[0], *lines, " " * indent + brackets[1]])


def drawing_cell() -> CodeCell:
    from reportgen.render import drawing

    source = inspect.getsource(drawing).split('"""', 2)[2].strip()
    setup = (
        "import matplotlib.pyplot as plt\n\nplt.rcParams.update(STYLE)\nplt.close(plt.figure())  # Switches on "
        "Jupyter's display of figures."
    )
    return CodeCell(f"# The functions that draw this notebook's figures.\n{source}\n\n\n{setup}", hidden=True)


def _definitions(metrics: Iterable[Metric]) -> str:
    return "\n".join(f"    {metric.symbol.key} = {PYTHON.write(metric.expression)}" for metric in metrics)


def _returned(metrics: Iterable[Metric]) -> str:
    names = ", ".join(f"{metric.symbol.key}={metric.symbol.key}" for metric in metrics)
    return (
        "    return dict(\n" + textwrap.fill(names, 100, initial_indent=" " * 8, subsequent_indent=" " * 8) + "\n    )"
    )


def _values(metrics: Mapping[str, Estimate], wanted: Iterable[Metric]) -> dict[str, float | None]:
    return {metric.symbol.key: metrics[metric.id].value for metric in wanted if metric.id in metrics}


class Checks:
    """Cells that recompute the count metrics from the embedded counts and compare them with the reported ones."""

    def __init__(self, results: Results) -> None:
        task = TASKS[results.task]
        self.results, self.multilabel = results, not task.exclusive
        self.betas = [metric.beta for metric in task.metrics(results.audited.metrics) if metric.beta is not None]
        self.per_class = catalog.class_metrics(self.betas)
        # The report works the shorter formula for MCC where it can.
        unanswered = any(cell[1] is None for model in results.models for cell in model.confusion)
        self.overall = [catalog.mcc(unanswered) if m is catalog.MCC else m for m in task.overall_metrics(self.betas)]
        # Results of 0.1.0 count no row as unanswered, whatever their confusion holds.
        self.has_unanswered = any(entry.unanswered for model in results.models for entry in model.classes.values())
        self.place = {label: position for position, label in enumerate(results.labels)}

    def _counts(self, owner: ModelResult | Group) -> dict[str, Any]:
        if not self.multilabel:
            return {
                "confusion": [
                    (self.place[true], self.place.get(said or ""), count) for true, said, count in owner.confusion
                ]
            }
        tallies = [(entry.tp, entry.fp, entry.fn, entry.tn, entry.unanswered) for entry in owner.classes.values()]
        overlaps = (
            [(row.tp, row.fp, row.fn, row.count, row.answered) for row in owner.overlaps]
            if isinstance(owner, ModelResult)
            else []
        )
        return {"per_label": tallies, "overlaps": overlaps}

    def _reported(self, owner: ModelResult | Group) -> dict[str, Any]:
        present = [entry for entry in owner.classes.values() if self.multilabel or entry.support or entry.fp]
        per_class = [_values(entry.metrics, self.per_class) for entry in present]
        overall = _values(owner.metrics, self.overall)
        if self.results.weighted:
            # Sums of weights leave a residue, so plain arithmetic may not see an exact 0 ÷ 0.
            overall = {key: value for key, value in overall.items() if value is not None}
        if self.multilabel and isinstance(owner, Group):
            overall = {key: value for key, value in overall.items() if key not in ("accuracy", "samples_f1")}
        columns = (
            {key: [None if row[key] is None else round(row[key] or 0, 10) for row in per_class] for key in per_class[0]}
            if per_class
            else {}
        )
        return columns | overall

    def _tally(self) -> str:
        if self.multilabel:
            return (
                "def tally(per_label, overlaps):\n"
                '    table = pd.DataFrame(per_label, columns=["TP", "FP", "FN", "TN", "unanswered"], dtype=float)\n'
                '    rows = pd.DataFrame(overlaps, columns=["TP", "FP", "FN", "rows", "answered"], dtype=float)\n'
                "    exact_rows = (rows.rows * rows.answered)[rows.FP + rows.FN == 0].sum()\n"
                f"    row_f1_sum = (rows.rows * rows.eval({PYTHON.write(catalog.F1.expression)!r}).fillna(0)).sum()\n"
                "    return dict(table, N=table.iloc[0].sum(), K=len(table), exact_rows=exact_rows, "
                "row_f1_sum=row_f1_sum)"
            )
        unanswered = '    table["unanswered"] = 0\n'
        if self.has_unanswered:
            unanswered = (
                '    blank = cells[cells.predicted.isna()].groupby("true").rows.sum()\n'
                '    table["unanswered"] = blank.sum() - blank.reindex(table.index, fill_value=0)\n'
            )
        return (
            "def tally(confusion):\n"
            '    cells = pd.DataFrame(confusion, columns=["true", "predicted", "rows"], dtype=float)\n'
            "    right = cells.true == cells.predicted\n"
            "    table = pd.DataFrame({\n"
            '        "TP": cells[right].groupby("true").rows.sum(),\n'
            '        "FP": cells[~right].groupby("predicted").rows.sum(),\n'
            '        "FN": cells[~right].groupby("true").rows.sum(),\n'
            "    }).fillna(0).sort_index()\n"
            "    N = cells.rows.sum()\n"
            f"{unanswered}"
            "    TN = N - table.sum(axis=1)\n"
            "    return dict(table, TN=TN.where(TN > 1e-13 * N, 0), N=N)  # Sums of weights leave a residue."
        )

    def cells(self) -> list[CodeCell]:
        model = self.results.audited
        layout = (
            "# per_label: (TP, FP, FN, TN, unanswered) of each label. overlaps: (right, added, missed, rows, answered)."
            if self.multilabel
            else "# confusion: (true class, predicted class, count), with classes as positions in `labels`."
        )
        averaged = [metric.symbol.key for metric in catalog.averaged_metrics(self.betas)]
        arguments = [
            "TP",
            "FP",
            "FN",
            "N",
            *(["K", "unanswered", "exact_rows", "row_f1_sum"] if self.multilabel else []),
            *averaged,
        ]
        helpers = "\n".join(
            f"    {symbol.key} = {PYTHON.write(symbol.definition or symbol)}"
            for symbol in (catalog.SUPPORT, catalog.PREDICTED)
        )
        reported = self._reported(model)
        shown = [
            key
            for key in (
                "accuracy",
                "balanced_accuracy",
                "hamming_loss",
                "micro_f1",
                "macro_f1",
                "weighted_f1",
                "kappa",
                "mcc",
            )
            if reported.get(key) is not None
        ]
        printed = "".join(f"{key:<18}{reported[key] + 1e-11:.6f}\n" for key in shown)
        return [
            CodeCell(
                f"import numpy as np\nimport pandas as pd\n\n{layout}\nlabels = "
                f"{literal(self.results.labels)}\ncounts = {literal(self._counts(model))}",
                hidden=len(model.confusion) > 200,
            ),
            CodeCell(
                f"# The figures that the report states. `None` stands for undefined.\nreported = {literal(reported)}",
                hidden=True,
            ),
            CodeCell(self._tally()),
            CodeCell(
                f"def class_metrics(TP, FP, FN, TN, unanswered, **_):\n"
                f"{_definitions(self.per_class)}\n{_returned(self.per_class)}"
            ),
            CodeCell(
                f"def overall_metrics({', '.join(arguments)}, "
                f"**_):\n{helpers}\n{_definitions(self.overall)}\n{_returned(self.overall)}"
            ),
            CodeCell(
                _CHECK
                + f'\nfor name in {shown!r}:\n    print(f"{{name:<18}}{{found[name] + 1e-11:.6f}}")  # The nudge '
                "rounds halves up.",
                printed,
            ),
            *self._others(),
        ]

    def _others(self) -> list[CodeCell]:
        owners: list[ModelResult | Group] = [
            *self.results.models[:-1],
            *self.results.audited.groups[:MOST_GROUPS],
        ]
        others = [
            {
                "name": owner.name if isinstance(owner, ModelResult) else owner.by,
                "counts": self._counts(owner),
                "reported": self._reported(owner),
            }
            for owner in owners
            if self.multilabel or owner.confusion
        ]
        if not others:
            return []
        loop = (
            'for other in others:\n    check(other["counts"], other["reported"])\nprint("Other models and groups '
            'checked:", len(others))'
        )
        return [
            CodeCell(
                f"# The counts and reported figures of the other models and of the groups.\nothers = {literal(others)}",
                hidden=True,
            ),
            CodeCell(loop, f"Other models and groups checked: {len(others)}\n"),
        ]


_CHECK = """def check(counts, reported):
    with np.errstate(all="ignore"):  # 0 / 0 gives NaN, which stands for undefined.
        found = tally(**counts)
        found |= class_metrics(**found)
        found |= overall_metrics(**found)
    for name, value in reported.items():
        assert np.allclose(found[name], np.array(value, float), rtol=0, atol=1e-9, equal_nan=True), name
    return found


found = check(counts, reported)"""
