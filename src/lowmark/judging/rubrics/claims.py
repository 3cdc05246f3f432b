"""The `claims` rubric: what the output adds to its source, and what it leaves out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from lowmark.core.case import Case
from lowmark.core.outcome import Finding, Measure, Outcome, Ratio, Sample, Scored, Unscored
from lowmark.core.scale import UNIT, Bounded, Ordinal
from lowmark.core.source import source_fields
from lowmark.core.text import is_blank
from lowmark.judging.exchange import Plan, Question
from lowmark.judging.parsing.quotes import located, numbered
from lowmark.judging.parsing.structured import ParseError, Shape
from lowmark.judging.rubrics.base import Rubric
from lowmark.judging.rubrics.prompter import Prompter
from lowmark.judging.rubrics.registry import rubric_kind

_LABELS = {"claim": ("supported", "contradicted", "unsupported"), "fact": ("present", "omitted")}
_FAULTS = {"contradicted": "The source contradicts", "unsupported": "The source does not support", "omitted": "Omitted"}


@rubric_kind("claims")
class ClaimsRubric(Rubric):
    """Each claim of the output against the source, and each fact of the source against the output."""

    kind: Literal["claims"]
    source: Literal["input", "reference"] = "input"
    """A case's contexts take the place of its input."""
    omissions: bool = True
    """Whether to look for omissions too. Turn it off where an output is meant to leave much out."""
    focus: str = ""
    """Which facts of the source matter, in your words."""

    prompt = "claims"
    required_variables = ("task",)
    audit_terms = ("faithfulness",)
    variables = ("task", "source", "focus", "evidence", "numbered")

    @property
    def scale(self) -> Bounded:
        return UNIT

    @property
    def measures(self) -> Mapping[str, Bounded]:
        names = ("fabrication", "contradicted", "unsupported", "supported")
        return dict.fromkeys((*names, "omission", "covered") if self.omissions else names, UNIT)

    @property
    def required(self) -> Sequence[str]:
        return [*self.needs, self.source]

    @property
    def takes_contexts(self) -> bool:
        return self.source == "input"

    @property
    def can_veto(self) -> bool:
        return False

    @property
    def best(self) -> str:
        return "label every claim supported, and every fact present"

    def plan(self, case: Case, prompter: Prompter) -> Plan | Unscored:
        if is_blank(case.output):
            return Unscored("no_text", "the output has no text to split into claims")
        case, source = case.as_statement(), source_fields(case)[0] if self.takes_contexts else self.source
        units = ["claim", "fact"] if self.omissions and case.get(source) != [] else ["claim"]
        return Plan([self._question(case, prompter, unit, source) for unit in units], self._scored)

    def _question(self, case: Case, prompter: Prompter, unit: str, source: str) -> Question:
        # A small model often quotes the other text: the words that bear a claim out, and not those that make it.
        quoted = {name: case.get(name) for name in (("output", source) if unit == "claim" else (source, "output"))}
        split = next(iter(quoted))
        # A small model cannot copy a passage without rewording it, but it can point to one.
        pointable = numbered(split, quoted[split]) if "numbered" in prompter.template.variables else None
        shape: Shape = {"sentence": int, unit: str} if pointable else {unit: str, "quote": str}
        shape |= {"reasoning": str, "label": Ordinal(prompter.in_order(_LABELS[unit]))}

        def interpret(reply: dict[str, Any]) -> Scored:
            if unit == "fact" and not reply["facts"]:
                raise ParseError("incomplete_reply", "the reply lists no fact of the source")
            samples, findings = [], []
            for item in reply[f"{unit}s"]:
                if pointable and item["sentence"]:
                    spans = pointable.pointed_to(item["sentence"], prompter.evidence)
                else:
                    spans = located(item["quote"], quoted, prompter.evidence)
                if prompter.evidence and not spans:
                    raise ParseError("quote_not_found", f"the judge quotes nothing for a {unit}")
                samples.append(Sample({unit: item[unit]}, Scored(item["label"], reasoning=item["reasoning"])))
                if words := _FAULTS.get(item["label"]):
                    findings.append(Finding(f"{item['label']}_{unit}", "major", f"{words}: {item[unit]}", spans))
            return Scored(0, findings=findings, samples=samples)

        variables = {"task": f"{unit}s", "source": source, "focus": self.focus, "numbered": bool(pointable)}
        shown = prompter.shown(case) | ({split: pointable.shown} if pointable else {})
        accepted = {f"{unit}s": [shape | {"sentence": str, "quote": str}]}
        return prompter.labelling(shown, variables, {f"{unit}s": [shape]}, interpret, f"{unit}s", accepted=accepted)

    def _scored(self, answers: Sequence[Scored]) -> Outcome:
        """The lower of the share of claims that are supported and the share of facts that are present."""
        samples = [sample for answer in answers for sample in answer.samples]
        count = Counter(sample.outcome.value for sample in samples if isinstance(sample.outcome, Scored))
        claims, facts = (sum(count[label] for label in labels) for labels in _LABELS.values())
        if not claims and (count["present"] or not facts):
            return Unscored("zero_denominator", "the judge found no claim in the output")
        measures: dict[str, Measure] = {"fabrication": Ratio(claims - count["supported"], claims)}
        measures |= {label: Ratio(count[label], claims) for label in _LABELS["claim"]}
        if self.omissions:
            measures |= {"omission": Ratio(count["omitted"], facts), "covered": Ratio(count["present"], facts)}
        value = min(count[label] / total for label, total in (("supported", claims), ("present", facts)) if total)
        return Scored(value, measures, [f for answer in answers for f in answer.findings], samples=samples)
