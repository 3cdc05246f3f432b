"""Agreement between two raters. A rating is a level's index, from 0."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from lowmark.stats.bootstrap import Floats, Integers, Units
from lowmark.stats.estimate import Estimate
from lowmark.stats.means import numbers

_ONE_LEVEL = "both sides gave every case the same level"


def kappa(a: ArrayLike, b: ArrayLike, *, levels: int = 0, clusters: ArrayLike | None = None) -> Estimate:
    """Cohen's (1960) kappa. Unknown where both raters give every case one and the same level.

    `levels` is how many the scale has. The interval allows for those that no case here was given.
    """
    return _against([a], b, False, levels, clusters)


def qwk(a: ArrayLike, b: ArrayLike, *, levels: int = 0, clusters: ArrayLike | None = None) -> Estimate:
    """Quadratic weighted kappa (Cohen 1968). Unknown where both raters give every case one and the same level."""
    return _against([a], b, True, levels, clusters)


def kappa_difference(
    a: ArrayLike,
    b: ArrayLike,
    reference: ArrayLike,
    *,
    quadratic: bool = False,
    levels: int = 0,
    clusters: ArrayLike | None = None,
) -> Estimate:
    """The kappa of `a` with the reference minus that of `b`, on the same cases. Unknown where either kappa is."""
    return _against([a, b], reference, quadratic, levels, clusters)


def level_indexes(*columns: ArrayLike) -> list[Integers]:
    indexes = [numbers(column) for column in columns]
    if any(len(column) != len(indexes[0]) or np.any((column < 0) | (column % 1 != 0)) for column in indexes):
        raise ValueError("give equally long sequences of level indexes: whole numbers from 0")
    return [column.astype(np.intp) for column in indexes]


def _against(
    raters: Sequence[ArrayLike], reference: ArrayLike, quadratic: bool, levels: int, clusters: ArrayLike | None
) -> Estimate:
    """The first rater's kappa with the reference minus the second's if there is one."""
    other, *sides = level_indexes(reference, *raters)
    k = max(levels, *(int(column.max(initial=0)) + 1 for column in (other, *sides)))
    apart = np.subtract.outer(np.arange(k), np.arange(k))
    distance = (apart**2 if quadratic else apart != 0).astype(float)
    units = Units(len(other), clusters)

    def of_one(sums: Floats) -> Floats:
        observed, first, second = sums[..., 0], sums[..., 1 : k + 1], sums[..., k + 1 :]
        return np.asarray(1 - observed * first.sum(axis=-1) / np.sum(first @ distance * second, axis=-1))

    def statistic(sums: Floats) -> Floats:
        first, *second = map(of_one, np.split(sums, len(sides), axis=-1))
        return first - second[0] if second else first

    def sums_of(units: Units, other: Integers, *sides: Integers) -> Floats:
        parts = [(units.sums(distance[side, other]), units.counts(side, k), units.counts(other, k)) for side in sides]
        return np.hstack([part for each in parts for part in each])

    # The cases that move a kappa most have the scale's end levels, or its rarest and its commonest.
    frequency = np.bincount(other, minlength=k)
    ends = {0, k - 1, int(frequency.argmin()), int(frequency.argmax())}
    corners = np.array(list(product(ends, repeat=len(sides) + 1)))
    extremes = sums_of(Units(len(corners)), *corners.T)
    return units.estimate(sums_of(units, other, *sides), statistic, (-len(sides), len(sides)), _ONE_LEVEL, extremes)
