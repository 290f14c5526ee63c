"""Many workers, to show that nothing piles up; then supervisor kills; then whole tasks."""

import argparse
import contextlib
import random
import sqlite3
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from tests.support.box import Box
from tests.support.workloads import EVASIVE

from .soak_loop import daily_loop
from .soak_repository import days_in_a_repository

MAX_GROWTH_MB = 4  # SQLite's page cache alone may take 2


def one_worker(box, rpc, chance):
    script, options, state = chance.choice(
        [
            ("true", {}, "done"),
            ("seq 3000; exit 3", {}, "failed"),
            ("echo x >file", {"scratch": True}, "done"),
            (EVASIVE, {}, "cancelled"),
            (EVASIVE, {"timeout_ms": 5}, "timed_out"),
        ]
    )
    key = f"{chance.getrandbits(64):x}"
    number = rpc.call("worker.run", **box.params(script, key=key, **options))["id"]
    with box.connect() as watcher:
        watch = watcher.send("worker.watch", id=number)
        if state == "cancelled":
            assert rpc.call("worker.cancel", id=number)["cancelled"]
        if chance.random() < 0.5:  # else it hangs up in the middle
            watcher.result(watch)
    assert rpc.call("worker.wait", id=number)["state"] == state
    return number, state


def without_a_restart(box, count, chance):
    acknowledged, samples = {}, []
    with box.connect() as rpc:
        supervisor = psutil.Process(rpc.call("hello")["pid"])
        for _ in range(10):
            acknowledged.update(one_worker(box, rpc, chance) for _ in range(count // 10))
            assert box.sandboxed(own_git=True) == []
            megabytes = supervisor.memory_info().rss / 2**20
            samples.append((megabytes, supervisor.num_fds()))
            print(f"{len(acknowledged)} workers: {megabytes:.1f} MB, {samples[-1][1]} descriptors")
    assert samples[-1][0] - samples[0][0] < MAX_GROWTH_MB, "memory grew"
    assert min(fds for _, fds in samples[-3:]) <= max(fds for _, fds in samples[:3]), "a leak"
    return acknowledged


def with_kills(box, count, chance):
    acknowledged = {}
    for kill in range(1, count + 1):
        with box.connect() as rpc:
            pid = rpc.call("hello")["pid"]
            acknowledged.update([one_worker(box, rpc, chance)])
            acknowledged[rpc.call("worker.run", **box.params(EVASIVE))["id"]] = "interrupted"
            rpc.send("worker.run", **box.params(EVASIVE))
            time.sleep(chance.uniform(0, 0.015))  # somewhere in that start, or just after
            box.crash(pid)
        if kill % 50 == 0 or kill == count:
            print(f"{kill} kills: no process left")
    return acknowledged


def soak(box, workers, kills, tasks, landings):
    chance = random.Random(1)
    acknowledged = without_a_restart(box, workers, chance) | with_kills(box, kills, chance)
    acknowledged |= daily_loop(box, tasks) | days_in_a_repository(box, landings)
    assert box.call("session.list", active=True)["sessions"] == []
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        stored = dict(db.execute("SELECT id, state FROM workers"))
    assert acknowledged.items() <= stored.items()
    print("integrity_check: ok.", dict(Counter(stored.values())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--workers", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--landings", type=int, default=60)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="box-") as root,
        contextlib.closing(Box(Path(root).resolve())) as box,
    ):
        soak(box, given.workers, given.kills, given.tasks, given.landings)
