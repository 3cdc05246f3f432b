"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CONFIG_HELP = "A name in evaluator_configs/ or the built-in library, or a path."

Config = Annotated[str, typer.Argument(metavar="CONFIG", help=CONFIG_HELP)]
Cases = Annotated[Path, typer.Argument(metavar="CASES", help="A JSONL, JSON, CSV, TSV or XLSX file.")]
Judge = Annotated[
    str | None, typer.Option(metavar="NAME_OR_MODEL", help="A judge or a litellm model, in place of the config's.")
]
NoJudge = Annotated[bool, typer.Option("--no-judge", help="Run the deterministic scorers alone.")]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Score only the first N cases.")]
Mapping = Annotated[
    list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Read a field from a column. Repeatable.")
]
LabelMapping = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="ROLE=COLUMN", help="The labels' column for id, rater or level. Repeatable."),
]
Raters = Annotated[str | None, typer.Option(metavar="A,B", help="The columns of the labels that are each a rater's.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Of a CSV file that is not Unicode.")]
Footer = Annotated[str | None, typer.Option(metavar="skip|keep", help="What to do with rows that look like totals.")]
Cache = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for replies; or LOWMARK_CACHE.")]
By = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Slice every metric by this column. Repeatable.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Cases that share this column are resampled together in intervals.")
]


Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result as a page too.")]
Port = Annotated[int, typer.Option(metavar="N", help="The port on 127.0.0.1; by default a free one.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
KeyEnv = Annotated[
    str | None, typer.Option(metavar="NAME", help="The variable that holds the HMAC key for signatures.")
]
AllowCode = Annotated[
    bool, typer.Option("--allow-code", help="To verify a run, run the checks of its own that it names.")
]


def option(metavar: str, help: str) -> typer.models.OptionInfo:
    """typer takes a metavar that is the option's own name in capitals for its flag, so choose another."""
    found: typer.models.OptionInfo = typer.Option(metavar=metavar, help=help)
    return found


def mapped(pairs: list[str] | None) -> dict[str, str]:
    parts = [pair.partition("=") for pair in pairs or ()]
    if not all(field and column for field, _, column in parts):
        raise typer.BadParameter("write FIELD=COLUMN, as in --map input=article", param_hint="--map")
    return {field.strip(): column.strip() for field, _, column in parts}
