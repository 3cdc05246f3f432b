"""How fast one judge is asked: within the limits that it states, and within those that its 429s reveal."""

import asyncio
import math
from collections import deque
from dataclasses import dataclass

from aiolimiter import AsyncLimiter

from lowmark.judging.llm.settings import Judge

_REMEMBERED = 400
_WINDOW = 60.0
_LEAST_ACCEPTED = 8
_CUT = 0.95
# The share by which the rate rises in a second without a 429: at first, later, and where each 429 costs a pause.
_BRISK, _CREEP, _CAUTIOUS = 0.07, 0.005, 0.0015
_STAGGER = 0.012  # somewhat more than the CPU time of one call through litellm


@dataclass(slots=True)
class SentRequest:
    at: float
    tokens: int
    refused: bool = False


class RateLimiter:
    """A 429 halves the requests in flight, and each reply lets one more in again.

    That alone cannot hold a rate when replies are quick, so where 429s come in numbers, requests are also spaced out
    to the rate that was accepted. That is an underestimate, so it rises briskly until the next 429. From then on each
    429 cuts it a little, and it creeps up again, as TCP's does.
    """

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._room, self._in_flight = float(judge.concurrency), 0
        self._turn, self._freed = asyncio.Lock(), asyncio.Event()
        self._sent: deque[SentRequest] = deque(maxlen=_REMEMBERED)
        self._paused_until = self._next = self._slowed_at = 0.0
        self._rate = self._measured = self._quickest = math.inf
        self._replies, self._tokens_owed, self._rise = 0, 0.0, _CREEP
        # Each allows a burst of one request, or of a second's tokens, and so spaces them evenly.
        self._requests = judge.requests_per_minute and AsyncLimiter(1, 60 / judge.requests_per_minute)
        self._tokens = judge.tokens_per_minute and AsyncLimiter(judge.tokens_per_minute / 60, 1)

    async def admit(self, tokens: int) -> SentRequest:
        """Waits for a request's turn. Each must be followed by `ended`."""
        async with self._turn:
            while True:
                now = _now()
                if (wait := max(self._paused_until, self._next) - now) > 0:
                    await asyncio.sleep(wait)
                elif self._in_flight >= int(self._room):
                    self._freed.clear()
                    await self._freed.wait()
                else:
                    break
            await self._within_stated_limits(tokens)
        self._in_flight, now = self._in_flight + 1, _now()
        gap = max(1 / self._pace(now), self._stagger())
        # From when it was due, so that a late wake-up does not lower the rate.
        self._next = max(self._next, now - gap / 2) + gap
        self._sent.append(sent := SentRequest(now, tokens))
        return sent

    def ended(self, sent: SentRequest, tokens: int | None = None) -> None:
        """`tokens` are those that it really took, where the reply says."""
        self._in_flight -= 1
        self._freed.set()
        if not sent.refused:
            self._room, self._replies = min(self._room + 1, self._judge.concurrency), self._replies + 1
            self._quickest = min(self._quickest, _now() - sent.at)
        if tokens is not None:
            self._tokens_owed += tokens - sent.tokens

    def refused(self, sent: SentRequest, retry_after: float | None) -> None:
        now, sent.refused = _now(), True
        # The limit is the account's, so every request waits.
        self._paused_until = max(self._paused_until, now + (retry_after or 0))
        # Requests that were already on their way say nothing of the lower pace.
        if sent.at > self._slowed_at:
            self._room = max(self._room / 2, 1)
            # The floor keeps 429s that come at random, whatever the pace, from slowing the run without end.
            self._rate = max(_CUT * self._pace(now), self._measured / 2)
            self._slowed_at, self._replies, self._rise = now, 0, _CAUTIOUS if retry_after else _CREEP
        recent = [each for each in self._sent if each.at > now - _WINDOW]
        accepted, last = sum(not each.refused for each in recent), recent[-20:]
        is_heavy = sum(each.refused for each in last) >= (2 if self._rate == math.inf else 10)
        if is_heavy and accepted >= _LEAST_ACCEPTED:
            self._rate = self._measured = accepted / max(max(self._paused_until, now) - recent[0].at, 1)
            self._rise = _BRISK

    async def _within_stated_limits(self, tokens: int) -> None:
        """A request's tokens are paid for by the next one's wait, when it may be known how many they really were."""
        while self._tokens and self._tokens_owed > 0:
            self._tokens_owed -= (paid := min(self._tokens_owed, self._tokens.max_rate))
            await self._tokens.acquire(paid)
        self._tokens_owed += tokens
        if self._requests:
            await self._requests.acquire()

    def _pace(self, now: float) -> float:
        # Time in which few requests were answered is no evidence that more would be.
        calm_seconds = min(now - self._slowed_at, self._replies / 20)
        return self._rate * (1 + calm_seconds * self._rise)

    def _stagger(self) -> float:
        """Requests that start together end together, and each then holds its place while the others are worked on.

        Where replies come too quickly to leave room for the gap, CPU is the limit, and a burst takes less of it.
        """
        return _STAGGER if _STAGGER < 0.8 * self._quickest / self._judge.concurrency < math.inf else 0


def _now() -> float:
    return asyncio.get_running_loop().time()
