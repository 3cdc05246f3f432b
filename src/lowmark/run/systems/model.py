"""A litellm model as the system. It takes a judge's rate limit and retries, and never its cache."""

from concurrent.futures import Future

from lowmark.core.errors import BudgetError, InputError, JudgeError
from lowmark.core.outcome import Scored, Unscored
from lowmark.core.text import as_text
from lowmark.judging.exchange import Call, Messages, Question, Reply
from lowmark.judging.llm.budget import Budget
from lowmark.judging.llm.event_loop import submit
from lowmark.judging.llm.retry import RetryingClient
from lowmark.judging.llm.settings import Judge
from lowmark.judging.rubrics.prompter import is_conversation
from lowmark.judging.rubrics.templates import Template, TemplateError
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

    def messages(job: Job) -> Messages:
        if template:
            return template.render(
                {name: "" if job.get(name) is None else as_text(job[name]) for name in template.variables}
            )
        return (
            job["input"]
            if is_conversation(job["input"])
            else [{"role": "user", "content": as_text(job["input"] or "")}]
        )

    def attempt(job: Job) -> Attempt:
        calls: list[Call] = []
        try:
            waiting.add(future := submit(sender.send(Question(messages(job), lambda reply: Scored(0)), "", calls)))
            reply = future.result()
            waiting.discard(future)
        except TemplateError as fault:
            raise InputError(f"the system's prompt, on case {job['id']}: {fault}", "Correct the prompt.") from None
        except BudgetError:
            raise
        except JudgeError as error:
            remedy = error.remedy.partition("\n")[0].replace("--judge", "--model").partition(", or run the checks")[0]
            raise JudgeError(error.cause.replace("the judge", "the system's model", 1), remedy) from None
        if isinstance(reply, Unscored):
            return failed(CRASH, f"The model gave no reply ({reply.reason}): {reply.detail}")
        used = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens, "cost": reply.cost}
        return {
            "output": reply.content,
            "seconds": calls[-1].seconds,
            "finish_reason": reply.finish_reason,
            "model": reply.model,
            **used,
        }

    def stop() -> None:
        for future in list(waiting):
            future.cancel()

    described = {
        "source": "model",
        **model.model_dump(include={"model", "api_base", "params", "prompt"}, exclude_none=True),
    }
    return System(described, attempt, min(jobs or model.concurrency, _MOST_THREADS), sees, stop=stop)
