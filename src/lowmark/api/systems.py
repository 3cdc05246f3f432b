"""Turns the arguments of `evaluate` that say where outputs come from into one system."""

from contextlib import ExitStack
from typing import Any

from lowmark.config.loading import Config, load_model
from lowmark.config.suite import partial_date
from lowmark.core.errors import InputError, excerpt, listed
from lowmark.files.entry import Refusal
from lowmark.files.table import Table, read_as
from lowmark.judging.llm.budget import Budget
from lowmark.run.data.case_store import CaseStore, temporary_file_in
from lowmark.run.engine.prepare import Inputs, with_outputs
from lowmark.run.options import CaseOptions, SystemOptions, as_list
from lowmark.run.systems.command import TIMEOUT, command_system, files_in
from lowmark.run.systems.function import function_system
from lowmark.run.systems.job import System, check_seen
from lowmark.run.systems.model import model_system
from lowmark.run.systems.predictions import Predictions


def with_predictions(
    inputs: Inputs, config: Config, predictions: Table, options: CaseOptions, files: ExitStack
) -> tuple[Inputs, dict[str, Any]]:
    """The inputs with these outputs, and the system as the manifest describes it."""
    table = read_as(predictions, options.encoding, options.footer)
    frozen = Predictions(table, inputs.given, options.limit is not None, temporary_file_in(files), inputs.notes)
    cases = CaseStore(temporary_file_in(files), frozen.rows(), inputs.given.images)
    return with_outputs(inputs, config, cases, are_new=False), frozen.described


def check_system_options(options: SystemOptions) -> None:
    given = [f"--{key}" for key in ("predictions", "function", "command", "model") if getattr(options, key) is not None]
    if len(given) > 1:
        raise InputError(f"outputs can come from only one of {listed(given)}", "Make a run for each.")
    live = ("--function", "--command", "--model")
    for flag, is_set, owners in (
        ("--prompt", options.prompt is not None, ["--model"]),
        ("--timeout", options.timeout is not None, ["--command"]),
        ("--show", options.show, live[:2]),
        ("--jobs", options.jobs is not None, live),
        ("--runs", options.runs != 1, live),
    ):
        if is_set and not set(given) & set(owners):
            raise InputError(f"{flag} is for {' or '.join(owners)}", "Leave it out.")
    for flag, value in (("--runs", options.runs), ("--jobs", options.jobs), ("--timeout", options.timeout)):
        if value is not None and not 0 < value <= 1e6:
            raise InputError(f"{flag} is out of range", "Give a number above 0.")
    try:
        partial_date(options.cutoff or "2000")
    except Refusal as refusal:
        raise InputError(f"--cutoff: {refusal}", refusal.remedy) from None


def system_of(options: SystemOptions, config: Config, key_env: str | None, budget: Budget) -> System | None:
    """None where the outputs are given, and nothing is run."""
    check_seen(job_columns(options, config), [column for scorer in config.scorers for column in scorer.answer_key])
    if options.function is not None:
        return function_system(options.function, options.jobs or 1, config.projects)
    if options.command is not None:
        keys = {
            name for scorer in config.spec.scorers for judge in scorer.every_judge for name in judge.key_variables()
        }
        withheld = {*keys, *filter(None, [key_env])} - set(as_list(options.pass_env))
        return command_system(options.command, options.timeout or TIMEOUT, options.jobs or 1, withheld)
    return (
        None if options.model is None else model_system(load_model(options.model, options.prompt), options.jobs, budget)
    )


def job_columns(options: SystemOptions, config: Config) -> list[str]:
    return [*config.spec.system_sees, *as_list(options.show), "files"]


def check_files(cases: CaseStore) -> None:
    for case in cases if "files" in cases.filled else ():
        try:
            absent = [file for file in files_in(case) if not file.is_file()]
        except ValueError as error:
            raise InputError(f"the files of case {excerpt(case['id'])}: {error}", "Write a list of paths.") from None
        for file in absent:
            raise InputError(f"case {excerpt(case['id'])} has no file {file}", "A path starts at the working folder.")
