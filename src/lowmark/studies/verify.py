"""Is a run what its own cases, config and replies give? Nothing is asked of a model, and no key is needed."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from lowmark.checks.registry import CHECKS
from lowmark.config.document import Document
from lowmark.config.judges import At
from lowmark.config.loading import Config, load_stored_config
from lowmark.config.metric_names import STUDIED
from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import ScorerEntry, Spec
from lowmark.config.scorers import Scorer, bind
from lowmark.core.case import repeat_of
from lowmark.core.digest import digest
from lowmark.core.errors import ConfigError, InputError, excerpt
from lowmark.core.version import __version__
from lowmark.plugins.source import OPAQUE
from lowmark.run.data.case_store import CaseStore
from lowmark.run.engine.manifest import FROM_CASES, OF_A_CHECK
from lowmark.run.engine.runner import score_cases
from lowmark.run.engine.usage import add_usage
from lowmark.run.folder.reading import MANIFEST, read_document, read_finished, read_rows
from lowmark.run.folder.replay import Replay
from lowmark.run.folder.run_files import MALFORMED, RunFiles
from lowmark.run.folder.signing import SIGNATURE, file_digests, is_signed, seal_of, signed_part
from lowmark.run.folder.stored_config import at_stored_address, has_first_format_digests, stored_check
from lowmark.run.options import Progress, no_progress
from lowmark.run.result import RULES

FORMAT = "lowmark.verification/1"
VERIFIED, DIFFERS, OTHER_RULES = "verified", "differs", "other_rules"
_MOST_NAMED, _MOST_OF_OTHER_RULES = 200, 5
_ABSENT = object()


def verify_run(folder: Path, key: bytes | None, allow_code: bool, progress: Progress = no_progress) -> dict[str, Any]:
    manifest = read_finished(folder)
    study = _Study(folder, manifest, allow_code)
    signature = study.check_signature(key)
    study.check_seal(manifest)
    with study.reading(MANIFEST):
        run = RunFiles(folder)
        config = study.config_of(run)
        if manifest["rules"] != RULES:
            study.other_rules.append(f"It was scored by rules {manifest['rules']}, and this lowmark has rules {RULES}.")
        if study.is_in_step(run) and manifest["rules"] == RULES:
            with study.reading("results.jsonl"):
                study.score_again(run, config, progress)
            with study.reading("summary.json"):
                study.sum_up_again(run, config)
    return {
        "format": FORMAT,
        "status": DIFFERS if study.count else OTHER_RULES if study.other_rules else VERIFIED,
        "cases": manifest.get("cases"),
        "signature": signature,
        "difference_count": study.count,
        "differences": sorted(
            study.differences, key=lambda difference: difference["what"].startswith("it is not the file")
        ),
        "other_rules": study.other_rules,
        "not_rescored": study.not_rescored,
        "notes": study.notes,
    }


class _Study:
    def __init__(self, folder: Path, manifest: Mapping[str, Any], allow_code: bool) -> None:
        self._folder, self._manifest, self._allow_code = folder, manifest, allow_code
        self.count = 0
        self.differences: list[dict[str, Any]] = []
        self.other_rules: list[str] = []
        self.not_rescored: dict[str, str] = {}
        self.notes: list[str] = []

    def differs(self, file: str, what: str) -> None:
        self.count += 1
        if sum(difference["file"] == file for difference in self.differences) < _MOST_NAMED:
            self.differences.append({"file": file, "what": what})

    @contextmanager
    def reading(self, file: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.differs(Path(error.place.source).name if error.place and error.place.line else file, error.cause)
        except MALFORMED as error:
            self.differs(file, f"the run is not in its format here ({type(error).__name__}: {str(error)[:200]})")

    def check_signature(self, key: bytes | None) -> str:
        if not (self._folder / SIGNATURE).exists():
            if key:
                self.differs(SIGNATURE, "a key was given, and the run is not signed")
            return "none"
        with self.reading(SIGNATURE):
            if not key:
                return "unchecked"
            if is_signed(signed_part(self._folder), read_document(self._folder / SIGNATURE), key):
                return "valid"
            self.differs(SIGNATURE, "the signature does not match: a file has changed, or this is another key")
        return "invalid"

    def check_seal(self, manifest: Mapping[str, Any]) -> None:
        if not {"seal", "files", "checks"} & set(manifest):
            self.notes.append("This run has no digests of its files, so its report and its usage are not checked.")
            return
        with self.reading(MANIFEST):
            if manifest.get("seal") != seal_of(manifest):
                self.differs(MANIFEST, "it is not the file that the run wrote")
            digests = file_digests(self._folder)
            for name in sorted({*digests, *manifest["files"]}):
                if digests.get(name) != manifest["files"].get(name):
                    self.differs(name, "it is not the file that the run wrote" if name in digests else "it is missing")

    def config_of(self, run: RunFiles) -> Config:
        stored, system = run.manifest["digests"]["scorers"], run.manifest["system"]
        if system != FROM_CASES and digest(system) != run.manifest["digests"].get("system"):
            self.differs(MANIFEST, "the system is not the one whose digest is recorded")

        def binder(document: Document, at: At, spec: Spec, entry: ScorerEntry) -> Scorer:
            if not entry.own_code:
                return at_stored_address(run.manifest, spec, bind(document, at, spec, entry))
            recorded = run.manifest.get("checks", {}).get(entry.id)
            why = self._why_not(document, at, spec, entry, recorded, stored.get(entry.id))
            if isinstance(why, Scorer):
                return at_stored_address(run.manifest, spec, why)
            self.not_rescored[entry.id] = why
            reads = ("output",) if any(v["scorer"] is None for row in run.results() for v in row["vetoes"]) else ()
            return stored_check(run.manifest, entry, reads)

        config = self._with_stored_metrics(run, load_stored_config(run.manifest["config"], binder, self._allow_code))
        is_old = has_first_format_digests(run.manifest)
        digests = {s.entry.id: s.first_format_digest() if is_old else s.digest for s in config.scorers}
        changed = [name for name, own in digests.items() if own != stored.get(name)]
        for name in changed:
            self.differs(MANIFEST, f"the config's scorer '{name}' is not the one whose digest is recorded")
        if (
            not changed
            and (config.first_format_digest if is_old else config.digest) != run.manifest["digests"]["config"]
        ):
            self.differs(MANIFEST, "the config is not the one whose digest is recorded")
        return config

    def _with_stored_metrics(self, run: RunFiles, config: Config) -> Config:
        """With the functions of only those of the user's metrics that may be run, and are as they were."""
        functions = {}
        for stored, now in zip(run.spec.rubric_metrics, config.spec.rubric_metrics, strict=True):
            if stored.source and stored.name not in config.metric_functions:
                self.notes.append(f"The metric '{stored.name}' is taken as stored: --allow-code runs its function.")
            elif stored.source != now.source:
                self.other_rules.append(f"The function of the metric '{stored.name}' has changed since.")
            elif stored.source:
                functions[stored.name] = config.metric_functions[stored.name]
        spec = config.spec.model_copy(update={"rubric_metrics": run.spec.rubric_metrics})
        return replace(config, spec=spec, metric_functions=functions)

    def _why_not(
        self, document: Document, at: At, spec: Spec, entry: ScorerEntry, recorded: Any, stored: str | None
    ) -> Scorer | str:
        """A check that can be run as it was, or why this one cannot."""
        is_ours = CHECKS.is_built_in(entry.uses)
        if not is_ours and recorded and str(recorded["source"]).startswith("lowmark:") and ":" not in str(entry.uses):
            self.other_rules.append(f"The check of '{entry.id}' is recorded as built in, and this lowmark lacks it.")
        if not is_ours and not self._allow_code:
            return "it is code that the run names; --allow-code runs it"
        try:
            scorer = bind(document, at, spec, entry)
        except ConfigError as error:
            self.other_rules.append(f"The check of '{entry.id}' does not load here: {error.cause}.")
            return "it does not load"
        if recorded and OPAQUE not in (recorded["source"], scorer.rules["source"]):
            compared = recorded if has_first_format_digests(self._manifest) else OF_A_CHECK
            if any(scorer.rules.get(key) != recorded.get(key) for key in compared):
                self.other_rules.append(
                    f"The check of '{entry.id}', or a file or key that it reads, has changed since."
                )
                return "it has other rules now"
        elif stored not in (scorer.digest, scorer.first_format_digest()) and not is_ours:
            return "it has no source to compare"
        return scorer

    def is_in_step(self, run: RunFiles) -> bool:
        """Whether there is one result for each case, in order."""
        cases = [(case["id"], repeat_of(case)) for case in run.cases()]
        results = [(result["id"], result["repeat"]) for result in run.results()]
        before = self.count
        for file, keys, others in (("cases.jsonl", cases, results), ("results.jsonl", results, cases)):
            counts = Counter(keys)
            for key in (key for key, count in counts.items() if count > 1):
                self.differs(file, f"{_case(*key)} has {counts[key]} rows")
            for key in (key for key in dict.fromkeys(others) if key not in counts):
                self.differs(file, f"{_case(*key)} has no row")
        if self.count == before and cases != results:
            self.differs("results.jsonl", "its rows are not in the order of the cases")
        if self.count == before and len(cases) != run.manifest["cases"]:
            self.differs("cases.jsonl", f"it has {len(cases):,} rows, and the run had {run.manifest['cases']:,}")
        return self.count == before

    def score_again(self, run: RunFiles, config: Config, progress: Progress) -> None:
        is_as_written = "seal" in run.manifest and not self.count
        with tempfile.TemporaryFile() as file:
            cases, replay = CaseStore(file, run.cases(), run.images), Replay(run, self.not_rescored)
            if cases.digest != run.manifest["digests"]["cases"]:
                self.differs("cases.jsonl", "these are not the cases and outputs whose digest is recorded")
            with closing(score_cases(config, cases, run.manifest["judges"], replay, progress)) as again:
                for finished, stored in zip(again, run.results(), strict=True):
                    name = _case(stored["id"], stored["repeat"])
                    for image in run.images.faults(finished.case) if "images" in run.manifest else ():
                        self.differs(image, f"this image of {name} is missing, or is not the one that was scored")
                    undoubted = {key: list[Any]() for key in ("doubts", f"{MODEL}doubts") if key in finished.result}
                    for what in differences(undoubted | stored, finished.result, "scoring it again gives"):
                        self._scored_otherwise(f"{name}: {what}", is_as_written)
        if replay.stray:
            self.differs("replies.jsonl", f"the replies for {_case(*replay.stray)} are out of place")
        if run.manifest["judges"] and not replay.checks_keys:
            self.notes.append("The judge's address is another here, so replies were not matched to their questions.")

    def _scored_otherwise(self, what: str, is_as_written: bool) -> None:
        """A later release may mend how one kind of case is scored. A run that has such a case is of other rules."""
        if not is_as_written or (version := self._manifest["lowmark"]) == __version__:
            self.differs("results.jsonl", what)
        elif len(self.other_rules) < _MOST_OF_OTHER_RULES:
            self.other_rules.append(f"It was scored by lowmark {version}, and {what}.")

    def sum_up_again(self, run: RunFiles, config: Config) -> None:
        labels = run.own_labels()
        if (digest(labels) if labels else None) != run.manifest["digests"]["labels"]:
            self.differs("labels.jsonl", "these are not the labels whose digest is recorded")
        again = run.summarised(list(run.summary["slices"]), functions=config.metric_functions)
        again["usage"] = reduce(add_usage, read_rows(self._folder / "usage.jsonl"), add_usage({}, {}))
        stored = run.summary
        if not run.has_current_statistics:
            stored, again = _without_statistics(stored), _without_statistics(again)
            self.notes.append(
                "Its intervals, agreement figures and gates are by earlier methods, and are taken as stored."
            )
        for key in ("cases", "partial", "metrics", "slices", "gates", "unscored", "usage"):
            for what in differences(stored.get(key), again.get(key), "the results give", key):
                self.differs("summary.json", what)


