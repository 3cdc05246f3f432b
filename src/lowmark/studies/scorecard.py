"""What may be shared of a run. It is built from a list of what is allowed, and nothing is copied in wholesale."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

from lowmark.config.metric_names import CANARY, metric_names, system_names
from lowmark.config.schema import ScorerEntry
from lowmark.core.case import CONTENT, FIELDS
from lowmark.core.text import fold
from lowmark.run.folder.run_files import RunFiles
from lowmark.run.metrics.contamination import contamination_notes
from lowmark.run.metrics.summary import exit_code
from lowmark.run.metrics.types import Metric, Metrics

FORMAT = "lowmark.scorecard/1"
WITHHELD = "[withheld: it holds text of the cases]"
_PATH = re.compile(
    r"""(?:file://|(?<![\w:/.<}\])-])(?:~|\.\.?|\b[A-Za-z]:|\\)?)[/\\](?:[^\s/\\"'<>|]+[/\\]+)+[^\s"'<>|]*|(?<!\S)~/\S+"""
)
_LEAST_QUOTED = 20
_PASSAGE_WORDS = 7
_WORDED_SETTINGS = ("reasoning_effort", "effort", "verbosity", "type", "stop", "service_tier", "thinking_level")


def scorecard(run: RunFiles, limits: Mapping[str, str]) -> dict[str, Any]:
    """`limits` are the scorers that verification did not run. A run that failed a gate gives only that."""
    manifest, summary = run.manifest, run.summary
    if not run.has_current_statistics:
        summary = (
            summary | run.summarised(list(summary["slices"])) | {key: summary[key] for key in summary if "/" in key}
        )
    gates = _gates(summary["gates"])
    card: dict[str, Any] = {
        "format": FORMAT,
        "status": "passed" if all(gate["passed"] for gate in gates) else "failed",
        "config": manifest["name"],
        "date": manifest["started"][:10],
        "lowmark": manifest["lowmark"],
        "rules": manifest["rules"],
        "digests": {key: manifest["digests"][key] for key in ("config", "scorers", "cases", "labels")},
        "gates": gates,
    }
    if card["status"] == "passed":
        # The names of a family of metrics come from the cases or the raters, and so do those of slices.
        allowed = {*metric_names(run.spec), *system_names(run.spec)}
        metrics = Metrics.from_json(summary["metrics"])
        system, validation = manifest["system"], summary.get("model/validation", {})
        card |= {
            "cases": len(run.index),
            "unscored": summary["unscored"]["cases"],
            "complete": not exit_code(summary),
            "cautions": contamination_notes(metrics.get(CANARY), system.get("cutoff"), run.spec.declared.released),
            "suite": run.spec.declared.model_dump(exclude={"canary"}),
            "system": {
                key: system[key]
                for key in ("source", "name", "model", "params", "prompt", "runs", "cutoff")
                if key in system
            },
            "metrics": {n: _figure(m) for n, m in metrics.items() if n in allowed or re.match("(model/)?repeats/", n)},
            "scorers": [
                _scorer(scorer, validation.get(scorer.id, {}).get("status"), scorer.id not in limits)
                for scorer in run.spec.scorers
                if manifest["judges"] or not scorer.is_model
            ],
            "combine": run.spec.combine.model_dump(exclude_none=True) if run.spec.combine else None,
        }
    quoting = _quoting(run, card)
    shared: dict[str, Any] = _shared(card, quoting)
    return shared


