import json
import random
from pathlib import Path

import pytest
import yaml

import lowmark
from lowmark.testing import Reply

QWK = "model/alignment/{}/qwk".format


def scorer_in(alignment):
    return yaml.safe_load(alignment.config.read_text())["scorers"][0]


def chosen(alignment):
    return next(each for each in alignment.summary["candidates"] if each["chosen"])


def priced(server, model, dollars):
    return server.judge(model=f"openai/{model}", params={"input_cost_per_token": dollars, "output_cost_per_token": 0})


def test_a_harsh_judge_is_calibrated_and_the_config_runs_from_the_cache(world, serve):
    server = serve(world.harsh())
    alignment = world.align(server.judge())
    assert alignment.conclusion["code"] == "gain"
    assert alignment.metrics[QWK("difference")].ci[0] > 0
    assert scorer_in(alignment)["calibration"] == {"levels": {"1": "2", "2": "4", "4": "5", "3": "4"}}

    run = lowmark.evaluate(alignment.config, world.cases)
    entries = [result.scores["good"] for result in run.results()]
    assert {(entry["raw"], entry["value"]) for entry in entries} == {("1", "2"), ("2", "4"), ("4", "5")}
    assert len(server.requests) == len(world.cases)


def test_the_claimed_figure_is_what_agree_finds_on_the_cases_that_it_was_not_fitted_on(world, serve):
    alignment = world.align(serve(world.harsh()).judge())
    study = lowmark.agree(lowmark.evaluate(alignment.config, world.cases), labels=world.labels)
    [found] = [metric for name, metric in study.metrics.items() if name.endswith("good/qwk")]
    assert (found.n, found.value) == (40, pytest.approx(alignment.metrics[QWK("aligned")].value))


def test_no_choice_depends_on_the_held_out_labels(world, serve):
    judge = serve(world.harsh()).judge()
    first = world.align(judge, try_="calibration,examples")
    written, held = scorer_in(first), set(first.summary["held_out"])
    turned = [row | {"level": str(6 - int(row["level"]))} if row["id"] in held else row for row in world.labels]
    second = world.align(judge, try_="calibration,examples", labels=turned)
    assert scorer_in(second) == written
    assert second.summary["candidates"] == first.summary["candidates"]
    assert second.conclusion["code"] != first.conclusion["code"] == "gain"


def test_a_judge_that_agrees_already_is_left_as_it_is(world, serve):
    alignment = world.align(serve(world.judge(lambda true, *_: true)).judge(), try_=())
    assert alignment.conclusion["code"] == "unchanged"
    assert not {"calibration", "fitted_on"} & set(scorer_in(alignment))


def test_labels_that_are_noise_seldom_show_a_gain(world, serve):
    judge, codes = serve(world.harsh()).judge(), []
    for seed in range(20):
        draw = random.Random(seed)
        labels = [row | {"level": draw.choice(world.levels)} for row in world.labels]
        codes.append(world.align(judge, labels=labels, seed=seed).conclusion["code"])
    assert codes.count("gain") <= 1


