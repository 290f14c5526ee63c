"""The folders that version 0.1.0 made for its tasks still diff, apply and undo.

That version wrote the fixture, in a home at `stored_home.HOME`. It holds a clone that was applied
(task 1), an agent's clone that was not (2), a scratch folder (3) and a cancelled command (4).
"""

from binascii import a2b_base64
from pathlib import Path

import pytest

from tests.supervisor import stored_home
from tests.support.rpc import Refused
from tests.support.scenes import git


@pytest.fixture(autouse=True)
def stored(box):
    stored_home.unpack(box, Path(__file__).with_name("format-1-clones.tar.xz"))
    stored_home.serve(box)


def test_its_history_and_scratch_folder_open_whole(box):
    tasks = box.call("task.list", state="all")["tasks"]
    assert [(it["state"], it["worker"]["state"], it["workspace"]) for it in tasks] == [
        ("done", "cancelled", "in_place"),
        ("done", "done", "scratch"),
        ("open", "done", "clone"),
        ("done", "done", "clone"),
    ]
    assert box.cli("logs", 3).stdout == box.cli("files", 3, "made").stdout == "1\n2\n3\n"
    assert [(row["workers"], row["cost_usd"]) for row in box.json("usage")] == [(1, 0.5)]


def test_a_clone_that_was_applied_still_diffs_and_undoes(box):
    assert b"\n+two\n" in a2b_base64(box.call("task.diff", id=1)["data"])
    with pytest.raises(Refused):
        box.call("task.apply", id=1)
    box.call("task.undo", id=1)
    assert git(box, "status", "--short").stdout == b""


def test_an_agents_clone_continues_and_applies(box):
    with open(box.project / "lines", "a") as file:
        file.write("mine\n")
    follow_up = {"id": 2, "client_env": stored_home.ENV}
    box.call("task.continue", text="RUN touch later", **follow_up)
    assert box.call("worker.wait", id=5)["state"] == "done"
    assert box.call("task.apply", id=2)["files"] == ["binary", "later", "lines"]
    assert (box.project / "lines").read_text().split() == [*map(str, range(1, 20)), "mine"]
    assert (box.project / "binary").stat().st_mode & 0o100


def test_a_clone_syncs_and_its_commits_arrive(box):
    (box.project / "newer").write_text("yours\n")
    git(box, "add", "newer")
    git(box, "commit", "-m", "Newer")
    commit = "git add -A; git -c user.name=A -c user.email=a@b commit -m Task"
    text = f"RUN pwd >where; cp newer seen; {commit}"
    box.call("task.continue", id=2, text=text, sync=True, client_env=stored_home.ENV)
    assert box.call("worker.wait", id=5)["state"] == "done"
    assert box.call("task.apply", id=2)["files"] == ["binary", "lines", "seen", "where"]
    assert (box.project / "where").read_text() == f"{stored_home.HOME}/.agent-box/workers/2/work\n"
    assert git(box, "log", "-2", "--format=%s").stdout == b"Task\nNewer\n"
    assert git(box, "status", "--short").stdout == b" M a.txt\n?? link\n"  # the work of task 1
