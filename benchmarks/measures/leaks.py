"""Processes left after a cancel, and after SIGKILL of the supervisor."""

import signal
import time
from functools import partial

import psutil

from tests.support.box import end_process, eventually

from ..peers import bwrap
from ..peers.pueue import Pueue
from ..peers.srt import Srt
from ..peers.supervisord import BEST, Supervisord
from ..table import Row
from ..user import new_user

CHILDREN = 5
GRACE_SECONDS = 1
# Each child ends up as `sleep`, under a name in this user's own folder, by which it is counted.
EVADE = """\
child=$(dirname "$0")/child
"$child" 600 &
(trap '' HUP INT TERM; exec "$child" 600) &
bash -c 'set -m; "$0" 600 &' "$child"
setsid "$child" 600 &
(setsid nohup "$child" 600 >/dev/null 2>&1 &)
wait
"""


# Each of these starts the job, and returns its supervisor's pid and its usual way to stop it.


def agent_box(user, job):
    worker = user.agent_box("run", "-d", "--", job).strip()
    return user.supervisor().pid, partial(user.agent_box, "cancel", worker)


def pueue(user, job, wrapper=""):
    peer = Pueue(user)
    return peer.daemon.pid, partial(peer.stop, peer.start(f"exec {wrapper} {job}"))


def supervisord(user, job, settings, wrapper=""):
    peer = Supervisord(user, {"job": f"{wrapper} {job}"}, settings)
    peer.start("job")
    return peer.daemon.pid, partial(peer.cli, "stop", "job")


def srt(user, job):
    process = user.background(*Srt(user).attached(job))
    return process.pid, partial(process.send_signal, signal.SIGTERM)


PEERS = {
    "pueue": pueue,
    "pueue, job wrapped in bwrap": partial(pueue, wrapper=bwrap.WRAPPER),
    "supervisord, usual settings": partial(supervisord, settings={}),
    "supervisord, best settings": partial(supervisord, settings=BEST),
    "supervisord, job wrapped in bwrap": partial(supervisord, settings=BEST, wrapper=bwrap.WRAPPER),
    "sandbox-runtime": srt,
}


def left(start, *, crash):
    with new_user() as user:
        job, child = user.project / "evade", user.project / "child"
        job.write_text(f"#!/bin/sh\n{EVADE}")
        job.chmod(0o755)
        child.symlink_to("/bin/sleep")

        def alive():
            commands = (process.info["cmdline"] for process in psutil.process_iter(["cmdline"]))
            return sum(command == [str(child), "600"] for command in commands)

        supervisor, stop = start(user, job)
        eventually(lambda: alive() == CHILDREN)
        if crash:
            end_process(supervisor)
        else:
            stop()
        deadline = time.monotonic() + GRACE_SECONDS
        while (count := alive()) and time.monotonic() < deadline:
            time.sleep(0.02)
        return count


def both(start):
    return f"{left(start, crash=False)} and {left(start, crash=True)}"


def measure():
    ours, target = both(agent_box), "0 and 0"
    title = f"Children left of {CHILDREN}, after a cancel and after SIGKILL of the supervisor"
    yield Row(title, ours, target=target, met=ours == target)
    for name, start in PEERS.items():
        yield Row("", beside=f"{name}: {both(start)}")
