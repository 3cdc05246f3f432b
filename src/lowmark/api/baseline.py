"""What a baseline run had, for the gates that are set against one."""

import os
from collections.abc import Collection, Mapping
from typing import Any

from lowmark.api.runs import Measurements, Run, folder_of
from lowmark.api.verify import verify
from lowmark.config.metric_names import scorers_behind
from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import Spec
from lowmark.core.errors import InputError, listed
from lowmark.run.data.case_store import CaseStore
from lowmark.run.engine.answering_models import ANSWERED_BY
from lowmark.run.folder.reading import read_finished
from lowmark.run.folder.run_files import RunFiles, inputs_digest
from lowmark.run.folder.stored_config import current_digests
from lowmark.run.metrics.gates import gated
from lowmark.run.metrics.types import Metric


def baseline_of(
    run: Run | str | os.PathLike[str],
    spec: Spec,
    manifest: Mapping[str, Any],
    cases: CaseStore,
    key_env: str | None,
    allow_code: bool,
) -> tuple[dict[str, Any], list[str]]:
    """The manifest's entry, and notes. A baseline that cannot be compared gives unknown metrics, which fail."""
    gates, folder = [gate for gate in spec.gates if gate.needs_baseline], folder_of(run)
    if not gates:
        raise InputError("no gate uses the baseline", "Add a gate with max_drop, max_rise or min_retained.")
    earlier, verification = read_finished(folder), verify(folder, key_env=key_env, allow_code=allow_code)
    fault = f"the baseline cannot be relied on: {verification}" if verification.exit_code else None
    if not fault and current_digests(earlier)["config"] != manifest["digests"]["config"]:
        fault = "the baseline was scored by another config or judge"
    if not fault and (stored := RunFiles(folder)).posed != inputs_digest(cases):
        fault = "the baseline is of other cases"
    measured = (
        None
        if fault
        else Measurements(
            stored.summarised([g.by for g in gates if g.by], stored.spec.model_copy(update={"gates": []}))
        )
    )
    metrics: dict[str, dict[str, Any]] = {}
    for gate in gates:
        opaque = scorers_behind(spec, gate.metric) & {*earlier["opaque"], *manifest["opaque"]}
        if measured is None or opaque:
            why = fault or f"{listed(sorted(opaque))} has no source, so the baseline's rules may be others"
            each = {"*": Metric(None, 0, reason=why)}
        else:
            each = gated(gate, measured.metrics, measured.slices)
            each = {
                k: m if m.value is not None else Metric(None, 0, reason=f"in the baseline {m.reason}")
                for k, m in each.items()
            }
        metrics.setdefault(gate.metric, {}).update({where: metric.json() for where, metric in each.items()})
    entry = {"digests": earlier["digests"], "metrics": metrics}
    entry |= {} if fault else {"answered_by": stored.summary.get(ANSWERED_BY, {})}
    return entry, [f"Baseline: {limit}" for limit in verification.limits]


def void_if_answered_otherwise(baseline: dict[str, Any], spec: Spec, answered: Mapping[str, Collection[str]]) -> None:
    """Only a finished run knows which models answered it. Where the baseline's were others, its metrics are unknown."""
    before = baseline.get("answered_by", {})
    changed = {name for name, models in answered.items() if before.get(name) and set(models) != set(before[name])}
    for metric in baseline["metrics"]:
        if metric.startswith(MODEL) and (scorers := changed & scorers_behind(spec, metric)):
            why = f"in the baseline another model answered for {listed(sorted(scorers))}"
            baseline["metrics"][metric] = {"*": Metric(None, 0, reason=why).json()}
