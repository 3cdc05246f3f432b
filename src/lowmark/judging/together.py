"""One call for several choices. Each scorer asks the same question, and reads its own part of the reply."""

from collections.abc import Sequence
from typing import Any

from lowmark.core.case import Case
from lowmark.core.outcome import Scored
from lowmark.core.scale import Ordinal
from lowmark.judging.exchange import Plan
from lowmark.judging.rubric import Choice
from lowmark.judging.shapes import Shape
from lowmark.judging.wording import Wording

PROMPT = "together"
VARIABLES, REQUIRED_VARIABLES = ("rubrics", "evidence"), ("rubrics",)


def plan_together(choices: Sequence[Choice], own: int, case: Case, wording: Wording) -> Plan:
    names = [f"question_{number}" for number in range(1, len(choices) + 1)]
    quotes = {"evidence": [str]} if wording.evidence else {}
    shape: Shape = {
        name: {**quotes, "reasoning": str, "level": Ordinal(wording.in_order(list(choice.levels)))}
        for name, choice in zip(names, choices, strict=True)
    }
    shown = wording.shown(case)
    variables = {
        "rubrics": [{"name": n, **choice.variables(wording)} for n, choice in zip(names, choices, strict=True)]
    }

    def interpret(reply: dict[str, Any]) -> Scored:
        """Checks every part that was read, and gives the last."""
        for part in reply.values():
            findings = wording.quoted(part["evidence"], case, shown) if wording.evidence else []
            answer = Scored(part["level"], findings=findings, reasoning=part["reasoning"])
        return answer

    return Plan([wording.labelling(shown, variables, shape, interpret, part={names[own]: shape[names[own]]})])
