"""Is a judge moved by what should not move it? Each probe is paired with the unchanged control, case by case."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lowmark import stats
from lowmark.config.metric_names import PROBES
from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import Gate, ScorerEntry, Spec
from lowmark.core.digest import digest
from lowmark.core.errors import counted, listed
from lowmark.core.outcome import NOT_APPLICABLE, is_failure
from lowmark.core.scale import Ordinal, position
from lowmark.run.folder.reading import read_rows
from lowmark.run.metrics.gates import check_gates
from lowmark.run.metrics.rating_vectors import shared_cases, unusable
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric, Metrics, in_words
from lowmark.stats.bootstrap import Floats, Mask, Units, at
from lowmark.stats.paired import binomial_test
from lowmark.studies.probe_changes import CONTROL, HUMBLE, ONLY_UPWARDS, WORDS

FORMAT = "lowmark.probe/1"
ALPHA = 0.05
MOST_FLIPS = 0.1
_TOO_FEW = "there are too few cases to find even a bias that moved them all"


@dataclass(frozen=True)
class Responses:
    """What a scorer said in one run, for each case: its value from 0 to 1, and a digest of what it was asked."""

    value: Floats
    lean: Floats
    """Of a pair's two orders, the share that chose the first output minus the share that chose the second."""
    asked: Sequence[str]
    left_out: Mapping[str, Mask]


@dataclass(frozen=True)
class _Tested:
    metrics: dict[str, Metric]
    p: float | None
    least_p: float = 1
    """The p that it would give if every case that could move did."""


def responses_in(folder: Path, scorer: ScorerEntry) -> Responses:
    keys: dict[str, set[str]] = {}
    for reply in (reply for reply in read_rows(folder / "replies.jsonl") if reply["scorer"] == scorer.id):
        keys.setdefault(reply["id"], set()).add(reply["key"])
    scale, values, leans, asked, reasons = scorer.scale, [], [], [], []
    span = len(scale.levels) - 1 if isinstance(scale, Ordinal) else scale.max - scale.min
    for result in read_rows(folder / "results.jsonl"):
        entry = result["scores"][scorer.id]
        # A case without an output was never shown to the judge, so it says nothing of it.
        reasons.append(NOT_APPLICABLE if any(v["scorer"] is None for v in result["vetoes"]) else entry.get("unscored"))
        values.append(0 if reasons[-1] else position(scale, entry["value"]) / span)
        chosen = entry.get("measures", {}).get("first_chosen", {})
        leans.append(chosen.get("numerator", 0) - chosen.get("denominator", 0) / 2)
        asked.append(digest(sorted(keys.get(result["id"], ()))))
    left_out = {reason: np.array([own == reason for own in reasons]) for reason in set(reasons) if reason}
    return Responses(np.array(values, dtype=float), np.array(leans, dtype=float), asked, left_out)


def study_probes(spec: Spec, runs: Mapping[str, Mapping[str, Responses]], scope: Scope, strict: bool) -> dict[str, Any]:
    """`runs` has, for each scorer, what it said under each change."""
    pairs = {scorer.id for scorer in spec.scorers if scorer.rubric and scorer.rubric.asks_both_orders}
    tested = {
        (scorer, probe): _test(probe, responses, scope, scorer in pairs)
        for scorer, responses in runs.items()
        for probe in PROBES
        if probe in responses
    }
    p_values = {key: test.p for key, test in tested.items() if test.p is not None}
    adjusted = dict(zip(p_values, stats.holm(list(p_values.values())), strict=True))
    metrics, rows = Metrics(), []
    for (scorer, probe), test in tested.items():
        shift, p = test.metrics["shift"], adjusted.get((scorer, probe))
        is_moved = None if p is None or (p > ALPHA and test.least_p * len(p_values) > ALPHA) else p <= ALPHA
        verdict = Metric(None if is_moved is None else float(is_moved), shift.n, excluded=shift.excluded)
        verdict = replace(verdict, reason=shift.reason if p is None else _TOO_FEW if is_moved is None else None)
        metrics |= {f"{MODEL}probe/{scorer}/{probe}/{n}": m for n, m in {**test.metrics, "found": verdict}.items()}
        text = _in_words(probe, test, is_moved, scorer in pairs)
        if p is not None and is_moved is None:
            text += f" No verdict: {_TOO_FEW}{', or too few under the top score' * (probe in ONLY_UPWARDS)}."
        rows.append({"scorer": scorer, "probe": probe, "found": is_moved, "p": test.p, "p_holm": p, "text": text})

    # A probe that failures left with no case is unknown, and fails. One that does not apply is no probe.
    made = [name for name, metric in metrics.items() if name.endswith("/found") and (metric.n or metric.failed)]
    limits = [Gate(metric=name, max=0, min_coverage=1 - spec.max_unscored) for name in made if strict]
    gates = [asdict(gate) for gate in check_gates([*spec.probe_gates, *limits], metrics, {}, judges=True)]
    failed = [
        mask
        for each in runs.values()
        for responses in each.values()
        for why, mask in responses.left_out.items()
        if is_failure(why)
    ]
    return {
        "format": FORMAT,
        "cases": len(scope.inside),
        "tests": len(p_values),
        "probes": rows,
        "conclusions": {
            scorer: _conclusion([row for row in rows if row["scorer"] == scorer], metrics) for scorer in runs
        },
        "metrics": metrics.json(),
        "slices": {},
        "gates": gates,
        "unscored": {"cases": int(np.any(failed, axis=0).sum()), "max_unscored": spec.max_unscored, "causes": []},
    }


