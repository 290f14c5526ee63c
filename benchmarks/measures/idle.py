"""The supervisor's memory and wake-ups when idle, and its memory with a stalled watcher."""

import re
import time
from pathlib import Path

import psutil

from ..peers.pueue import Pueue
from ..peers.supervisord import Supervisord
from ..table import Row, compare, figure
from ..user import new_user

JOBS = 3
SETTLE_SECONDS = 2
QUIET_SECONDS = 10
FLOOD_BYTES = 10**9


def family(pid):
    """A daemon and its helpers, such as agent-box's guard."""
    daemon = psutil.Process(pid)
    return [daemon, *daemon.children(recursive=True)]


def status(folder, pattern):
    text = Path(folder, "status").read_text()
    return sum(map(int, re.findall(rf"{pattern}:\s+(\d+)", text)))


def megabytes(pid, field="VmRSS"):
    return sum(status(f"/proc/{process.pid}", field) for process in family(pid)) * 1024 / 1e6


def switches(pid):
    """Context switches so far, by thread."""
    threads = (t for process in family(pid) for t in Path(f"/proc/{process.pid}/task").iterdir())
    return {thread: status(thread, "ctxt_switches") for thread in threads}


def woken(before, after):
    """A thread that has ended woke at least once."""
    ended = len(before.keys() - after.keys())
    return ended + sum(count - before.get(thread, 0) for thread, count in after.items())


def at_rest(user, other):
    pueue, supervisord = Pueue(other), Supervisord(other, {"true": "true"})
    for _ in range(JOBS):
        user.agent_box("run", "--", "true")
        pueue.wait(pueue.start("true"))
        supervisord.run("true")
    peers = {"supervisord": supervisord.daemon.pid, "pueue": pueue.daemon.pid}
    daemons = {"ours": user.supervisor().pid, **peers}
    time.sleep(SETTLE_SECONDS)
    before = {name: switches(pid) for name, pid in daemons.items()}
    time.sleep(QUIET_SECONDS)
    wakes = {name: woken(before[name], switches(pid)) for name, pid in daemons.items()}

    ours = megabytes(daemons["ours"])
    first, *rest = (compare("", ours, n, megabytes(pid), unit="MB") for n, pid in peers.items())
    yield first._replace(measure="Resident memory, idle", target="≤ 42 MB", met=ours <= 42)
    yield from rest
    beside = ", ".join(f"{name}: {wakes[name]}" for name in peers)
    title = f"Wake-ups in {QUIET_SECONDS} s, idle"
    yield Row(title, str(wakes["ours"]), beside, target="0", met=wakes["ours"] == 0)


def stalled(user):
    worker = user.start(argv=["head", "-c", str(FLOOD_BYTES), "/dev/zero"])
    with user.connect() as watcher:
        watcher.send("worker.watch", id=worker)  # and never reads
        assert user.call("worker.wait", id=worker)["state"] == "done"
        pid = user.supervisor().pid
        after, peak = megabytes(pid), megabytes(pid, "VmHWM")
    ours = f"{figure(after, 'MB')} (peak {figure(peak, 'MB')})"
    title = f"Resident memory after {FLOOD_BYTES // 10**9} GB with a stalled watcher"
    yield Row(title, ours, target="< 60 MB", met=after < 60)


def measure():
    with new_user() as user, new_user() as other:
        yield from at_rest(user, other)
        yield from stalled(user)
