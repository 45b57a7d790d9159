"""What an audit needs, beyond its saved options, to be repeated to the letter."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct


class Replay(Struct, frozen=True):
    """`truth_files` and `notes` stand in for the options that name files. `names` are those that the files had."""

    truth_files: Sequence[Path] = ()
    names: Mapping[Path, str] = {}
    notes: str | None = None
    # Both are off for the results of 0.1.0. That release kept stray answers and tiny groups, made no score of a
    # confidence, and let idle options pass.
    is_guarded: bool = True
    checks_options: bool = True
    # In place of the option: the baseline's file or, without that, what the results kept of it.
    baseline: Any = None


FIRST_RUN = Replay()
