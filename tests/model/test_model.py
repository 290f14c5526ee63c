"""Whatever tasks and the user do, and in whatever order, no version of the user's is lost.

MODEL_SEEDS=FIRST:END tries other seeds than the usual ones.
"""

import os
from itertools import count

import pytest

from tests.model import editor
from tests.model.walk import Walk
from tests.support.box import eventually
from tests.support.drives import caseless  # noqa: F401
from tests.support.workloads import serve_with

SEEDS = range(*map(int, os.environ.get("MODEL_SEEDS", "0:3").split(":")))
STEPS = 30

# Kills the supervisor just before the step of a write that the file `kill-at` names. The next
# one is forked with its code loaded, after an empty line that says that the old socket is gone.
KILLED_WHILE_WRITING = """
import os, pathlib, signal
import agent_box_supervisor.daemon
from agent_box_supervisor import preload
from agent_box_supervisor.changes import users_folder
from tests.support.writer import at_step, die

def commit(*arguments, real=users_folder.commit):
    file = pathlib.Path(os.environ["HOME"], "kill-at")
    if not file.exists():
        return real(*arguments)
    step = int(file.read_text())
    file.unlink()
    with at_step(step, die):
        return real(*arguments)

users_folder.commit = commit
preload.load_everything()
while child := os.fork():
    if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        raise SystemExit(code)
    pathlib.Path(os.environ["AGENT_BOX_HOME"], "supervisor.sock").unlink()
    print(flush=True)
"""


@pytest.fixture(params=["usual", pytest.param("caseless", marks=pytest.mark.root)])
def top(box, request):
    if request.param == "usual":
        return box.project
    (folder := request.getfixturevalue("caseless") / "project").mkdir()
    return folder


@pytest.mark.parametrize("seed", SEEDS)
def test_no_version_is_lost_in_a_random_history(box, top, seed):
    walk = Walk(box, top, seed)
    for _ in range(STEPS):
        walk.step()


def test_a_supervisor_that_is_killed_at_any_step_of_a_write_leaves_all_or_nothing(box, top):
    root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    parent = serve_with(box, f"import sys; sys.path.insert(0, {root!r})\n{KILLED_WHILE_WRITING}")
    walk = Walk(box, top, seed=0)
    walk.user_edits()
    script = "echo more >>first; mv one/second one/SECOND; rm -r two"
    box.finish(script, cwd=str(top), worktree=True, uncommitted=True)
    editor.edit(top, "change", 0, "meanwhile")
    states = {"task.undo": walk.state()}
    box.call("task.apply", id=1)
    states["task.apply"] = walk.state()
    box.call("task.undo", id=1)

    # Each write goes from the present state to the other, so the steps of both get their turn.
    method, steps, finished = "task.apply", {name: count() for name in states}, set()
    while len(finished) < len(states):
        if method not in finished:
            (box.user_home / "kill-at").write_text(str(next(steps[method])))
        try:
            box.call(method, id=1)
            finished.add(method)
        except ConnectionError:
            assert parent.stdout.readline() == b"\n"
            eventually((box.home / "supervisor.sock").exists)
        applied = box.call("task.status", id=1)["applied"] == "all"
        assert walk.state() == states["task.apply" if applied else "task.undo"]
        method = "task.undo" if applied else "task.apply"
    assert min(map(next, steps.values())) > 10
