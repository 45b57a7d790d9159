"""The record of how the input was read, which the report prints."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from reportgen.said import Said

Progress = Callable[[str], None]


def silent(_: str) -> None:
    """Progress that nobody watches."""


@dataclass
class Log:
    """Notes reach the report, so they name columns and labels but never quote a row or an id."""

    progress: Progress = silent
    notes: list[Said] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    # Of those, the rows that the user asked to leave out.
    ignored: int = 0
    # A column of ids that no option names, and how many rows repeat one.
    repeated_ids: dict[str, int] = field(default_factory=dict)
    # How many columns a scan could have searched.
    unused_columns: int = 0
    # For the line under the title: what was read for each role.
    reading: dict[str, list[str]] = field(default_factory=dict)
    # The options that a reader had a use for.
    applied: set[str] = field(default_factory=set)
    # For the terminal alone, so these may quote the input.
    hints: list[str] = field(default_factory=list)
    # Free text in an option, and what stands for it in the results.
    concealed: dict[str, str] = field(default_factory=dict)

    def note(self, sentence_id: str, /, **facts: Any) -> None:
        """`sentence_id` names a macro in `templates/wording/reading.j2`."""
        if (note := Said(sentence_id, facts)) not in self.notes:
            self.notes.append(note)

    def show(self, role: str, source: str) -> None:
        if source not in self.reading.setdefault(role, []):
            self.reading[role].append(source)

    def reading_line(self) -> dict[str, str]:
        first = [role for role in ("truth", "predictions", "score", "scores", "confidence") if role in self.reading]
        return {role: ", ".join(self.reading[role]) for role in dict.fromkeys([*first, *self.reading])}

    def decoded(self, file: str, codec: str) -> None:
        self.show("encoding", codec.replace("cp125", "Windows-125"))
        self.note("decoded", file=file, codec=codec)

    def leave_out(self, reason: str, rows: float) -> None:
        if rows:
            self.left_out[reason] += round(rows)
