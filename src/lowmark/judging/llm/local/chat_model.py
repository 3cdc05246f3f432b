"""An instruction-tuned model in transformers, which gives the probability of each level without generating.

Each level is scored as the opening of the reply, as it is spelt and with a capital. All the prompts of a batch,
and all their levels, go through one forward pass as a tree, so what they share is computed once.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import psutil
import torch
import transformers

from lowmark.judging.exchange import Messages, without_system_role
from lowmark.judging.llm.local.token_tree import TokenTree, shared_length

# Attention within a batch is quadratic, and beyond this many tokens a CPU multiplies matrices no faster.
_BATCH_TOKENS = {"cpu": 768, "mps": 2048, "cuda": 4096}
_WORKING_MEMORY = 10**9
_LEAST_PROBABILITY = 1e-40
# Some templates write today's date, which would make an answer depend on the day.
_FIXED_DATE = "{% macro strftime_now(format) %}1 January 2025{% endmacro %}{{ '' }}"


@dataclass(frozen=True, order=True)
class Choices:
    """A prompt's tokens, and for each spelling of a level the tokens that tell it from the others."""

    prompt: tuple[int, ...]
    spellings: tuple[tuple[int, ...], ...]
    levels: tuple[int, ...]
    """The level that each spelling is of."""

    def logprobs(self, openings: Sequence[float]) -> list[float]:
        """Of each level, from those of the spellings. A reply that opens "good enough" also opens "good"."""
        own: dict[tuple[int, ...], float] = {}
        for tokens, logprob in sorted(zip(self.spellings, openings, strict=True), key=lambda pair: -len(pair[0])):
            longer = sum(mass for other, mass in own.items() if other[: len(tokens)] == tokens)
            own[tokens] = max(math.exp(logprob) - longer, _LEAST_PROBABILITY)
        mass = np.bincount(self.levels, [own[tokens] for tokens in self.spellings])
        return list(map(float, np.log(mass / mass.sum())))


