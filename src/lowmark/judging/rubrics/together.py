"""One call for several choices. Each scorer asks the same question, and reads its own part of the reply."""

from collections.abc import Sequence
from typing import Any

from lowmark.core.case import Case
from lowmark.core.outcome import Scored
from lowmark.core.scale import Ordinal
from lowmark.judging.exchange import Plan
from lowmark.judging.parsing.structured import Shape
from lowmark.judging.rubrics.base import Choice
from lowmark.judging.rubrics.prompter import Prompter

PROMPT = "together"
VARIABLES, REQUIRED_VARIABLES = ("rubrics", "evidence"), ("rubrics",)


def plan_together(choices: Sequence[Choice], own: int, case: Case, prompter: Prompter) -> Plan:
    names = [f"question_{number}" for number in range(1, len(choices) + 1)]
    quotes = {"evidence": [str]} if prompter.evidence else {}
    shape: Shape = {
        name: {**quotes, "reasoning": str, "level": Ordinal(prompter.in_order(list(choice.levels)))}
        for name, choice in zip(names, choices, strict=True)
    }
    shown = prompter.shown(case)
    variables = {
        "rubrics": [{"name": n, **choice.variables(case, prompter)} for n, choice in zip(names, choices, strict=True)]
    }

    def interpret(reply: dict[str, Any]) -> Scored:
        """Checks every part that was read, and gives the last."""
        for part in reply.values():
            findings = prompter.quoted(part["evidence"], case, shown) if prompter.evidence else []
            answer = Scored(part["level"], findings=findings, reasoning=part["reasoning"])
        return answer

    return Plan([prompter.labelling(shown, variables, shape, interpret, part={names[own]: shape[names[own]]})])
