"""The tasks of format 2 are converted at the supervisor's start, whatever state they are in.

The release of that format wrote the fixture, in a home at `stored_home.HOME`. Its tasks are:

     1  a clone with a commit, a changed submodule, an ignored result, a changed `node_modules`
        and a check's file; it was synced for worker 2, whose file `d` alone was applied
     3  a clone in which a sync left a conflict
     5  a clone whose work is on the branch `kept`
     6  a clone with a commit on a branch that is not checked out
     7  in place, with an edit of the user's between it and its follow-up; it moved `old/x` to an
        ignored name, which keeps that file in the diff
     9  in place in a subfolder, and undone
    10  an agent's scratch folder
    11  in place in `cut`, where the supervisor died in the middle of its undo
    12  in place in `crashed`, where the supervisor died while it ran
"""

import os
import shutil
from binascii import a2b_base64
from pathlib import Path

import msgspec
import pytest

from agent_box_supervisor.changes.users_folder import identity_of
from tests.supervisor import stored_home
from tests.support.earlier import snapshot
from tests.support.rpc import Refused
from tests.support.scenes import git

# Each supervisor is killed at the first step that no earlier one was killed at.
KILL_AT_EVERY_STEP = """
import os, signal, sys
import agent_box_supervisor.daemon
from agent_box_supervisor import migrate, preload
from agent_box_supervisor.changes.store import Store

preload.load_everything()
steps, is_converting = os.path.expanduser("~/steps"), False

def step(*name):
    if is_converting:
        with open(steps, "a+") as file:
            file.seek(0)
            if f"{name}\\n" not in file.readlines():
                print(name, file=file, flush=True)
                os.kill(os.getpid(), signal.SIGKILL)

def audit(event, given):
    if event in ("os.rename", "os.remove", "os.symlink") and os.path.isabs(given[0]):
        path = str(given[event != "os.remove" and "/trash/" not in str(given[1])])
        # These get a new random name at each start, so their steps would never run out.
        is_temporary = any(it in path for it in ("/.scratch-", "/.overlay-", "/trash/"))
        if not is_temporary and os.path.exists(given[0]):
            step(event, path)

def commit(store, whole=Store.commit):
    step("commit", store.path, *store.folders())
    whole(store)

async def save(db, task, summary, whole=migrate.home._save):
    await whole(db, task, summary)
    step("settings", task.id)

async def convert_home(*given, whole=migrate.convert_home):
    global is_converting
    is_converting = True
    news = await whole(*given)
    is_converting = False
    return news

Store.commit, migrate.home._save, migrate.convert_home = commit, save, convert_home
while child := os.fork():
    if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        raise SystemExit(code)
sys.addaudithook(audit)
"""


@pytest.fixture
def stored(box):
    stored_home.unpack(box, Path(__file__).with_name("format-2-tasks.tar.xz"))
    # A journal knows its folder by its inode, which unpacking has changed.
    [journal] = (box.home / "journals").iterdir()
    fields = msgspec.msgpack.decode(journal.read_bytes())
    fields["identity"] = identity_of(str(box.user_home / "cut"))
    journal.write_bytes(msgspec.msgpack.encode(fields))
    return journal


def patch(box, task, **params):
    return a2b_base64(box.call("task.diff", id=task, **params)["data"]).decode()


def changed(box, task, **params):
    lines = patch(box, task, **params).splitlines()
    return [line.rpartition(" b/")[2] for line in lines if line.startswith("diff --git")]


def follow_up(box, task, script, **params):
    params |= {"id": task, "text": f"RUN {script}", "client_env": stored_home.ENV}
    worker = box.call("worker.wait", id=box.call("task.continue", **params)["id"])
    assert worker["state"] == "done", worker
    return worker


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def spared_by_prune(box):
    for task in box.call("task.list", state="open")["tasks"]:
        box.call("task.close", id=task["id"])
    pruned = box.call("worker.prune", older_than_ms=0, ids=list(range(1, 20)))
    return sorted(it["id"] for it in pruned["spared"] if it["unapplied"])


def test_a_kill_at_every_step_loses_nothing_and_leaves_the_users_folders_alone(box, stored):
    before = snapshot(box.project) | snapshot(box.user_home / "crashed")
    stored_home.serve(box, KILL_AT_EVERY_STEP)
    assert len((box.user_home / "steps").read_text().splitlines()) > 40
    assert snapshot(box.project) | snapshot(box.user_home / "crashed") == before
    assert texts(box.user_home / "cut") == dict.fromkeys("xyz", "new\n")
    assert {task: changed(box, task) for task in (1, 3, 5, 6, 7, 9, 10, 11, 12)} == {
        1: ["c", "d", "lib/l"],
        3: ["clash"],
        5: ["e"],
        6: [],
        7: ["lines", "run.log", "shape", "shape/in"],
        9: ["sub/s", "sub/u"],
        10: ["made"],
        11: ["x", "y", "z"],
        12: ["gone", "half"],
    }
    assert not (box.home / "earlier").exists()
    assert not [*box.home.glob("workers/*/origin"), *box.home.glob("workers/*/views")]
    assert (box.home / "workers/1/work/node_modules/p/new").read_text() == "new\n"


def test_a_kill_at_every_step_spares_the_clones_of_format_1(box):
    stored_home.unpack(box, Path(__file__).with_name("format-1-clones.tar.xz"))
    stored_home.serve(box, KILL_AT_EVERY_STEP)
    assert (changed(box, 1), changed(box, 2)) == (["a.txt", "link"], ["binary", "lines"])
    assert git(box, "-C", box.home / "workers/2/work", "log", "--format=%s").stdout == b"First\n"
    assert spared_by_prune(box) == [2]


