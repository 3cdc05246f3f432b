import numpy as np
import pytest

from lowmark import stats


def sample(seed, labelled=200, cases=2000):
    """People's mean is 0, and the judge is too kind by 1."""
    rng = np.random.default_rng(seed)
    people = rng.normal(size=cases)
    return np.where(np.arange(cases) < labelled, people, np.nan), people + rng.normal(1, 0.5, cases)


def test_a_worked_example():
    # The judge's mean on the rest is 5, and it is 1 too high on the labelled cases. The variance is (2/3) / 3 + 1 / 2.
    found = stats.ppi_mean([1, 2, 3, None, None], [1, 3, 5, 4, 6], weight=1)
    half = 1.959964 * (2 / 9 + 1 / 2) ** 0.5
    assert (found.value, found.n) == pytest.approx((4, 3))
    assert found.ci[0] < 4 - half < 4 + half < found.ci[1]


def test_the_judges_bias_is_removed_and_the_tuned_weight_gives_the_narrowest_interval():
    labels, judge = sample(0)
    tuned = stats.ppi_mean(labels, judge)
    assert tuned.ci[0] < 0 < tuned.ci[1] < 0.2
    widths = [np.ptp(stats.ppi_mean(labels, judge, weight=weight).ci) for weight in (0, 0.4, 1)]
    assert np.ptp(tuned.ci) < min(widths)


@pytest.mark.parametrize("useless", [lambda judge: -judge, np.ones_like])
def test_a_useless_judge_falls_back_on_the_labels(useless):
    labels, judge = sample(1)
    assert stats.ppi_mean(labels, useless(judge)) == stats.ppi_mean(labels, judge, weight=0)


def test_labels_that_all_pass_leave_room_for_failures():
    found = stats.ppi_mean([1] * 20 + [None] * 80, [1, 0] * 50, bounds=(0, 1))
    assert found == stats.share([True] * 20)


def test_copies_in_a_cluster_do_not_narrow_the_interval():
    labels, judge = sample(2)
    copied = stats.ppi_mean(np.repeat(labels, 4), np.repeat(judge, 4), clusters=np.repeat(range(2000), 4))
    assert copied.ci == pytest.approx(stats.ppi_mean(labels, judge).ci, abs=0.002)


def test_the_labels_that_are_planned_give_the_interval_that_was_wanted():
    assert (stats.labels_needed(0.05), stats.labels_needed(0.05, cases=300)) == (385, None)
    needed = stats.labels_needed(0.07, variance=1, correlation=1.25**-0.5, cases=2000)
    halves = [np.ptp(stats.ppi_mean(*sample(seed, needed)).ci) / 2 for seed in range(30)]
    assert np.mean(halves) == pytest.approx(0.07, rel=0.06)