def _gates(results: list[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A gate's slices are counted, and not named."""
    gates: dict[tuple[str, str, bool], dict[str, Any]] = {}
    for each in results:
        entry = {"metric": each["metric"], "rule": each["rule"], "passed": True, "value": each["value"]}
        gate = gates.setdefault((each["metric"], each["rule"], bool(each["slice"])), entry)
        gate["passed"] &= each["passed"]
        if each["slice"]:
            failed = gate.get("slices_failed", 0) + (not each["passed"])
            gate |= {"value": None, "slices": gate.get("slices", 0) + 1, "slices_failed": failed}
    return list(gates.values())


def _figure(metric: Metric) -> dict[str, Any]:
    """A check words its own reasons, so only their counts are shared."""
    lost = {"failed": metric.failed, "by_design": sum(metric.excluded.values()) - metric.failed}
    return Metric(
        metric.value, metric.n, metric.ci, {k: n for k, n in lost.items() if n}, None, metric.undecided
    ).json()


def _scorer(scorer: ScorerEntry, validation: str | None, rescored: bool) -> dict[str, Any]:
    """A check's options may list identifiers or answers, so its digest stands for them."""
    described: dict[str, Any] = {
        "id": scorer.id,
        "kind": scorer.kind,
        "version": scorer.version,
        "veto_below": scorer.veto_below,
    }
    if not scorer.rubric:
        return described | {
            "check": str(scorer.uses).rpartition(":")[2],
            "rescored": rescored,
            "validation": validation,
        }
    prompts = [prompt.template for prompt in (*(scorer.prompts or ()), *(j.prompt for j in scorer.judges)) if prompt]
    return described | {
        "judges": [{"model": judge.model, "params": judge.params} for judge in scorer.every_judge],
        "rubric": scorer.rubric.model_dump(exclude={"examples", "recorded"}, exclude_defaults=True)
        | {"kind": scorer.rubric.kind},
        "examples": scorer.rubric.example_count,
        "prompts": list(dict.fromkeys(prompts)),
        **scorer.model_dump(include={"repeats", "reduce", "evidence", "together", "skip_vetoed"}),
        "validation": validation,
    }


def _model(name: str) -> str:
    """A model's name may end in a folder."""
    provider, _, rest = name.partition("/")
    is_folder = (
        rest.startswith(("/", ".", "~")) or "\\" in rest or (provider == "local" and not rest.startswith("google/"))
    )
    return f"{provider}/{PureWindowsPath(rest).name}" if is_folder else name


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        yield from (text for part in (value.values() if isinstance(value, dict) else value) for text in _texts(part))
    elif isinstance(value, str):
        yield value


def _quoting(run: RunFiles, card: Mapping[str, Any]) -> set[str]:
    """The texts of the card, such as a prompt, into which a case or a passage of one has been pasted."""
    own = {text: fold(text) for text in _texts(card) if len(text) >= _LEAST_QUOTED}
    whole, quoting = "\n".join(own.values()), set()
    passages = {text: _passages(folded) for text, folded in own.items()}
    for case in run.cases():
        for quoted in (fold(text) for text in _texts([case.get(name) for name in (*FIELDS, *CONTENT)])):
            if len(quoted) >= _LEAST_QUOTED and quoted in whole:
                quoting |= {text for text, folded in own.items() if quoted in folded}
            theirs = _passages(quoted)
            quoting |= {text for text, each in passages.items() if not each.isdisjoint(theirs)}
    return quoting


def _passages(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return set(zip(*(words[start:] for start in range(_PASSAGE_WORDS)), strict=False))


def _decoding(params: Any, key: str = "") -> Any:
    """Params may carry headers, addresses and users' names. Those are text, as only a few decoding settings are."""
    if isinstance(params, dict):
        return {name: _decoding(part, name) for name, part in params.items() if not name.endswith("headers")}
    if isinstance(params, list):
        return [_decoding(part, key) for part in params]
    return "[withheld]" if isinstance(params, str) and key not in _WORDED_SETTINGS else params


def _shared(value: Any, quoting: set[str]) -> Any:
    if isinstance(value, dict):
        value = value | ({"params": _decoding(value["params"])} if "params" in value else {})
        return {
            key: _shared(_model(part) if key == "model" and isinstance(part, str) else part, quoting)
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [_shared(part, quoting) for part in value]
    return (WITHHELD if value in quoting else _PATH.sub("[path]", value)) if isinstance(value, str) else value
