"""From the samples of repeats, phrasings and a panel to one outcome, and how far they differ."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean, median
from typing import Literal

from lowmark.core.outcome import Measure, Outcome, Ratio, Sample, Scored, Unscored
from lowmark.core.scale import UNIT, Bounded, Ordinal, Scale, position

Reduce = Literal["lowest", "median", "majority", "balanced"]

_NAMES = {"repeat": "run_spread", "prompt": "phrasing_spread", "judge": "judge_spread"}


def measures_for(sizes: Mapping[str, int]) -> dict[str, Bounded | None]:
    """`sizes` are the numbers of judges, prompts and repeats."""
    measures: dict[str, Bounded | None] = {}
    for axis in (axis for axis in _NAMES if sizes[axis] > 1):
        measures |= {"repeat": {"flip_rate": UNIT}, "judge": {"judge_agreement": UNIT}}.get(axis, {})
        measures |= dict.fromkeys([_NAMES[axis], *(f"by_{axis}/{number}" for number in range(1, sizes[axis] + 1))])
    return measures


def reduced(samples: Sequence[Sample], scale: Scale, how: Reduce) -> Outcome:
    """Each sample is of a `judge`, a `prompt` and a `repeat`, numbered from 1.

    One unscored sample leaves the case unscored: a judge may fail on just the outputs that it would mark down.
    """
    if len(samples) == 1:
        return samples[0].outcome
    outcomes = []
    for sample in samples:
        if isinstance(outcome := sample.outcome, Unscored):
            which = ", ".join(f"{axis} {number}" for axis, number in sample.of.items())
            return Unscored(outcome.reason, f"{which}: {outcome.detail}")
        outcomes.append(outcome)
    places = [position(scale, outcome.value) for outcome in outcomes]
    place = _reduce(places, how, scale)
    chosen = outcomes[min(range(len(places)), key=lambda number: abs(places[number] - place))]
    if how == "balanced":
        value = scale.levels[int(place)] if isinstance(scale, Ordinal) else place
        chosen = replace(chosen, value=value, measures=_pooled(outcomes))

    # A veto is reduced as a level is: under `lowest` one sample's stands, and otherwise that of half of them.
    critical = [{(f.code, f.message): f for f in each.findings if f.severity == "critical"} for each in outcomes]
    votes = Counter(key for each in critical for key in each)
    vetoes = {
        key: f for each in critical for key, f in each.items() if how == "lowest" or 2 * votes[key] >= len(places)
    }
    findings = [*vetoes.values(), *(f for f in chosen.findings if f.severity != "critical")]
    measures = {**chosen.measures, **_differences(samples, places, how, scale)}
    return replace(chosen, measures=measures, findings=findings, samples=samples)


def _pooled(outcomes: Sequence[Scored]) -> dict[str, Measure]:
    """Each measure over all the samples, where they all have it as a number or as a ratio."""
    pooled = dict(outcomes[0].measures)
    for name in pooled:
        own = [outcome.measures.get(name) for outcome in outcomes]
        if len(ratios := [each for each in own if isinstance(each, Ratio)]) == len(own):
            pooled[name] = Ratio(sum(each.numerator for each in ratios), sum(each.denominator for each in ratios))
        elif len(numbers := [each for each in own if isinstance(each, (int, float))]) == len(own):
            pooled[name] = fmean(numbers)
    return pooled


def _reduce(places: Sequence[float], how: Reduce, scale: Scale) -> float:
    """`balanced` is the median, rounded towards the middle of the scale. The others round down."""
    if how == "balanced":
        middle = median(places)
        if not isinstance(scale, Ordinal):
            return middle
        return math.ceil(middle) if middle < (len(scale.levels) - 1) / 2 else math.floor(middle)
    if how == "majority":
        return min(places, key=lambda place: (-places.count(place), place))
    return sorted(places)[(len(places) - 1) // 2 if how == "median" else 0]


def _differences(samples: Sequence[Sample], places: Sequence[float], how: Reduce, scale: Scale) -> dict[str, Measure]:
    measures: dict[str, Measure] = {}
    for axis in (axis for axis in _NAMES if axis in samples[0].of):
        # Samples that differ on this axis alone, and those that share a place on it.
        alike: dict[tuple[object, ...], list[float]] = defaultdict(list)
        own: dict[object, list[float]] = defaultdict(list)
        for sample, place in zip(samples, places, strict=True):
            alike[tuple(number for other, number in sample.of.items() if other != axis)].append(place)
            own[sample.of[axis]].append(place)
        if axis == "repeat":
            measures["flip_rate"] = fmean(len(set(group)) > 1 for group in alike.values())
        if axis == "judge":
            measures["judge_agreement"] = fmean(a == b for group in alike.values() for a, b in combinations(group, 2))
        measures[_NAMES[axis]] = fmean(max(group) - min(group) for group in alike.values())
        measures |= {f"by_{axis}/{number}": _reduce(group, how, scale) for number, group in own.items()}
    return measures
