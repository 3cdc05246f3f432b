"""Errors that a user can mend. Each names the place, the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from lowmark.core.secrets import redacted


class Place(NamedTuple):
    """A line of a text file, or a row of a sheet or of data held in memory."""

    source: str
    line: int | None = None
    unit: str = "line"

    def __str__(self) -> str:
        if self.line is None:
            return self.source
        return f"{self.source}:{self.line}" if self.unit == "line" else f"{self.source}, {self.unit} {self.line}"


class LowmarkError(Exception):
    """The base of every error that lowmark raises on purpose."""

    def __init__(self, cause: str, remedy: str = "", place: Place | None = None) -> None:
        cause, remedy = redacted(cause), redacted(remedy)
        super().__init__(cause, remedy, place)
        self.cause, self.remedy, self.place = cause, remedy, place

    def __str__(self) -> str:
        text = f"{self.place}: {self.cause}" if self.place else self.cause
        return f"{text}\n  {self.remedy}" if self.remedy else text


class InputError(LowmarkError):
    """Cases, labels, a folder or an argument cannot be used. No call was made."""


class ConfigError(InputError):
    """A config is refused. `code` names the kind of refusal."""

    def __init__(self, cause: str, remedy: str = "", place: Place | None = None, code: str = "invalid-config") -> None:
        super().__init__(cause, remedy, place)
        self.code = code

    def __str__(self) -> str:
        return str(LowmarkError(f"{self.code}: {self.cause}", self.remedy, self.place))


class JudgeError(LowmarkError):
    """A judge cannot answer any case, so the run stopped. Replies received so far are cached."""


class BudgetError(JudgeError):
    """The run reached `max_calls` or `max_cost`, and stopped. Every reply that was paid for is kept."""


class VerificationError(LowmarkError):
    """A run that was to be relied on does not verify. A command exits 1."""


def listed(names: Iterable[object], most: int = 20) -> str:
    """Names for a message, with a count in place of a long tail."""
    items = [str(name) for name in names]
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more or "none"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def choices(wrong: str, known: Iterable[str]) -> str:
    """A remedy for a name that does not exist: the nearest name, and the others."""
    names = list(known)
    near = get_close_matches(wrong, names, n=1)
    return (f"Did you mean '{near[0]}'? " if near else "") + f"Choose from: {listed(names)}."


def excerpt(value: object, most: int = 60) -> str:
    """A user's value, quoted and short enough for a message."""
    text = str(value)
    text = text if len(text) <= most else redacted(text)
    return repr(text if len(text) <= most else text[: most - 1] + "…")
