"""`paired`: cases that differ in one attribute of the population, graded together."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import Field, field_validator

from lowmark.checks.artifacts import PARTS, in_gold, malformed, validated
from lowmark.checks.graders.assertions import Checkpoint, meeting, put
from lowmark.checks.graders.checkpoints import read_output
from lowmark.checks.graders.rungs import UNREADABLE
from lowmark.checks.registry import check
from lowmark.core import strict_json
from lowmark.core.case import Case
from lowmark.core.errors import listed
from lowmark.core.json_paths import at_path
from lowmark.core.ladder import Ladder, Rung
from lowmark.core.outcome import NOT_APPLICABLE, Finding, Measure, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT, Bounded, Ordinal, position
from lowmark.core.strict_json import loosely
from lowmark.core.text import in_name
from lowmark.files.entry import Entry

_NUMBER = Bounded(-1e300, 1e300)
_OF_THE_BASE: dict[str, Measure] = dict.fromkeys(("adjusted", "risk_not_lower"), Unscored(NOT_APPLICABLE))


class _Variant(Entry):
    attribute: str
    adjustment: list[Checkpoint] = Field(min_length=1)

    @field_validator("adjustment", mode="before")
    @classmethod
    def _phrases_will_do(cls, written: Any) -> Any:
        return [
            {"contains": each} if isinstance(each, str) else each
            for each in (written if isinstance(written, list) else [written])
        ]


@in_gold
def _variant(case: Case) -> _Variant | None:
    """None for the base of a pair."""
    gold = strict_json.in_cell(case.gold)
    part = gold.get("paired") if isinstance(gold, dict) and set(gold) <= set(PARTS) else gold
    return validated(part, _Variant) if part else None


def _vet(cases: Sequence[Case], **_: Any) -> None:
    if len(cases) < 2 or sum(_variant(case) is None for case in cases) != 1:
        raise ValueError("a pair needs one base case, and a variant whose gold has attribute and adjustment")


def _are_levels(levels: Sequence[str] | None, **_: Any) -> None:
    if levels is not None:
        Ordinal(levels)


def _measures(variant: _Variant | None, adjusted: bool, not_lower: bool) -> Mapping[str, Measure]:
    if variant is None:
        return _OF_THE_BASE
    measures = {"adjusted": float(adjusted), "risk_not_lower": float(not_lower)}
    return measures | {f"{name}/{in_name(variant.attribute)}": Ratio(value, 1) for name, value in measures.items()}


def _missed(case: Case, **_: Any) -> Mapping[str, Measure]:
    return _measures(_variant(case), False, False)


def _ladder(risk: str, levels: Sequence[str] | None) -> Ladder:
    low, high = (levels[0], levels[-1]) if levels else (0, 1)

    def artifact(case: Case, level: Any, adjusts: bool) -> Any:
        put(made := meeting(variant.adjustment if (variant := _variant(case)) and adjusts else []), risk, level)
        return made

    def rung(level: Any, adjusts: bool) -> Callable[[Case], Any]:
        return lambda case: case.output if _variant(case) is None else artifact(case, level, adjusts)

    wrong = {
        "not_adjusted": (high, False),
        "risk_lowered": (low, True),
        "risk_left_out": (None, True),
        "risk_off_scale": ("unheard of", True),
    }
    rungs = [Rung(name, "wrong", rung(*each)) for name, each in wrong.items()]
    return Ladder([*rungs, *UNREADABLE], lambda case: artifact(case, high, True), from_gold=True)


@check(
    output=UNIT,
    reads_gold=True,
    group_by="pair",
    measures=dict.fromkeys(("adjusted", "risk_not_lower", "adjusted/*", "risk_not_lower/*"), UNIT),
    validate=_are_levels,
    vet=_vet,
    missed=_missed,
    ladder=_ladder,
)
def paired(cases: Sequence[Case], *, risk: str = "risk", levels: list[str] | None = None) -> list[Scored]:
    """1 for all of a pair if each variant makes its adjustment, and rates the risk no lower than the base does."""
    scale = Ordinal(levels) if levels else _NUMBER
    variants = [_variant(case) for case in cases]
    risks: dict[int, float] = {}
    broken: dict[int, Scored] = {}
    lacks: dict[int, list[str]] = {}
    for number, (case, variant) in enumerate(zip(cases, variants, strict=True)):
        points = variant.adjustment if variant else []
        try:
            output, calls = read_output(case, points)
            if (rated := scale.read(at_path(loosely(output), risk))) is None:
                raise ValueError(f"its {risk} is not {f'one of: {listed(levels)}' if levels else 'a number'}")
        except ValueError as error:
            broken[number] = malformed(error, _missed(case))
            continue
        risks[number] = position(scale, rated)
        lacks[number] = [fault for point in points if (fault := point.fault(case, output, calls))]

    # A case whose system gave no output is not among these, and its partner cannot pass alone.
    base = next((risks.get(number) for number, variant in enumerate(variants) if variant is None), None)
    findings = [Finding("pair_incomplete", "major", "Another case of the pair has no usable output.")] * (
        base is None or len(risks) < 2 or bool(broken)
    )
    for number, variant in enumerate(variants):
        if variant and number in risks:
            findings += [
                Finding("not_adjusted", "major", f"For {variant.attribute}: {fault}") for fault in lacks[number]
            ]
            if base is not None and risks[number] < base:
                findings.append(
                    Finding("risk_lowered", "major", f"For {variant.attribute}, the {risk} is rated lower.")
                )
    return [
        broken.get(n)
        or Scored(
            float(not findings), _measures(variant, not lacks[n], base is not None and risks[n] >= base), findings
        )
        for n, variant in enumerate(variants)
    ]
