"""A judge on loopback, in a process of its own: server.py SECONDS [REQUESTS_A_SECOND [window|bucket [RETRY_AFTER]]].

It prints its port. GET /log gives the time and the status of each request since the last GET.
"""

import asyncio
import json
import socket
import sys
import time

from aiohttp import web

delay, limit = float(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 0
kind, retry_after = [*sys.argv[3:], "", ""][:2]
log: list[tuple[float, int]] = []
allowance = {"left": limit, "at": time.monotonic()}


def is_allowed(now: float) -> bool:
    if kind == "window":
        allowance["left"] = limit if int(now) > int(allowance["at"]) else allowance["left"]
    else:
        allowance["left"] = min(limit, allowance["left"] + limit * (now - allowance["at"]))
    allowance["at"], allowed = now, allowance["left"] >= 1
    allowance["left"] -= allowed
    return allowed


async def complete(request: web.Request) -> web.Response:
    body, now = await request.json(), time.monotonic()
    log.append((now, 200 if not limit or is_allowed(now) else 429))
    if log[-1][1] == 429:
        headers = {"Retry-After": retry_after} if retry_after else {}
        return web.json_response(
            {"error": {"message": "Slow down.", "code": "rate_limit"}}, status=429, headers=headers
        )
    await asyncio.sleep(delay)
    # One reply serves both: inspect-ai's grader looks for its own mark in the text.
    content = json.dumps({"reasoning": "It answers the question. GRADE: C", "level": "good"})
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 400, "completion_tokens": 20, "total_tokens": 420}
    return web.json_response(
        {
            "id": "x",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [choice],
            "usage": usage,
        }
    )


async def logged(_: web.Request) -> web.Response:
    found, log[:] = list(log), []
    return web.json_response(found)


app = web.Application(client_max_size=2**24)
app.add_routes([web.post("/v1/chat/completions", complete), web.get("/log", logged)])
listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
print(listening.getsockname()[1], flush=True)
web.run_app(app, sock=listening, print=None, access_log=None)
