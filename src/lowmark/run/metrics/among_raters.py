"""How far the people agree among themselves."""

from collections.abc import Iterator

import numpy as np

from lowmark import stats
from lowmark.config.metric_names import chance_corrected
from lowmark.core.outcome import TOO_FEW_RATERS, UNLABELLED
from lowmark.core.text import in_name
from lowmark.run.metrics.agreement import leniency
from lowmark.run.metrics.rating_vectors import PairedLevels, People, shared_cases
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.intraclass import FORMS

MOST_RATERS = 50


def among_raters_metrics(people: People, scope: Scope) -> dict[str, Metric]:
    """Of the cases that have two ratings or more."""
    sizes = people.panel.sizes
    cases = scope.inside & (sizes > 1)
    panel, clusters = people.panel.only(cases), scope.clusters_of(cases)
    estimates = {}
    if not people.scale.nominal:
        estimates["alpha_ordinal"] = stats.alpha(panel, "ordinal", clusters=clusters)
        estimates["alpha_interval"] = stats.alpha(panel, "interval", clusters=clusters)
    estimates["alpha_nominal"] = stats.alpha(panel, "nominal", clusters=clusters)
    estimates["fleiss_kappa"] = stats.fleiss_kappa(panel, clusters=clusters)
    estimates["gwet_ac1"] = stats.gwet_ac1(panel, levels=len(people.scale.levels), clusters=clusters)
    if not people.scale.nominal:
        estimates |= {f"icc_{form}": stats.icc(panel, form, clusters=clusters) for form in FORMS}
    labelled = int(np.count_nonzero(sizes[scope.inside]))
    metrics = {
        name: Metric.of(
            estimate, {UNLABELLED: int(scope.inside.sum()) - labelled, TOO_FEW_RATERS: labelled - estimate.n}
        )
        for name, estimate in estimates.items()
    }
    return metrics | dict(_each_against_the_rest(people, scope))


def _each_against_the_rest(people: People, scope: Scope) -> Iterator[tuple[str, Metric]]:
    """For the most active raters, on the cases that another also rated."""
    ratings, rest = people.ratings, people.rest
    active = np.bincount(ratings.rater[~rest.left_out[UNLABELLED]], minlength=len(ratings.raters))
    left_out = {TOO_FEW_RATERS if reason == UNLABELLED else reason: mask for reason, mask in rest.left_out.items()}
    for rater in sorted(np.argsort(-active, kind="stable")[: min(MOST_RATERS, np.count_nonzero(active))]):
        labels = Scope((ratings.rater == rater) & scope.inside[ratings.case], scope.clusters_of(ratings.case))
        own, excluded = shared_cases([left_out], labels)
        paired, kappa = PairedLevels.of([rest], own, labels), chance_corrected(people.scale)
        rated, levels = ratings.level[paired.rows], len(people.scale.levels)
        metrics = {
            "exact": paired.counted(stats.share(rated == paired.levels[0], clusters=paired.clusters)),
            kappa: paired.counted(
                getattr(stats, kappa)(rated, *paired.levels, levels=levels, clusters=paired.clusters)
            ),
        }
        if not people.scale.nominal:
            apart = people.panel.value[own] - rest.number[own]
            metrics["leniency"] = leniency(apart, people.scale, labels.clusters_of(own))
        stem = f"rater/{in_name(ratings.raters[rater])}"
        yield from ((f"{stem}/{name}", Metric.of(estimate, excluded)) for name, estimate in metrics.items())
