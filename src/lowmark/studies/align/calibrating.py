"""Fits the mapping from a judge's answers to people's levels, and cross-validates it."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from lowmark.core.scale import Ordinal
from lowmark.judging.calibration import WHOLE, LevelMap
from lowmark.stats.bootstrap import Floats, Integers, Mask
from lowmark.stats.cohen import distances
from lowmark.stats.mapping import best_mapping
from lowmark.studies.align.asking import Trial
from lowmark.studies.align.labelled import UNKNOWN

_FOLDS, _MOST_BINS = 10, 20
_PRIOR = 0.5
"""The cases' worth of belief that a level means what it says. Without it, one case would decide a rare level."""


class Calibrator:
    """By thresholds where the judge gave probabilities for ordered levels, and otherwise level by level."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._labelled = trial, trial.labelled
        self._scale, rubric = Ordinal(trial.labelled.levels), trial.config.spec.scorers[0].rubric
        self._is_symmetric = bool(rubric and rubric.asks_both_orders)
        self._positions = np.zeros(trial.levels.shape)
        for row, answers in trial.answers.items():
            self._positions[:, row] = [answers[part].position for part in trial.labelled.people]
        is_ordered = not trial.labelled.nominal or len(trial.labelled.levels) == 2
        self._has_positions = is_ordered and not np.isnan(self._positions).any()

    def fit(self, cases: Mask) -> dict[str, LevelMap]:
        """For each part that gains by one."""
        fitted = {part: self._fit(number, cases) for number, part in enumerate(self._labelled.people)}
        return {part: mapping for part, mapping in fitted.items() if mapping.levels or mapping.thresholds}

    def applied(self, mappings: Mapping[str, LevelMap], cases: Mask) -> Integers:
        levels = np.where(cases, self._trial.levels, UNKNOWN)
        for number, part in enumerate(self._labelled.people):
            for row in np.flatnonzero(cases & self._trial.scored).tolist() if part in mappings else ():
                level = mappings[part].level_of(self._trial.answers[row][part], self._scale)
                levels[number, row] = UNKNOWN if level is None else level
        return levels

    def cross_validated(self, cases: Mask) -> Integers:
        """Each case's levels under a mapping that was fitted without its cluster."""
        folds = np.full(len(cases), UNKNOWN)
        folds[cases] = np.unique(self._labelled.lots[cases], return_inverse=True)[1] % _FOLDS
        tested = [folds == fold for fold in np.unique(folds[cases])]
        return np.asarray(np.max([self.applied(self.fit(cases & ~own), own) for own in tested], axis=0))

    def _fit(self, part: int, cases: Mask) -> LevelMap:
        given, names = self._labelled.given[part], self._labelled.levels
        cases = cases & self._trial.scored & (given[0] != UNKNOWN)
        votes = np.eye(len(names))[given[:, cases]].mean(axis=0)
        if not cases.any() or (self._is_symmetric and not self._has_positions):
            return LevelMap()
        if self._has_positions:
            return LevelMap(thresholds=self._thresholds(self._positions[part, cases], votes))
        counts = np.eye(len(names))[self._trial.levels[part, cases]].T @ votes + _PRIOR * np.eye(len(names))
        is_ordered = not self._labelled.nominal
        mapping = best_mapping(counts, distances(len(names), is_ordered), monotone=is_ordered)
        moved = () if mapping is None else zip(names, mapping.tolist(), strict=True)
        return LevelMap(levels={name: names[level] for name, level in moved if name != names[level]})

    def _thresholds(self, positions: Floats, votes: Floats) -> dict[str, float]:
        names = self._labelled.levels
        if self._is_symmetric:  # which of a pair is called the baseline must make no difference
            positions, votes = np.append(positions, 1 - positions), np.vstack([votes, votes[:, ::-1]])
        positions = np.round(positions, 9)
        edges = np.unique(np.quantile(positions, np.arange(_MOST_BINS) / _MOST_BINS, method="higher"))
        bins = np.searchsorted(edges, positions, "right") - 1
        mapping = best_mapping(np.eye(len(edges))[bins].T @ votes, distances(len(names), True), monotone=True)
        cuts: dict[str, float] = {}
        for index in () if mapping is None else np.flatnonzero(np.diff(mapping, prepend=0)).tolist():
            assert mapping is not None
            cuts[names[mapping[index]]] = between(positions[bins == index - 1].max(), edges[index]) if index else 0
        if not (self._is_symmetric and cuts):
            return cuts
        upper = max(cuts.get(names[-1], 1), 0.501)
        return {names[1]: round(1 - upper, 10), names[-1]: upper}


def between(low: float, high: float) -> float:
    """A short decimal near the middle of two numbers."""
    middle = float(low + high) / 2
    return next(near for digits in count(1) if abs((near := round(middle, digits)) - middle) <= (high - low) / 4)


def as_written(mappings: Mapping[str, LevelMap]) -> dict[str, Any]:
    """The value of a scorer's key `calibration`."""
    dumped = {part: mapping.model_dump(exclude_defaults=True) for part, mapping in mappings.items()}
    return dumped.get(WHOLE, {"criteria": dumped})
