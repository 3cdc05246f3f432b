"""`local-chat` on short cases, against a plain transformers loop over the same prompts with the same weights.

python benchmarks/local_chat_speed.py [CASES]
"""

import itertools
import sys
import time

import torch

import lowmark
from lowmark.judging.llm.local.chat_backend import chat_model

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
prompts = [model.choices(lowmark.dry_run(CONFIG, [case], cache=False)["prompt"], LEVELS) for case in cases]


def plain(choices: object) -> str:
    with torch.inference_mode():
        logits = model.network(torch.tensor([choices.prompt], device=model.device), logits_to_keep=1).logits[0, -1]
    return LEVELS[int(logits[[level[0] for level in choices.levels]].argmax())]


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
