"""The worked formulas of the count metrics."""

import numpy as np

from reportgen.document.blocks import Block, Fold, Heading, Paragraph
from reportgen.document.per_class import betas
from reportgen.document.working import explained, work
from reportgen.findings.diagnosis import Diagnosis
from reportgen.metrics import catalog
from reportgen.metrics.catalog import F1, PRECISION, RECALL, Metric
from reportgen.metrics.expression import Number, Scope, Symbol
from reportgen.metrics.ordinal import ordinal_costs
from reportgen.results import ClassResult
from reportgen.wording.sentences import Sentences

MOST_OPEN, MOST_WORKED = 3, 10
_P, _R = Symbol("P", "P"), Symbol("R", "R")
_F1_OF_AVERAGES = Metric("f1_of_averages", "F1 of averages", "", Number(2) * _P * _R / (_P + _R))


def class_scope(entry: ClassResult) -> Scope:
    return Scope({"TP": float(entry.tp), "FP": float(entry.fp), "FN": float(entry.fn), "TN": float(entry.tn)})


def overall_scope(d: Diagnosis) -> Scope:
    counts = np.array([[entry.tp, entry.fp, entry.fn, entry.tn] for entry in d.classes.values()], float).T
    overlaps = d.model.overlaps
    values = dict(zip(("TP", "FP", "FN", "TN"), counts, strict=True), N=float(d.total), K=len(d.classes))
    values["unanswered"] = np.array([entry.unanswered for entry in d.classes.values()], float)
    values["exact_rows"] = sum(row.count for row in overlaps if row.exact)
    values["row_f1_sum"] = sum(row.count * 2 * row.tp / (2 * row.tp + row.fp + row.fn) for row in overlaps if row.tp)
    return Scope(values, np.ones(len(d.classes), bool))


def formula_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    scope = overall_scope(d)
    blocks = [Paragraph(say.introduction()), *_classes(d, say), *_trade_off(d, say), *_averages(d, say, scope)]
    if d.task.exclusive:
        return [*blocks, *_accuracy(d, say, scope), *_agreement(d, say, scope)]
    of_rows = (catalog.EXACT_MATCH, catalog.hamming_loss(bool(scope.values["unanswered"].any())), catalog.SAMPLES_F1)
    return [*blocks, Heading(say.whole_rows()), *(explained(say, metric, scope, spell_out=False) for metric in of_rows)]


def _classes(d: Diagnosis, say: Sentences) -> list[Block]:
    ordered = d.classes if len(d.classes) <= MOST_OPEN else [*d.weakest_first, *d.classes]
    names = list(dict.fromkeys([*filter(None, [d.results.positive]), *ordered]))
    blocks: list[Block] = []
    if len(names) > MOST_WORKED:
        names = names[:MOST_OPEN]
        blocks.append(Paragraph(say.some_classes(len(d.classes), bool(d.results.positive))))

    def worked(name: str) -> list[Block]:
        scope, write = class_scope(d.model.classes[name]), explained if name == names[0] else work
        return [Heading(say.of_class(name)), *(write(say, metric, scope) for metric in (PRECISION, RECALL, F1))]

    shown, folded = (names, []) if len(names) <= MOST_OPEN else (names[:1], names[1:])
    blocks += [block for name in shown for block in worked(name)]
    if folded:
        blocks.append(Fold(say.other_classes(len(folded)), [block for name in folded for block in worked(name)]))
    return blocks


def _trade_off(d: Diagnosis, say: Sentences) -> list[Block]:
    name, entry = d.focus.name, d.focus.counts
    commoner = None if not entry.tp or entry.fn == entry.fp else "misses" if entry.fn > entry.fp else "false alarms"
    return [
        Heading(say.costs_heading()),
        Paragraph(say.costs(name, entry, commoner)),
        *(explained(say, catalog.f_beta(beta), class_scope(entry)) for beta in betas(d) if beta != 1),
    ]


def _averages(d: Diagnosis, say: Sentences, scope: Scope) -> list[Block]:
    others: list[Block] = [
        work(say, catalog.average(kind, base), scope, spell_out=kind != "micro")
        for kind in catalog.AVERAGES
        for base in (PRECISION, RECALL)
    ]
    for kind, meaning in (("macro", say.from_macro_averages), ("weighted", say.from_weighted_averages)):
        precision, recall = (d.metrics[catalog.average(kind, base).id].or_zero for base in (PRECISION, RECALL))
        if precision + recall:
            others.append(work(say, _F1_OF_AVERAGES, Scope({"P": precision, "R": recall}), meaning()))
    return [
        Heading(say.averages()),
        *(explained(say, catalog.average(kind, F1), scope, spell_out=kind != "micro") for kind in catalog.AVERAGES),
        Fold(say.other_averages(), others),
    ]


def _accuracy(d: Diagnosis, say: Sentences, scope: Scope) -> list[Block]:
    hits, alarms, misses = (sum(getattr(entry, count) for entry in d.classes.values()) for count in ("tp", "fp", "fn"))
    return [
        Heading(say.accuracy_heading()),
        explained(say, catalog.ACCURACY, scope),
        Paragraph(say.micro_differs(hits, alarms, misses) if d.unanswered else say.micro_is_accuracy(misses)),
        explained(say, catalog.BALANCED_ACCURACY, scope),
    ]


def _agreement(d: Diagnosis, say: Sentences, scope: Scope) -> list[Block]:
    observed, chance = (d.metrics[name].or_zero for name in ("observed_agreement", "chance_agreement"))
    blocks: list[Block] = [Heading(say.agreement_heading())]
    if (kappa := d.metrics["kappa"].value) is not None:
        blocks.append(Paragraph(say.agreement(observed, chance, kappa, catalog.kappa_band(kappa), catalog.KAPPA_BANDS)))
    return [
        *blocks,
        explained(say, catalog.OBSERVED_AGREEMENT, scope, spell_out=False),
        explained(say, catalog.CHANCE_AGREEMENT, scope),
        explained(say, catalog.KAPPA, scope),
        *_ordinal(d, say),
        Fold(say.mcc(), [explained(say, catalog.mcc(bool(d.unanswered)), scope, spell_out=False)]),
    ]


def _ordinal(d: Diagnosis, say: Sentences) -> list[Block]:
    place = {name: position for position, name in enumerate(d.model.classes)}
    cells = [(place[true], place[said], count) for true, said, count in d.model.confusion if said is not None]
    if "kappa_linear" not in d.metrics or not cells:
        return []
    truth, predicted, mass = (np.array(column) for column in zip(*cells, strict=True))
    return [
        work(say, metric, ordinal_costs(truth, predicted, mass, power)[0], say.ordinal(metric, is_first=power == 1))
        for power, metric in catalog.ORDINAL_KAPPAS.items()
    ]
