"""`lowmark probe`"""

from typing import Annotated

import typer

from lowmark.cli.options import (
    Cache,
    Cases,
    Cluster,
    Config,
    Encoding,
    Footer,
    Html,
    Judge,
    Limit,
    Mapping,
    mapped,
    option,
)
from lowmark.cli.streams import AsJson, print_json, working


def probe(
    config: Config,
    cases: Cases,
    only: Annotated[list[str] | None, option("PROBE", "Make only this probe, beside repeat. Repeatable.")] = None,
    scorer: Annotated[list[str] | None, option("ID", "Probe only this scorer. Repeatable.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if any probe finds a bias.")] = False,
    out: Annotated[str | None, option("DIR", "Keep the study, and a run for each change, here.")] = None,
    judge: Judge = None,
    limit: Limit = None,
    mapping: Mapping = None,
    encoding: Encoding = None,
    footer: Footer = None,
    cluster: Cluster = None,
    cache: Cache = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Test each judge for bias: repeat, position, padding, formatting, level_order, authorship and injection."""
    from lowmark.api import probe as api
    from lowmark.cli.terminal import print_probe, progress_bar

    fields = mapped(mapping)
    with working(), progress_bar() as progress:
        found = api.probe(
            config,
            cases,
            only=only or (),
            scorer=scorer or (),
            strict=strict,
            judge=judge,
            limit=limit,
            map=fields,
            encoding=encoding,
            footer=footer,
            cluster=cluster,
            cache=cache,
            out=out,
            html=html,
            progress=progress,
        )
    if as_json:
        print_json(found.summary)
    else:
        print_probe(found)
    raise typer.Exit(found.exit_code)
