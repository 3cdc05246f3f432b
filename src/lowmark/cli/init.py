"""`lowmark init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from lowmark.cli.streams import AsJson, print_json, working


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to start the project.")] = Path(),
    as_json: AsJson = False,
) -> None:
    """Start a project: a config, judges, a rubric, a prompt and examples. No file is overwritten."""
    from lowmark.config.starters import init as start_project

    with working():
        files = start_project(folder)
    if as_json:
        print_json(
            {key: [name for name in files if files[name] is new] for key, new in (("written", True), ("kept", False))}
        )
        return
    for name, written in files.items():
        print(f"{'wrote' if written else 'kept '} {folder / name}")
    print("\nNext:" + ("" if folder == Path() else f"\n  cd {shlex.quote(str(folder))}"))
    print("  lowmark run summaries examples/summaries/cases.jsonl --labels examples/summaries/labels.csv")
    print("That downloads the local judge once (about 1 GB). Add --no-judge for the checks alone.")
