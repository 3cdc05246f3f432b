"""Ways of asking more carefully: evidence, repeats, phrasings, panels, probabilities, examples and shared calls."""

import json
import re

import krippendorff
import pytest
from pytest import approx

import lowmark
from lowmark.testing import Reply

LEVELS = ["poor", "fair", "good"]
RUBRIC = {"question": "Is it good?", "levels": LEVELS}
POOR, FAIR, GOOD = map(Reply.level, LEVELS)
UNCALLED = {"model": "openai/a", "api_base": "http://127.0.0.1:9/v1"}
CITES = {"id": "cites", "uses": "contains", "with": {"text": "[1]"}, "veto_below": 1}
POINTS = {"poor": 0, "fair": 50, "good": 100}


def run_of(scorer, outputs=("An answer.",), *, more=(), config=None, **options):
    scorers = [*more, {"id": "j", "rubric": RUBRIC, **scorer}]
    cases = [output if isinstance(output, dict) else {"output": output} for output in outputs]
    return lowmark.evaluate({"scorers": scorers, **(config or {})}, cases, **options)


def said(run, scorer="j"):
    return [r.scores[scorer].get("value", r.scores[scorer].get("unscored")) for r in run.results()]


def measures(run, *names):
    return [run.metrics[f"model/scorer/j/{name}"].value for name in names]


def panel(serve, *scripts):
    return [serve(script).judge(model=f"openai/member-{n}") for n, script in enumerate(scripts)]


def quoting(*quotes):
    return Reply.json({"evidence": quotes, "reasoning": "So.", "level": "good"})


def test_quotes_are_marked_where_they_stand(serve, judged):
    case = {"input": "Why é?", "output": 'Né "so".\nYes.'}
    run = judged(serve(quoting('"so".\nYes', "Why")).judge(), [case], scorer={"evidence": True})
    spans = {(e["field"], e["start"], e["end"]) for f in run.entries[0]["findings"] for e in f["evidence"]}
    assert (run.said, spans) == (["good"], {("output", 3, 12), ("input", 0, 3)})


@pytest.mark.parametrize(
    "reply",
    [quoting("an answer"), quoting("An answer", "Other"), quoting(), quoting(""), quoting(" "), quoting("GOLD"), GOOD],
)
def test_a_level_without_a_verbatim_quote_is_unscored(serve, judged, reply):
    run = judged(serve(reply).judge(), [{"output": "An answer.", "reference": "GOLD"}], scorer={"evidence": True})
    assert (run.said, run.exit_code) == (["quote_not_found"], 3)


def test_three_repeats_then_a_rerun_then_five_ask_3_0_and_2(serve, judged):
    server = serve(GOOD)
    usage = [judged(server.judge(), scorer={"repeats": n}).summary["usage"] for n in (3, 3, 5)]
    assert [(u["requests"], u["cached"]) for u in usage] == [(3, 0), (0, 3), (2, 3)]
    assert len(server.requests) == 5


def test_repeats_report_flips_and_spread(serve, judged):
    unsteady = iter([GOOD, POOR, GOOD])
    server = serve(lambda request: next(unsteady) if "Shaky" in request.text else FAIR)
    run = judged(server.judge(), ["Shaky", "Firm"], scorer={"repeats": 3})
    assert (run.said, measures(run, "flip_rate", "run_spread")) == (["poor", "fair"], [0.5, 1])
    assert sorted(measures(run, "by_repeat/1", "by_repeat/2", "by_repeat/3")) == [0.5, 1.5, 1.5]


@pytest.mark.parametrize(
    ("votes", "reduce", "level"),
    [
        ("good fair good", None, "fair"),
        ("good poor fair", "median", "fair"),
        ("good poor fair good", "median", "fair"),
        ("good poor fair good", "majority", "good"),
        ("good fair", "majority", "fair"),
    ],
)
def test_the_reduced_sample_gives_the_value_and_the_reasoning(serve, judged, votes, reduce, level):
    server = serve([Reply.level(vote, f"It is {vote}.") for vote in votes.split()])
    run = judged(server.judge(), scorer={"repeats": len(votes.split())} | ({"reduce": reduce} if reduce else {}))
    assert (run.said, run.entries[0]["reasoning"]) == ([level], f"It is {level}.")


def test_each_spread_holds_the_other_two_things_fixed(serve):
    def phrased(plain, brief):
        return lambda request: plain if "You are grading" in request.text else brief

    judges = panel(serve, phrased(GOOD, GOOD), phrased(POOR, FAIR))
    run = run_of({"panel": judges, "prompts": ["levels", "levels-brief"], "repeats": 2})
    assert (said(run), run.summary["usage"]["requests"]) == (["poor"], 8)
    assert measures(run, "flip_rate", "run_spread", "phrasing_spread", "judge_spread") == [0, 0, 0.5, 1.5]
    assert measures(run, "by_judge/1", "judge_agreement") == [2, 0]