def test_a_cluster_is_on_one_side_of_the_split(world, serve):
    world.cases = [case | {"doc": f"d{n // 4}"} for n, case in enumerate(world.cases)]
    held = world.align(serve(world.harsh()).judge(), cluster="doc").summary["held_out"]
    assert len(held) == 4 * len({int(case[1:]) // 4 for case in held}) == 40


def test_aligning_again_holds_out_no_case_that_it_learned_from(world, serve):
    first = world.align(serve(world.harsh()).judge())
    world.config = first.config
    second = world.align((), out="again", seed=5)
    assert set(second.summary["held_out"]) <= set(first.summary["held_out"])


def test_thresholds_on_probabilities_mend_a_judge_that_always_says_yes(make_world, serve):
    world = make_world(levels=["no", "yes"])
    world.config["scorers"][0]["logprobs"] = True
    server = serve(world.judge(lambda true, *_: Reply.likely({"yes": (p := 0.95 if true else 0.7), "no": 1 - p})))
    alignment = world.align(server.judge())
    assert 0.7 < scorer_in(alignment)["calibration"]["thresholds"]["yes"] < 0.95
    assert [alignment.metrics[f"model/alignment/{side}/kappa"].value for side in ("baseline", "aligned")] == [0, 1]


def test_worked_examples_carry_the_raters_comments_and_are_never_measured_on(world, serve):
    server = serve(world.judge(lambda true, n, request: true if len(request.body["messages"]) > 2 else n % 5))
    labels = [row | {"comment": f"Because of {row['id']}."} for row in world.labels]
    alignment = world.align(server.judge(), labels=labels, try_="examples")
    examples = scorer_in(alignment)["rubric"]["examples"]
    assert alignment.conclusion["code"] == "gain"
    assert {example["level"] for example in examples} == set(world.levels)
    for example in examples:
        case = f"c{example['input'].split()[1]}"
        assert example["reasoning"] == f"Because of {case}."
        assert case not in alignment.summary["held_out"]
    assert sum(alignment.summary["split"].values()) == len(world.cases)
    assert "copy cases' text" in alignment.config.read_text()


def test_a_rubric_is_rewritten_from_disagreements_that_are_not_held_out(world, serve):
    def write(request):
        fields = request.body["response_format"]["json_schema"]["schema"]["properties"]
        return Reply.json(dict.fromkeys(fields, "Mind the tone."))

    writer, server = serve(write), serve(world.judge(lambda true, n, r: true if "tone" in r.text else n % 5))
    alignment = world.align(server.judge(), writer=writer.judge(model="openai/writer"), try_="rubric")
    assert alignment.conclusion["code"] == "gain"
    assert scorer_in(alignment)["rubric"]["question"] == "Mind the tone."
    [request] = writer.requests
    assert "the people's level" in request.text
    assert not any(f"Text #{case[1:]}." in request.text for case in alignment.summary["held_out"])


def test_a_writer_that_fails_costs_only_its_candidate(world, serve):
    writer = serve("I would rather not.").judge(model="openai/writer")
    alignment = world.align(serve(world.harsh()).judge(), writer=writer, try_="calibration,rubric")
    assert chosen(alignment)["changes"] == ["calibration"]
    assert any("no usable wording" in note for note in alignment.summary["notes"])


@pytest.mark.parametrize(("is_cheap_good", "winner"), [(True, "openai/cheap"), (False, "openai/dear")])
def test_the_cheaper_judge_wins_only_if_it_is_about_as_good(world, serve, is_cheap_good, winner):
    server = serve(world.judge(lambda true, n, r: true if is_cheap_good or r.body["model"] == "dear" else n % 5))
    alignment = world.align([priced(server, "dear", 1e-5), priced(server, "cheap", 1e-6)])
    assert scorer_in(alignment)["judge"]["model"] == winner
    assert [each["cost_per_1000"] for each in alignment.summary["candidates"] if not each["changes"]] == [1, 0.1]


def test_a_judge_cannot_win_by_failing_on_the_hard_cases(world, serve):
    def rule(true, n, request):
        return true if n % 3 else Reply(content="Hmm.") if request.body["model"] == "shirker" else n % 5

    server = serve(world.judge(rule))
    alignment = world.align([priced(server, "honest", 1e-5), priced(server, "shirker", 1e-6)])
    assert chosen(alignment)["judge"] == "openai/honest"
    assert not any(each["eligible"] for each in alignment.summary["candidates"] if "shirker" in each["judge"])


def test_each_criterion_of_a_checklist_is_aligned_and_validated(make_world, serve):
    world = make_world(levels=["no", "yes"])
    criteria = [{"id": "dose", "criterion": "Gives the dose."}, {"id": "kind", "criterion": "Is kind."}]
    world.config = {"scorers": [{"id": "list", "rubric": {"kind": "checklist", "criteria": criteria}}]}
    world.labels = [row | {"scale": name} for row in world.labels for name in ("dose", "kind")]

    def rule(true, n, request):
        met = [bool(true)] if len(request.body["messages"]) > 2 else [bool(true), n % 2 == 0]
        return Reply.json({"criteria": [{"number": i, "explanation": "", "met": m} for i, m in enumerate(met, 1)]})

    judge = serve(world.judge(rule)).judge()
    study = lowmark.agree(lowmark.evaluate(world.config, world.cases, judge=judge), labels=world.labels)
    kappas = {name: metric.value for name, metric in study.metrics.items() if name.endswith("/kappa")}
    assert sorted(kappas.values()) == [pytest.approx(0, abs=0.2), 1]

    alignment = world.align(judge, try_="examples")
    assert alignment.conclusion["code"] == "gain"
    assert alignment.metrics["model/alignment/aligned/criterion/kind/kappa"].value == 1


def test_a_pair_is_calibrated_the_same_whichever_output_is_the_baseline(make_world, serve):
    world = make_world(levels=["loss", "tie", "win"])
    world.cases = [case | {"baseline": "The other."} for case in world.cases]
    world.config = {"scorers": [{"id": "better", "rubric": "preference", "logprobs": True}]}

    def rule(true, n, request):
        p = [0.05, 0.4 + 0.2 * (n % 2), 0.95][true]
        p = p if request.text.index("Text #") < request.text.index("The other.") else 1 - p
        return Reply.likely({"first": p - 0.005, "second": 0.995 - p, "tie": 0.01})

    alignment = world.align(serve(world.judge(rule)).judge())
    cuts = scorer_in(alignment)["calibration"]["thresholds"]
    assert cuts["tie"] + cuts["win"] == pytest.approx(1)
    assert alignment.metrics[QWK("aligned")].value == 1


def test_answers_are_aligned(make_world, serve):
    world = make_world(levels=["wrong", "abstained", "correct"])
    world.cases = [case | {"reference": "42"} for case in world.cases]
    world.config = {"scorers": [{"id": "right", "rubric": {"kind": "answer"}}]}
    server = serve(world.judge(lambda true, n, request: true if len(request.body["messages"]) > 2 else 2))
    alignment = world.align(server.judge(), try_="examples")
    assert alignment.conclusion["code"] == "gain"
    run = lowmark.evaluate(alignment.config, world.cases)
    assert run.metrics["model/scorer/right/accuracy"].value == pytest.approx(world.truth.count(2) / 120)


def test_the_rest_of_the_config_and_its_own_code_still_run(world, serve, write):
    write("project/mine.py", "import lowmark\n@lowmark.check(output=lowmark.Bounded(0, 1))\ndef one(case): return 1\n")
    world.config["scorers"].append({"id": "one", "uses": "mine:one"})
    world.config = write("project/config.yaml", json.dumps(world.config))
    alignment = world.align(serve(world.harsh()).judge())
    scores = next(iter(lowmark.evaluate(alignment.config, world.cases[:1]).results())).scores
    assert (scores["one"]["value"], "raw" in scores["good"]) == (1, True)
    assert json.loads(Path("aligned/alignment.json").read_text())["format"] == "lowmark.alignment/1"


@pytest.mark.parametrize("veto_below", [None, "5"])
def test_a_calibration_that_loses_a_level_says_so_and_may_not_veto_every_case(world, serve, veto_below):
    world.config["scorers"][0]["veto_below"] = veto_below
    alignment = world.align(serve(world.judge(lambda true, *_: min(true + 2, 4))).judge())
    assert ("calibration" in scorer_in(alignment)) == (veto_below is None)
    lost = "5" if veto_below is None else "1"
    assert any(f"no case the level '{lost}'" in caution for caution in alignment.summary["cautions"])
