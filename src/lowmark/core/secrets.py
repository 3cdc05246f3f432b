"""Keys in the environment, and text without them."""

import os
import re
from typing import Any
from urllib.parse import quote

REDACTED = "[key]"
_LOOKS_SECRET = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL)S?(?![A-Z])")
_WORD = re.compile(r"[A-Za-z_ ]{,15}")
_declared: set[str] = set()


def declare_secret(variable: str) -> None:
    """A judge or an option says that this variable holds a key, whatever it is called."""
    _declared.add(variable)


def secret_variables() -> dict[str, str]:
    """With their values. A short value may be a setting, or occur by chance, so it counts only if declared."""
    named = {name: os.environ[name].strip() for name in os.environ if name in _declared or _LOOKS_SECRET.search(name)}
    return {name: value for name, value in named.items() if len(value) > (4 if name in _declared else 7)}


def secrets(*, plain_words: bool = True) -> list[str]:
    """Each as it is, and as an address or Python's `repr` would spell it. The longest come first.

    What is scored is searched without `plain_words`, or POSTGRES_PASSWORD=postgres would change a judge's quotation.
    """
    variables = secret_variables().items()
    values = (value for name, value in variables if plain_words or name in _declared or not _WORD.fullmatch(value))
    spelt = {form for value in values for form in (value, quote(value, safe=""), repr(value)[1:-1])}
    return sorted(spelt, key=len, reverse=True)


def redacted(text: str, *, plain_words: bool = True) -> str:
    """Call this before a text is cut short: half of a key would not be found."""
    for secret in secrets(plain_words=plain_words):
        text = text.replace(secret, REDACTED)
    return text


def redacted_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {redacted_json(key): redacted_json(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(redacted_json, value))
    return redacted(value, plain_words=False) if isinstance(value, str) else value
