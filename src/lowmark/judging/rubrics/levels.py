"""The `levels` rubric: the judge chooses one of a scale's named levels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, field_validator

from lowmark.core.case import Case
from lowmark.core.outcome import Evidence, Finding, Sample, Scored
from lowmark.core.scale import Ordinal
from lowmark.core.text import sentences
from lowmark.files.entry import Refusal
from lowmark.judging.exchange import Plan, Question
from lowmark.judging.rubrics.base import Choice, ChoiceRubric
from lowmark.judging.rubrics.prompter import Prompter, WorkedExample
from lowmark.judging.rubrics.registry import rubric_kind

_LEVELS_SCHEMA = {
    "type": ["array", "object"],
    "items": {"type": ["string", "number", "boolean"]},
    "additionalProperties": {"type": ["string", "null"]},
}


@rubric_kind("levels")
class LevelsRubric(ChoiceRubric):
    """What is asked, and on which levels."""

    kind: Literal["levels"] = "levels"
    question: str = Field(min_length=1)
    levels: Annotated[dict[str, str | None], WithJsonSchema(_LEVELS_SCHEMA)]
    """Lowest first: a list, or a mapping from each level to its description."""
    per: Literal["output", "sentence"] = "output"
    """With sentence, each sentence of the output is judged alone and the lowest level stands."""

    prompt = "levels"
    takes_judges_prompt = True
    variables = ("question", "levels", "per")

    @field_validator("levels", mode="before")
    @classmethod
    def _are_a_scale(cls, levels: Any) -> Any:
        if not isinstance(levels, (list, dict)) or any(isinstance(level, (list, dict)) for level in levels):
            raise Refusal("these are not levels", "Write a list such as [no, yes], or lines of level: description.")
        names = ordinal([str(level) for level in levels]).levels
        return levels if isinstance(levels, dict) else dict.fromkeys(names)

    @cached_property
    def scale(self) -> Ordinal:
        return Ordinal(list(self.levels))

    def rules(self) -> dict[str, Any]:
        # The levels go in as a list: their order counts, and that of other keys does not.
        return super().rules() | {"levels": list(self.levels.items())}

    def has_example(self, case: Case) -> bool:
        return any(example.is_of(case, in_part=self.per == "sentence") for example in self.examples)

    @cached_property
    def choice(self) -> Choice:
        return Choice(question=self.question, levels=self.levels, per=self.per)

    def plan(self, case: Case, prompter: Prompter) -> Plan:
        shots = [
            WorkedExample(prompter.shown(e.case), str(self.scale.read(e.level)), e.reasoning) for e in self.examples
        ]
        return self.asked_by(
            lambda part: prompter.choice(
                part, prompter.shown(part), self.choice.variables(prompter), self.scale, shots
            ),
            case,
        )

    def asked_by(self, question: Callable[[Case], Question], case: Case) -> Plan:
        output = case.output
        if self.per == "output" or not isinstance(output, str):
            return Plan([question(case)])
        spans = sentences(output)
        questions = [
            replace(question(replace(case, output=output[start:end])), about=f"sentence {number} of {len(spans)}")
            for number, (start, end) in enumerate(spans, 1)
        ]
        return Plan(questions, partial(_lowest, self.scale, spans))


def ordinal(levels: Sequence[str]) -> Ordinal:
    try:
        return Ordinal(levels)
    except ValueError as error:
        raise Refusal(str(error), "List 2 to 16 distinct levels, lowest first.") from None


def _lowest(scale: Ordinal, spans: Sequence[tuple[int, int]], answers: Sequence[Scored]) -> Scored:
    """The lowest sentence's level, and the lowest of each measure."""
    scored = {span: _moved(answer, span[0]) for span, answer in zip(spans, answers, strict=True)}
    worst = min(scored.values(), key=lambda outcome: scale.levels.index(outcome.value))
    measures = {
        name: min(value for outcome in answers if isinstance(value := outcome.measures[name], float))
        for name in worst.measures
    }
    findings = [
        Finding("low_sentence", "minor", f"This sentence was judged '{outcome.value}'.", [Evidence("output", *span)])
        for span, outcome in scored.items()
        if outcome.value != scale.levels[-1]
    ]
    samples = [Sample({"start": start, "end": end}, outcome) for (start, end), outcome in scored.items()]
    return Scored(worst.value, measures, [*findings, *worst.findings], worst.reasoning, samples)


def _moved(answer: Scored, by: int) -> Scored:
    """A quote's offsets in a sentence, as offsets in the output."""

    def moved(span: Evidence) -> Evidence:
        return Evidence(span.field, span.start + by, span.end + by) if span.field == "output" else span

    return replace(answer, findings=[replace(f, evidence=list(map(moved, f.evidence))) for f in answer.findings])
