"""Real models' replies to the example cases, which benchmarks/every_rubric.py recorded from llama.cpp's server."""

import json
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

RECORDED = [
    pytest.param(row, id=f"{file.stem}-{row['name']}-{row['case']['id']}")
    for file in sorted(Path(__file__).with_name("replies").glob("*.jsonl"))
    for row in map(json.loads, file.read_text(encoding="utf-8").splitlines())
]


@pytest.mark.parametrize("row", RECORDED)
def test_a_real_reply_gives_the_outcome_that_it_gave(serve, row):
    last = {question: Reply(content=content, finish_reason=reason) for question, content, reason in row["replies"]}
    questions = []

    def script(request):
        """Questions are first asked in order, and one that is asked again only has a note added."""
        question = next((n for n, text in enumerate(questions) if request.text.startswith(text)), len(questions))
        questions.extend([request.text] * (question == len(questions)))
        return last[question]

    config = {"scorers": [{"id": "j", "judge": serve(script).judge(concurrency=1), **row["scorer"]}]}
    entry = lowmark.load(config).score(row["case"]).scores["j"]
    assert entry.get("value", entry.get("unscored")) == row["outcome"]
