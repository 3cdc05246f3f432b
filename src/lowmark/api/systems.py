"""Turns the arguments of `evaluate` that say where outputs come from into one system."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from lowmark.config.document import Named
from lowmark.config.loading import Config, load_model
from lowmark.config.schema import Spec
from lowmark.config.suite import partial_date
from lowmark.core.errors import InputError, excerpt, listed
from lowmark.files.entry import Refusal
from lowmark.files.table import Table
from lowmark.judging.budget import Budget
from lowmark.run.inputs import Inputs, with_outputs
from lowmark.run.spool import Spool, spool_in
from lowmark.run.systems.command import TIMEOUT, command_system, files_in
from lowmark.run.systems.function import function_system
from lowmark.run.systems.job import System, check_seen
from lowmark.run.systems.model import model_system
from lowmark.run.systems.predictions import Predictions


def with_predictions(
    inputs: Inputs, spec: Spec, predictions: Table, is_limited: bool, files: ExitStack
) -> tuple[Inputs, dict[str, Any]]:
    """The inputs with these outputs, and the system as the manifest describes it."""
    frozen = Predictions(predictions, inputs.given.index, is_limited, spool_in(files), inputs.notes)
    return with_outputs(
        inputs, spec, Spool(spool_in(files), frozen.rows(inputs.given)), are_new=False
    ), frozen.described


@dataclass(frozen=True)
class Source:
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

    def __post_init__(self) -> None:
        given = [
            f"--{key}" for key in ("predictions", "function", "command", "model") if getattr(self, key) is not None
        ]
        if len(given) > 1:
            raise InputError(f"outputs can come from only one of {listed(given)}", "Make a run for each.")
        live = ("--function", "--command", "--model")
        for flag, is_set, owners in (
            ("--prompt", self.prompt is not None, ["--model"]),
            ("--timeout", self.timeout is not None, ["--command"]),
            ("--show", self.show, live[:2]),
            ("--jobs", self.jobs is not None, live),
            ("--runs", self.runs != 1, live),
        ):
            if is_set and not set(given) & set(owners):
                raise InputError(f"{flag} is for {' or '.join(owners)}", "Leave it out.")
        for flag, value in (("--runs", self.runs), ("--jobs", self.jobs), ("--timeout", self.timeout)):
            if value is not None and not 0 < value <= 1e6:
                raise InputError(f"{flag} is out of range", "Give a number above 0.")
        try:
            partial_date(self.cutoff or "2000")
        except Refusal as refusal:
            raise InputError(f"--cutoff: {refusal}", refusal.remedy) from None

    def system(self, config: Config, key_env: str | None, budget: Budget) -> System | None:
        check_seen(self.sees(config))
        if self.function is not None:
            return function_system(self.function, self.jobs or 1, config.projects)
        if self.command is not None:
            keys = {name for scorer in config.spec.scorers for judge in scorer.judges for name in judge.key_variables()}
            withheld = {*keys, *filter(None, [key_env])} - set(self.pass_env)
            return command_system(self.command, self.timeout or TIMEOUT, self.jobs or 1, withheld)
        return None if self.model is None else model_system(load_model(self.model, self.prompt), self.jobs, budget)

    def sees(self, config: Config) -> list[str]:
        return [*config.spec.system_sees, *self.show, "files"]

    def declared(self) -> dict[str, Any]:
        return {key: value for key, value in (("name", self.name), ("cutoff", self.cutoff)) if value}

    def check_files(self, cases: Spool) -> None:
        for case in cases if self.command is not None and "files" in cases.filled else ():
            try:
                absent = [file for file in files_in(case) if not file.is_file()]
            except ValueError as error:
                raise InputError(
                    f"the files of case {excerpt(case['id'])}: {error}", "Write a list of paths."
                ) from None
            for file in absent:
                raise InputError(
                    f"case {excerpt(case['id'])} has no file {file}", "A path starts at the working folder."
                )
