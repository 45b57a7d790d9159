"""How a date, or a number that stands for a time, is printed. Month names do not follow the machine's language."""

from reportgen.results import Moment, Period

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def moment(at: Moment, unit: str | None = "day") -> str:
    if not isinstance(at, str):
        # Years have no thousands mark.
        return (f"{at:,.14g}" if abs(at) >= 10_000 else f"{at:.14g}").replace("-", "−")
    year, month, day = map(int, at.rsplit("-", 2))
    forms = {"year": f"{year}", "quarter": f"Q{(month + 2) // 3} {year}", "month": f"{_MONTHS[month - 1]} {year}"}
    return forms.get(unit or "", f"{day} {forms['month']}")


def period_name(period: Period, unit: str | None) -> str:
    """A week goes by its first day."""
    if unit in ("day", "week", "month", "quarter", "year") or period.start == period.end:
        return moment(period.start, unit)
    return f"{moment(period.start, 'year')}{'–' if unit else ' to '}{moment(period.end, 'year')}"
