"""The first output token of a T5 v1.1 or FLAN-T5 model (Raffel et al. 2020), in numpy.

That takes one pass of the encoder and one step of the decoder, which is all that a yes/no answer needs.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class T5:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Array]) -> None:
        if config.get("model_type") != "t5" or config.get("feed_forward_proj") != "gated-gelu":
            raise ValueError("it is not a FLAN-T5 model")
        self._config = config
        self._weights = {name.removesuffix(".weight"): w.astype(np.float32, copy=False) for name, w in weights.items()}

    def first_token(self, tokens: Sequence[int], candidates: Sequence[int]) -> Array:
        """The probability of each candidate as the first token of the answer, given that it is one of them."""
        memory = self._encode(tokens)
        x = self._weights["shared"][[self._config["decoder_start_token_id"]]]
        for block in range(self._config["num_decoder_layers"]):
            layer = f"decoder.block.{block}.layer"
            # The first token can attend only to itself, so self-attention passes its value through.
            value = self._linear(self._norm(x, f"{layer}.0.layer_norm"), f"{layer}.0.SelfAttention.v")
            x = x + self._linear(value, f"{layer}.0.SelfAttention.o")
            x = x + self._attend(self._norm(x, f"{layer}.1.layer_norm"), memory, f"{layer}.1.EncDecAttention", 0)
            x = x + self._feed_forward(x, f"{layer}.2")
        return _softmax(self._weights["lm_head"][list(candidates)] @ self._norm(x, "decoder.final_layer_norm")[0])

    def _encode(self, tokens: Sequence[int]) -> Array:
        x = self._weights["shared"][list(tokens)]
        bias = self._position_bias(len(tokens))
        for block in range(self._config["num_layers"]):
            layer = f"encoder.block.{block}.layer"
            normed = self._norm(x, f"{layer}.0.layer_norm")
            x = x + self._attend(normed, normed, f"{layer}.0.SelfAttention", bias)
            x = x + self._feed_forward(x, f"{layer}.1")
        return self._norm(x, "encoder.final_layer_norm")

    def _position_bias(self, length: int) -> Array:
        """Half the buckets look ahead, half behind. Near offsets have one each, and far ones share by logarithm."""
        half = self._config["relative_attention_num_buckets"] // 2
        exact, reach = half // 2, self._config.get("relative_attention_max_distance", 128)
        offset = np.arange(length)[None, :] - np.arange(length)[:, None]
        distance = np.abs(offset)
        steps = np.log2(np.maximum(distance, exact) / exact) / math.log2(reach / exact) * (half - exact)
        bucket = np.where(distance < exact, distance, np.minimum(exact + steps.astype(int), half - 1))
        table = self._weights["encoder.block.0.layer.0.SelfAttention.relative_attention_bias"]
        return np.ascontiguousarray(table.T[:, bucket + half * (offset > 0)])

    def _attend(self, x: Array, memory: Array, name: str, bias: Array | int) -> Array:
        q, k, v = (
            self._linear(source, f"{name}.{part}").reshape(len(source), self._config["num_heads"], -1).swapaxes(0, 1)
            for source, part in ((x, "q"), (memory, "k"), (memory, "v"))
        )
        mixed = _softmax(q @ k.swapaxes(1, 2) + bias) @ v
        return self._linear(mixed.swapaxes(0, 1).reshape(len(x), -1), f"{name}.o")

    def _feed_forward(self, x: Array, layer: str) -> Array:
        x = self._norm(x, f"{layer}.layer_norm")
        gate = self._linear(x, f"{layer}.DenseReluDense.wi_0")
        gelu = 0.5 * gate * (1 + np.tanh(math.sqrt(2 / math.pi) * (gate + 0.044715 * gate * gate * gate)))
        return self._linear(gelu * self._linear(x, f"{layer}.DenseReluDense.wi_1"), f"{layer}.DenseReluDense.wo")

    def _linear(self, x: Array, name: str) -> Array:
        return np.asarray(x @ self._weights[name].T)

    def _norm(self, x: Array, name: str) -> Array:
        spread = np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + self._config["layer_norm_epsilon"])
        return np.asarray(x / spread * self._weights[name])


def _softmax(x: Array) -> Array:
    # The floor keeps denormal numbers, on which processors are slow, out of the products that follow.
    powers = np.exp(np.maximum(x - x.max(axis=-1, keepdims=True), -60))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
