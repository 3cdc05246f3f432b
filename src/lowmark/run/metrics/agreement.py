"""How far one side agrees with another: a judge with people, or with another judge."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lowmark import stats
from lowmark.config.metric_names import CORRELATIONS, Pair, chance_corrected, recalled
from lowmark.config.schema import HumanScale
from lowmark.core.outcome import TOO_FEW_RATERS, UNLABELLED
from lowmark.core.text import in_name
from lowmark.run.metrics.rating_vectors import PairedLevels, People, RatingVector, shared_cases, unusable
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats import Estimate
from lowmark.stats.bootstrap import Floats, Integers, Mask
from lowmark.stats.correlation import Ranges
from lowmark.stats.estimate import unknown


def on_levels(a: Integers, b: Integers, scale: HumanScale, clusters: Integers | None) -> dict[str, Estimate]:
    apart, levels = np.abs(a - b), len(scale.levels)
    estimates = {"exact": stats.share(apart == 0, clusters=clusters)}
    if not scale.nominal:
        estimates["adjacent"] = stats.share(apart <= 1, clusters=clusters)
        estimates["mean_abs_diff"] = stats.mean(apart, bounds=(0, levels - 1), clusters=clusters)
        estimates["qwk"] = stats.qwk(a, b, levels=levels, clusters=clusters)
    return estimates | {"kappa": stats.kappa(a, b, levels=levels, clusters=clusters)}


def on_numbers(a: Floats, b: Floats, ranges: Ranges, clusters: Integers | None) -> dict[str, Estimate]:
    return {name: getattr(stats, name)(a, b, ranges=ranges, clusters=clusters) for name in CORRELATIONS}


def leniency(differences: Floats, scale: HumanScale, clusters: Integers | None) -> Estimate:
    span = scale.bounds[1] - scale.bounds[0]
    return stats.mean(differences, bounds=(-span, span), clusters=clusters)


def gains(
    a: Integers, b: Integers, reference: Integers, scale: HumanScale, clusters: Integers | None
) -> dict[str, Estimate]:
    """How much better `a` agrees with the reference than `b` does, paired on each case."""
    first, second, levels = np.abs(a - reference), np.abs(b - reference), len(scale.levels)
    estimates = {"exact": _more_often(first == 0, second == 0, clusters)}
    if not scale.nominal:
        estimates["adjacent"] = _more_often(first <= 1, second <= 1, clusters)
        estimates["mean_abs_diff"] = stats.mean(first - second, bounds=(1 - levels, levels - 1), clusters=clusters)
        estimates["qwk"] = stats.kappa_difference(a, b, reference, quadratic=True, levels=levels, clusters=clusters)
    return estimates | {"kappa": stats.kappa_difference(a, b, reference, levels=levels, clusters=clusters)}


def _more_often(first: Mask, second: Mask, clusters: Integers | None) -> Estimate:
    return stats.mean(first * 1.0 - second, bounds=(-1, 1), clusters=clusters)


def between(a: RatingVector, b: RatingVector, scale: HumanScale, scope: Scope) -> dict[str, Metric]:
    """`b` is the reference: recall is of its levels, and leniency is how far `a` lies above it."""
    metrics = on_each_level(a, b, scale, scope)
    if scale.nominal:
        return metrics
    both, excluded = shared_cases([a.left_out, b.left_out], scope)
    estimates = on_numbers(a.number[both], b.number[both], (scale.bounds, scale.bounds), scope.clusters_of(both))
    estimates["leniency"] = leniency(a.number[both] - b.number[both], scale, scope.clusters_of(both))
    return metrics | {name: Metric.of(estimate, excluded) for name, estimate in estimates.items()}


def on_each_level(a: RatingVector, b: RatingVector, scale: HumanScale, scope: Scope) -> dict[str, Metric]:
    both, excluded = shared_cases([a.left_out, b.left_out], scope)
    paired = PairedLevels.of([a, b], both, scope)
    judged, given = paired.levels
    metrics = {name: paired.counted(each) for name, each in on_levels(judged, given, scale, paired.clusters).items()}
    for name, levels in recalled(scale).items():
        metrics[name] = _share_also(paired.only(np.take(levels, given)), 0, levels, "the reference", both)
    for level, levels in zip(scale.levels, np.eye(len(scale.levels), dtype=bool).tolist(), strict=True):
        metrics[f"precision/{in_name(level)}"] = _share_also(
            paired.only(np.take(levels, judged)), 1, levels, "the judge", both
        )
    return {name: Metric.of(estimate, excluded) for name, estimate in metrics.items()}


def _share_also(cases: PairedLevels, side: int, levels: Sequence[bool], who: str, compared: Mask) -> Estimate:
    """Of the cases to which `who` gave one of the levels, the share to which this side did too."""
    if compared.any() and not len(cases.rows):
        return unknown(0, f"{who} never gave this level")
    return cases.counted(stats.share(np.take(levels, cases.levels[side]), clusters=cases.clusters))


def confusion(a: RatingVector, b: RatingVector, pair: Pair, scope: Scope) -> dict[str, Any]:
    """A row for each of the reference's levels, and a column for each of the judge's.

    A case with two medians counts a half for each.
    """
    paired, k = PairedLevels.of([a, b], shared_cases([a.left_out, b.left_out], scope)[0], scope), len(pair.scale.levels)
    counts = np.bincount(paired.levels[1] * k + paired.levels[0], minlength=k * k).reshape(k, k) / paired.copies
    return {
        "judge": pair.a,
        "against": pair.b,
        "levels": pair.scale.levels,
        "nominal": pair.scale.nominal,
        "confusion": [[int(count) if count.is_integer() else count for count in row] for row in counts.tolist()],
    }


def with_two_raters(judge: RatingVector, people: People, scope: Scope) -> tuple[Mask, dict[str, int]]:
    sizes = people.panel.sizes
    return shared_cases([judge.left_out, {UNLABELLED: sizes == 0, TOO_FEW_RATERS: sizes == 1}], scope)


def ceiling(judge: RatingVector, people: People, scope: Scope) -> dict[str, Metric]:
    """The judge and each left-out rater against the same remaining raters.

    A rater compared with a consensus that includes them would look better than any judge could.
    """
    cases, excluded = with_two_raters(judge, people, scope)
    ratings, rest, scale = people.ratings, people.rest, people.scale
    labels = cases[ratings.case] & ~unusable(rest.left_out, len(ratings.case))
    # A case's labels are not independent, so it is their cluster if nothing larger is.
    by_label = Scope(labels, ratings.case if scope.clusters is None else scope.clusters[ratings.case])
    paired = PairedLevels.of([rest], labels, by_label)
    levels = [judge.level[ratings.case[paired.rows]], ratings.level[paired.rows], *paired.levels]
    paired = replace(paired, rows=ratings.case[paired.rows], levels=levels)
    by_statistic = {"exact": _hits(paired, [side == levels[2] for side in levels[:2]])}
    kappa, options = chance_corrected(scale), {"levels": len(scale.levels), "clusters": paired.clusters}
    by_statistic[kappa] = [paired.counted(getattr(stats, kappa)(side, levels[2], **options)) for side in levels[:2]]
    gap = stats.kappa_difference(
        *levels, quadratic=not scale.nominal, levels=len(scale.levels), clusters=paired.clusters
    )
    by_statistic[kappa].append(paired.counted(gap))
    for name, among in recalled(scale).items():
        given = paired.only(np.take(among, levels[2]))
        by_statistic[name] = _hits(given, [np.take(among, side) for side in given.levels[:2]])
    return {
        f"ceiling/{name}/{who}": Metric.of(estimate, excluded)
        for name, estimates in by_statistic.items()
        for who, estimate in zip(("judge", "rater", "gap"), estimates, strict=True)
    }


def _hits(paired: PairedLevels, hits: Sequence[Mask]) -> list[Estimate]:
    """The judge's share of hits, the left-out rater's, and the first minus the second."""
    shares = [stats.share(each, clusters=paired.clusters) for each in hits]
    return [paired.counted(each) for each in (*shares, _more_often(hits[0], hits[1], paired.clusters))]


def alt_test(
    judge: RatingVector, people: People, scope: Scope, epsilon: float
) -> tuple[stats.AltTest, dict[str, Metric]]:
    cases, excluded = with_two_raters(judge, people, scope)
    judged, panel, clusters = judge.number[cases], people.panel.only(cases), scope.clusters_of(cases)
    test = stats.alt_test(judged, panel, epsilon=epsilon, nominal=people.scale.nominal, clusters=clusters)
    metrics = {
        "alt_test_winning_rate": test.winning_rate,
        "alt_test_advantage": test.advantage,
        "alt_test_lead": test.lead,
    }
    return test, {name: Metric.of(estimate, excluded) for name, estimate in metrics.items()}
