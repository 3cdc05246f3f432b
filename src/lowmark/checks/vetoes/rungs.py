"""A rung for each veto: a good output, with the fault added."""

from collections.abc import Callable
from typing import Any

from lowmark.core.case import Case
from lowmark.core.ladder import Ladder, Rung
from lowmark.core.strict_json import loosely


def adding(name: str, fault: Callable[[Case], str | None]) -> Ladder:
    def changed(case: Case) -> Any:
        output = loosely(case.output)
        if (text := fault(case)) is None or not isinstance(output, (str, dict)):
            return None
        return f"{output}\n{text}" if isinstance(output, str) else {**output, "remark": text}

    return Ladder([Rung(name, "critical", changed)])
