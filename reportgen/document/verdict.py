"""The first screen: can the model be trusted, where does it fail, and how sure is that."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.document.blocks import Block, Callout, Paragraph, Table
from reportgen.document.tables import metric_table
from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.groups import telling_gaps
from reportgen.findings.phrases import be, class_name
from reportgen.findings.thresholds import reaches
from reportgen.rounding import counted, percent, points_apart
from reportgen.text import capital, label, labels, listing, with_labels

_LEAK = "If a perfect score is a surprise, check that the truth did not leak into the predictions."


class Verdict(NamedTuple):
    """`headline` fits a subject line. The sentences give its evidence; `further` ones answer other questions."""

    headline: str
    sentences: list[str]
    further: Sequence[str] = ()


def verdict(d: Diagnosis) -> Verdict:
    headline, sentences, _ = _of_label_sets(d) if d.multilabel else _of_classes(d)
    if d.results.unmet:
        headline = f"Fails {counted(len(d.results.unmet), 'requirement')}. {headline}"
    return Verdict(headline, sentences, list(filter(None, [_comparison(d), _groups(d), _requirements(d)])))


def _of_classes(d: Diagnosis) -> Verdict:
    say, (name, entry) = d.say, d.focus
    accuracy, sure_accuracy = say.value("accuracy", d.accuracy), say.sure("accuracy", d.accuracy)
    baseline = percent(d.baseline)
    if d.one_class:
        return Verdict(
            "Only one class is present, so the model cannot be judged",
            [
                f"Every row is truly {class_name(name)}, so this data cannot show whether the model tells classes "
                "apart.",
                f"It {say.finds(name, entry)} {say.aside('recall', entry.metrics['recall'])}. "
                "Quote that as the recall of this class, and nothing else.",
            ],
        )
    if d.inverted:
        return Verdict(
            f"Accuracy is {accuracy}: the predictions look inverted",
            [
                f"Accuracy is {sure_accuracy}, where {d.always_majority} would score {baseline}.",
                f"Swapping the two predicted labels would give {percent(d.swapped_accuracy)}. "
                "Quote nothing until the cause is found.",
            ],
        )
    if d.perfect:
        luck = (
            f"A sample this size still leaves room for a true accuracy as low as {percent(d.accuracy.at_least)} "
            f"({say.interval_name})."
        )
        return Verdict(
            f"No errors in {say.rows(d.results.n) if not d.results.weighted else counted(d.results.n, 'row')}",
            [
                f"Every prediction is right, so accuracy is 100% and every F1 is 1; {d.always_majority} would score "
                f"{baseline}.",
                *(
                    [
                        luck,
                        _LEAK,
                    ]
                    if say.sampled
                    else []
                ),
            ],
        )
    against = f"Accuracy is {sure_accuracy}, against {baseline} for {d.always_majority}."
    if d.misleads and d.beats_baseline and d.baseline >= 1 - 2 * thresholds.RARE_CLASS:
        against = f"Accuracy is {sure_accuracy}, but {d.always_majority} would score {baseline}."
    return Verdict(_headline(d), [against, _weakness(d), _advice(d)])


def _headline(d: Diagnosis) -> str:
    say, (name, entry) = d.say, d.focus
    accuracy, lead = f"Accuracy is {say.value('accuracy', d.accuracy)}", say.value(d.lead_id, d.lead)
    if not d.beats_baseline and not d.shows_skill:
        return f"{accuracy}, no better than {d.always_majority}"
    if d.too_few_rows:
        return f"{accuracy}, but there is too little data to judge"
    if d.misleads and len(d.classes) == 2 and entry.fn >= entry.fp:
        return f"{accuracy}, but the model {say.misses(name, entry)}"
    if d.misleads and len(d.classes) == 2 and entry.tp:
        return f"{accuracy}, but only {say.right_predictions(name, entry).replace('its', 'the', 1)}"
    if d.misleads:
        return f"{accuracy}, but {d.lead_name} is only {lead}"
    if d.understates:
        return f"{accuracy}, below the {d.lead_name} of {lead}"
    agrees = abs(d.gap) < thresholds.DISAGREEMENT and not _effects_cancel(d)
    both = f"{accuracy} and {d.lead_name} {'agrees at' if agrees else 'is'} {lead}"
    weak = len(d.weak_classes)
    return f"{both}, but {counted(weak, 'class lags', 'classes lag')} far behind" if weak else both


def _effects_cancel(d: Diagnosis) -> bool:
    """Whether class sizes open a gap that precision then closes."""
    size_effect = abs(d.accuracy.or_zero - d.metrics["balanced_accuracy"].or_zero)
    return d.lead_id == "macro_f1" and reaches(size_effect, 2 * thresholds.DISAGREEMENT)


def _advice(d: Diagnosis) -> str:
    """Which figure to quote."""
    name, sure = capital(d.lead_name), d.say.sure(d.lead_id, d.lead)
    if d.too_few_rows:
        return f"{name} is {sure}. With intervals this wide, quote no figure without its interval."
    if d.misleads:
        return f"Judge it by {d.lead_name}, {sure}, not by accuracy."
    if not d.beats_baseline and not d.shows_skill:
        return f"{name} is {sure}; quote neither figure without its no-skill score."
    if d.understates:
        return f"{name}, {sure}, is the kinder figure here, so quote accuracy beside it."
    if reaches(d.gap, thresholds.DISAGREEMENT):
        return f"{name} is {sure}, but it also counts classes that are never true, so quote accuracy."
    apart = points_apart(d.accuracy.or_zero, d.lead.or_zero)
    close = f"{apart} points {'below' if d.gap > 0 else 'above'} accuracy" if float(apart) else "level with accuracy"
    if _effects_cancel(d):
        return f"{name} is {sure}, {close} only because two large effects cancel, so quote each class's figures."
    if d.weak_classes or d.never_predicted:
        return f"{name} is {sure}, {close}. Quote either, but name the weak classes too."
    return f"{name} is {sure}, {close}, so either is fair to quote."


def _weakness(d: Diagnosis) -> str:
    """The focus class's commoner kind of error first, with its interval."""
    say, (name, entry) = d.say, d.focus
    recall, precision = (say.aside(metric, entry.metrics[metric]) for metric in ("recall", "precision"))
    if d.constant_answer and d.constant_answer != name:
        return (
            f"The model answers {class_name(d.constant_answer)} every time, so it {say.misses(name, entry)} {recall}."
        )
    opening = "The model"
    if d.lead_id != "f1":
        among = "" if name == d.weakest_first[0] else "Among the classes with enough rows to tell, "
        opening = f"{among}F1 is lowest for {class_name(name)}: the model"
    if not entry.predicted:
        return f"{opening} never predicts {class_name(name)}, so it {say.misses(name, entry)} {recall}."
    if entry.fn >= entry.fp and entry.fn:
        return f"{opening} {say.misses(name, entry)} {recall}, and {say.right_predictions(name, entry)}."
    joint = "but only" if entry.fp and entry.tp else "and"
    return f"{opening} {say.finds(name, entry)}, {joint} {say.right_predictions(name, entry)} {precision}."