def test_a_panel_reports_agreement_between_its_judges(serve):
    table = ["0122", "0121", "1120"]

    def member(row):
        return lambda request: Reply.level(LEVELS[int(row[int(request.text.split("Case ")[1][0])])])

    run = run_of({"panel": panel(serve, *map(member, table)), "reduce": "median"}, [f"Case {n}" for n in range(4)])
    alpha = krippendorff.alpha([list(map(int, row)) for row in table], level_of_measurement="ordinal")
    assert said(run) == ["poor", "fair", "good", "fair"]
    assert measures(run, "judge_agreement", "judge_alpha", "by_judge/3") == approx([(1 / 3 + 2) / 4, alpha, 1])


def test_one_unscored_sample_leaves_the_case_unscored(serve):
    assert said(run_of({"panel": panel(serve, GOOD, GOOD, "hmm"), "reduce": "majority"})) == ["unreadable_reply"]


def test_a_missing_output_is_no_evidence_that_judges_agree_or_differ(serve):
    run = run_of({"panel": panel(serve, GOOD, GOOD), "repeats": 2}, ["Text", {"output": None}])
    found = [run.metrics[f"model/scorer/j/{name}"] for name in ("judge_agreement", "flip_rate")]
    assert (said(run), [(m.value, m.n) for m in found]) == (["good", "poor"], [(1, 1), (0, 1)])


def test_another_judge_replaces_a_whole_panel(serve):
    other = serve(FAIR)
    run = run_of({"panel": panel(serve, GOOD, POOR)}, judge=other.judge())
    assert (said(run), len(other.requests)) == (["fair"], 1)


@pytest.mark.parametrize(("reduce", "unmet", "vetoed"), [("lowest", 1, 1), ("median", 1, 0), ("majority", 2, 1)])
def test_a_veto_needs_one_sample_under_lowest_and_otherwise_half(serve, reduce, unmet, vetoed):
    def marks(*met):
        return Reply.json({"criteria": [{"number": n, "met": m} for n, m in enumerate(met, 1)]})

    server = serve([marks(False, True)] * unmet + [marks(True, False)])
    rubric = {"kind": "checklist", "criteria": [{"criterion": "A", "veto": True}, {"criterion": "B", "points": 9}]}
    run = run_of({"judge": server.judge(), "rubric": rubric, "repeats": 4, "reduce": reduce})
    assert (said(run), run.metrics["model/verdict/veto"].value) == ([0.1], vetoed)


def test_probabilities_give_an_expected_score_that_the_combiner_ignores(serve):
    server = serve(Reply.likely({"good": 0.6, "fair": 0.3, "poor": 0.1}))
    config = {"combine": {"dimensions": [{"name": "d", "judge": "j", "points": POINTS}]}}
    run = run_of({"judge": server.judge(), "logprobs": True}, config=config)
    assert measures(run, "p/poor", "p/fair", "p/good", "expected") == approx([0.1, 0.3, 0.6, 75])
    assert (run.metrics["model/score/overall"].value, server.requests[0].body["logprobs"]) == (100, True)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (GOOD, "no_logprobs"),
        (lambda r: Reply.error(400, "logprobs is not supported.") if r.body.get("logprobs") else GOOD, "no_logprobs"),
        (Reply.likely({"good": 0.8, "great": 0.2}), "unclear_logprobs"),
    ],
)
def test_without_usable_probabilities_the_level_stands(serve, judged, script, reason):
    run = judged(serve(script).judge(), scorer={"logprobs": True})
    metric = run.metrics["model/scorer/j/p/good"]
    assert (run.said, metric.value, metric.excluded) == (["good"], None, {reason: 1})


def test_probabilities_survive_the_cache(serve, judged):
    server = serve(Reply.likely({"good": 0.75, "poor": 0.25}))
    runs = [judged(server.judge(), scorer={"logprobs": True}) for _ in range(2)]
    assert ([measures(run, "p/poor")[0] for run in runs], len(server.requests)) == (approx([0.25] * 2), 1)


