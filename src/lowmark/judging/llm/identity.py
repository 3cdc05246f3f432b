"""What decides a judge's answer to a question. The cache's keys and the scorer's digest are both made from this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from lowmark.core.digest import digest
from lowmark.judging.exchange import Question
from lowmark.judging.llm.settings import Judge


@dataclass(frozen=True)
class Identity:
    """The model, where it is served, its params, and the scorer's `version`, which marks what else has changed.

    Prices, keys, timeouts and rate limits decide no answer.
    """

    judge: Judge
    endpoint: str
    version: str | None

    @classmethod
    def of(cls, judge: Judge, version: str | None) -> Self:
        return cls(judge, judge.endpoint(), version)

    @cached_property
    def params(self) -> dict[str, Any]:
        return {name: value for name, value in self.judge.params.items() if "cost" not in name.split("_")}

    @property
    def had_other_keys(self) -> bool:
        return bool(self.version or self.params != self.judge.params or (self.judge.is_local and self.endpoint))

    def key(self, question: Question, repeat: int) -> str:
        return self._key(self.endpoint, self.params, question, repeat, [{"version": self.version}] * bool(self.version))

    def first_format_key(self, question: Question, repeat: int) -> str:
        """The key that lowmark 0.1 stored this reply under. It had prices, a folder's path, and no version."""
        endpoint = self.endpoint
        if self.judge.is_local and endpoint:
            weights = self.judge.weights.resolve()
            endpoint = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        return self._key(endpoint, self.judge.params, question, repeat, [])

    def _key(self, endpoint: str, params: dict[str, Any], question: Question, repeat: int, marks: list[Any]) -> str:
        # The local model's threshold is applied to its reply, and is not sent.
        sent = {} if self.judge.is_local else params
        marks = ["logprobs", *marks] if question.logprobs else marks
        return digest([self.judge.model, endpoint, sent, question.messages, question.schema, repeat, *marks])


def endpoints_of(identities: Sequence[Identity]) -> str | None:
    """A digest, since an address in the environment may hold a credential. None where all are the providers' own."""
    endpoints = [identity.endpoint for identity in identities]
    return digest(endpoints) if any(endpoints) else None
