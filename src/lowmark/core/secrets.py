"""Keys in the environment, and text without them."""

import os
import re
from typing import Any
from urllib.parse import quote

REDACTED = "[key]"
_LOOKS_SECRET = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL)S?(?![A-Z])")
_declared: set[str] = set()


def declare_secret(variable: str) -> None:
    """A judge or an option says that this variable holds a key, whatever it is called."""
    _declared.add(variable)


def secret_variables() -> dict[str, str]:
    """With their values. A short value may be a setting, or occur by chance, so it counts only if declared."""
    named = {name: os.environ[name].strip() for name in os.environ if name in _declared or _LOOKS_SECRET.search(name)}
    return {name: value for name, value in named.items() if len(value) > (4 if name in _declared else 7)}


def secrets() -> list[str]:
    """Each as it is, and as an address or Python's `repr` would spell it. The longest come first."""
    spelt = {
        form for value in secret_variables().values() for form in (value, quote(value, safe=""), repr(value)[1:-1])
    }
    return sorted(spelt, key=len, reverse=True)


def redacted(text: str) -> str:
    """Call this before a text is cut short: half of a key would not be found."""
    for secret in secrets():
        text = text.replace(secret, REDACTED)
    return text


def redacted_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {redacted(key): redacted_json(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(redacted_json, value))
    return redacted(value) if isinstance(value, str) else value
