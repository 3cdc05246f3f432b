from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmark.stats.cohen import distances
from lowmark.stats.mapping import best_mapping


def kappa(counts, distance, mapping):
    table = np.eye(3)[list(mapping)].T @ counts
    expected = (np.outer(table.sum(axis=1), table.sum(axis=0)) * distance).sum() / table.sum()
    return 1 - (table * distance).sum() / expected if expected else 0


@given(st.lists(st.integers(0, 9), min_size=12, max_size=12).filter(any), st.booleans())
def test_no_other_mapping_has_a_higher_kappa(cells, is_ordered):
    counts, distance = np.reshape(cells, (4, 3)).astype(float), distances(3, is_ordered)
    every = list(combinations_with_replacement(range(3), 4) if is_ordered else product(range(3), repeat=4))
    found = best_mapping(counts, distance, monotone=is_ordered)
    assert found is None or tuple(found) in every
    best = max(kappa(counts, distance, mapping) for mapping in every)
    assert (0 if found is None else kappa(counts, distance, found)) == pytest.approx(best, abs=1e-9)
