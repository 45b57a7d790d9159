"""Stand-ins that equal a printed text if it shows the right figure, so that whole tables compare with `==`."""

import re

import numpy as np

from tests.pages import NUMBER, Cell, number


class Text:
    def __init__(self, description, holds):
        self.description, self.holds = description, holds

    def __eq__(self, text):
        return isinstance(text, str) and bool(self.holds(text))

    def __repr__(self):
        return f"<{self.description}>"


def shown(value, unit="", places=None, signed=False):
    """The value in this unit, rightly rounded to the usual places or more."""
    fewest = (1 if unit else 3) if places is None else places

    def holds(text):
        if np.isnan(value):
            return text == "undefined"
        if not re.fullmatch(NUMBER + unit, text) or text.startswith("+") != (signed and number(text) > 0):
            return False
        printed = len(text.removesuffix(unit).partition(".")[2])
        return printed >= fewest and abs(number(text) - value) <= 0.5001 * 10.0 ** -(printed + 2 * bool(unit))

    return Text(f"{value * (100 if unit else 1):.6g}{unit}", holds)


def share(value):
    return shown(value, "%")


def count(value):
    return f"{value:,.0f}" if value == round(value) else shown(value, places=0 if round(value, 1) % 1 == 0 else 1)


def value_of(figure):
    return shown(figure.value, "%" * figure.is_share)


def interval_of(figure, unit=None):
    """The oracle's limits or, where it has none, any range of some width that holds the value."""
    unit = "%" * figure.is_share if unit is None else unit

    def holds(text):
        found = re.fullmatch(f"({NUMBER})(?:–| to )({NUMBER}){unit if unit == '%' else ''}", text)
        if not found:
            return False
        low, high = (end.removeprefix("+") + unit for end in found.groups())
        if figure.limits:
            return [low, high] == [shown(limit, unit) for limit in figure.limits]
        return number(low) - 5e-4 <= figure.value <= number(high) + 5e-4 and number(low) < number(high)

    return "" if np.isnan(figure.value) else Text(f"interval {figure.limits or f'around {figure.value:.6g}'}", holds)


def estimate(figure, sampled=True):
    return Cell(value_of(figure), interval_of(figure) if sampled else "")


def sentence(pattern, *figures):
    """A text that holds these words, with a figure for each `{}`."""
    expression = f"({NUMBER}(?:%| points)?)".join(map(re.escape, pattern.split("{}")))

    def holds(text):
        return any(list(found.groups()) == list(figures) for found in re.finditer(expression, text))

    return Text(pattern.format(*figures), holds)
