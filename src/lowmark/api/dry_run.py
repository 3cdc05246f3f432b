"""`dry_run`: what a run would ask of its judges, and what that would cost."""

from contextlib import ExitStack, closing
from dataclasses import fields
from typing import Any

from lowmark.api.evaluator import Evaluator, evaluator_of
from lowmark.api.options import DryRunOptions, with_keywords
from lowmark.api.systems import with_predictions
from lowmark.config.document import Named
from lowmark.files.table import Table
from lowmark.run.data.case_store import temporary_file_in
from lowmark.run.engine.cost_estimate import CostEstimate
from lowmark.run.engine.prepare import SystemNeeds, read_inputs
from lowmark.run.engine.runner import LiveAnswers, score_cases
from lowmark.run.options import InputOptions, ScoringOptions, no_progress


@with_keywords(DryRunOptions)
def dry_run(config: Named | Evaluator, cases: Table, options: DryRunOptions) -> dict[str, Any]:
    """The `calls`, `cached` replies, `input_tokens`, `output_tokens` and `cost` of a run, and one `prompt`, as JSON.

    It runs the checks, sends nothing and writes no run. Tokens and cost are estimates, and an unknown price is None.
    `cost_with_thinking` is the top of the range, for a model that thinks.
    """
    loaded = evaluator_of(config, options.judge)._config
    estimate = CostEstimate()
    with ExitStack() as files:
        shared = InputOptions(**{each.name: getattr(options, each.name) for each in fields(ScoringOptions)})
        system = None if options.predictions is None else SystemNeeds()
        inputs = read_inputs(loaded, cases, temporary_file_in(files), shared, system)
        if options.predictions is not None:
            inputs, _ = with_predictions(inputs, loaded, options.predictions, options, files)
        answers = LiveAnswers(options.cache, loaded, inputs.judges, inputs.cases.images, on_miss=estimate.add_miss)
        progress = options.progress or no_progress
        with closing(score_cases(loaded, inputs.cases, inputs.judges, answers, progress)) as results:
            for judged in (judged for finished in results for judged in finished.judged.values()):
                estimate.add_cached(judged)
    if inputs.judges and any(scorer.escalate for scorer in loaded.spec.scorers):
        inputs.notes.append("This is the most that escalation can take: every new case is counted for every judge.")
    return {"cases": len(inputs.cases), **estimate.json(), "prompt": estimate.first_prompt, "notes": inputs.notes}
