"""What the window reads a task with: either side of a file, what is applied, and a search."""

import base64

import pytest

from tests.support.rpc import Refused
from tests.support.scenes import stub_profile

pytestmark = pytest.mark.usefixtures("repo")


def again(box, script):
    started = box.call("task.exec", id=1, argv=["sh", "-ec", script], client_env=box.env)
    assert box.call("worker.wait", id=started["id"])["state"] == "done"


def files(box, key, **params):
    return {it["path"]: it[key] for it in box.call("task.changes", id=1, **params)["files"]}


def test_either_side_of_a_diff_is_read(box, work):
    def read(path, side, **params):
        return base64.b64decode(box.call("task.read", id=1, path=path, side=side, **params)["data"])

    work("echo one >tool; mv gone moved; head -c 1048580 /dev/zero >big")
    first = files(box, "version")
    again(box, "echo two >tool")
    assert [read("tool", side) for side in ("old", "new")] == [b"tool\n", b"two\n"]
    assert read("tool", "old", last=True) == b"one\n"
    assert read("gone", "old") == read("moved", "new") == b"old\n"
    assert read("big", "new", offset=1048576) == bytes(4)
    for path, side in (("moved", "old"), ("lines", "new"), ("../x", "new")):
        with pytest.raises(Refused, match=r"has no file|not a path inside"):
            read(path, side)
    assert [path for path, it in files(box, "version").items() if it != first[path]] == ["tool"]


def test_changes_that_were_discarded_with_git_no_longer_count_as_applied(box, sh, edit):
    def listed():
        return box.call("task.list")["tasks"][0]["applied"]

    edit("sed -i 1s/1/task/ lines; echo new >tool")
    box.call("task.reopen", id=1)
    sh("echo mine >>lines")
    assert (listed(), files(box, "applied")) == ("all", {"lines": True, "tool": True})
    sh("git checkout lines; echo mine >>lines")
    assert (listed(), files(box, "applied")) == ("some", {"lines": False, "tool": True})
    sh("git stash -q")
    assert box.call("task.status", id=1)["applied"] == "none"
    sh("git stash pop -q")
    assert listed() == "some"
    assert box.call("task.apply", id=1)["files"] == ["lines"]
    assert listed() == "all"


def test_the_latest_worker_is_applied_and_undone_alone(box, sh, work):
    work("sed -i 1s/1/first/ lines; echo first >new; echo first >tool")
    again(box, "sed -i 20s/20/second/ lines; echo second >>new; echo second >other")
    with pytest.raises(Refused, match="changes to new build on earlier work"):
        box.call("task.apply", id=1, last=True)
    box.cli("apply", 1, "lines", "other", "--last")
    assert sh("grep -h '[a-z]' lines other tool") == "second\nsecond\ntool\n"
    assert files(box, "applied", last=True) == {"lines": True, "new": False, "other": True}
    assert [path for path, it in files(box, "applied").items() if it] == ["other"]
    box.call("task.undo", id=1, last=True, paths=["lines"])
    assert sh("git status -s") == "?? other\n"
    box.call("task.apply", id=1)
    assert sh("grep -h '[a-z]' lines new") == "first\nsecond\nfirst\nsecond\n"


def test_a_search_covers_every_word_of_a_task(box):
    def found(search):
        return [it["id"] for it in box.call("task.list", state="all", search=search)["tasks"]]

    stub_profile(box)
    long = "padding " * 100 + "Ünusual 100%"
    box.finish(profile="work", prompt=f"{long}\nRUN echo >$(echo emanelif | rev).txt")
    box.finish("echo other")
    box.call(
        "worker.wait", id=box.call("task.continue", id=1, text="Zebra", client_env=box.env)["id"]
    )
    for search in ("üNUSUAL", "0%", "filename.txt", "zebra  padding", "#3"):
        assert found(search) == [1], search
    assert (found(" "), found("zebra other"), found("p_dding")) == ([2, 1], [], [])
