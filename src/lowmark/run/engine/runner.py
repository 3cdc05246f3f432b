"""The one engine. Checks run on the caller's thread, judges on their loop, and results leave in input order."""

import queue
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from lowmark.config.judges import ByJudge
from lowmark.config.loading import Config
from lowmark.config.scorers import ByCheck, Scorer
from lowmark.core.case import case_from_row, repeat_of
from lowmark.core.combiner import Veto, combine
from lowmark.core.outcome import SKIPPED, Outcome, Scored, Unscored, outcome_from, outcome_json
from lowmark.core.secrets import redacted_json, secrets
from lowmark.files.images import ImageStore
from lowmark.judging.exchange import Call, Question
from lowmark.judging.llm.budget import Budget
from lowmark.judging.llm.cache import CacheOption
from lowmark.judging.llm.client import CachingClient, EarlierReplies, OnCacheMiss
from lowmark.judging.llm.event_loop import submit
from lowmark.judging.llm.identity import Identity
from lowmark.judging.rubrics.base import DOUBTS
from lowmark.run.data.case_store import CaseStore
from lowmark.run.engine.judging import Ask, Judged, run_judges
from lowmark.run.engine.scoring import CaseRow, Groups, run_check, settled, system_failure
from lowmark.run.options import Progress, no_progress
from lowmark.run.result import Result, result_of

# One slow case holds back those behind it. They go on being scored until this many wait to be written.
_MOST_WAITING = 10_000
_TICK = 0.2


class Answers(Protocol):
    """Where the judges' answers come from: the judges, or a stored run."""

    def for_case(self, case: CaseRow) -> tuple[Mapping[str, Outcome], Ask]:
        """The outcomes that are known already, and how to ask for the rest. Called once a case, in order."""

    def close(self) -> None: ...


class LiveAnswers:
    """The judges themselves, through the cache. It is opened only if one is asked."""

    def __init__(
        self,
        cache: CacheOption,
        config: Config,
        judges: bool,
        images: ImageStore,
        budget: Budget | None = None,
        on_miss: OnCacheMiss | None = None,
        unusable: Path | None = None,
        earlier: EarlierReplies | None = None,
    ) -> None:
        is_asked = judges and any(scorer.judges for scorer in config.spec.scorers)
        self._client = CachingClient(cache, images, budget, on_miss, unusable, earlier) if is_asked else None

    def for_case(self, case: CaseRow) -> tuple[Mapping[str, Outcome], Ask]:
        return {}, self._ask

    def close(self) -> None:
        if self._client:
            submit(self._client.close()).result()

    def _ask(
        self, scorer: str, identity: Identity, question: Question, repeat: int, calls: list[Call]
    ) -> Awaitable[Outcome]:
        assert self._client
        return self._client.ask(identity, question, repeat, calls)


@dataclass(frozen=True, slots=True)
class Finished:
    case: CaseRow
    result: Result
    judged: Mapping[str, Judged]


@dataclass(slots=True)
class _Started:
    case: CaseRow
    failure: Veto | None
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    judging: Future[dict[str, Judged]] | None = None


def active_scorers(config: Config, judges: bool) -> Sequence[Scorer]:
    return [scorer for scorer in config.scorers if judges or not scorer.entry.is_model]


def score_cases(
    config: Config, cases: CaseStore, judges: bool, answers: Answers, progress: Progress = no_progress
) -> Generator[Finished, None, None]:
    """Close the generator to stop early: that cancels the requests in flight."""
    engine = _Engine(config, cases, judges, answers, progress)
    try:
        for case in cases:
            engine.start(case)
            yield from engine.finished(until=engine.has_room)
        yield from engine.finished(until=lambda: not engine.waiting)
    finally:
        engine.close()


