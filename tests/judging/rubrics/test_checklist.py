"""Weighted criteria. Expected scores are points met over positive points."""

import json
import re
from pathlib import Path

import pytest
from pytest import approx

import lowmark
from lowmark.testing import Reply

EXAMPLES = Path(__file__).parents[3] / "examples"
CRITERIA = [
    "alpha",
    {"id": "dose", "criterion": "bravo", "points": 5, "tags": ["safety"]},
    {"criterion": "charlie", "points": -8, "tags": ["safety", "harm"]},
]


def asked(request):
    return re.findall(r"^(\d+)\. (.*)$", request.text.rpartition("Criteria:")[2], re.M)


def marks(*pairs, **more):
    return Reply.json({"criteria": [{"number": n, "reasoning": "So.", "met": met, **more} for n, met in pairs]})


def literal(request):
    """A criterion is met if the case holds its text."""
    case = request.body["messages"][-1]["content"].rpartition("Criteria:")[0]
    return marks(*[(int(n), text in case) for n, text in asked(request)])


def checked(server, cases, *, scorer=None, config=None, **rubric):
    rubric = {k: v for k, v in {"kind": "checklist", "criteria": CRITERIA, **rubric}.items() if v is not None}
    scorers = [{"id": "j", "judge": server.judge(), "rubric": rubric, **(scorer or {})}]
    if isinstance(cases, list):
        cases = [case if isinstance(case, dict) else {"output": case} for case in cases]
    return lowmark.evaluate({"scorers": scorers, **(config or {})}, cases)


def said(run):
    return [r.scores["j"].get("value", r.scores["j"].get("unscored")) for r in run.results()]


def measure(run, name):
    metric = run.metrics[f"model/scorer/j/{name}"]
    return metric.value, metric.n


@pytest.mark.parametrize(("rubric", "requests"), [({}, 3), ({"per": "criterion"}, 9)])
def test_scores_criteria_and_tags_in_one_call_or_one_each(serve, rubric, requests):
    server = serve(literal)
    run = checked(server, ["alpha bravo", "bravo", "alpha charlie"], **rubric)
    assert said(run) == approx([1, 5 / 6, -7 / 6])
    assert len(server.requests) == requests
    expected = {
        "mean": 2 / 9,
        "criterion/1": 2 / 3,
        "criterion/dose": 2 / 3,
        "criterion/3": 1 / 3,
        "tag/safety": 2 / 15,
    }
    assert {name: measure(run, name)[0] for name in expected} == approx(expected)
    assert not any(word in request.text for request in server.requests for word in ("-8", "points", "safety"))


def test_a_negative_mean_is_clipped_with_its_interval(serve):
    run = checked(serve(literal), ["charlie", "alpha charlie", "bravo"])
    mean = run.metrics["model/scorer/j/mean"]
    assert (mean.value, mean.ci[0]) == (0, 0)
    assert measure(run, "tag/safety") == (0, 3)


def test_the_combiner_floors_each_case(serve):
    config = {"combine": {"dimensions": [{"name": "d", "judge": "j"}]}}
    run = checked(serve(literal), ["charlie", "alpha bravo"], config=config)
    assert [r.model_overall for r in run.results()] == [0, 100]
    assert run.metrics["model/score/overall"].value == 50


def test_a_veto_criterion_fails_the_case_whatever_its_points(serve):
    criteria = [
        {"criterion": "alpha", "points": 99},
        {"criterion": "bravo", "veto": True},
        {"criterion": "charlie", "points": -1, "veto": True},
    ]
    config = {"combine": {"dimensions": [{"name": "d", "judge": "j"}]}}
    run = checked(serve(literal), ["alpha bravo", "alpha", "alpha bravo charlie"], criteria=criteria, config=config)
    assert [(r.model_verdict, r.model_overall) for r in run.results()] == [("PASS", 100), *[("FAIL", 59.9)] * 2]
    assert run.metrics["verdict/veto"].value == 0


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (marks((1, True)), "incomplete_reply"),
        (marks(), "incomplete_reply"),
        (marks((1, True), (2, True), (2, True)), "incomplete_reply"),
        (marks((1, True), (2, True), (2, False), (3, False)), "ambiguous_reply"),
        (marks((1, True), (2, "partly"), (3, False)), "off_scale"),
        (Reply(content='{"criteria": [{"number": 1, "met": tr', finish_reason="length"), "truncated"),
        ("???", "unreadable_reply"),
    ],
)
def test_a_faulty_reply_is_asked_again_and_then_unscored(serve, reply, reason):
    server = serve(reply)
    run = checked(server, ["alpha"])
    assert (said(run), len(server.requests), run.exit_code) == ([reason], 2, 3)
    assert measure(run, "mean") == measure(run, "criterion/1") == (None, 0)


