"""How a config's `rubric` finds its kind."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ConfigDict, model_validator

from lowmark.core.case import Case
from lowmark.core.errors import listed
from lowmark.core.outcome import Unscored
from lowmark.core.scale import Ordinal, Scale
from lowmark.judging.rubrics.base import Choice, RecordedRubric, Rubric
from lowmark.judging.rubrics.prompter import Prompter
from lowmark.plugins.registry import Registry, is_lowmarks
from lowmark.plugins.source import class_digest

KINDS = Registry("kind of rubric", "lowmark.rubrics")
DEFAULT_KIND = "levels"
RubricKind = TypeVar("RubricKind", bound=type[Rubric])


def rubric_kind(name: str) -> Callable[[RubricKind], RubricKind]:
    """Lets a config say `kind: name` for this subclass of `Rubric`, once its module has been imported."""

    def register(kind: RubricKind) -> RubricKind:
        KINDS.add(name, kind)
        return kind

    return register


def kind_name(rubric: Any) -> str:
    return str((rubric.get("kind") if isinstance(rubric, dict) else None) or DEFAULT_KIND)


def find_kind(name: str, folders: Sequence[Path] | None) -> type[Rubric]:
    """Without `folders`, no code is imported. Raises LookupError(cause, remedy)."""
    if folders is None and not KINDS.is_built_in(name):
        return UnloadedRubric
    kind = KINDS.find(name, folders or ())
    if not (isinstance(kind, type) and issubclass(kind, Rubric)):
        raise LookupError(f"'{name}' is not a kind of rubric", "Name a subclass of lowmark.Rubric.")
    if missing := [*sorted(kind.__abstractmethods__), *["prompt"] * (not hasattr(kind, "prompt"))]:
        raise LookupError(f"the kind '{name}' lacks {listed(missing)}", "Define each in its class.")
    return kind


def read_rubric(written: Any, loaded: Mapping[str, type[Rubric]] | None = None) -> Rubric:
    """As the kind that is `loaded` under its name, and otherwise without importing any code."""
    if isinstance(written, Rubric):
        return written
    name = kind_name(written)
    kind = (loaded or {}).get(name) or find_kind(name, None)
    rubric = kind.model_validate(written)
    if is_lowmarks(kind):
        return rubric
    recorded = RecordedRubric(
        source=class_digest(kind), columns=rubric.columns, can_veto=rubric.can_veto, choice=rubric.choice
    )
    return rubric.model_copy(update={"recorded": recorded})


class UnloadedRubric(Rubric):
    """A stored run's rubric of a kind that is not built in. It can be shown and labelled, and cannot be asked."""

    model_config = ConfigDict(extra="allow")
    recorded: RecordedRubric

    prompt = ""  # the run's scorer holds the one that was used

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: Any) -> Any:
        return value

    @property
    def scale(self) -> Scale:
        raise LookupError(f"the kind '{self.kind}' is not loaded")

    @property
    def parts(self) -> Mapping[str, Ordinal]:
        return {}

    @property
    def columns(self) -> list[str]:
        return self.recorded.columns

    @property
    def can_veto(self) -> bool:
        return self.recorded.can_veto

    @property
    def choice(self) -> Choice | None:
        return self.recorded.choice

    def plan(self, case: Case, prompter: Prompter) -> Unscored:
        return Unscored("not_loaded", f"the kind '{self.kind}' is not loaded")
