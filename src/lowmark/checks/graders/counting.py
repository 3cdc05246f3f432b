"""Pairs what a system gave with the gold, one to one, and counts the pairs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from lowmark.core.outcome import Measure, Ratio
from lowmark.core.text import fold, in_name

A = TypeVar("A")
B = TypeVar("B")

RATES = ("precision", "recall", "f1")
MOST_FINDINGS = 50


def paired_off(predicted: Sequence[A], gold: Sequence[B], fits: Callable[[A, B], bool]) -> dict[int, int]:
    """From indexes of `predicted` to those of `gold`: as many pairs as can be made, so that order changes no count."""
    edges = [(i, j) for i, a in enumerate(predicted) for j, b in enumerate(gold) if fits(a, b)]
    if len(edges) == len({i for i, _ in edges}) == len({j for _, j in edges}):
        return dict(edges)
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_array(([1] * len(edges), tuple(zip(*edges, strict=True))), shape=(len(predicted), len(gold)))
    return {i: int(j) for i, j in enumerate(maximum_bipartite_matching(graph, perm_type="column")) if j >= 0}


def rates(hits: int, predicted: int, gold: int, name: str = "{}") -> dict[str, Measure]:
    ratios = (Ratio(hits, predicted), Ratio(hits, gold), Ratio(2 * hits, predicted + gold))
    return {name.replace("{}", rate, 1): ratio for rate, ratio in zip(RATES, ratios, strict=True)}


def rates_by(
    hits: Iterable[str], predicted: Iterable[str], gold: Iterable[str], name: str = "{}"
) -> dict[str, Measure]:
    """The same for each class. The three hold the class of each hit, of each entry given, and of each of the gold."""
    counts = [Counter(each) for each in (hits, predicted, gold)]
    return {
        key: ratio
        for label in sorted(counts[1] | counts[2])
        for key, ratio in rates(
            counts[0][label], counts[1][label], counts[2][label], f"{name}/{in_name(label)}"
        ).items()
    }


def f1_of(hits: int, predicted: int, gold: int) -> float:
    """One case's. To find nothing where there is nothing is right."""
    return 2 * hits / (predicted + gold) if predicted + gold else 1


def in_gold_spelling(labels: Iterable[str]) -> Callable[[str], str]:
    """Gives a label that differs from one of these only in letter case that spelling."""
    exact = dict.fromkeys(labels)
    spellings = {fold(label): label for label in exact}
    return lambda label: label if label in exact else spellings.get(fold(label), label)