def _without_statistics(summary: Mapping[str, Any]) -> dict[str, Any]:
    """What no change of statistical method moves: the values and counts of the results' own metrics."""

    def plain(metrics: Mapping[str, Any]) -> dict[str, Any]:
        own = (name for name in metrics if not name.removeprefix(MODEL).startswith((*STUDIED, "verdict/review")))
        return {name: {key: metrics[name][key] for key in ("value", "n", "excluded")} for name in own}

    slices = {by: {value: plain(own) for value, own in each.items()} for by, each in summary["slices"].items()}
    return {**summary, "metrics": plain(summary["metrics"]), "slices": slices, "gates": None}


def differences(stored: Any, derived: Any, verb: str, path: str = "") -> Iterator[str]:
    """Where two JSON values differ. Explanations in words may be reworded by a release, so they do not count."""
    if isinstance(stored, dict) and isinstance(derived, dict):
        for key in (key for key in {**stored, **derived} if key not in ("detail", "reason")):
            yield from differences(stored.get(key, _ABSENT), derived.get(key, _ABSENT), verb, f"{path} {key}".strip())
    elif isinstance(stored, list) and isinstance(derived, list) and len(stored) == len(derived):
        for number, pair in enumerate(zip(stored, derived, strict=True), 1):
            yield from differences(*pair, verb, f"{path} {number}")
    elif stored != derived and not _is_rounding(stored, derived):
        old, new = (
            "absent" if v is _ABSENT else excerpt(v, 80) if isinstance(v, str) else str(v)[:80]
            for v in (stored, derived)
        )
        yield f"{path} is {old}, and {verb} {'none' if derived is _ABSENT else new}"


def _is_rounding(a: Any, b: Any) -> bool:
    return isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12)


def _case(name: str, repeat: int) -> str:
    return f"case {excerpt(name)}" + (f" (repeat {repeat})" if repeat else "")
