"""A scorecard as the evaluation section of a model card."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from lowmark.core.errors import counted
from lowmark.pages.figures import grouped
from lowmark.pages.tables import FigureTable, inert_markdown, markdown
from lowmark.run.metrics.types import Metrics

_VALIDATION = {"recorded": "has a validation record", "labelled": "was compared with this run's labels"}


def model_card(card: Mapping[str, Any]) -> str:
    return "\n".join(_parts(card))


def _parts(card: Mapping[str, Any]) -> Iterator[str]:
    system, suite = card["system"], card["suite"]
    yield "## Evaluation\n"
    yield (
        inert_markdown(
            f"{system.get('name') or system.get('model') or 'The system'} was "
            f"scored on {counted(card['cases'], 'case')} "
            f"({counted(system.get('runs', 1), 'run')}) on {card['date']}, by "
            f"lowmark {card['lowmark']} with the config "
            f"{card['config']}. Scorers' failures left {counted(card['unscored'], 'result')} incomplete. "
            "These are benchmark results, and not a clinical validation."
        )
        + "\n"
    )
    if not card["complete"]:
        yield "**This run is incomplete:** more cases are unscored than its config allows.\n"
    yield from (f"{inert_markdown(caution)}\n" for caution in card["cautions"])
    declared = [
        [key, "not declared" if value is None else str(value).lower() if isinstance(value, bool) else value]
        for key, value in suite.items()
    ]
    yield markdown(FigureTable("Suite, as declared", ["", ""], declared))
    for title, figures in grouped(Metrics.from_json(card["metrics"])).items():
        rows = [[f.name, f.value, f.interval, f.n, f.remark] for f in figures]
        yield markdown(FigureTable(title, ["Metric", "Value", "95% interval", "n", ""], rows))
    if card["gates"]:
        yield markdown(
            FigureTable(
                "Gates, all passed",
                ["Metric", "Rule", "Value"],
                [[g["metric"], g["rule"], g["value"]] for g in card["gates"]],
            )
        )
    yield "### Settings\n"
    if "model" in system:
        yield inert_markdown(f"The system is {system['model']}, with {_params(system.get('params'))}.") + "\n"
        yield _fenced(system["prompt"]["template"]) if "prompt" in system else "Its prompt is the input alone.\n"
    for scorer in card["scorers"]:
        if "check" in scorer:
            trusted = "" if scorer["rescored"] else " Its scores were not derived again."
            yield (
                f"- {inert_markdown(scorer['id'])}: the {scorer['kind']} check "
                f"{inert_markdown(scorer['check'])}.{trusted}\n"
            )
            continue
        judges = "; ".join(f"{judge['model']} with {_params(judge['params'])}" for judge in scorer["judges"])
        validated = _VALIDATION.get(scorer["validation"], "has not been validated against people")
        yield f"- {inert_markdown(scorer['id'])}: judged by {inert_markdown(judges)}. It {validated}.\n"
        yield _fenced(json.dumps(scorer["rubric"], indent=2, ensure_ascii=False))
    for prompt in dict.fromkeys(prompt for scorer in card["scorers"] for prompt in scorer.get("prompts", ())):
        users = ", ".join(scorer["id"] for scorer in card["scorers"] if prompt in scorer.get("prompts", ()))
        yield f"The prompt of {inert_markdown(users)}:\n\n{_fenced(prompt)}"
    digests = [[name, card["digests"][name]] for name in ("config", "cases")]
    signed = [["scorecard HMAC", card["signature"]["hmac"] if card["signature"] else "not signed"]]
    yield markdown(FigureTable(f"Digests, under scoring rules {card['rules']}", ["Of", "SHA-256"], digests + signed))


def _params(params: Mapping[str, Any] | None) -> str:
    return json.dumps(params) if params else "the provider's default decoding"


def _fenced(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+", text)), 3)
    return f"{fence}text\n{text.strip()}\n{fence}\n"
