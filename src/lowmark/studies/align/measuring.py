"""How far levels, by part and case, agree with the people's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lowmark import stats
from lowmark.core.text import in_name
from lowmark.stats.bootstrap import Integers, Mask
from lowmark.stats.cohen import pooled_kappa
from lowmark.stats.estimate import Estimate, unknown
from lowmark.studies.align.labelled import UNKNOWN, Labelled


@dataclass(frozen=True)
class _Answers:
    """One entry for each answer that has a label. As in `agree`, two medians count half each."""

    sides: Sequence[Integers]
    given: Integers
    parts: Integers
    rows: Integers

    @classmethod
    def of(cls, labelled: Labelled, sides: Sequence[Integers], cases: Mask) -> "_Answers":
        given = labelled.given if np.ptp(labelled.given[:, :, cases], axis=1).any() else labelled.given[:, :1]
        is_known = cases & (given != UNKNOWN) & np.all(np.array(sides) != UNKNOWN, axis=0)[:, None]
        parts, _, rows = np.nonzero(is_known)
        return cls([side[parts, rows] for side in sides], given[is_known], parts, rows)


def kappa_of(labelled: Labelled, cases: Mask, *sides: Integers) -> Estimate:
    """The kappa that is aimed at or, of two sides, the first's minus the second's on the cases that both scored."""
    own = _Answers.of(labelled, sides, cases)
    # Allowing for any case at all, a difference could hardly be shown on 50. So it allows for those seen in any part.
    seen = _Answers.of(labelled, sides, np.ones_like(cases))
    estimate = pooled_kappa(
        own.sides,
        own.given,
        own.parts,
        quadratic=not labelled.nominal,
        levels=len(labelled.levels),
        clusters=labelled.clusters[own.rows],
        possible=np.unique([seen.parts, seen.given, *seen.sides], axis=1).T if len(sides) > 1 else None,
    )
    return _counted(estimate, own.rows)


def figures_of(labelled: Labelled, cases: Mask, levels: Integers) -> dict[str, Estimate]:
    own = _Answers.of(labelled, [levels], cases)

    def hits(kept: Mask) -> Estimate:
        rows = own.rows[kept]
        return _counted(stats.share((own.sides[0] == own.given)[kept], clusters=labelled.clusters[rows]), rows)

    figures = {labelled.aim: kappa_of(labelled, cases, levels), "exact": hits(own.given != UNKNOWN)}
    for index, level in enumerate(labelled.levels):
        kept = own.given == index
        figures[f"recall/{in_name(level)}"] = hits(kept) if kept.any() else unknown(0, "nobody gave this level here")
    return figures


def _counted(estimate: Estimate, rows: Integers) -> Estimate:
    return replace(estimate, n=len(np.unique(rows)))
