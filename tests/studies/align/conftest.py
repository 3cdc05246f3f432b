import random
import re

import pytest

import lowmark
from lowmark.testing import Reply

LEVELS = ["1", "2", "3", "4", "5"]
FREE = {"input_cost_per_token": 0, "output_cost_per_token": 0}


class World:
    """Cases that each have a true level, which people give and a scripted judge can look up."""

    def __init__(self, size=120, levels=LEVELS):
        draw = random.Random(0)
        self.levels, self.truth = levels, [draw.randrange(len(levels)) for _ in range(size)]
        self.cases = [{"id": f"c{n}", "input": f"Ask {n}", "output": f"Text #{n}."} for n in range(size)]
        self.labels = [{"id": f"c{n}", "rater": "a", "level": levels[true]} for n, true in enumerate(self.truth)]
        self.config = {"scorers": [{"id": "good", "rubric": {"question": "How good is it?", "levels": levels}}]}

    @staticmethod
    def number(request):
        return int(re.findall(r"Text #(\d+)", request.text)[-1])

    def judge(self, rule):
        """A script from `rule(true level, case number, request)`, which gives a level's index or a reply."""

        def script(request):
            answer = rule(self.truth[number := self.number(request)], number, request)
            return answer if isinstance(answer, Reply) else Reply.level(self.levels[answer])

        return script

    def harsh(self):
        return self.judge(lambda true, *_: max(true - 2, 0) if true < 4 else 3)

    def align(self, judge, **options):
        options = {"labels": self.labels, "out": "aligned", "try_": "calibration"} | options
        return lowmark.align(self.config, self.cases, judge=judge, **options)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def make_world():
    return World
