"""Tests of paired differences, and the correction for making several."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lowmark.stats.bootstrap import Floats, Units
from lowmark.stats.means import numbers

_MOST_EXACT = 16
_DRAWS = 20_000


def binomial_test(hits: int, tries: int, rate: float = 0.5, alternative: str = "greater") -> float:
    """The exact p. 1 if there are no tries."""
    from scipy.stats import binomtest

    return float(binomtest(hits, tries, rate, alternative).pvalue) if tries else 1.0


def mcnemar(gained: int, lost: int) -> float:
    """The two-sided p of McNemar's (1947) test, exact: a binomial test of the discordant pairs. 1 if there are none."""
    return binomial_test(gained, gained + lost, alternative="two-sided")


def sign_flip(differences: ArrayLike, *, greater: bool = False, clusters: ArrayLike | None = None) -> float:
    """The p of Fisher's randomisation test that paired differences are symmetric about 0. Two-sided unless `greater`.

    A cluster's differences change sign together. It is exact where they all have one size, or at most 16 are not 0;
    otherwise it takes 20,000 seeded draws.
    """
    data = numbers(differences)
    sums = Units(len(data), clusters).sums(data)[:, 0]
    sums = sums[np.abs(sums) > 1e-12]
    if not len(sums):
        return 1.0
    if np.allclose(np.abs(sums), abs(sums[0])):
        up = int(np.sum(sums > 0))
        return binomial_test(up, len(sums), 0.5) if greater else mcnemar(up, len(sums) - up)
    totals = sums.sum() - 2 * swapped(sums)
    return share_beyond(totals >= sums.sum() - 1e-9 if greater else np.abs(totals) >= abs(sums.sum()) - 1e-9)


def swapped(moves: Floats) -> Floats:
    """The sum of each subset of the rows, or of 20,000 seeded subsets."""
    if len(moves) <= _MOST_EXACT:
        subsets = (np.arange(2 ** len(moves))[:, None] >> np.arange(len(moves))) & 1
    else:
        subsets = np.random.default_rng(0).integers(2, size=(_DRAWS, len(moves)), dtype=np.int8)
    return np.concatenate([part @ moves for part in np.array_split(subsets, 20)])


def share_beyond(beyond: NDArray[np.bool_]) -> float:
    """A p from the subsets of `swapped`. Where they were drawn, the data count as one more, so that it is never 0."""
    return float((beyond.sum() + 1) / (_DRAWS + 1) if len(beyond) == _DRAWS else beyond.mean())


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, in the order given. They hold however the tests depend on each other."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        adjusted[index] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[index]))
    return adjusted


def cohens_h(first: float, second: float) -> float:
    """Cohen's (1988) effect size for the first share against the second."""
    return 2 * math.asin(math.sqrt(first)) - 2 * math.asin(math.sqrt(second))
