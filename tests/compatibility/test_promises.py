"""What was written against the release keeps working, and what it stored opens whole."""

import pytest

from tests.support.agents import agent_profile, scripted_model
from tests.support.scenes import STUB, git, repository, stub_profile

RELEASED_PROGRAM = """
from agent_box.client import Client

with Client() as box:
    for task in box.call("task.list", state="all")["tasks"]:
        for number in task["workers"]:
            assert list(box.events(number))[-1]["kind"] == "ended"
    print(box.wait(box.run("REPORT old", profile="work")["id"])["report"])
"""


def test_the_releases_client_drives_todays_supervisor(box, release):
    repository(box)
    stub_profile(box, "work", "--env=ANTHROPIC_API_KEY=dummy-key-1234")
    check = "test -e b || { echo RUN touch b; false; }"
    box.cli("run", "--setup", "true", "--check", check, "--retry", 1, "CALL 0 echo hi >a.txt")
    box.cli("undo", 1, "--yes")
    box.cli("apply", 1, "b")
    box.cli("exec", 1, "--", "head", "-c", 3_000_000, "/dev/zero")
    box.cli("done", 1)
    box.cli("reopen", 1)
    box.cli("run", "--worktree", "--uncommitted", "--max-tokens", "1k", "RUN echo new >new")
    box.cli("continue", 3, "--sync", "--check", "false", code=1)
    box.cli("apply", 3, "--branch", "fix")
    box.cli("run", "-p", "work", "-p", "work", "--scratch", "--slash", "/review")

    states = {task["id"]: task["worker"]["state"] for task in box.json("tasks", "--all")}
    assert states == {1: "done", 3: "failed", 5: "done", 6: "done"}
    for command in ("tasks", "status", "inbox"):
        release.cli(box, command)
    assert [task["id"] for task in release.json(box, "tasks", "--all")] == [6, 5, 3, 1]
    for number in range(1, 7):
        assert f"#{number} " in release.cli(box, "status", number)
        release.cli(box, "logs", number)
    assert len(release.cli(box, "logs", 2)) == 3_000_000
    assert "+new" in release.cli(box, "diff", 3)
    assert release.json(box, "apply", 3)["files"] == ["new"]
    assert release.cli(box, "continue", 1, "REPORT again") == "again\n"
    assert release.json(box, "cancel", release.cli(box, "run", "-d", "--", "sleep", 99).strip())[
        "cancelled"
    ]
    program = box.spawn("-P", "-c", RELEASED_PROGRAM, program=release.python, text=True)
    assert program.communicate() == ("old\n", "")


def keeps(new, old):
    """Every key and value of `old` is in `new`, at any depth."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


def test_a_home_that_the_release_wrote_opens_whole(box, release):
    repository(box)
    box.script("claude", STUB)
    for command in (
        ["create", "work", "--type", "cc"],
        ["run", "-p", "work", "RUN echo hi >note\nSPEND 50\nCOST 0.5\nREPORT 写好了"],
        ["continue", 1, "FAIL no"],
        ["run", "--scratch", "--", "sh", "-c", "seq 3 | tee made"],
        ["run", "-d", "--", "sleep", 99],
        ["cancel", 4],
        ["drop", 4],
    ):
        release.cli(box, *command, code=None)
    reads = [["tasks", "--all"], ["sessions"], ["inbox"], ["status"]]
    reads += [[name, number] for name in ("status", "logs") for number in range(1, 5)]
    reads += [["files", number] for number in (1, 3)]
    before = [release.json(box, *read, code=None) for read in reads]
    assert box.call("hello")["version"] == "0.1.0"
    after = [box.json(*read, code=None) for read in reads]
    assert box.call("hello")["version"] != "0.1.0"
    assert [(a, b) for a, b in zip(after, before, strict=True) if not keeps(a, b)] == []
    assert box.cli("files", 3, "made").stdout == "1\n2\n3\n"
    assert [(row["workers"], row["cost_usd"]) for row in box.json("usage")] == [(2, 0.5)]


def test_a_clone_that_the_release_made_still_diffs_and_applies(box, release):
    (box.project / "lines").write_text("".join(f"{number}\n" for number in range(20)))
    repository(box)
    release.cli(box, "run", "--worktree", "--", "sh", "-c", "echo two >>a.txt; ln -s a.txt link")
    release.cli(box, "apply", 1)
    stub_profile(box)
    work = "RUN sed -i 1d lines; printf '\\0\\1' >binary; chmod +x binary"
    release.cli(box, "run", "-p", "work", "--worktree", work)
    patches = [release.cli(box, "diff", number) for number in (1, 2)]

    def without_ids(patch):
        return [line for line in patch.splitlines() if not line.startswith("index ")]

    for number, patch in enumerate(patches, 1):
        assert without_ids(box.cli("diff", number).stdout) == without_ids(patch)
    box.cli("apply", 1, code=1)
    box.cli("undo", 1, "--yes")
    assert git(box, "status", "--short").stdout == b""
    with open(box.project / "lines", "a") as file:
        file.write("mine\n")
    box.cli("continue", 2, "RUN touch later")
    assert box.json("apply", 2)["files"] == ["binary", "later", "lines"]
    assert (box.project / "lines").read_text().split() == [*map(str, range(1, 20)), "mine"]
    assert (box.project / "binary").stat().st_mode & 0o100
    assert "earlier version" in box.cli("continue", 2, "--sync", code=2).stderr


@pytest.mark.agents
def test_a_clone_task_that_the_release_began_continues_its_conversation(box, release):
    repository(box)
    with scripted_model() as model:
        release.cli(box, "status")
        profile = agent_profile(box, "cc", model)
        release.cli(box, "run", "-p", profile, "--worktree", "RUN: echo marmalade >first")
        model.requests.clear()
        box.cli("continue", 1, "RUN: cp first second")
    assert "marmalade" in str(model.requests[0])
    assert box.json("apply", 1)["files"] == ["first", "second"]
