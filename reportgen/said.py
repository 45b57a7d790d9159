"""What a rule concludes, before it is put into words."""

from typing import Any, NamedTuple


class Said(NamedTuple):
    """`id` names a macro in `templates/wording/`, and `facts` are its arguments."""

    id: str
    facts: dict[str, Any]


def said(sentence_id: str, /, **facts: Any) -> Said:
    return Said(sentence_id, facts)
