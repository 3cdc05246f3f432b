"""`lowmark check`"""

from typing import Annotated

import typer

from lowmark.cli.options import CONFIG_HELP, JudgeOption
from lowmark.cli.streams import AsJson, inert, print_json, working


def check(
    config: Annotated[str | None, typer.Argument(metavar="CONFIG", help=CONFIG_HELP)] = None,
    judge: JudgeOption = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print the configs' JSON Schema, for editors.")] = False,
    as_json: AsJson = False,
) -> None:
    """Validate a config and list its metrics. No model is called."""
    from lowmark.api.evaluator import load
    from lowmark.config.schema import json_schema

    if schema:
        print_json(json_schema())
        return
    if config is None:
        raise typer.BadParameter("give a config, or --schema")
    with working():
        evaluator = load(config, judge=judge)
    resolved = evaluator.resolved
    if as_json:
        print_json(
            {"name": evaluator.name, "digest": evaluator.digest, "metrics": evaluator.metrics, "config": resolved}
        )
        return
    scorers = [f"  {scorer.id}: {scorer.kind}, {scorer.made_by}" for scorer in evaluator._config.spec.scorers]
    lines = [f"{evaluator.name} is valid. Digest {evaluator.digest}", "", "Scorers", *scorers, "", "Metrics"]
    print(inert("\n".join([*lines, *(f"  {name}" for name in evaluator.metrics)])))