def test_examples_are_earlier_turns_and_agreement_leaves_them_out(serve):
    server = serve(GOOD)
    examples = [
        {"input": "Q", "output": "Seen before.", "level": "poor", "reasoning": "Weak."},
        {"id": "named", "output": "Other words.", "level": "fair"},
    ]
    cases = [
        {"id": "text", "input": "q", "output": "seen  BEFORE.", "h": "poor"},
        {"id": "named", "input": "Q", "output": "Reworded.", "h": "poor"},
        {"id": "other-input", "input": "R", "output": "Seen before.", "h": "good"},
    ]
    config = {
        "human_scales": [{"name": "h", "levels": LEVELS}],
        "agreements": [{"name": "a", "a": "j", "b": "human:h"}],
    }
    run = run_of({"judge": server.judge(), "rubric": RUBRIC | {"examples": examples}}, cases, config=config, out="run")
    for source in (run, lowmark.agree("run")):
        exact = source.metrics["model/agreement/a/exact"]
        assert (exact.value, exact.n, exact.excluded) == (1, 1, {"few_shot_example": 2})
    assert (said(run), "example" in str(run.summary["notes"])) == (["good"] * 3, True)
    messages = server.requests[0].body["messages"]
    assert [m["role"] for m in messages] == ["system", "user", "assistant", "user", "assistant", "user"]
    assert json.loads(messages[2]["content"]) == {"explanation": "Weak.", "level": "poor"}


def both(server):
    first = {"id": "a", "judge": server.judge(), "rubric": {"question": "Amiable?", "levels": ["no", "yes"]}}
    return run_of({"judge": server.judge(), "together": True}, more=[first | {"together": True}])


def parts(*levels):
    """Answers the questions in the order of their text, wherever the prompt puts them."""

    def script(request):
        names = [name for name, _ in sorted(re.findall(r"(question_\d): (.*)", request.text), key=lambda q: q[1])]
        return Reply.json({n: {"reasoning": "So.", "level": level} for n, level in zip(names, levels, strict=False)})

    return script


def test_rubrics_asked_together_share_one_call(serve):
    server = serve(parts("yes", "fair"))
    run = both(server)
    assert (said(run, "a"), said(run), len(server.requests)) == (["yes"], ["fair"], 1)


def test_a_first_shared_call_is_not_counted_as_cached(serve):
    usage = both(serve(parts("yes", "fair"))).summary["usage"]
    assert (usage["requests"], usage["cached"], usage["input_tokens"]) == (1, 0, 100)


@pytest.mark.parametrize(("reply", "reason"), [(parts("yes"), "incomplete_reply"), (parts("yes", "yes"), "off_scale")])
def test_each_rubric_reads_its_own_part_of_a_shared_reply(serve, reply, reason):
    run = both(serve(reply))
    assert (said(run, "a"), said(run)) == (["yes"], [reason])


def test_a_rubric_that_reads_gold_shares_no_call_with_one_that_does_not(serve):
    server = serve(parts("good", "good"))
    blind = {"judge": server.judge(), "together": True, "rubric": {"question": "Blind?", "levels": LEVELS}}
    sighted = {"judge": server.judge(), "together": True, "reads_gold": True}
    more = [blind | {"id": "a"}, blind | {"id": "b"}, sighted | {"id": "c", "rubric": RUBRIC}]
    run_of(sighted, [{"output": "A", "reference": "GOLD"}], more=more)
    assert sorted(("Blind?" in r.text, "GOLD" in r.text) for r in server.requests) == [(False, True), (True, False)]


@pytest.mark.parametrize(("gate", "exit_code"), [(None, 0), ({}, 1), ({"min_coverage": 0.5}, 0)])
def test_a_vetoed_case_is_skipped_and_counted(serve, gate, exit_code):
    server = serve(GOOD)
    config = {"combine": {"dimensions": [{"name": "d", "deterministic": "cites", "judge": "j", "points": POINTS}]}}
    config["gates"] = [] if gate is None else [{"metric": "model/score/overall", "min": 10, **gate}]
    run = run_of({"judge": server.judge(), "skip_vetoed": True}, ["So [1].", "So."], more=[CITES], config=config)
    assert [(r.model_verdict, r.model_overall) for r in run.results()] == [("PASS", 100), ("FAIL", None)]
    assert run.metrics["model/scorer/j/share/good"].excluded == {"skipped_after_veto": 1}
    assert (len(server.requests), run.exit_code) == (1, exit_code)


def test_judge_of_follows_an_extending_config(serve, write):
    old, new = serve(POOR), serve(GOOD)
    scorers = [{"id": "j", "judge_of": "a", "rubric": RUBRIC}, {"id": "a", "judge": old.judge(), "rubric": RUBRIC}]
    write("evaluator_configs/base.yaml", {"scorers": scorers})
    run = lowmark.evaluate({"extends": "base", "scorers": [{"id": "a", "judge": new.judge()}]}, [{"output": "A"}])
    assert (said(run), old.requests) == (["good"], [])


