"""Ordered classes that are whole numbers lie as far apart as their numbers."""

from collections.abc import Sequence
from itertools import pairwise
from math import gcd

from reportgen.read.label_text import as_number


def _whole_numbers(labels: Sequence[str]) -> list[int]:
    """Empty unless every label is one."""
    numbers = [int(number) for number in map(as_number, labels) if number is not None and number == int(number)]
    return numbers if len(numbers) == len(labels) else []


def with_absent_grades(labels: list[str]) -> list[str]:
    """1, 2, 4, 5 gains 3. A scale that would be mostly absent, such as 1, 10, 100, is no scale of equal steps."""
    numbers = _whole_numbers(labels)
    steps = [high - low for low, high in pairwise(numbers)]
    if not steps or min(steps) <= 0 or sum(steps) // gcd(*steps) >= 2 * len(labels):
        return labels
    known = dict(zip(numbers, labels, strict=True))
    return [known.get(number, str(number)) for number in range(numbers[0], numbers[-1] + 1, gcd(*steps))]


def is_within_scale(label: str, grades: Sequence[str]) -> bool:
    """Whether a label is a grade among these, or just beyond them."""
    numbers, own = _whole_numbers(grades), _whole_numbers([label])
    return bool(numbers and own) and min(numbers) - 1 <= own[0] <= max(numbers) + 1
