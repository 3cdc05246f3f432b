"""`manifest.json`: what was scored, and by which rules."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from lowmark.config.loading import Config
from lowmark.config.schema import Spec
from lowmark.core.digest import digest
from lowmark.core.version import __version__
from lowmark.files.images import FOLDER as IMAGES
from lowmark.plugins.source import OPAQUE
from lowmark.run.data.label_matrix import label_rows
from lowmark.run.engine.prepare import Inputs
from lowmark.run.result import RULES

FROM_CASES = {"source": "cases"}
LIVE = ("command", "function", "model")
OF_A_CHECK = ("source", "check_version", "group_by", "imports")
STATISTICS = 2
"""The version of the methods that turn results into metrics, intervals and gates. A run without one has the first."""


def manifest_of(config: Config, inputs: Inputs, system: Mapping[str, Any]) -> dict[str, Any]:
    labels = list(label_rows(inputs.ratings, list(inputs.given.index)))
    asked = {} if system == FROM_CASES else {"given": inputs.given.digest, "system": digest(system)}
    return {
        "lowmark": __version__,
        "rules": RULES,
        "statistics": STATISTICS,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "name": config.name,
        "cases": len(inputs.cases),
        **({"partial": inputs.given.partial} if inputs.given.partial else {}),
        **({"holdout": inputs.holdout.json()} if inputs.holdout else {}),
        **({"images": IMAGES} if inputs.cases.images else {}),
        "system": dict(system),
        "judges": inputs.judges,
        "cluster": inputs.cluster,
        "digests": {
            "config": config.digest,
            "scorers": {scorer.entry.id: scorer.digest for scorer in config.scorers},
            "cases": inputs.cases.digest,
            "labels": digest(labels) if labels else None,
            "endpoints": endpoints_digest(config.spec) if inputs.judges else None,
            **asked,
        },
        # With these, a check's digest can be made again without its code.
        "checks": {
            s.entry.id: {k: s.rules[k] for k in OF_A_CHECK if k in s.rules} for s in config.scorers if s.entry.own_code
        },
        # And with these a judge's, on a machine that would send it elsewhere.
        "endpoints": {s.entry.id: s.rules.get("endpoints") for s in config.scorers if s.entry.judges},
        "opaque": [scorer.entry.id for scorer in config.scorers if scorer.rules.get("source") == OPAQUE],
        "config": config.resolved(),
    }


def endpoints_digest(spec: Spec) -> str:
    return digest({s.id: " ".join(judge.endpoint() for judge in s.every_judge) for s in spec.scorers if s.judges})


def folder_name(manifest: Mapping[str, Any]) -> str:
    """A name that the same run always gets, and no other."""
    return f"{manifest['name']}-{digest([manifest['digests'], manifest['judges'], manifest['rules']])[:8]}"