def _of_label_sets(d: Diagnosis) -> Verdict:
    say = d.say
    interval = f" ({say.interval_name} {say.interval('accuracy', d.accuracy)})" * say.sampled
    exact = f"The whole set of labels is right in {say.value('accuracy', d.accuracy)} of {say.everything}{interval}."
    if d.perfect:
        return Verdict(
            f"No errors in {counted(d.results.n, 'row')}",
            [
                exact,
                _LEAK,
            ],
        )
    return Verdict(
        f"Macro F1 is {say.value('macro_f1', d.lead)} over {counted(len(d.classes), 'label')}, and exact match is "
        f"{say.value('accuracy', d.accuracy)}",
        [
            f"Label by label the model is {percent(d.label_accuracy)} accurate, where predicting no label at all "
            f"would score {percent(d.share_of_absent_labels)}.",
            exact,
            *([_weakness(d)] if d.true_classes and d.focus[1].fn + d.focus[1].fp else []),
            f"Judge it by macro F1, {say.sure('macro_f1', d.lead)}, which gives no credit for absent labels.",
        ],
    )


def _comparison(d: Diagnosis) -> str:
    if len(d.comparisons) == 1:
        (only,) = d.comparisons
        change = f"{d.lead_name} changes by {d.say.sure_change(only.judged_by, only.metrics[only.judged_by])}"
        if only.verdict == "cannot tell":
            return (
                f"This much data cannot tell whether this model, {label(only.b)}, is better than {label(only.a)}: "
                f"{change}."
            )
        return f"This model, {label(only.b)}, is {only.verdict} than {label(only.a)}: {change}."
    wording = {"better": "better than", "worse": "worse than", "cannot tell": "too close to call against"}
    others = {outcome: [label(c.a) for c in d.comparisons if c.verdict == outcome] for outcome in wording}
    parts = [f"{wording[outcome]} {listing(names)}" for outcome, names in others.items() if names]
    return f"This model, {label(d.model.name)}, is {'; '.join(parts)}." if parts else ""


def _groups(d: Diagnosis) -> str:
    gaps = telling_gaps(d.model)
    columns = (labels(gap.highest) + " together" * (len(gap.highest) > 1) for gap in gaps)
    measure = "Results" if any(gap.id != "demographic_parity" for gap in gaps) else "Selection rates"
    return f"{measure} differ beyond chance by {' and by '.join(columns)}." if gaps else ""


def _requirements(d: Diagnosis) -> str:
    rules = d.results.requirements
    met = len(rules) - len(d.results.unmet)
    uncertain = (
        0
        if d.results.settings.strict or not d.results.sampling
        else sum(rule.met and not rule.certain for rule in rules)
    )
    if len(rules) == 1:
        return f"The requirement is {'met' if met else 'not met'}{', though it could fail on other data' * uncertain}."
    doubt = f", though {uncertain} could fail on other data" * bool(uncertain)
    count = f"{met} of the {len(rules)}" if met < len(rules) else "Both" if met == 2 else f"All {met}"
    return f"{count} requirements {be(met)} met{doubt}." if rules else ""


def verdict_paragraphs(d: Diagnosis) -> list[Paragraph]:
    found = verdict(d)
    return [Paragraph(" ".join(sentences), "lead") for sentences in (found.sentences, found.further) if sentences]


def headline_table(d: Diagnosis) -> Table:
    if d.one_class:
        return metric_table(d, "The only figure that one class supports.", ["accuracy"])
    if d.multilabel:
        ids = ["macro_f1", "micro_f1", "accuracy", "hamming_loss"]
    else:
        own = ["recall", "precision", "f1"] if d.results.positive is not None else []
        ids = ["accuracy", *own, *(["balanced_accuracy"] if d.positive is None else []), "macro_f1", "kappa"]
    ids += [name for name in ("kappa_quadratic", "roc_auc") if name in d.metrics]
    return metric_table(
        d,
        "Headline figures, beside what a model with no skill would score. "
        "Best is 1 or 100%, unless a row says otherwise.",
        ids,
    )


def finding_callouts(d: Diagnosis) -> list[Block]:
    return [
        Callout(finding.severity, with_labels(finding.text, finding.label_positions)) for finding in d.results.findings
    ]


def verdict_blocks(d: Diagnosis) -> list[Block]:
    return [*verdict_paragraphs(d), *finding_callouts(d), headline_table(d)]
