"""How often each 95% interval holds the true value, over a grid of sample sizes and failure rates.

    python benchmarks/interval_coverage.py [DRAWS]

It prints each statistic's lowest coverage on the grid, and exits 1 if any is under 92%. An unknown interval counts as
covering, and the share of those is printed too. The true value is the statistic of 200,000 cases.
"""

import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from populations import FAILURE_RATES, SIZES, Population

from lowmark import stats
from lowmark.stats.bootstrap import Units
from lowmark.stats.differences import difference, difference_of_shares
from lowmark.stats.panel import Panel

UNLABELLED_PER_LABEL = 5
CLUSTER_SIZE = 5
LEAST_COVERAGE = 0.92


def of_scores(rng: np.random.Generator, rate: float, n: int) -> dict[str, stats.Estimate]:
    """A run's own metrics. A failure scores 0, and any other case 85 to 100."""
    population = Population(rate, 2)
    quality = population.quality(rng, n)
    first, second = population.rate(rng, quality), population.rate(rng, quality, bias=0.2)
    scores, later = first * rng.uniform(85, 100, n), second * rng.uniform(85, 100, n)
    counts, units = rng.integers(1, 9, n), Units(n)
    together, clusters = population.rate(rng, population.quality(rng, n, CLUSTER_SIZE)), np.arange(n) // CLUSTER_SIZE
    return {
        "share": stats.share(first),
        "share, clustered": stats.share(together, clusters=clusters),
        "mean": stats.mean(scores, bounds=(0, 100)),
        "mean, clustered": stats.mean(together * rng.uniform(85, 100, n), bounds=(0, 100), clusters=clusters),
        "pooled ratio": stats.ratio(first * rng.binomial(counts, 0.95), counts, bounds=(0, 1)),
        "standardised": stats.standardised(first, np.arange(n) % 2, [0.2, 0.8], bounds=(0, 1)),
        "median": stats.quantile(scores + rng.random(n), 0.5),
        "difference of shares": difference_of_shares(first * 1.0, second * 1.0),
        "difference of means": difference(
            units, units.sums(scores, 1), units.sums(later, 1), lambda s: s[..., 0] / s[..., 1], (0, 100)
        ),
    }


def of_ratings(rng: np.random.Generator, population: Population, n: int) -> dict[str, stats.Estimate]:
    """Three raters and a slightly lenient judge."""
    quality, top = population.quality(rng, n), population.levels - 1
    raters = np.column_stack([population.rate(rng, quality) for _ in range(3)])
    judge, rater, other = population.rate(rng, quality, 0.4, 0.1), raters[:, 0], raters[:, 1]
    panel, fails = Panel(**vars(Panel.of(raters)) | {"ends": (0, top)}), rater < population.pass_level
    caught, ranges = [side[fails] < population.pass_level for side in (judge, other)], ((0, top), (0, top))
    found = {
        "kappa": stats.kappa(judge, rater, levels=top + 1),
        "qwk": stats.qwk(judge, rater, levels=top + 1),
        "kappa gap": stats.kappa_difference(judge, other, rater, quadratic=True, levels=top + 1),
        "recall": stats.share(caught[0]),
        "recall gap": stats.mean(caught[0] * 1.0 - caught[1], bounds=(-1, 1)),
        "leniency": stats.mean(judge - raters.mean(axis=1), bounds=(-top, top)),
        "alpha": stats.alpha(panel),
        "interval alpha": stats.alpha(panel, "interval"),
        "Fleiss' kappa": stats.fleiss_kappa(panel),
        "AC1": stats.gwet_ac1(panel, levels=top + 1),
        "ICC(2,1)": stats.icc(panel, "2_1"),
        "ICC(1,k)": stats.icc(panel, "1_k"),
        "alt-test advantage": stats.alt_test(judge, panel).advantage,
        "AUC": stats.auc(judge, ~fails, bounds=(0, top)),
    }
    for name in ("pearson", "spearman", "kendall"):
        found[name] = getattr(stats, name)(judge, raters.mean(axis=1), ranges=ranges)
    return found


def of_estimates(rng: np.random.Generator, population: Population, n: int) -> dict[str, stats.Estimate]:
    """n labels, drawn at random or evenly from the judge's passes and failures."""
    quality = population.quality(rng, n * (1 + UNLABELLED_PER_LABEL))
    rater, judge = population.rate(rng, quality), population.rate(rng, quality, 0.2, 0.1)
    passed, judge_passed = rater >= population.pass_level, judge >= population.pass_level
    at_random = np.arange(len(judge)) < n
    evenly = np.where(judge_passed, judge_passed.cumsum(), (~judge_passed).cumsum()) <= n // 2
    return {
        "corrected mean": stats.ppi_mean(np.where(at_random, rater, np.nan), judge, bounds=(0, population.levels - 1)),
        "corrected pass rate": stats.ppi_mean(np.where(at_random, passed, np.nan), judge_passed, bounds=(0, 1)),
        "corrected pass rate, stratified": stats.ppi_mean(
            np.where(evenly, passed, np.nan), judge_passed, bounds=(0, 1)
        ),
    }


def estimates(rng: np.random.Generator, population: Population, n: int) -> dict[str, stats.Estimate]:
    found = of_ratings(rng, population, n) | of_estimates(rng, population, n)
    return found | (of_scores(rng, population.failure_rate, n) if population.levels == 2 else {})


def simulate(draws: int, population: Population) -> list[tuple[str, float, float, str]]:
    """For each statistic and size: its coverage, its share of unknown intervals, and where on the grid this is."""
    true = {name: each.value for name, each in estimates(np.random.default_rng(0), population, 200_000).items()}
    true["corrected pass rate, stratified"] = true["corrected pass rate"]
    rows = []
    for n in SIZES:
        rng, missed, unknown = np.random.default_rng(n), Counter(), Counter()
        for _ in range(draws):
            for name, found in estimates(rng, population, n).items():
                unknown[name] += not found.ci
                missed[name] += bool(found.ci and not found.ci[0] <= true[name] <= found.ci[1])
        where = f"n = {n}, {population.failure_rate:.0%}, {population.levels} levels"
        rows += [(name, 1 - missed[name] / draws, unknown[name] / draws, where) for name in true]
    return rows


def main(draws: str = "1000") -> bool:
    cells = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        populations = [Population(*each) for each in product(FAILURE_RATES, (2, 5))]
        for rows in pool.map(partial(simulate, int(draws)), populations):
            for name, *cell in rows:
                cells[name].append(cell)
    print("| Interval | Lowest coverage | At | Mean coverage | Unknown, on average | Unknown, at most |")
    for name, own in cells.items():
        (lowest, _, where), (coverage, unknown, _) = min(own), zip(*own, strict=True)
        shares = (lowest, np.mean(coverage), np.mean(unknown), max(unknown))
        print("| {} | {:.1%} | {where} | {:.1%} | {:.1%} | {:.0%} |".format(name, *shares, where=where))
    return all(min(own)[0] >= LEAST_COVERAGE for own in cells.values())


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