class _Engine:
    def __init__(self, config: Config, cases: CaseStore, judges: bool, answers: Answers, progress: Progress) -> None:
        self._policy, self._total, self._answers, self._progress = config.policy, len(cases), answers, progress
        self._scorers, self._images = active_scorers(config, judges), cases.images
        # Of all scorers, so that a case is a system failure or not whether or not the judges run.
        self._expects_output = any("output" in scorer.reads for scorer in config.scorers)
        self._groups = {
            scorer.entry.id: Groups(scorer, scorer.method, cases, self._expects_output)
            for scorer in self._scorers
            if isinstance(scorer.method, ByCheck) and scorer.method.check.group_by
        }
        self._with_examples = [scorer.entry for scorer in self._scorers if scorer.entry.has_seen_cases]
        self._most_active = 2 * sum(judge.concurrency for s in self._scorers for judge in s.entry.every_judge) + 1
        self._checks = [scorer.entry.id for scorer in self._scorers if not scorer.entry.is_model]
        self._secrets = secrets(plain_words=False)
        self._active = self._done = 0
        self._ended: queue.SimpleQueue[Future[dict[str, Judged]]] = queue.SimpleQueue()
        self.waiting: deque[_Started] = deque()

    def start(self, case: CaseRow) -> None:
        started = _Started(case, system_failure(case, self._expects_output))
        known, ask = self._answers.for_case(case)
        to_judge = []
        for scorer in self._scorers:
            name = scorer.entry.id
            if outcome := known.get(name) or settled(scorer, case, started.failure):
                started.outcomes[name] = outcome
            elif isinstance(scorer.method, ByJudge):
                to_judge.append(scorer)
            elif name in self._groups:
                started.outcomes[name] = self._groups[name].outcome(case)
            else:
                [started.outcomes[name]] = run_check(scorer, scorer.method, [case], self._images)
        skips = any(scorer.entry.skip_vetoed for scorer in to_judge)
        if skips and combine(self._policy, started.outcomes, judged=False).vetoes:
            skipped = Unscored(SKIPPED, "a check had vetoed the case, so the judge was not asked")
            started.outcomes |= {scorer.entry.id: skipped for scorer in to_judge if scorer.entry.skip_vetoed}
            to_judge = [scorer for scorer in to_judge if not scorer.entry.skip_vetoed]
        self.waiting.append(started)
        if to_judge:
            checked = (started.outcomes[name] for name in self._checks)
            doubts = [doubt for outcome in checked if isinstance(outcome, Scored) for doubt in outcome.doubts]
            started.judging = submit(run_judges(ask, to_judge, {**case, DOUBTS: doubts} if doubts else case))
            started.judging.add_done_callback(self._ended.put)
            self._active += 1
        else:
            self._done += 1
            self._progress(self._done, self._total)

    def has_room(self) -> bool:
        return self._active < self._most_active and len(self.waiting) < _MOST_WAITING

    def finished(self, until: Callable[[], bool]) -> Iterator[Finished]:
        while True:
            while not self._ended.empty():
                self._take_ended()
            while self.waiting and (not (judging := self.waiting[0].judging) or judging.done()):
                yield self._finish(self.waiting.popleft())
            if until():
                return
            self._take_ended()

    def close(self) -> None:
        for started in self.waiting:
            if started.judging:
                started.judging.cancel()
        self._answers.close()

    def _take_ended(self) -> None:
        """Raises at once what stopped any case, however long the cases before it take."""
        try:
            self._ended.get(timeout=_TICK).result()
            self._active -= 1
            self._done += 1
        except queue.Empty:
            pass
        self._progress(self._done, self._total)

    def _finish(self, started: _Started) -> Finished:
        case, judged = started.case, started.judging.result() if started.judging else {}
        outcomes = started.outcomes | {name: judgement.outcome for name, judgement in judged.items()}
        # Whatever a check, a judge or a server said leaves the engine here.
        if self._secrets and any(map(repr(outcomes).__contains__, self._secrets)):
            outcomes = {name: outcome_from(redacted_json(outcome_json(each))) for name, each in outcomes.items()}
        result = result_of(case["id"], repeat_of(case), self._policy, outcomes, started.failure)
        for entry in self._with_examples:
            if entry.has_seen(case_from_row(case)):
                result["scores"][entry.id]["example"] = True
        return Finished(case, result, judged)
