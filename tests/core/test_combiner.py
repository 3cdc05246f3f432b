import pytest

from lowmark.core.combiner import Dimension, DimensionSource, Policy, Role, combine
from lowmark.core.outcome import Finding, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT, Bounded, Ordinal

SCALE = Ordinal(["poor", "fair", "good"])
JUDGE = DimensionSource("j", SCALE, points={"poor": 0, "fair": 70, "good": 100})
TIMEOUT, SKIPPED = Unscored("timeout"), Unscored("not_applicable")


def marks(a, b, j, *, essential=False, floor=None):
    """Dimension one (weight 3) has the sides a and j; dimension two (weight 1) has b."""
    roles = [Role("a", False, UNIT), Role("b", False, UNIT), Role("j", True, SCALE, floor)]
    dimensions = [
        Dimension("one", 3, DimensionSource("a", UNIT), JUDGE),
        Dimension("two", 1, DimensionSource("b", UNIT), None, essential),
    ]
    outcomes = {k: v if isinstance(v, Scored | Unscored) else Scored(v) for k, v in {"a": a, "b": b, "j": j}.items()}
    found = [combine(Policy(roles, dimensions), outcomes, judged=judged) for judged in (False, True)]
    return [(None if isinstance(mark.overall, Unscored) else mark.overall, mark.verdict) for mark in found]


@pytest.mark.parametrize(
    ("a", "b", "j", "deterministic", "model"),
    [
        (1, 1, "good", (100, "PASS"), (100, "PASS")),
        (1, 1, "fair", (100, "PASS"), (77.5, "PARTIAL")),
        (0.5, 1, "good", (62.5, "PARTIAL"), (62.5, "PARTIAL")),
        (0.84, 0.84, "good", (84, "PASS"), (84, "PASS")),
        (0.6, 0.6, "poor", (60, "PARTIAL"), (15, "FAIL")),
        (1, 1, TIMEOUT, (100, "PASS"), (None, "UNKNOWN")),
        (0.2, 1, TIMEOUT, (40, "FAIL"), (None, "FAIL")),
        (TIMEOUT, 1, "good", (None, "UNKNOWN"), (None, "UNKNOWN")),
        (TIMEOUT, 1, "poor", (None, "UNKNOWN"), (None, "FAIL")),
        (1, 0.8, SKIPPED, (95, "PASS"), (95, "PASS")),
        (SKIPPED, 0.7, "good", (70, "PARTIAL"), (70, "PARTIAL")),
        (SKIPPED, SKIPPED, "good", (None, "UNKNOWN"), (None, "UNKNOWN")),
    ],
)
def test_outcomes_become_scores_and_verdicts(a, b, j, deterministic, model):
    assert marks(a, b, j) == [deterministic, model]


def test_an_essential_dimension_under_the_pass_mark_keeps_the_case_out_of_pass():
    assert marks(1, 0.8, "good", essential=True) == [(95, "PARTIAL")] * 2


def test_a_critical_finding_caps_both_scores_and_fails_even_an_unjudged_case():
    vetoed = Scored(1, findings=[Finding("harm", "critical", "Harmful.")])
    assert marks(vetoed, 1, "good") == [(59.9, "FAIL")] * 2
    assert marks(vetoed, 1, TIMEOUT) == [(59.9, "FAIL"), (None, "FAIL")]


def test_a_judges_veto_touches_only_the_model_mark():
    assert marks(1, 1, "fair", floor="good") == [(100, "PASS"), (59.9, "FAIL")]


def test_there_is_no_deterministic_overall_unless_every_dimension_has_that_side():
    policy = Policy([Role("j", True, SCALE)], [Dimension("one", 1, None, JUDGE)])
    assert combine(policy, {"j": Scored("fair")}, judged=False).verdict is None
    assert combine(policy, {"j": Scored("fair")}, judged=True).overall == 70


@pytest.mark.parametrize(
    ("measures", "expected"),
    [
        ({"m": 4}, 75),
        ({"m": Ratio(6, 2)}, 50),
        ({"m": Ratio(0, 0)}, Unscored("zero_denominator")),
        ({}, Unscored("not_reported")),
    ],
)
def test_a_measure_is_scaled_by_its_own_bounds(measures, expected):
    policy = Policy([Role("a", False, UNIT)], [Dimension("one", 1, DimensionSource("a", Bounded(1, 5), "m"), None)])
    assert combine(policy, {"a": Scored(1, measures)}, judged=False).overall == expected
