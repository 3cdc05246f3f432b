"""Agreement among several raters on unordered levels. Raters may skip items, as in Gwet (2014), chapter 2."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lowmark.stats.bootstrap import Floats, Units, at, beyond_rounding
from lowmark.stats.estimate import Estimate, unknown
from lowmark.stats.panel import NO_OVERLAP, UNANIMOUS, Panel


def fleiss_kappa(ratings: Any, *, clusters: ArrayLike | None = None) -> Estimate:
    """Fleiss' (1971) kappa of a table of items by raters. With two raters it is Scott's pi.

    As in Gwet, an item with one rating counts towards chance agreement, and so in `n`. Unknown where no item has two
    ratings, or all ratings are the same.
    """
    return _beyond_chance(Panel.of(ratings), lambda shares: np.sum(shares**2, axis=-1), clusters)


def gwet_ac1(ratings: Any, *, levels: int | None = None, clusters: ArrayLike | None = None) -> Estimate:
    """Gwet's (2008) AC1, which unlike kappa stays high where raters agree and one level is far the commonest.

    `levels` is how many the scale has; by default, how many occur. Unknown where no item has two ratings.
    """
    panel = Panel.of(ratings)
    others = (levels or len(np.unique(panel.value))) - 1
    return _beyond_chance(panel, lambda shares: np.sum(shares * (1 - shares), axis=-1) / others, clusters)


def gwet_ac1_se(ratings: Any, *, levels: int | None = None) -> float | None:
    """AC1's large-sample standard error (Gwet 2008), for papers that report one. None where it is undefined."""
    panel = Panel.of(ratings)
    ac1 = gwet_ac1(panel, levels=levels).value
    pairable, agreeing, shares = _by_item(panel.only(panel.sizes > 0), panel.values)
    if ac1 is None or (n := len(shares)) < 2:
        return None
    chance = shares @ (1 - shares.mean(axis=0)) / ((levels or shares.shape[1]) - 1)
    expected = chance.mean()
    own = n / pairable.sum() * (agreeing - expected * pairable) / (1 - expected)
    influence = own - 2 * (1 - ac1) * (chance - expected) / (1 - expected) - ac1
    return math.sqrt(np.sum(influence**2) / (n * (n - 1)))


def _by_item(panel: Panel, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Whether an item has a pair of ratings, the share of its pairs that agree, and its share of each level."""
    counts, m = panel.counts(values), panel.sizes
    return (
        (m > 1).astype(float),
        np.sum(counts * (counts - 1), axis=1) / np.maximum(m * (m - 1), 1),
        counts / m[:, None],
    )


def _beyond_chance(panel: Panel, chance: Callable[[Floats], Floats], clusters: ArrayLike | None) -> Estimate:
    rated = panel.sizes > 0
    panel = panel.only(rated)
    pairable, agreeing, shares = _by_item(panel, panel.values)
    if not pairable.any():
        return unknown(0, NO_OVERLAP)

    def statistic(sums: Floats) -> Floats:
        expected = chance(sums[..., 2:] / sums[..., 2:].sum(axis=-1, keepdims=True))
        return np.asarray((sums[..., 1] / sums[..., 0] - expected) / beyond_rounding(1 - expected, np.ones(())))

    units = Units(len(shares), at(clusters, rated))
    extremes = np.column_stack(_by_item(panel.extremes(), panel.values))
    return units.estimate(units.sums(pairable, agreeing, *shares.T), statistic, (-1, 1), UNANIMOUS, extremes)
