"""How often `lowmark agree` reaches each conclusion about judges of known quality, over the same grid.

    python benchmarks/conclusions.py [DRAWS]

One judge is as good as a rater. The other is the same, but passes half of the cases that it would have failed.
It exits 1 if, anywhere on the grid, the first is told that it cannot stand in, or the second that it can, in over 5% of
draws.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from populations import FAILURE_RATES, SIZES, Population

from lowmark import stats
from lowmark.config.schema import HumanScale
from lowmark.run.data.label_matrix import LabelMatrix
from lowmark.run.metrics import agreement
from lowmark.run.metrics.rating_vectors import People, RatingVector
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.alternative_annotator import EPSILON
from lowmark.studies.agreement.conclusion import AgreementEvidence, conclude

DESIGNS = ((2, 2, 0.3), (2, 3, 0.3), (2, 3, 0.1), (5, 3, 0.3))
"""Levels, raters, and the noise with which they and the judge see a case."""
MOST_ERRORS = 0.05


def conclusion(said: np.ndarray, people: People) -> str:
    """By the steps of `lowmark agree`, without the figures that the rule does not read."""
    judge, scope = RatingVector(said, said * 1.0, {}), Scope(np.ones(len(said), dtype=bool))
    metrics = agreement.on_each_level(judge, people.side, people.scale, scope)
    metrics |= agreement.ceiling(judge, people, scope) | agreement.alt_test(judge, people, scope, EPSILON)[1]
    return conclude(
        AgreementEvidence(metrics, Metric.of(stats.alpha(people.panel), {}), None, people, judge, EPSILON)
    ).code


def simulate(draws: int, cell: tuple[tuple[int, int, float], float, int]) -> tuple[Counter, Counter]:
    (levels, raters, noise), rate, n = cell
    population, rng = Population(rate, levels), np.random.default_rng([levels, raters, round(100 * rate), n])
    scale = HumanScale.model_validate({"name": "s", "levels": list(range(levels)), "pass": population.pass_level})
    case, rater = np.divmod(np.arange(n * raters), raters)
    good, blind = Counter(), Counter()
    for _ in range(draws):
        quality = population.quality(rng, n)
        people = People(
            LabelMatrix(scale, list("abc"[:raters]), case, rater, population.rate(rng, quality[case], noise)), n
        )
        said = population.rate(rng, quality, noise)
        good[conclusion(said, people)] += 1
        misses = (said < population.pass_level) & (rng.random(n) < 0.5)
        blind[conclusion(np.where(misses, population.pass_level, said), people)] += 1
    return good, blind


def main(draws: str = "400") -> bool:
    grid = list(product(DESIGNS, FAILURE_RATES, SIZES))
    with ProcessPoolExecutor() as pool:
        counts = dict(zip(grid, pool.map(partial(simulate, int(draws)), grid), strict=True))
    tables = {
        "As good as a rater: cannot_stand_in": (0, "cannot_stand_in"),
        "Misses half of the failures: stands_in": (1, "stands_in"),
        "As good as a rater: stands_in": (0, "stands_in"),
        "Misses half of the failures: cannot_stand_in": (1, "cannot_stand_in"),
    }
    highest = []
    for title, (judge, code) in tables.items():
        shares = {cell: each[judge][code] / int(draws) for cell, each in counts.items()}
        highest.append(max(shares.values()))
        print(
            f"\n{title}, at most {highest[-1]:.1%}\n| Levels, raters, noise | Failures |",
            " | ".join(f"n = {n}" for n in SIZES),
            "|",
        )
        for design, rate in product(DESIGNS, FAILURE_RATES):
            print(f"| {design} | {rate:.0%} |", " | ".join(f"{shares[design, rate, n]:.0%}" for n in SIZES), "|")
    return max(highest[:2]) <= MOST_ERRORS


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
