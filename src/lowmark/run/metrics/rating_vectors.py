"""What a scorer, or a scale's raters together, said of each case."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from lowmark.config.metric_specs import column_of
from lowmark.config.schema import Spec
from lowmark.core.outcome import EXAMPLE, MISSING_OUTPUT, TIE, UNLABELLED, is_failure
from lowmark.run.data.label_matrix import LabelMatrix
from lowmark.run.metrics.columns import Column, ResultColumns
from lowmark.run.metrics.slices import Scope
from lowmark.stats.bootstrap import Floats, Integers, Mask, at
from lowmark.stats.estimate import Estimate
from lowmark.stats.panel import Panel


@dataclass(frozen=True)
class RatingVector:
    """For each case a level's index and a number. `left_out` marks, by reason, the cases where they mean nothing.

    An even number of raters has two medians: `level` is then the lower, and `upper` the higher.
    """

    level: Integers
    number: Floats
    left_out: Mapping[str, Mask]
    upper: Integers | None = None

    @property
    def medians(self) -> Integers:
        return np.stack([self.level, self.level if self.upper is None else self.upper])

    def named(self, row: int, levels: Sequence[str]) -> str:
        ends = (self.level[row], (self.level if self.upper is None else self.upper)[row])
        return " or ".join(dict.fromkeys(levels[index] for index in ends))

    def spans(self, levels: Integers) -> Mask:
        """For each case, whether that level is its median or lies between its two."""
        low, high = self.medians
        return np.asarray((low <= levels) & (levels <= high))


@dataclass(frozen=True)
class PairedLevels:
    """Several sides' `levels` on the same cases, whose numbers are `rows`.

    Where a side has two medians, every case stands once with each. Taking the lower alone would favour a harsh judge.
    """

    rows: Integers
    levels: Sequence[Integers]
    clusters: Integers | None
    copies: int

    @classmethod
    def of(cls, sides: Sequence[RatingVector], cases: Mask, scope: Scope) -> Self:
        choices = [[0, 1] if np.ptp(side.medians[:, cases], axis=0).any() else [0] for side in sides]
        picks = list(product(*choices))
        rows = np.tile(np.flatnonzero(cases), len(picks))
        levels = [np.concatenate([side.medians[pick[n], cases] for pick in picks]) for n, side in enumerate(sides)]
        clusters = rows if scope.clusters is None and len(picks) > 1 else scope.clusters_of(rows)
        return cls(rows, levels, clusters, len(picks))

    def only(self, kept: Mask) -> Self:
        levels = [side[kept] for side in self.levels]
        return replace(self, rows=self.rows[kept], levels=levels, clusters=at(self.clusters, kept))

    def counted(self, estimate: Estimate) -> Estimate:
        """With each case counted once in its n."""
        return replace(estimate, n=int(np.count_nonzero(np.bincount(self.rows))))


class People:
    """A scale's raters, over all the cases of a run."""

    def __init__(self, ratings: LabelMatrix, cases: int) -> None:
        self.ratings, self.scale = ratings, ratings.scale
        k, numbers = len(self.scale.levels), self.scale.scale.numbers
        self.counts = np.bincount(ratings.case * k + ratings.level, minlength=cases * k).reshape(cases, k)
        self.panel = Panel(cases, ratings.case, ratings.rater, np.array(numbers)[ratings.level], self.scale.bounds)

    @cached_property
    def votes(self) -> Integers:
        """The `counts`, in which an adjudicator's decision takes the place of a case's labels."""
        votes = self.counts.copy()
        for row, decision in self.ratings.decided.items():
            votes[row] = np.arange(votes.shape[1]) == decision
        return votes

    @property
    def missing(self) -> dict[str, Mask]:
        return {UNLABELLED: self.panel.sizes == 0}

    @cached_property
    def side(self) -> RatingVector:
        """Their level is the median or, if nominal, the commonest. Their number is the mean."""
        return self._consensus(self.votes)

    @cached_property
    def rest(self) -> RatingVector:
        """For each label, not each case: what the case's other raters said."""
        own = np.eye(len(self.scale.levels), dtype=np.intp)[self.ratings.level]
        return self._consensus(self.counts[self.ratings.case] - own)

    def _consensus(self, counts: Integers) -> RatingVector:
        total = counts.sum(axis=1)
        mean, left_out = np.round(counts @ self.scale.scale.numbers / np.maximum(total, 1), 9), {UNLABELLED: total == 0}
        if self.scale.nominal:
            tied = (np.sum(counts == counts.max(axis=1, keepdims=True), axis=1) > 1) & (total > 0)
            return RatingVector(counts.argmax(axis=1), mean, left_out | {TIE: tied})
        surplus = 2 * counts.cumsum(axis=1) - total[:, None]
        return RatingVector(np.argmax(surplus >= 0, axis=1), mean, left_out, np.argmax(surplus > 0, axis=1))


def scorer_ratings(spec: Spec, tally: ResultColumns, named: str) -> RatingVector:
    """Of a scorer's id, or of scorer/measure."""
    name, slash, measure = named.partition("/")
    scorer = spec.scorer(name)
    assert scorer
    column = tally.columns.get(column_of(scorer) + slash + measure) or Column()
    rows, cases = np.asarray(column.rows, dtype=np.intp), np.arange(tally.cases)
    values, divisors = np.zeros(tally.cases), np.ones(tally.cases)
    values[rows], divisors[rows] = column.values, column.denominators or 1
    # A failed system is given the lowest level, and that is not the scorer's opinion.
    failed = {MISSING_OUTPUT: tally.without_output, EXAMPLE: tally.few_shot_rows.get(name, [])}
    left_out = {reason: np.isin(cases, excluded) for reason, excluded in {**column.left_out, **failed}.items()}
    left_out |= {
        "zero_denominator": divisors == 0,
        "not_reported": ~np.isin(cases, rows) & ~unusable(left_out, len(cases)),
    }
    if named not in scorer.sides:
        return RatingVector(np.zeros_like(cases), values / np.where(divisors == 0, 1, divisors), left_out)
    level = values.astype(np.intp)
    return RatingVector(level, np.array(scorer.sides[named].numbers)[level], left_out)


def unusable(left_out: Mapping[str, Mask], size: int) -> Mask:
    return np.asarray(np.any([np.zeros(size, dtype=bool), *left_out.values()], axis=0))


def shared_cases(left_out: Sequence[Mapping[str, Mask]], scope: Scope) -> tuple[Mask, dict[str, int]]:
    """The cases that no side leaves out, and the others by reason. A failure on an unlabelled case is no loss."""
    kept = scope.inside.copy()
    excluded: Counter[str] = Counter()
    reasons = [item for side in left_out for item in side.items()]
    for reason, mask in sorted(reasons, key=lambda item: (item[0] != UNLABELLED, is_failure(item[0]))):
        excluded[reason] += int((kept & mask).sum())
        kept &= ~mask
    return kept, dict(+excluded)
