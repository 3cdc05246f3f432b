import json
from pathlib import Path

import jsonschema
import pytest
import yaml

import lowmark
from lowmark.config.library import LIBRARY

CONFIG = """\
scorers:
  - id: cites
    uses: regex
    with: {pattern: 'a', ignore_case: true}
    veto_below: 1
  - id: faithful
    judge: {model: openai/m, params: {temperature: 0, seed: 1}, concurrency: 4, prompt: {template: "Grade {{ case }}"}}
    rubric: {question: Faithful, levels: {poor: Bad., good: Fine.}}
rubric_metrics: [{name: ok, scorer: faithful, aggregate: {share_at_least: good}}]
combine:
  dimensions: [{name: d, weight: 1, deterministic: cites, judge: faithful, points: {poor: 0, good: 100}}]
  pass: 84
gates: [{metric: verdict/pass, min: 0.5}]
"""


def digest(write, old="", new=""):
    assert old in CONFIG
    return lowmark.load(write("e.yaml", CONFIG.replace(old, new))).digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("'a'", "'b'"),
        ("veto_below: 1", "veto_below: 0.5"),
        ("veto_below: 1", "veto_below: 1\n    version: 2"),
        ("openai/m", "openai/n"),
        ("seed: 1", "seed: 2"),
        ("Grade", "Rate"),
        ("Faithful,", "True,"),
        ("Fine.", "Good."),
        ("    rubric:", "    reads_gold: true\n    rubric:"),
        ("good: 100", "good: 90"),
        ("weight: 1", "weight: 2"),
        ("pass: 84", "pass: 85"),
        ("share_at_least: good", "share_at_least: poor"),
    ],
)
def test_the_digest_changes_with_what_decides_a_score(write, old, new):
    assert digest(write, old, new) != digest(write)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("scorers:", "# A comment.\nschema: lowmark.evaluator/1\nscorers:"),
        ("temperature: 0, seed: 1", "seed: 1, temperature: 0"),
        ("{poor: 0, good: 100}", "{good: 100.0, poor: 0}"),
        ("concurrency: 4", "concurrency: 9, timeout: 3, retries: 1, api_key_env: K"),
        ("  pass: 84\n", ""),
        ("ignore_case: true", "ignore_case: true, require: search"),
        ("    uses: regex", "    kind: deterministic\n    output: {bounded: {min: 0, max: 1}}\n    uses: regex"),
        ("min: 0.5", "min: 0.6"),
    ],
)
def test_the_digest_changes_with_nothing_else(write, old, new):
    assert digest(write, old, new) == digest(write)


def test_the_order_of_levels_is_in_the_digest():
    def load(levels):
        return lowmark.load(
            {"scorers": [{"id": "j", "judge": "openai", "rubric": {"question": "Q", "levels": levels}}]}
        )

    assert load({"a": "A", "b": "B"}).digest != load({"b": "B", "a": "A"}).digest


def test_a_resolved_config_stands_alone_and_has_the_same_digest(write):
    for evaluator in (lowmark.load(write("e.yaml", CONFIG)), lowmark.load("summaries")):
        assert lowmark.load(write("again.json", evaluator.resolved)).digest == evaluator.digest


def test_levels_and_options_keep_their_spelling_and_params_their_types(write):
    config = """
        scorers:
          - id: a
            judge: {model: openai/m, params: {t: 0.50, n_x: 2, stop: no, on: true}}
            rubric: {question: Q, levels: [no, yes]}
          - {id: b, uses: field, with: {name: x}, output: {ordinal: {levels: [1, 1.10, null, n/a]}}, veto_below: 1.10}
          - {id: c, uses: contains, with: {text: [1.10, true]}}
    """
    evaluator = lowmark.load(write("e.yaml", config))
    a, b, c = evaluator.resolved["scorers"]
    assert a["judge"]["params"] == {"t": 0.5, "n_x": 2, "stop": "no", "on": True}
    assert a["output"]["ordinal"]["levels"] == ["no", "yes"]
    assert (b["output"]["ordinal"]["levels"], b["veto_below"]) == (["1", "1.10", "null", "n/a"], "1.10")
    assert c["with"] == {"text": ["1.10", "true"]}
    assert "scorer/b/share/n%2Fa" in evaluator.metrics


