"""The `errors` rubric: the method of GREEN (Ostmeier et al. 2024) with the user's judge. It is not the GREEN model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from lowmark.core.case import Case
from lowmark.core.outcome import NOT_APPLICABLE, Finding, Measure, Outcome, Sample, Scored, Unscored
from lowmark.core.scale import UNIT, Bounded, Ordinal
from lowmark.core.text import is_blank
from lowmark.judging.exchange import Plan
from lowmark.judging.parsing.quotes import located
from lowmark.judging.parsing.structured import ParseError
from lowmark.judging.rubrics.base import Rubric
from lowmark.judging.rubrics.prompter import Prompter
from lowmark.judging.rubrics.registry import rubric_kind

_CATEGORIES = {
    "false_finding": "The output reports a finding that the source does not have.",
    "missing_finding": "The output leaves out a finding of the source.",
    "wrong_location": "A finding is given another place, side or position.",
    "wrong_severity": "A finding is given another severity.",
    "false_comparison": "The output compares with an earlier study where the source does not.",
    "missing_comparison": "The output leaves out a change from an earlier study that the source states.",
}
_WEIGHTS = ("significant", "insignificant")
_COUNTS = ("matched", *_WEIGHTS, *(f"{weight}/{category}" for weight in _WEIGHTS for category in _CATEGORIES))


@rubric_kind("errors")
class ErrorsRubric(Rubric):
    """A report's errors against the reference, or else the input. The score is matched / (matched + significant)."""

    kind: Literal["errors"]

    prompt = "errors"
    audit_terms = ("faithfulness", "clinical_metric")
    variables = ("categories", "source", "evidence")
    any_of = ("reference", "input", "gold")

    @property
    def scale(self) -> Bounded:
        return UNIT

    @property
    def measures(self) -> Mapping[str, None]:
        return dict.fromkeys(_COUNTS)

    @property
    def optional(self) -> Sequence[str]:
        return [*self.may_show, "reference"]

    @property
    def can_veto(self) -> bool:
        return False

    @property
    def best(self) -> str:
        return "list no errors, and count every finding as matched"

    def plan(self, case: Case, prompter: Prompter) -> Plan | Unscored:
        source = "input" if is_blank(case.reference) else "reference"
        if is_blank(case.get(source)):
            return Unscored(NOT_APPLICABLE, "the case has no reference or input")
        names = prompter.in_order(list(_CATEGORIES))
        error = {"description": str, "quote": str, "category": Ordinal(names), "significant": bool}

        def interpret(reply: dict[str, Any]) -> Outcome:
            matched = list(dict.fromkeys(filter(None, map(str.strip, reply["matched"]))))
            count, findings = Counter({"matched": len(matched)}), []
            for item in reply["errors"]:
                weight = _WEIGHTS[not item["significant"]]
                count.update([weight, f"{weight}/{item['category']}"])
                fields = (source, "output") if item["category"].startswith("missing") else ("output", source)
                spans = located(item["quote"], {name: case.get(name) for name in fields}, prompter.evidence)
                if prompter.evidence and not spans:
                    raise ParseError("quote_not_found", "the judge quotes nothing for an error")
                message = item["description"] or _CATEGORIES[item["category"]]
                findings.append(Finding(item["category"], "major" if item["significant"] else "minor", message, spans))
            if not (total := count["matched"] + count["significant"]):
                return Unscored("zero_denominator", "the judge found no matched finding and no significant error")
            measures: dict[str, Measure] = {name: float(count[name]) for name in _COUNTS}
            samples = [Sample({"finding": finding}, Scored("matched")) for finding in matched]
            return Scored(count["matched"] / total, measures, findings, samples=samples)

        variables = {"source": source, "categories": [{"name": n, "description": _CATEGORIES[n]} for n in names]}
        return Plan(
            [prompter.labelling(prompter.shown(case), variables, {"matched": [str], "errors": [error]}, interpret)]
        )
