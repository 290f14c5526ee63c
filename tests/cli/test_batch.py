"""`agent-box batch`."""

import json
import signal
import subprocess

import pytest

from agent_box.client import Client
from agent_box.client.batch import Batch, split_jobs
from agent_box_protocol import BoxError
from tests.support.rpc import Refused
from tests.support.scenes import (
    GATE,
    inbox,
    open_gate,
    read_until,
    repository,
    stub_profile,
)


@pytest.fixture
def jobs(box):
    repository(box)
    stub_profile(box)

    def write(*prompts):
        (path := box.user_home / "jobs.md").write_text("\n---\n".join(prompts))
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "one\n---\ntwo\n\n  lines",
        "\ufeffone\r\n---\r\ntwo\r\n\r\n  lines\r\n",
        "---\n\none\r--- \t\r\ufeff---\n \n ---\ntwo\n\n  lines\n---\n\n",
    ],
)
def test_jobs_are_the_same_however_the_file_was_saved(text):
    assert split_jobs(text) == ["one", "two\n\n  lines"]


def test_dashes_in_code_or_in_a_sentence_separate_nothing():
    first = "Use:\n````md\n```\n---\n```\n````\n--- a/file\nTitle\n-----\n```x``` y"
    assert split_jobs(f"{first}\n---\ntwo\n```") == [first, "two\n```"]
    with pytest.raises(BoxError, match="begins on line 2 never ends"):
        split_jobs("one\n```\n---\ntwo")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "cannot be read"),
        (b"\n---\n", "no job"),
        ("one".encode("utf-16"), "not UTF-8"),
        (b"one\n\0", "Line 2"),
        (b"job\n---\n" * 501, "at most 500"),
    ],
    ids=["missing", "empty", "utf-16", "nul", "many"],
)
def test_a_bad_file_starts_nothing(box, data, cause):
    if data:
        (box.project / "jobs").write_bytes(data)
    assert cause in box.cli("batch", "jobs", code=2).stderr
    assert not box.home.exists()


def test_a_mistake_that_all_jobs_share_is_said_once(box, jobs):
    assert box.cli("batch", jobs("a", "b"), "-p", "nobody", code=2).stderr.count("agent-box: ") == 1


def test_jobs_wait_for_slots_and_end_in_a_table_and_the_inbox(box, jobs):
    other = box.start(GATE)
    path = jobs(f"RUN {GATE}; touch one", "RUN touch bad", "RUN touch three")
    batch = box.spawn("batch", path, "--check", "test ! -e bad")
    read_until(batch.stderr, "[1/3] #2 started")
    assert box.call("worker.list")["workers"][0]["id"] == 2
    open_gate(box)
    table = batch.communicate()[0].decode().splitlines()
    assert batch.returncode == 1
    assert [" ".join(row.split()[:5]) for row in table[1:]] == [
        "1 #2 done check passed",
        "2 #3 failed check failed",
        "3 #4 done check passed",
    ]
    assert set(inbox(box)) - {other} == {2, 3, 4}
    assert not list(box.project.glob("[ot]*"))


def test_cancelling_one_job_lets_the_rest_run(box, jobs):
    box.configure(max_running=1)
    batch = box.spawn("batch", "--json", jobs(f"RUN {GATE}", "RUN true"))
    read_until(batch.stderr, "#1 started")
    box.cli("cancel", 1)
    found = json.loads(batch.communicate()[0])
    assert [job["worker"]["state"] for job in found] == ["cancelled", "done"]


@pytest.mark.parametrize("ending", ["ctrl-c", "cancel --all", "shutdown"])
def test_an_ended_batch_starts_nothing_more(box, jobs, ending):
    batch = box.spawn("batch", jobs(*[f"RUN {GATE}"] * 3))
    read_until(batch.stderr, "#2 started")
    batch.send_signal(signal.SIGINT) if ending == "ctrl-c" else box.cli(*ending.split())
    table, said = (it.decode() for it in batch.communicate())
    assert (batch.returncode, table.count("cancelled"), table.count("not started")) == (137, 2, 1)
    assert "The batch" in said
    assert (box.home / "supervisor.sock").exists() == (ending != "shutdown")
    assert [it["state"] for it in box.call("worker.list")["workers"]] == ["cancelled"] * 2


def test_a_start_that_a_shutdown_refuses_ends_the_batch_in_the_same_words(box):
    class ShuttingDown(Client):
        def call(self, method, /, **params):
            if method == "worker.run":
                raise BoxError("conflict", "Try again in a moment.", ends_batch=True)
            return super().call(method, **params)

    box.cli("status")
    with ShuttingDown(home=str(box.home), start="never") as client:
        (batch := Batch(client, ["one", "two"], {})).run()
        box.cli("shutdown")
    assert batch.ended_by.startswith("The batch ended")
    assert [job.is_waiting for job in batch.jobs] == [True, True]


def test_cancel_all_ends_a_batch_that_has_nothing_running_yet(box, jobs):
    with box.connect() as rpc:
        rpc.send("supervisor.watch")
        key = rpc.until(lambda _: True)["batch_key"]
    box.cli("cancel", "--all", stdin=subprocess.DEVNULL)
    with pytest.raises(Refused, match="The batch ended"):
        box.start("true", batch_key=key)
