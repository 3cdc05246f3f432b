"""Loads a config: gathers it, binds its scorers, checks it, and takes its digest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lowmark.config.combiner_policy import policy_of
from lowmark.config.cross_checks import check_names, check_references
from lowmark.config.document import Document, Named
from lowmark.config.judges import At
from lowmark.config.metric_functions import MetricFunction, bind_metrics
from lowmark.config.schema import ScorerEntry, Spec
from lowmark.config.scorers import Scorer, bind
from lowmark.core.combiner import Policy
from lowmark.core.digest import digest
from lowmark.judging.llm.settings import Judge

Binder = Callable[[Document, At, Spec, ScorerEntry], Scorer]


@dataclass(frozen=True)
class Config:
    name: str
    spec: Spec
    scorers: Sequence[Scorer]
    projects: Sequence[Path]
    metric_functions: Mapping[str, MetricFunction]
    """Those of the user's own metrics, by the metric's name."""

    @cached_property
    def policy(self) -> Policy:
        return policy_of(self.spec)

    def resolved(self) -> dict[str, Any]:
        """A config that stands alone: every name read in, and every default filled."""
        return self.spec.model_dump(mode="json", exclude_none=True)

    @cached_property
    def digest(self) -> str:
        """Covers what decides a score: the scorers' rules, the vetoes, the combiner and the declared aggregates.

        Gates, scales and agreements judge a run and do not score it, so a run with a new gate can still be compared.
        """
        return self._digest({scorer.entry.id: scorer.digest for scorer in self.scorers})

    @property
    def first_format_digest(self) -> str:
        return self._digest({scorer.entry.id: scorer.first_format_digest() for scorer in self.scorers})

    def _digest(self, scorers: dict[str, str]) -> str:
        combine = self.spec.combine.model_dump(exclude_defaults=True) if self.spec.combine else {}
        return digest(
            {
                "scorers": {entry.id: [scorers[entry.id], entry.veto_below] for entry in self.spec.scorers},
                "dimensions": {dimension["name"]: dimension for dimension in combine.pop("dimensions", ())},
                "combine": combine,
                "rubric_metrics": {
                    metric.name: metric.model_dump(exclude_none=True) for metric in self.spec.rubric_metrics
                },
            }
        )


def load_config(config: Named, judge: Named | None = None, near: Sequence[Path] = ()) -> Config:
    return _bound(Document(config, judge, near=near), bind)


def load_stored_config(resolved: Mapping[str, Any], binder: Binder, run_code: bool) -> Config:
    return _bound(Document(resolved, is_stored=True, run_code=run_code), binder)


def _bound(document: Document, binder: Binder) -> Config:
    spec = document.spec()
    check_names(document, spec)
    scorers = [binder(document, ("scorers", index), spec, entry) for index, entry in enumerate(spec.scorers)]
    metrics, functions = bind_metrics(document, spec)
    spec = spec.model_copy(update={"scorers": [scorer.entry for scorer in scorers], "rubric_metrics": metrics})
    check_references(document, spec, scorers)
    return Config(document.name, spec, scorers, document.projects, functions)


def load_model(model: Named, prompt: Named | None, flag: str = "--model") -> Judge:
    """A model under test is named as a judge is, and so is its prompt. It has a prompt only if one is given."""
    scorer = {"id": "system", "rubric": {"kind": "claims"}, "prompts": [prompt or {"template": ""}]}
    entry = Document({"scorers": [scorer]}, model, flag=flag).spec().scorers[0]
    assert entry.judge and entry.prompts
    return entry.judge.model_copy(update={"prompt": entry.prompts[0] if prompt else None})
