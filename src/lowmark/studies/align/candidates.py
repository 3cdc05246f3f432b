"""Makes the candidates for each judge on the first part of the labels, and chooses among them there."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lowmark.config.schema import ScorerEntry
from lowmark.core.errors import InputError, JudgeError
from lowmark.core.scale import position
from lowmark.judging.llm.settings import Judge
from lowmark.run.engine.cost_estimate import CostEstimate
from lowmark.stats.bootstrap import Integers, Mask
from lowmark.stats.means import Z
from lowmark.studies.align.asking import Asker, Trial, dearness
from lowmark.studies.align.calibrating import Calibrator, as_written
from lowmark.studies.align.labelled import Labelled
from lowmark.studies.align.measuring import kappa_of
from lowmark.studies.align.rewriting import CASES_TOKENS, ROUNDS, rewriting_question, rewritten
from lowmark.studies.align.teaching import teaching_cases, worked_examples
from lowmark.studies.align.written import Written, unfitted

METHODS = CALIBRATION, EXAMPLES, RUBRIC = "calibration", "examples", "rubric"
MOST_FAILED = 0.1
_LEAST_GAIN, _MOST_GIVEN_UP = 0.01, 0.05


@dataclass(frozen=True, eq=False)
class Candidate:
    """`judge` numbers the judges that were named. `levels` are cross-validated, where it was calibrated."""

    judge: int
    changes: tuple[str, ...]
    written: Written
    trial: Trial
    levels: Integers

    @property
    def model(self) -> str:
        return self.trial.config.spec.scorers[0].made_by

    @property
    def name(self) -> str:
        return " + ".join(self.changes) or "as it is"

    @cached_property
    def cost(self) -> float | None:
        return self.trial.cost(~self.trial.labelled.held_out)

    @cached_property
    def failed(self) -> float:
        return len(self.trial.failures(~self.trial.labelled.held_out)) / len(self.trial.finished)


class Search:
    """`taught` are the cases set aside for examples and rewriting, and `choosing` the rest of the first part."""

    def __init__(self, asker: Asker, methods: Collection[str], writer: Judge | None, notes: list[str]) -> None:
        self._asker, self._labelled, self._writer, self._notes = asker, asker.labelled, writer, notes
        self._methods = [self._possible(written, methods) for written in asker.config.scorers]
        teaches = any(set(own) - {CALIBRATION} for own in self._methods)
        self._first = ~self._labelled.held_out
        self.taught = teaching_cases(self._labelled) if teaches else np.zeros_like(self._first)
        self.choosing = self._first & ~self.taught

    def plan(self, estimate: CostEstimate) -> None:
        """At most what it will ask. Examples and wording that are yet to be found have stand-ins of their size."""
        everything = np.ones_like(self._first)
        for written, methods in zip(self._asker.config.scorers, self._methods, strict=True):
            self._asker.plan(written, everything, estimate)
            start = unfitted(written)
            if EXAMPLES in methods and (shown := self._with_examples(start, None)):
                self._asker.plan(shown, ~self.taught, estimate)
            if RUBRIC in methods and self._writer:
                for draw in range(1, ROUNDS + 1):
                    cases = self.taught if draw > 1 else everything if EXAMPLES not in methods else self._first
                    self._asker.plan({**start, "variant": {"draw": 1000 + draw}}, cases, estimate)
                    question = rewriting_question(self._asker.ask(start, ~everything))
                    estimate.add_miss(self._writer, question, f"{draw} {written}", more_tokens=CASES_TOKENS)

    def candidates(self) -> Iterator[Candidate]:
        for judge, (written, methods) in enumerate(zip(self._asker.config.scorers, self._methods, strict=True)):
            as_it_is = self._asker.ask(written, self._first)
            yield Candidate(judge, (), written, as_it_is, as_it_is.levels)
            start, is_calibrated = self._asker.ask(unfitted(written), self._first), CALIBRATION in methods
            yield from self._calibrated(judge, (), start, self._first) if is_calibrated else ()
            for method in (method for method in (EXAMPLES, RUBRIC) if method in methods):
                if isinstance(changed := self._changed(method, start), str):
                    self._notes.append(
                        f"{start.config.spec.scorers[0].made_by} has no candidate '{method}': {changed}."
                    )
                    continue
                trial = self._asker.ask(changed, self.choosing)
                yield Candidate(judge, (method,), changed, trial, trial.levels)
                yield from self._calibrated(judge, (method,), trial, self.choosing) if is_calibrated else ()

    def _possible(self, written: Written, methods: Collection[str]) -> list[str]:
        [entry] = self._asker.config.load(written).spec.scorers
        assert entry.rubric
        is_fixed = any(judge.is_entailment for judge in entry.judges)
        lacks = {
            CALIBRATION: entry.is_sampled and entry.id not in entry.sides and "a checklist must be asked once for that",
            EXAMPLES: is_fixed and "it has one fixed instruction",
            RUBRIC: (is_fixed and "it has one fixed instruction")
            or (not entry.rubric.wording and "this kind of rubric has no wording to change")
            or (not self._writer and "it cannot write, so name a model that can with --writer"),
        }
        self._notes += [f"{entry.made_by} has no candidate '{m}': {lacks[m]}." for m in methods if lacks[m]]
        return [method for method in methods if not lacks[method]]

    def _changed(self, method: str, start: Trial) -> Written | str:
        if method == EXAMPLES:
            why = "no case can be one: each is long, has an image, or is judged in several sentences or turns"
            return self._with_examples(start.written, start.levels) or why
        assert self._writer
        return rewritten(self._asker, start.written, self.taught, self._writer)

    def _with_examples(self, written: Written, judged: Integers | None) -> Written | None:
        [scorer] = self._asker.config.load(written).scorers
        assert scorer.entry.rubric
        examples = worked_examples(self._labelled, scorer, self.taught, judged)
        keys = any(examples.values()) and scorer.entry.rubric.with_examples(examples)
        return {**written, "rubric": {**written["rubric"], **keys}} if keys else None

    def _calibrated(self, judge: int, changes: tuple[str, ...], trial: Trial, cases: Mask) -> Iterator[Candidate]:
        calibrator = Calibrator(trial)
        mappings, [entry] = calibrator.fit(cases), trial.config.spec.scorers
        if mappings and _vetoes_all(entry, calibrator.applied(mappings, cases)):
            self._notes.append(f"A calibration of {entry.made_by} is left out, since veto_below would fail every case.")
        elif mappings:
            written = {**trial.written, "calibration": as_written(mappings)}
            yield Candidate(judge, (*changes, CALIBRATION), written, trial, calibrator.cross_validated(cases))
        elif not changes:
            self._notes.append(f"{entry.made_by} has no candidate 'calibration': no mapping of it agrees better.")


def _vetoes_all(entry: ScorerEntry, levels: Integers) -> bool:
    return (
        isinstance(entry.veto_below, str)
        and entry.id in entry.sides
        and levels.max() < position(entry.scale, entry.veto_below)
    )


class Chooser:
    """Compares candidates on the `cases` that all of them scored. One that failed on many is no candidate."""

    def __init__(self, labelled: Labelled, candidates: Sequence[Candidate], choosing: Mask) -> None:
        self._labelled, self.eligible = labelled, [each for each in candidates if each.failed <= MOST_FAILED]
        if not self.eligible:
            example = candidates[0].trial.failures(~labelled.held_out)[0]
            cause = f"the judge failed on {candidates[0].failed:.0%} of the cases, so it cannot be measured"
            raise JudgeError(f"{cause}: {example['unscored']}, {example.get('detail')}", "Mend that first.")
        self.cases = choosing & np.all([each.trial.scored for each in self.eligible], axis=0)
        if not self.cases.any():
            raise InputError("no labelled case was decided by every candidate", "Remove sure_of, and align again.")
        self._kappa = {each: kappa_of(labelled, self.cases, each.levels).value or 0 for each in self.eligible}

    def best_of_each_judge(self) -> list[Candidate]:
        """A change must earn its place: the fewest changes that no other candidate of the judge's clearly beats."""
        best = []
        for judge in dict.fromkeys(each.judge for each in self.eligible):
            own = [each for each in self.eligible if each.judge == judge]
            leader = max(own, key=self._kappa.__getitem__)
            near = [each for each in own if self._is_near(each, leader, errors=0.5)]
            best.append(min(near, key=self._burden))
        return best

    def _burden(self, candidate: Candidate) -> tuple[float, ...]:
        changes = candidate.changes
        return len(set(changes) - {CALIBRATION}), len(changes), dearness(candidate.cost), -self._kappa[candidate]

    def choice(self) -> Candidate:
        """The cheapest of those about as good as the best. Between equal prices, the one that was named first."""
        best = self.best_of_each_judge()
        leader = max(best, key=self._kappa.__getitem__)
        cheaper = [
            each for each in best if dearness(each.cost) < dearness(leader.cost) and self._is_near(each, leader, 1)
        ]
        if cheaper:
            return min(cheaper, key=lambda each: dearness(each.cost))
        return best[0] if best[0].cost == leader.cost and self._is_near(best[0], leader, 0.5) else leader

    def _is_near(self, candidate: Candidate, leader: Candidate, errors: float) -> bool:
        """Within so many standard errors of their paired difference, and in any case within 0.05."""
        behind = self._kappa[leader] - self._kappa[candidate]
        if behind <= _LEAST_GAIN or behind > _MOST_GIVEN_UP:
            return behind <= _LEAST_GAIN
        interval = kappa_of(self._labelled, self.cases, leader.levels, candidate.levels).ci
        return not interval or behind <= errors * (interval[1] - interval[0]) / (2 * Z)
