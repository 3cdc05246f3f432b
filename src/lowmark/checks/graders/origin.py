"""`origin`: rates from the provenance that a system attaches to its output. It is the system's own word."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import listed
from lowmark.core.outcome import TOTAL, Measure, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT, Bounded
from lowmark.core.strict_json import loosely
from lowmark.core.text import as_text, fold, in_name, is_blank

Family = Literal["text_backstop", "extraction", "screening", "corroboration", "acquisition_tier"]

_TIER = "acquisition_tier"
_STATES = {
    "text_backstop": ("true", "false"),
    "extraction": ("correct", "incorrect", "absent"),
    "screening": ("passed", "blocked", "unavailable"),
    "corroboration": ("corroborated", "contradicted", "uncorroborated"),
}
# Each rate's state, and the states that it is a share of, if not all.
_RATES: dict[str, tuple[str, tuple[str, ...] | None]] = {
    "text_backstop/rate": ("true", None),
    "extraction/accuracy": ("correct", ("correct", "incorrect")),
    "extraction/absence": ("absent", None),
    "screening/blocked": ("blocked", None),
    "screening/unavailable": ("unavailable", None),
    "corroboration/contradicted": ("contradicted", None),
}


def _measures(families: Sequence[str]) -> dict[str, Bounded | None]:
    measures: dict[str, Bounded | None] = {name: UNIT for name in _RATES if name.partition("/")[0] in families}
    return measures | ({f"{_TIER}/{TOTAL}": None, f"{_TIER}/*": UNIT} if _TIER in families else {})


def _events(written: Any, family: str) -> Counter[str]:
    events = [] if is_blank(written) else written if isinstance(written, list) else [written]
    counts = Counter(fold(as_text(event)) for event in events)
    if family != _TIER and not set(counts) <= set(_STATES[family]):
        raise ValueError(f"{family} is one of, or a list of: {listed(_STATES[family])}")
    if any(event is None or isinstance(event, (dict, list)) for event in events) or {TOTAL, ""} & set(counts):
        raise ValueError(f"{family} is a tier's name or number, or a list of them")
    return counts


@check(output=UNIT, measures=_measures)
def origin(case: Case, *, families: Annotated[list[Family], Field(min_length=1)]) -> Scored:
    """The share of the families for which the case has evidence."""
    output, attached = loosely(case.output), loosely(case.metadata.get("origin"))
    attached = (
        output.get("origin", attached) if isinstance(output, dict) and not isinstance(attached, dict) else attached
    )
    measures: dict[str, Measure] = {}
    evidenced = 0
    for family in dict.fromkeys(families):
        names = [name for name in _measures([family]) if not name.endswith("*")]
        try:
            if not isinstance(attached, dict | None):
                raise ValueError("origin is an object, with a key for each family")
            events = _events((attached or {}).get(family), family)
        except ValueError as error:
            measures |= dict.fromkeys(names, Unscored("malformed_origin", str(error)))
            continue
        evidenced += bool(events)
        if family == _TIER:
            measures |= {names[0]: float(events.total())}
            measures |= {f"{_TIER}/{in_name(tier)}": Ratio(count, events.total()) for tier, count in events.items()}
            continue
        for name, (state, among) in ((name, _RATES[name]) for name in names):
            measures[name] = Ratio(events[state], sum(events[each] for each in among or events))
    return Scored(evidenced / len(set(families)), measures)
