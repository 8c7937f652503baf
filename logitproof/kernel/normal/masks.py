"""A sign is the set of cases that a value may be in, as three bits."""

from collections.abc import Iterable

from flint import fmpq

from logitproof.kernel.normal.polys import Exponent

NEGATIVE, NULL, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7
RELATIONS = {"<": NEGATIVE, "==": NULL, "<=": NONPOSITIVE, ">": POSITIVE, "!=": NONZERO, ">=": NONNEGATIVE}


def within(mask: int, wanted: int) -> bool:
    return not mask & ~wanted


def is_single(mask: int) -> bool:
    return not mask & (mask - 1)


def of_number(value: fmpq | Exponent) -> int:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else NULL


def negated(mask: int) -> int:
    return (mask & NULL) | (POSITIVE if mask & NEGATIVE else 0) | (NEGATIVE if mask & POSITIVE else 0)


def multiplied(masks: Iterable[int]) -> int:
    result = POSITIVE
    for mask in masks:
        result = (
            (result if mask & POSITIVE else 0) | (negated(result) if mask & NEGATIVE else 0) | (mask & NULL)
        )
    return result


def added(masks: Iterable[int]) -> int:
    result = NULL
    for mask in masks:
        strict = (result | mask) & NONZERO
        result = strict | (NULL if strict == NONZERO or result & mask & NULL else 0)
    return result


def raised(mask: int, power: Exponent) -> int:
    """Where the power is defined."""
    if power < 0:
        mask = mask & NONZERO or POSITIVE
    return mask if power % 2 == 1 else (mask & NULL) | (POSITIVE if mask & NONZERO else 0)
