"""A litellm model as the system. It takes a judge's rate limit and retries, and never its cache."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from itertools import pairwise
from typing import Any

from lowmark.config.metric_names import USED
from lowmark.core.content import MESSAGES, TOOL_CALLS, as_messages, field_text, images_in
from lowmark.core.conversation import ASSISTANT, USER, conversation_in, read_messages
from lowmark.core.errors import BudgetError, InputError, JudgeError
from lowmark.core.outcome import Scored, Unscored
from lowmark.judging.exchange import Call, Messages, Question, Reply, with_images
from lowmark.judging.llm.budget import Budget
from lowmark.judging.llm.event_loop import submit
from lowmark.judging.llm.retry import RetryingClient
from lowmark.judging.llm.settings import Judge
from lowmark.judging.rubrics.templates import Template, TemplateError
from lowmark.run.metrics.types import total
from lowmark.run.systems.job import CRASH, Attempt, Job, System, check_seen, failed

_MOST_THREADS = 256


def model_system(model: Judge, jobs: int | None, budget: Budget) -> System:
    if model.is_local:
        raise InputError("the local judge cannot write an output", "Name a chat model.")
    try:
        template = Template(model.prompt.template) if model.prompt else None
    except TemplateError as fault:
        raise InputError(f"the system's prompt: {fault}", "Correct the prompt.") from None
    sees = [name for name in (template.variables if template else ["input"]) if name != "repeat"]
    check_seen(sees)
    budget.cover(model)
    sender = RetryingClient(model, budget)
    waiting: set[Future[Reply | Unscored]] = set()

    def prompt(job: Job, turn: Any) -> Messages:
        assert template
        values = {name: turn if name == "input" else job.get(name) for name in template.variables}
        texts = {name: "" if value is None else field_text(name, value) for name, value in values.items()}
        try:
            return with_images(template.render(texts), (image for v in values.values() for image in images_in(v)))
        except TemplateError as fault:
            raise InputError(f"the system's prompt, on case {job['id']}: {fault}", "Correct the prompt.") from None

    def ask(messages: Messages, calls: list[Call]) -> Reply | Unscored:
        waiting.add(future := submit(sender.send(Question(messages, lambda reply: Scored(0)), "", calls)))
        try:
            return future.result()
        except BudgetError:
            raise
        except JudgeError as error:
            remedy = error.remedy.partition("\n")[0].replace("--judge", "--model").partition(", or run the checks")[0]
            raise JudgeError(error.cause.replace("the judge", "the system's model", 1), remedy) from None
        finally:
            waiting.discard(future)

    def attempt(job: Job) -> Attempt:
        sent: list[Mapping[str, Any]] = []
        transcript: list[Any] = []
        answers: list[Call] = []
        for turn in (turns := _turns(job["input"], takes_lists=not template)):
            asked = [sent_form for message in read_messages(as_messages(turn)) for sent_form in message.json()]
            sent += (prompt(job, turn)[-1:] if sent else prompt(job, turn)) if template else asked
            calls: list[Call] = []
            if isinstance(reply := ask(list(sent), calls), Unscored):
                return failed(CRASH, f"The model gave no reply ({reply.reason}): {reply.detail}")
            answer = {"role": ASSISTANT, "content": reply.content or ""}
            # No tool is run, so a call is recorded and is not sent back.
            transcript += [*as_messages(turn), answer | ({TOOL_CALLS: reply.tool_calls} if reply.tool_calls else {})]
            sent.append(answer)
            answers.append(calls[-1])
        given = (
            {MESSAGES: transcript}
            if len(turns) > 1
            else {"output": transcript[-1] if TOOL_CALLS in transcript[-1] else transcript[-1]["content"] or None}
        )
        return given | _measured(answers)

    def stop() -> None:
        for future in list(waiting):
            future.cancel()

    described = {
        "source": "model",
        **model.model_dump(include={"model", "api_base", "params", "prompt"}, exclude_none=True),
    }
    return System(described, attempt, min(jobs or model.concurrency, _MOST_THREADS), sees, stop=stop, model=model)


def _turns(given: Any, takes_lists: bool) -> list[Any]:
    """The input of each request. The user's turns that have no answers between them are played one at a time."""
    if takes_lists and isinstance(given, list) and given and all(isinstance(turn, str) for turn in given):
        return given
    if not (conversation := conversation_in(given)) or not conversation.is_unanswered_turns:
        return [given or ""]
    ends = [index + 1 for index, message in enumerate(conversation) if message.role == USER]
    return [given[start:end] for start, end in pairwise([0, *ends])]


def _measured(calls: Sequence[Call]) -> Attempt:
    replies = [call.reply for call in calls if call.reply]
    reasons = [reply.finish_reason for reply in replies]
    return {
        "seconds": sum(call.seconds for call in calls),
        "finish_reason": "length" if "length" in reasons else reasons[-1],
        "model": replies[-1].model,
        **{name: total(getattr(reply, name) for reply in replies) for name in USED},
    }
