"""Shell scripts for workers that try to outlast a stop, and a supervisor with something changed."""

import os
import select
import sys

from agent_box.core import linux

from .box import eventually

# Five children that an ordinary kill misses. Prints `ready` once they all run.
EVASIVE = """
setsid sleep 999 &
(sleep 999 &)
(setsid sh -c 'sleep 999 &' &)
sh -c 'trap "" TERM HUP INT; exec sleep 999' &
nohup sh -c 'kill -STOP $$; sleep 999' >/dev/null 2>&1 &
echo ready; wait"""

LARGE_TREE = "for i in $(seq 300); do sleep 999 & done; echo ready; wait"

# A real time limit would race the steps before it, so the test moves the deadline to now.
EXPIRE_ON_SIGNAL = """import asyncio, signal
from agent_box_supervisor.workers import stopping
made = stopping.Stopper.__init__
def watched(stopper, timeout_ms):
    made(stopper, timeout_ms)
    expire = lambda: [setattr(it, "deadline", 0) for it in (stopper, stopper.scope)]
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, expire)
stopping.Stopper.__init__ = watched
"""


class Census:
    """The sandboxed processes of one moment. `alive` asks the kernel, with no delay or search."""

    def __init__(self, box):
        self._pidfds = {}
        for process in box.sandboxed():
            try:
                self._pidfds[linux.pidfd_open(process.pid)] = process.pid
            except ProcessLookupError:
                continue
        self._poll = select.poll()
        for pidfd in self._pidfds:
            self._poll.register(pidfd, select.POLLIN)

    def __len__(self):
        return len(self._pidfds)

    def alive(self):
        ended = dict(self._poll.poll(0))
        return [pid for pidfd, pid in self._pidfds.items() if pidfd not in ended]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pidfd in self._pidfds:
            os.close(pidfd)


def serve_with(box, python):
    """Start a real supervisor after running `python` in its process."""
    code = f"{python}\nfrom agent_box_supervisor.__main__ import main\nraise SystemExit(main())"
    process = box.spawn("-c", code, program=sys.executable)
    eventually(lambda: process.poll() is not None or (box.home / "supervisor.sock").exists())
    assert process.poll() is None, process.stderr.read()
    return process
