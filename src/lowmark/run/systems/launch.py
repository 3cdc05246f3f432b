"""Runs a command within limits: `launch.py REPORT LIFELINE MOST_BYTES COMMAND...`, of which two are descriptors.

It passes the command's output on, and writes its exit code, seconds and peak memory to the report. If the command
writes too much, or the lifeline closes because lowmark has ended, it kills all that was started.

Linux counts the memory of the process that starts a command towards the command's peak. This one is small.
"""

import _thread
import os
import select
import sys
import time

FLOODED = "flooded"
_KILL, _BROKEN_PIPE = 9, 13


def _launch(report: int, lifeline: int, most_bytes: int, command: list[str]) -> str:
    for descriptor in (report, lifeline):
        os.set_inheritable(descriptor, False)
    pipes = {stream: os.pipe() for stream in (1, 2)}
    actions = [(os.POSIX_SPAWN_DUP2, inlet, stream) for stream, (_, inlet) in pipes.items()]
    began = time.monotonic()
    child = os.posix_spawnp(command[0], command, os.environ, file_actions=actions, setsigdef=(_BROKEN_PIPE,))
    ended, has_ended = os.pipe()

    def wait() -> None:
        _, status, usage = os.wait4(child, 0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        os.write(has_ended, f"{os.waitstatus_to_exitcode(status)} {time.monotonic() - began} {megabytes}".encode())

    _thread.start_new_thread(wait, ())
    streams = {outlet: stream for stream, (outlet, _) in pipes.items()}
    written = dict.fromkeys(streams, 0)
    # A child that the command leaves behind may hold the pipes open, so the end is the command's and not theirs.
    while (ready := select.select([*streams, ended, lifeline], [], [])[0]) != [ended]:
        if lifeline in ready:
            os.killpg(0, _KILL)
        for outlet in streams.keys() & ready:
            data = os.read(outlet, 1 << 16)
            written[outlet] += len(data)
            if written[outlet] > most_bytes:
                return FLOODED
            os.write(streams[outlet], data)
    return os.read(ended, 200).decode()


if __name__ == "__main__":
    report, lifeline, most_bytes = map(int, sys.argv[1:4])
    os.write(report, _launch(report, lifeline, most_bytes, sys.argv[4:]).encode())
    os.killpg(0, _KILL)
