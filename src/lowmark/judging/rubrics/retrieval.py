"""The `retrieval` rubric: whether the useful passages come first, and whether together they hold the reference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, Literal

from lowmark.core.case import Case
from lowmark.core.content import CONTEXTS
from lowmark.core.outcome import Evidence, Finding, Ratio, Sample, Scored
from lowmark.core.scale import NO_YES, UNIT, Bounded
from lowmark.core.text import as_text
from lowmark.core.words import sentences
from lowmark.judging.exchange import Plan, Question
from lowmark.judging.rubrics.base import Rubric
from lowmark.judging.rubrics.prompter import Prompter
from lowmark.judging.rubrics.registry import rubric_kind


@rubric_kind("retrieval")
class RetrievalRubric(Rubric):
    """Context precision or context recall. The judge never sees the output."""

    kind: Literal["retrieval"]
    measure: Literal["precision", "recall"] = "precision"
    """Average precision of the passages, or the share of the reference's sentences that they support."""

    prompt = "retrieval"
    choice_prompt = "retrieval-choice"
    variables = ("unit", "count")
    outputs = ()

    @property
    def scale(self) -> Bounded:
        return UNIT

    @property
    def measures(self) -> Mapping[str, Bounded]:
        return {"useful": UNIT} if self.measure == "precision" else {}

    @property
    def required(self) -> Sequence[str]:
        return [*self.needs, "input", CONTEXTS, *["reference"] * (self.measure == "recall")]

    @property
    def optional(self) -> Sequence[str]:
        return [*self.may_show, "reference"]

    @property
    def can_veto(self) -> bool:
        return False

    @property
    def best(self) -> str:
        return "answer yes for everything"

    def plan(self, case: Case, prompter: Prompter) -> Plan:
        # A judge that saw the output would take the passages that it used for the useful ones.
        shown = prompter.shown(case.as_statement(), output=None)
        if self.measure == "precision":
            unit, items, conclude = "passage", case.contexts or [], _precision
            del shown[CONTEXTS]
        else:
            # Of several references, each is a whole answer, so the first will do.
            text = as_text(case.reference[0] if isinstance(case.reference, list) and case.reference else case.reference)
            spans = sentences(text)
            unit, items = "statement", [text[start:end] for start, end in spans]
            conclude = partial(_recall, [[Evidence("reference", *span)] * (text == case.reference) for span in spans])
            del shown["reference"]
        if not case.contexts:
            return Plan([], lambda _: conclude([Scored("no")] * len(items)))
        variables = {"unit": unit, "count": len(items)}
        if not prompter.explain:
            each = [prompter.choice(case, shown | {unit: item}, variables, NO_YES) for item in items]
            return Plan([replace(question, about=f"{unit} {n}") for n, question in enumerate(each, 1)], conclude)
        shown |= {f"{unit}_{number}": item for number, item in enumerate(items, 1)}
        question = _all_at_once(prompter, shown, unit, len(items))
        return Plan(
            [question],
            lambda replies: conclude([s.outcome for s in replies[0].samples if isinstance(s.outcome, Scored)]),
        )

    def trial_case(self) -> Case:
        return replace(super().trial_case(), reference="A sentence.")


def _all_at_once(prompter: Prompter, shown: Mapping[str, Any], unit: str, count: int) -> Question:
    """A key for each, so that a schema makes a model answer them all."""
    shape = {f"{unit}_{number}": {"reasoning": str, "level": NO_YES} for number in range(1, count + 1)}

    def interpret(reply: dict[str, Any]) -> Scored:
        labels = (Scored(part["level"], reasoning=part["reasoning"]) for part in reply.values())
        return Scored(0, samples=[Sample({}, label) for label in labels])

    return prompter.labelling(shown, {"unit": unit, "count": count}, shape, interpret)


def _precision(labels: Sequence[Scored]) -> Scored:
    """The mean, over the useful passages, of the share that are useful down to each."""
    useful = [label.value == "yes" for label in labels]
    precisions = [hits / rank for rank, hits in enumerate(accumulate(useful), 1) if useful[rank - 1]]
    findings = [
        Finding("useless_passage", "minor", f"Passage {number} does not help to answer.")
        for number, is_useful in enumerate(useful, 1)
        if not is_useful
    ]
    samples = [Sample({"passage": number}, label) for number, label in enumerate(labels, 1)]
    value = sum(precisions) / len(precisions) if precisions else 0
    return Scored(value, {"useful": Ratio(sum(useful), len(useful))}, findings, samples=samples)


def _recall(spans: Sequence[Sequence[Evidence]], labels: Sequence[Scored]) -> Scored:
    findings = [
        Finding("not_retrieved", "minor", "No passage supports this sentence of the reference.", span)
        for span, label in zip(spans, labels, strict=True)
        if label.value == "no"
    ]
    samples = [Sample({"sentence": number}, label) for number, label in enumerate(labels, 1)]
    return Scored(1 - len(findings) / len(labels), findings=findings, samples=samples)
