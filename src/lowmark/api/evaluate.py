"""`evaluate`: score cases, and write a run folder."""

import asyncio
import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, TypedDict, Unpack

from lowmark.api.baseline import baseline_of
from lowmark.api.evaluator import Evaluator, evaluator_of
from lowmark.api.record import write_run
from lowmark.api.runs import Run, open_run
from lowmark.api.systems import Source, with_predictions
from lowmark.api.verify import sign_run
from lowmark.config.document import Named
from lowmark.config.loading import Config
from lowmark.core.errors import InputError
from lowmark.core.outcome import Unscored
from lowmark.files.paths import typed_path
from lowmark.files.table import Table, names_in, read_as
from lowmark.judging.budget import Budget
from lowmark.judging.cache import CacheOption
from lowmark.pages.junit import junit_xml
from lowmark.run.cluster import Spread, connected, withheld_from_workers
from lowmark.run.engine import Answers, Live, Progress, score_cases, silent
from lowmark.run.folder import is_finished
from lowmark.run.inputs import read_case, read_inputs, with_outputs
from lowmark.run.manifest import FROM_CASES, folder_name, manifest_of
from lowmark.run.outputs import JUNIT, checked_output
from lowmark.run.result import Result
from lowmark.run.seal import key_in
from lowmark.run.spool import Spool, spool_in
from lowmark.run.systems.journal import Journal
from lowmark.run.writing import writing

Folder = str | os.PathLike[str]
_NOT_CACHED = Unscored("not_cached", "the cache has no reply to this, and the run is offline")


class Options(TypedDict, total=False):
    """The keyword arguments of `evaluate`."""

    out: Folder | None
    labels: Table | None
    judge: Named | None
    no_judge: bool
    limit: int | None
    map: Mapping[str, str] | None
    by: str | Sequence[str]
    cluster: str | None
    encoding: str | None
    footer: str | None
    raters: str | Sequence[str]
    cache: CacheOption
    progress: Progress | None
    predictions: Table | None
    function: str | Callable[[dict[str, Any]], Any] | None
    command: str | Sequence[str] | None
    model: Named | None
    prompt: Named | None
    timeout: float | None
    jobs: int | None
    runs: int
    show: Sequence[str]
    pass_env: Sequence[str]
    name: str | None
    cutoff: str | None
    baseline: Run | Folder | None
    key_env: str | None
    allow_code: bool
    junit: Folder | None
    offline: bool
    max_calls: int | None
    max_cost: float | None
    workers: int | None
    scheduler: str | None


