"""The `retrieval` rubric: which retrieved passages are useful, and how early they stand."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, Literal

from lowmark.core.case import Case
from lowmark.core.content import CONTEXTS
from lowmark.core.errors import listed
from lowmark.core.outcome import Finding, Measure, Ratio, Sample, Scored
from lowmark.core.scale import UNIT, Bounded
from lowmark.judging.exchange import Plan
from lowmark.judging.parsing.structured import ParseError
from lowmark.judging.rubrics.base import Rubric
from lowmark.judging.rubrics.prompter import Prompter
from lowmark.judging.rubrics.registry import rubric_kind


@rubric_kind("retrieval")
class RetrievalRubric(Rubric):
    """Context precision: the mean, over the useful passages, of the share that are useful down to each."""

    kind: Literal["retrieval"]

    prompt = "retrieval"
    variables = ("count",)
    outputs = ()

    @property
    def scale(self) -> Bounded:
        return UNIT

    @property
    def measures(self) -> Mapping[str, Bounded]:
        return {"useful": UNIT}

    @property
    def required(self) -> Sequence[str]:
        return [*self.needs, "input", CONTEXTS]

    @property
    def optional(self) -> Sequence[str]:
        return [*self.may_show, "reference"]

    @property
    def can_veto(self) -> bool:
        return False

    @property
    def best(self) -> str:
        return "label every passage useful"

    def plan(self, case: Case, prompter: Prompter) -> Plan:
        if not (count := len(case.contexts or ())):
            return Plan([], lambda _: _scored([]))

        def interpret(reply: dict[str, Any]) -> Scored:
            labels: dict[int, Scored] = {}
            for item in reply["passages"]:
                label = Scored("useful" if item["useful"] else "not_useful", reasoning=item["reasoning"])
                if not 1 <= item["number"] <= count:
                    raise ParseError("off_scale", f"the reply labels passage {item['number']}, and there is none")
                if labels.setdefault(item["number"], label).value != label.value:
                    raise ParseError("ambiguous_reply", f"the reply gives two labels for passage {item['number']}")
            if absent := [number for number in range(1, count + 1) if number not in labels]:
                raise ParseError("incomplete_reply", f"the reply has no label for passage {listed(absent)}")
            return _scored([labels[number] for number in sorted(labels)])

        # The output is not shown: a judge would take the passages that it used for the useful ones.
        shown = prompter.shown(case.as_statement(), output=None)
        shape = {"passages": [{"number": int, "reasoning": str, "useful": bool}]}
        return Plan([prompter.labelling(shown, {"count": count}, shape, interpret)])


def _scored(labels: Sequence[Scored]) -> Scored:
    useful = [label.value == "useful" for label in labels]
    precisions = [hits / rank for rank, hits in enumerate(accumulate(useful), 1) if useful[rank - 1]]
    measures: dict[str, Measure] = {"useful": Ratio(sum(useful), len(useful))}
    findings = [
        Finding("useless_passage", "minor", f"Passage {number} does not help to answer.")
        for number, is_useful in enumerate(useful, 1)
        if not is_useful
    ]
    samples = [Sample({"passage": number}, label) for number, label in enumerate(labels, 1)]
    return Scored(sum(precisions) / len(precisions) if precisions else 0, measures, findings, samples=samples)
