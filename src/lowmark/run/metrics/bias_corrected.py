"""What people would say of all the cases: from the labels alone, the judge alone, and the judge corrected by labels."""

from collections.abc import Iterator

import numpy as np

from lowmark import stats
from lowmark.config.schema import HumanScale
from lowmark.core.outcome import MISSING_OUTPUT, NOT_APPLICABLE
from lowmark.run.metrics.rating_vectors import People, RatingVector, shared_cases, unusable
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.bootstrap import Bounds, Floats


def targets(source: RatingVector | People, scale: HumanScale) -> Iterator[tuple[str, Floats, Bounds]]:
    """Each thing that is estimated, with each case's value.

    People's pass is the share of a case's raters who pass it. That of their median would move with their number.
    """
    if not scale.nominal:
        yield "mean", (source.side if isinstance(source, People) else source).number, scale.bounds
    if scale.pass_level:
        votes = source.votes if isinstance(source, People) else np.eye(len(scale.levels))[source.level]
        yield "pass_rate", votes @ np.array(scale.passes, dtype=float) / np.maximum(votes.sum(axis=1), 1), (0, 1)


def alone(source: RatingVector | People, scale: HumanScale, scope: Scope) -> dict[str, Metric]:
    cases, excluded = shared_cases([source.missing if isinstance(source, People) else source.left_out], scope)
    return {
        name: Metric.of(stats.mean(values[cases], bounds=bounds, clusters=scope.clusters_of(cases)), excluded)
        for name, values, bounds in targets(source, scale)
    }


def corrected(judge: RatingVector, people: People, scope: Scope) -> dict[str, Metric]:
    """Over every case that has an output and that the judge applies to.

    A judge may fail on the worst outputs, so leaving those out would bias the estimate. Any stand-in for its level
    leaves PPI unbiased, since the labels correct that too; its mean elsewhere is used.
    """
    outside = {reason: mask for reason, mask in judge.left_out.items() if reason in (MISSING_OUTPUT, NOT_APPLICABLE)}
    cases, excluded = shared_cases([outside], scope)
    scored = ~unusable(judge.left_out, len(cases))
    unlabelled = unusable(people.missing, len(cases))
    uncorrected = alone(judge, people.scale, scope)
    metrics: dict[str, Metric] = {}
    for (name, judged, bounds), (_, given, _) in zip(
        targets(judge, people.scale), targets(people, people.scale), strict=True
    ):
        labels = np.where(unlabelled, np.nan, given)[cases]
        estimate = stats.ppi_mean(
            labels,
            np.where(scored, judged, uncorrected[name].value or 0)[cases],
            bounds=bounds,
            strata=np.where(scored, judge.level, -1)[cases],
            clusters=scope.clusters_of(cases),
        )
        metrics |= {name: Metric.of(estimate, excluded), f"{name}_judge_only": uncorrected[name]}
    return metrics
