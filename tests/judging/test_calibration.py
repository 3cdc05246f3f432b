import pytest

import lowmark
from lowmark.testing import Reply

RUBRIC = {"question": "How good?", "levels": ["poor", "fair", "good"]}


def entry(judge, **keys):
    return lowmark.load({"scorers": [{"id": "j", "rubric": RUBRIC, "judge": judge, **keys}]}).score({"output": "A."})


def test_a_veto_follows_the_calibrated_level(serve):
    result = entry(serve(Reply.level("fair")).judge(), calibration={"levels": {"fair": "poor"}}, veto_below="fair")
    assert (result.scores["j"]["value"], result.scores["j"]["raw"], len(result.model_vetoes)) == ("poor", "fair", 1)


@pytest.mark.parametrize(("good", "level"), [(0.2, "poor"), (0.6, "fair"), (0.95, "good")])
def test_thresholds_cut_the_expected_level(serve, good, level):
    judge = serve(Reply.likely({"good": good, "poor": 1 - good})).judge()
    calibration = {"thresholds": {"fair": 0.3, "good": 0.9}}
    assert entry(judge, logprobs=True, calibration=calibration).scores["j"]["value"] == level


def test_thresholds_without_probabilities_give_no_level(serve):
    result = entry(serve(Reply.level("good")).judge(), logprobs=True, calibration={"thresholds": {"good": 0.9}})
    assert result.scores["j"]["unscored"] == "no_logprobs"


@pytest.mark.parametrize(
    ("first", "outcome", "escalated"),
    [(Reply.level("good"), "good", 0), (Reply.level("fair"), "poor", 1), ("Hmm.", "unreadable_reply", 0)],
)
def test_only_an_unsure_answer_escalates(serve, first, outcome, escalated):
    second = serve(Reply.level("poor"))
    score = entry(serve(first).judge(), sure_of=["good"], escalate=[{"judge": second.judge()}]).scores["j"]
    assert (score.get("value", score.get("unscored")), len(second.requests)) == (outcome, escalated)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"calibration": {"levels": {"fiar": "good"}}}, "'fiar' is not a level"),
        ({"calibration": {"thresholds": {"good": 0.5}}}, "logprobs"),
        ({"logprobs": True, "calibration": {"thresholds": {"fair": 0.6, "good": 0.5}}}, "lower threshold"),
        ({"sure_of": {"good": 0.9}}, "logprobs"),
        ({"escalate": [{"judge": "anthropic"}]}, "sure_of"),
    ],
)
def test_a_calibration_that_cannot_work_is_refused(keys, words):
    with pytest.raises(lowmark.ConfigError, match=words):
        entry("openai", **keys)


def test_a_calibration_is_part_of_the_digest():
    configs = (
        {"scorers": [{"id": "j", "rubric": RUBRIC, "judge": "openai", **keys}]}
        for keys in ({}, {"calibration": {"levels": {"fair": "good"}}}, {"sure_of": ["good"]})
    )
    assert len({lowmark.load(config).digest for config in configs}) == 3
