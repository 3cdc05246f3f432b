"""Sorts what litellm raises into what to do about it. Its own classes do not: a dead port is an InternalServerError."""

import re
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime

from lowmark.core.errors import JudgeError
from lowmark.core.secrets import redacted
from lowmark.judging.llm.settings import Judge

RETRYABLE = ("rate_limit", "overloaded", "server_error", "timeout", "connection_error", "unreachable")
CASE_SPECIFIC = ("too_long", "refusal")

_NO_KEY = re.compile(r"missing credentials|missing \w+ api key|api key not valid|api_key client option")
_NO_QUOTA = re.compile(
    r"insufficient_quota|credit balance is too low|billing_hard_limit|perday|specified (?:\w+ )?api usage limits"
    r"|credits are depleted|exceeded its (?:monthly )?spending cap"
)
_NO_SYSTEM_ROLE = re.compile(
    r"system (?:role|message|prompt|instruction)s? (?:is |are )?not (?:supported|enabled)|developer instruction is not"
    r"|does not support (?:the )?'?system\b|roles must alternate"
)
_NO_MODEL = re.compile(
    r"provider not provided|model_not_found|(?:invalid|unknown) model|not a valid model"
    r"|model\b[^{}]{0,120}(?:does not exist|not found)"
)
_TOO_LONG = re.compile(
    r"context[ _](?:length|window|size)|prompt is too long|input is too long|max_tokens must be at least 1"
    r"|input token count.{0,40}exceeds"
)
_OVERLOADED = re.compile(r"overloaded|high demand|loading model|busy")
_MODERATED = re.compile(r"moderation|flagged|content[ _](?:policy|filter)")
_SCHEMA = re.compile(r"response_?format|schema|structured output|guided|grammar|json mode")
_LITELLM_PREFIX = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception|Timeout)(?::| -)? )+")


class RequestError(Exception):
    """A request that failed. `kind` is the reason under which a case is left unscored, or why the run stops.

    It `may_be_billed` where the model may have done its work, and the reply was lost on the way. It `is_passing` where
    the server says that it is unavailable, which rejects nothing.
    """

    def __init__(
        self,
        kind: str,
        detail: str,
        retry_after: float | None = None,
        may_be_billed: bool = False,
        is_passing: bool = False,
    ) -> None:
        super().__init__(detail)
        self.is_passing = is_passing
        self.kind, self.detail, self.retry_after, self.may_be_billed = kind, detail, retry_after, may_be_billed

    @property
    def may_be_the_schema(self) -> bool:
        """Servers refuse a schema in many wordings, so any request refused as bad is worth one try without it."""
        named = (
            self.kind in ("server_error", "bad_param") and not self.is_passing and _SCHEMA.search(self.detail.lower())
        )
        return (self.kind == "bad_request" and not self.is_of_the_system_role) or bool(named)

    @property
    def is_of_the_system_role(self) -> bool:
        return bool(_NO_SYSTEM_ROLE.search(self.detail.lower()))


def classify(error: Exception, judge: Judge) -> RequestError:
    message = str(error).partition("Traceback (most recent")[0].strip() or type(error).__name__
    text = f"{message} {getattr(error, 'body', None) or ''}".lower()
    classes = {base.__name__ for cause in causes(error) for base in type(cause).__mro__}
    status = getattr(error, "status_code", None)
    statuses = {getattr(cause, "status_code", None) for cause in causes(error)}  # litellm may call any 5xx a 500
    refused = status in (400, 404, 413, 422) and "JSONDecodeError" not in classes

    if classes & {"ConnectError", "ConnectTimeout", "ClientConnectorError", "ConnectionTimeoutError"}:
        kind = "unreachable"
    elif classes & {"Timeout", "TimeoutError"} or status == 408:
        kind = "timeout"
    elif status == 402 or _NO_QUOTA.search(text):
        kind = "quota"
    elif status == 429:
        kind = "too_long" if "request too large" in text else "rate_limit"
    elif 529 in statuses or (503 in statuses and _OVERLOADED.search(text)):
        kind = "overloaded"
    elif "ContentPolicyViolationError" in classes or (status in (400, 403) and _MODERATED.search(text)):
        kind = "refusal"
    elif status in (401, 403) or _NO_KEY.search(text):
        kind = "bad_key"
    elif status == 413 or "ContextWindowExceededError" in classes or (refused and _TOO_LONG.search(text)):
        kind = "too_long"
    elif (status == 404 or (refused and _NO_MODEL.search(text))) and not _SCHEMA.search(text):
        kind = "unknown_model"
    elif "UnsupportedParamsError" in classes or (refused and any(_names(param, text) for param in judge.params)):
        kind = "bad_param"
    elif refused or "UnicodeEncodeError" in classes:
        kind = "bad_request"
    elif classes & {"ReadError", "WriteError", "RemoteProtocolError", "ConnectionError"}:
        kind = "connection_error"
    else:
        kind = "server_error"
    is_lost = kind in ("timeout", "connection_error") or (kind == "server_error" and "HTTPStatusError" not in classes)
    return RequestError(
        kind,
        _LITELLM_PREFIX.sub("", redacted(message))[:500],
        _retry_after(error, text),
        is_lost,
        not statuses.isdisjoint((502, 503, 504)),
    )


def fatal_error(fault: RequestError, judge: Judge) -> JudgeError:
    """The one message with which a fault ends a run."""
    where = f" at {judge.api_base}" if judge.api_base else ""
    if judge.api_key_env:
        key = f"Put a valid key, with access to this model, in {judge.api_key_env}."
    else:
        key = "Put a valid key in an environment variable, and name it with api_key_env in the judge."
    cause, remedy = {
        "bad_key": ("did not accept the key", key),
        "quota": ("has no quota left", "Add credit or wait for the quota to renew, or choose another --judge."),
        "unknown_model": ("is not a known model", "Check model (provider/name) and api_base, which often ends in /v1."),
        "bad_param": ("does not accept its params", "Remove or correct that entry of params in the judge."),
        "unreachable": ("cannot be reached", "Start the server, or correct api_base in the judge."),
    }.get(fault.kind, ("fails every request", "Check the server, and the judge's timeout and concurrency."))
    resume = "Replies so far are cached, so the same command resumes; --no-judge runs the checks alone."
    return JudgeError(f"the judge {judge.model}{where} {cause}: {fault.detail}", f"{remedy}\n  {resume}")


def _names(param: str, text: str) -> bool:
    return bool(re.search(rf"\b{re.escape(param.lower())}\b", text))


def causes(error: BaseException) -> Iterator[BaseException]:
    cause: BaseException | None = error
    for _ in range(12):
        if cause is None:
            return
        yield cause
        cause = cause.__cause__ or cause.__context__


def _retry_after(error: Exception, text: str) -> float | None:
    """Seconds, from a Retry-After header in either of its forms (RFC 9110, 10.2.3), or from Gemini's body."""
    if delay := re.search(r"retrydelay\W{1,9}(\d+(?:\.\d+)?)s", text):
        return float(delay[1])
    headers = {name.lower(): value for name, value in (getattr(error, "litellm_response_headers", None) or {}).items()}
    written = str(headers.get("retry-after", "")).strip()
    if re.fullmatch(r"\d+(?:\.\d+)?", written):
        return float(written)
    try:
        return max(0.0, parsedate_to_datetime(written).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