def test_a_panel_replaces_the_judge_of_an_extended_config(serve):
    scorer = {"id": "preference", "panel": panel(serve, Reply.level("tie"), Reply.level("first"))}
    evaluator = lowmark.load({"extends": "pairs", "scorers": [scorer]})
    assert "model/scorer/preference/judge_agreement" in evaluator.metrics


def loaded(*more, **scorer):
    scorer = {k: v for k, v in {"id": "j", "judge": UNCALLED, "rubric": RUBRIC, **scorer}.items() if v is not None}
    return lowmark.load({"scorers": [scorer, *more]})


def test_the_digest_covers_each_way_of_asking():
    changes = [
        *({}, {"evidence": True}, {"logprobs": True}, {"skip_vetoed": True}, {"repeats": 2}, {"repeats": 3}),
        {"repeats": 3, "reduce": "median"},
        {"prompts": ["levels", "levels-brief"]},
        {"judge": None, "panel": [UNCALLED, UNCALLED | {"model": "openai/b"}]},
        {"judge": None, "panel": [UNCALLED, UNCALLED | {"model": "openai/c"}]},
        {"rubric": RUBRIC | {"examples": [{"output": "A", "level": "good"}]}},
        *(
            {"rubric": {"kind": "checklist", "criteria": [{"criterion": "A", **c}]}}
            for c in ({}, {"points": 2}, {"veto": True})
        ),
        *({"rubric": {"kind": "answer", "abstentions": rule}} for rule in ("wrong", "credited")),
        *({"rubric": {"kind": "claims", "omissions": asked}} for asked in (True, False)),
    ]
    assert len({loaded(CITES, **change).digest for change in changes}) == len(changes)


def test_the_digest_ignores_defaults_and_how_fast_a_panel_is_called():
    assert loaded(repeats=1, evidence=False, reduce="lowest").digest == loaded().digest
    panels = [[UNCALLED, UNCALLED | {"model": "openai/b", "concurrency": n}] for n in (1, 2)]
    assert len({loaded(judge=None, panel=judges).digest for judges in panels}) == 1


def test_the_order_of_scorers_asked_together_changes_neither_digest_nor_request(serve):
    server = serve(parts("good", "poor"))
    scorers = [
        {"id": i, "judge": server.judge(), "together": True, "rubric": RUBRIC | {"question": f"{i}?"}} for i in "ab"
    ]
    configs = [lowmark.load({"scorers": order}) for order in (scorers, scorers[::-1])]
    values = [said(lowmark.evaluate(config, [{"output": "A"}]), "a") for config in configs]
    assert (configs[0].digest, values[0], len(server.requests)) == (configs[1].digest, values[1], 1)


@pytest.mark.parametrize(
    "scorer",
    [
        {"repeats": 0},
        {"reduce": "mean"},
        {"prompts": []},
        {"prompts": ["absent"]},
        {"prompts": ["levels", "levels"]},
        {"prompts": ["checklist"]},
        {"prompts": [{"template": "{{ refrence }}"}]},
        {"judge": None, "panel": []},
        {"judge": None, "panel": [UNCALLED, UNCALLED]},
        {"judge": None, "judge_of": "absent"},
        {"judge": None, "judge_of": "j"},
        {"judge": None, "judge_of": "cites"},
        {"logprobs": True, "rubric": "claims"},
        {"explain": False, "evidence": True},
        {"together": True, "rubric": "preference"},
        {"judge": "local", "rubric": "claims"},
        {"rubric": {"kind": "ranking"}},
        {"together": True},
        {"rubric": {"kind": "claims", "examples": [{"output": "A", "level": "good"}]}},
        {"rubric": {"kind": "checklist", "criteria": [{"id": "a", "criterion": c} for c in "AB"]}},
        {"judge": None, "rubric": None, "uses": "exact_match", "repeats": 3},
    ],
    ids=str,
)
def test_a_senseless_option_is_refused(scorer):
    with pytest.raises(lowmark.ConfigError) as refusal:
        loaded(CITES, **scorer)
    assert refusal.value.code == "invalid-config"


@pytest.mark.parametrize(
    ("scorer", "code"),
    [
        ({"rubric": RUBRIC | {"examples": [{"output": "A", "level": "superb"}]}}, "scale-mismatch"),
        ({"rubric": "preference", "output": {"bounded": {"min": 0, "max": 1}}}, "judge-output-kind"),
        ({"rubric": "claims", "output": {"ordinal": {"levels": LEVELS}}}, "scale-mismatch"),
    ],
)
def test_a_scale_that_does_not_fit_the_kind_is_refused(scorer, code):
    with pytest.raises(lowmark.ConfigError) as refusal:
        loaded(**scorer)
    assert refusal.value.code == code
