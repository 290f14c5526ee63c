"""`status`, `cancel` and `run -d` as commands, from spawn to exit."""

import os
import sys
import termios
from contextlib import contextmanager
from statistics import median

from ..peers.pueue import Pueue
from ..peers.supervisord import Supervisord
from ..sampling import interleave, medians, timed
from ..table import compare
from ..user import new_user

BASELINE = "import argparse, json, socket"
ENDED = 5  # as many as `status` shows
SLEEP = "sleep 600"


@contextmanager
def terminal():
    """A descriptor to print to, and a function that discards what was printed."""
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (40, 120))
    with open(screen, "rb"), open(device, "wb"):
        yield device, lambda: termios.tcflush(screen, termios.TCIFLUSH)


def status(user):
    with terminal() as (device, clear):

        def on_terminal():
            clear()
            return timed(user.agent_box, "status", stdout=device)

        samplers = {
            "python": lambda: timed(user.execute, sys.executable, "-c", BASELINE),
            "`status` to a pipe": lambda: timed(user.agent_box, "status"),
            "`status` to a terminal": on_terminal,
        }
        ms = medians(samplers, 40)
    python = ms.pop("python")
    for title, ours in ms.items():
        yield compare(title, ours, f'`python -c "{BASELINE}"`', python, at_most=1.3)


def cycle(start, status, stop, wait=lambda _: None):
    """Milliseconds to start a job, to list it and to stop it."""
    jobs = []
    ms = timed(lambda: jobs.append(start())), timed(status), timed(stop, *jobs)
    wait(*jobs)
    return ms


def beside_peers(user, other):
    pueue, supervisord = Pueue(other), Supervisord(other, {"sleep": SLEEP})

    def ours():
        return cycle(
            lambda: user.agent_box("run", "-d", "--", *SLEEP.split()).decode().strip(),
            lambda: user.agent_box("status"),
            lambda worker: user.agent_box("cancel", worker),
            lambda worker: user.call("worker.wait", id=worker),
        )

    def supervisorctl():
        return cycle(
            lambda: supervisord.cli("start", "sleep"),
            lambda: supervisord.cli("status"),
            lambda _: supervisord.cli("stop", "sleep"),
        )

    def pueue_client():
        return cycle(
            lambda: pueue.start(SLEEP), lambda: pueue.cli("status"), pueue.stop, pueue.wait
        )

    cycles = interleave({"ours": ours, "supervisorctl": supervisorctl, "pueue": pueue_client}, 11)
    steps = (("run -d", "start", "add"), ("status", "status", "status"), ("cancel", "stop", "kill"))
    for step, (command, its_command, pueue_command) in enumerate(steps):
        ms = {name: median(each[step] for each in taken) for name, taken in cycles.items()}
        peer = f"`supervisorctl {its_command}`"
        yield compare(f"`{command}`", ms["ours"], peer, ms["supervisorctl"], at_most=1 / 3)
        yield compare("", ms["ours"], f"`pueue {pueue_command}`", ms["pueue"])


def measure():
    with new_user() as user, new_user() as other:
        user.env["TERM"] = "xterm-256color"
        for _ in range(ENDED):
            user.finish(argv=["true"])
        yield from status(user)
        yield from beside_peers(user, other)
