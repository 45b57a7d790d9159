"""The commands."""

import json
import sys
from pathlib import Path
from typing import Any

import click

import reportgen
from reportgen.cli.console import FAILED_CHECK, checked_outputs, plain_errors, print_written, progress_line, run
from reportgen.cli.parameters import (
    OnceCommand,
    SectionedCommand,
    audit_options,
    config_option,
    force_option,
    given,
    output_option,
)
from reportgen.files import plain_name
from reportgen.options import LIST_OPTIONS, READING_OPTIONS, SCENARIO_OPTIONS

MOST_DIFFERENCES = 20


class Commands(click.Group):
    command_class = OnceCommand

    def main(self, *args: Any, **settings: Any) -> Any:
        settings["windows_expand_args"] = False
        return super().main(*args, **settings)

    def make_context(self, *args: Any, **settings: Any) -> click.Context:
        with plain_errors():
            return super().make_context(*args, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        with plain_errors():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(reportgen.__version__, prog_name="reportgen")
def main() -> None:
    """Turn a classifier's predictions into an audit report.

    \b
    Examples:
      reportgen audit predictions.csv -o report.html -o results.json
      reportgen card results.json README.md
      reportgen email results.json --from me@example.org --to reviewer@example.org -o draft.eml

    Exit status: 0 done; 1 a requirement, --check or verify failed; 2 bad input; 3 a write or a send failed.
    """


def _default_output(file: str, kind: str = "report") -> str:
    stem = "predictions" if file == "-" else plain_name(Path(file).absolute()).stem
    return f"{stem or 'predictions'}.{kind}.html"


@main.command(cls=SectionedCommand)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@output_option
@force_option
@config_option
@audit_options()
def audit(files: tuple[str, ...], outputs: tuple[str, ...], force: bool, **options: Any) -> None:
    """Audit the predictions in a file, in shards, or on standard input (-).

    \b
    Examples:
      reportgen audit predictions.csv
      reportgen audit test.parquet --true label --pred guess -o audit.html -o audit.ipynb
      reportgen audit guesses.csv --truth-file gold.csv --id id
      reportgen audit test.csv --score risk --by sex --require "recall>=0.9"
    """
    run(
        lambda progress: reportgen.audit(files, progress=progress, **given(options)),
        outputs or [_default_output(files[0])],
        force,
    )


@main.command(cls=SectionedCommand)
@click.argument("files", nargs=-1, required=True, metavar="OLD NEW...")
@output_option
@force_option
@config_option
@audit_options()
def compare(files: tuple[str, ...], outputs: tuple[str, ...], force: bool, **options: Any) -> None:
    """Compare models, one to a file. The last is the one audited.

    \b
    Example:
      reportgen compare old.csv new.csv --truth-file gold.csv --id id
    """
    run(
        lambda progress: reportgen.compare(files, progress=progress, **given(options)),
        outputs or ["comparison.report.html"],
        force,
    )


@main.command(cls=SectionedCommand)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("-o", "--output", "outputs", multiple=True, metavar="OUT", help="A file to write: .html or .csv.")
@audit_options(declared=LIST_OPTIONS)
@force_option
@config_option
@audit_options(READING_OPTIONS)
def errors(files: tuple[str, ...], outputs: tuple[str, ...], force: bool, **options: Any) -> None:
    """List the wrong rows, likeliest label error first.

    Unlike a report, the output holds rows of the data.

    \b
    Examples:
      reportgen errors predictions.csv --show text
      reportgen errors test.parquet --show image_path --top 200 -o errors.html -o errors.csv
    """
    from reportgen.cli.errors import list_errors

    list_errors(files, outputs or [_default_output(files[0], "errors")], force, given(options))


@main.command()
@click.option("--prevalence", type=float, required=True, help="Share of people who are positive, such as 0.01.")
@click.option("--recall", type=float, required=True, help="Share of those whom the test finds.")
@click.option("--specificity", type=float, help="Share of the others whom it clears.")
@click.option("--precision", type=float, help="Share of its alarms that are real, in place of --specificity.")
@click.option("--population", type=int, help="Round the counts to this many whole people.")
@click.option("--negative", metavar="LABEL", help="The name of the other class.")
@output_option
@force_option
@audit_options(SCENARIO_OPTIONS)
def scenario(outputs: tuple[str, ...], force: bool, **options: Any) -> None:
    """Report on assumed rates, with no data.

    \b
    Example:
      reportgen scenario --prevalence 0.01 --recall 0.5 --specificity 0.999 --population 10000
    """
    run(lambda _: reportgen.scenario(**given(options)), outputs or ["scenario.report.html"], force)


@main.command()
@click.argument("results")
@output_option
@force_option
@audit_options(["templates"])
def render(results: str, outputs: tuple[str, ...], force: bool, templates: str | None) -> None:
    """Write saved results in other formats.

    \b
    Example:
      reportgen render results.json -o report.pdf -o report.md
    """
    run(
        lambda _: reportgen.load(results, templates=templates),
        outputs or [_default_output(results)],
        force,
        gate=False,
    )


@main.command()
@click.argument("results")
@audit_options(["templates"])
def summary(results: str, templates: str | None) -> None:
    """Print a short report as Markdown without images, for a CI job.

    \b
    Example:
      reportgen summary results.json >> "$GITHUB_STEP_SUMMARY"
    """
    from reportgen.document.build import summary_document
    from reportgen.render.markdown import render_markdown

    outputs, name = reportgen.load(results, templates=templates).outputs, Path("summary.md")
    # As bytes, since the page is read as UTF-8 whatever the terminal's encoding.
    click.echo(render_markdown(summary_document(outputs.results, outputs.house), name, outputs.house)[name])


@main.command()
@click.argument("results")
@click.argument("card_file", metavar="CARD")
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if the card is stale.")
@click.option("--dataset", metavar="TEXT", help="The data set's name or Hub id, if not the audit's.")
@click.option("--split", metavar="TEXT", help="The data set's split, such as test.")
@click.option("--task", metavar="ID", help="The Hub's task id, such as text-classification.")
@click.option("--dataset-config", metavar="TEXT", help="The data set's configuration, such as a language.")
@click.option("--dataset-revision", metavar="TEXT", help="The data set's commit or version.")
@click.option("--force", is_flag=True, help="Replace the heatmap's file even if someone else wrote it.")
@audit_options(["templates"])
def card(results: str, card_file: str, templates: str | None, **options: Any) -> None:
    """Insert or update the Evaluation section of a model card.

    \b
    Example:
      reportgen card results.json README.md --dataset imdb --split test --task text-classification
    """
    stale = reportgen.load(results, templates=templates).card(card_file, **options)
    if not stale:
        click.echo(f"{click.format_filename(card_file)} is up to date.")
    elif options["check"]:
        click.echo(
            f"Stale: {', '.join(map(click.format_filename, stale))}. Update it with reportgen card, "
            "and the options that it was made with."
        )
        sys.exit(FAILED_CHECK)
    else:
        print_written(stale)


@main.command()
@click.argument("results")
@click.option("--from", "sender", metavar="ADDRESS", help="The sender.")
@click.option("--to", multiple=True, metavar="ADDRESS", help="A recipient. Repeat for several.")
@click.option("--cc", multiple=True, metavar="ADDRESS", help="A recipient of a copy.")
@click.option("--bcc", multiple=True, metavar="ADDRESS", help="A recipient whom the others do not see.")
@click.option("--subject", metavar="TEXT", help="A subject, in place of the verdict.")
@click.option("--note", metavar="TEXT", help="Your own words, above the verdict.")
@click.option("--attach", multiple=True, metavar="FORMAT", help="pdf, html, ipynb, json or none. [default: pdf]")
@click.option("-o", "--output", "path", metavar="DRAFT.eml", help="Where to write the draft.")
@click.option("--send", is_flag=True, help="Send it. Without this, nothing leaves the machine.")
@click.option("--smtp", metavar="HOST[:PORT]", help="The mail server, if not in REPORTGEN_SMTP.")
@click.option("--smtp-user", metavar="NAME", help="Log in, with REPORTGEN_SMTP_PASSWORD or a password you type.")
@click.option("--tls", metavar="starttls|implicit|none", help="[default: implicit on port 465, else starttls]")
@click.option("--ca-file", metavar="FILE", help="Trust this certificate authority.")
@click.option("--timeout", type=float, metavar="SECONDS", help="How long to wait for the server. [default: 30]")
@force_option
@audit_options(["templates"])
def email(results: str, templates: str | None, **options: Any) -> None:
    """Draft or send the audit as an email.

    \b
    Examples:
      reportgen email results.json --from me@example.org --to reviewer@example.org -o draft.eml
      reportgen email results.json --from me@example.org --to reviewer@example.org \\
        --send --smtp mail.example.org --smtp-user me
    """
    draft = reportgen.load(results, templates=templates).email(**given(options))
    print_written([draft] if draft else [])
    click.echo("Sent." if options["send"] else "Nothing was sent: open the draft in your mail program, or add --send.")


@main.command()
@click.argument("results")
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("-o", "--output", "outputs", multiple=True, metavar="OUT", help="Write the report afresh from the data.")
@force_option
@audit_options(["templates"])
def verify(results: str, files: tuple[str, ...], outputs: tuple[str, ...], force: bool, templates: str | None) -> None:
    """Repeat an audit on its inputs, and name whatever differs.

    \b
    Example:
      reportgen verify results.json predictions.csv -o checked.html
    """
    with progress_line() as progress:
        checked_outputs(outputs, force)
        progress("Repeating the audit")
        found = reportgen.load(results, templates=templates).verify(*files, output=outputs, force=force)
    rest = [f"… and {len(found) - MOST_DIFFERENCES:,} more."] if len(found) > MOST_DIFFERENCES else []
    if found:
        click.echo("\n".join(["Not verified.", *found[:MOST_DIFFERENCES], *rest]))
    else:
        click.echo(f"Verified: {'the input is the same, and ' * bool(files)}every figure was reproduced.")
        click.echo(f"Not compared: {'; '.join(found.not_compared)}.")
    for remark in found.remarks:
        click.echo(remark)
    print_written(found.written)
    if found:
        sys.exit(FAILED_CHECK)


@main.command()
def schema() -> None:
    """Print the JSON Schema of the results."""
    from reportgen.results import json_schema

    click.echo(json.dumps(json_schema(), indent=1))