def test_extends_merges_entries_by_id_or_name(write):
    write("base.yaml", CONFIG)
    over = """
        extends: base.yaml
        scorers:
          - {id: cites, with: {pattern: b}, veto_below: }
          - {id: brief, uses: length, with: {max: 3}}
        combine: {partial: 10, dimensions: [{name: d, weight: 2}]}
        gates: [{metric: verdict/pass, min: 0.9}, {metric: verdict/veto, max: 0}]
    """
    resolved = lowmark.load(write("e.yaml", over)).resolved
    assert [scorer["id"] for scorer in resolved["scorers"]] == ["cites", "faithful", "brief"]
    assert resolved["scorers"][0]["with"] == {"pattern": "b", "ignore_case": True}
    assert "veto_below" not in resolved["scorers"][0]
    [dimension] = resolved["combine"]["dimensions"]
    assert (dimension["weight"], dimension["judge"], resolved["combine"]["partial"]) == (2, "faithful", 10)
    assert [(gate.get("min"), gate.get("max")) for gate in resolved["gates"]] == [(0.9, None), (None, 0)]


def test_a_name_is_found_in_the_configs_project_before_the_library(write):
    write("judges/openai.yaml", "model: openai/of-the-working-folder\n")
    write("project/judges/openai.yaml", "model: openai/of-the-project\n")
    config = write(
        "project/evaluator_configs/summaries.yaml", "extends: summaries\nscorers: [{id: supported, judge: openai}]\n"
    )
    assert lowmark.load(config).resolved["scorers"][1]["judge"]["model"] == "openai/of-the-project"
    assert lowmark.load("summaries", judge="openai").resolved["scorers"][1]["judge"]["model"].endswith("working-folder")


@pytest.mark.parametrize("model", ["anthropic/claude-haiku-4-5", "gpt-5.4-mini"])
def test_a_model_given_as_the_judge_inherits_no_address_or_key(write, model):
    write("e.yaml", CONFIG.replace("concurrency: 4", "api_key_env: K, api_base: 'http://127.0.0.1:1'"))
    judge = lowmark.load("e.yaml", judge=model).resolved["scorers"][1]["judge"]
    assert judge["model"] == model
    assert not {"api_base", "api_key_env"} & set(judge)


@pytest.mark.parametrize("judge", sorted(path.stem for path in (LIBRARY / "judges").iterdir()))
def test_every_shipped_judge_loads_with_every_rubric_that_it_answers(judge):
    rubrics = ["supported"] if judge == "local" else [path.stem for path in (LIBRARY / "rubrics").iterdir()]
    rubrics = [name for name in rubrics if judge != "local-chat" or name not in ("claims", "errors")]
    for name in rubrics:
        evaluator = lowmark.load({"scorers": [{"id": "j", "judge": judge, "rubric": name}]})
        assert any(metric.startswith("model/scorer/j/") for metric in evaluator.metrics)


def test_the_schema_for_editors_accepts_good_configs_and_rejects_bad_ones(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("check", "--schema").stdout))
    validator.check_schema(validator.schema)
    for text in (CONFIG, Path(LIBRARY, "evaluator_configs/summaries.yaml").read_text()):
        validator.validate(yaml.safe_load(text))
    validator.validate(
        {"extends": "base", "rubric_metrics": [{"name": "m", "aggregate": "mean"}], "combine": {"pass": 90}}
    )
    for bad in ({}, {"scorers": [{"id": "a", "use": "regex"}]}, {"scorers": [{"id": "a b"}]}):
        assert not validator.is_valid(bad)
