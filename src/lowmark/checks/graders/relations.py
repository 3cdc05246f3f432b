"""`relations`: typed links between two typed entities."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from lowmark.checks.artifacts import (
    NO_GOLD,
    ArtifactLabel,
    Offset,
    Part,
    gold_part,
    in_gold,
    malformed,
    output_part,
    validated,
)
from lowmark.checks.graders.counting import MOST_FINDINGS, RATES, f1_of, in_gold_spelling, paired_off, rates, rates_by
from lowmark.checks.graders.rungs import first_changed, ladder_for
from lowmark.checks.graders.spans import within
from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.ladder import Ladder, Rung
from lowmark.core.outcome import Evidence, Finding, Measure, Outcome, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.text import as_text, fold
from lowmark.core.words import sentences

_MATCHES = {"strict": "{}", "relaxed": "relaxed_{}"}


class _Entity(Part):
    label: ArtifactLabel
    start: Offset | None = None
    end: Offset | None = None
    text: str | None = None

    def placed(self, source: str) -> "_Entity":
        """With its text. One that has offsets must have both."""
        if self.start is not None and self.end is not None:
            within(source, self.start, self.end, self.text)
            return self.model_copy(update={"text": source[self.start : self.end]})
        if self.start is not None or self.end is not None or not (self.text or "").strip():
            raise ValueError("an entity needs start and end, or its text")
        return self

    def is_like(self, other: "_Entity", strictly: bool) -> bool:
        if fold(self.label) != fold(other.label):
            return False
        if self.start is None or self.end is None or other.start is None or other.end is None:
            own, theirs = fold(self.text or ""), fold(other.text or "")
            return own == theirs or (not strictly and (own in theirs or theirs in own))
        return (
            (self.start, self.end) == (other.start, other.end)
            if strictly
            else self.start < other.end and other.start < self.end
        )

    def evidence(self, source: str) -> list[Evidence]:
        start = source.find(self.text or "") if self.start is None else self.start
        return [Evidence("input", start, start + len(self.text or ""))] if start >= 0 else []


class _Relation(Part):
    head: _Entity
    tail: _Entity
    type: ArtifactLabel
    scope: str | None = None
    trap: Literal["assertion", "time"] | None = None
    assertion: str = "present"
    time: str = "current"

    @property
    def is_asserted(self) -> bool:
        return fold(self.assertion) not in (
            "absent",
            "negated",
            "possible",
            "uncertain",
            "hypothetical",
            "conditional",
            "family",
        ) and fold(self.time) not in ("past", "historical", "future", "planned")

    def is_like(self, other: "_Relation", strictly: bool, symmetric: Collection[str]) -> bool:
        ends = [(other.head, other.tail), *([(other.tail, other.head)] if self.type in symmetric else [])]
        return self.type == other.type and any(
            self.head.is_like(a, strictly) and self.tail.is_like(b, strictly) for a, b in ends
        )

    def finding(self, code: str, words: str, source: str) -> Finding:
        message = f"{words}: {self.head.text} {self.type} {self.tail.text}."
        return Finding(
            code, "critical" if self.trap else "major", message, self.head.evidence(source) + self.tail.evidence(source)
        )


def _read(value: Any, case: Case) -> list[_Relation]:
    """A relation without a scope gets one: whether its two ends are in one sentence."""
    source, parsed = as_text(case.input), []
    starts = [start for start, _ in sentences(source)]
    for relation in validated(value, list[_Relation]):
        head, tail = relation.head.placed(source), relation.tail.placed(source)
        places = [sum(start <= span.start for start in starts) for end in (head, tail) for span in end.evidence(source)]
        scope = relation.scope or ("sentence" if len(places) == 2 and places[0] == places[1] else "document")
        parsed.append(relation.model_copy(update={"head": head, "tail": tail, "scope": scope}))
    return parsed


@in_gold
def _gold(case: Case, **_: Any) -> list[_Relation] | None:
    if (part := gold_part(case, "relations")) is None:
        return None
    gold = _read(part, case)
    if any(a.is_like(b, True, ()) for number, a in enumerate(gold) for b in gold[:number]):
        raise ValueError("a relation is listed twice")
    if any(not relation.is_asserted and not relation.trap for relation in gold):
        raise ValueError("a relation that does not hold now needs trap: assertion or trap: time")
    return gold


def _scored(
    case: Case, predicted: Sequence[_Relation], gold: Sequence[_Relation], match: str, symmetric: Collection[str]
) -> Scored:
    source, language = as_text(case.input), str(case.get("language") or case.get("locale") or "")
    predicted, real = (
        [r.model_copy(update={"trap": None}) for r in predicted if r.is_asserted],
        [r for r in gold if not r.trap],
    )
    pairs = {
        how: paired_off(predicted, real, partial(_Relation.is_like, strictly=how == "strict", symmetric=symmetric))
        for how in _MATCHES
    }
    measures: dict[str, Measure] = {}
    for how, name in _MATCHES.items():
        hits = [real[j] for j in pairs[how].values()]
        # A hit takes the gold's scope, or precision and recall would count it under different ones.
        given = [real[pairs[how][i]] if i in pairs[how] else relation for i, relation in enumerate(predicted)]
        measures |= rates(len(hits), len(predicted), len(real), name)
        for by in ("type", "scope", *(["language"] if language else [])):
            classes = [[getattr(relation, by, language) for relation in each] for each in (hits, given, real)]
            measures |= rates_by(classes[0], classes[1], classes[2], f"{name}/{by}")

    spare = [relation for i, relation in enumerate(predicted) if i not in pairs["strict"]]
    unexplained = [r for r in spare if not any(r.is_like(other, False, symmetric) for other in real)]
    traps = [relation for relation in gold if relation.trap]
    leaked = [
        t
        for t in traps
        if any(r.is_like(t, False, symmetric) for r in unexplained) or any(r.is_like(t, True, symmetric) for r in spare)
    ]
    findings = [trap.finding(f"{trap.trap}_trap", "Stated as holding now, and it does not", source) for trap in leaked]
    findings += [
        r.finding("missed_relation", "Missed", source) for j, r in enumerate(real) if j not in pairs[match].values()
    ]
    findings += [
        r.finding("extra_relation", "Not in the gold", source) for i, r in enumerate(predicted) if i not in pairs[match]
    ]
    measures["trap_leak"] = Ratio(len(leaked), len(traps))
    return Scored(f1_of(len(pairs[match]), len(predicted), len(real)), measures, findings[:MOST_FINDINGS])


def _missed(case: Case, **_: Any) -> Mapping[str, Measure] | Unscored:
    """No output is no evidence of avoiding a trap."""
    gold = _gold(case)
    return NO_GOLD if gold is None else {**_scored(case, [], gold, "strict", ()).measures, "trap_leak": Ratio(0, 0)}


def _entries(case: Case, traps: bool) -> list[dict[str, Any]] | None:
    gold = _gold(case)
    return (
        None
        if gold is None
        else [r.model_dump(include={"head", "tail", "type"}, exclude_none=True) for r in gold if bool(r.trap) == traps]
    )


def _ladder(symmetric: Collection[str], **_: Any) -> Ladder:
    def leak(case: Case) -> Any:
        traps = _entries(case, traps=True)
        return case.output | {"relations": [*case.output["relations"], traps[0]]} if traps else None

    turned = first_changed(head=lambda relation: relation["tail"], tail=lambda relation: relation["head"])
    ladder = ladder_for(
        "relations",
        lambda case: _entries(case, traps=False),
        {
            "no_relations": lambda given, _: [],
            "relation_dropped": lambda given, _: given[1:],
            "relation_retyped": first_changed(type=lambda relation: f"not {relation['type']}"),
            "relation_reversed": lambda given, case: (
                turned(given, case) if given and given[0]["type"] not in symmetric else None
            ),
            "head_relabelled": first_changed(head=lambda relation: relation["head"] | {"label": "other label"}),
        },
    )
    return Ladder([*ladder.rungs, Rung("trap_leaked", "critical", leak)], ladder.template, from_gold=True)


_NAMES = [name.replace("{}", rate) for name in _MATCHES.values() for rate in RATES]


@check(
    output=UNIT,
    needs=("output", "input", "gold"),
    measures=dict.fromkeys((*_NAMES, "trap_leak", *(f"{name}/*" for name in _NAMES)), UNIT),
    vet=_gold,
    missed=_missed,
    ladder=_ladder,
)
def relations(case: Case, *, match: Literal["strict", "relaxed"] = "strict", symmetric: Sequence[str] = ()) -> Outcome:
    """The F1 of the output's relations. Stating one that the gold marks as a trap is a veto."""
    if (gold := _gold(case)) is None:
        return NO_GOLD
    try:
        predicted = _read(output_part(case, "relations"), case)
    except ValueError as error:
        return malformed(error, _missed(case))
    spelt = in_gold_spelling(relation.type for relation in gold)
    predicted = [relation.model_copy(update={"type": spelt(relation.type)}) for relation in predicted]
    return _scored(case, predicted, gold, match, symmetric)
