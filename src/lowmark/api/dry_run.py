"""`dry_run`: what a run would ask of its judges, and what that would cost."""

from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import fields
from typing import Any

from lowmark.api.evaluator import Evaluator, evaluator_of
from lowmark.api.options import DryRunOptions, with_keywords
from lowmark.api.systems import with_predictions
from lowmark.config.document import Named
from lowmark.core.outcome import Unscored
from lowmark.files.table import Table
from lowmark.judging.exchange import Question
from lowmark.judging.llm.budget import most_output, price_of, thinks, tokens_in
from lowmark.judging.llm.settings import Judge
from lowmark.run.data.case_store import temporary_file_in
from lowmark.run.engine.prepare import SystemNeeds, read_inputs
from lowmark.run.engine.runner import LiveAnswers, score_cases
from lowmark.run.metrics.types import total
from lowmark.run.options import InputOptions, ScoringOptions, no_progress

_REPLY_TOKENS, _THINKING_TOKENS = 200, 4000


@with_keywords(DryRunOptions)
def dry_run(config: Named | Evaluator, cases: Table, options: DryRunOptions) -> dict[str, Any]:
    """The `calls`, `cached` replies, `input_tokens`, `output_tokens` and `cost` of a run, and one `prompt`, as JSON.

    It runs the checks, sends nothing and writes no run. Tokens and cost are estimates, and an unknown price is None.
    `cost_with_thinking` is the top of the range, for a model that thinks.
    """
    loaded = evaluator_of(config, options.judge)._config
    asked: dict[str, tuple[Judge, int]] = {}
    prompts: list[Any] = []

    def note(judge: Judge, question: Question, key: str) -> Unscored:
        asked[key] = judge, tokens_in(question)
        prompts.extend([question.messages] * (not prompts))
        return Unscored("dry_run")

    cached: Counter[str] = Counter()
    with ExitStack() as files:
        shared = InputOptions(**{each.name: getattr(options, each.name) for each in fields(ScoringOptions)})
        inputs = read_inputs(
            loaded, cases, temporary_file_in(files), shared, None if options.predictions is None else SystemNeeds()
        )
        if options.predictions is not None:
            inputs, _ = with_predictions(inputs, loaded, options.predictions, options, files)
        answers = LiveAnswers(options.cache, loaded, inputs.judges, inputs.cases.images, on_miss=note)
        with closing(
            score_cases(loaded, inputs.cases, inputs.judges, answers, options.progress or no_progress)
        ) as results:
            for calls in (calls for each in results for judged in each.judged.values() for calls in judged.calls):
                cached.update(replies=len(calls), tokens=sum(c.reply.output_tokens or 0 for c in calls if c.reply))
    usual = round(cached["tokens"] / cached["replies"]) if cached["tokens"] else _REPLY_TOKENS

    judges: list[dict[str, Any]] = []
    for each in {id(judge): judge for judge, _ in asked.values()}.values():
        sizes = [size for judge, size in asked.values() if judge is each]
        tokens = sum(sizes), len(sizes) * (1 if each.is_local else min(usual, most_output(each) or usual))
        cost = price.of(*tokens) if (price := price_of(each)) else None
        longest = min(_THINKING_TOKENS, most_output(each) or _THINKING_TOKENS)
        most = tokens[0], len(sizes) * longest if not cached["tokens"] and thinks(each) else tokens[1]
        judges.append(
            {
                "model": each.model,
                "calls": len(sizes),
                "input_tokens": tokens[0],
                "output_tokens": tokens[1],
                "cost": cost,
                "cost_with_thinking": price and price.of(*most),
            }
        )
    sums = {
        key: total(each[key] for each in judges)
        for key in ("calls", "input_tokens", "output_tokens", "cost", "cost_with_thinking")
    }
    prompt = [dict(message) for message in prompts[0]] if prompts else None
    return {
        "cases": len(inputs.cases),
        "cached": cached["replies"],
        **sums,
        "judges": judges,
        "prompt": prompt,
        "notes": inputs.notes,
    }
