"""What changed since the baseline. Its intervals are unpaired, so the lack of a clear fall is never an all-clear."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.metrics.catalog import UNDIRECTED, Metric
from reportgen.results import Baseline, Move
from reportgen.said import Said, said


class Moved(NamedTuple):
    """`loss` is how much worse the figure got, and negative for a gain."""

    before: Measured
    after: Measured
    change: Measured
    by: dict[str, str] | None
    is_clear: bool
    loss: float


def compared_metric(d: Diagnosis, metric_id: str, left_out: list[str]) -> Metric:
    """An average over fewer classes is not the figure that the rest of the report gives, so it has another name."""
    metric = d.task.metric(metric_id)
    return _over_shared(metric, d.task.nouns) if left_out else metric


@cache
def _over_shared(metric: Metric, nouns: str) -> Metric:
    """Cached, since metrics are equal only if they are one object."""
    return replace(metric, name=f"{metric.name} over the shared {nouns}")


def moved(d: Diagnosis, move: Move) -> Moved:
    metric = compared_metric(d, move.metric, move.left_out)
    label = move.label or d.class_of(move.metric)
    before, after, change = (Measured(metric, own, label) for own in (move.before, move.after, move.difference))
    loss = 0.0 if metric in UNDIRECTED else move.difference.or_zero * (-1 if metric.higher_is_better else 1)
    return Moved(before, after, change, move.by, move.is_clear, loss)


def is_overall(d: Diagnosis, move: Move) -> bool:
    """Whether it is among the figures of the first screen, or another that is of no class or group."""
    is_shown = move.label == d.results.positive and move.metric in (*d.task.headline, d.judge_id)
    return not move.by and (move.label is None or is_shown)


def leading(d: Diagnosis, baseline: Baseline) -> Moved | None:
    """The change in the figure that the model is judged by, or else in accuracy."""
    overall = {own.metric: own for own in baseline.changes if is_overall(d, own) and own.difference.value is not None}
    return next((moved(d, overall[name]) for name in (d.judge_id, "accuracy") if name in overall), None)


def losses(d: Diagnosis, baseline: Baseline) -> tuple[list[Moved], list[Moved]]:
    """The clear losses, and the notable ones that are unproven. The overall ones come first, then the largest."""
    every = [(not is_overall(d, move), moved(d, move)) for move in baseline.changes if move.difference.value]
    lost = [(is_part, own) for is_part, own in every if own.loss > 0]
    lost.sort(key=lambda own: (1, -own[1].loss) if own[0] else (0, own[1].after.metric.id != d.judge_id))
    notable = [own for is_part, own in lost if not is_part and thresholds.reaches(own.loss, thresholds.NOTABLE_FALL)]
    return [own for _, own in lost if own.is_clear], [own for own in notable if not own.is_clear]


def is_comparable(d: Diagnosis, baseline: Baseline) -> bool:
    return not d.is_unusable and baseline.weighted == d.results.weighted


def is_unchanged(baseline: Baseline) -> bool:
    return all(move.before.value == move.after.value or move.difference.value == 0 for move in baseline.changes)


def _way(kind: str, **facts: object) -> Said:
    return Said(kind, facts)


def differences(d: Diagnosis, baseline: Baseline) -> list[Said]:
    """How the two test sets are known to differ. Equal counts do not prove that the rows are the same."""
    then, now, ways = baseline.classes, d.true_classes, []
    if baseline.n != d.results.n:
        ways.append(_way("rows", before=baseline.n, after=d.results.n))
    if new := [name for name in now if name not in then]:
        ways.append(_way("new", names=new))
    if gone := [*(name for name in then if name not in now), *baseline.other_classes]:
        ways.append(_way("gone", names=gone))
    if baseline.gone_groups:
        fewest = min(map(len, baseline.gone_groups))
        ways.append(_way("gone_groups", groups=[by for by in baseline.gone_groups if len(by) == fewest]))
    shared = [name for name in now if name in then]
    if resized := [name for name in shared if not math.isclose(then[name][0], now[name].rows)]:
        name = max(resized, key=lambda name: abs(then[name][0] / baseline.n - now[name].rows / d.results.n))
        ways.append(_way("class", name=name, before=then[name][0], after=now[name].rows))
    if baseline.weighted != d.results.weighted:
        ways.append(_way("weighted", is_now=d.results.weighted))
    elif baseline.weighted and not ways:
        # Weights on another scale are the same weights.
        ratios = [now[name].support / then[name][1] for name in shared]
        if not all(math.isclose(ratio, ratios[0], rel_tol=thresholds.SAME_WEIGHTS) for ratio in ratios):
            ways.append(_way("weights"))
    sizes = {frozenset(group.by.items()): group.n for group in d.model.groups}
    regrouped = [(by, n, after) for by, n in baseline.groups if (after := sizes[frozenset(by.items())]) != n]
    if regrouped and not ways:
        ways.append(_way("group", by=regrouped[0][0], before=regrouped[0][1], after=regrouped[0][2]))
    return ways


def conclusion(d: Diagnosis, baseline: Baseline) -> Iterator[Said]:
    """Macros of `wording/phrases`, since the verdict and the section both open with them."""
    lead = leading(d, baseline)
    if not lead or not is_comparable(d, baseline):
        yield said("no_conclusion_since", is_of_weights=baseline.weighted != d.results.weighted)
    elif is_unchanged(baseline):
        yield said("nothing_changed")
    else:
        yield said("lead_since", lead=lead, has_moved=bool(lead.change.estimate.value))
        clear, ways = [own for own in losses(d, baseline)[0] if own != lead], differences(d, baseline)
        if lead.is_clear:
            yield said("clear_since", is_worse=lead.loss > 0, on_other_data=bool(ways))
        if clear and not (lead.is_clear and lead.loss > 0):
            yield said("others_fell", worst=_gravest(clear), more=len(clear) - 1)
        elif not lead.is_clear and d.sampled:
            yield said("unclear_since", may_be_same_rows=not ways)


def _gravest(lost: list[Moved]) -> Moved:
    return max(lost, key=lambda own: own.loss)


def baseline_sentences(d: Diagnosis, headline: list[Said]) -> list[Said]:
    if not (baseline := d.results.baseline):
        return []
    if headline[0].id == "headline_worse_since" and headline[0].facts["lead"] == leading(d, baseline):
        return [said("change_since", lead=headline[0].facts["lead"])]
    return list(conclusion(d, baseline))


def baseline_headline(d: Diagnosis, wording: str = "headline_worse_since") -> Said | None:
    """A clear loss in the leading figure, or else the collapse of a class or a group."""
    if not (baseline := d.results.baseline) or not is_comparable(d, baseline):
        return None
    lead = leading(d, baseline)
    if not lead or not lead.is_clear or not thresholds.reaches(lead.loss, thresholds.NOTABLE_FALL):
        parts = [
            own for own in losses(d, baseline)[0] if (own.by or own.after.label) and own.after.metric.range[1] == 1
        ]
        if not parts or not thresholds.reaches((lead := _gravest(parts)).loss, thresholds.FAR_FALL):
            return None
    return said(wording, lead=lead, on_other_data=bool(differences(d, baseline)))


def since_baseline(d: Diagnosis) -> Findings:
    if not (baseline := d.results.baseline):
        return
    ways = differences(d, baseline)
    if is_comparable(d, baseline):
        clear, unproven = losses(d, baseline)
        if clear:
            is_grave = baseline_headline(d) is not None and not ways
            yield found("worse-than-baseline", "critical" if is_grave else "warning", lost=clear)
        # On other rows the interval is right, so a fall within it may well be chance.
        elif unproven and not ways:
            yield found("may-be-worse-than-baseline", "warning", lost=unproven)
    if ways:
        yield found("test-sets-differ", "warning", ways=ways)
    if left_out := [name for move in baseline.changes if not move.by for name in move.left_out]:
        yield found("averages-of-shared-classes", "note", names=list(dict.fromkeys(left_out)))


RULES: list[Rule] = [since_baseline]
