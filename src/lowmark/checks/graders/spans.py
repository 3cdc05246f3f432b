"""`spans`: labelled stretches of the input."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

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
from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.outcome import Evidence, Finding, Measure, Outcome, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.strict_json import loosely
from lowmark.core.text import as_text

_TAG = re.compile(r"O|([BIESLU])[-_](.+)")


class Span(NamedTuple):
    start: int
    end: int
    label: str

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class _Written(Part):
    start: Offset
    end: Offset
    label: ArtifactLabel
    text: str | None = None


def within(source: Any, start: int, end: int, text: str | None) -> None:
    """Offsets count characters of the input, or its items if it is a list of tokens."""
    whole = source if isinstance(source, list) else as_text(source)
    if not 0 <= start < end <= len(whole):
        raise ValueError(f"the offsets {start} to {end} are not a stretch of the input, whose length is {len(whole)}")
    if text is not None and isinstance(whole, str) and whole[start:end] != text:
        raise ValueError(f"the input from {start} to {end} is not the text that is given for it")


def _read(value: Any, case: Case) -> list[Span]:
    if isinstance(value, list) and value and all(isinstance(tag, str) for tag in value):
        return _from_tags(value, _tokens(case, len(value)))
    written = validated(value, list[_Written])
    for span in written:
        within(case.input, span.start, span.end, span.text)
    return [Span(span.start, span.end, span.label) for span in written]


def _tokens(case: Case, count: int) -> Sequence[tuple[int, int]]:
    """Where each tag's token stands: by the column `tokens`, or else by words, or else by characters."""
    text, offsets = as_text(case.input), [(0, 0)]
    if isinstance(case.input, list):
        ways = [[(i, i + 1) for i in range(len(case.input))]]
    elif tokens := loosely(case.metadata.get("tokens")):
        for token in validated(tokens, list[str]):
            if (start := text.find(token, offsets[-1][1])) < 0:
                raise ValueError(f"token {len(offsets)} is not in the input")
            offsets.append((start, start + len(token)))
        ways = [offsets[1:]]
    else:
        ways = [[m.span() for m in re.finditer(unit, text, re.DOTALL)] for unit in (r"\S+", ".", r"\S")]
    if not (fitting := [way for way in ways if len(way) == count]):
        raise ValueError(f"there are {count} tags for {len(ways[0])} tokens")
    return fitting[0]


def _from_tags(tags: Sequence[str], tokens: Sequence[tuple[int, int]]) -> list[Span]:
    """As conlleval reads them: an I that continues nothing begins a span."""
    tagged: list[Span] = []
    is_open = False
    for number, (tag, (start, end)) in enumerate(zip(tags, tokens, strict=True), 1):
        if not (match := _TAG.fullmatch(tag)):
            raise ValueError(f"tag {number} is not O, or a label after B-, I-, E-, S-, L- or U-")
        place, label = match.groups()
        if label and is_open and place in "IEL" and tagged[-1].label == label:
            tagged[-1] = tagged[-1]._replace(end=end)
        elif label:
            tagged.append(Span(start, end, label))
        is_open = place in ("B", "I")
    return tagged


@in_gold
def _gold(case: Case, **_: Any) -> list[Span] | None:
    if (part := gold_part(case, "spans")) is None:
        return None
    if len(set(gold := _read(part, case))) < len(gold):
        raise ValueError("a span is listed twice")
    return gold


def _scored(case: Case, predicted: Sequence[Span], gold: Sequence[Span], match: str) -> Scored:
    pairs = paired_off(
        predicted, gold, lambda a, b: a == b if match == "exact" else a.label == b.label and a.overlaps(b)
    )
    matched = set(pairs.values())
    faults = [("missed_span", "Missed", span) for number, span in enumerate(gold) if number not in matched]
    faults += [("extra_span", "Not in the gold", span) for number, span in enumerate(predicted) if number not in pairs]
    findings = [
        Finding(
            code,
            "major",
            f"{words}: {s.label} at {s.start} to {s.end}.",
            [Evidence("input", s.start, s.end)] * isinstance(case.input, str),
        )
        for code, words, s in faults[:MOST_FINDINGS]
    ]
    by_label = rates_by((predicted[i].label for i in pairs), (s.label for s in predicted), (s.label for s in gold))
    counts = len(pairs), len(predicted), len(gold)
    return Scored(f1_of(*counts), rates(*counts) | by_label, findings)


def _missed(case: Case, **_: Any) -> Mapping[str, Measure] | Unscored:
    return NO_GOLD if (gold := _gold(case)) is None else _scored(case, [], gold, "exact").measures


_LADDER = ladder_for(
    "spans",
    lambda case: None if (gold := _gold(case)) is None else [span._asdict() for span in gold],
    {
        "nothing_found": lambda spans, _: [],
        "span_dropped": lambda spans, _: spans[1:],
        "span_relabelled": first_changed(label=lambda span: f"not {span['label']}"),
        "span_repeated": lambda spans, _: spans + spans[:1],
        "span_invented": lambda spans, _: [*spans, {"start": 0, "end": 1, "label": "invented"}],
        "span_out_of_range": first_changed(end=10**9),
    },
)


@check(
    output=UNIT,
    needs=("output", "input", "gold"),
    measures=dict.fromkeys((*RATES, *(f"{rate}/*" for rate in RATES)), UNIT),
    vet=_gold,
    missed=_missed,
    ladder=_LADDER,
)
def spans(case: Case, *, match: Literal["exact", "overlap"] = "exact") -> Outcome:
    """The F1 of the output's spans. Each is paired with at most one of the gold's, of the same label."""
    if (gold := _gold(case)) is None:
        return NO_GOLD
    try:
        predicted = _read(output_part(case, "spans"), case)
    except ValueError as error:
        return malformed(error, _missed(case))
    spelt = in_gold_spelling(span.label for span in gold)
    return _scored(case, [span._replace(label=spelt(span.label)) for span in predicted], gold, match)
