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


def pooled_kappa(
    raters: Sequence[ArrayLike],
    reference: ArrayLike,
    strata: ArrayLike,
    *,
    quadratic: bool,
    levels: int,
    clusters: ArrayLike,
    possible: ArrayLike | None = None,
) -> Estimate:
    """One rater's kappa over several questions, or the first's minus the second's (de Vries et al. 2008).

    `strata` number the questions from 0. Chance is taken within each, so knowing which are usually met earns nothing.
    `possible` has a row for each kind of case that the interval must allow for beyond those here: its question, the
    reference's level and each rater's. By default it allows for any.
    """
    return _against(raters, reference, quadratic, levels, clusters, level_indexes(strata)[0], possible)


def distances(levels: int, quadratic: bool) -> Floats:
    apart = np.subtract.outer(np.arange(levels), np.arange(levels))
    return np.asarray(apart**2 if quadratic else apart != 0, dtype=float)


def level_indexes(*columns: ArrayLike) -> list[Integers]:
    indexes = [numbers(column) for column in columns]
    if any(len(column) != len(indexes[0]) or np.any((column < 0) | (column % 1 != 0)) for column in indexes):
        raise ValueError("give equally long sequences of level indexes: whole numbers from 0")
    return [column.astype(np.intp) for column in indexes]


def _against(
    raters: Sequence[ArrayLike],
    reference: ArrayLike,
    quadratic: bool,
    levels: int,
    clusters: ArrayLike | None,
    strata: Integers | None = None,
    possible: ArrayLike | None = None,
) -> Estimate:
    """The first rater's kappa with the reference minus the second's if there is one."""
    other, *sides = level_indexes(reference, *raters)
    k = max(levels, *(int(column.max(initial=0)) + 1 for column in (other, *sides)))
    distance, units = distances(k, quadratic), Units(len(other), clusters)
    strata = np.zeros_like(other) if strata is None else strata
    questions = int(strata.max(initial=0)) + 1

    def of_one(sums: Floats) -> Floats:
        observed, (first, second) = sums[..., 0], np.split(sums[..., 1:], 2, axis=-1)
        if questions > 1:
            first, second = (counts.reshape(*counts.shape[:-1], questions, k) for counts in (first, second))
            by_chance = np.sum(first @ distance * second, axis=-1) / np.maximum(first.sum(axis=-1), 1e-300)
            return np.asarray(1 - observed / by_chance.sum(axis=-1))
        return np.asarray(1 - observed * first.sum(axis=-1) / np.sum(first @ distance * second, axis=-1))

    def statistic(sums: Floats) -> Floats:
        first, *second = map(of_one, np.split(sums, len(sides), axis=-1))
        return first - second[0] if second else first

    def sums_of(units: Units, strata: Integers, other: Integers, *sides: Integers) -> Floats:
        def counts(given: Integers) -> Floats:
            return units.counts(strata * k + given, questions * k)

        parts = [(units.sums(distance[side, other]), counts(side), counts(other)) for side in sides]
        return np.hstack([part for each in parts for part in each])

    # The cases that move a kappa most have the scale's end levels, or its rarest and its commonest.
    frequency = np.bincount(other, minlength=k)
    ends = {0, k - 1, int(frequency.argmin()), int(frequency.argmax())}
    corners = np.array(list(product(range(questions), *[ends] * (len(sides) + 1))) if possible is None else possible)
    corners = corners[corners[:, 0] < questions]
    # A cluster's size is made up for later, and is spread here over the questions.
    extremes = sums_of(Units(len(corners)), *corners.T) / questions if len(corners) else ()
    return units.estimate(
        sums_of(units, strata, other, *sides), statistic, (-len(sides), len(sides)), _ONE_LEVEL, extremes
    )
