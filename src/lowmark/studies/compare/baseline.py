"""What an output that ignores its case would score. A system that is no better has shown nothing."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from lowmark.checks.registry import CHECKS, find_check
from lowmark.config.loading import load_stored_config
from lowmark.config.metric_specs import MODEL
from lowmark.config.scorers import bind
from lowmark.core.case import OF_THE_SYSTEM
from lowmark.core.errors import ConfigError
from lowmark.run.data.case_store import CaseStore
from lowmark.run.engine.runner import LiveAnswers, score_cases
from lowmark.run.metrics.columns import ResultColumns
from lowmark.run.metrics.series import series_of
from lowmark.run.metrics.slices import Scopes
from lowmark.run.result import RULES
from lowmark.studies.compare.aligned import Shared


def constant_baseline(shared: Shared, metrics: Sequence[str]) -> dict[str, Any] | None:
    """Where a built-in check offers one. It runs no judge and none of the user's code, so it may not be to be had."""
    run = shared.runs[0]
    built_in = [find_check(each.uses, ()) for each in run.spec.scorers if each.uses and CHECKS.is_built_in(each.uses)]
    output = next((check.baseline for check in built_in if check.baseline), None)
    has_own_code = any(each.own_code and not CHECKS.is_built_in(each.uses) for each in run.spec.scorers)
    if not output or has_own_code or run.manifest["rules"] != RULES:
        return None
    try:
        config = load_stored_config(run.manifest["config"], bind, run_code=False)
    except ConfigError:
        return None
    if any(each.digest != run.digests["scorers"][each.entry.id] for each in config.scorers if not each.entry.is_model):
        return None
    rows = ({key: value for key, value in case.items() if key not in OF_THE_SYSTEM} for case in run.first_run())
    tally = ResultColumns(run.spec)
    with tempfile.TemporaryFile() as file:
        cases = CaseStore(file, (row | {"output": output} for row in rows), run.images)
        with closing(score_cases(config, cases, False, LiveAnswers(False, config, False, run.images))) as results:
            for finished in results:
                tally.add(finished.result)
        scope = Scopes(cases, len(cases), (), shared.cluster).whole
    own = (name for name in metrics if name in shared.summaries and not name.startswith(MODEL))
    figures = {name: series_of(shared.summaries[name], tally).metric(scope).json() for name in own}
    return {"output": " ".join(output.split()), "metrics": figures}
