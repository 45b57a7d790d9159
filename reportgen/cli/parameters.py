"""The options of an audit as Click parameters, made from their one declaration."""

import os
import sys
from collections.abc import Callable, Collection, Mapping
from glob import glob
from typing import Any, TypeVar

import click

from reportgen.exceptions import InputError
from reportgen.keywords import Option
from reportgen.options import FILE_OPTIONS, OPTIONS, flag_name

Command = TypeVar("Command", bound=Callable[..., Any])

# Each heading stands above the option that it names here.
HEADINGS = {
    "true": "Reading the input",
    "score": "Scores",
    "positive": "Classes",
    "weight": "Weights and groups",
    "require": "Requirements and figures",
    "title": "The report",
}
_PATHS = {"files", "results", "card_file", "outputs", "path", "config", "ca_file", *FILE_OPTIONS}


class OnceCommand(click.Command):
    """Click keeps the last of an option that is given twice. Its user meant one of them, and we cannot tell which."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        *_, typed = self.make_parser(ctx).parse_args(list(args))
        for option in typed:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag) and typed.count(option) > 1:
                raise InputError(f"{option.opts[-1]} is given twice, but takes one value. Keep one.")
        rest = super().parse_args(ctx, args)
        for name in _PATHS & ctx.params.keys() if sys.platform == "win32" else ():
            ctx.params[name] = _expanded(ctx.params[name])
        return rest


def _expanded(value: Any) -> Any:
    """Windows' shells leave ~ and wildcards to the program. They apply to paths, and never to a label."""
    if isinstance(value, tuple):
        matches = (sorted(glob(path, recursive=True)) or [path] for path in map(_expanded, value))  # noqa: PTH207
        return tuple(path for paths in matches for path in paths)
    return os.path.expanduser(os.path.expandvars(value)) if value else value  # noqa: PTH111


class SectionedCommand(OnceCommand):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        current = "Options"
        for parameter in self.get_params(ctx):
            current = HEADINGS.get(parameter.name or "", current)
            if record := parameter.get_help_record(ctx):
                sections.setdefault("Options" if parameter.name == "help" else current, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def audit_options(
    only: Collection[str] | None = None, declared: Mapping[str, Option] = OPTIONS
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name, spec in reversed([own for own in declared.items() if only is None or own[0] in only]):
            help_text = spec.help + (f" [default: {spec.default}]" if spec.default else "")
            kind = (
                {"is_flag": True}
                if spec.default is False
                else {"metavar": spec.metavar, "multiple": spec.default == ()}
            )
            command = click.option(flag_name(name), help=help_text, **kind)(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, so that the rest can come from a --config file."""
    return {name: value for name, value in options.items() if value is not None and value is not False and value != ()}


output_option = click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="OUT",
    help="A file to write: .html, .ipynb, .md, .pdf, .eml or .json. Repeat for several; '-' prints the JSON.",
)
force_option = click.option("--force", is_flag=True, help="Replace a file even if someone else wrote or edited it.")
config_option = click.option("--config", metavar="FILE", help="A TOML file of these options.")
