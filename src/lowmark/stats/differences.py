"""Differences between systems on the same cases, for any statistic of sums over cases."""

import math
from collections.abc import Sequence

import numpy as np

from lowmark.stats.bootstrap import DRAWS, TAIL, Bounds, Floats, Statistic, Units, weights_of
from lowmark.stats.estimate import Estimate
from lowmark.stats.means import Z, wilson
from lowmark.stats.paired import share_beyond, swapped


def difference(units: Units, first: Floats, second: Floats, statistic: Statistic, bounds: Bounds) -> Estimate:
    """The second's statistic minus the first's. A unit's sums are pairs of a numerator and a denominator."""
    span = bounds[1] - bounds[0]

    def gap(sums: Floats) -> Floats:
        before, after = np.split(sums, 2, axis=-1)
        return np.asarray(statistic(after) - statistic(before))

    def at_end(sums: Floats, end: float) -> Floats:
        return np.outer(sums[:, 1::2].sum(axis=0) / max(units.n, 1), (end, 1)).ravel()

    ends = (bounds, bounds[::-1]) if math.isfinite(span) else ()
    extremes = [np.hstack([at_end(first, before), at_end(second, after)]) for before, after in ends]
    return units.estimate(np.hstack([first, second]), gap, (-span, span), "a denominator is 0", extremes)


def difference_of_shares(first: Floats, second: Floats) -> Estimate:
    """The same for one 0 or 1 from each on every case, by Newcombe's (1998) method 10, which holds for few changes."""
    n, p, q = len(first), float(first.mean()), float(second.mean())
    (p_low, p_high), (q_low, q_high) = wilson(p, n, Z), wilson(q, n, Z)
    both, spread = float(np.mean(first * second)), p * (1 - p) * q * (1 - q)
    covariance = both - p * q
    phi = (max(covariance - 0.5 / n, 0) if covariance > 0 else covariance) / math.sqrt(spread) if spread else 0

    def reach(a: float, b: float) -> float:
        return math.sqrt(max(a * a - 2 * phi * a * b + b * b, 0))

    return Estimate(q - p, n, (q - p - reach(q - q_low, p_high - p), q - p + reach(q_high - q, p - p_low)))


def swap_test(first: Floats, second: Floats, statistic: Statistic) -> float:
    """The two-sided p of the randomisation test that swaps the systems within each unit."""
    moves = (second - first)[np.any(np.abs(second - first) > 1e-12, axis=1)]
    before, after = first.sum(axis=0), second.sum(axis=0)
    with np.errstate(all="ignore"):
        moved = swapped(moves)
        gaps = np.abs(statistic(after - moved) - statistic(before + moved))
        return share_beyond(~(gaps < abs(statistic(after) - statistic(before)) - 1e-9))


def regrouping_test(first: Floats, second: Floats, statistic: Statistic) -> float:
    """The two-sided p of the test that deals each unit's runs anew between the systems. Sums are by run and unit.

    Swapping is no test of one run against the mean of five: where failures are rare, their difference is skewed even
    if the system is the same.
    """
    pooled, count = np.concatenate([first, second]), len(first)
    varies = np.any(np.abs(pooled - pooled[0]) > 1e-12, axis=(0, 2))
    rng = np.random.default_rng(0)
    deals = rng.permuted(np.tile(np.arange(len(pooled)) < count, (DRAWS, 1)), axis=1)
    dealt = np.tile(first[:, ~varies].sum(axis=(0, 1)), (DRAWS, 1))
    for unit in np.flatnonzero(varies):
        dealt += rng.permutation(deals) @ pooled[:, unit]

    def gap(sums: Floats) -> Floats:
        return np.asarray(statistic(pooled.sum(axis=(0, 1)) - sums) - statistic(sums))

    with np.errstate(all="ignore"):
        gaps = gap(dealt) - gap(first.sum(axis=(0, 1)))
    return min(1.0, 2 * (1 + int(min(np.sum(~(gaps > 1e-9)), np.sum(~(gaps < -1e-9))))) / (DRAWS + 1))


def rank_intervals(keys: Sequence[Sequence[tuple[Floats, Statistic]]]) -> list[tuple[int, int]]:
    """For each system the ranks that it takes in 95% of resamples. It has sums and a statistic for each key of the
    order, on which lower comes first. Systems that tie share all the ranks that they span."""
    weights = weights_of(len(keys[0][0][0]))
    with np.errstate(all="ignore"):
        draws = np.array([[statistic(weights @ sums) for sums, statistic in own] for own in keys])
    draws = np.round(np.where(np.isfinite(draws), draws, 1e200), 9)
    intervals = []
    for own in draws:
        order = np.zeros((len(draws), draws.shape[-1]))
        for key in reversed(range(draws.shape[1])):
            order = np.where(draws[:, key] == own[key], order, np.sign(draws[:, key] - own[key]))
        best, worst = 1 + np.sum(order < 0, axis=0), np.sum(order <= 0, axis=0)
        intervals.append(
            (int(np.quantile(best, TAIL, method="lower")), int(np.quantile(worst, 1 - TAIL, method="higher")))
        )
    return intervals
