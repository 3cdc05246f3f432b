"""The cases of a report: each as the page's script reads it, and which are kept when there are too many."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lowmark.config.metric_names import pairs_of
from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import HUMAN, Spec
from lowmark.core.case import EXPECTED_CALLS
from lowmark.core.content import THINKING
from lowmark.core.errors import listed
from lowmark.core.shown_fields import shown_fields
from lowmark.core.text import as_text
from lowmark.files.images import ImageStore
from lowmark.pages.html import embedded
from lowmark.run.data.case_texts import page_texts
from lowmark.run.data.label_matrix import LabelMatrix
from lowmark.run.metrics.rating_vectors import People
from lowmark.run.result import failures, faults_of, open_doubts

MOST_CASES = 10_000
MOST_CHARACTERS = 30_000_000
_THUMBNAIL = 512
FLAGS = {
    "vetoed": "Vetoed",
    "review": "For review",
    "lowered": "Lowered by the judge",
    "against": "Judge against people",
    "unscored": "Unscored",
}


def case_data(
    case: Mapping[str, Any],
    result: Mapping[str, Any],
    spec: Spec,
    images: ImageStore,
    about: Sequence[str] = (),
    people: Mapping[str, tuple[Sequence[str], str]] = {},
) -> dict[str, Any]:
    """`people` has, for a scorer, their medians and their labels in words. Only columns that are read are shown."""
    scores = result["scores"]
    found = (each for entry in scores.values() for key in ("findings", "doubts") for each in entry.get(key, ()))
    marked = [span["field"] for each in found for span in each["evidence"]]
    shown = [column for scorer in spec.scorers if scorer.rubric for column in scorer.rubric.columns]
    first = ["reference" if "reference" in case else "input", "output"]
    names = shown_fields(case, [*first, "input", *shown, "gold", EXPECTED_CALLS, THINKING], marked)
    return {
        "id": result["id"],
        "repeat": result["repeat"],
        "verdict": result.get("verdict"),
        "overall": result.get("overall"),
        "modelVerdict": result.get("model/verdict"),
        "modelOverall": result.get("model/overall"),
        "flags": _flags(result, people),
        "unknown": _why_unknown(result, spec),
        "why": next(iter(faults_of(result)), "")[:300],
        "about": [[name, as_text(case[name])[:200]] for name in about if name in case and name not in names],
        "texts": page_texts(names, images, _THUMBNAIL),
        "scores": [_score(name, entry, people) for name, entry in scores.items()],
    }


def _why_unknown(result: Mapping[str, Any], spec: Spec) -> str:
    """Why the lack of a veto says nothing, if it does not."""
    scores = result["scores"]
    if failed := failures(result):
        return listed(f"{name} is unscored ({reason})" for name, reason, _ in failed)
    if doubts := open_doubts(result):
        return " ".join(f"For review: {doubt['question']}" for doubt in doubts)
    if any("value" in entry for entry in scores.values()):
        return ""
    return "no scorer applies to this case" if len(scores) == len(spec.scorers) else "the judge has not been asked"


def _score(name: str, entry: Mapping[str, Any], people: Mapping[str, tuple[Sequence[str], str]]) -> dict[str, Any]:
    shown = {key: entry[key] for key in ("value", "raw", "unscored", "detail", "reasoning", "findings") if key in entry}
    for doubt in entry.get("doubts", ()):
        worded = {"code": doubt["code"], "severity": "doubt", "message": f"{doubt['message']} {doubt['question']}"}
        shown["findings"] = [*shown.get("findings", ()), worded | {"evidence": doubt["evidence"]}]
    shown["name"] = f"{MODEL if entry['kind'] == 'model' else ''}{name}"
    if name in people:
        shown["people"] = people[name][1]
    if "samples" in entry:
        shown["samples"] = [
            (
                f"{listed(f'{key} {value}' for key, value in each['of'].items())}: "
                f"{each.get('value', each.get('unscored'))}. "
            )
            + each.get("reasoning", "")
            for each in entry["samples"]
        ]
    return shown


def _flags(result: Mapping[str, Any], people: Mapping[str, tuple[Sequence[str], str]]) -> list[str]:
    vetoes, overall, judged = (
        result.get("model/vetoes", result["vetoes"]),
        result.get("overall"),
        result.get("model/overall"),
    )
    holds = {
        "vetoed": vetoes,
        "review": open_doubts(result) and not vetoes,
        "lowered": len(vetoes) > len(result["vetoes"])
        or (overall is not None and judged is not None and judged < overall),
        "against": any(result["scores"][name].get("value", own[0]) not in own for name, (own, _) in people.items()),
        "unscored": failures(result),
    }
    return [flag for flag in FLAGS if holds[flag]]


class CaseList:
    """Keeps every case while they fit, and from then on those that need attention."""

    def __init__(
        self,
        spec: Spec,
        ratings: Mapping[str, LabelMatrix],
        cases: int,
        about: Sequence[str],
        judges: bool,
        images: ImageStore,
    ) -> None:
        self._images = images
        self._spec, self._about = spec, list(dict.fromkeys([*about, *spec.system_sees]))
        self._people = {
            pair.a: People(labelled, cases)
            for pair in pairs_of(spec)
            if pair.against_people
            and (judges or not pair.is_model)
            and len((labelled := ratings[pair.b.removeprefix(HUMAN)]).case)
        }
        self._kept: list[tuple[str, bool, list[str]]] = []
        self._size = self._row = self._needing = 0
        self._keeps_all, self._is_full = cases <= MOST_CASES, False

    def add(self, case: Mapping[str, Any], result: Mapping[str, Any]) -> None:
        people = dict(self._labels_of(self._row))
        self._row += 1
        verdict = result.get("model/verdict", result.get("verdict", "PASS"))
        needs_attention = verdict != "PASS" or bool(_flags(result, people))
        self._needing += needs_attention
        if self._is_full or not (needs_attention or self._keeps_all):
            return
        data = case_data(case, result, self._spec, self._images, self._about, people)
        self._kept.append((embedded(data), needs_attention, data["flags"]))
        self._size += len(self._kept[-1][0])
        if self._size > MOST_CHARACTERS and self._keeps_all:
            self._kept, self._keeps_all = [each for each in self._kept if each[1]], False
            self._size = sum(len(text) for text, _, _ in self._kept)
        if self._size > MOST_CHARACTERS or len(self._kept) > MOST_CASES:
            self._kept.pop()
            self._is_full = True

    def data(self) -> str:
        return f"[{','.join(text for text, _, _ in self._kept)}]"

    def filters(self) -> list[tuple[str, str, int]]:
        counts = Counter(flag for _, _, flags in self._kept for flag in flags)
        return [(flag, words, counts[flag]) for flag, words in FLAGS.items()]

    def limit(self) -> str:
        if self._keeps_all:
            return ""
        which = (
            f"the first {len(self._kept):,} of the {self._needing:,}"
            if self._is_full
            else f"only the {self._needing:,}"
        )
        return (
            f"A report holds at most {MOST_CASES:,} cases or {MOST_CHARACTERS // 10**6} "
            f"MB of them, so it lists {which} "
            f"that need attention. All {self._row:,} are in results.jsonl."
        )

    def _labels_of(self, row: int) -> Iterator[tuple[str, tuple[Sequence[str], str]]]:
        for scorer, people in self._people.items():
            if not any(mask[row] for mask in people.side.left_out.values()):
                side, levels = people.side, people.scale.levels
                accepted = levels[side.level[row] : (side.level if side.upper is None else side.upper)[row] + 1]
                each = listed(
                    f"{n} {name}" for name, n in zip(people.scale.levels, people.counts[row], strict=True) if n
                )
                yield scorer, (accepted, f"{side.named(row, levels)} ({each})")
