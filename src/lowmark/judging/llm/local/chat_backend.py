"""Gathers the questions that wait for a local chat model, and answers them in batches."""

import asyncio
import json
import threading
from collections import deque
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from lowmark.core.conversation import ASSISTANT
from lowmark.core.errors import JudgeError
from lowmark.judging.exchange import Messages, Question, Reply, with_note
from lowmark.judging.llm.errors import RequestError
from lowmark.judging.llm.event_loop import off_loop
from lowmark.judging.llm.local.download import model_folder, not_loaded
from lowmark.judging.llm.settings import LOCAL, Judge

if TYPE_CHECKING:
    from lowmark.judging.llm.local.chat_model import ChatModel, Choices

_FILES = ("*.json", "model*.safetensors", "*.jinja", "merges.txt", "tokenizer.model")
_SMALLER = "Close other programs, choose a smaller model, or serve a quantised one with llama.cpp."
_loading = threading.Lock()
# One batch at a time: each already uses every core.
_worker = ThreadPoolExecutor(1, thread_name_prefix="lowmark-local-chat")


class ChatBackend:
    def __init__(self, judge: Judge) -> None:
        self._name, self._revision = judge.model.removeprefix(LOCAL), str(judge.params.get("revision", "")) or None
        self._waiting: deque[tuple[Question, Future[Reply]]] = deque()

    async def prepare(self) -> None:
        self._model = await off_loop(lambda: chat_model(self._name, self._revision))

    async def send(self, question: Question, max_tokens: int | None) -> Reply:
        reply: Future[Reply] = Future()
        self._waiting.append((question, reply))
        _worker.submit(self._answer_waiting)
        return await asyncio.wrap_future(reply)

    def _answer_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            self._answer([(question, reply) for question, reply in taken if not reply.cancelled()])
        except Exception as error:
            is_memory = isinstance(error, MemoryError) or "memory" in str(error).lower()
            cause = f"the local judge's model {self._name} failed: {type(error).__name__}: {str(error)[:300]}"
            for _, reply in taken:
                _settle(reply, JudgeError(cause, _SMALLER if is_memory else "Choose another model."))

    def _answer(self, taken: list[tuple[Question, Future[Reply]]]) -> None:
        ready: list[tuple[Choices, Question, Future[Reply]]] = []
        for question, reply in taken:
            choices = self._model.choices(in_plain_words(question), question.levels)
            if (length := len(choices.prompt) + max(map(len, choices.spellings))) > self._model.longest:
                detail = f"the prompt has {length:,} tokens, and the model reads {self._model.longest:,}"
                _settle(reply, RequestError("too_long", detail))
            else:
                ready.append((choices, question, reply))
        for indexes in self._model.batches([choices for choices, _, _ in ready]):
            if not (batch := [ready[index] for index in indexes if not ready[index][2].cancelled()]):
                continue
            answers = self._model.logprobs([choices for choices, _, _ in batch])
            for (choices, question, reply), logprobs in zip(batch, answers, strict=True):
                _settle(reply, _reply(dict(zip(question.levels, logprobs, strict=True)), len(choices.prompt)))


def in_plain_words(question: Question) -> Messages:
    """Asking for the level as a bare word. A small model that is made to answer in JSON judges much worse."""
    *others, last = question.levels
    form, plain = str(question.form), f"Answer {', '.join(others)} or {last}."
    messages = [
        {
            **m,
            "content": json.loads(m["content"])["level"]
            if m["role"] == ASSISTANT
            else m["content"].replace(form, plain),
        }
        for m in question.messages
    ]
    return messages if any(form in message["content"] for message in question.messages) else with_note(messages, plain)


def _reply(logprobs: dict[str, float], tokens: int) -> Reply:
    """As a server's would be, were each level one token. Of levels that are as likely, the last listed stands."""
    level = max(reversed(logprobs), key=logprobs.__getitem__)
    top = {f'{name}"': round(max(logprob, -100), 5) for name, logprob in logprobs.items()}
    return Reply(json.dumps({"level": level}), "stop", tokens, 1, 0.0, [{"token": f'{level}"', "top": top}])


def _settle(reply: Future[Reply], result: Reply | Exception) -> None:
    with suppress(InvalidStateError):  # it was cancelled, or has been answered
        reply.set_exception(result) if isinstance(result, Exception) else reply.set_result(result)


def chat_model(name: str, revision: str | None = None) -> "ChatModel":
    with _loading:
        return _loaded(name, revision)


@lru_cache(maxsize=1)
def _loaded(name: str, revision: str | None) -> "ChatModel":
    try:
        from lowmark.judging.llm.local.chat_model import ChatModel
    except ImportError as error:
        raise not_loaded(name, error, "It needs torch and transformers: pip install 'lowmark[local]'.") from None
    folder = model_folder(name, _FILES, revision)
    try:
        return ChatModel(folder)
    except MemoryError as error:
        raise not_loaded(name, error, _SMALLER) from None
    except Exception as error:
        raise not_loaded(name, error, "Name an instruction-tuned model whose weights are safetensors.") from None
