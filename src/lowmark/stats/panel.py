"""Ratings of items by several raters, any of whom may skip any item."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lowmark.stats.bootstrap import Floats, Integers

NO_OVERLAP = "no case has two ratings"
UNANIMOUS = "every rating is the same"


@dataclass(frozen=True)
class Panel:
    """Rating i is the `value[i]` that `rater[i]` gave to `item[i]`. A crowd would make a full table mostly holes."""

    items: int
    item: Integers
    rater: Integers
    value: Floats
    ends: tuple[float, ...] = ()
    """The lowest and highest ratings of the scale, where they are known."""

    @classmethod
    def of(cls, ratings: Any) -> "Panel":
        """From a table of numbers with a row for each item and a column for each rater. None and NaN are missing."""
        if isinstance(ratings, Panel):
            return ratings
        table = np.asarray(ratings, dtype=float)
        if table.ndim != 2 or np.isinf(table).any():
            raise ValueError("give a table of finite numbers, with a row for each item and a column for each rater")
        item, rater = np.nonzero(~np.isnan(table))
        return cls(len(table), item, rater, table[item, rater])

    @cached_property
    def sizes(self) -> Integers:
        """How many ratings each item has."""
        return np.bincount(self.item, minlength=self.items)

    def total(self, values: Floats) -> Floats:
        """Each item's sum of something that each rating has."""
        return np.bincount(self.item, values, self.items).astype(float)

    @cached_property
    def values(self) -> Floats:
        """Those that occur and the scale's ends, in order."""
        return np.union1d(self.value, self.ends)

    def counts(self, values: Floats) -> Floats:
        """How often each item got each of `values`."""
        codes = self.item * len(values) + np.searchsorted(values, self.value)
        return np.bincount(codes, minlength=self.items * len(values)).reshape(self.items, len(values)).astype(float)

    def extremes(self) -> "Panel":
        """Items of the usual size whose ratings all lie at the scale's ends: unanimous, and split evenly."""
        raters = max(round(len(self.value) / self.items), 2)
        odd = np.arange(raters) % 2
        return Panel.of(self.values[[0, -1]][[0 * odd, 0 * odd + 1, odd, 1 - odd]])

    def only(self, items: NDArray[np.bool_]) -> Self:
        """The panel of some items, numbered anew."""
        kept = items[self.item]
        item = (np.cumsum(items) - 1)[self.item[kept]]
        return replace(self, items=int(items.sum()), item=item, rater=self.rater[kept], value=self.value[kept])
