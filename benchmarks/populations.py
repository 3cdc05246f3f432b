"""Simulated cases with a known failure rate, and raters and judges who see them through noise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

SIZES = (30, 50, 100, 200, 400)
FAILURE_RATES = (0.03, 0.07, 0.15, 0.3, 0.5)
RATER_NOISE = 0.3


@dataclass(frozen=True)
class Population:
    """A case has a hidden quality. A good rater fails `failure_rate` of the cases.

    On two levels, 0 fails. On five, 0 and 1 fail, and the other three are equally common.
    """

    failure_rate: float
    levels: int

    @property
    def pass_level(self) -> int:
        return self.levels // 2

    def quality(self, rng: np.random.Generator, n: int, cluster_size: int = 1) -> np.ndarray:
        """Cases of one cluster share half of their variance."""
        shared = np.repeat(rng.normal(size=-(-n // cluster_size)), cluster_size)[:n]
        return (shared + rng.normal(size=n)) / np.sqrt(2)

    def rate(
        self, rng: np.random.Generator, quality: np.ndarray, noise: float = RATER_NOISE, bias: float = 0
    ) -> np.ndarray:
        rate = self.failure_rate
        shares = [rate] if self.levels == 2 else [rate / 2, rate, rate + (1 - rate) / 3, rate + 2 * (1 - rate) / 3]
        seen = (quality + rng.normal(bias, noise, len(quality))) / np.hypot(1, noise)
        return np.digitize(seen, ndtri(shares))
