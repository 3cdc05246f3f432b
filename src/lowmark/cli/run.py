"""`lowmark run`"""

from pathlib import Path
from typing import Annotated

import typer

from lowmark.cli.options import (
    AllowCode,
    By,
    Cache,
    Cases,
    Cluster,
    Config,
    Encoding,
    Footer,
    Judge,
    KeyEnv,
    Limit,
    Mapping,
    NoJudge,
    Raters,
    mapped,
    option,
)
from lowmark.cli.streams import AsJson, print_json, working


def run(
    config: Config,
    cases: Cases,
    out: Annotated[str, typer.Option(metavar="RUN", help="The run folder. {run} is a name of its own.")] = "runs/{run}",
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="Human labels, for the agreements.")] = None,
    judge: Judge = None,
    no_judge: NoJudge = False,
    limit: Limit = None,
    mapping: Mapping = None,
    raters: Raters = None,
    encoding: Encoding = None,
    footer: Footer = None,
    by: By = None,
    cluster: Cluster = None,
    cache: Cache = None,
    predictions: Annotated[Path | None, option("FILE", "Take the outputs from rows of id, output, or a run.")] = None,
    command: Annotated[str | None, option("TEXT", "Run this for each case: a JSON job in, the output out.")] = None,
    function: Annotated[str | None, option("MODULE:NAME", "Call this with each case's job.")] = None,
    model: Annotated[str | None, option("NAME_OR_MODEL", "Have this model write the outputs.")] = None,
    prompt: Annotated[str | None, option("FILE", "The model's Jinja prompt; by default the input alone.")] = None,
    runs: Annotated[int, option("K", "Run the system this many times.")] = 1,
    jobs: Annotated[int | None, option("N", "Cases that the system works on at once.")] = None,
    timeout: Annotated[float | None, option("SECONDS", "For one case of the command; by default 600.")] = None,
    show: Annotated[list[str] | None, option("COLUMN", "Add this column to the system's job. Repeatable.")] = None,
    pass_env: Annotated[
        list[str] | None, option("NAME", "Let the command or the workers have this key. Repeatable.")
    ] = None,
    name: Annotated[str | None, option("TEXT", "The system's name, for tables.")] = None,
    cutoff: Annotated[str | None, option("DATE", "The end of the system's training data.")] = None,
    baseline: Annotated[Path | None, option("RUN", "The run that max_drop and its like are set against.")] = None,
    junit: Annotated[Path | None, option("FILE", "Write the gates as JUnit XML.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the calls, cost and a prompt; send nothing.")
    ] = False,
    offline: Annotated[bool, typer.Option("--offline", help="Use the cache alone.")] = False,
    max_calls: Annotated[int | None, option("N", "Stop rather than send more requests.")] = None,
    max_cost: Annotated[float | None, option("DOLLARS", "Stop rather than spend more.")] = None,
    workers: Annotated[int | None, option("N", "Run the checks in N processes.")] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Run the checks on this dask cluster.")] = None,
    key_env: KeyEnv = None,
    allow_code: AllowCode = False,
    as_json: AsJson = False,
) -> None:
    """Score cases and write a run folder."""
    from lowmark.api.evaluate import evaluate
    from lowmark.cli.terminal import print_dry_run, print_run, progress_bar

    fields = mapped(mapping)
    if dry_run:
        from lowmark.api import dry_run as api

        if command or function or model:
            raise typer.BadParameter("it needs the outputs, so give --predictions", param_hint="--dry-run")
        with working(), progress_bar() as progress:
            plan = api.dry_run(
                config,
                cases,
                predictions=predictions,
                judge=judge,
                no_judge=no_judge,
                limit=limit,
                map=fields,
                encoding=encoding,
                footer=footer,
                cache=cache,
                progress=progress,
            )
        (print_json if as_json else print_dry_run)(plan)
        return
    with working(), progress_bar() as progress:
        finished = evaluate(
            config,
            cases,
            out=out,
            labels=labels,
            raters=raters or (),
            judge=judge,
            no_judge=no_judge,
            limit=limit,
            map=fields,
            encoding=encoding,
            footer=footer,
            by=by or (),
            cluster=cluster,
            cache=cache,
            progress=progress,
            predictions=predictions,
            function=function,
            command=command,
            model=model,
            prompt=prompt,
            timeout=timeout,
            jobs=jobs,
            runs=runs,
            show=show or (),
            pass_env=pass_env or (),
            name=name,
            cutoff=cutoff,
            baseline=baseline,
            key_env=key_env,
            allow_code=allow_code,
            junit=junit,
            offline=offline,
            max_calls=max_calls,
            max_cost=max_cost,
            workers=workers,
            scheduler=scheduler,
        )
    if as_json:
        print_json(finished.summary | {"run": str(finished.path)})
    else:
        print_run(finished)
    raise typer.Exit(finished.exit_code)
