"""A judge: which model, and how to call it."""

import hashlib
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from lowmark.core.secrets import declare_secret
from lowmark.files.entry import Entry, OrName, Refusal
from lowmark.files.paths import typed_path
from lowmark.files.yaml_tree import typed

LOCAL = "local/"
PRICES = ("input_cost_per_token", "output_cost_per_token")
_SECRET = re.compile(
    r"(?:^|[_-])(?:api[_-]?key|key|secret|password|credentials|auth|authorization|(?:auth|access|session|ad|bearer)[_-]token)$",
    re.IGNORECASE,
)
_SECRET_HEADER = re.compile("key|token|secret|auth|cookie|password", re.IGNORECASE)
# Each of these would change the request or the reply behind the cache's or the reader's back.
_RESERVED = {
    **dict.fromkeys(("model", "api_base", "timeout"), "Write it beside params, not inside."),
    "base_url": "Write api_base beside params.",
    **dict.fromkeys(("max_retries", "num_retries"), "Write retries beside params."),
    **dict.fromkeys(("messages", "response_format", "stream", "n"), "Remove it: lowmark sets it."),
    **dict.fromkeys(("drop_params", "fallbacks", "mock_response", "caching"), "Remove it: it hides what was asked."),
}
_KEY_NAME = re.compile("KEY|TOKEN|SECRET|CREDENTIALS")
# Providers whose keys go by another name than their own. A model without a provider may be any of the large ones.
_OTHER_STEMS = {
    "": ("ANTHROPIC", "GEMINI", "GOOGLE"),
    "GEMINI": ("GOOGLE",),
    "VERTEX": ("GOOGLE",),
    "BEDROCK": ("AWS",),
    "HUGGINGFACE": ("HF_",),
}
_NEEDS_ADDRESS = ("hosted_vllm", "openai_like", "custom_openai")


class Prompt(Entry):
    """How a question is worded."""

    template: str
    """Jinja. What stands above a line `{# user #}` is the system message."""


class Judge(Entry):
    """Which model, and how to call it."""

    model: str = Field(min_length=1)
    """Any litellm model. local/<hub name or folder> runs in this process."""
    api_base: str | None = None
    """The server's address, such as http://127.0.0.1:8000/v1."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the key; never the key."""
    params: Annotated[dict[str, JsonValue], BeforeValidator(typed)] = {}
    """Sent as written. Nothing is sent by default."""
    prompt: Annotated[Prompt | None, OrName()] = None
    """A name in prompts/, a path, or {template: ...}."""
    concurrency: int = Field(16, ge=1, le=4096)
    """The most requests in flight."""
    requests_per_minute: float | None = Field(None, gt=0)
    """The provider's limit, if you know it. Requests are spaced to keep under it."""
    tokens_per_minute: float | None = Field(None, gt=0)
    """The same, for tokens in and out."""
    timeout: float = Field(120, gt=0)
    """Seconds to wait for one reply."""
    retries: int | None = Field(None, ge=0, le=100)
    """Further tries after a passing fault. By default 3, or 12 for a rate limit."""

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        looks_random = len(name) > 24 and re.search("[a-z]", name) and re.search("[A-Z0-9]", name)
        if looks_random or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            remedy = "Put the key in an environment variable and write its name, as in api_key_env: HOUSE_KEY."
            raise Refusal("this is not the name of a variable", remedy)
        declare_secret(name)
        return name

    @field_validator("api_base")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        parts = urlsplit(address)
        if parts.username or parts.password or _secret_in(parse_qs(parts.query)):
            raise Refusal("the address holds a credential", "Remove it, and name the key with api_key_env.")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise Refusal("this is not an http or https address", "Write one such as http://127.0.0.1:8000/v1.")
        return address

    @field_validator("params")
    @classmethod
    def _are_the_models(cls, params: dict[str, Any]) -> dict[str, Any]:
        if secret := _secret_in(params):
            raise Refusal(f"'{secret}' would put a key in run folders", "Name its variable with api_key_env.", secret)
        if name := next((name for name in params if name in _RESERVED), None):
            raise Refusal(f"'{name}' cannot be a param", _RESERVED[name], name)
        return params

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if self.provider in _NEEDS_ADDRESS and not self.api_base:
            cause = f"without api_base, {self.provider}/ may send the cases to OpenAI's public API"
            raise Refusal(cause, "Add your server's address, as in api_base: http://127.0.0.1:8000/v1.", "model")
        return self

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0] if "/" in self.model else ""

    @property
    def is_local(self) -> bool:
        return self.model.startswith(LOCAL)

    @property
    def is_entailment(self) -> bool:
        """Whether it is a local FLAN-T5 model, and no chat model."""
        return self.is_local and is_entailment(self.model, self.params)

    @property
    def is_local_chat(self) -> bool:
        return self.is_local and not self.is_entailment

    @property
    def is_free(self) -> bool:
        return self.is_local or all(self.params.get(key) == 0 for key in PRICES)

    @property
    def weights(self) -> Path:
        """Where they are, if the model is a local folder."""
        return typed_path(self.model.removeprefix(LOCAL)) / "model.safetensors"

    def key_variables(self) -> set[str]:
        """The environment variables that may hold its key."""
        if self.api_key_env or self.api_base or self.is_local:
            return {self.api_key_env} if self.api_key_env else set()
        stem = self.provider.partition("_")[0].upper()
        stems = (stem or "OPENAI", *_OTHER_STEMS.get(stem, ()))
        return {name for name in os.environ if name.startswith(stems) and _KEY_NAME.search(name)}

    def endpoint(self) -> str:
        """Where requests go, as far as can be told without litellm. For a local folder, which weights are in it."""
        if self.is_local:
            files = sorted(self.weights.parent.glob("*.safetensors"))
            return " ".join(_weights_digest(file.resolve(), file.stat().st_mtime_ns) for file in files)
        if self.api_base:
            return self.api_base.rstrip("/")
        stem = self.provider.partition("_")[0].upper()
        moved = (name for name in os.environ if name.startswith(stem) and name.endswith(("_API_BASE", "_BASE_URL")))
        return " ".join(os.environ[name] for name in sorted(moved))


def is_entailment(model: str, params: Any) -> bool:
    has_threshold = isinstance(params, dict) and "threshold" in params
    return model.startswith(LOCAL) and (has_threshold or "flan-t5" in model.lower())


@lru_cache
def _weights_digest(file: Path, modified: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _secret_in(settings: Any, pattern: re.Pattern[str] = _SECRET) -> str | None:
    if not isinstance(settings, dict):
        return None
    for key, value in settings.items():
        if pattern.search(key) and key != "prompt_cache_key":
            return str(key)
        if secret := _secret_in(value, _SECRET_HEADER if key.endswith("headers") else pattern):
            return secret
    return None
