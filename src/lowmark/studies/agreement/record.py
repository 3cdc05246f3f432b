"""`--save`: writes a study's outcome where later runs of the same judge will find it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import Spec
from lowmark.core import strict_json
from lowmark.core.errors import InputError, Place
from lowmark.files.writing import write_whole
from lowmark.run.engine.answering_models import ANSWERED_BY
from lowmark.run.metrics.judge_validation import FOLDER, FORMAT, read_record, record_name
from lowmark.run.metrics.types import Metrics
from lowmark.studies.agreement.from_run import StoredRun
from lowmark.studies.agreement.study import under


@dataclass(frozen=True)
class Validated:
    """What was scored: by scorer, the `digests` and the models that answered. `opaque` scorers have no source."""

    spec: Spec
    digests: Mapping[str, str]
    answered_by: Mapping[str, Iterable[str]]
    cases_digest: str
    opaque: Collection[str] = ()

    @classmethod
    def of(cls, run: StoredRun) -> Self:
        answered_by, cases = run.summary.get(ANSWERED_BY, {}), run.manifest["digests"]["cases"]
        return cls(run.spec, run.digests["scorers"], answered_by, cases, run.manifest["opaque"])


def saved_reveals(scorer: str, digest: str, project: Path) -> int:
    """How often this judge's record says that held-out labels have been looked at."""
    path = project / FOLDER / record_name(scorer, digest)
    agreements = read_record(path, scorer)["agreements"] if path.exists() else []
    return max((each["settings"].get("reveals") or 0 for each in agreements), default=0)


def save_records(run: Validated, study: Mapping[str, Any], project: Path) -> list[str]:
    """A record for each judge, whatever the conclusion. It holds figures alone: no case, label or rater's name."""
    metrics = Metrics.from_json(study["metrics"])
    studies: dict[str, list[dict[str, Any]]] = {}
    for stem, comparison in study["comparisons"].items():
        if stem.startswith(MODEL) and "conclusion" in comparison:
            kept = {key: comparison[key] for key in ("against", "levels", "nominal", "raters", "epsilon", "conclusion")}
            studies.setdefault(comparison["judge"].partition("/")[0], []).append(
                kept | {"settings": study["settings"], "metrics": Metrics(under(metrics, stem)).json()}
            )
    if not studies:
        raise InputError(
            "there is nothing to save: no model scorer was compared with labels", "Leave --save out, or add --labels."
        )
    for name in (name for name in studies if name in run.opaque):
        raise InputError(f"'{name}' has no source, so a record could not tell when it changes", "Define it in a file.")
    records = {}
    for name, agreements in studies.items():
        scorer, digest = run.spec.scorer(name), run.digests[name]
        assert scorer
        path = project / FOLDER / record_name(name, digest)
        # A study of one scale must not erase what was found on another.
        earlier = read_record(path, name)["agreements"] if path.exists() else []
        held_out = {old["against"] for old in earlier if old["settings"]["reveal"]}
        if not study["settings"]["reveal"] and any(new["against"] in held_out for new in agreements):
            cause = "this record is of held-out labels, and a conclusion on other labels may not replace it"
            raise InputError(cause, "Add --reveal to test it on held-out labels again.", Place(str(path)))
        agreements += [old for old in earlier if all(old["against"] != new["against"] for new in agreements)]
        records[path] = {
            "format": FORMAT,
            "scorer": name,
            "digest": digest,
            "model": scorer.made_by,
            "answered_by": list(run.answered_by.get(name, ())),
            "date": datetime.now(UTC).date().isoformat(),
            "cases_digest": run.cases_digest,
            "agreements": agreements,
        }
    for path, record in records.items():
        write_whole(path, strict_json.document(record), public=True)
    return list(map(str, records))
