"""A stored run's replies as the engine's answers, so that it scores that run again without a call."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

from lowmark.core.case import CONTENT, repeat_of
from lowmark.core.conversation import conversation_in
from lowmark.core.outcome import Outcome, Scored, Unscored, outcome_from
from lowmark.judging.exchange import Call, Question, Reply
from lowmark.judging.llm.errors import CASE_SPECIFIC, RETRYABLE
from lowmark.judging.llm.identity import Identity
from lowmark.run.engine.judging import Ask
from lowmark.run.engine.manifest import endpoints_digest
from lowmark.run.engine.scoring import CaseRow
from lowmark.run.folder.reading import read_rows
from lowmark.run.folder.run_files import RunFiles
from lowmark.run.folder.stored_config import has_first_format_digests

_WITHOUT_A_REPLY = (*RETRYABLE, *CASE_SPECIFIC, "bad_request", "bad_param", "not_cached")


class Replay:
    """The run's results must be in step with its cases. The scorers `as_stored` keep their stored outcomes."""

    def __init__(self, run: RunFiles, as_stored: Collection[str]) -> None:
        self._results, self._as_stored = run.results(), as_stored
        self._is_first_format = has_first_format_digests(run.manifest)
        replies = read_rows(run.folder / "replies.jsonl")
        self._replies = ((key, list(rows)) for key, rows in groupby(replies, lambda row: (row["id"], row["repeat"])))
        self._next = next(self._replies, None)
        # An address may come from the environment. Where it is another here, keys cannot be made again.
        self.checks_keys = endpoints_digest(run.spec) == run.manifest["digests"]["endpoints"]

    @property
    def stray(self) -> tuple[str, int] | None:
        """Once all cases are scored: a reply's case that was not among them."""
        return self._next[0] if self._next else None

    def for_case(self, case: CaseRow) -> tuple[Mapping[str, Outcome], Ask]:
        scores, rows = next(self._results)["scores"], []
        if self._next and self._next[0] == (case["id"], repeat_of(case)):
            rows, self._next = self._next[1], next(self._replies, None)
        last: dict[tuple[str, int], Mapping[str, Any]] = {(row["scorer"], row["question"]): row for row in rows}
        asked: Counter[str] = Counter()
        # lowmark 0.1 showed judges a conversation or a list of passages as JSON, so that question cannot be made again.
        is_typed = not case.keys().isdisjoint(CONTENT) or any(map(conversation_in, case.values()))
        checks_keys = self.checks_keys and not (self._is_first_format and is_typed)

        def answer(scorer: str, identity: Identity, question: Question, repeat: int) -> Outcome:
            row, outcome = last.get((scorer, asked[scorer])), None
            asked[scorer] += 1
            keys = (key(question, repeat) for key in (identity.key, identity.first_format_key))
            if row and checks_keys and row["key"] not in keys:
                return Unscored("another_question", "the stored reply is not to this text, prompt and model")
            if row:
                outcome = question.read(Reply.from_json(row))
            # A request that failed left no reply, so only the result can say why.
            if not isinstance(outcome, Scored) and scores[scorer].get("unscored") in _WITHOUT_A_REPLY:
                return outcome_from(scores[scorer])
            return outcome or Unscored("no_stored_reply")

        async def ask(scorer: str, identity: Identity, question: Question, repeat: int, calls: list[Call]) -> Outcome:
            return answer(scorer, identity, question, repeat)

        return {name: outcome_from(scores[name]) for name in self._as_stored if name in scores}, ask

    def close(self) -> None:
        """Its files close as their readers are dropped."""
