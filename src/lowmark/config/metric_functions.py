"""A metric is a function from one scorer's values over a run to a number. How a config finds one by name."""

from collections.abc import Callable
from typing import Any, TypeVar

from lowmark.config.document import Document
from lowmark.config.schema import RubricMetric, Spec
from lowmark.core.digest import digest
from lowmark.plugins.registry import Registry, is_lowmarks
from lowmark.plugins.source import source_of

METRICS = Registry("metric", "lowmark.metrics")
MetricFunction = Callable[..., Any]
Function = TypeVar("Function", bound=MetricFunction)


def metric(function: Function) -> Function:
    """Lets a config say `aggregate: name` for `function(scores)`, once its module has been imported.

    It is given `lowmark.Scores`, and returns a number, an `Estimate` from `lowmark.stats`, or None for unknown.
    """
    METRICS.add(function.__name__, function)
    return function


def bind_metrics(document: Document, spec: Spec) -> tuple[list[RubricMetric], dict[str, MetricFunction]]:
    """The config's metrics, each of the user's own with the digest of its source; and those metrics' functions."""
    entries, functions = list(spec.rubric_metrics), {}
    for index, entry in enumerate(entries):
        if not (entry.function_name and document.run_code):
            continue
        at = ("rubric_metrics", index, "aggregate")
        try:
            function = METRICS.find(entry.function_name, document.folders(at))
        except LookupError as error:
            if ":" in entry.function_name:
                raise document.refuse(at, *error.args) from None
            function = None
        if not callable(function) or is_lowmarks(function):
            remedy = "Write mean, mean_level_index, {share_at_least: LEVEL}, or module:function for your own."
            raise document.refuse(at, "this is not an aggregate", remedy)
        functions[entry.name] = function
        entries[index] = entry.model_copy(update={"source": digest(vars(source_of(function)))})
    return entries, functions
