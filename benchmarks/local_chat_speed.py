"""`local-chat` on short cases, against a plain transformers loop over the same prompts with the same weights.

python benchmarks/local_chat_speed.py [CASES]
"""

import itertools
import sys
import time

import torch

import lowmark
from lowmark.judging.llm.local.chat_backend import chat_model, in_plain_words

LEVELS = ["rude", "neutral", "polite"]
CONFIG = {
    "scorers": [{"id": "j", "judge": "local-chat", "rubric": {"question": "Is the reply polite?", "levels": LEVELS}}]
}
OPENINGS = ("Thank you for waiting.", "Read the manual.", "Noted.", "Sorry about that!", "Not my problem.", "Hello.")
ENDINGS = ("Your parcel left on Monday.", "We close at five.", "The form is online.", "A refund takes a week.")

count = int(sys.argv[1]) if len(sys.argv) > 1 else 24
texts = itertools.cycle(itertools.product(OPENINGS, ENDINGS))
cases = [{"output": f"{number}: {' '.join(next(texts))}"} for number in range(count)]
model = chat_model(lowmark.load(CONFIG).resolved["scorers"][0]["judge"]["model"].removeprefix("local/"))
plan = lowmark.load(CONFIG)._config.scorers[0].method.members[0].plan
questions = [plan(lowmark.Case("1", **case)).questions[0] for case in cases]
prompts = [model.choices(in_plain_words(question), question.levels) for question in questions]


def plain(choices: object) -> str:
    with torch.inference_mode():
        logits = model.network(torch.tensor([choices.prompt], device=model.device), logits_to_keep=1).logits[0, -1]
    logprobs = choices.logprobs(logits.float().log_softmax(0)[[tokens[0] for tokens in choices.spellings]].tolist())
    return questions[0].levels[logprobs.index(max(logprobs))]


plain(prompts[0])  # reads the weights from the disk
began = time.monotonic()
looped = list(map(plain, prompts))
between = time.monotonic()
ours = [result.scores["j"]["value"] for result in lowmark.evaluate(CONFIG, cases, cache=False).results()]
loop, batched = between - began, time.monotonic() - between
same = sum(a == b for a, b in zip(looped, ours, strict=True))
print(f"Cases a second: {count / batched:.2f}, against {count / loop:.2f}: {loop / batched:.1f} times (at least 2)")
print(f"The same level in {same} of {count}")
sys.exit(loop / batched < 2)