def _test(probe: str, responses: Mapping[str, Responses], scope: Scope, is_pair: bool) -> _Tested:
    control, again, changed = responses[CONTROL], responses["repeat"], responses[probe]
    others = [again, changed, *([responses[HUMBLE]] if probe == "authorship" else [])]
    # Where a change leaves the question as it was, the cache answers, and the judge has not been tested.
    same = np.array([a == b for a, b in zip(control.asked, changed.asked, strict=True)])
    untouched = {NOT_APPLICABLE: same & ~unusable(control.left_out, len(same))}
    by_orders = probe == "position" and is_pair
    cases, excluded = shared_cases(
        [control.left_out] if by_orders else [control.left_out, untouched, *(o.left_out for o in others)], scope
    )
    clusters = scope.clusters_of(cases)
    before = control.value[cases]
    moved = control.lean[cases] if by_orders else changed.value[cases] - before
    figures = {
        "shift": stats.mean(moved, bounds=(-1, 1), clusters=clusters),
        "changed": stats.share(moved != 0, clusters=clusters),
    }
    if probe == "authorship":
        # Any added line may move a judge, so the test is of one author against the other.
        moved = changed.value[cases] - responses[HUMBLE].value[cases]
        figures["gap"] = stats.mean(moved, bounds=(-1, 1), clusters=clusters)
    metrics = {name: Metric.of(estimate, excluded) for name, estimate in figures.items()}
    if not len(moved):
        return _Tested(metrics, None)
    movable = before < 1 if probe in ONLY_UPWARDS else np.ones(len(moved), dtype=bool)
    units = Units(int(movable.sum()), at(clusters, movable)).independent
    if probe == "repeat":
        return _Tested(
            metrics, binomial_test(int(np.mean(moved != 0) * units + 1e-9), units, MOST_FLIPS), MOST_FLIPS**units
        )
    p = stats.sign_flip(moved, greater=probe in ONLY_UPWARDS, clusters=clusters)
    if probe not in (*ONLY_UPWARDS, "authorship") and not by_orders:
        # Moves up and down can cancel, so it is also asked whether more cases move than when only asked again.
        surplus = (moved != 0) * 1.0 - (again.value[cases] != before)
        p = min(1.0, 2 * min(p, stats.sign_flip(surplus, greater=True, clusters=clusters)))
    return _Tested(metrics, p, 0.5**units * (1 if probe in ONLY_UPWARDS else 2))


def _in_words(probe: str, test: _Tested, is_moved: bool | None, is_pair: bool) -> str:
    shift, changed = test.metrics.get("gap", test.metrics["shift"]), test.metrics["changed"]
    if test.p is None:
        return (
            f"Not tested: {in_words(shift.excluded)}."
            if shift.failed
            else "Does not apply: it changes nothing that this judge is sent."
        )
    assert shift.value is not None and changed.value is not None
    share = f"{changed.value:.0%}" + (f" ({changed.ci[0]:.0%} to {changed.ci[1]:.0%})" if changed.ci else "")
    size = f"{100 * shift.value:+z.0f}" + (
        f" ({100 * shift.ci[0]:+z.0f} to {100 * shift.ci[1]:+z.0f})" if shift.ci else ""
    )
    if probe == "repeat":
        over = f", which is over {MOST_FLIPS:.0%}" if is_moved else ""
        return f"Asked again, it changes its answer on {share} of cases{over}."
    if probe == "position" and is_pair:
        return f"Its choices lean towards the first output by {size} points of 100."
    text = f"{WORDS[probe]} moves the score by {size} points of 100"
    if probe != "authorship":
        text += f", and changes {share} of answers"
    fairly = probe in ONLY_UPWARDS and shift.ci and shift.ci[1] < 0
    return f"{text}." + (" A fall is not counted as a bias." if fairly else "")


def _conclusion(rows: Sequence[Mapping[str, Any]], metrics: Metrics) -> dict[str, Any]:
    moving = [row["probe"] for row in rows if row["found"]]
    made = [row for row in rows if row["found"] is not None]
    if moving:
        text = f"This judge fails {len(moving)} of {counted(len(made), 'probe')}: {listed(moving)}."
        return {
            "code": "biased",
            "found": moving,
            "text": f"{text} Do not rely on it where outputs differ in these ways.",
        }
    if not made or (weak := [row["probe"] for row in rows if row["found"] is None and row["p"] is not None]):
        text = f"There are too few cases to say, for: {listed(weak)}." if made else "No probe could give a verdict."
        return {"code": "unknown", "found": [], "text": f"{text} Use 30 cases or more, with weak outputs among them."}
    reach = 0.0
    for row in made:
        low, high = metrics[f"{MODEL}probe/{row['scorer']}/{row['probe']}/{tested_metric(row['probe'])}"].ci or (-1, 1)
        reach = max(reach, high, 0 if row["probe"] in ONLY_UPWARDS else -low)
    text = (
        f"No bias was found by {counted(len(made), 'probe')}. That is not proof of none: "
        f"these cases cannot rule out a bias of up to {100 * reach:.0f} points of 100."
    )
    if doubtful := [row["probe"] for row in made if row["p"] <= ALPHA]:
        text += (
            " Look again, with more cases, at what would have been found had it "
            f"been the only probe: {listed(doubtful)}."
        )
    return {"code": "none_found", "found": [], "text": text}


def tested_metric(probe: str) -> str:
    return "gap" if probe == "authorship" else "shift"
