"""May it ship?"""

from reportgen.document.blocks import Block, Cell, Table
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.release import weakest_subject
from reportgen.text import label, strong


def requirement_blocks(d: Diagnosis) -> list[Block]:
    rows = []
    for rule in d.results.requirements:
        status = "not met" if not rule.met else "met" if rule.certain else "met but uncertain"
        among = f"{rule.failed:,} of {rule.checked:,} fail" if rule.checked > 1 and rule.failed else ""
        subject = weakest_subject(d, rule)
        rows.append(
            [
                Cell(label(rule.rule)),
                Cell(strong(status), among),
                Cell(subject, f"the weakest of {rule.checked:,}" * (rule.checked > 1)),
                Cell(
                    d.say.value(rule.metric, rule.weakest),
                    d.say.interval(rule.metric, rule.weakest) or rule.weakest.reason or "",
                ),
            ]
        )
    caption = f"A requirement is uncertain when the value meets it but part of its {d.say.interval_name} does not."
    caption += " In this audit that counts as a failure." * d.results.settings.strict
    if any(rule.by for rule in d.results.requirements) and any(group.too_small for group in d.model.groups):
        caption += " A group too small to judge can make a rule for every group uncertain, but cannot fail it."
    return [Table(caption, ["Requirement", "Status", "Figure", "Value"], rows, prose=(1, 2))] if rows else []
