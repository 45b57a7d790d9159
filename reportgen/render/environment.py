"""Finding and filling templates."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from reportgen.exceptions import InputError
from reportgen.house import BUILT_IN
from reportgen.wording.sentences import TEMPLATE_FAULTS


class Templates:
    """The built-in templates, with those of a house style in front of them."""

    def __init__(self, house: Path | None, escape_html: bool, filters: Mapping[str, Any]) -> None:
        self.house = house
        self.environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader(
                [
                    jinja2.FileSystemLoader([house, BUILT_IN] if house else BUILT_IN, encoding="utf-8-sig"),
                    jinja2.PrefixLoader({"built-in": jinja2.FileSystemLoader(BUILT_IN)}),
                ]
            ),
            autoescape=escape_html,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            # Each template runs about once, so optimising it costs more than it saves.
            optimized=False,
        )
        self.environment.filters.update(filters)

    def fill(self, name: str, **values: Any) -> str:
        try:
            return self.environment.get_template(name).render(values)
        except TEMPLATE_FAULTS as error:
            if self.house is None or isinstance(error, InputError):
                raise
            line = f", line {error.lineno} of {error.name}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise InputError(f"A template in {self.house} does not work{line}: {error}.") from None
