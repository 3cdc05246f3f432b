"""A case's row in `results.jsonl`."""

from collections.abc import Mapping
from typing import Any

from lowmark.config.metric_specs import MODEL
from lowmark.core.combiner import Mark, Policy, Veto, combine
from lowmark.core.outcome import NEEDS_REVIEW, SKIPPED, Outcome, Unscored, doubt_json, is_failure, outcome_json

RULES = 1
"""The version of the rules that turn replies and outcomes into marks. Raise it with any change that moves one."""


class Result(dict[str, Any]):
    """One case's result: the row that `results.jsonl` holds, with its main keys as attributes too.

    A `model_` attribute is None where no model scorer ran.
    """

    @property
    def id(self) -> str:
        return str(self["id"])

    @property
    def scores(self) -> dict[str, dict[str, Any]]:
        return dict(self["scores"])

    @property
    def overall(self) -> float | None:
        return self.get("overall")

    @property
    def verdict(self) -> str | None:
        return self.get("verdict")

    @property
    def vetoes(self) -> list[dict[str, Any]]:
        return list(self["vetoes"])

    @property
    def doubts(self) -> list[dict[str, Any]]:
        return list(self.get("doubts", ()))

    @property
    def model_overall(self) -> float | None:
        return self.get("model/overall")

    @property
    def model_verdict(self) -> str | None:
        return self.get("model/verdict")

    @property
    def model_vetoes(self) -> list[dict[str, Any]] | None:
        return self.get("model/vetoes")

    @property
    def model_doubts(self) -> list[dict[str, Any]] | None:
        """Those that are still open once the judges have answered."""
        return list(self.get("model/doubts", ())) if "model/vetoes" in self else None


def result_of(name: str, repeat: int, policy: Policy, outcomes: Mapping[str, Outcome], failure: Veto | None) -> Result:
    """`outcomes` holds the model scorers' only if they ran, and only then has the result any `model/` name."""
    roles = [role for role in policy.roles if role.scorer in outcomes]
    scores = {
        role.scorer: {"kind": "model" if role.is_model else "deterministic", **outcome_json(outcomes[role.scorer])}
        for role in roles
    }
    result = Result(id=name, repeat=repeat, scores=scores)
    mark = combine(policy, outcomes, judged=False, failure=failure)
    result.update(_mark_json(mark, list(mark.dimensions), ""))
    if any(role.is_model for role in roles):
        mark = combine(policy, outcomes, judged=True, failure=failure)
        result.update(_mark_json(mark, [dimension.name for dimension in policy.dimensions if dimension.judge], MODEL))
    return result


def failures(result: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """What failed for this case, as a scorer or a score, the reason and the detail."""
    failed = [
        (name, entry["unscored"], entry["detail"])
        for name, entry in result["scores"].items()
        if "unscored" in entry and _went_wrong(entry["unscored"])
    ]
    # A measure that a dimension needs can be unknown although its scorer gave a value.
    reasons = {**result.get("model/reasons", {}), **result.get("reasons", {})}
    return failed or [
        (f"score/{name}", why, "") for name, why in reasons.items() if name != "overall" and _went_wrong(why)
    ]


def _went_wrong(reason: str) -> bool:
    return is_failure(reason) and reason not in (SKIPPED, NEEDS_REVIEW)


def open_doubts(result: Mapping[str, Any]) -> list[dict[str, Any]]:
    return list(result.get("model/doubts", result.get("doubts", ())))


def faults_of(result: Mapping[str, Any]) -> list[str]:
    """Why a case is not a clean pass, in words. Empty if it is one."""
    faults = [_with_findings(veto, result) for veto in result.get("model/vetoes", result["vetoes"])]
    faults += [f"{name} is unscored ({why}){f': {detail}' if detail else ''}" for name, why, detail in failures(result)]
    faults += [f"{doubt['scorer']} needs review: {doubt['message']}" for doubt in open_doubts(result)]
    prefix = MODEL if "model/verdict" in result else ""
    if not faults and (verdict := result.get(f"{prefix}verdict", "PASS")) != "PASS":
        overall = result[f"{prefix}overall"]
        faults.append(f"{prefix}verdict is {verdict}" + ("" if overall is None else f" at {overall:.4g}"))
    return faults


def _with_findings(veto: Mapping[str, Any], result: Mapping[str, Any]) -> str:
    if veto["code"] != "veto_below":
        return str(veto["message"])
    entry = result["scores"][veto["scorer"]]
    why = [finding["message"] for finding in entry.get("findings", ())[:3]] or [entry.get("reasoning", "")]
    return " ".join([f"{veto['message']}.", *why]).strip()


def _mark_json(mark: Mark, dimensions: list[str], prefix: str) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "vetoes": [{"scorer": v.scorer, "code": v.code, "message": v.message} for v in mark.vetoes],
        "doubts": [{"scorer": scorer, **doubt_json(doubt)} for scorer, doubt in mark.doubts],
    }
    scores = {name: mark.dimensions[name] for name in dimensions}
    if scores:
        entry["dimensions"] = {name: None if isinstance(score, Unscored) else score for name, score in scores.items()}
    if mark.overall is not None:
        scores["overall"] = mark.overall
        entry |= {"overall": None if isinstance(mark.overall, Unscored) else mark.overall, "verdict": mark.verdict}
    reasons = {name: score.reason for name, score in scores.items() if isinstance(score, Unscored)}
    if mark.doubts and mark.verdict == "UNKNOWN":
        reasons.setdefault("overall", NEEDS_REVIEW)
    if reasons:
        entry["reasons"] = reasons
    return {prefix + key: value for key, value in entry.items()}
