"""A run's checks, packed for a worker that shares no disk with it, and what that worker does with them."""

import pickle
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from lowmark.config.scorers import ByCheck, Scorer
from lowmark.core.errors import InputError
from lowmark.core.outcome import Outcome
from lowmark.core.version import __version__
from lowmark.files.images import ImageStore
from lowmark.plugins.importing import PRIVATE
from lowmark.plugins.source import is_project_file
from lowmark.run.engine.scoring import CaseRow, run_check, settled, system_failure
from lowmark.run.result import RULES


@dataclass(frozen=True)
class _File:
    """An option that is a file, such as a vocabulary."""

    name: str
    content: bytes


def packed(scorers: Sequence[Scorer], projects: Sequence[Path]) -> bytes:
    """The project's own modules travel as code. Installed packages must be on the worker too."""

    def shipped(options: Mapping[str, Any]) -> dict[str, Any]:
        return {
            k: _File(v.name, v.read_bytes()) if isinstance(v, Path) and v.is_file() else v for k, v in options.items()
        }

    with _by_value(projects):
        try:
            return bytes(cloudpickle.dumps(((__version__, RULES), [_with_options(s, shipped) for s in scorers])))
        except Exception as error:
            remedy = "Open locks, files and connections inside the function, or run without workers."
            raise InputError(f"a check cannot be sent to workers: {error}", remedy) from None


def score_batch(checks: bytes, expects_output: bool, rows: bytes) -> bytes:
    """On a worker: for each case, each check's outcome. Bytes go both ways, so that dask need not look inside."""
    batch_outcomes: list[dict[str, Outcome]] = []
    scorers = _unpacked(checks)[0]
    for row in pickle.loads(rows):
        failure = system_failure(row, expects_output)
        batch_outcomes.append({s.entry.id: settled(s, row, failure) or _checked(s, row) for s in scorers})
    return pickle.dumps(batch_outcomes)


def _checked(scorer: Scorer, row: CaseRow) -> Outcome:
    assert isinstance(scorer.method, ByCheck)
    return run_check(scorer, scorer.method, [row], ImageStore())[0]


@lru_cache(maxsize=4)
def _unpacked(checks: bytes) -> tuple[list[Scorer], object]:
    """With the folder of their files, which lasts as long as they are kept."""
    folder = tempfile.TemporaryDirectory(prefix="lowmark-worker-")

    def written(value: Any) -> Any:
        if not isinstance(value, _File):
            return value
        (file := Path(tempfile.mkdtemp(dir=folder.name), value.name)).write_bytes(value.content)
        return file

    version, scorers = pickle.loads(checks)
    scorers = [_with_options(s, lambda options: {k: written(v) for k, v in options.items()}) for s in scorers]
    for scorer in scorers:
        own = scorer.method.check.version
        if version != (__version__, RULES) or scorer.rules["check_version"] != (
            own(**scorer.method.options) if callable(own) else own
        ):
            raise ValueError(f"it has other rules for '{scorer.entry.id}' (lowmark {__version__})")
    return scorers, folder


def _with_options(scorer: Scorer, change: Any) -> Scorer:
    method = scorer.method
    assert isinstance(method, ByCheck)
    check = replace(method.check, ladder=None, notes=None, validate=None, vet=None, vet_outputs=None)
    return replace(scorer, method=ByCheck(check, change(method.options), change(method.complete)))


@contextmanager
def _by_value(projects: Sequence[Path]) -> Iterator[None]:
    def is_own(name: str, module: ModuleType) -> bool:
        file = Path(vars(module).get("__file__") or "/")
        is_projects = file.suffix == ".py" and is_project_file(file) and any(map(file.is_relative_to, projects))
        return name.startswith(PRIVATE) or is_projects

    own = [
        m
        for name, m in list(sys.modules.items())
        if isinstance(m, ModuleType) and m.__name__ == name and is_own(name, m)
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
