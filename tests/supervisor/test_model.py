"""A real supervisor under a seeded mix of runs, stops, lost links, retries and crashes.

`AGENT_BOX_MODEL_ROUNDS` sets how many stories are played.
"""

import contextlib
import os
import sqlite3
import tempfile
from pathlib import Path

import psutil
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.support.box import Box, eventually
from tests.support.rpc import Refused, output

# Runs until its own file appears. Each has a child that an ordinary kill would miss.
SCRIPT = "setsid sleep 999 & seq 3; until [ -e {0} ]; do sleep 0.01; done; seq 4 6; exit {1}"

any_index = st.integers(0, 99)


class Supervision(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory(prefix="box-")
        self.box = Box(Path(self.folder.name).resolve())
        self.states = {}  # what each acknowledged worker must be
        self.requests = {}
        self.heard = {}  # each worker's events, gathered over many broken watches

    def teardown(self):
        self.box.close()
        self.folder.cleanup()

    def running(self):
        return [number for number, state in self.states.items() if state == "running"]

    def request(self, **options):
        key = f"key{len(self.requests)}"
        return self.box.params(SCRIPT.format(key, len(self.requests) % 2), key=key, **options)

    def start(self, params):
        try:
            number = self.box.call("worker.run", **params)["id"]
        except Refused as refusal:
            refused = refusal.kind, sorted(refusal.data["running"])
        else:
            assert number not in self.states
            self.states[number], self.requests[number] = "running", params
            return number
        assert refused == ("busy", self.running())
        assert len(self.running()) == 2
        return None

    def ends(self, number, state):
        assert self.box.call("worker.wait", id=number)["state"] == state
        self.states[number] = state

    @rule()
    def run(self):
        self.start(self.request())

    @rule(limit=st.integers(1, 30))
    def run_out_of_time(self, limit):
        if number := self.start(self.request(timeout_ms=limit)):
            self.ends(number, "timed_out")

    @precondition(lambda self: len(self.running()) < 2)
    @rule(crash=st.booleans())
    def lose_the_answer_and_retry(self, crash):
        params = self.request()
        with self.box.connect() as rpc:
            rpc.send("worker.run", **params)
        if crash:
            self.crash()
        number = self.start(params)
        if crash and self.box.call("worker.status", id=number)["state"] == "interrupted":
            self.states[number] = "interrupted"

    @precondition(lambda self: self.states)
    @rule(index=any_index)
    def retry_an_old_key(self, index):
        number = self.pick(self.states, index)
        assert self.box.call("worker.run", **self.requests[number])["id"] == number

    @precondition(lambda self: self.running())
    @rule(index=any_index)
    def let_one_finish(self, index):
        number = self.pick(self.running(), index)
        params = self.requests[number]
        (self.box.project / params["key"]).touch()
        self.ends(number, "done" if params["argv"][-1].endswith("0") else "failed")
        assert output(self.box.events(number)) == b"1\n2\n3\n4\n5\n6\n"

    @precondition(lambda self: self.states)
    @rule(index=any_index)
    def cancel(self, index):
        number = self.pick([*self.running(), *self.running(), *self.states], index)
        was_running = self.states[number] == "running"
        assert self.box.call("worker.cancel", id=number)["cancelled"] is was_running
        if was_running:
            self.states[number] = "cancelled"

    @precondition(lambda self: self.states)
    @rule(index=any_index)
    def watch_and_hang_up(self, index):
        number = self.pick(self.states, index)
        heard = self.heard.setdefault(number, [])
        with self.box.connect() as rpc:
            rpc.send("worker.wait", id=number)
            rpc.call("worker.watch", id=number, after=len(heard), follow=False)
        heard += rpc.notes
        assert [event["seq"] for event in heard] == list(range(1, len(heard) + 1))
        assert self.box.events(number, follow=False)[: len(heard)] == heard
        endings = [event["state"] for event in heard if event["kind"] == "ended"]
        assert endings == ([] if self.states[number] == "running" else [self.states[number]])

    @rule()
    def crash(self):
        self.box.kill_supervisor()
        eventually(lambda: not self.box.processes(), seconds=20)
        self.states |= dict.fromkeys(self.running(), "interrupted")

    @invariant()
    def records_and_processes_agree(self):
        workers = self.box.call("worker.list", limit=500)["workers"]
        assert {worker["id"]: worker["state"] for worker in workers} == self.states
        recorded = {worker["pid"] for worker in workers if worker["state"] == "running"}
        assert len(recorded) <= 2
        found = set()
        for process in self.box.sandboxed():
            with contextlib.suppress(psutil.NoSuchProcess):
                line = [process, *process.parents()]
                found.add([p.pid for p in line if p is process or p.name() == "bwrap"][-1])
        assert {pid for pid in found if psutil.pid_exists(pid)} == recorded

    @invariant()
    def each_has_one_ending(self):
        self.box.call("hello")
        with contextlib.closing(sqlite3.connect(self.box.home / "sessions.db")) as db:
            endings = db.execute(
                "SELECT worker, detail FROM history WHERE kind = 'ended'"
            ).fetchall()
            still_open = db.execute("SELECT id FROM sessions WHERE exited_at IS NULL").fetchall()
        assert sorted(endings) == [item for item in self.states.items() if item[1] != "running"]
        assert [number for (number,) in still_open] == self.running()

    def pick(self, numbers, index):
        return list(numbers)[index % len(numbers)]


TestSupervision = Supervision.TestCase
TestSupervision.settings = settings(
    max_examples=int(os.environ.get("AGENT_BOX_MODEL_ROUNDS", "8")),
    stateful_step_count=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
