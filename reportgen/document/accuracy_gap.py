"""Why accuracy and F1 differ on this data."""

from decimal import Decimal

from reportgen.document.blocks import Block, Cell, Figure, Paragraph, Table
from reportgen.document.charts import dot_plot, histogram
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.steps import effect_of_precision, effect_of_sizes
from reportgen.rounding import decimal, signed
from reportgen.text import capital, printable
from reportgen.wording.sentences import Sentences

MOST_DOTS = 20


def accuracy_gap_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if d.perfect:
        return [Paragraph(say.no_errors())]
    blocks: list[Block] = [Paragraph(say.introduction())]
    if d.positive is not None and not d.unanswered and not d.one_class:
        name, entry = d.focus.name, d.focus.counts
        other = next(other for other in d.model.classes if other != name)
        standing = "equal" if entry.tn == entry.tp else "higher" if entry.tn > entry.tp else "lower"
        f1 = entry.metrics["f1"].or_zero
        blocks.append(Paragraph(say.same_errors(name, other, entry, entry.fp + entry.fn, standing, f1)))
    return [*blocks, _steps(d, say), f1_figure(d, say, "accuracy", d.accuracy.or_zero)]


def _steps(d: Diagnosis, say: Sentences) -> Table:
    mean_f1 = "Mean F1 of the true classes" if d.only_predicted else "Macro F1"
    steps = [
        (Cell("Balanced accuracy", say.by_classes()), d.metrics["balanced_accuracy"].or_zero, say(effect_of_sizes(d))),
        (Cell(mean_f1, say.with_precision()), d.mean_f1_of_true_classes, say(effect_of_precision(d))),
    ]
    if d.only_predicted:
        cause = say.never_true(d.only_predicted)
        steps.append((Cell("Macro F1", say.with_predicted()), d.metrics["macro_f1"].or_zero, cause))
    before = decimal(d.accuracy.or_zero)
    rows = [[Cell("Accuracy", say.by_rows()), Cell(before), Cell(""), Cell("")]]
    for name, value, cause in steps:
        # The change is taken between the printed values, so that the reader's subtraction gives it.
        change, before = Decimal(decimal(value)) - Decimal(before), decimal(value)
        rows.append([name, Cell(before), Cell(signed(f"{change:f}".replace("-", "−"))), Cell(cause)])
    return Table(say.steps(), ["Step", "Value", "Change", "Cause"], rows, prose=(3,))


def f1_figure(d: Diagnosis, say: Sentences, guide_name: str, guide: float) -> Figure:
    f1 = {printable(name): entry.metrics["f1"] for name, entry in d.classes.items()}
    values, line = [estimate.or_zero for estimate in f1.values()], (capital(guide_name), guide)
    description = say.f1_range(min(values), max(values), guide_name, guide)
    if len(f1) <= MOST_DOTS:
        return Figure("f1", say.f1_dots(guide_name), description, [dot_plot("F1", f1, False, line)])
    chart = histogram("F1", capital(d.task.nouns), values, line)
    return Figure("f1", say.f1_spread(len(f1), description), description, [chart])
