"""The limits on a column, and the errors for one that cannot be what its role needs."""

from collections.abc import Sequence

import polars as pl

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.layout.fields import Field
from reportgen.read.numbers import any_fraction, rough_numbers

MOST_CLASSES, MOST_GROUP_VALUES = 100_000, 1_000


def check_amounts(field: Field, values: pl.Series) -> None:
    if field.kind == "counts":
        is_fit = values.is_between(0, 1e15) & (values % 1 == 0)
        fix = "Counts are whole numbers of 0 or more; shares and weights go in --weight"
    else:
        is_fit, fix = values.is_between(0, 1e100), "Weights are finite numbers of 0 or more"
    if len(wrong := values.filter(~is_fit.fill_null(False))):
        found = "an empty or NA cell" if wrong[0] is None else f"{wrong[0]:g}"
        raise InputError(f"Found {found} in {field}. {fix}.")


def too_many_classes(field: Field, values: pl.Series) -> InputError:
    if any_fraction(rough_numbers(values.head(1000))):
        return continuous_values(field, values.head(3).to_list())
    return InputError(
        f"Found more than {MOST_CLASSES:,} classes in {field}, which is the limit. "
        "If it holds ids or text, name the labels with --true and --pred."
    )


def too_many_group_values(field: Field) -> InputError:
    name = field.columns[0]
    if field.kind == "fold":
        return InputError(
            f"Found more than {MOST_GROUP_VALUES:,} folds in {field}, which is the limit. "
            f"If it is an id, give --cluster {shell_word(name)} in place of --fold."
        )
    return InputError(
        f"Found more than {MOST_GROUP_VALUES:,} values in the group {field}, which is the limit. "
        f"If it is an id, give --cluster {shell_word(name)} in place of --by. "
        f"Bin numbers with --cut {shell_word(f'{name}=X,Y')}."
    )


def continuous_values(field: Field, examples: Sequence[str]) -> InputError:
    return InputError(
        f"Found continuous values in {field} ({quoted(examples, 3)}), not classes. Name scores with --score. "
        "If these really are classes, list them with --labels."
    )
