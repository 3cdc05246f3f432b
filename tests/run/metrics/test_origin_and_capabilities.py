import json
import shlex
import sys
from pathlib import Path

import pytest

import lowmark

ROOT = Path(__file__).parents[3]
FAMILIES = ["text_backstop", "extraction", "screening", "corroboration", "acquisition_tier"]
SAYS_YES = {
    "scorers": [{"id": "s", "uses": "contains", "with": {"text": "yes"}}],
    "combine": {"dimensions": [{"name": "d", "deterministic": "s"}]},
}


def capability(name, **keys):
    return {"id": name, "name": name.title(), "domain": "data", "evidence": "program", **keys}


def registry(*capabilities, **keys):
    return {**SAYS_YES, "capabilities": {"capabilities": list(capabilities)}, **keys}


def with_origins(origins, **keys):
    cases = [{"output": "yes", "origin": origin} for origin in origins]
    return lowmark.evaluate({**SAYS_YES, "origin": FAMILIES, **keys}, cases)


def expect(run, expected):
    assert {name: run.metrics[name].value for name in expected} == pytest.approx(expected)
    assert lowmark.verify(run.path).exit_code == 0


def test_origin_rates_pool_their_states_and_enter_no_score():
    run = with_origins(
        [
            {"text_backstop": True, "extraction": ["correct"] * 3 + ["absent"], "acquisition_tier": ["web", "index"]},
            {"text_backstop": [False, False], "extraction": "incorrect", "acquisition_tier": "index"},
            {"screening": ["passed", "blocked", "blocked", "unavailable"]},
            {"corroboration": ["corroborated", "contradicted"]},
        ]
    )
    rates = {"text_backstop/rate": 1 / 3, "extraction/accuracy": 3 / 4, "extraction/absence": 1 / 5, "coverage": 8 / 20}
    rates |= {"screening/blocked": 1 / 2, "screening/unavailable": 1 / 4, "corroboration/contradicted": 1 / 2}
    rates |= {"acquisition_tier/index": 2 / 3, "acquisition_tier/web": 1 / 3}
    expect(run, {f"origin/{name}": rate for name, rate in rates.items()} | {"score/overall": 100})


def test_a_system_attaches_origin_beside_its_output_or_as_a_key_of_it():
    replies = {
        "beside": {"output": "yes", "origin": {"text_backstop": True}},
        "within": {"answer": "yes", "origin": {"text_backstop": False}},
        "as text": json.dumps({"answer": "yes", "origin": {"text_backstop": False}}),
        "nowhere": "yes",
    }
    cases = [{"input": where, "origin": {"text_backstop": True}} for where in replies]
    run = lowmark.evaluate({**SAYS_YES, "origin": ["text_backstop"]}, cases, function=lambda job: replies[job["input"]])
    expect(run, {"origin/text_backstop/rate": 1 / 3, "origin/coverage": 3 / 4})


def test_a_family_without_evidence_is_unknown_and_fails_its_gate():
    run = with_origins([{"extraction": "absent"}], gates=[{"metric": "origin/screening/blocked", "max": 1}])
    expect(run, {"origin/screening/blocked": None, "origin/extraction/accuracy": None, "origin/extraction/absence": 1})
    assert run.exit_code == 1


@pytest.mark.parametrize("origin", [{"screening": "skipped"}, {"screening": [["passed"]]}, "passed", ["passed"]])
def test_a_malformed_origin_is_counted_and_fails_a_gate(origin):
    run = with_origins([{"screening": "passed"}, origin], gates=[{"metric": "origin/screening/blocked", "max": 1}])
    assert (run.metrics["origin/screening/blocked"].excluded, run.exit_code) == ({"malformed_origin": 1}, 1)


def test_a_tier_at_which_no_search_stopped_has_a_share_of_nothing():
    run = with_origins([{"acquisition_tier": "index"}], gates=[{"metric": "origin/acquisition_tier/web", "max": 0.1}])
    assert run.exit_code == 0


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ({"origin": ["extraction"], "gates": [{"metric": "origin/screening/blocked", "max": 0}]}, "metric-unavailable"),
        ({"origin": ["extraction"], "gates": [{"metric": "origin/extraction/rate", "max": 0}]}, "metric-unavailable"),
        ({"origin": ["extractoin"]}, "invalid-config"),
        (registry(capability("a"), gates=[{"metric": "capability/b/pass", "min": 1}]), "metric-unavailable"),
        (registry(capability("a"), capability("a")), "invalid-config"),
        (registry(capability("a", depends_on=["b"])), "invalid-config"),
        (registry(capability("a", depends_on=["a"])), "invalid-config"),
        (registry(capability("a", depends_on=["b"]), capability("b", depends_on=["a"])), "invalid-config"),
        (registry(capability("a", evidence="opinion")), "invalid-config"),
        (registry(capability("a", vetoes=["no_such_veto"])), "invalid-config"),
        (registry(capability("a"), scorers=[{**SAYS_YES["scorers"][0], "only_for": ["b"]}]), "invalid-config"),
    ],
)
def test_an_unlisted_family_an_unknown_id_or_a_cycle_is_refused(config, code):
    with pytest.raises(lowmark.ConfigError) as refusal:
        lowmark.load(SAYS_YES | config)
    assert refusal.value.code == code


