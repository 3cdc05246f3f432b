"""Statistics of counts that are summed over cases. The last axis holds pairs of a numerator and a denominator."""

import numpy as np
from numpy.typing import ArrayLike

from lowmark.stats.bootstrap import Floats, Statistic, Units
from lowmark.stats.estimate import Estimate


def macro(sums: Floats) -> Floats:
    """The mean of the ratios whose denominator is not 0."""
    above, below = sums[..., 0::2], sums[..., 1::2]
    is_known = below > 1e-9
    return np.asarray(np.sum(above / np.where(is_known, below, np.inf), axis=-1) / is_known.sum(axis=-1))


def bleu(sums: Floats) -> Floats:
    """Papineni et al. (2002): each order's matches and n-grams, then the references' and the outputs' length."""
    precisions = np.maximum(sums[..., 0:-2:2], 0) / np.maximum(sums[..., 1:-2:2], 1e-9)
    brevity = np.exp(np.minimum(1 - sums[..., -2] / np.maximum(sums[..., -1], 1e-9), 0))
    return np.asarray(brevity * precisions.prod(axis=-1) ** (1 / precisions.shape[-1]))


POOLED: dict[str, Statistic] = {"macro": macro, "bleu": bleu}


def pooled(name: str, counts: Floats, clusters: ArrayLike | None = None) -> Estimate:
    """`counts` has a row for each case. The interval resamples cases."""
    units = Units(len(counts), clusters)
    usual = counts[:, 1::2].sum(axis=0) / max(len(counts), 1)
    extremes = [np.outer(usual, (end, 1)).ravel() for end in (0, 1)]
    return units.estimate(units.sums(*counts.T), POOLED[name], (0, 1), "nothing was counted", extremes)
