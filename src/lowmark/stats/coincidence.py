"""Krippendorff's alpha. This is the one module that imports the krippendorff package, which is under the GPL."""

from dataclasses import replace
from typing import Any, Literal

import krippendorff
import numpy as np
from numpy.typing import ArrayLike

from lowmark.stats.bootstrap import Floats, Units, at, beyond_rounding
from lowmark.stats.estimate import Estimate, unknown
from lowmark.stats.panel import NO_OVERLAP, UNANIMOUS, Panel

Distance = Literal["nominal", "ordinal", "interval", "ratio"]

_MOST_VALUES = 128
# The package takes about 24 bytes for each item and pair of values.
_MOST_CELLS = 10_000_000


def alpha(ratings: Any, metric: Distance = "ordinal", *, clusters: ArrayLike | None = None) -> Estimate:
    """Krippendorff's (2011) alpha of a table with a row for each item and a column for each rater.

    None and NaN are missing, and an item counts if it has two ratings. Unknown where none has, or all are the same.
    """
    if metric not in ("nominal", "ordinal", "interval", "ratio"):
        raise ValueError(f"metric is nominal, ordinal, interval or ratio, not {metric!r}")
    panel = Panel.of(ratings)
    pairable = panel.sizes > 1
    panel, units = panel.only(pairable), Units(int(pairable.sum()), at(clusters, pairable))
    if not panel.items:
        return unknown(0, NO_OVERLAP)
    if metric == "interval":
        return _from_squares(panel, units)
    if len(np.unique(panel.value)) > _MOST_VALUES:
        raise ValueError(f"the {metric} metric takes at most {_MOST_VALUES} different values; use interval")
    values, counts = panel.values, panel.counts(panel.values)
    estimate = _from_coincidences(panel, metric, units)
    if estimate.value is None or counts.size * len(values) > _MOST_CELLS:
        return estimate
    value = float(krippendorff.alpha(value_counts=counts, value_domain=values, level_of_measurement=metric))
    return replace(estimate, value=value, ci=estimate.ci and (min(estimate.ci[0], value), max(estimate.ci[1], value)))


def _from_squares(panel: Panel, units: Units) -> Estimate:
    """With squared distances, the coincidences reduce to sums of squares, so any number of values will do."""

    def columns(items: Panel) -> Floats:
        x, m = items.value - panel.value[0], items.sizes
        first, second = items.total(x), items.total(x * x)
        return np.stack([m, beyond_rounding(m * second - first**2, m * second) / (m - 1), first, second])

    def statistic(sums: Floats) -> Floats:
        n, within, total, squares = np.moveaxis(sums, -1, 0)
        return np.asarray(1 - (n - 1) * within / beyond_rounding(n * squares - total**2, n * squares))

    return units.estimate(units.sums(*columns(panel)), statistic, (-1, 1), UNANIMOUS, columns(panel.extremes()).T)


def _from_coincidences(panel: Panel, metric: Distance, units: Units) -> Estimate:
    values, k = panel.values, len(panel.values)

    def sums_of(items: Panel, units: Units) -> Floats:
        counts = items.counts(values)
        weighted = counts / (counts.sum(axis=1, keepdims=True) - 1)
        members = np.split(np.argsort(units.of, kind="stable"), np.cumsum(np.bincount(units.of))[:-1])
        # A value's pairs with itself are left uncorrected, since their distance is 0.
        coincidences = np.array([(counts[rows].T @ weighted[rows]).ravel() for rows in members])
        return np.hstack([units.sums(*counts.T), coincidences])

    def statistic(sums: Floats) -> Floats:
        totals, observed = sums[..., :k], sums[..., k:].reshape(*sums.shape[:-1], k, k)
        if metric == "nominal":
            distance = 1 - np.eye(k)
        elif metric == "ratio":
            distance = np.nan_to_num(np.subtract.outer(values, values) / np.add.outer(values, values)) ** 2
        else:
            ranks = totals.cumsum(axis=-1) - totals / 2
            distance = (ranks[..., :, None] - ranks[..., None, :]) ** 2
        expected = np.sum(totals[..., :, None] * totals[..., None, :] * distance, axis=(-2, -1))
        return np.asarray(1 - (totals.sum(axis=-1) - 1) * np.sum(observed * distance, axis=(-2, -1)) / expected)

    extremes = panel.extremes()
    return units.estimate(
        sums_of(panel, units), statistic, (-1, 1), UNANIMOUS, sums_of(extremes, Units(extremes.items))
    )
