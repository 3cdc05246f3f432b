"""Many token sequences as one tree, in which what they share stands once."""

from collections.abc import Sequence

import numpy as np

from lowmark.stats.bootstrap import Mask

_ROOT = -1


class TokenTree:
    """A node is a token with all that precedes it. Nodes are numbered as they are added, so parents come first."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self._parents: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, sequence: Sequence[int]) -> list[int]:
        """The node of each of its tokens."""
        path, node = [], _ROOT
        for depth, token in enumerate(sequence):
            if (node, token) not in self._children:
                self._children[node, token] = len(self.tokens)
                self.tokens.append(token)
                self.depths.append(depth)
                self._parents.append(node)
            path.append(node := self._children[node, token])
        return path

    def visible(self, first: int) -> Mask:
        """For each node from `first` on, the nodes that it may attend to. Those before `first` must be one path."""
        mask = np.zeros((len(self) - first, len(self)), dtype=bool)
        for row, parent in enumerate(self._parents[first:]):
            if parent >= first:
                mask[row] = mask[parent - first]
            else:
                mask[row, : parent + 1] = True
            mask[row, first + row] = True
        return mask


def shared_length(a: Sequence[int], b: Sequence[int]) -> int:
    return next((index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
