"""`surface_overlap`: BLEU and ROUGE-L. They count shared words, and cannot tell "no effusion" from "effusion"."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.outcome import NOT_APPLICABLE, Outcome, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.text import as_text, is_blank


@check(output=UNIT, reads_gold=True, measures={"bleu": UNIT, "rouge_l": UNIT})
def surface_overlap(case: Case) -> Outcome:
    """ROUGE-L's F1 against the reference, or else the input. Both it and sentence BLEU are measures."""
    other = case.input if is_blank(case.reference) else case.reference
    if is_blank(other):
        return Unscored(NOT_APPLICABLE, "the case has no reference or input")
    output_words, other_words = (re.findall(r"\w+", as_text(text).lower()) for text in (case.output, other))
    rouge_l = 2 * _longest_common(output_words, other_words) / (len(output_words) + len(other_words) or 1)
    bleu = _bleu().sentence_score(" ".join(output_words), [" ".join(other_words)]).score / 100
    return Scored(rouge_l, {"bleu": min(bleu, 1), "rouge_l": rouge_l})


@cache
def _bleu() -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU(tokenize="none", effective_order=True)


def _longest_common(a: Sequence[str], b: Sequence[str]) -> int:
    from rapidfuzz.distance import LCSseq

    # rapidfuzz compares a list's items by their hashes, so each word gets a number of its own.
    numbers = {word: number for number, word in enumerate({*a, *b})}
    return LCSseq.similarity([numbers[word] for word in a], [numbers[word] for word in b])