class ChatModel:
    def __init__(self, folder: Path) -> None:
        """Raises MemoryError before it loads what would not fit."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device, dtype = _device_and_dtype()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        if not self.tokenizer.chat_template:
            raise ValueError("it has no chat template, so it is no instruction-tuned chat model")
        _check_memory(folder, self.device, dtype)
        self.network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, use_safetensors=True)
        self.network.to(self.device).eval()
        config = self.network.config.get_text_config()
        self.longest: int = getattr(config, "max_position_embeddings", None) or self.tokenizer.model_max_length
        marks = [token for token in self.tokenizer.get_added_vocab() if token.startswith(("<", "[")) and len(token) > 2]
        self._marks = re.compile("|".join(map(re.escape, marks)) or "(?!)")
        self._cache: Any = None
        self._cached: Sequence[int] = ()
        self._takes_trees = _attends_to_everything(config)

    def choices(self, messages: Messages, levels: Sequence[str]) -> Choices:
        # A case that spells out one of the model's own marks must not end its turn.
        inert = [
            {**m, "content": self._marks.sub(lambda x: f"{x[0][0]}\u200b{x[0][1:]}", m["content"])} for m in messages
        ]
        try:
            text = self._rendered(inert)
        except jinja2.TemplateError:
            text = self._rendered(without_system_role(inert))
        spelt = {level[:1].upper() + level[1:]: n for n, level in enumerate(levels)}
        spelt |= {level: n for n, level in enumerate(levels)}
        # Each is read with what precedes it, since a tokenizer may join the two.
        replies = [f"{text}{spelling}".encode("utf-8", "replace").decode() for spelling in spelt]
        owners = dict(
            zip(map(tuple, self.tokenizer(replies, add_special_tokens=False)["input_ids"]), spelt.values(), strict=True)
        )
        shared = [[shared_length(own, other) for other in owners if other != own] for own in owners]
        start = min(*map(min, shared), *(len(tokens) - 1 for tokens in owners))
        spellings = tuple(tokens[start : max(n) + 1] for tokens, n in zip(owners, shared, strict=True))
        return Choices(next(iter(owners))[:start], spellings, tuple(owners.values()))

    def batches(self, waiting: Sequence[Choices]) -> Iterator[list[int]]:
        """Indexes, in an order that sets prompts with a common opening side by side."""
        batch: list[int] = []
        size, previous = 0, self._cached
        for index in sorted(range(len(waiting)), key=waiting.__getitem__):
            prompt = waiting[index].prompt
            new, previous = len(prompt) - shared_length(prompt, previous), prompt
            if batch and size + new > _BATCH_TOKENS[self.device]:
                yield batch
                batch, size = [], 0
            batch.append(index)
            size += new
        yield from [batch] * bool(batch)

    def logprobs(self, batch: Sequence[Choices]) -> list[list[float]]:
        """For each prompt, the log of each level's probability, given that the reply is one of them."""
        with torch.inference_mode():
            steps = self._as_a_tree(batch) if self._takes_trees else [self._one_by_one(choices) for choices in batch]
        return [choices.logprobs(openings) for choices, openings in zip(batch, steps, strict=True)]

    def _rendered(self, messages: Messages) -> str:
        template = _FIXED_DATE + self.tokenizer.get_chat_template()
        return str(
            self.tokenizer.apply_chat_template(
                list(messages),
                chat_template=template,
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        )

    def _as_a_tree(self, batch: Sequence[Choices]) -> list[list[float]]:
        kept = max(shared_length(self._cached, choices.prompt[:-1]) for choices in batch)
        # A token whose successor is asked for is computed anew, since the cache has no logits.
        kept = min(
            [kept, *(len(c.prompt) - 1 for c in batch if shared_length(self._cached, c.prompt) == len(c.prompt))]
        )
        cache, tree = self._cache_of(range(kept)), TokenTree()
        tree.add(self._cached[:kept])
        self._cache, self._cached = None, ()  # in case the pass fails
        paths = [[tree.add(c.prompt + level[:-1])[len(c.prompt) - 1 :] for level in c.spellings] for c in batch]
        asked = {node: row for row, node in enumerate(sorted({n for own in paths for path in own for n in path}))}
        hidden = ~torch.from_numpy(tree.visible(kept)).to(self.device)
        mask = torch.zeros(hidden.shape, dtype=self.network.dtype, device=self.device)
        output = self.network(
            input_ids=self._tensor([tree.tokens[kept:]]),
            position_ids=self._tensor([tree.depths[kept:]]),
            attention_mask=mask.masked_fill_(hidden, torch.finfo(mask.dtype).min)[None, None],
            cache=cache,
            use_cache=True,
            logits_to_keep=self._tensor([node - kept for node in asked]),
        )
        self._cache = output.past_key_values
        self._cache, self._cached = self._cache_of(tree.add(batch[-1].prompt)), batch[-1].prompt
        scores = output.logits[0].float().log_softmax(-1).cpu()
        return [
            [
                float(scores[[asked[n] for n in path], list(level)].sum())
                for path, level in zip(own, c.spellings, strict=True)
            ]
            for own, c in zip(paths, batch, strict=True)
        ]

    def _one_by_one(self, choices: Choices) -> list[float]:
        """For a model whose layers have a window or a state, which a tree would corrupt."""
        scores = {
            before: self.network(
                self._tensor([choices.prompt + before]), use_cache=False, logits_to_keep=len(before) + 1
            )
            .logits[0, -len(before) - 1 :]
            .float()
            .log_softmax(-1)
            for before in {level[:-1] for level in choices.spellings}
        }
        return [float(scores[level[:-1]][range(len(level)), list(level)].sum()) for level in choices.spellings]

    def _cache_of(self, nodes: Sequence[int]) -> Any:
        if not nodes:
            return None
        for layer in self._cache.layers:
            layer.keys, layer.values = (
                part.index_select(2, self._tensor(list(nodes))) for part in (layer.keys, layer.values)
            )
        return self._cache

    def _tensor(self, values: Any) -> Any:
        return torch.tensor(values, device=self.device)


def _attends_to_everything(config: Any) -> bool:
    """Whether each layer is plain attention, with rotary positions."""
    layers = getattr(config, "layer_types", None)
    is_plain = set(layers) == {"full_attention"} if layers else not getattr(config, "sliding_window", None)
    has_state = any(re.search("mamba|conv|ssm|linear_|alibi", key) and value for key, value in vars(config).items())
    return is_plain and not has_state and bool(getattr(config, "rope_parameters", None))


def _device_and_dtype() -> tuple[str, Any]:
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.bfloat16
    # Without instructions for it, bfloat16 is slower than float32.
    has_bfloat16 = any("bf16" in name and has for name, has in torch.cpu.get_capabilities().items())
    return "cpu", torch.bfloat16 if has_bfloat16 else torch.float32


def _check_memory(folder: Path, device: str, dtype: Any) -> None:
    with torch.device("meta"):
        empty = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.from_pretrained(folder))
    needed = empty.num_parameters() * dtype.itemsize + _WORKING_MEMORY
    if needed > (free := torch.cuda.mem_get_info()[0] if device == "cuda" else psutil.virtual_memory().available):
        raise MemoryError(f"it needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free")
