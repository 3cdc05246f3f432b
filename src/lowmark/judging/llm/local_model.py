"""Loads the local model, and asks it whether a statement follows from a source of any length."""

import asyncio
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file
from tokenizers import Tokenizer

from lowmark.core.errors import JudgeError
from lowmark.files.paths import typed_path
from lowmark.judging.exchange import Question, Reply
from lowmark.judging.llm.errors import RequestError
from lowmark.judging.llm.event_loop import off_loop
from lowmark.judging.llm.settings import LOCAL, Judge
from lowmark.judging.llm.t5 import T5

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


class LocalBackend:
    """Answers a `LocalWording` question in this process."""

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
        try:
            return _loaded(name)
        except Exception as error:
            cause = f"the local judge's model {name} could not be loaded: {str(error).strip().partition(chr(10))[0]}"
            remedy = (
                f"Check the connection to huggingface.co, or write local/<folder> for a FLAN-T5 folder with "
                f"{', '.join(_FILES)}.\n  --no-judge runs the checks alone."
            )
            raise JudgeError(cause, remedy) from None


@lru_cache(maxsize=2)
def _loaded(name: str) -> Entailment:
    folder = typed_path(name)
    return Entailment(folder if folder.is_dir() else _download(name))


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    held = [try_to_load_from_cache(name, file) for file in _FILES]
    if not all(isinstance(path, str) for path in held):
        size = "about 1 GB, " if name == "google/flan-t5-base" else ""
        logging.getLogger("lowmark").warning(
            "Downloading %s from huggingface.co (%sonce) for the local judge.", name, size
        )
        held = [hf_hub_download(name, file) for file in _FILES]
    return Path(str(held[-1])).parent
