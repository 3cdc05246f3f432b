"""How two scores go together."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lowmark.stats.bootstrap import UNBOUNDED, Bounds, Floats, Integers, Statistic, Units, beyond_rounding, finite
from lowmark.stats.estimate import Estimate
from lowmark.stats.means import numbers

_CONSTANT = "one side has the same value for every case"
_MOST_CELLS = 4096

Ranges = tuple[Bounds, Bounds]
"""The ends of each side's scale. The interval allows for cases there, or else at the ends of what was seen."""
_UNKNOWN_RANGES = (UNBOUNDED, UNBOUNDED)


def pearson(
    x: ArrayLike, y: ArrayLike, *, ranges: Ranges = _UNKNOWN_RANGES, clusters: ArrayLike | None = None
) -> Estimate:
    """Pearson's r. Unknown where either side is constant."""
    a, b = _paired(x, y)

    def columns(first: Floats, second: Floats) -> Floats:
        first, second = first - a[:1].sum(), second - b[:1].sum()
        return np.stack([np.ones(len(first)), first, second, first * first, second * second, first * second])

    def statistic(sums: Floats) -> Floats:
        n, sum_a, sum_b, aa, bb, ab = np.moveaxis(sums, -1, 0)
        spreads = beyond_rounding(n * aa - sum_a**2, n * aa) * beyond_rounding(n * bb - sum_b**2, n * bb)
        return np.asarray((n * ab - sum_a * sum_b) / np.sqrt(spreads))

    units = Units(len(a), clusters)
    extremes = columns(*_corners(a, b, ranges)).T
    return units.estimate(units.sums(*columns(a, b)), statistic, (-1, 1), _CONSTANT, extremes)


def spearman(
    x: ArrayLike, y: ArrayLike, *, ranges: Ranges = _UNKNOWN_RANGES, clusters: ArrayLike | None = None
) -> Estimate:
    """Spearman's rho, with tied values at their mean rank. Unknown where either side is constant."""

    def of_table(table: Floats) -> Floats:
        rows, columns = table.sum(axis=-1), table.sum(axis=-2)
        a, b = _centred_ranks(rows), _centred_ranks(columns)
        together = np.einsum("...i,...ij,...j->...", a, table, b)
        return np.asarray(together / np.sqrt(np.sum(rows * a * a, axis=-1) * np.sum(columns * b * b, axis=-1)))

    return _by_ranks(
        x, y, of_table, lambda scipy, a, b: scipy.spearmanr(a, b).statistic, (-1, 1), _CONSTANT, ranges, clusters
    )


def kendall(
    x: ArrayLike, y: ArrayLike, *, ranges: Ranges = _UNKNOWN_RANGES, clusters: ArrayLike | None = None
) -> Estimate:
    """Kendall's (1945) tau-b. Unknown where either side is constant."""

    def of_table(table: Floats) -> Floats:
        earlier_rows = table.cumsum(axis=-2) - table
        surplus = 2 * np.sum(table * _centred_ranks(earlier_rows), axis=(-2, -1))
        pairs = table.sum(axis=(-2, -1)) ** 2
        untied = [(pairs - np.sum(table.sum(axis=axis) ** 2, axis=-1)) / 2 for axis in (-1, -2)]
        return np.asarray(surplus / np.sqrt(untied[0] * untied[1]))

    return _by_ranks(
        x, y, of_table, lambda scipy, a, b: scipy.kendalltau(a, b).statistic, (-1, 1), _CONSTANT, ranges, clusters
    )


def auc(
    scores: ArrayLike, positive: ArrayLike, *, bounds: Bounds = UNBOUNDED, clusters: ArrayLike | None = None
) -> Estimate:
    """The chance that a positive case outscores a negative one, a tie being half. Unknown without cases of both."""

    def of_table(table: Floats) -> Floats:
        no, yes = table[..., 0], table[..., -1] * (table.shape[-1] > 1)
        return np.asarray(0.5 + np.sum(yes * _centred_ranks(no), axis=-1) / (no.sum(axis=-1) * yes.sum(axis=-1)))

    def exactly(scipy: Any, a: Floats, b: Floats) -> float:
        return float(scipy.mannwhitneyu(a[b == 1], a[b == 0]).statistic / (b.sum() * (1 - b).sum()))

    classes = np.asarray(positive, dtype=bool)
    return _by_ranks(
        scores, classes, of_table, exactly, (0, 1), "every case is of the same class", (bounds, (0, 1)), clusters
    )


def _paired(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    a, b = numbers(x), numbers(y)
    if len(a) != len(b):
        raise ValueError("give two equally long sequences")
    return a, b


def _corners(a: Floats, b: Floats, ranges: Ranges) -> Floats:
    """The two sides of four cases, one at each pair of ends."""
    known = [np.append(side, finite(ends)) for side, ends in zip((a, b), ranges, strict=True)]
    return np.array(list(product(*((side.min(), side.max()) if len(side) else (0, 0) for side in known)))).T


def _centred_ranks(counts: Floats) -> Floats:
    """For each value on the last axis, half of: how many lie below it minus how many lie above."""
    return np.asarray(counts.cumsum(axis=-1) - counts / 2 - counts.sum(axis=-1, keepdims=True) / 2)


def _by_ranks(
    x: ArrayLike,
    y: ArrayLike,
    of_table: Statistic,
    exactly: Callable[[Any, Floats, Floats], float],
    bounds: Bounds,
    undefined: str,
    ranges: Ranges,
    clusters: ArrayLike | None,
) -> Estimate:
    """A rank statistic is a function of the table of counts, which is a sum over cases.

    Where that table would be too large, the interval comes from one with neighbouring values merged, at least 64 to a
    side, and is moved to lie about the exact value.
    """
    a, b = _paired(x, y)
    sides = np.hstack([[a, b], _corners(a, b, ranges)])
    distinct = [len(np.unique(side)) for side in sides]
    height, width = (min(own, _MOST_CELLS // min(other, 64)) for own, other in (distinct, distinct[::-1]))
    cells, corners = np.split(_ranked(sides[0], height) * width + _ranked(sides[1], width), [len(a)])
    units = Units(len(a), clusters)
    sums, extremes = units.counts(cells, height * width), Units(len(corners)).counts(corners, height * width)
    estimate = units.estimate(
        sums, lambda s: of_table(s.reshape(*s.shape[:-1], height, width)), bounds, undefined, extremes
    )
    if estimate.value is None or [height, width] == distinct:
        return estimate
    import scipy.stats

    value = float(exactly(scipy.stats, a, b))
    low, high = np.clip(np.add(estimate.ci or (0, 0), value - estimate.value), *bounds)
    return replace(estimate, value=value, ci=estimate.ci and (float(low), float(high)))


def _ranked(values: Floats, size: int) -> Integers:
    """Codes from 0 to `size` - 1 in the values' order: one each if there is room, else one for each quantile."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) <= size:
        return codes
    return np.asarray(((counts.cumsum() - counts / 2) * size // len(values))[codes], dtype=np.intp)
