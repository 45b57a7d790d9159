"""The macros of `templates/wording/`. Each is compiled when first used, since a run says few of them."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from reportgen.exceptions import InputError
from reportgen.files import read_text
from reportgen.house import BUILT_IN, WORDING
from reportgen.said import Said
from reportgen.wording.filters import FILTERS, printed

# Every other file may call the macros of this one.
SHARED = "phrases"
_MACRO = re.compile(
    r"\{#.*?#\}|\{%[-+]?\s*macro\s+(?P<name>\w+)\s*\((?P<facts>[^)]*)\)\s*[-+]?%\}(?P<body>.*?)\{%[-+]?\s*endmacro\s*[-+]?%\}",
    re.DOTALL,
)
TEMPLATE_FAULTS = (
    jinja2.TemplateError,
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)
JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, finalize=printed, optimized=False)
JINJA.filters.update(FILTERS)


class Macro(NamedTuple):
    facts: tuple[str, ...]
    body: str


def _macros_in(sources: Iterable[str]) -> list[tuple[str, Macro]]:
    return [
        (found["name"], Macro(tuple(re.findall(r"\w+", found["facts"])), found["body"]))
        for source in sources
        for found in _MACRO.finditer(source.replace("\r\n", "\n"))
        if found["name"]
    ]


def files_of(templates: Path, file: str) -> list[Path]:
    """A file that grew long is a folder of the same name."""
    paths = [templates / WORDING / f"{file}.j2", *sorted((templates / WORDING / file).glob("[!.]*.j2"))]
    return [path for path in paths if path.is_file()]


@cache
def built_in_macros(file: str) -> dict[str, Macro]:
    return dict(_macros_in(path.read_text(encoding="utf-8") for path in files_of(BUILT_IN, file)))


def reworded_macros(house: Path, file: str) -> list[tuple[str, Macro]]:
    """Those that are not mere copies. They are read anew each time, since a house may be edited between reports."""
    return [
        own for own in _macros_in(map(read_text, files_of(house, file))) if own not in built_in_macros(file).items()
    ]


@lru_cache(maxsize=2000)
def _compiled(body: str) -> Callable[[Mapping[str, Any]], str]:
    return JINJA.from_string(body).render if "{" in body else lambda _: body


class Sentences:
    """One file's macros, as methods: `say.title()`. They may use the `common` facts and phrases."""

    def __init__(self, file: str, house: Path | None = None, common: Mapping[str, Any] | None = None) -> None:
        self._file, self.house = file, house
        self._reworded = dict(reworded_macros(house, file)) if house else {}
        self._macros = self._reworded | built_in_macros(file)
        self._names = {**(common or {}), **{name: partial(self._fill, name) for name in self._macros}}
        self._common = self._names if file == SHARED else common

    def of(self, file: str) -> "Sentences":
        return Sentences(file, self.house, self._common)

    def __getattr__(self, name: str) -> Callable[..., str]:
        if name.startswith("_") or name not in self._names:
            raise AttributeError(f"{WORDING}/{self._file}.j2 has no macro {name!r}")
        return self._names[name]

    def __call__(self, said: Said) -> str:
        return self._names[said.id.replace("-", "_")](**said.facts)

    def _fill(self, name: str, /, *given: Any, **named: Any) -> str:
        facts, body = self._macros[name]
        if len(given) + len(named) != len(facts) or not all(fact in named for fact in facts[len(given) :]):
            raise TypeError(f"{name} in {WORDING}/{self._file}.j2 takes {facts}")
        values = self._names | dict(zip(facts, given, strict=False)) | named
        try:
            text = _compiled(self._reworded[name].body if name in self._reworded else body)(values)
        except TEMPLATE_FAULTS as error:
            if name not in self._reworded or isinstance(error, InputError):
                raise
            raise InputError(
                f"The macro {name} in {self.house}/{WORDING}/{self._file} fails: {str(error).rstrip('.')}."
            ) from None
        # Line breaks only lay out the template. Users' text has none: see `text.printable`.
        return " ".join(filter(None, map(str.strip, text.split("\n"))))
