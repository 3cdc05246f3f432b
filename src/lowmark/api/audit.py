"""`audit`: what an evaluation plan, or a run, leaves out."""

import os
from dataclasses import dataclass, replace
from typing import Any

from lowmark.api.runs import Run, folder_of
from lowmark.core import strict_json
from lowmark.core.errors import InputError, Place, choices
from lowmark.files.encoding import code_page, open_text
from lowmark.run.folder.output_paths import AUDIT, checked_output
from lowmark.studies.agreement.from_run import StoredRun
from lowmark.studies.audit.from_plan import facts_of_plan
from lowmark.studies.audit.from_run import facts_of_run, unvalidated
from lowmark.studies.audit.verdicts import TASKS, audit_of, claims_of

_MOST_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Audit:
    """What `audit` returns. `report` is all of it as JSON."""

    report: dict[str, Any]
    exit_code: int

    @property
    def claims(self) -> list[dict[str, str]]:
        return list(self.report["claims"])

    @property
    def summary(self) -> dict[str, Any]:
        return dict(self.report["summary"])


def audit(
    plan: Run | str | os.PathLike[str],
    *,
    task: str,
    strict: bool = False,
    clinical_use: bool = False,
    out: str | os.PathLike[str] | None = None,
) -> Audit:
    """Audit a plan in a text file, or a run folder.

    task: report_generation, vqa or classification.
    strict: a Major claim gives the exit code 1.
    clinical_use: clinical use is claimed, whether or not the plan says so.
    out: a file for the JSON.
    """
    if task not in TASKS:
        raise InputError(f"there is no task '{task}'", choices(task, TASKS))
    path = folder_of(plan)
    saved = checked_output(out, AUDIT, path)
    if path.is_dir():
        run = StoredRun(path)
        claims = [*claims_of(facts_of_run(run, clinical_use), task, "the run"), *unvalidated(run)]
    else:
        with open_text(path, code_page(path)) as file:
            text = file.read(_MOST_CHARACTERS + 1)
        if not text.strip() or "\0" in text or text.startswith("%PDF") or len(text) > _MOST_CHARACTERS:
            remedy = f"Save the plan as text or Markdown, of at most {_MOST_CHARACTERS:,} characters."
            raise InputError("this file is empty, too long or not text", remedy, Place(str(path)))
        facts = facts_of_plan(text, path.name)
        facts["clinical_use"] = replace(facts["clinical_use"], holds=clinical_use or facts["clinical_use"].holds)
        claims = list(claims_of(facts, task, path.name))
    report = audit_of(claims, task, str(path))
    saved.write(lambda: strict_json.document(report))
    return Audit(report, int(strict and report["summary"]["n_major"] > 0))
