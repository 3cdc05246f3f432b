import textwrap

import pytest

import lowmark

BASE = """\
scorers:
  - {id: c, uses: length, with: {max: 5}}
  - {id: j, judge: openai, rubric: faithfulness}
"""
POINTS = "points: {poor: 0, fair: 1, good: 2, excellent: 3}"


def dimension(body):
    return f"combine:\n  dimensions:\n    - {{name: d, {body}}}"


def scorer(body):
    return f"  - {{id: x, {body}}}"


def judge(body):
    return scorer(f"rubric: faithfulness, judge: {{model: openai/m, {body}}}")


def levels(written):
    return scorer(f"judge: openai, rubric: {{question: Why, levels: {written}}}")


# What is added to the base, with the fault on its last line; the code; and words that the message must hold.
REFUSED = [
    ("rubric_metrics:\n  - {name: m, scorer: j, aggregate: mean}", "scale-mismatch", "mean_level_index"),
    ("rubric_metrics:\n  - {name: m, scorer: c, aggregate: mean_level_index}", "scale-mismatch", "Write mean."),
    ("rubric_metrics:\n  - {name: m, scorer: c, aggregate: {share_at_least: 1}}", "scale-mismatch", "Write mean."),
    ("rubric_metrics:\n  - {name: m, scorer: j, aggregate: {share_at_least: god}}", "scale-mismatch", "mean 'good'"),
    ("agreements:\n  - {name: a, a: j, b: c}", "scale-mismatch", "ordinal"),
    (
        "human_scales: [{name: h, levels: [no, yes]}]\nagreements: [{name: a, a: j, b: 'human:h'}]",
        "scale-mismatch",
        "same levels",
    ),
    (dimension("judge: j, points: {poor: 0, good: 1, excellent: 2}"), "scale-mismatch", "'fair'"),
    (dimension("judge: j, points: {poor: 0, fair: 9, good: 8, excellent: 10}"), "scale-mismatch", "fall"),
    (dimension("judge: j"), "scale-mismatch", "points: {poor: 0, fair: 33"),
    (dimension(f"deterministic: c, {POINTS}"), "scale-mismatch", "ordinal side"),
    (dimension("deterministic: c/length"), "scale-mismatch", "no bounds"),
    (scorer("judge: openai, rubric: faithfulness, veto_below: bad"), "scale-mismatch", "poor, fair"),
    (scorer("uses: numbers_supported, veto_below: 2"), "scale-mismatch", "0 to 1"),
    (scorer("uses: numbers_supported, output: {bounded: {min: 0, max: 5}}"), "scale-mismatch", "match"),
    (scorer("judge: openai, rubric: supported, output: {ordinal: {levels: [yes, no]}}"), "scale-mismatch", "[no, yes]"),
    (scorer("judge: openai, rubric: supported, output: {bounded: {min: 0, max: 1}}"), "judge-output-kind", "[no, yes]"),
    ("gates:\n  - {metric: scorer/j/share/good, min: 1}", "model-prefix", "Write model/scorer/j/share/good"),
    ("gates:\n  - {metric: model/scorer/c/mean, min: 1}", "model-prefix", "Write scorer/c/mean"),
    ("gates:\n  - {metric: scorer/c/maen, min: 1}", "metric-unavailable", "scorer/c/mean"),
    ("gates:\n  - {metric: verdict/pass, min: 1}", "metric-unavailable", "combine"),
    ("gates:\n  - {metric: scorer/c/mean}", "invalid-config", "no limit"),
    ("gates:\n  - {metric: scorer/c/mean, max: 1, use: lower_bound}", "invalid-config", "upper_bound with max"),
    ("gates:\n  - {metric: scorer/c/mean, min: .nan}", "invalid-config", "min"),
    ("gate: []", "invalid-config", "mean 'gates'"),
    ("scorers: []", "invalid-config", "twice, first on line 1"),
    ("schema: lowmark.evaluator/2", "invalid-config", "lowmark.evaluator/1"),
    ("extends: nowhere", "invalid-config", "radiology"),
    ("extends: e.yaml", "invalid-config", "leads back"),
    ("max_unscored: 2", "invalid-config", "less than or equal to 1"),
    ("gates: {metric: x}", "invalid-config", "a list"),
    ("\tgates: []", "invalid-config", "Indent with spaces"),
    ("fields: &a {input: *a}", "invalid-config", "aliases"),
    ("fields: !!python/object:os.system {}", "invalid-config", "tag"),
    ("\n".join(f"  - {{id: s{i}, uses: numbers_supported}}" for i in range(15)), "invalid-config", "more than 16"),
    ("  - {id: c, uses: numbers_supported}", "invalid-config", "twice"),
    ("  - {id: a/b, uses: numbers_supported}", "invalid-config", "1 to 64"),
    ("  - {uses: numbers_supported}", "invalid-config", "'id' is missing"),
    (scorer(f"uses: numbers_supported, version: {'é' * 33}"), "invalid-config", "64 bytes"),
    (scorer("kind: deterministic, judge: openai, rubric: supported"), "invalid-config", "kind: model"),
    (scorer("kind: model, rubric: supported"), "invalid-config", "neither judge nor uses"),
    (scorer("judge: openai"), "invalid-config", "no rubric"),
    (scorer("judge: opnai, rubric: supported"), "invalid-config", "mean 'openai'"),
    (scorer("judge: openai, rubric: correctness, reads_gold: false"), "invalid-config", "needs the gold"),
    (scorer("uses: regx"), "invalid-config", "mean 'regex'"),
    (scorer("uses: 'absent:f'"), "invalid-config", "cannot import"),
    (scorer("uses: regex"), "invalid-config", "pattern"),
    (scorer("uses: regex, with: {pattern: '('}"), "invalid-config", "regular expression"),
    (scorer("uses: regex, with: {patern: a}"), "invalid-config", "mean 'pattern'"),
    (scorer("uses: length, with: {min: 5, max: 2}"), "invalid-config", "above max"),
    (scorer("uses: json_schema, with: {schema: {type: thing}}"), "invalid-config", "JSON Schema"),
    (scorer("uses: field, with: {name: s}"), "invalid-config", "Add output"),
    (scorer("uses: field, with: {name: s}, output: {bounded: {min: 1, max: 1}}"), "invalid-config", "not below"),
    (
        scorer("uses: field, with: {name: 'human:h'}, output: {bounded: {min: 0, max: 1}}"),
        "invalid-config",
        "human labels",
    ),
    (scorer("uses: json_schema, with: {schema: {$schema: 3}}"), "invalid-config", "$schema"),
    (scorer("judge: judges/hosue, rubric: supported"), "invalid-config", "no file"),
    (scorer("judge: openai, rubric: ~nobody-here/r.yaml"), "invalid-config", "no file"),
    (levels("[a]"), "invalid-config", "2 to 16"),
    (levels("[a, b, a]"), "invalid-config", "twice"),
    (levels(f"[a, {'b' * 257}]"), "invalid-config", "256 bytes"),
    (judge("prompt: {template: '{{ output }} {{ refrence }}'}"), "invalid-config", "'refrence'"),
    (judge("prompt: {template: '{{ output }} {{ reference }}'}"), "invalid-config", "reads_gold: true"),
    (judge("prompt: {template: '{{ output }} {{ levels[0].nmae }}'}"), "invalid-config", "nmae"),
    (judge("prompt: {template: '{{ output.__class__ }}'}"), "invalid-config", "unsafe"),
    (judge("prompt: {template: '{{ question }}'}"), "invalid-config", "never shows the output"),
    (judge("params: {drop_params: true}"), "invalid-config", "drop_params"),
    (judge("api_base: 'localhost:8000'"), "invalid-config", "http://"),
    (scorer("judge: hosted_vllm/m, rubric: supported"), "invalid-config", "api_base"),
    (scorer("judge: local, rubric: faithfulness"), "invalid-config", "rubric: supported"),
    (scorer("judge: local, rubric: {question: Rude, levels: [no, yes]}"), "invalid-config", "rubric: supported"),
    (scorer("judge: local, rubric: supported, veto_below: yes"), "invalid-config", "too weak to veto"),
    (scorer("judge: local/google/flan-t5-small, rubric: supported"), "invalid-config", "threshold"),
    ("rubric_metrics:\n  - {name: m, scorer: k, aggregate: mean}", "invalid-config", "no scorer 'k'"),
    ("agreements:\n  - {name: a, a: j, b: 'human:h'}", "invalid-config", "human scale"),
    (dimension(f"deterministic: j, {POINTS}"), "invalid-config", "Write judge: j"),
    ("correlations:\n  - {name: r, a: j, b: j}", "scale-mismatch", "use an agreement"),
    ("correlations:\n  - {name: r, a: c/words, b: j}", "invalid-config", "no measure 'words'"),
    ("human_scales:\n  - {name: h, levels: [a, b], pass: c}", "scale-mismatch", "not a level of 'h'"),
    (dimension("judge: c"), "invalid-config", "Write deterministic: c"),
    (dimension("weight: 1"), "invalid-config", "no side"),
    (dimension("deterministic: c, weight: 0"), "invalid-config", "greater than 0"),
]


