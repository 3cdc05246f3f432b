import pytest
from sklearn.metrics import cohen_kappa_score

import lowmark

LEVELS = ["poor", "fair", "good"]
CONFIG = {
    "scorers": [
        {"id": "c", "uses": "field", "with": {"name": "c"}, "output": {"bounded": {"min": 0, "max": 1}}},
        {"id": "j", "kind": "model", "uses": "field", "with": {"name": "j"}, "output": {"ordinal": {"levels": LEVELS}}},
    ],
    "rubric_metrics": [
        {"name": "index", "scorer": "j", "aggregate": "mean_level_index"},
        {"name": "fair", "scorer": "j", "aggregate": {"share_at_least": "fair"}},
    ],
    "human_scales": [{"name": "h", "levels": LEVELS}],
    "agreements": [{"name": "a", "a": "j", "b": "human:h"}],
    "combine": {
        "dimensions": [
            {"name": "d", "deterministic": "c", "judge": "j", "points": {"poor": 0, "fair": 70, "good": 100}}
        ]
    },
}


def run(said, *gates, checks=None, more=None, **options):
    checks = checks or [1] * len(said)
    cases = [{"c": c, "j": j, "topic": "xy"[n % 2]} for n, (c, j) in enumerate(zip(checks, said, strict=True))]
    return lowmark.evaluate(CONFIG | {"gates": list(gates)} | (more or {}), cases, **options)


def test_three_top_levels_and_one_unreadable_average_to_the_top_level():
    metric = run(["good", "good", "hmm", "good"]).metrics["model/rubric/index"]
    assert (metric.value, metric.n, metric.excluded) == (2, 3, {"off_scale": 1})


def test_aggregates_and_verdict_shares():
    metrics = run(["poor", "fair", "good", "hmm"]).metrics
    assert metrics["model/rubric/fair"].value == pytest.approx(2 / 3)
    assert [metrics[f"model/verdict/{name}"].value for name in ("pass", "partial", "fail", "unknown")] == [0.25] * 4


def test_the_deterministic_mean_is_also_given_over_the_cases_that_the_judge_scored():
    metrics = run(["good", "hmm"], checks=[1, 0]).metrics
    assert [metrics[name].value for name in ("score/overall", "model/score/overall", "model/unjudged/overall")] == [
        50,
        100,
        100,
    ]


def test_agreement_is_against_the_raters_median_or_half_against_each_of_two():
    said = ["good", "poor", "fair", "good", "poor", "hmm", "hmm"]
    rated = {1: "good good fair", 2: "poor good", 3: "fair", 4: "poor poor good", 6: "good"}
    labels = [{"id": n, "rater": r, "level": level} for n, row in rated.items() for r, level in enumerate(row.split())]
    metrics = run(said, labels=labels).metrics
    found = [metrics[f"model/agreement/a/{name}"].value for name in ("exact", "adjacent", "mean_abs_diff", "qwk")]
    qwk = cohen_kappa_score([2, 0, 0, 1, 2], [2, 0, 2, 1, 0], weights="quadratic", sample_weight=[2, 1, 1, 2, 2])
    assert found == pytest.approx([0.625, 0.625, 0.75, qwk])
    assert metrics["model/agreement/a/qwk"].excluded == {"off_scale": 1, "unlabelled": 2}


def test_a_failed_systems_lowest_level_is_scored_but_is_not_the_judges_opinion():
    cases = [{"c": 1, "j": "good", "h": "good", "output": output} for output in ("text", None, " ")]
    finished = lowmark.evaluate(CONFIG, cases)
    assert [(r.overall, r.model_verdict, len(r.vetoes)) for r in finished.results()] == [
        (100, "PASS", 0),
        *[(0, "FAIL", 1)] * 2,
    ]
    assert finished.metrics["model/scorer/j/share/poor"].value == pytest.approx(2 / 3)
    assert (finished.metrics["model/agreement/a/exact"].excluded, finished.exit_code) == ({"missing_output": 2}, 0)


