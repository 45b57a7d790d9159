"""The shape of a rule: it reads a diagnosis and yields what it finds, as ids and facts."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import Severity
from reportgen.said import Said


class Found(NamedTuple):
    id: str
    severity: Severity
    said: Said


Findings = Iterator[Found]
Rule = Callable[[Diagnosis], Findings]


def found(finding_id: str, severity: Severity, wording: str | None = None, /, **facts: Any) -> Found:
    """`wording` names the macro in `templates/wording/findings/`, where that is not the id with `_` for `-`."""
    return Found(finding_id, severity, Said(wording or finding_id, facts))
