import pytest
import yaml

import lowmark
from lowmark.testing import Reply


@pytest.fixture
def world(make_world):
    world = make_world(300, ["no", "yes"])
    world.config["scorers"][0]["logprobs"] = True
    return world


def judges(world, serve):
    """The cheap one knows half of the cases, and the dear one four in five. On the others they guess, and say so."""

    def rule(true, n, request):
        knows = n % 10 < (5 if request.body["model"] == "cheap" else 8)
        p = [0.02, 0.98][true] if knows else [0.45, 0.55][n // 10 % 2]
        return Reply.likely({"yes": p, "no": 1 - p})

    server = serve(world.judge(rule))
    prices = {"dear": 1e-4, "cheap": 1e-6}
    params = {name: {"input_cost_per_token": price, "output_cost_per_token": 0} for name, price in prices.items()}
    return [server.judge(model=f"openai/{name}", params=own) for name, own in params.items()]


def test_the_cheap_judge_decides_what_it_can_then_the_dear_one_and_the_rest_are_doubts(world, serve):
    alignment = world.align(judges(world, serve), agreement=0.95)
    promise, [scorer] = alignment.summary["promise"], yaml.safe_load(alignment.config.read_text())["scorers"]
    assert (promise["promised"], promise["judges"]) == (True, ["openai/cheap", "openai/dear"])
    assert promise["cost_per_1000"] < 0.65 * promise["dearest_cost_per_1000"]
    assert len(scorer["escalate"]) == 1

    run = lowmark.evaluate(alignment.config, world.cases)
    entries = [result.scores["good"] for result in run.results()]
    assert [entry.get("value", entry.get("unscored")) for entry in entries] == [
        world.levels[true] if n % 10 < 8 else "needs_review" for n, true in enumerate(world.truth)
    ]
    assert run.metrics["model/verdict/review"].value == pytest.approx(0.2)
    assert run.exit_code == 0
    assert lowmark.verify(run.path).exit_code == 0


def test_too_few_labels_promise_nothing_and_say_how_many_might(world, serve):
    promise = world.align(judges(world, serve), agreement=0.95, labels=world.labels[:60]).summary["promise"]
    assert not promise["promised"]
    assert promise["labels_needed"] > 60


def test_a_judge_that_is_sure_and_wrong_gets_no_promise(world, serve):
    def rule(true, n, request):
        return Reply.likely({"yes": (p := [0.01, 0.99][true if n % 4 else 1 - true]), "no": 1 - p})

    alignment = world.align(serve(world.judge(rule)).judge(), agreement=0.9)
    assert (alignment.summary["promise"]["promised"], alignment.summary["promise"]["labels_needed"]) == (False, None)
    assert "sure_of" not in alignment.config.read_text()
