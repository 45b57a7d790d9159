"""What the commands print: progress, warnings, errors and the summary."""

import codecs
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from reportgen.exceptions import INTERRUPTED, BaselineKept, DeliveryError, InputError

if TYPE_CHECKING:
    from reportgen.report import Report

FAILED_CHECK, BAD_INPUT, FAILED_DELIVERY = 1, 2, 3
_STAND_INS = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("“”", '"'),
    **{"·": "|", "…": "...", "≥": ">=", "≤": "<=", "≈": "~", "×": "x", "÷": "/", "±": "+/-", "→": "->"},
}
SECONDS_BEFORE_PROGRESS = 1.0


def _stop(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """For what the terminal's encoding lacks, as when Windows pipes in cp1252. A lost sign would change a figure."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(
        _STAND_INS.get(char) or char.encode("ascii", "backslashreplace").decode() for char in lacking
    ), error.end


@contextmanager
def plain_errors() -> Iterator[None]:
    """One message and an exit status in place of a traceback."""
    codecs.register_error("reportgen", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="reportgen")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
            yield
    except InputError as error:
        _stop(f"Error: {error}", BAD_INPUT)
    except DeliveryError as error:
        _stop(f"Error: {error}", FAILED_DELIVERY)
    except KeyboardInterrupt:
        _stop("Interrupted.", INTERRUPTED)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """On a terminal, a spinner with the current step appears once the work has taken a while."""
    step, done = ["Starting"], threading.Event()

    def show() -> None:
        if done.wait(SECONDS_BEFORE_PROGRESS):
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(step[0])) as status:
            while not done.wait(0.1):
                status.update(Text(step[0]))

    spinner = threading.Thread(target=show, daemon=True)
    if sys.stderr.isatty():
        spinner.start()
    try:
        yield lambda text: step.__setitem__(0, text)
    finally:
        done.set()
        if spinner.is_alive():
            spinner.join()


def checked_outputs(outputs: Sequence[str], force: bool) -> list[Path]:
    """Before any work, so that a long audit does not end in a refusal."""
    from reportgen.deliver.outputs import check_output
    from reportgen.deliver.ownership import refuse_others_files

    paths = [Path(output) for output in outputs if output != "-"]
    for path in paths:
        check_output(path)
    refuse_others_files(() if force else paths)
    return paths


def run(
    make_report: Callable[[Callable[[str], None]], "Report"], outputs: Sequence[str], force: bool, gate: bool = True
) -> None:
    """Make a report, write it, and print its summary. With `gate`, an unmet requirement sets the exit status."""
    with progress_line() as progress:
        paths = checked_outputs(outputs, force)
        report = make_report(progress)
        progress("Writing the report")
        # It is among the hints, which follow the summary.
        with warnings.catch_warnings(action="ignore", category=BaselineKept):
            written = report.save(*paths, force=force) if paths else []
    if "-" in outputs:
        from reportgen.results import to_json

        click.echo(to_json(report.results), nl=False)
    else:
        _print_summary(report)
        print_written(written)
    for hint in report.hints:
        click.echo(hint, err=True)
    if gate and not report.passed:
        sys.exit(FAILED_CHECK)


def _print_summary(report: "Report") -> None:
    from rich.console import Console

    from reportgen.document.build import terminal_document
    from reportgen.render.terminal import print_document

    console = Console(highlight=False)
    console.width = min(console.width, 100)
    print_document(terminal_document(report.results, report.outputs.house), console)


def print_written(paths: Sequence[Path]) -> None:
    for path in paths:
        click.echo(f"Wrote {click.format_filename(path)}")
