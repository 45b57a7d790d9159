"""What `reportgen errors` does and prints."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from reportgen.cli.console import print_written, progress_line
from reportgen.deliver.error_files import check_error_files, is_table, write_error_files
from reportgen.listing.wrong_rows import find_wrong_rows
from reportgen.render.errors_page import MOST_ROWS, reading_line, summary
from reportgen.text import plain
from reportgen.wording.sentences import Sentences


def list_errors(files: Sequence[str], outputs: Sequence[str], force: bool, options: Mapping[str, Any]) -> None:
    paths, say = list(map(Path, outputs)), Sentences("errors")
    with progress_line() as progress:
        check_error_files(paths, list(map(Path, files)), force)
        found = find_wrong_rows(files, None, options, progress)
        progress("Writing the rows")
        write_error_files(found, paths, force)
    listed = found.listed.height if any(map(is_table, paths)) else min(found.listed.height, MOST_ROWS)
    click.echo(reading_line(found))
    click.echo(plain(" ".join(summary(found, listed))))
    for reason, count in found.log.left_out.items():
        click.echo(plain(say.not_counted(count, reason)))
    print_written(paths)
    if found.wrong:
        click.echo(f"{say.holds_rows('output')} {say.share_with_care()}")
    for hint in found.log.hints:
        click.echo(hint, err=True)
