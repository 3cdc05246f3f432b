"""What the questions that the cache cannot answer would take, without sending them."""

from collections import defaultdict
from typing import Any

from lowmark.core.outcome import Unscored
from lowmark.judging.exchange import Question
from lowmark.judging.llm.budget import most_output, price_of, thinks, tokens_in
from lowmark.judging.llm.settings import Judge
from lowmark.run.engine.judging import NOT_ASKED, Judged
from lowmark.run.metrics.types import total

_REPLY_TOKENS, _THINKING_TOKENS = 200, 4000
_SUMMED = ("calls", "input_tokens", "output_tokens", "cost", "cost_with_thinking")


class CostEstimate:
    def __init__(self) -> None:
        self._asked: dict[str, tuple[Judge, int]] = {}
        self._cached = self._cached_tokens = 0
        self.first_prompt: list[dict[str, Any]] | None = None

    def add_miss(self, judge: Judge, question: Question, key: str, more_tokens: int = 0) -> Unscored:
        self._asked[key] = judge, tokens_in(question) + more_tokens
        self.first_prompt = self.first_prompt or [dict(message) for message in question.messages]
        return Unscored(NOT_ASKED)

    def add_cached(self, judged: Judged) -> None:
        """The length of the replies that there are is taken for that of the rest."""
        for calls in judged.calls:
            self._cached += len(calls)
            self._cached_tokens += sum(call.reply.output_tokens or 0 for call in calls if call.reply)

    def json(self) -> dict[str, Any]:
        """An unknown price is None. `cost_with_thinking` is the top of the range, for a model that thinks."""
        by_judge: dict[tuple[str, str], list[tuple[Judge, int]]] = defaultdict(list)
        for judge, size in self._asked.values():
            by_judge[judge.model, str(judge.params)].append((judge, size))
        judges = [self._of_judge(own[0][0], [size for _, size in own]) for own in by_judge.values()]
        return {
            "cached": self._cached,
            **{key: total(each[key] for each in judges) for key in _SUMMED},
            "judges": judges,
        }

    def _of_judge(self, judge: Judge, sizes: list[int]) -> dict[str, Any]:
        usual = round(self._cached_tokens / self._cached) if self._cached_tokens else _REPLY_TOKENS
        sent, received = sum(sizes), len(sizes) * (1 if judge.is_local else min(usual, most_output(judge) or usual))
        longest = min(_THINKING_TOKENS, most_output(judge) or _THINKING_TOKENS)
        most = len(sizes) * longest if not self._cached_tokens and thinks(judge) else received
        price = price_of(judge)
        return {
            "model": judge.model,
            "calls": len(sizes),
            "input_tokens": sent,
            "output_tokens": received,
            "cost": price and price.of(sent, received),
            "cost_with_thinking": price and price.of(sent, most),
        }
