"""An output against its baseline, in both orders."""

import json
import re
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from pytest import approx

import lowmark
from lowmark.testing import Reply

EXAMPLES = Path(__file__).parents[3] / "examples"


def shown(request):
    case = request.body["messages"][-1]["content"]
    return [re.search(rf"<{place}-\w+>\n(.*)\n</{place}-", case, re.S)[1] for place in ("first", "second")]


def stars(request):
    """Prefers the text with more stars, and fails when one that says so comes first."""
    first, second = shown(request)
    lead = first.count("*") - second.count("*")
    return "hmm" if first == "break" else Reply.level("first" if lead > 0 else "second" if lead else "tie")


def compared(server, *pairs):
    return lowmark.evaluate(
        "pairs", [{"input": "Q", "output": o, "baseline": b} for o, b in pairs], judge=server.judge()
    )


def said(run):
    return [r.scores["preference"].get("value") or r.scores["preference"]["unscored"] for r in run.results()]


def measures(run, *names):
    return [run.metrics[f"model/scorer/preference/{name}"].value for name in names]


def test_win_loss_tie_and_error_give_a_half_over_three(serve):
    run = compared(serve(stars), ("*", "a"), ("b", "*"), ("c", "d"), ("break", "e"))
    rate = run.metrics["model/scorer/preference/win_rate"]
    assert said(run) == ["win", "loss", "tie", "unreadable_reply"]
    assert (rate.value, rate.n, rate.excluded, run.exit_code) == (0.5, 3, {"unreadable_reply": 1}, 3)
    assert measures(run, "order_agreement", "first_chosen", "longer_won") == [1, 0.5, None]


@pytest.mark.parametrize(("place", "first_chosen"), [("first", 1), ("second", 0)])
def test_a_judge_that_always_prefers_one_place_only_ties(serve, place, first_chosen):
    server = serve(Reply.level(place))
    run = compared(server, ("a", "bb"), ("cc", "d"))
    assert measures(run, "win_rate", "order_agreement", "first_chosen") == [0.5, 0, first_chosen]
    assert sorted(map(shown, server.requests)) == [["a", "bb"], ["bb", "a"], ["cc", "d"], ["d", "cc"]]
    assert not any("baseline" in request.text for request in server.requests)


def test_a_win_in_one_order_and_a_tie_in_the_other_is_a_tie(serve):
    run = compared(serve(lambda r: Reply.level("first" if shown(r)[0] == "new" else "tie")), ("new", "old"))
    assert (said(run), measures(run, "order_agreement", "first_chosen")) == (["tie"], [0, 1])


def test_longer_won_counts_decided_pairs_of_unequal_length(serve):
    run = compared(serve(stars), ("*long", "a"), ("b", "*long"), ("*", "long"), ("*", "c"), ("long", "d"))
    assert measures(run, "longer_won", "win_rate") == approx([2 / 3, 3.5 / 5])


def test_no_output_is_a_loss_and_no_baseline_is_not_applicable(serve):
    server = serve(stars)
    run = compared(server, ("*", "a"), (None, "b"), ("c", None))
    assert (said(run), len(server.requests)) == (["win", "loss", "not_applicable"], 2)
    assert measures(run, "win_rate", "order_agreement") == [0.5, 1]


def test_a_case_without_a_baseline_is_no_loss_even_without_an_output(serve):
    assert measures(compared(serve(stars), ("*", "a"), (None, None)), "win_rate") == [1]


def test_cases_without_a_baseline_column_are_refused(serve):
    with pytest.raises(lowmark.InputError, match="baseline"):
        lowmark.evaluate("pairs", [{"input": "Q", "output": "a"}], judge=serve(stars).judge())


@pytest.mark.parametrize("level", ["win", "both", "A"])
def test_only_a_place_or_a_tie_is_an_answer(serve, level):
    assert said(compared(serve(Reply.level(level)), ("a", "b"))) == ["off_scale"]


def test_templates_and_objects_reach_the_judge_unchanged(serve):
    server, text, value = serve(stars), "${#a[@]} {{ 7*7 }} {% if", {"ok": True, "t": "a<b"}
    compared(server, (text, value))
    first, second = next(shown(r) for r in server.requests if shown(r)[0] == text)
    assert (json.loads(second), "a<b" in second, first) == (value, True, text)


def test_an_example_is_shown_and_its_case_is_left_out_of_agreement(serve):
    server = serve(stars)
    rubric = {"kind": "pairwise", "question": "Q?", "examples": [{"output": "*x", "baseline": "y", "level": "win"}]}
    config = {
        "scorers": [{"id": "j", "judge": server.judge(), "rubric": rubric}],
        "human_scales": [{"name": "h", "levels": ["loss", "tie", "win"]}],
        "agreements": [{"name": "a", "a": "j", "b": "human:h"}],
    }
    cases = [{"output": "*x", "baseline": "y", "h": "win"}, {"output": "z", "baseline": "*", "h": "win"}]
    exact = lowmark.evaluate(config, cases).metrics["model/agreement/a/exact"]
    assert (exact.value, exact.excluded) == (0, {"few_shot_example": 1})
    turns = [message["content"] for message in server.requests[0].body["messages"][1:-1]]
    places = [re.search(r"<(\w+)-\w+>\n\*x", case)[1] for case in turns[::2]]
    assert [json.loads(answer)["level"] for answer in turns[1::2]] == places != []


def test_the_command_reads_a_csv_and_gates_on_the_win_rate(serve, write, cli):
    write("judges/house.yaml", serve(stars).judge())
    write("c.yaml", {"extends": "pairs", "gates": [{"metric": "model/scorer/preference/win_rate", "min": 0.8}]})
    write("cases.csv", "\ufeffid,input,output,old\na,Q,*,x\nb,Q,y,z\nc,Q,*,\n")
    done = cli("run", "c.yaml", "cases.csv", "--judge", "house", "--map", "baseline=old", "--json")
    rate = json.loads(done.stdout)["metrics"]["model/scorer/preference/win_rate"]
    assert (done.exit_code, rate["value"], rate["n"]) == (1, 0.75, 2)


def test_the_pairs_config_scores_its_examples(serve):
    server = serve(lambda r: Reply.level("first" if len(shown(r)[0]) < len(shown(r)[1]) else "second"))
    run = lowmark.evaluate("pairs", EXAMPLES / "pairs/cases.jsonl", judge=server.judge())
    assert (said(run), measures(run, "win_rate", "longer_won")) == (["win", "loss", "win", "win"], [0.75, 0])


@pytest.mark.parametrize(("repeats", "reduce"), [(2, None), (3, None), (2, "median"), (2, "majority")])
def test_several_samples_of_a_pair_favour_neither_side(serve, repeats, reduce):
    def rate(choices):
        asked = Counter()

        def script(request):
            asked[request.text] += 1
            is_first = request.text.index("Ours.") < request.text.index("Theirs.")
            return Reply.level("first" if is_first == choices[asked[request.text] - 1] else "second")

        judge = serve(script).judge(concurrency=1)
        config = {
            "scorers": [{"id": "p", "judge": judge, "rubric": "preference", "repeats": repeats, "reduce": reduce}]
        }
        entry = lowmark.load(config).score({"input": "Who?", "output": "Ours.", "baseline": "Theirs."}, cache=False)
        return entry.scores["p"]["measures"]["win_rate"], entry.scores["p"]["value"]

    rates, levels = zip(*map(rate, product([True, False], repeat=repeats)), strict=True)
    assert (sum(rates) / len(rates), levels.count("win")) == (pytest.approx(0.5), levels.count("loss"))
