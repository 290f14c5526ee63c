"""The work of `undo`, counted in lines of Python that run."""

import stat
import sys

from agent_box.core.settings.home import Home
from agent_box_supervisor.changes.entries import Change, Entry
from agent_box_supervisor.changes.log import EMPTY, Log, View
from agent_box_supervisor.changes.selection import Selection
from agent_box_supervisor.changes.store import open_store
from agent_box_supervisor.changes.task import TaskChanges
from agent_box_supervisor.changes.undo import undo
from agent_box_supervisor.changes.users_folder import identity_of


def lines_run(work):
    count, earlier = 0, sys.gettrace()

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(earlier)
    return count


def cost_of_keeping_both(root, conflicts):
    """The task removed some files, and the user has made each again."""
    folder, home = root / "project", Home(str(root / "state"))
    folder.mkdir(parents=True)
    for number in range(conflicts):
        (folder / str(number)).write_text("mine")
    with open_store(f"{home.snapshots}/store.db") as store:
        log = Log(str(folder), str(folder), identity_of(str(folder)))
        task = TaskChanges(home, 1, store, None, log)
        old = Entry(stat.S_IFREG | 0o644, store.put(b"old"), 3)
        removed = {b"%d" % number: Change(old, None) for number in range(conflicts)}
        base = task.trees.update(EMPTY, dict.fromkeys(removed, old))
        view = View(base, EMPTY, EMPTY, EMPTY)
        log.operations.append(task.write_operation("apply", removed, view))
        cost = lines_run(lambda: undo(task, Selection(), last=False, dry_run=False, keep_both=True))
    assert sorted(it.read_text() for it in folder.iterdir()) == sorted(["mine", "old"] * conflicts)
    return cost


def test_keeping_both_costs_as_much_for_each_conflict_however_many_there_are(tmp_path):
    small, large = (cost_of_keeping_both(tmp_path.resolve() / str(it), it) for it in (100, 800))
    assert large <= small * 8.5
