"""The groups that --reference-group names."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.results import MISSING_GROUP, POOLED


def find_references(specs: Sequence[str], groups: Iterable[dict[str, str]]) -> dict[str, str]:
    """The reference of each column that has one, as the groups spell it."""
    values: dict[str, list[str]] = defaultdict(list)
    for by in groups if specs else ():
        if len(by) == 1:
            [(column, value)] = by.items()
            values[column] += [value] if value not in (MISSING_GROUP, POOLED) else []
    references: dict[str, str] = {}
    for spec in specs:
        column, value = _named(spec, values)
        if references.setdefault(column, value) != value:
            raise InputError(f"--reference-group is given twice for {column!r}. Keep one.")
    return references


def _named(spec: str, values: dict[str, list[str]]) -> tuple[str, str]:
    start = f"--reference-group {spec!r}"
    if "=" not in spec:
        raise InputError(f"{start} must name a --by column and one of its values, as in --reference-group sex=male.")
    # A column's name may hold an equals sign too.
    splits = [(_match(spec[:at], values), spec[at + 1 :]) for at, sign in enumerate(spec) if sign == "="]
    column, wanted = next(((column, rest) for column, rest in splits if column), (None, ""))
    if column is None:
        raise InputError(f"{start}: {spec.partition('=')[0]!r} is not a --by column. They are {quoted(values)}.")
    if wanted.strip() in ("", MISSING_GROUP):
        raise InputError(f"{start}: rows without a value cannot be the reference. Name a group.")
    if (value := _match(wanted, values[column])) is None:
        known = f"Its groups are {quoted(values[column])}." if values[column] else "Lower --min-group to name any."
        raise InputError(
            f"{start}: {column!r} has no group {wanted!r} that is large enough to be named."
            f"{suggestion(wanted, values[column])} {known}"
        )
    return column, value


def _match(wanted: str, names: Collection[str]) -> str | None:
    alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
    return wanted if wanted in names else alike[0] if len(alike) == 1 else None
