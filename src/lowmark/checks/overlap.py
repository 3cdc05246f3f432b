"""`surface_overlap`: BLEU and ROUGE-L. They count shared words, and cannot tell "no effusion" from "effusion"."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.outcome import NOT_APPLICABLE, Outcome, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.source import source_texts, vet_input_is_text
from lowmark.core.text import as_text, is_blank
from lowmark.core.words import words


@check(output=UNIT, reads_gold=True, measures={"bleu": UNIT, "rouge_l": UNIT}, vet=vet_input_is_text)
def surface_overlap(case: Case, *, tokenize: Literal["13a", "intl", "zh", "char"] | None = None) -> Outcome:
    """ROUGE-L's F1 against the nearest reference, or else the source. Both it and sentence BLEU are measures.

    `tokenize` names a tokenizer of sacrebleu's, with which BLEU counts the text as it is written.
    """
    several = isinstance(case.reference, list) and not isinstance(case.output, list)
    others = [as_text(each) for each in (case.reference if several else [case.reference]) if not is_blank(each)]
    if not (others := others or list(filter(None, ["\n".join(source_texts(case))]))):
        return Unscored(NOT_APPLICABLE, "the case has no reference or input")
    output, *references = (words(text.lower()) for text in (as_text(case.output), *others))
    rouge_l = max(2 * longest_common(output, each) / (len(output) + len(each) or 1) for each in references)
    first, *rest = (as_text(case.output), *others) if tokenize else map(" ".join, (output, *references))
    bleu = _bleu(tokenize or "none").sentence_score(first, rest).score / 100
    return Scored(rouge_l, {"bleu": min(bleu, 1), "rouge_l": rouge_l})


@cache
def _bleu(tokenize: str) -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU(tokenize=tokenize, effective_order=True)


def longest_common(a: Sequence[str], b: Sequence[str]) -> int:
    from rapidfuzz.distance import LCSseq

    # rapidfuzz compares a list's items by their hashes, so each word gets a number of its own.
    numbers = {word: number for number, word in enumerate({*a, *b})}
    return LCSseq.similarity([numbers[word] for word in a], [numbers[word] for word in b])
