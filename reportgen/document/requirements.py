"""May it ship?"""

from reportgen.document.blocks import Block, Cell, Table
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.release import places_needed, weakest_figure
from reportgen.results import Requirement
from reportgen.text import label, strong
from reportgen.wording.numbers import difference, interval, value
from reportgen.wording.sentences import Sentences


def requirement_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    rules = d.results.requirements
    if not rules:
        return []
    has_unjudged = any(rule.by for rule in rules) and any(group.too_small for group in d.model.groups)
    caption = say.caption(d.results.settings.strict, has_unjudged)
    if any(rule.other for rule in rules):
        caption += f" {say.of_gaps()}"
    return [
        Table(caption, ["Requirement", "Status", "Figure", "Value"], [_row(d, say, r) for r in rules], prose=(1, 2))
    ]


def _row(d: Diagnosis, say: Sentences, rule: Requirement) -> list[Cell]:
    figure, is_of_many = weakest_figure(d, rule), rule.checked > 1
    status = say.not_met() if not rule.met else say.met() if rule.certain else say.uncertain(d.results.settings.strict)
    size, limits = value(figure), interval(figure) or rule.weakest.reason or ""
    details = [say.both_ends(figure, rule) if rule.ends else "", say.weakest_of(rule.checked) if is_of_many else ""]
    if rule.ends:
        size, limits = difference(figure, rule.kind == "change", places_needed(d, rule))
    if rule.kind == "change" and rule.weakest.low is not None:
        limits = say.of_change(limits, rule.paired)
    why = [say.failures(rule.failed, rule.checked) if is_of_many and rule.failed else "", say.why_in_doubt(rule)]
    return [
        Cell(label(rule.rule)),
        Cell(strong(status), "; ".join(filter(None, why))),
        Cell(say.required(figure, rule), "; ".join(filter(None, details))),
        Cell(size, limits),
    ]
