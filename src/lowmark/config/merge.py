"""`extends`: lays one config over another."""

from typing import Any

from lowmark.files.yaml_tree import Map, Seq

_MERGED_BY = {
    "scorers": "id",
    **dict.fromkeys(("rubric_metrics", "human_scales", "agreements", "correlations", "dimensions"), "name"),
}
_WHO = ("judge", "panel", "judge_of")
FITTED = ("calibration", "sure_of", "escalate")
"""The keys that hold for one judge alone."""
_LIMITS = {"min", "max", "max_drop", "max_rise", "min_retained", "requires"}


def merge(base: Map, over: Map) -> Map:
    """Keys replace the base's, except that `fields`, `suite`, `combine`, `with` and named entries merge."""
    merged = Map(over.place)
    for key, value in base.items():
        # Another check's options mean nothing to this one.
        stale = key == "with" and over.get("uses", base.get("uses")) != base.get("uses")
        if not stale and not (key in (*_WHO, *FITTED) and any(map(over.get, _WHO))):
            merged.put(key, value, base.places[key])
    for key, value in over.items():
        old = merged.get(key)
        if key in ("fields", "suite", "combine", "with") and isinstance(old, Map) and isinstance(value, Map):
            value = merge(old, value) if key == "combine" else overlay(old, value)
        elif key in _MERGED_BY and isinstance(old, Seq) and isinstance(value, Seq):
            value = _by_name(old, value, _MERGED_BY[key])
        elif key in ("gates", "probe_gates") and isinstance(old, Seq) and isinstance(value, Seq):
            value = _gates(old, value)
        merged.put(key, value, over.places[key])
    return merged


def overlay(base: Map, over: Map) -> Map:
    merged = Map(over.place)
    for source in (base, over):
        for key, value in source.items():
            merged.put(key, value, source.places[key])
    return merged


def _by_name(base: Seq, over: Seq, key: str) -> Seq:
    merged = Seq(over.place)
    for index, entry in enumerate(base):
        merged.add(entry, base.places[index])
    # Each is merged into once, so that a name repeated in one file stays repeated, and is refused.
    unmerged = {str(entry.get(key)): index for index, entry in enumerate(base) if isinstance(entry, Map)}
    for index, entry in enumerate(over):
        if isinstance(entry, Map) and (at := unmerged.pop(str(entry.get(key)), None)) is not None:
            merged[at], merged.places[at] = merge(merged[at], entry), over.places[index]
        else:
            merged.add(entry, over.places[index])
    return merged


def _gates(base: Seq, over: Seq) -> Seq:
    """A gate replaces one of the base's that sets the same limits on the same metric and slices."""
    replaced = [_subject(gate) for gate in over]
    merged = Seq(over.place)
    for source in (base, over):
        for index, gate in enumerate(source):
            if source is over or _subject(gate) not in replaced:
                merged.add(gate, source.places[index])
    return merged


def _subject(gate: Any) -> Any:
    return (gate.get("metric"), gate.get("by"), _LIMITS & set(gate)) if isinstance(gate, Map) else None
