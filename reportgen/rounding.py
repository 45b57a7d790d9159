"""Numbers as the reader sees them. Everything is rounded here, once."""

from decimal import ROUND_HALF_UP, Context, Decimal

_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)
_MOST_PLACES = 9


def rounded(value: float, places: int) -> Decimal:
    """Round halves up, as a reader with a calculator does. Python's own rounding goes to even."""
    return _WIDE.plus(_WIDE.quantize(Decimal(f"{value:.14g}"), Decimal(1).scaleb(-places)))


def _fixed(value: float, places: int, avoid: tuple[int, ...]) -> str:
    """With more places, if need be, so that a nearly perfect score never reads as perfect, nor a few errors as none."""
    shown = rounded(value, places)
    while abs(shown) in avoid and abs(float(shown) - value) > 10**-_MOST_PLACES:
        places += 1
        shown = rounded(value, places)
    return f"{shown:,f}".replace("-", "−")


def decimal(value: float, places: int = 3, avoid: tuple[int, ...] = (0, 1)) -> str:
    return _fixed(value, places, avoid)


def percent(value: float, places: int = 1, avoid: tuple[int, ...] = (0, 1)) -> str:
    return _fixed(100 * value, places, tuple(100 * end for end in avoid)) + "%"


def stated_percent(value: float) -> str:
    """A share that someone chose, such as a level or a target: '95%', not '95.0%'."""
    return f"{rounded(100 * value, _MOST_PLACES).normalize():f}%"


def points(value: float) -> str:
    """A difference between two shares, in percentage points."""
    return _fixed(100 * value, 1, avoid=(0,))


def printed_gap(first: float, second: float) -> float:
    """The distance between two shares as they are printed, so that the reader's subtraction gives it."""
    return float(abs(rounded(first, 3) - rounded(second, 3)))


def signed(text: str) -> str:
    return text if text.startswith("−") or not text.strip("0.") else f"+{text}"


def amount(value: float) -> str:
    """A count, or a sum of weights."""
    if value == int(value):
        return f"{int(value):,}"
    places = 1 if value >= 1 else 2 - Decimal(value).adjusted()
    return f"{rounded(value, places).normalize():,f}"


def counted(value: float, noun: str, plural: str | None = None) -> str:
    shown = amount(value)
    return f"{shown} {noun if shown == '1' else plural or noun + 's'}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {decimal(value)}"
