"""Proposing columns for the truth and the predictions, from their names and the options."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.exceptions import InputError, shell_word
from reportgen.layout.evidence import MOST_RIVALS, Evidence
from reportgen.layout.fields import Field, per_class, select
from reportgen.read.column_names import (
    COMPOUND,
    VAGUE,
    WITH_FILLER,
    Role,
    best_named,
    is_id,
    is_index,
    is_item,
    is_plain,
    meaning,
    name_key,
    proposes,
    ranks,
    says_truth,
    without_repeat,
    without_role,
    without_shared_affix,
)
from reportgen.read.table import Table

OPTION = {"truth": "--true", "prediction": "--pred"}
ASKED = -1


class Proposal(NamedTuple):
    """A lower rank is a surer sign."""

    field: Field
    rank: int

    @property
    def column(self) -> str:
        return self.field.columns[0]

    @property
    def is_sure(self) -> bool:
        """Of a truth: whether an option says so, or a name that can mean nothing else."""
        return self.rank == ASKED or says_truth(self.column)


def one_column(table: Table, column: str, rank: int) -> Proposal:
    return Proposal(Field(table, (column,), "labels"), rank)


def asked_labels(seen: Evidence, spec: str, role: Role) -> list[Proposal]:
    """What an option names. That may be several columns of one name, or a record, whose fields the values sort out."""
    table, columns = seen.table, select(seen.table, spec, OPTION[role])
    if len(columns) == 1:
        return [one_column(table, name, ASKED) for name in table.columns if columns[0] in (name, without_repeat(name))]
    is_record = "*" not in spec and "," not in spec
    if is_record and not all(seen.has_only_flags(name) for name in columns) and not all(map(is_item, columns)):
        labels = [name for name in columns if seen.may_be_labels(name)]
        named = [name for name in labels if meaning(name.removeprefix(spec))]
        if named or not any(map(seen.has_fractions, columns)) or any(seen.numbers(name) is None for name in labels):
            return [one_column(table, name, ASKED) for name in named or labels]
    return [Proposal(_class_columns(seen, columns, spec), ASKED)]


def _class_columns(seen: Evidence, columns: tuple[str, ...], spec: str = "") -> Field:
    """Whole numbers are 0/1 flags, which is checked as they are read. Fractions are scores."""
    return per_class(seen.table, columns, "numbers" if any(map(seen.has_fractions, columns)) else "indicators", spec)


def named_labels(seen: Evidence, role: Role, taken: Collection[str]) -> list[Proposal]:
    """Every column whose name proposes the role, or the one family of 0/1 columns that does."""
    table = seen.table
    free = [column for column in table.columns if column not in taken]
    best = best_named(free, role)
    if len(best) > 1 and not any(map(is_plain, best)) and all(seen.numbers(column) is not None for column in best):
        family = _class_columns(seen, tuple(best))
        other = best_named(table.columns, "prediction" if role == "truth" else "truth")
        mirrored = len(other) > 1 and set(without_shared_affix(other)) == set(family.names)
        alike = role == "truth" and family.names != family.columns and all(map(seen.has_only_flags, best))
        if mirrored or alike or (all(map(is_item, best)) and (role == "truth" or family.kind == "indicators")):
            return [Proposal(family, COMPOUND)]
    found = ranks(free, role)
    return [one_column(table, column, found[column]) for column in sorted(found, key=found.__getitem__)]


def subjects_of_predictions(seen: Evidence, taken: Collection[str]) -> list[Proposal]:
    """`Survived` is the truth beside `Survived_pred` or `predicted_survived`."""
    subjects = {name_key(without_role(name)) for name in ranks(seen.table.columns, "prediction")}
    free = (name for name in seen.table.columns if name not in taken and meaning(name) is None)
    return [one_column(seen.table, name, WITH_FILLER) for name in free if name_key(name) in subjects]


def unclaimed(seen: Evidence, taken: Collection[str]) -> list[str]:
    """The columns that hold something, have no part yet, and are not named as an id or an index."""
    columns = [column for column in seen.table.columns if column not in taken]
    if len(seen.table.columns) == 1:
        return columns
    return [name for name in columns if not is_id(name) and not is_index(name) and seen.table.head[name].count()]


def own_file_labels(seen: Evidence, taken: Collection[str], truth: Field | None = None) -> list[Proposal]:
    """In a file that holds one side only, the column needs no telling name. `truth` is given for the other side."""
    table = seen.table
    if truth is not None and truth.names and table.named:
        matching = tuple(column for name in truth.names if (column := table.find(name)))
        if len(matching) == len(truth.names):
            return [Proposal(replace(_class_columns(seen, matching), names=truth.names), COMPOUND)]
    left = [name for name in unclaimed(seen, taken) if not proposes(name, "score", "confidence")]
    if len(left) > 1:
        left = [name for name in left if not seen.is_key(name) or seen.has_only_flags(name)] or left
    if len(left) > 1 and all(map(seen.has_only_flags, left)) and not ranks(left, "truth"):
        flags = per_class(table, tuple(left), "indicators")
        return [Proposal(replace(flags, names=tuple(left)) if table.named else flags, COMPOUND)]
    if truth is not None and table.named and truth.table.named:
        # Two files in one layout, such as `id,label`.
        left = (
            [name for name in left if name_key(name) == name_key(truth.columns[0])] or best_named(left, "truth") or left
        )
    return [one_column(table, name, VAGUE) for name in left if len(left) == 1 or seen.may_be_labels(name)]


def no_column(seen: Evidence, role: Role, own_file: bool = False) -> InputError:
    table = seen.table
    numeric = sum(seen.numbers(column) is not None for column in table.columns[:50])
    if role == "prediction":
        other = ", or scores with --score or --proba"
    elif numeric >= max(min(len(table.columns), 50) - 1, 2) and table.head.height <= len(table.columns) + 1:
        other = ", or add --matrix if this is a confusion matrix"
    else:
        other = "" if own_file else ", or its file with --truth-file"
    said = best_named(table.columns, "prediction")[:1] if role == "truth" else []
    spare = unclaimed(seen, said)[:MOST_RIVALS] if said else []
    likely = [name for name in spare if seen.labels(name).classes == seen.labels(said[0]).classes]
    fix = f"Name it with {OPTION[role]}{f', as in --true {shell_word(likely[0])}' if len(likely) == 1 else other}"
    return InputError(f"Found no column for the {role} in {table.name}. {fix}. {table.listing()}")
