"""A run's options, declared once. The library's keywords, the command's flags and their help are made from these."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # `lowmark --help` reads this module, and waits for none of these
    from lowmark.config.document import Named
    from lowmark.files.table import Table

T = TypeVar("T")
FilePath = str | os.PathLike[str]
Progress = Callable[[int, int], None]
"""Called with the number of cases done and the number in all: after each, and a few times a second while waiting."""


@dataclass(frozen=True)
class Flag:
    """`type` is the option's on the command line, where a list is a flag that may be repeated. None means no flag."""

    help: str
    metavar: str | None
    type: Any


def option(default: T, help: str, metavar: str | None = None, flag: Any = str) -> T:
    return field(default=default, metadata={"flag": Flag(help, metavar, flag)})


def no_progress(done: int, total: int) -> None:
    """The library prints nothing unless it is asked to."""


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How tables are read."""

    encoding: str | None = option(None, "The encoding of a CSV file that is not Unicode.", "NAME")
    footer: str | None = option(None, "What to do with rows that look like totals or footnotes.", "skip|keep")


@dataclass(frozen=True, kw_only=True)
class CaseOptions(FileOptions):
    """Which cases are read, and from which columns."""

    limit: int | None = option(None, "Score only the first N cases.", "N", int)
    map: Mapping[str, str] | None = option(None, "Read a field from a column, or a dotted path.", "FIELD=COLUMN", dict)


@dataclass(frozen=True, kw_only=True)
class JudgeOptions:
    judge: Named | None = option(None, "A judge or a litellm model, in place of the config's.", "NAME_OR_MODEL")
    cache: FilePath | bool | None = option(None, "The folder for replies, in place of LOWMARK_CACHE.", "DIR", Path)
    progress: Progress | None = option(None, "Called with the number of cases done and the number in all.", flag=None)


@dataclass(frozen=True, kw_only=True)
class ScoringOptions(JudgeOptions, CaseOptions):
    no_judge: bool = option(False, "Run the deterministic scorers alone.", flag=bool)


@dataclass(frozen=True, kw_only=True)
class ClusterOption:
    cluster: str | None = option(None, "Cases that share a value in this column are not independent.", "COLUMN")


@dataclass(frozen=True, kw_only=True)
class InputOptions(ClusterOption, ScoringOptions):
    """All that decides what is read before any call."""

    labels: Table | None = option(None, "Human labels, for the agreements.", "FILE", Path)
    raters: str | Sequence[str] = option((), "The columns of the labels that are each a rater's.", "A,B")
    by: str | Sequence[str] = option((), "Slice every metric by this column.", "COLUMN", list)


@dataclass(frozen=True, kw_only=True)
class PredictionsOption:
    predictions: Table | None = option(None, "Take the outputs from rows of id and output, or a run.", "FILE", Path)


@dataclass(frozen=True, kw_only=True)
class SystemOptions(PredictionsOption):
    """Where the outputs come from, if not from the cases."""

    command: str | Sequence[str] | None = option(None, "Run this for each case: a JSON job in, the output out.", "TEXT")
    function: str | Callable[[dict[str, Any]], Any] | None = option(
        None, "Call this with each case's job.", "MODULE:NAME"
    )
    model: Named | None = option(None, "Have this model write the outputs.", "NAME_OR_MODEL")
    prompt: Named | None = option(None, "The model's Jinja prompt. By default it is sent the input alone.", "FILE")
    runs: int = option(1, "Run the system this many times.", "K", int)
    jobs: int | None = option(None, "How many cases the system works on at once.", "N", int)
    timeout: float | None = option(
        None, "How long the command may take for one case; by default 600.", "SECONDS", float
    )
    show: str | Sequence[str] = option((), "Add this column to the system's job.", "COLUMN", list)
    pass_env: str | Sequence[str] = option((), "Let the command or the workers have this key.", "NAME", list)
    name: str | None = option(None, "The system's name, for tables.", "TEXT")
    cutoff: str | None = option(None, "The end of the system's training data.", "DATE")


@dataclass(frozen=True, kw_only=True)
class LimitOptions:
    """What a run may spend, and where its checks run."""

    offline: bool = option(False, "Send no request. A case whose reply is not cached is unscored.", flag=bool)
    max_calls: int | None = option(None, "Stop rather than send more requests than this.", "N", int)
    max_cost: float | None = option(None, "Stop rather than spend more than this.", "DOLLARS", float)
    workers: int | None = option(None, "Run the checks in N processes.", "N", int)
    scheduler: str | None = option(None, "Run the checks on this dask cluster.", "ADDRESS")


@dataclass(frozen=True, kw_only=True)
class TrustOptions:
    """How runs are signed and verified."""

    key_env: str | None = option(None, "The variable that holds the HMAC key for signatures.", "NAME")
    allow_code: bool = option(False, "To verify a run, run the code of the user's own that it names.", flag=bool)
