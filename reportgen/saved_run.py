"""Opening the results that --baseline names."""

import hashlib
from pathlib import Path

from reportgen.exceptions import InputError
from reportgen.files import read_text, sha256
from reportgen.results import Results, SavedRun, from_json, to_json


def open_baseline(given: str | Path | Results) -> SavedRun:
    if isinstance(given, Results):
        saved = SavedRun(given, hashlib.sha256(to_json(given)).hexdigest())
    elif (path := Path(given)).exists():
        saved = SavedRun(from_json(read_text(path), path.name), sha256(path))
    else:
        # Going on without it would let a mistyped path pass every gate.
        raise InputError(
            f"There is no baseline at {path}. On a first run, make it: leave out --baseline and the change(…) rules, "
            "and save the results under that name with -o. Later runs need that file, so commit or cache it."
        )
    if saved.results.sampling is None:
        raise InputError(
            "The baseline is a scenario, whose counts are assumed. Give --baseline the results of an audit."
        )
    return saved
