"""The mapping from a judge's answers to people's levels that has the highest kappa."""

import numpy as np

from lowmark.stats.bootstrap import Floats, Integers


def best_mapping(counts: Floats, distance: Floats, *, monotone: bool) -> Integers | None:
    """For each row of `counts`, which has a column for each of the people's levels, the level that it should get.

    Kappa is 1 - observed / expected distance, and both are sums over the rows. So Dinkelbach's (1967) method finds
    the best ratio exactly, by minimising observed - ratio * expected again and again. None if no mapping beats chance.
    """
    observed = counts @ distance
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) @ distance / counts.sum())
    rows, ratio, best = np.arange(len(counts)), 1.0, None
    while True:
        costs = observed - ratio * expected
        mapping = _cheapest_rising(costs) if monotone else costs.argmin(axis=1)
        if costs[rows, mapping].sum() > -1e-9:
            return best
        ratio, best = observed[rows, mapping].sum() / expected[rows, mapping].sum(), mapping


def _cheapest_rising(costs: Floats) -> Integers:
    """A column for each row, never lower than that of the row before, with the least sum."""
    totals = costs.copy()
    for row in range(1, len(costs)):
        totals[row] += np.minimum.accumulate(totals[row - 1])
    path = [int(totals[-1].argmin())]
    for earlier in totals[-2::-1]:
        path.append(int(earlier[: path[-1] + 1].argmin()))
    return np.array(path[::-1])
