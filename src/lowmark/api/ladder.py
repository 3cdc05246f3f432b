"""`ladder`: inject known errors into good outputs, and check that the evaluator catches them."""

import tempfile
from typing import Any

from lowmark.api.evaluate import evaluate
from lowmark.api.evaluator import Evaluator, load
from lowmark.api.options import LadderOptions, with_keywords
from lowmark.checks import vetoes
from lowmark.checks.registry import ALL_CASES
from lowmark.config.document import Named
from lowmark.config.loading import Config
from lowmark.config.scorers import ByCheck
from lowmark.core.errors import InputError
from lowmark.core.ladder import Ladder, Rung
from lowmark.files.table import Table
from lowmark.pages.studies import ladder_page
from lowmark.plugins.registry import find_named
from lowmark.run.engine.prepare import read_bare_cases
from lowmark.run.folder.output_paths import PAGE, checked_output
from lowmark.run.metrics.types import Metrics
from lowmark.studies.ladder import UNCHANGED, climbed, joined, only_for, study_ladder


class Climb:
    """What `ladder` returns. `summary` is all of it as JSON."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary, self.metrics = summary, Metrics.from_json(summary["metrics"])

    @property
    def exit_code(self) -> int:
        """1 if a critical rung was not vetoed, a control was or lost points, or a case could not be scored."""
        return 0 if self.summary["passed"] else 1


@with_keywords(LadderOptions)
def ladder(config: Named | Evaluator, cases: Table, options: LadderOptions) -> Climb:
    """Inject each rung's known error into each case's good output, and score the results.

    `rungs` may be a list of `Rung`, a `Ladder`, or the `module:name` of either.
    """
    page = checked_output(options.html, PAGE, config, cases)
    evaluator = config if isinstance(config, Evaluator) else load(config, judge=options.judge)
    chosen = _chosen(options.rungs, evaluator._config)
    with tempfile.TemporaryFile() as spool:
        good = read_bare_cases(evaluator._config, cases, spool, options)
        # The cases are mapped already, so each field is now read from its own name.
        itself = {field: field for field in evaluator._config.spec.fields}
        checks = [s.method.check for s in evaluator._config.scorers if isinstance(s.method, ByCheck)]
        grouping = [check.group_by for check in checks if check.group_by and check.group_by != ALL_CASES]
        run = evaluate(
            evaluator,
            climbed(map(good.images.inlined, good), chosen, grouping),
            map=itself,
            no_judge=options.no_judge,
            cache=options.cache,
            out=options.out,
            progress=options.progress,
        )
    summary = study_ladder(run.results(), chosen, evaluator._config.spec, evaluator.name)
    page.write(lambda: ladder_page(summary))
    return Climb(summary)


def _own(config: Config) -> list[Ladder]:
    """The graders' ladders and the vetoes' as one; or else those of the other checks, of which the first is used."""
    ladders = [
        (only_for(ladder, scorer.entry), scorer.entry.uses in vetoes.NAMES)
        for scorer in config.scorers
        if isinstance(scorer.method, ByCheck) and (ladder := scorer.method.ladder)
    ]
    others = [ladder for ladder, is_a_veto in ladders if not is_a_veto]
    if ladders and (not others or any(ladder.from_gold for ladder in others)):
        return [joined([ladder for ladder, is_a_veto in ladders if is_a_veto or ladder.from_gold])]
    return others


def _chosen(rungs: Any, config: Config) -> Ladder:
    own = _own(config)
    if isinstance(rungs, str):
        try:
            rungs = find_named(rungs, config.projects)
        except LookupError as error:
            raise InputError(*error.args) from None
    if rungs is None and not own:
        raise InputError("no check of this config has a ladder", "Give your own with --rungs module:name.")
    chosen = (
        own[0]
        if rungs is None
        else rungs
        if isinstance(rungs, Ladder)
        else Ladder(rungs, own[0].template if own else None)
    )
    if not isinstance(chosen.rungs, (list, tuple)) or not all(isinstance(rung, Rung) for rung in chosen.rungs):
        raise InputError("these are not rungs", "Give a list of lowmark.Rung(name, kind, change).")
    names = [UNCHANGED.name, *(rung.name for rung in chosen.rungs)]
    if len(set(names)) < len(names) or any("/" in name for name in names):
        raise InputError("each rung needs a name of its own, without '/'", "The rung 'unchanged' is always there.")
    return chosen
