"""The probability of each level, from the logprobs of the tokens that spell the one chosen."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from lowmark.core.outcome import Measure, Unscored
from lowmark.core.scale import UNIT, Bounded, Ordinal
from lowmark.core.text import in_name

_KEY = re.compile(r'"level"\s*:\s*"?')
_MOST_TOKENS = 24
_LEAST_PLACED = 0.9


def measures_for(scale: Ordinal, points: Mapping[str, float]) -> dict[str, Bounded]:
    return {f"p/{in_name(level)}": UNIT for level in scale.levels} | ({"expected": Bounded(0, 100)} if points else {})


def tokens_of_level(tokens: Any) -> list[dict[str, Any]] | None:
    """The tokens from where the level begins, each with its alternatives. The rest would only fill the cache."""
    try:
        texts = [token["token"] for token in tokens]
        *_, key = _KEY.finditer("".join(texts))
        kept, at = [], 0
        for token, text in zip(tokens, texts, strict=True):
            # A token may end the key and begin the level. Then only alternatives that do the same are comparable.
            lead, at = text[: max(key.end() - at, 0)], at + len(text)
            if at > key.end():
                offered = {other["token"]: other["logprob"] for other in [*token["top_logprobs"], token]}
                top = {t.removeprefix(lead): float(p) for t, p in offered.items() if t.startswith(lead) and p > -1e3}
                kept.append({"token": text.removeprefix(lead), "top": {t: min(p, 0.0) for t, p in top.items()}})
        return kept[:_MOST_TOKENS]
    except (TypeError, KeyError, ValueError):
        return None


def level_measures(
    tokens: Sequence[Mapping[str, Any]] | None, chosen: str, scale: Ordinal, points: Mapping[str, float]
) -> dict[str, Measure]:
    names = measures_for(scale, points)
    if not tokens:
        return dict.fromkeys(names, Unscored("no_logprobs", "the provider gave none"))
    mass = _placed(tokens, scale)
    if (total := math.fsum(mass.values())) < _LEAST_PLACED or not mass[chosen]:
        why = f"only {total:.0%} of the probability belongs to one level or another"
        return dict.fromkeys(names, Unscored("unclear_logprobs", why))
    measures: list[Measure] = [mass[level] / total for level in scale.levels]
    if points:
        measures.append(min(math.fsum(mass[level] * points[level] for level in scale.levels) / total, 100))
    return dict(zip(names, measures, strict=True))


def _placed(tokens: Sequence[Mapping[str, Any]], scale: Ordinal) -> dict[str, float]:
    """Follows the reply's own tokens until they leave one level. An alternative counts if it leaves only one."""
    mass = dict.fromkeys(scale.levels, 0.0)
    written, reach = "", 1.0
    for token in tokens:
        onward = 0.0
        for text, logprob in token["top"].items():
            levels = _levels_begun(written + text, scale)
            if len(levels) == 1:
                mass[levels[0]] += reach * math.exp(logprob)
            elif levels and text == token["token"]:
                onward = reach * math.exp(logprob)
        if not onward:
            break
        written, reach = written + token["token"], onward
    return mass


def _levels_begun(text: str, scale: Ordinal) -> list[str]:
    text, quote, _ = text.lstrip().casefold().partition('"')
    return [
        level for level in scale.levels if (level.casefold() == text if quote else level.casefold().startswith(text))
    ]
