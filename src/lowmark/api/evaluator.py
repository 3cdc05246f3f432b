"""`load`: a config, checked and ready to score."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lowmark.config.document import Named
from lowmark.config.loading import Config, load_config
from lowmark.config.metric_names import metric_names
from lowmark.core.errors import InputError

if TYPE_CHECKING:
    from lowmark.run.result import Result


class Evaluator:
    """What `load` returns. It can be passed to `evaluate`, or score one case at a time."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def __repr__(self) -> str:
        return f"<Evaluator {self.name} {self.digest[:12]}>"

    @property
    def name(self) -> str:
        return self._config.name

    @property
    def digest(self) -> str:
        """Changes with anything that decides a score, and with nothing else."""
        return self._config.digest

    @property
    def metrics(self) -> list[str]:
        """The names of the metrics that it can report."""
        return metric_names(self._config.spec)

    @property
    def resolved(self) -> dict[str, Any]:
        """The config as JSON, with every name read in and every default filled."""
        return self._config.resolved()

    def score(
        self, case: Mapping[str, Any], *, no_judge: bool = False, cache: str | os.PathLike[str] | bool | None = None
    ) -> "Result":
        """Score one case as a run would, and write no run folder. With `cache=False`, no reply is read or kept."""
        # Imported here so that checking a config does not wait for numpy and the engine.
        from lowmark.api.evaluate import score_one

        return score_one(self._config, case, not no_judge, cache)


def load(config: Named, *, judge: Named | None = None) -> Evaluator:
    """Load a config from a name, a path or a mapping. Raises ConfigError.

    judge: a judge's name, path or settings, or a model's name, to use in place of every scorer's own.
    """
    return Evaluator(load_config(config, judge))


def evaluator_of(config: Named | Evaluator, judge: Named | None) -> Evaluator:
    if not isinstance(config, Evaluator):
        return load(config, judge=judge)
    if judge is not None:
        raise InputError("a judge was given that would not be used", "Pass it to lowmark.load.")
    return config
