"""The options of each function that scores cases, and the decorator that makes them its keywords."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from lowmark.run.options import (
    CaseOptions,
    ClusterOption,
    FilePath,
    InputOptions,
    JudgeOptions,
    LimitOptions,
    PredictionsOption,
    ScoringOptions,
    SystemOptions,
    TrustOptions,
    option,
)

if TYPE_CHECKING:
    from lowmark.api.runs import Run
    from lowmark.core.ladder import Ladder, Rung

Keywords = ParamSpec("Keywords")
A = TypeVar("A")
B = TypeVar("B")
Declared = TypeVar("Declared")
Returned = TypeVar("Returned")


@dataclass(frozen=True, kw_only=True)
class RunOptions(TrustOptions, LimitOptions, SystemOptions, InputOptions):
    out: FilePath | None = option(None, "The run folder. {run} in it stands for a name of this run's own.", "RUN")
    baseline: Run | FilePath | None = option(None, "The run that gates such as max_drop compare with.", "RUN", Path)
    junit: FilePath | None = option(None, "Write the gates as JUnit XML.", "FILE", Path)


@dataclass(frozen=True, kw_only=True)
class DryRunOptions(PredictionsOption, ScoringOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class PageOption:
    html: FilePath | None = option(None, "Write the result as a page too.", "FILE", Path)


@dataclass(frozen=True, kw_only=True)
class LadderOptions(PageOption, ScoringOptions):
    rungs: str | Ladder | Sequence[Rung] | None = option(
        None, "Rungs of your own, in place of the checks'.", "MODULE:NAME"
    )
    out: FilePath | None = option(None, "Keep the run of all the changed outputs here.", "RUN")


@dataclass(frozen=True, kw_only=True)
class ProbeOptions(PageOption, ClusterOption, JudgeOptions, CaseOptions):
    only: str | Sequence[str] = option((), "Make only this probe, beside repeat.", "PROBE", list)
    scorer: str | Sequence[str] = option((), "Probe only this scorer.", "ID", list)
    strict: bool = option(False, "Fail, as a gate does, if any probe finds a bias.", flag=bool)
    out: FilePath | None = option(None, "Keep the study, and a run for each change, here.", "DIR")


def with_keywords(
    declared: Callable[Keywords, Declared],
) -> Callable[[Callable[[A, B, Declared], Returned]], Callable[Concatenate[A, B, Keywords], Returned]]:
    """Turns `function(config, cases, options)` into one that takes each of the options as a keyword."""
    options: Any = declared

    def decorate(function: Any) -> Any:
        def call(config: Any, cases: Any, **keywords: Any) -> Any:
            return function(config, cases, options(**keywords))

        async def awaited(config: Any, cases: Any, **keywords: Any) -> Any:
            return await call(config, cases, **keywords)

        public: Any = functools.wraps(function)(awaited if inspect.iscoroutinefunction(function) else call)
        own = inspect.signature(function)
        parameters = [*list(own.parameters.values())[:2], *inspect.signature(options).parameters.values()]
        public.__signature__ = own.replace(parameters=parameters)
        described = (f"{each.name}: {each.metadata['flag'].help}" for each in fields(options))
        public.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", *described])
        return public

    return decorate
