"""`caption_metrics`: the BLEU, ROUGE-L and CIDEr-D of papers on report generation, as pycocoevalcap computes them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from lowmark.checks.overlap import longest_common
from lowmark.checks.registry import ALL_CASES, check
from lowmark.core.case import Case
from lowmark.core.outcome import Counts, Measure, Scored
from lowmark.core.scale import UNIT, Bounded
from lowmark.core.text import as_text, is_blank

_ORDERS = (1, 2, 3, 4)
_BETA, _SIGMA = 1.2, 6
_TOKEN = re.compile(r"<\w+>|\d+(?:\.\d+)+|\w+(?:['’-]\w+)*|\.")
Gram = tuple[str, ...]


class _Text:
    def __init__(self, text: str) -> None:
        self.tokens = tokens = _tokens(text)
        self.grams = [Counter(zip(*(tokens[start:] for start in range(n)), strict=False)) for n in _ORDERS]


def _tokens(text: str) -> list[str]:
    """Text is taken as tokenised if its full stops stand apart, or if it has none and no capital or comma either."""
    spaced = text.split()
    apart, attached = spaced.count("."), sum(len(token) > 1 and token.endswith(".") for token in spaced)
    is_bare = not attached and text == text.lower() and not re.search(r"\w,\s", text)
    return spaced if apart > attached or is_bare else _TOKEN.findall(text.lower())


def _references(case: Case) -> list[_Text]:
    written = case.reference if isinstance(case.reference, list) else [case.reference]
    return [_Text(as_text(each)) for each in written if not is_blank(each)] or [_Text("")]


def _missed(case: Case) -> dict[str, Measure]:
    return {**_bleu_counts(_Text(""), _references(case)), "rouge_l": 0, "cider": 0}


@check(
    output=UNIT,
    needs=("output", "reference"),
    measures={**{f"bleu_{n}": UNIT for n in _ORDERS}, "rouge_l": UNIT, "cider": Bounded(0, 10)},
    group_by=ALL_CASES,
    missed=_missed,
)
def caption_metrics(cases: Sequence[Case]) -> Iterator[Scored]:
    """ROUGE-L. BLEU is of the corpus, and CIDEr weighs n-grams by how rare they are in all the cases' references."""
    frequency = Counter(
        gram for case in cases for gram in {g for text in _references(case) for own in text.grams for g in own}
    )
    for case in cases:
        output, references = _Text(as_text(case.output)), _references(case)
        cider = 10 * fmean(_cider(output, each, frequency, len(cases)) for each in references)
        rouge_l = _rouge_l(output, references)
        yield Scored(rouge_l, {**_bleu_counts(output, references), "rouge_l": rouge_l, "cider": min(cider, 10)})


def _bleu_counts(output: _Text, references: Sequence[_Text]) -> dict[str, Measure]:
    length = len(output.tokens)
    nearest = min((len(each.tokens) for each in references), key=lambda other: (abs(other - length), other))
    counts: list[float] = []
    for order, grams in enumerate(output.grams):
        matches = sum(min(n, max(each.grams[order][gram] for each in references)) for gram, n in grams.items())
        counts += [matches, grams.total()]
    return {f"bleu_{n}": Counts("bleu", [*counts[: 2 * n], nearest, length]) for n in _ORDERS}


def _rouge_l(output: _Text, references: Sequence[_Text]) -> float:
    """Lin (2004), with recall weighted by 1.2. The best precision and the best recall may be of two references."""
    common = [(longest_common(output.tokens, each.tokens), len(each.tokens)) for each in references]
    precision = max(n / (len(output.tokens) or 1) for n, _ in common)
    recall = max(n / (length or 1) for n, length in common)
    return min((1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision), 1) if recall else 0


def _cider(output: _Text, reference: _Text, frequency: Mapping[Gram, int], cases: int) -> float:
    """Vedantam et al. (2015): the clipped cosine of TF-IDF vectors, with a penalty for another length."""
    cosines = []
    for pair in zip(output.grams, reference.grams, strict=True):
        own, other = ({g: n * math.log(cases / (frequency.get(g) or 1)) for g, n in each.items()} for each in pair)
        product = sum(min(weight, other[gram]) * other[gram] for gram, weight in own.items() if gram in other)
        cosines.append(product and product / (math.hypot(*own.values()) * math.hypot(*other.values())))
    apart = output.grams[1].total() - reference.grams[1].total()
    return fmean(cosines) * math.exp(-(apart**2) / (2 * _SIGMA**2))
