"""Has a model reword a rubric from the cases on which its judge and the people differ."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from lowmark.config.library import LIBRARY
from lowmark.core.content import HISTORY, field_text
from lowmark.core.outcome import Sample, Scored, Unscored
from lowmark.judging.exchange import Question
from lowmark.judging.llm.settings import Judge
from lowmark.judging.parsing.structured import ParseError
from lowmark.judging.rubrics.prompter import Prompter
from lowmark.judging.rubrics.templates import Template
from lowmark.stats.bootstrap import Mask
from lowmark.stats.cohen import distances
from lowmark.studies.agreement.subject import reasoning_in
from lowmark.studies.align.asking import Asker, Trial
from lowmark.studies.align.labelled import UNKNOWN
from lowmark.studies.align.teaching import seen_by
from lowmark.studies.align.written import Written

ROUNDS = 2
_MOST_CASES, _MOST_CHARACTERS, _LEAST_A_TEXT = 8, 16_000, 1_000
CASES_TOKENS = _MOST_CHARACTERS // 4


def rewritten(asker: Asker, start: Written, taught: Mask, writer: Judge) -> Written | str:
    """Of each round's wording, the one nearest to the people on the `taught` cases; or why there is none."""
    trial, tried = asker.ask(start, taught), list[Trial]()
    why = "it agrees with the people on every case that was set aside to teach from"
    while len(tried) < ROUNDS and _distances(trial).any():
        outcome = asker.ask_one(writer, rewriting_question(trial))
        if isinstance(outcome, Unscored):
            why = f"{writer.model} gave no usable wording ({outcome.detail or outcome.reason})"
            break
        rubric, wording = (
            trial.config.spec.scorers[0].rubric,
            {key: str(text) for key, text in outcome.samples[0].of.items()},
        )
        assert rubric
        if wording == rubric.wording:
            why = f"{writer.model} left the wording as it was"
            break
        tried.append(trial := asker.ask({**start, "rubric": {**start["rubric"], **rubric.reworded(wording)}}, taught))
    best = min(tried, key=lambda each: (len(each.failures(taught)), _distances(each).sum()), default=None)
    return best.written if best else why


def rewriting_question(trial: Trial) -> Question:
    rubric, labelled = trial.config.spec.scorers[0].rubric, trial.labelled
    assert rubric

    def interpret(reply: dict[str, Any]) -> Scored:
        wording = {name: reply[name].strip() or old for name, old in rubric.wording.items()}
        if not any(text.strip(". …") for text in reply.values()):
            raise ParseError("incomplete_reply", "the reply has no wording")
        return Scored(0, samples=[Sample(wording, Scored(0))])

    prompter = Prompter(Template((LIBRARY / "prompts" / "rewrite.jinja").read_text(encoding="utf-8")), ())
    cases = {f"disagreement_{number}": text for number, text in enumerate(islice(_told(trial), _MOST_CASES), 1)}
    variables = {"wording": rubric.wording, "levels": labelled.levels, "question": rubric.question_for_people}
    shape = dict.fromkeys(("reasoning", *rubric.wording), str)
    return prompter.labelling(cases, variables, shape, lambda reply: interpret({n: reply[n] for n in rubric.wording}))


def _distances(trial: Trial) -> Any:
    """By part and case, from the nearer of the people's medians."""
    given, levels = trial.labelled.given, trial.levels[:, None]
    apart = distances(len(trial.labelled.levels), not trial.labelled.nominal)[levels, given].min(axis=1)
    is_between = (given[:, 0] <= trial.levels) & (trial.levels <= given[:, 1])
    return np.where((given[:, 0] == UNKNOWN) | (trial.levels == UNKNOWN) | is_between, 0, apart)


def _told(trial: Trial) -> Iterator[str]:
    """Each disagreement in words, the furthest first, while there is room."""
    labelled, apart, room = trial.labelled, _distances(trial), _MOST_CHARACTERS
    for number, row in sorted(zip(*np.nonzero(apart), strict=True), key=lambda at: -apart[at]):
        part, level = list(labelled.people)[number], labelled.given[number, 0, row]
        shown: Mapping[str, Any] = seen_by(trial.config.scorers[0], labelled.rows[row])
        lines = {name: field_text(name, value) for name, value in shown.items() if name != HISTORY}
        lines |= {
            "criterion": part,
            "the judge's level": labelled.levels[trial.levels[number, row]],
            "the judge's reasons": reasoning_in(trial.finished[row].result, trial.config.spec, labelled.pairs[part].a),
            "the people's level": labelled.people[part].side.named(row, labelled.levels),
            "a rater's comment": labelled.comments.get((part, row, level), ""),
        }
        most = max(_LEAST_A_TEXT, _MOST_CHARACTERS // (2 * len(shown)))
        text = "\n".join(
            f"{name}: {text[:most]}{' [cut]' * (len(text) > most)}" for name, text in lines.items() if text
        )
        if len(text) <= room:
            room -= len(text)
            yield text