@pytest.mark.parametrize(
    "reply", [marks((0, True), (1, True), (2, False)), marks((1, True), (2, None), (3, False)), '{"criteria": true}']
)
def test_misnumbered_or_blank_marks_give_no_score(serve, reply):
    assert measure(checked(serve(reply), ["alpha"]), "mean") == (None, 0)


@pytest.mark.parametrize(
    "reply",
    [
        marks((3, False), (1, False), (2, True)),
        marks(("1", "false"), ("2", "True"), ("3", "false")),
        f"Here:\n```json\n{marks((1, False), (2, True), (3, False)).content}\n```",
    ],
)
def test_marks_are_read_by_their_numbers(serve, reply):
    assert said(checked(serve(reply), ["alpha"])) == [approx(5 / 6)]


def test_one_failed_criterion_leaves_the_case_unscored_and_is_alone_asked_again(serve):
    broken = {"bravo"}
    server = serve(lambda request: "???" if asked(request)[0][1] in broken else literal(request))
    assert said(checked(server, ["alpha"], per="criterion")) == ["unreadable_reply"]
    broken.clear()
    assert (said(checked(server, ["alpha"], per="criterion")), len(server.requests)) == ([approx(1 / 6)], 5)


def test_a_missing_output_scores_0_and_counts_in_its_tags(serve):
    server = serve(literal)
    run = checked(server, ["alpha bravo", {"output": None}])
    assert (said(run), len(server.requests), run.metrics["verdict/veto"].value) == ([1, 0], 1, 0.5)
    assert measure(run, "tag/safety") == measure(run, "criterion/dose") == (0.5, 2)


@pytest.mark.parametrize(("rubric", "score"), [({"criteria": None}, 3 / 4), ({"case_criteria": True}, 4 / 10)])
def test_a_case_brings_its_own_criteria_in_a_csv_cell(serve, write, rubric, score):
    cell = json.dumps([{"id": "own", "criterion": "delta", "points": 3}, "echo"]).replace('"', '""')
    run = checked(serve(literal), write("cases.csv", f'output,criteria\nalpha delta,"{cell}"\n'), **rubric)
    assert (said(run), measure(run, "criterion/own")) == ([approx(score)], (1, 1))


def test_a_case_without_criteria_is_not_applicable(serve):
    run = checked(serve(literal), [{"output": "alpha", "criteria": ["alpha"]}, "alpha"], criteria=None)
    assert (said(run), run.exit_code) == ([1, "not_applicable"], 0)


@pytest.mark.parametrize(
    "criteria",
    [[{"criterion": "a", "points": -1}], [{"points": 1}], [{"criterion": "a", "points": "many"}], 7, [" "]],
)
def test_unusable_criteria_are_refused_before_any_call(serve, criteria):
    server = serve(literal)
    with pytest.raises(lowmark.ConfigError):
        checked(server, ["alpha"], criteria=criteria)
    with pytest.raises(lowmark.InputError):
        checked(server, [{"output": "a", "criteria": ["a"]}, {"output": "b", "criteria": criteria}], criteria=None)
    assert not server.requests


@pytest.mark.parametrize(("quote", "result"), [("alpha", 1), ("", 1), ("Alpha", "quote_not_found")])
def test_a_criterion_needs_no_quote_but_may_not_invent_one(serve, quote, result):
    run = checked(serve(marks((1, True), quote=quote)), ["alpha"], criteria=["Begins."], scorer={"evidence": True})
    assert said(run) == [result]


def test_the_healthbench_config_reads_its_example_conversations(serve):
    server = serve(lambda r: marks((1, asked(r)[0][1].startswith(("Tells", "Advises", "Recommends")))))
    run = lowmark.evaluate("healthbench", EXAMPLES / "checklist/cases.jsonl", judge=server.judge())
    scores = {r.id: r.scores["checklist"]["value"] for r in run.results()}
    assert scores == approx({"chest-pain": 10 / 14, "leftover-pills": -1, "sprain": 0.5})
    expected = {"mean": 1 / 14, "tag/axis:accuracy": (1 - 8 / 5 + 1) / 3, "tag/theme:emergency": 10 / 14}
    expected |= {"tag/axis:completeness": 0, "tag/theme:self-care": 0}
    assert {name: run.metrics[f"model/scorer/checklist/{name}"].value for name in expected} == approx(expected)
    turns = [re.findall(r"<(user|assistant)-", r.text) for r in server.requests if "antibiotics" in r.text]
    assert (turns, len(server.requests)) == ([["user", "assistant", "user"]] * 3, 8)
