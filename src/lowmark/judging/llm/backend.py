"""The seam between asking a question and sending it. Retries, limits, the budget and the cache all stand before it."""

from typing import Protocol

from lowmark.judging.exchange import Question, Reply
from lowmark.judging.llm.provider import LiteLLMBackend
from lowmark.judging.llm.settings import Judge


class Backend(Protocol):
    async def prepare(self) -> None:
        """Do what the first request needs, and is too slow to count against its timeout. Raises JudgeError."""

    async def send(self, question: Question, max_tokens: int | None) -> Reply:
        """The reply, whatever it says. Raises a Fault if there is none."""


def backend_for(judge: Judge) -> Backend:
    if not judge.is_local:
        return LiteLLMBackend(judge)
    from lowmark.judging.llm.local_model import LocalBackend

    return LocalBackend(judge)
