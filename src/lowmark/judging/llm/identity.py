"""What decides a judge's answer to a question. The cache's keys and the scorer's digest are both made from this."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from lowmark.core.digest import digest
from lowmark.judging.exchange import EXPLANATION, Question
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

    def key(self, question: Question, repeat: int) -> str:
        return self._key(self.endpoint, self.params, question, repeat, [{"version": self.version}] * bool(self.version))

    def first_format_key(self, question: Question, repeat: int) -> str:
        """The key that lowmark 0.1 stored this reply under. It had prices and a folder's path, and no version."""
        endpoint = self.endpoint
        if self.judge.is_entailment and endpoint:
            weights = self.judge.weights.resolve()
            endpoint = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        return self._key(endpoint, self.judge.params, _asking_for_reasoning(question), repeat, [])

    def _key(self, endpoint: str, params: dict[str, Any], question: Question, repeat: int, marks: list[Any]) -> str:
        # The local model's threshold is applied to its reply, and is not sent.
        sent = {} if self.judge.is_entailment else params
        marks = ["logprobs", *marks] if question.logprobs else marks
        return digest([self.judge.model, endpoint, sent, question.messages, question.schema, repeat, *marks])


def _asking_for_reasoning(question: Question) -> Question:
    """As lowmark 0.1 put it, which had another name for the explanation."""
    if not question.form:
        return question
    new, old = f'"{EXPLANATION}"', '"reasoning"'

    def renamed(message: Mapping[str, Any]) -> Mapping[str, Any]:
        if not isinstance(text := message["content"], str):
            return message
        own = text if message["role"] == "assistant" else question.form or ""
        return {**message, "content": text.replace(own, own.replace(new, old))}

    schema = json.loads(json.dumps(question.schema).replace(new, old))
    return replace(question, messages=list(map(renamed, question.messages)), schema=schema)


def endpoints_of(identities: Sequence[Identity]) -> str | None:
    """A digest, since an address in the environment may hold a credential. None where all are the providers' own."""
    endpoints = [identity.endpoint for identity in identities]
    return digest(endpoints) if any(endpoints) else None
