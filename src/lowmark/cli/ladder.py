"""`lowmark ladder`"""

from typing import Annotated

import typer

from lowmark.cli.options import Cache, Cases, Config, Encoding, Footer, Html, Judge, Limit, Mapping, NoJudge, mapped
from lowmark.cli.streams import AsJson, print_json, working


def ladder(
    config: Config,
    cases: Cases,
    rungs: Annotated[str | None, typer.Option(metavar="MODULE:NAME", help="Rungs of your own.")] = None,
    out: Annotated[
        str | None, typer.Option(metavar="RUN", help="Keep the run of all the damaged outputs here.")
    ] = None,
    judge: Judge = None,
    no_judge: NoJudge = False,
    limit: Limit = None,
    mapping: Mapping = None,
    encoding: Encoding = None,
    footer: Footer = None,
    cache: Cache = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Damage good outputs by one error a rung. Exit 1 if a critical rung passes or a control is vetoed."""
    from lowmark.api import ladder as api
    from lowmark.cli.terminal import print_ladder, progress_bar

    fields = mapped(mapping)
    with working(), progress_bar() as progress:
        climb = api.ladder(
            config,
            cases,
            rungs=rungs,
            judge=judge,
            no_judge=no_judge,
            limit=limit,
            map=fields,
            encoding=encoding,
            footer=footer,
            cache=cache,
            out=out,
            html=html,
            progress=progress,
        )
    if as_json:
        print_json(climb.summary)
    else:
        print_ladder(climb.summary)
    raise typer.Exit(climb.exit_code)