def evaluate(
    config: Named | Evaluator,
    cases: Table,
    *,
    out: Folder | None = None,
    labels: Table | None = None,
    judge: Named | None = None,
    no_judge: bool = False,
    limit: int | None = None,
    map: Mapping[str, str] | None = None,
    by: str | Sequence[str] = (),
    cluster: str | None = None,
    encoding: str | None = None,
    footer: str | None = None,
    raters: str | Sequence[str] = (),
    cache: CacheOption = None,
    progress: Progress | None = None,
    predictions: Table | None = None,
    function: str | Callable[[dict[str, Any]], Any] | None = None,
    command: str | Sequence[str] | None = None,
    model: Named | None = None,
    prompt: Named | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    runs: int = 1,
    show: Sequence[str] = (),
    pass_env: Sequence[str] = (),
    name: str | None = None,
    cutoff: str | None = None,
    baseline: Run | Folder | None = None,
    key_env: str | None = None,
    allow_code: bool = False,
    junit: Folder | None = None,
    offline: bool = False,
    max_calls: int | None = None,
    max_cost: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Score `cases`: a path, an iterable of dicts or a DataFrame. A failed gate does not raise; see `assert_passed`.

    out: the run folder. `{run}` in it stands for a name of this run's own. Without it, one is removed at exit.
    labels: human labels, in the same forms as the cases.
    judge: a judge's name, path or settings, or a model's name, to use in place of every scorer's own.
    no_judge: run no model scorer, and report no `model/` name.
    limit: score only the first cases.
    map: for a case field, the column that holds it.
    by: columns to slice every metric by.
    cluster: a column whose values mark cases that are not independent. Intervals then resample whole clusters.
    encoding, footer: the encoding of a CSV that is not Unicode; and whether to skip or keep rows such as totals.
    raters: the columns of the labels that are each a rater's.
    cache: the folder for replies, or False for none. By default LOWMARK_CACHE, or else the user's cache folder.
    progress: called with the number of cases done and the number in all.
    predictions, function, command, model: where the outputs come from, if not from the cases. A model may have a
        `prompt`, and a command a `timeout` in seconds and variables to `pass_env` although they are a judge's keys.
    jobs, runs, show: how many cases a system works on at once, how often it is run, and further columns that it sees.
    name, cutoff: the system's name, and the end of its training data.
    baseline, allow_code: the run that gates are set against, and whether verifying it may run the checks it names.
    key_env: the variable that holds the key with which this run is signed, and the baseline must have been.
    junit: a file for the gates as JUnit XML.
    offline: send no request. A question that the cache cannot answer leaves its case unscored.
    max_calls, max_cost: stop, with BudgetError, rather than send more requests or spend more US dollars.
    workers, scheduler: run the checks in this many local processes, or on the dask cluster at this address.

    Raises InputError before any call is made, or JudgeError if a judge cannot answer at all.
    """
    if judge is not None and no_judge:
        raise InputError("a judge was given that would not be used", "Choose one of --judge and --no-judge.")
    loaded, progress = evaluator_of(config, judge)._config, progress or silent
    by, show, pass_env = ([names] if isinstance(names, str) else names for names in (by, show, pass_env))
    source = Source(predictions, function, command, model, prompt, timeout, jobs, runs, show, pass_env, name, cutoff)
    if offline and model is not None:
        raise InputError("--offline cannot run a model, whose outputs are never cached", "Use --predictions.")
    if pass_env and command is None and workers is None and scheduler is None:
        raise InputError("--pass-env is for --command or --workers", "Leave it out.")
    cases, labels, predictions = (read_as(table, encoding, footer) for table in (cases, labels, predictions))
    budget = Budget(max_calls, max_cost)
    for each in (each for scorer in loaded.spec.scorers for each in scorer.judges if not (no_judge or offline)):
        budget.cover(each)
    system, key = source.system(loaded, key_env, budget), key_in(key_env) if key_env else None
    seen = dict.fromkeys([*system.sees, *show], "the system") if system else None if predictions is None else {}
    with ExitStack() as stack:
        inputs = read_inputs(
            loaded, cases, labels, spool_in(stack), not no_judge, map or {}, limit, by, cluster, seen, names_in(raters)
        )
        source.check_files(inputs.given)
        described = {**system.described, "runs": runs, "sees": source.sees(loaded)} if system else FROM_CASES
        if predictions is not None:
            inputs, described = with_predictions(inputs, loaded.spec, predictions, limit is not None, stack)
        described = {**described, **source.declared()}
        manifest, against = manifest_of(loaded, inputs, described), {}
        if baseline is not None:
            against["baseline"], notes = baseline_of(baseline, loaded.spec, manifest, inputs.given, key_env, allow_code)
            inputs.notes.extend(notes)
        folder = _folder(out, folder_name(manifest), afresh=system is not None)
        gates_file = checked_output(junit, JUNIT, config, cases, labels, predictions, prompt, run=folder)
        withheld = withheld_from_workers(loaded, pass_env)
        client = stack.enter_context(connected(workers, scheduler, withheld))
        with writing(folder, manifest | against, will_be_signed=bool(key)) as writer:
            journal = None
            if system:
                journal = Journal(writer.journal(), inputs.given, runs)
                journal.fill(system, [*source.sees(loaded), *system.sees], progress)
                inputs = with_outputs(inputs, loaded.spec, Spool(spool_in(stack), journal.rows()), are_new=True)
                writer.manifest = manifest_of(loaded, inputs, described) | {"started": manifest["started"]} | against
            instead, earlier = (lambda *_: _NOT_CACHED) if offline else None, writer.earlier_replies()
            answers: Answers = Live(cache, loaded, inputs.judges, budget, instead, writer.unusable, earlier)
            answers = Spread(client, loaded, inputs.cases, inputs.judges, answers, withheld) if client else answers
            write_run(loaded, inputs, writer, answers, progress, journal)
    if key:
        sign_run(folder, key)
    run = open_run(folder)
    gates_file.write(lambda: junit_xml(loaded.name, run.summary))
    return run


async def aevaluate(config: Named | Evaluator, cases: Table, **options: Unpack[Options]) -> Run:
    """`evaluate`, without blocking the running loop. Cancelling it stops the run."""
    cancelled = threading.Event()
    report = options.get("progress") or silent

    def progress(done: int, total: int) -> None:
        if cancelled.is_set():
            raise asyncio.CancelledError
        report(done, total)

    options["progress"] = progress
    running = asyncio.ensure_future(asyncio.to_thread(lambda: evaluate(config, cases, **options)))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancelled.set()
        await asyncio.gather(running, return_exceptions=True)  # so that the folder is free when this returns
        raise


def score_one(config: Config, case: Mapping[str, Any], judges: bool, cache: CacheOption) -> Result:
    with tempfile.SpooledTemporaryFile() as spool:
        cases = read_case(config, case, spool, judges)
        [finished] = score_cases(config, cases, judges, Live(cache, config, judges))
    return finished.result


def _folder(out: Folder | None, name: str, afresh: bool) -> Path:
    """A system that is run again gives new outputs, so its run takes the first name that has no finished one."""
    if out is None:
        return _scratch()
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    folders = (typed_path(os.fspath(out).replace("{run}", each)) for each in names)
    return next(f for f in folders if not (afresh and "{run}" in os.fspath(out) and is_finished(f)))


def _scratch() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="lowmark-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
