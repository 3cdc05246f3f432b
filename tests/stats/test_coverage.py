"""Intervals where failures are rare. The whole grid is in benchmarks/interval_coverage.py."""

import numpy as np
import pytest

from lowmark import stats
from lowmark.stats.bootstrap import Units
from lowmark.stats.differences import regrouping_test, swap_test


def passes(rng, n, failures=0.03, flips=0.01):
    """What is true of each case, and what a good judge says."""
    truth = rng.random(n) > failures
    return truth, truth ^ (rng.random(n) < flips)


def corrected(rng, labelled):
    truth, said = passes(rng, 600, 0.07, 0.02)
    return stats.ppi_mean(np.where(labelled(said), truth, np.nan), said, bounds=(0, 1))


@pytest.mark.parametrize(
    ("estimate", "truth"),
    [
        (lambda rng: stats.kappa(*passes(rng, 100)), 1 - 0.01 / (0.03 * 0.9606 + 0.97 * 0.0394)),
        (lambda rng: stats.mean(passes(rng, 50)[0] * rng.uniform(90, 100, 50), bounds=(0, 100)), 0.97 * 95),
        (lambda rng: corrected(rng, lambda said: np.arange(600) < 50), 0.93),
        (lambda rng: corrected(rng, lambda said: np.where(said, said.cumsum(), (~said).cumsum()) <= 40), 0.93),
    ],
    ids=["kappa", "mean", "corrected", "corrected-by-stratum"],
)
def test_an_interval_covers_and_still_says_something(estimate, truth):
    rng = np.random.default_rng(0)
    intervals = [found.ci for _ in range(300) if (found := estimate(rng)).ci]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.92
    assert np.median([high - low for low, high in intervals]) < (0.2 if truth > 0.9 else 1) * truth * 1.2


def test_labels_drawn_from_the_judges_passes_and_failures_are_weighted_by_how_common_each_is():
    said = np.repeat([1, 0], [900, 100])
    labels = np.full(1000, np.nan)
    labels[:50], labels[-50:] = np.arange(50) >= 2, np.arange(50) < 18
    assert stats.ppi_mean(labels, said, bounds=(0, 1)).value == pytest.approx(0.9 * 0.96 + 0.1 * 0.36)
    labels[:50] = np.nan
    assert "not a random subset" in stats.ppi_mean(labels, said, bounds=(0, 1)).reason


@pytest.mark.parametrize("is_deterministic", [False, True])
def test_one_run_against_five_of_an_equal_system_differs_at_most_one_time_in_twenty(is_deterministic):
    rng, units, found = np.random.default_rng(0), Units(100), []
    for _ in range(150):
        fails = rng.random((6, 100)) < (0.1 if is_deterministic else 0.02)
        fails[2:] = fails[1] if is_deterministic else fails[2:]
        one, five = np.split(np.array([units.sums(run, 1) for run in fails]), [1])

        def mean(sums):
            return sums[..., 0] / sums[..., 1]

        p = regrouping_test(one, five, mean)
        found.append(p <= 0.05 and swap_test(one[0], five.mean(axis=0), mean) <= 0.05)
    assert np.mean(found) <= 0.05
