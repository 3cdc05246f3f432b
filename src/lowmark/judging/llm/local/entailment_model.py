"""Loads a FLAN-T5 model, and asks it whether a statement follows from a source of any length."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file
from tokenizers import Tokenizer

from lowmark.judging.exchange import Question, Reply
from lowmark.judging.llm.errors import RequestError
from lowmark.judging.llm.event_loop import off_loop
from lowmark.judging.llm.local.download import model_folder, not_loaded
from lowmark.judging.llm.local.t5 import T5
from lowmark.judging.llm.settings import LOCAL, Judge

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_MOST_UNKNOWN = 0.2
_loading = threading.Lock()
# One question at a time: each already uses every core.
_worker = ThreadPoolExecutor(1, thread_name_prefix="lowmark-local")


class Entailment:
    def __init__(self, folder: Path) -> None:
        self._model = T5(json.loads((folder / "config.json").read_bytes()), load_file(folder / "model.safetensors"))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        # Otherwise "</s>" in a case would be read as the end of the prompt.
        self._tokenizer.encode_special_tokens = True
        self._unknown = self._tokenizer.token_to_id("<unk>")
        self._answers = [self._encode(word).ids[0] for word in ("Yes", "No")]

    def p_yes(self, prompt: str) -> tuple[float, int]:
        """The probability of "Yes" against "No" as the first token, and the prompt's length in tokens."""
        tokens = self._tokenizer.encode(prompt).ids
        return float(self._model.first_token(tokens, self._answers)[0]), len(tokens)

    def judge(self, source: str, statement: str, instruction: str, window: int, overlap: int) -> tuple[Any, int]:
        """The highest probability over the source's windows, since support anywhere is support, and where it was."""
        source, statement = (text.encode("utf-8", "replace").decode() for text in (source, statement))
        statement_tokens = self._encode(statement)
        unknown = sum(
            end - start
            for token, (start, end) in zip(statement_tokens.ids, statement_tokens.offsets, strict=True)
            if token == self._unknown
        )
        if unknown > _MOST_UNKNOWN * len(statement):
            return {"unscored": "unsupported_text", "detail": "the local model cannot read this script"}, 0
        room = window - len(self._tokenizer.encode(instruction.format(source="", statement=statement)).ids)
        offsets = self._encode(source).offsets
        if room < min(len(offsets), 2 * overlap):
            detail = f"{len(statement_tokens.ids)} tokens of output leave no room for the input in a window of {window}"
            return {"unscored": "too_long", "detail": detail}, 0
        spans = [(offsets[first][0], offsets[last - 1][1]) for first, last in windows(len(offsets), room, overlap)]
        asked = [self.p_yes(instruction.format(source=source[a:b], statement=statement)) for a, b in spans]
        best = max(range(len(spans)), key=lambda i: asked[i][0])
        return {"p_yes": round(asked[best][0], 4), "window": spans[best], "windows": len(spans)}, sum(
            n for _, n in asked
        )

    def _encode(self, text: str) -> Any:
        return self._tokenizer.encode(text, add_special_tokens=False)


def windows(length: int, room: int, overlap: int) -> list[tuple[int, int]]:
    """The fewest spans of at most `room` that cover `length` and share `overlap`, all of about one size."""
    if length <= room:
        return [(0, length)]
    count = -(-(length - overlap) // (room - overlap))
    starts = [i * (length - overlap) // count for i in range(count + 1)]
    return [(starts[i], starts[i + 1] + overlap) for i in range(count)]


class EntailmentBackend:
    """Answers a `EntailmentPrompter`'s question in this process."""

    def __init__(self, judge: Judge) -> None:
        self._name = judge.model.removeprefix(LOCAL)

    async def prepare(self) -> None:
        await off_loop(lambda: entailment(self._name))

    async def send(self, question: Question, max_tokens: int | None) -> Reply:
        job = json.loads(question.messages[-1]["content"])
        try:
            answer, tokens = await asyncio.wrap_future(_worker.submit(lambda: entailment(self._name).judge(**job)))
        except Exception as error:
            raise RequestError("server_error", f"{type(error).__name__}: {error}"[:500]) from None
        return Reply(json.dumps(answer), "stop", tokens or None, 1 if tokens else None, cost=0.0)


def entailment(name: str) -> Entailment:
    with _loading:
        return _loaded(name)


@lru_cache(maxsize=2)
def _loaded(name: str) -> Entailment:
    folder = model_folder(name, _FILES)
    try:
        return Entailment(folder)
    except Exception as error:
        raise not_loaded(name, error, f"A FLAN-T5 folder has {', '.join(_FILES)}.") from None
