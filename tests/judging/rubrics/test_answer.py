"""Answer matching, by the check and by a judge, which report the same measures."""

import re
from pathlib import Path

import pytest
from pytest import approx

import lowmark
from lowmark.testing import Reply

EXAMPLES = Path(__file__).parents[3] / "examples"
UNSURE = "I don't know."


def marker(request):
    parts = dict(re.findall(r"<(output|reference)-\w+>\n(.*)", request.body["messages"][-1]["content"]))
    if "know" in parts["output"] or "cannot" in parts["output"].lower():
        return Reply.level("abstained")
    if '"answered"' in request.text:
        return Reply.level("answered")
    return Reply.level("correct" if parts["output"].lower().strip(".") == parts["reference"] else "wrong")


@pytest.fixture(params=["check", "judge"])
def marked(request, serve):
    def marked(cases, **options):
        if request.param == "check":
            scorer, prefix = {"uses": "answer", "with": {"match": "normalised", **options}}, ""
        else:
            scorer, prefix = {"judge": serve(marker).judge(), "rubric": {"kind": "answer", **options}}, "model/"
        run = lowmark.evaluate({"scorers": [{"id": "a", **scorer}]}, cases)
        run.said = [r.scores["a"].get("value") or r.scores["a"]["unscored"] for r in run.results()]
        run.of = lambda name: run.metrics[f"{prefix}scorer/a/{name}"]
        return run

    return marked


def answers(*pairs):
    return [{"input": f"Q{n}?", "output": output, "reference": gold} for n, (output, gold) in enumerate(pairs)]


@pytest.mark.parametrize(
    ("rule", "accuracy", "n"), [("wrong", 1 / 4, 4), ("excluded", 1 / 3, 3), ("credited", 2 / 4, 4)]
)
def test_abstentions_count_as_declared_and_a_missing_output_is_always_wrong(marked, rule, accuracy, n):
    run = marked(answers(("Yes.", "yes"), ("no", "yes"), (UNSURE, "yes"), (None, "yes")), abstentions=rule)
    assert run.said == ["correct", "wrong", "abstained", "wrong"]
    assert (run.of("accuracy").value, run.of("accuracy").n, run.exit_code) == (approx(accuracy), n, 0)
    assert run.of("abstention").value == 1 / 4


def test_always_abstaining_gives_no_accuracy_when_excluded(marked):
    run = marked(answers((UNSURE, "yes")), abstentions="excluded")
    assert (run.of("accuracy").value, bool(run.of("accuracy").reason), run.of("abstention").value) == (None, True, 1)


@pytest.mark.parametrize(("rule", "on_yes"), [("wrong", 1 / 4), ("excluded", 1 / 3), ("credited", 2 / 4)])
def test_accuracy_is_weighted_to_the_stated_prevalence(marked, rule, on_yes):
    cases = answers(("yes", "yes"), ("no", "yes"), (None, "Yes"), (UNSURE, "yes"), ("no", "no"))
    metric = marked(cases, abstentions=rule, prevalence={"yes": 0.05, "no": 0.95}).of("accuracy_at_prevalence")
    assert metric.value == approx(0.05 * on_yes + 0.95)
    assert metric.ci[0] < 0.5


def test_prevalence_needs_a_case_for_each_answer_and_a_share_for_each_reference(marked):
    prevalence = {"yes": 0.5, "no": 0.5}
    metric = marked(answers(("yes", "yes")), prevalence=prevalence).of("accuracy_at_prevalence")
    assert (metric.value, bool(metric.reason)) == (None, True)
    with pytest.raises(lowmark.InputError, match="maybe"):
        marked(answers(("yes", "yes"), ("no", "maybe")), prevalence=prevalence)


@pytest.mark.parametrize(
    "options",
    [{"abstentions": "ignored"}, {"prevalence": {"yes": 0.5, "no": 0.6}}, {"prevalence": {"yes": 1.5, "no": -0.5}}],
)
def test_a_senseless_rule_is_refused(marked, options):
    with pytest.raises(lowmark.ConfigError):
        marked(answers(("yes", "yes")), **options)


def test_false_premise_cases_from_a_csv_are_measured_apart(marked, write):
    rows = f"Q,yes,yes,FALSE\nR,no,yes,\nS,{UNSURE},,TRUE\nT,Big,,true\nU,,,1\nV,yes,yes,yes\nW,yes,,0\n"
    run = marked(write("cases.csv", "input,output,reference,false_premise\n" + rows))
    assert run.said == ["correct", "wrong", "correct", "wrong", "wrong", "wrong", "not_applicable"]
    found = [(run.of(name).value, run.of(name).n) for name in ("false_premise_abstention", "accuracy", "abstention")]
    assert found == [(1 / 4, 4), (1 / 2, 2), (0, 2)]


def test_false_premise_cases_alone_need_no_reference_column(marked):
    run = marked([{"input": "Q?", "output": UNSURE, "false_premise": True}])
    assert run.of("false_premise_abstention").value == 1


def test_cases_with_neither_a_reference_nor_a_mark_are_refused(marked):
    with pytest.raises(lowmark.InputError, match="reference"):
        marked([{"input": "Q?", "output": "yes", "answer": "yes"}])


@pytest.mark.parametrize(
    ("options", "output", "reference", "level"),
    [
        ({"match": "exact"}, "Paris.", "Paris", "wrong"),
        ({"match": "exact"}, "Paris", "Paris", "correct"),
        ({}, "The  LIVER.", ["spleen", "liver"], "correct"),
        ({}, "-5", "5", "wrong"),
        ({}, "5", 5, "correct"),
        ({"synonyms": {"MI": ["heart attack"]}}, "Heart attack", "MI", "correct"),
        ({}, "I don’t know, sorry.", "yes", "abstained"),
        ({}, "Yes, but I don't know why.", "no", "wrong"),
        ({}, "Cannot be determined", "cannot be determined", "correct"),
        ({"abstains_with": ["pass"]}, "Pass.", "yes", "abstained"),
        ({"abstains_with": ["pass"]}, "Passive", "yes", "wrong"),
        ({"abstains_with": ["pass"]}, UNSURE, "yes", "wrong"),
    ],
)
def test_the_check_matches_by_its_declared_rule(options, output, reference, level):
    config = {"scorers": [{"id": "a", "uses": "answer", "with": {"match": "normalised", **options}}]}
    assert lowmark.load(config).score({"output": output, "reference": reference}).scores["a"]["value"] == level


def test_the_judge_is_not_told_that_a_premise_is_false(serve):
    server = serve(Reply.level("abstained"))
    case = {"input": "Q?", "output": "Big.", "reference": "small", "false_premise": True}
    lowmark.evaluate("qa-judged", [case], judge=server.judge())
    assert [word in server.requests[0].text for word in ("premise", "small", "answered")] == [False, False, True]


@pytest.mark.parametrize(
    ("config", "names"), [("qa", ["scorer/answer"]), ("qa-judged", ["scorer/answer", "model/scorer/meaning"])]
)
def test_the_shipped_configs_score_their_examples(serve, config, names):
    run = lowmark.evaluate(config, EXAMPLES / "qa/cases.jsonl", judge=serve(marker).judge() if names[1:] else None)
    for name in names:
        found = [run.metrics[f"{name}/{m}"].value for m in ("accuracy", "abstention", "false_premise_abstention")]
        assert found == approx([3 / 5, 1 / 5, 1 / 2])