def test_clones_go_on_where_they_were(box, stored):
    stored_home.serve(box)
    assert changed(box, 1, last=True) == ["d"]
    assert box.call("task.status", id=1)["applied"] == "some"
    with pytest.raises(Refused, match="clash"):
        box.call("task.apply", id=3)
    assert spared_by_prune(box) == [1, 3, 6]

    box.call("task.reopen", id=1)
    box.call("task.undo", id=1)
    assert not (box.project / "d").exists()
    (box.project / "newest").write_text("newest\n")
    git(box, "add", "newest")
    git(box, "commit", "-m", "Newest")
    look = "cat newest node_modules/p/new .env >seen; ls node_modules/p | wc -l >>seen"
    follow_up(box, 1, f"{look}; git -C lib log --format=%s >>seen", sync=True)
    assert box.call("task.apply", id=1)["files"] == ["c", "d", "lib/l", "seen"]
    assert (box.project / "seen").read_text().split() == ["newest", "new", "A=1", "210", "Library"]
    assert "C" in git(box, "log", "--format=%s").stdout.decode().split()
    assert spared_by_prune(box) == [1, 3, 6]
    assert box.call("task.apply", id=1, paths=["out/r"])["files"] == ["out/r"]
    box.call("task.apply", id=6)
    assert git(box, "show", "side:f").stdout == b"f\n"
    assert spared_by_prune(box) == [3]


def test_work_done_in_place_is_undone_applied_again_and_continued(box, stored):
    stored_home.serve(box)
    assert "did not see the end of task #12" in (box.home / "supervisor.log").read_text()
    task, lines = box.call("task.status", id=7), box.project / "lines"
    assert (task["workspace"], task["applied"]) == ("copy", "all")
    assert "+mine" not in patch(box, 7)
    assert "+first" not in (last := patch(box, 7, last=True))
    assert "+last" in last
    box.call("task.undo", id=7)
    assert lines.read_text().split() == ["mine" if n == 10 else str(n) for n in range(1, 21)]
    restored = [(box.project / name).read_text() for name in ("old/x", "shape", ".env")]
    assert restored == ["x\n", "file\n", "A=1\n"]
    box.call("task.apply", id=7)
    follow_up(box, 7, "cp shape/in copied")
    assert (box.project / "copied").read_text() == "in\n"
    assert changed(box, 7) == ["copied", "lines", "run.log", "shape", "shape/in"]

    assert box.call("task.status", id=9)["applied"] == "none"
    follow_up(box, 9, "ls >listed")
    assert (box.project / "sub/listed").read_text().split() == ["listed", "s"]
    assert box.call("task.apply", id=9)["files"] == ["s", "u"]
    follow_up(box, 10, "cp made again")
    assert changed(box, 10) == ["again", "made"]

    assert box.call("task.status", id=11)["history"][-1]["kind"] == "rolled_back"
    box.call("task.undo", id=11)
    assert texts(box.user_home / "cut") == dict.fromkeys("xyz", "old\n")
    assert box.call("worker.status", id=12)["state"] == "interrupted"
    box.call("task.undo", id=12)
    assert texts(box.user_home / "crashed") == {"kept": "kept\n", "gone": "gone\n"}


def test_a_write_that_only_had_to_tidy_up_is_finished(box, stored):
    cut = box.user_home / "cut"
    (cut / "z").rename(cut / f".agent-box-{stored.stem}-2.old")
    (cut / f".agent-box-{stored.stem}-2.new").rename(cut / "z")
    stored.rename(stored.with_suffix(".done"))
    stored_home.serve(box)
    assert texts(cut) == dict.fromkeys("xyz", "old\n")
    assert box.call("task.status", id=11)["applied"] == "none"
    assert box.call("task.apply", id=11)["files"] == ["x", "y", "z"]


def test_a_task_that_cannot_be_converted_keeps_its_files_until_it_can(box, stored):
    store = max((box.home / "snapshots").iterdir(), key=os.path.getsize)  # that of `project`
    whole, crashed = store.read_bytes(), box.user_home / "crashed"
    store.write_bytes(b"damaged" * 1000)
    away = crashed.rename(box.root / "away")
    files = snapshot(box.home / "workers/1")
    stored_home.serve(box)
    for task, cause in {1: "not a database", 7: "not a database", 12: "crashed"}.items():
        with pytest.raises(Refused, match=f"could not be converted.*{cause}"):
            box.call("task.diff", id=task)
    with pytest.raises((Refused, AssertionError), match="could not be converted"):
        follow_up(box, 7, "touch unprotected")
    assert changed(box, 11) == ["x", "y", "z"]
    assert box.finish("touch new", snapshot=True, **stored_home.PARAMS)["state"] == "done"
    assert spared_by_prune(box) == [1, 3, 5, 6, 7, 9, 12]
    assert snapshot(box.home / "workers/1") == files

    box.kill_supervisor()
    (box.home / "earlier" / store.name).write_bytes(whole)
    away.rename(crashed)
    shutil.rmtree(box.project)
    stored_home.serve(box)
    assert (changed(box, 1), changed(box, 12)) == (["c", "d", "lib/l"], ["gone", "half"])
    assert changed(box, 9) == ["sub/s", "sub/u"]


def test_a_home_with_nothing_to_convert_never_loads_the_conversion(box):
    forbid = "import sys; sys.modules['agent_box_supervisor.migrate'] = None"
    stored_home.serve(box, forbid)
    box.finish("touch made", snapshot=True, **stored_home.PARAMS)
    box.kill_supervisor()
    stored_home.serve(box, forbid)
    assert changed(box, 1) == ["made"]
