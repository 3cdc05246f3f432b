"""Puts a question to a chat model: the prompt, the fenced case, any examples, the schema and the reader."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from lowmark.core.case import Case
from lowmark.core.errors import excerpt
from lowmark.core.outcome import Finding, Outcome, Scored
from lowmark.core.scale import Ordinal
from lowmark.core.text import as_text, is_blank
from lowmark.judging.exchange import Messages, Question, Reply
from lowmark.judging.parsing.level import read_level
from lowmark.judging.parsing.logprobs import level_measures
from lowmark.judging.parsing.quotes import located
from lowmark.judging.parsing.structured import ParseError, Shape, form_of, read_shape, schema_of
from lowmark.judging.rubrics.templates import Template, fence

T = TypeVar("T")

COPIED = "copied character for character"


@dataclass(frozen=True)
class WorkedExample:
    """A worked example: a case as the judge would see it, and the reply that it should give."""

    shown: Mapping[str, Any]
    level: str
    reasoning: str


@dataclass(frozen=True)
class Prompter:
    """`context` are the fields that the judge may see beside the output."""

    template: Template
    context: Sequence[str]
    evidence: bool = False
    logprobs: bool = False
    points: Mapping[str, float] = field(default_factory=dict)
    reverse: bool = False
    output_first: bool = False

    def shown(self, case: Case, **outputs: Any) -> dict[str, Any]:
        """The output comes last, so that the outputs for one input share a prefix."""
        context, outputs = {name: case.get(name) for name in self.context}, outputs or {"output": case.output}
        return {**outputs, **context} if self.output_first else {**context, **outputs}

    def in_order(self, items: Sequence[T]) -> list[T]:
        return list(reversed(items) if self.reverse else items)

    def choice(
        self,
        case: Case,
        shown: Mapping[str, Any],
        variables: Mapping[str, Any],
        scale: Ordinal,
        shots: Sequence[WorkedExample] = (),
        about: str = "",
    ) -> Question:
        """A question whose answer is one level."""
        offered = Ordinal(self.in_order(scale.levels)) if self.reverse else scale
        quotes = {"evidence": [str]} if self.evidence else {}
        form = (
            "Reply with one JSON object and nothing else: {"
            + ('"evidence": ["..."], ' if self.evidence else "")
            + '"reasoning": "...", "level": "..."}. The level is exactly one of: '
            + ", ".join(json.dumps(level, ensure_ascii=False) for level in offered.levels)
            + (f". The evidence is one or more passages of the case that decide it, {COPIED}." if quotes else ".")
        )
        variables = {**variables, "format": form}
        (*system, asked), whole = self._render(shown, variables)
        turns = [turn for shot in shots for turn in self._turns(shot, variables)]

        def read(reply: Reply) -> Outcome:
            outcome = read_level(reply, scale, whole)
            if isinstance(outcome, Scored) and self.evidence:
                given = read_shape(reply, quotes)["evidence"] if "evidence" in str(reply.content).lower() else []
                outcome = replace(outcome, findings=self.quoted(given, case, shown))
            if isinstance(outcome, Scored) and self.logprobs:
                outcome = replace(
                    outcome, measures=level_measures(reply.logprobs, str(outcome.value), scale, self.points)
                )
            return outcome

        schema = schema_of({**quotes, "reasoning": str, "level": offered})
        return Question([*system, *turns, asked], catch_parse_errors(read), schema, form, about, self.logprobs)

    def labelling(
        self,
        shown: Mapping[str, Any],
        variables: Mapping[str, Any],
        shape: Shape,
        interpret: Callable[[dict[str, Any]], Outcome],
        about: str = "",
        part: Shape | None = None,
    ) -> Question:
        """A question whose answer has many labels, of which all or a `part` are read. `interpret` may raise Misread."""
        form = form_of(shape)
        messages, whole = self._render(shown, {**variables, "format": form, "evidence": self.evidence})
        read = catch_parse_errors(lambda reply: interpret(read_shape(reply, shape, whole)))
        question = Question(messages, read, schema_of(shape), form, about)
        if part is None:
            return question
        return replace(
            question,
            read=catch_parse_errors(lambda reply: interpret(read_shape(reply, part, whole, shape))),
            check=read,
        )

    def quoted(self, quotes: Sequence[str], case: Case, shown: Mapping[str, Any]) -> list[Finding]:
        if not (quotes := [quote for quote in quotes if quote.strip()]):
            raise ParseError("quote_not_found", "the judge quotes nothing")
        # A pair's two outputs are shown under other names.
        names = ["output", *(["baseline"] if "first" in shown else []), *self.context]
        fields = {name: case.get(name) for name in names if not is_blank(case.get(name))}
        return [
            Finding("quoted", "minor", f"The judge quotes {excerpt(quote, 200)}.", located(quote, fields, True))
            for quote in quotes
        ]

    def _render(self, shown: Mapping[str, Any], variables: Mapping[str, Any]) -> tuple[Messages, str]:
        fenced = {name: "" if is_blank(value) else self._fence(name, value) for name, value in shown.items()}
        whole = "\n\n".join(filter(None, fenced.values()))
        return self.template.render({**fenced, **variables, "case": whole}), whole

    def _fence(self, name: str, value: Any) -> str:
        if is_conversation(value):
            value = "\n".join(fence(turn["role"], turn["content"]) for turn in value)
        return fence(name, value)

    def _turns(self, shot: WorkedExample, variables: Mapping[str, Any]) -> Messages:
        judged = shot.shown.get("output", shot.shown.get("first"))
        reply = {"reasoning": shot.reasoning, "level": shot.level}
        content = json.dumps({"evidence": [as_text(judged)], **reply} if self.evidence else reply, ensure_ascii=False)
        return [self._render(shot.shown, variables)[0][-1], {"role": "assistant", "content": content}]


def is_conversation(value: Any) -> bool:
    """Whether this is a list of chat messages, with nothing in them but a role and text."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(turn, dict) and set(turn) == {"role", "content"} for turn in value)
        and all(turn["role"] in ("system", "developer", "user", "assistant", "tool") for turn in value)
    )


def catch_parse_errors(read: Callable[[Reply], Outcome]) -> Callable[[Reply], Outcome]:
    def guarded(reply: Reply) -> Outcome:
        try:
            return read(reply)
        except ParseError as fault:
            return fault.unscored

    return guarded