NINE_GOOD = ["good"] * 9


@pytest.mark.parametrize(
    ("last", "gate", "passed"),
    [
        ("poor", {"metric": "model/verdict/pass", "min": 0.9}, [True]),
        ("poor", {"metric": "model/verdict/pass", "min": 0.91}, [False]),
        ("poor", {"metric": "model/verdict/fail", "max": 0.1}, [True]),
        ("poor", {"metric": "model/verdict/fail", "max": 0.09}, [False]),
        ("poor", {"metric": "model/verdict/pass", "min": 0.7, "use": "lower_bound"}, [False]),
        ("poor", {"metric": "model/verdict/fail", "max": 0.3, "use": "upper_bound"}, [False]),
        ("poor", {"metric": "model/verdict/fail", "max": 0.41, "use": "upper_bound"}, [True]),
        ("poor", {"metric": "model/verdict/pass", "min": 0.9, "by": "topic"}, [True, False]),
        ("poor", {"metric": "score/overall", "max_drop": 2}, [False]),
        ("poor", {"metric": "model/agreement/a/qwk", "min": -1}, [False]),
        ("hmm", {"metric": "model/rubric/fair", "min": 0.5}, [False]),
        ("hmm", {"metric": "model/rubric/fair", "min": 0.5, "min_coverage": 0.9}, [True]),
        ("hmm", {"metric": "model/rubric/fair", "min": 0.5, "min_coverage": 0.91}, [False]),
        ("hmm", {"metric": "model/verdict/pass", "min": 0.9}, [True]),
        ("hmm", {"metric": "model/verdict/fail", "max": 0}, [False]),
        ("hmm", {"metric": "model/verdict/veto", "max": 0}, [False]),
        ("hmm", {"metric": "model/verdict/unknown", "max": 0.1}, [True]),
        ("hmm", {"metric": "verdict/veto", "max": 0}, [True]),
    ],
)
def test_gates_hold_limits_and_fail_on_what_is_unknown(last, gate, passed):
    finished = run([*NINE_GOOD, last], gate)
    assert [result.passed for result in finished.gates] == passed
    assert finished.exit_code == (1 if False in passed else 3 if last == "hmm" else 0)


@pytest.mark.parametrize(("allowed", "code"), [(0.1, 0), (0.09, 3)])
def test_max_unscored_is_the_share_of_failures_that_still_exits_0(allowed, code):
    assert run([*NINE_GOOD, "hmm"], more={"max_unscored": allowed}).exit_code == code


def test_a_gate_on_a_model_metric_fails_without_the_judges_and_says_why():
    [gate] = run(NINE_GOOD, {"metric": "model/verdict/pass", "min": 0}, no_judge=True).gates
    assert not gate.passed
    assert "--no-judge" in gate.reason


def test_slices_and_clusters():
    said = ["good", "poor"] * 10
    sliced, clustered = run(said, by="topic"), run(said, cluster="topic")
    assert {topic: found["model/verdict/pass"].value for topic, found in sliced.slices["topic"].items()} == {
        "x": 1,
        "y": 0,
    }
    assert clustered.metrics["model/verdict/pass"].ci[0] < 0.05 < sliced.metrics["model/verdict/pass"].ci[0]


def test_a_limit_outside_the_metrics_range_is_noted():
    [note] = run(NINE_GOOD, {"metric": "verdict/veto", "max": 5}, {"metric": "score/overall", "min": 5}).summary[
        "notes"
    ]
    assert "verdict/veto <= 5" in note


def test_a_malformed_output_is_a_veto_and_scores_0():
    scorers = [
        {"id": "a", "uses": "json_schema", "with": {"schema": {}}},
        {"id": "b", "uses": "length", "with": {"min": 1}},
    ]
    evaluator = lowmark.load({"scorers": scorers, "combine": {"dimensions": [{"name": "d", "deterministic": "b"}]}})
    assert [evaluator.score({"output": output}).overall for output in ("{}", "not json")] == [100, 0]
