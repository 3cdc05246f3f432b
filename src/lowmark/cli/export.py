"""`lowmark export`"""

from pathlib import Path
from typing import Annotated

import typer

from lowmark.cli.options import AllowCode, KeyEnv, RunArgument, option
from lowmark.cli.streams import AsJson, inert, print_json, working


def export(
    run: RunArgument,
    out: Annotated[Path | None, option("DIR", "Where to write; by default studies/export in the run.")] = None,
    key_env: KeyEnv = None,
    allow_code: AllowCode = False,
    as_json: AsJson = False,
) -> None:
    """Write a scorecard and a model-card section, without case text. Exit 1, with no card, if a gate failed."""
    from lowmark.api import export as api

    with working():
        exported = api.export(run, out=out, key_env=key_env, allow_code=allow_code)
    if as_json:
        print_json(exported.summary)
    else:
        lines = [f"FAILED {gate['metric']} {gate['rule']}" for gate in exported.summary["gates"] if not gate["passed"]]
        lines += [f"wrote {file}" for file in exported.files]
        print(inert("\n".join(lines if key_env else [*lines, "It is not signed. To sign it, add --key-env NAME."])))
    raise typer.Exit(exported.exit_code)
