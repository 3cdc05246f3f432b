"""Other tools' names for the columns of a case."""

from collections.abc import Collection, Mapping

from lowmark.core.case import EXPECTED_CALLS
from lowmark.core.content import CONTEXTS, MESSAGES, TOOL_CALLS

TURNS = "turns"
_RAGAS = {
    "user_input": "input",
    "response": "output",
    "retrieved_contexts": CONTEXTS,
    "reference_tool_calls": EXPECTED_CALLS,
}
_EARLY_RAGAS = {"question": "input", "answer": "output", "ground_truth": "reference", "ground_truths": "reference"}
_DEEPEVAL = {
    "actual_output": "output",
    "expected_output": "reference",
    "retrieval_context": CONTEXTS,
    "tools_called": TOOL_CALLS,
    "expected_tools": EXPECTED_CALLS,
}
OTHER_NAMES = (*_RAGAS, *_EARLY_RAGAS, *_DEEPEVAL, TURNS)


def implied_mapping(cells: Mapping[str, object], taken: Collection[str]) -> dict[str, str]:
    """For a field that has no column of its own name, the one that holds it, unless either is `taken`.

    A tool's names count only where the table is plainly that tool's: by itself, `answer` is as often the gold.
    """
    names: dict[str, str] = {}
    if "user_input" in cells or "retrieved_contexts" in cells:
        is_a_transcript = isinstance(cells.get("user_input"), list) and "response" not in cells
        names |= _RAGAS | ({"user_input": MESSAGES} if is_a_transcript else {})
    if "question" in cells and (CONTEXTS in cells or "retrieved_contexts" in cells):
        names |= _EARLY_RAGAS
    if not cells.keys().isdisjoint(_DEEPEVAL.keys() - {"expected_output"}):
        names |= _DEEPEVAL
    if isinstance(turns := cells.get(TURNS), list) and turns and "input" not in cells:
        names[TURNS] = "input" if isinstance(turns[0], str) else MESSAGES
    return {
        field: column
        for column, field in reversed(names.items())
        if column in cells and field not in cells and column not in taken and field not in taken
    }
