"""What a plan in prose says that it does."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lowmark.studies.audit.prose import PlanMention, Prose
from lowmark.studies.audit.verdicts import Fact

_PLAIN = (
    "ngram",
    "clinical_metric",
    "clinical_use",
    "public_benchmark",
    "prompt",
    "decoding",
    "repeated_runs",
    "answer_matching",
)


def facts_of_plan(text: str, name: str) -> dict[str, Fact]:
    prose = Prose(text)

    def fact(mentions: Sequence[PlanMention]) -> Fact:
        seen = next((mention for mention in mentions if mention.affirmed), mentions[0] if mentions else None)
        return Fact(seen.affirmed, f"{name}:{seen.line}", seen.clause[:200]) if seen else Fact(False)

    def unless(term: str, spoiler: str, rescue: str = "(?!)") -> list[PlanMention]:
        spoilt = {
            m.clause for m in prose.mentions(spoiler) if m.affirmed and not re.search(rescue, m.clause, re.IGNORECASE)
        }
        return [replace(m, affirmed=m.affirmed and m.clause not in spoilt) for m in prose.mentions(term)]

    acts = r"\b(?:test|measur|check|assess|evaluat|prob|scor|report|count|quantif|use|compar|audit)\w*"
    blinded = {mention.paragraph for mention in prose.mentions("blinded") if mention.affirmed}
    readers = [replace(m, affirmed=m.affirmed and m.paragraph in blinded) for m in prose.mentions("reader_study")]
    return {term: fact(prose.mentions(term)) for term in _PLAIN} | {
        "reference_standard": fact(
            unless("reference_standard", "machine_made", "adjudicat|verified|reviewed|corrected")
        ),
        "reader_study": fact(readers),
        "faithfulness": fact(unless("faithfulness", "only_a_worry", acts)),
        "contamination": fact(unless("contamination", "only_a_worry", f"{acts}|held|cut")),
    }
