"""Compare the local judge's probabilities with those of the transformers library.

pip install torch transformers
python benchmarks/local_vs_transformers.py [MODEL]
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoTokenizer, T5ForConditionalGeneration

from lowmark.core.words import sentences
from lowmark.judging.llm.local.entailment_model import entailment
from lowmark.judging.rubrics.entailment import INSTRUCTION

CASES = Path(__file__).parents[1] / "examples/summaries/cases.jsonl"


def prompts() -> list[str]:
    """Every sentence of the examples against its input, and five against an input that fills the window."""
    cases = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
    pairs = [(case["input"], case["output"][a:b]) for case in cases for a, b in sentences(case["output"])]
    long_input = " ".join(" ".join(dict.fromkeys(case["input"] for case in cases)).split()[:330])
    pairs += [(long_input, statement) for _, statement in pairs[:5]]
    return [INSTRUCTION.format(source=source, statement=statement) for source, statement in pairs]


def main(name: str = "google/flan-t5-base") -> None:
    ours = entailment(name)
    tokenizer = AutoTokenizer.from_pretrained(name)
    theirs = T5ForConditionalGeneration.from_pretrained(name).eval()
    answers = [tokenizer(word).input_ids[0] for word in ("Yes", "No")]
    gaps, lengths = [], []
    for prompt in prompts():
        with torch.no_grad():
            logits = theirs(**tokenizer(prompt, return_tensors="pt"), decoder_input_ids=torch.tensor([[0]])).logits
        p_yes, length = ours.p_yes(prompt)
        gaps.append(abs(p_yes - logits[0, 0, answers].softmax(0)[0].item()))
        lengths.append(length)
    print(
        f"{len(gaps)} prompts of {min(lengths)} to {max(lengths)} tokens; largest difference in P(yes): {max(gaps):.1e}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
