"""`ladder`: damage good outputs by one error at a time, and see what the evaluator makes of each."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

from lowmark.api.evaluate import evaluate
from lowmark.api.evaluator import Evaluator, load
from lowmark.checks import vetoes
from lowmark.checks.registry import find_named
from lowmark.config.document import Named
from lowmark.config.loading import Config
from lowmark.config.scorers import ByCheck
from lowmark.core.errors import InputError
from lowmark.core.ladder import Ladder, Rung
from lowmark.files.table import Table, read_as
from lowmark.judging.cache import CacheOption
from lowmark.pages.studies import ladder_page
from lowmark.run.engine import Progress
from lowmark.run.inputs import read_bare_cases
from lowmark.run.metric import Metrics
from lowmark.run.outputs import PAGE, checked_output
from lowmark.studies.ladder import UNCHANGED, climbed, joined, only_for, study_ladder


class Climb:
    """What `ladder` returns. `summary` is all of it as JSON."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary, self.metrics = summary, Metrics.from_json(summary["metrics"])

    @property
    def exit_code(self) -> int:
        """1 if a critical rung was not vetoed, a control was or lost points, or a case could not be scored."""
        return 0 if self.summary["passed"] else 1


def ladder(
    config: Named | Evaluator,
    cases: Table,
    *,
    rungs: str | Ladder | Sequence[Rung] | None = None,
    judge: Named | None = None,
    no_judge: bool = False,
    limit: int | None = None,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    footer: str | None = None,
    cache: CacheOption = None,
    out: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    html: str | os.PathLike[str] | None = None,
) -> Climb:
    """Score each case's good output on every rung. The other arguments are those of `evaluate`.

    rungs: a list of `Rung`, a `Ladder`, or the `module:name` of either. By default, those of the config's checks.
    html: a file for the result as a page.
    """
    page, cases = checked_output(html, PAGE, config, cases), read_as(cases, encoding, footer)
    evaluator = config if isinstance(config, Evaluator) else load(config, judge=judge)
    chosen = _chosen(rungs, evaluator._config)
    with tempfile.TemporaryFile() as spool:
        good = read_bare_cases(evaluator._config, cases, spool, map or {}, limit)
        # The cases are mapped already, so each field is now read from its own name.
        itself = {field: field for field in evaluator._config.spec.fields}
        checks = [s.method.check for s in evaluator._config.scorers if isinstance(s.method, ByCheck)]
        grouping = [check.group_by for check in checks if check.group_by]
        run = evaluate(
            evaluator,
            climbed(good, chosen, grouping),
            map=itself,
            no_judge=no_judge,
            cache=cache,
            out=out,
            progress=progress,
        )
    summary = study_ladder(run.results(), chosen, evaluator._config.spec, evaluator.name)
    page.write(lambda: ladder_page(summary))
    return Climb(summary)


def _own(config: Config) -> list[Ladder]:
    """The graders' ladders and the vetoes' as one; or else those of the other checks, of which the first is used."""
    found = [
        (only_for(ladder, scorer.entry.only_for), scorer.entry.uses in vetoes.NAMES)
        for scorer in config.scorers
        if isinstance(scorer.method, ByCheck) and (ladder := scorer.method.ladder)
    ]
    others = [ladder for ladder, is_a_veto in found if not is_a_veto]
    if found and (not others or any(ladder.from_gold for ladder in others)):
        return [joined([ladder for ladder, is_a_veto in found if is_a_veto or ladder.from_gold])]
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
    found = (
        own[0]
        if rungs is None
        else rungs
        if isinstance(rungs, Ladder)
        else Ladder(rungs, own[0].template if own else None)
    )
    if not isinstance(found.rungs, (list, tuple)) or not all(isinstance(rung, Rung) for rung in found.rungs):
        raise InputError("these are not rungs", "Give a list of lowmark.Rung(name, kind, change).")
    names = [UNCHANGED.name, *(rung.name for rung in found.rungs)]
    if len(set(names)) < len(names) or any("/" in name for name in names):
        raise InputError("each rung needs a name of its own, without '/'", "The rung 'unchanged' is always there.")
    return found
