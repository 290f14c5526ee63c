"""`last` is the newest worker of the project that the user stands in."""

import subprocess

import pytest

from tests.support.box import AGENT_BOX
from tests.support.scenes import repository


def git_project(folder):
    folder.mkdir()
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def last(box, cwd, *options):
    return box.json("status", "last", *options, cwd=cwd)["id"]


def test_apply_last_stays_in_its_project(box):
    repository(box)
    other = box.user_home / "other"
    subprocess.run(["git", "clone", "-q", box.project, other], check=True)
    box.cli("run", "--worktree", "--", "touch", "here")
    box.cli("run", "--worktree", "--", "touch", "there", cwd=other)
    box.cli("apply", "last")
    assert (box.project / "here").exists()
    assert not (other / "there").exists()
    assert [task["id"] for task in box.json("done", "LAST", 2)] == [1, 2]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_subfolder_is_in_the_project_and_a_project_below_it_is_not(box, in_git):
    if in_git:
        repository(box)
    (subfolder := box.project / "src").mkdir()
    nested = git_project(box.project / "nested")
    box.finish("true")
    box.cli("exec", "last", "--", "true")
    box.finish("true", cwd=str(nested))
    box.finish("true", scratch=True)
    assert [last(box, it) for it in (box.project, subfolder, nested, box.user_home)] == [2, 2, 3, 4]
    assert last(box, subfolder, "--via", f"{AGENT_BOX} relay") == 2


def test_from_a_project_with_no_task_it_reads_but_changes_nothing(box):
    elsewhere = git_project(box.user_home / "elsewhere")
    assert "No worker has run" in box.cli("apply", "last", cwd=elsewhere, code=2).stderr
    box.finish("true")
    assert last(box, elsewhere) == 1
    commands = [[name, "last"] for name in ("apply", "undo", "done", "drop", "reopen", "cancel")]
    commands += [["open", "last"], ["continue", "--", "last", "x"], ["exec", "last", "--", "true"]]
    for command in commands:
        refusal = box.cli(*command, cwd=elsewhere, code=2).stderr
        assert f"#1, belongs to {box.project}." in refusal
    assert box.json("done", "last", cwd=box.user_home)["state"] == "done"
    box.finish("true", scratch=True)
    assert box.json("done", "last", cwd=elsewhere)["id"] == 2
