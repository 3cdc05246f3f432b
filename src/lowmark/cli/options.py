"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from lowmark.api.options import PageOption, RunOptions
from lowmark.run.options import Flag

CONFIG_HELP = "A name in evaluator_configs/ or the built-in library, or a path."

ConfigArgument = Annotated[str, typer.Argument(metavar="CONFIG", help=CONFIG_HELP)]
CasesArgument = Annotated[Path, typer.Argument(metavar="CASES", help="A JSONL, JSON, CSV, TSV, XLSX or Parquet file.")]


def _details(options: Any, name: str) -> Any:
    flag = next(each for each in fields(options) if each.name == name).metadata["flag"]
    repeatable = " Repeatable." if flag.type in (list, dict) else ""
    return typer.Option(f"--{name.rstrip('_').replace('_', '-')}", metavar=flag.metavar, help=flag.help + repeatable)


def _annotation(options: Any, name: str, flag: Flag) -> Any:
    value = bool if flag.type is bool else (list[str] if flag.type in (list, dict) else flag.type) | None
    return Annotated[value, _details(options, name)]


def with_flags(options: Any, **defaults: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command a flag for each of the declared options. Those that are set arrive in its `**keywords`."""
    declared = {each.name: each for each in fields(options) if each.metadata["flag"].type}

    def decorate(command: Any) -> Any:
        @functools.wraps(command)
        def with_those_set(**given: Any) -> None:
            given = {name: value for name, value in given.items() if value is not None}
            for name in (
                name for name, each in declared.items() if name in given and each.metadata["flag"].type is dict
            ):
                given[name] = mapped(given[name])
            command(**given)

        own = [each for each in inspect.signature(command).parameters.values() if each.kind is not each.VAR_KEYWORD]
        flags = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=defaults.get(name, None if each.default == () else each.default),
                annotation=_annotation(options, name, each.metadata["flag"]),
            )
            for name, each in declared.items()
        ]
        parameters = sorted([*own[:2], *flags, *own[2:]], key=lambda each: each.kind)
        with_those_set.__dict__["__signature__"] = inspect.Signature(parameters)
        with_those_set.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_those_set

    return decorate


# The same flags, for the commands that take only one or two of them.
JudgeOption = Annotated[str | None, _details(RunOptions, "judge")]
CacheFlag = Annotated[Path | None, _details(RunOptions, "cache")]
By = Annotated[list[str] | None, _details(RunOptions, "by")]
ClusterFlag = Annotated[str | None, _details(RunOptions, "cluster")]
Raters = Annotated[str | None, _details(RunOptions, "raters")]
Encoding = Annotated[str | None, _details(RunOptions, "encoding")]
Footer = Annotated[str | None, _details(RunOptions, "footer")]
KeyEnv = Annotated[str | None, _details(RunOptions, "key_env")]
AllowCode = Annotated[bool, _details(RunOptions, "allow_code")]
Html = Annotated[Path | None, _details(PageOption, "html")]
LabelMapping = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="ROLE=COLUMN", help="The labels' column for id, rater, level or system. Repeatable."),
]
Port = Annotated[int, typer.Option(metavar="N", help="The port on 127.0.0.1; by default a free one.")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]


def option(metavar: str, help: str) -> typer.models.OptionInfo:
    """typer takes a metavar that is the option's own name in capitals for its flag, so choose another."""
    info: typer.models.OptionInfo = typer.Option(metavar=metavar, help=help)
    return info


def mapped(pairs: list[str] | None) -> dict[str, str]:
    parts = [pair.partition("=") for pair in pairs or ()]
    if not all(field and column for field, _, column in parts):
        raise typer.BadParameter("write FIELD=COLUMN, as in --map input=article", param_hint="--map")
    return {field.strip(): column.strip() for field, _, column in parts}