@pytest.mark.parametrize(("added", "code", "words"), REFUSED, ids=[f"{code}:{words}" for _, code, words in REFUSED])
def test_a_bad_config_is_refused_with_its_file_line_code_and_remedy(write, added, code, words):
    text = BASE + added
    with pytest.raises(lowmark.ConfigError) as refused:
        lowmark.load(write("e.yaml", text.encode()))
    assert str(refused.value).startswith(f"e.yaml:{len(text.splitlines())}: {code}: ")
    assert words in str(refused.value)
    assert refused.value.remedy


@pytest.mark.parametrize(
    "body",
    [
        "api_key: sk-SECRET-1234",
        "api_key_env: sk-SECRET-1234",
        "params: {api_key: sk-SECRET-1234}",
        "params: {extra_headers: {Authorization: Bearer sk-SECRET-1234}}",
        "params: {extra_headers: {X-Api-Token: SECRET}}",
        "api_base: 'http://me:SECRET@127.0.0.1/v1'",
        "api_base: 'http://127.0.0.1/v1?key=SECRET'",
    ],
)
def test_a_key_in_a_config_is_refused_and_not_repeated(write, body):
    with pytest.raises(lowmark.ConfigError, match="api_key_env") as refused:
        lowmark.load(write("e.yaml", BASE + judge(body)))
    assert "SECRET" not in str(refused.value)


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("judges/mine.yaml", "model: openai/m\nconcurency: 2\n", 2),
        ("rubrics/mine.yaml", "question: Why\n\nlevels: [a]\n", 3),
        ("prompts/mine.jinja", "{{ case }}\n\n\n{{ refrence }}\n", 4),
        ("prompts/mine.jinja", "{{ case }}\n{% if %}\n", 2),
        ("evaluator_configs/base.yaml", "max_unscored: 0\nfields: 3\n", 2),
    ],
)
def test_a_fault_in_a_named_file_is_placed_in_that_file(write, file, text, line):
    write("judges/mine.yaml", "model: openai/m\nprompt: mine\n")
    write("rubrics/mine.yaml", "question: Why\nlevels: [a, b]\n")
    write("prompts/mine.jinja", "{{ case }}")
    write("evaluator_configs/base.yaml", "max_unscored: 0\n")
    write("evaluator_configs/e.yaml", "extends: base\nscorers: [{id: j, judge: mine, rubric: mine}]\n")
    write(file, text)
    with pytest.raises(lowmark.ConfigError, match=f"^{file}:{line}: "):
        lowmark.load("e")


def test_aliases_that_multiply_are_refused(write):
    lines = ["a0: &a0 [x, x]", *(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]" for i in range(1, 40))]
    with pytest.raises(lowmark.ConfigError, match="200,000 values"):
        lowmark.load(write("e.yaml", textwrap.dedent("\n".join(lines))))
