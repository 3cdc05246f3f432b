"""The seam between asking a question and sending it. Retries, limits, the budget and the cache all stand before it."""

from typing import Protocol

from lowmark.judging.exchange import Question, Reply
from lowmark.judging.llm.provider import LiteLLMBackend
from lowmark.judging.llm.settings import Judge


class Backend(Protocol):
    async def prepare(self) -> None:
        """Do what the first request needs, and is too slow to count against its timeout. Raises JudgeError."""

    async def send(self, question: Question, max_tokens: int | None) -> Reply:
        """The reply, whatever it says. Raises RequestError if there is none."""


def backend_for(judge: Judge) -> Backend:
    """A local model's libraries are imported only for it."""
    if judge.is_entailment:
        from lowmark.judging.llm.local.entailment_model import EntailmentBackend

        return EntailmentBackend(judge)
    if judge.is_local:
        from lowmark.judging.llm.local.chat_backend import ChatBackend

        return ChatBackend(judge)
    return LiteLLMBackend(judge)