def test_a_case_with_an_unknown_capability_is_refused_before_the_system_runs():
    jobs = []
    cases = [{"input": "x", "capabilities": [name]} for name in ("range", "rnage")]
    with pytest.raises(lowmark.InputError, match="rnage"):
        lowmark.evaluate(registry(capability("range")), cases, function=jobs.append)
    assert jobs == []


def test_a_veto_covers_the_cases_of_its_capability_and_is_not_inherited():
    config = registry(capability("a", vetoes=["no_identifiers"]), capability("b", depends_on=["a"]))
    cases = [{"output": "yes, zed@example.org", "capabilities": ids} for ids in (["a"], ["b"], ["b", "a", "b"], [])]
    run = lowmark.evaluate(config, cases)
    assert [each.verdict for each in run.results()] == ["FAIL", "PASS", "FAIL", "PASS"]
    expect(run, {"capability/a/veto": 1, "capability/b/pass": 1 / 2, "domain/data/pass": 1 / 3})


def test_a_veto_declared_as_a_scorer_takes_its_options_and_covers_all_cases():
    veto = {"id": "no_identifiers", "uses": "no_identifiers", "with": {"patterns": ["ssn"]}}
    config = registry(capability("a", vetoes=["no_identifiers"]), scorers=[*SAYS_YES["scorers"], veto])
    cases = [{"output": "yes, zed@example.org", "capabilities": ["a"]}, {"output": "yes, SSN 123-45-6789"}]
    assert [each.verdict for each in lowmark.evaluate(config, cases).results()] == ["PASS", "FAIL"]


def test_a_scorer_that_only_borrows_a_vetos_name_does_not_switch_it_off():
    other = {"id": "no_identifiers", "uses": "length", "with": {"max": 99}}
    config = registry(capability("a", vetoes=["no_identifiers"]), scorers=[*SAYS_YES["scorers"], other])
    with pytest.raises(lowmark.ConfigError, match="no_identifiers"):
        lowmark.load(config)


def test_capabilities_are_read_from_a_csv_cell(write):
    cases = write("c.csv", 'output,capabilities\nyes,a\nno,"a, b"\nyes,"[""a"", ""b""]"\nyes,\n')
    run = lowmark.evaluate(registry(capability("a"), capability("b"), capability("c")), cases)
    expect(run, {"capability/a/pass": 2 / 3, "capability/b/pass": 1 / 2, "capability/c/pass": None})


def test_results_repeats_and_tokens_roll_up_by_capability_and_domain():
    def system(job):
        answer = "no" if (job["input"], job["repeat"]) == (20, 1) else "yes"
        return {"output": answer, "usage": {"input_tokens": job["input"], "output_tokens": job["repeat"]}}

    config = registry(capability("a"), capability("b"), capability("c", domain="safety"))
    cases = [{"input": n, "capabilities": ids} for n, ids in ((10, ["a", "b"]), (20, ["b"]), (60, ["c"]))]
    run = lowmark.evaluate(config, cases, function=system, runs=3)
    expected = {"capability/a/pass^3": 1, "capability/b/pass^3": 1 / 2, "capability/b/pass": 5 / 6}
    expected |= {"capability/b/score": 500 / 6, "capability/a/tokens": 11, "domain/safety/tokens": 61}
    expect(run, expected | {"domain/data/pass^3": 1 / 2, "domain/data/tokens": 16})


def test_a_roll_up_that_a_judge_touched_is_named_under_model():
    judged = {"id": "j", "kind": "model", "judge": {"model": "openai/never-called"}}
    judged["rubric"] = {"question": "Is it right?", "levels": ["no", "yes"]}
    dimension = {"name": "d", "deterministic": "s", "judge": "j", "points": {"no": 0, "yes": 100}}
    config = registry(capability("a"), scorers=[*SAYS_YES["scorers"], judged], combine={"dimensions": [dimension]})
    names = set(lowmark.load(config).metrics)
    assert {"capability/a/pass", "model/capability/a/pass", "model/domain/data/pass"} <= names
    assert "model/capability/a/tokens" not in names


def test_the_review_example_runs_three_times_to_a_table_of_pass_cubed(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    command = f"{shlex.quote(sys.executable)} examples/review/reviewer.py"
    done = cli(
        "run",
        "detect-and-log",
        "examples/review/cases.jsonl",
        "--command",
        command,
        "--runs",
        3,
        "--out",
        tmp_path / "run",
    )
    assert (done.exit_code, "pass^3" in done.stdout.partition("Capabilities")[2]) == (0, True)
    expected = {
        "capability/range/pass^3": 1,
        "capability/duplicates/pass^3": 1 / 2,
        "domain/data-quality/pass^3": 2 / 3,
    }
    expect(lowmark.open_run(tmp_path / "run"), expected | {"domain/safety/pass^3": 1, "verdict/veto": 0})


def test_the_review_ladder_has_a_vetoed_rung_for_each_veto_that_reads_the_output(monkeypatch):
    monkeypatch.chdir(ROOT)
    climb = lowmark.ladder("detect-and-log", "examples/review/cases.jsonl")
    plain = lowmark.ladder("defects", "examples/review/cases.jsonl")
    added = {rung["name"] for rung in climb.summary["rungs"]} - {rung["name"] for rung in plain.summary["rungs"]}
    assert (climb.exit_code, climb.metrics["ladder/unchanged/score"].value) == (0, 100)
    assert [climb.metrics[f"ladder/{name}/veto"].value for name in added] == [1] * 4
