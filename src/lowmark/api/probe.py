"""`probe`: ask a config's judges about the same cases with one thing changed, and see what moves them."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lowmark.api.evaluate import evaluate
from lowmark.api.evaluator import Evaluator, evaluator_of
from lowmark.api.options import ProbeOptions, with_keywords
from lowmark.api.runs import Measurements
from lowmark.config.document import Named
from lowmark.config.metric_names import PROBES
from lowmark.config.schema import ScorerEntry
from lowmark.core import strict_json
from lowmark.core.content import with_output
from lowmark.core.errors import InputError, choices
from lowmark.files.paths import typed_path
from lowmark.files.table import Table, names_in
from lowmark.pages.studies import probe_page
from lowmark.run.data.cases import CaseTable
from lowmark.run.engine.prepare import read_bare_cases
from lowmark.run.engine.usage import add_usage
from lowmark.run.folder.output_paths import PAGE, PROBE, checked_output
from lowmark.run.metrics.slices import Scopes
from lowmark.run.options import Progress
from lowmark.studies.probe import Responses, responses_in, study_probes
from lowmark.studies.probe_changes import CHANGES, CONTROL, HUMBLE, OutputChange


class Probe(Measurements):
    """What `probe` returns. `summary` is all of it as JSON."""

    @property
    def conclusions(self) -> dict[str, dict[str, Any]]:
        """For each scorer a `code` (biased, none_found or unknown), the probes that `found` something, and a `text`."""
        return dict(self.summary["conclusions"])


@with_keywords(ProbeOptions)
def probe(config: Named | Evaluator, cases: Table, options: ProbeOptions) -> Probe:
    """Test every judge of a config for bias."""
    out, progress = typed_path(options.out) if options.out else None, options.progress
    page = checked_output(options.html, PAGE, config, cases)
    study = checked_output(out / "probe.json" if out else None, PROBE, cases)
    evaluator = evaluator_of(config, options.judge)
    spec = evaluator._config.spec
    judged = [entry for entry in spec.scorers if entry.rubric]
    if not judged:
        raise InputError("this config has no judge to probe", "To test its checks, use `lowmark ladder`.")
    scorers, probes = (
        _chosen(options.scorer, [entry.id for entry in judged], "judged scorer"),
        _chosen(options.only, PROBES, "probe"),
    )
    names = [
        name for name in CHANGES if name in (CONTROL, "repeat", *probes) or (name == HUMBLE and "authorship" in probes)
    ]
    # A pair is asked in both orders anyway, and that is its probe of position.
    chosen = [entry for entry in judged if entry.id in scorers]
    singles = [entry for entry in chosen if entry.rubric and not entry.rubric.asks_both_orders]
    jobs = [
        (name, group) for name in names for group in _groups(CHANGES[name], singles if name == "position" else chosen)
    ]
    runs: dict[str, dict[str, Responses]] = {name: {} for name in scorers}
    usage = add_usage({}, {})
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryDirectory() as scratch:
        rows = read_bare_cases(evaluator._config, cases, spool, options, options.cluster)
        scopes, folder = Scopes(rows, len(rows), (), options.cluster), out or Path(scratch)
        for number, (name, group) in enumerate(jobs):
            # Scorers that share a call are asked together here too, or it would not be the same judge.
            asked = [e for e in judged if e in group or (e.together and any(own.together for own in group))]
            run = evaluate(
                {"scorers": [_varied(entry, CHANGES[name]) for entry in asked]},
                _changed(rows, CHANGES[name], group[0]),
                out=folder / f"{name}-{{run}}",
                cache=options.cache,
                progress=progress and _within(progress, number, len(jobs)),
            )
            usage = add_usage(usage, run.summary["usage"])
            for entry in group:
                runs[entry.id][name] = responses_in(run.path, entry)
    for responses in runs.values() if "position" in probes else ():
        responses.setdefault("position", responses[CONTROL])
    summary = study_probes(spec, runs, scopes.whole, options.strict)
    summary |= {"name": evaluator.name, "usage": usage, "notes": scopes.notes}
    study.write(lambda: strict_json.document(summary))
    page.write(lambda: probe_page(summary))
    return Probe(summary)


def _chosen(given: str | Sequence[str], known: Sequence[str], noun: str) -> list[str]:
    names = names_in(given)
    for name in (name for name in names if name not in known):
        raise InputError(f"there is no {noun} '{name}'", choices(name, known))
    return [name for name in known if name in (names or known)]


def _groups(change: OutputChange, scorers: Sequence[ScorerEntry]) -> list[list[ScorerEntry]]:
    """The scorers for which a change makes the same text."""
    groups: dict[str, list[ScorerEntry]] = {}
    for entry in scorers:
        groups.setdefault(change.text(".", entry.rubric) if change.text and entry.rubric else "", []).append(entry)
    return list(groups.values())


def _varied(entry: ScorerEntry, change: OutputChange) -> dict[str, Any]:
    written = entry.model_dump(mode="json", exclude_none=True, exclude={"measures", "skip_vetoed"})
    own = written.get("variant", {})
    changed = {key: own.get(key, 0) + 1 if key == "draw" else not own.get(key) for key in change.variant}
    return written | {"variant": own | changed or None}


def _changed(rows: CaseTable, change: OutputChange, scorer: ScorerEntry) -> Iterator[dict[str, Any]]:
    for row in map(rows.images.inlined, rows):
        output = row.get("output")
        is_text = isinstance(output, str) and output.strip()
        yield (
            with_output(row, change.text(str(output), scorer.rubric))
            if change.text and scorer.rubric and is_text
            else row
        )


def _within(progress: Progress, number: int, runs: int) -> Progress:
    return lambda done, total: progress(number * total + done, runs * total)
