"""Results as columns of numbers, a few bytes a case, from which every metric is computed.

It reads the rows of `results.jsonl` and nothing else, so a stored run gives the same metrics again.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from lowmark.config.metric_specs import IN_DOUBT, MODEL, column_of
from lowmark.config.schema import Spec
from lowmark.core.combiner import VERDICTS
from lowmark.core.outcome import NEEDS_REVIEW, NOT_APPLICABLE, OUT_OF_SCOPE, is_failure
from lowmark.core.scale import position
from lowmark.run.result import failures


class Column:
    """The cases that have a value, and the others by reason. A plain value has the denominator 1.

    `undecided`, `unexamined` and `out_of_scope` hold the rows that a `Metric` counts under those names.
    """

    def __init__(self) -> None:
        self.rows, self.values, self.denominators = array("I"), array("d"), array("d")
        self.left_out: dict[str, array[int]] = defaultdict(lambda: array("I"))
        self.undecided, self.unexamined, self.out_of_scope = array("I"), array("I"), array("I")
        self.in_doubt = array("I")
        self.statistic, self.counts = "", array("d")
        """For a measure that is `Counts`, those of each row in turn. Its `values` are then 0."""
        self.strata = array("I")
        self.shares: dict[tuple[str, float], int] = {}
        """For a weighted measure, the number that `strata` has for each stratum with its share."""

    def add(self, row: int, value: float, denominator: float = 1) -> None:
        if denominator != 1 or self.denominators:
            # Most columns never need these, so they are stored from the first that is not 1.
            self.denominators.extend([1] * (len(self.values) - len(self.denominators)) + [denominator])
        self.rows.append(row)
        self.values.append(value)


class ResultColumns:
    def __init__(self, spec: Spec) -> None:
        self.cases = 0
        self.columns: dict[str, Column] = defaultdict(Column)
        self.without_output = array("I")
        self.system_failures: Counter[str] = Counter()
        self.few_shot_rows: dict[str, list[int]] = defaultdict(list)
        """For a judge, the cases that it was shown as examples."""
        self.unscored = 0
        self.failed: Counter[tuple[str, str]] = Counter()
        self.examples: dict[tuple[str, str], dict[str, str]] = {}
        self._scorers = {
            scorer.id: (column_of(scorer), scorer.scale, [name for name in scorer.measures if not name.endswith("/*")])
            for scorer in spec.scorers
        }
        self._with_floor = {s.id for s in spec.scorers if s.veto_below is not None}
        dimensions = spec.combine.dimensions if spec.combine else []
        self._decided_by = {d.name: str(d.deterministic or d.judge).partition("/")[0] for d in dimensions}
        self._essential = {self._decided_by[d.name] for d in dimensions if d.essential}
        self._can_veto = {
            s.id: s.is_model
            for s in spec.scorers
            if s.uses or s.veto_below is not None or (s.rubric and s.rubric.can_veto)
        }

    def add(self, result: Mapping[str, Any]) -> None:
        row = self.cases
        self.cases += 1
        for name, entry in result["scores"].items():
            self._add_score(row, name, entry)
        for veto in (veto for veto in result["vetoes"] if veto["scorer"] is None):
            self.without_output.append(row)
            self.system_failures[veto["code"]] += 1
        failed = failures(result)
        self.unscored += bool(failed)
        for name, reason, detail in failed:
            self.failed[name, reason] += 1
            self.examples.setdefault((name, reason), {"id": result["id"], "detail": detail})
        self._add_mark(row, result, "", any(self._can_veto.get(name) is False for name, _, _ in failed))
        if "model/vetoes" in result:
            self._add_mark(row, result, MODEL, any(name in self._can_veto for name, _, _ in failed))

    def _add_score(self, row: int, scorer: str, entry: Mapping[str, Any]) -> None:
        column, scale, declared = self._scorers[scorer]
        if reason := entry.get("unscored"):
            self.columns[column].left_out[reason].append(row)
            self.columns[column].out_of_scope.extend([row] * _is_out_of_scope(entry))
        else:
            self.columns[column].add(row, position(scale, entry["value"]))
        if "example" in entry:
            self.few_shot_rows[scorer].append(row)
        absent = {"unscored": reason or "not_reported"}
        for name, measure in (dict.fromkeys(declared, absent) | entry.get("measures", {})).items():
            target = self.columns[f"{column}/{name}"]
            if not isinstance(measure, dict):
                target.add(row, measure)
            elif "unscored" in measure:
                target.left_out[measure["unscored"]].append(row)
                # A measure may be defined for some cases alone, as an abstention is for a false premise.
                if _is_out_of_scope(entry) or (not reason and measure["unscored"] == NOT_APPLICABLE):
                    target.out_of_scope.append(row)
            elif "counts" in measure:
                target.add(row, 0)
                target.statistic = measure["statistic"]
                target.counts.extend(measure["counts"])
            elif "stratum" in measure:
                target.add(row, measure["value"])
                target.strata.append(
                    target.shares.setdefault((measure["stratum"], measure["share"]), len(target.shares))
                )
            else:
                target.add(row, measure["numerator"], measure["denominator"])

    def _add_mark(self, row: int, result: Mapping[str, Any], prefix: str, veto_unknown: bool) -> None:
        vetoed = bool(result[f"{prefix}vetoes"])
        self.columns[f"{prefix}veto"].add(row, vetoed or IN_DOUBT * bool(result.get(f"{prefix}doubts")))
        if veto_unknown and not vetoed:
            self.columns[f"{prefix}veto"].undecided.append(row)
        if not vetoed and self._escapes_vetoes(result["scores"], prefix):
            self.columns[f"{prefix}veto"].unexamined.append(row)
        scores = dict(result.get(f"{prefix}dimensions", ()))
        reasons = result.get(f"{prefix}reasons", {})
        if verdict := result.get(f"{prefix}verdict"):
            scores["overall"] = result[f"{prefix}overall"]
            self.columns[f"{prefix}verdict"].add(row, VERDICTS.index(verdict))
            if verdict == "UNKNOWN" and reasons["overall"] == NEEDS_REVIEW:
                self.columns[f"{prefix}verdict"].in_doubt.append(row)
            elif verdict == "UNKNOWN" and is_failure(reasons["overall"]):
                self.columns[f"{prefix}verdict"].undecided.append(row)
            elif verdict == "UNKNOWN" and not self._is_outside("overall", result):
                self.columns[f"{prefix}verdict"].unexamined.append(row)
            elif verdict != "UNKNOWN" and not vetoed and self._lacks_an_essential(result["scores"], prefix):
                self.columns[f"{prefix}verdict"].unexamined.append(row)
                self.columns[f"{prefix}score/overall"].unexamined.append(row)
        for name, score in scores.items():
            if score is None:
                self.columns[f"{prefix}score/{name}"].left_out[reasons[name]].append(row)
                self.columns[f"{prefix}score/{name}"].out_of_scope.extend([row] * self._is_outside(name, result))
            else:
                self.columns[f"{prefix}score/{name}"].add(row, score)

    def _is_outside(self, score: str, result: Mapping[str, Any]) -> bool:
        scorers = self._decided_by.values() if score == "overall" else [self._decided_by[score]]
        return all(_is_out_of_scope(result["scores"].get(name, {})) for name in scorers)

    def _lacks_an_essential(self, scores: Mapping[str, Any], prefix: str) -> bool:
        """Whether the case lacks what the scorer of an essential dimension needs, and has its mark from the others."""
        entries = (scores[name] for name in self._essential if name in scores)
        seen = (entry for entry in entries if prefix or entry["kind"] != "model")
        return any(entry.get("unscored") == NOT_APPLICABLE and not _is_out_of_scope(entry) for entry in seen)

    def _escapes_vetoes(self, scores: Mapping[str, Any], prefix: str) -> bool:
        """Whether the case lacks what each scorer that is there to veto it would need."""
        able = [name for name, is_model in self._can_veto.items() if prefix or not is_model]
        entries = [scores[name] for name in self._with_floor.intersection(able) or able]
        if not all(entry.get("unscored") == NOT_APPLICABLE for entry in entries):
            return False
        return not all(map(_is_out_of_scope, entries))


def _is_out_of_scope(entry: Mapping[str, Any]) -> bool:
    return bool(entry.get("detail") == OUT_OF_SCOPE.detail)
