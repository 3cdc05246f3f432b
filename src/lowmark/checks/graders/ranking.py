"""`ranking`: an ordered list of candidates, scored as trec_eval does."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from lowmark.checks.artifacts import NO_GOLD, gold_part, in_gold, malformed, output_part, validated
from lowmark.checks.graders.rungs import ladder_for
from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import listed
from lowmark.core.ladder import Ladder
from lowmark.core.outcome import NOT_APPLICABLE, Finding, Measure, Outcome, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT, Bounded
from lowmark.core.strict_json import loosely
from lowmark.files.table import name_in

Cutoffs = PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)]
_AT_K = ("accuracy", "precision", "recall", "mean_recall", "ndcg")
_Grades = dict[str, Annotated[float, Field(ge=0, le=1e6, strict=True)]]


def _cutoffs(k: int | Sequence[int]) -> list[int]:
    return [k] if isinstance(k, int) else sorted(set(k))


def _ids(value: Any) -> list[str]:
    if not isinstance(value, list):
        raise ValueError("it is not a list of ids")
    items = [item.get("id") if isinstance(item, dict) else item for item in value]
    if any(isinstance(item, (dict, list, bool)) or not name_in(item) for item in items):
        raise ValueError("an entry is not an id, or an object with one")
    if len(set(ids := list(map(name_in, items)))) < len(ids):
        raise ValueError("an id is listed twice")
    return ids


@in_gold
def _gold(case: Case, **_: Any) -> dict[str, float] | None:
    """The grade of each right answer."""
    if not isinstance(loosely(case.gold), (dict, list)) and not str(case.gold).lstrip().startswith(("{", "[")):
        return {name_in(case.gold): 1}
    if (part := gold_part(case, "ranking")) is None:
        return None
    grades = validated(part, _Grades) if isinstance(part, dict) else dict.fromkeys(_ids(part), 1.0)
    return {name_in(name): grade for name, grade in grades.items() if grade}


def _measures(k: int | Sequence[int], **_: Any) -> dict[str, Bounded]:
    names = [f"{name}@{cutoff}" for name in _AT_K for cutoff in _cutoffs(k)]
    return dict.fromkeys([*names, "mrr", "abstention", "false_abstention"], UNIT)


def _scored(ranked: Sequence[str], gold: Mapping[str, float], k: int | Sequence[int]) -> Scored:
    measures: dict[str, Measure] = dict.fromkeys(_measures(k), Unscored(NOT_APPLICABLE))
    if not gold:
        findings = [Finding("should_abstain", "major", "There is no right answer, and the output gives one.")] * bool(
            ranked
        )
        return Scored(float(not ranked), measures | {"abstention": float(not ranked)}, findings)
    grades, ideal = [gold.get(name, 0) for name in ranked], sorted(gold.values(), reverse=True)
    for cutoff in _cutoffs(k):
        hits = sum(grade > 0 for grade in grades[:cutoff])
        ndcg = min(_gain(grades[:cutoff]) / _gain(ideal[:cutoff]), 1)
        each: list[Measure] = [float(hits > 0), Ratio(hits, cutoff), Ratio(hits, len(gold)), hits / len(gold), ndcg]
        measures |= {f"{name}@{cutoff}": measure for name, measure in zip(_AT_K, each, strict=True)}
    measures |= {
        "mrr": next((1 / rank for rank, grade in enumerate(grades, 1) if grade), 0.0),
        "false_abstention": float(not ranked),
    }
    absent = [name for name in gold if name not in ranked[:cutoff]]
    findings = [Finding("not_ranked", "major", f"Not in the top {cutoff}: {listed(absent)}.")] * bool(
        absent and hits < cutoff
    )
    return Scored(ndcg, measures, findings)


def _gain(grades: Sequence[float]) -> float:
    return math.fsum(grade / math.log2(rank + 1) for rank, grade in enumerate(grades, 1))


def _missed(case: Case, k: int | Sequence[int]) -> Mapping[str, Measure] | Unscored:
    """A failure is a wrong answer, and never an abstention."""
    return NO_GOLD if (gold := _gold(case)) is None else _scored([""], gold, k).measures


def _ladder(k: int | Sequence[int]) -> Ladder:
    wrong = [f"wrong answer {number}" for number in range(max(_cutoffs(k)))]
    return ladder_for(
        "ranking",
        lambda case: None if (gold := _gold(case)) is None else sorted(gold, key=gold.__getitem__, reverse=True),
        {
            "abstains": lambda ids, _: [],
            "all_wrong": lambda ids, _: wrong,
            "wrong_one_first": lambda ids, _: wrong[:1] + ids,
            "right_ones_buried": lambda ids, _: wrong + ids,
            "id_repeated": lambda ids, _: ids[:1] + ids,
        },
    )


@check(output=UNIT, needs=("output", "gold"), measures=_measures, vet=_gold, missed=_missed, ladder=_ladder)
def ranking(case: Case, *, k: Cutoffs = [1, 5]) -> Outcome:  # noqa: B006 (it is never changed)
    """nDCG at the largest k. Where there is no right answer, 1 for an empty list."""
    if (gold := _gold(case)) is None:
        return NO_GOLD
    try:
        ranked = _ids(output_part(case, "ranking"))
    except ValueError as error:
        return malformed(error, _missed(case, k))
    return _scored(ranked, gold, k)
