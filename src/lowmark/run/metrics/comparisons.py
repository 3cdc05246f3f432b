"""Every metric that sets one side against another. A run and `lowmark agree` both get theirs here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lowmark import stats
from lowmark.config.metric_names import HEADLINE, Pair, correlation_stem, pairs_of, people_stem, two_level_side
from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import HUMAN, ScorerEntry, Spec
from lowmark.core.outcome import OVERSAMPLED
from lowmark.core.scale import Ordinal
from lowmark.run.data.label_matrix import LabelMatrix
from lowmark.run.metrics import agreement, bias_corrected
from lowmark.run.metrics.among_raters import among_raters_metrics
from lowmark.run.metrics.columns import ResultColumns
from lowmark.run.metrics.rating_vectors import People, RatingVector, scorer_ratings, shared_cases
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.alternative_annotator import EPSILON
from lowmark.stats.bootstrap import UNBOUNDED, Bounds
from lowmark.stats.ppi import oversampled


@dataclass(frozen=True)
class Link:
    """A correlation. `classes` is its side with two levels, if it has one."""

    stem: str
    a: str
    b: str
    classes: str | None
    ranges: Mapping[str, Bounds]


@dataclass(frozen=True)
class Comparisons:
    cases: int
    ratings: Mapping[str, LabelMatrix]
    scorers: Mapping[str, RatingVector]
    pairs: Sequence[Pair]
    links: Sequence[Link] = ()
    epsilon: float = EPSILON
    only_scale: str | None = field(default=None, kw_only=True)

    @cached_property
    def people(self) -> dict[str, People]:
        return {HUMAN + name: People(ratings, self.cases) for name, ratings in self.ratings.items()}

    def side(self, name: str) -> RatingVector:
        return self.people[name].side if name in self.people else self.scorers[name]

    def sampled_side(self, pair: Pair, scope: Scope) -> RatingVector:
        """The judge's side, on labelled cases that are like the run's.

        With half of the labels on the few cases that it failed, a judge's misses would seem fewer than they are.
        """
        judge = self.side(pair.a)
        if not pair.against_people:
            return judge
        judged, _ = shared_cases([judge.left_out], scope)
        surplus = np.zeros(self.cases, dtype=bool)
        labelled = self.people[pair.b].panel.sizes > 0
        surplus[judged] = oversampled(labelled[judged], judge.level[judged], scope.clusters_of(judged))
        return replace(judge, left_out={**judge.left_out, OVERSAMPLED: surplus})

    def is_labelled(self, *sides: str) -> bool:
        return all(len(self.people[side].ratings.case) for side in sides if side in self.people)

    def metrics(self, scope: Scope) -> dict[str, Metric]:
        """Without labels, a pair has its headline metrics, as unknown, and the rest are left out."""
        by_name: dict[str, Metric] = {}

        def add(stem: str, metrics: Mapping[str, Metric]) -> None:
            by_name.update({f"{stem}/{name}": metric for name, metric in metrics.items()})

        for side, people in self.people.items():
            if self.is_labelled(side) and self.only_scale in (None, people.scale.name):
                name, scales = people.scale.name, len(self.people)
                add(people_stem(name, scales), among_raters_metrics(people, scope))
                add(people_stem(name, scales, "estimate"), bias_corrected.alone(people, people.scale, scope))
        for pair in self.pairs:
            a = self.sampled_side(pair, scope)
            metrics = agreement.between(a, self.side(pair.b), pair.scale, scope)
            is_labelled = self.is_labelled(pair.a, pair.b)
            add(pair.stem(), {name: metric for name, metric in metrics.items() if is_labelled or name in HEADLINE})
            if pair.against_people and is_labelled:
                add(pair.stem(), agreement.ceiling(a, self.people[pair.b], scope))
                add(pair.stem(), agreement.alt_test(a, self.people[pair.b], scope, self.epsilon)[1])
                add(pair.stem("estimate"), bias_corrected.corrected(self.side(pair.a), self.people[pair.b], scope))
        for link in self.links:
            add(link.stem, self._correlated(link, scope))
        return by_name

    def confusions(self, scope: Scope) -> dict[str, dict[str, Any]]:
        pairs = (pair for pair in self.pairs if self.is_labelled(pair.a, pair.b))
        return {p.stem(): agreement.confusion(self.side(p.a), self.side(p.b), p, scope) for p in pairs}

    def _correlated(self, link: Link, scope: Scope) -> dict[str, Metric]:
        first, second = (link.b, link.a) if link.classes == link.a else (link.a, link.b)
        a, b, ranges = self.side(first), self.side(second), (link.ranges[first], link.ranges[second])
        both, excluded = shared_cases([a.left_out, b.left_out], scope)
        estimates = agreement.on_numbers(a.number[both], b.number[both], ranges, scope.clusters_of(both))
        if link.classes:
            estimates["auc"] = stats.auc(
                a.number[both], b.level[both], bounds=ranges[0], clusters=scope.clusters_of(both)
            )
        return {name: Metric.of(estimate, excluded) for name, estimate in estimates.items()}


def comparisons_of(spec: Spec, tally: ResultColumns, ratings: Mapping[str, LabelMatrix], judges: bool) -> Comparisons:
    pairs = [pair for pair in pairs_of(spec) if judges or not pair.is_model]
    links = [
        Link(
            correlation_stem(spec, c),
            c.a,
            c.b,
            two_level_side(spec, c),
            {side: _range(spec, side) for side in (c.a, c.b)},
        )
        for c in spec.correlations
    ]
    links = [link for link in links if judges or not link.stem.startswith(MODEL)]
    named = {
        side for each in (pairs, links) for item in each for side in (item.a, item.b) if not side.startswith(HUMAN)
    }
    return Comparisons(tally.cases, ratings, {side: scorer_ratings(spec, tally, side) for side in named}, pairs, links)


def _range(spec: Spec, side: str) -> Bounds:
    name, _, measure = side.partition("/")
    owner = spec.scorer(name) or spec.human_scale(name)
    assert owner
    scale = owner.measure_bounds(measure) if measure and isinstance(owner, ScorerEntry) else owner.scale
    if isinstance(scale, Ordinal):
        return scale.numbers[0], scale.numbers[-1]
    return (scale.min, scale.max) if scale else UNBOUNDED
