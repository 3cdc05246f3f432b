"""Is a reader study whole: two or more raters on every case, and every disagreement resolved?"""

from collections import Counter
from typing import Any

from lowmark.core.errors import counted, listed
from lowmark.core.text import fold
from lowmark.studies.agreement.from_run import StoredRun
from lowmark.studies.readings import LABELS


def reader_study(run: StoredRun, scale: str) -> dict[str, Any]:
    """Its cases are those that were put to readers, or else those that have a label."""
    opinions, decisions = run.opinions(scale), run.decisions(scale)
    cases = run.readings.scales().get(scale, {}).get("cases") or list(opinions)
    short = [case for case in cases if len(set(map(fold, opinions.get(case, ())))) < 2]
    differing = [case for case in cases if len(set(opinions.get(case, {}).values())) > 1]
    unresolved = [case for case in differing if case not in decisions]
    rows = [row for row in run.readings.rows(LABELS) if row["scale"] == scale and row["level"] is not None]
    errors = Counter(
        f"{'significant' if error['significant'] else 'minor'} {error['type']}"
        for row in rows
        for error in row["errors"]
    )
    is_complete = bool(cases) and not short and not unresolved
    text = (
        f"The study on '{scale}' is {'complete' if is_complete else 'not complete'}: it has two or more raters on "
        f"{len(cases) - len(short):,} of {counted(len(cases), 'case')}, and a decision on "
        f"{len(differing) - len(unresolved):,} of {counted(len(differing), 'disagreement')}."
    )
    raters = sorted({fold(rater): rater for case in reversed(cases) for rater in opinions.get(case, ())}.values())
    text += f" The raters are: {listed(raters)}."
    text += " Resolve the rest with `lowmark label --adjudicate`." * bool(unresolved)
    text += (
        f" Tagged in {counted(len(rows), 'reading')}: {listed(f'{n} {kind}' for kind, n in sorted(errors.items()))}."
        * bool(errors)
    )
    study = {"complete": is_complete, "cases": len(cases), "too_few_raters": short, "disagreements": len(differing)}
    return study | {"unresolved": unresolved, "errors": dict(errors), "text": text}
