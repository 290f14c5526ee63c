"""The writer on its own, and ways to stop it at each of its steps."""

import itertools
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, nullcontext

import pytest

from agent_box.core.settings.home import Home
from agent_box_supervisor.changes.entries import Change, file_of
from agent_box_supervisor.changes.files import look
from agent_box_supervisor.changes.log import Log
from agent_box_supervisor.changes.merging import Merger
from agent_box_supervisor.changes.store import open_store
from agent_box_supervisor.changes.writing import linux
from agent_box_supervisor.changes.writing.commit import commit, settle_all
from agent_box_supervisor.changes.writing.journal import Journal, JournalFile
from agent_box_supervisor.changes.writing.planning import Planner
from agent_box_supervisor.common.paths import open_without_links
from tests.review.test_round_trip import tree

STEPS = [
    *((os, name) for name in ("rename", "replace", "link", "unlink", "mkdir", "rmdir", "symlink")),
    *((os, name) for name in ("fchmod", "chmod", "fsync")),
    (linux, "_rename"),
]


def sh(script, folder):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)


class Scene:
    """The script `old` makes the user's folder, and `new` what a write is to make of it."""

    def __init__(self, root, old, new, *, drive=None, set_aside=()):
        self.root, self.home = root, Home(str(root / "state"))
        self.folder = (drive or root) / "project"
        self.store = f"{self.home.snapshots}/store.db"
        self.set_aside = set_aside
        for name, script in (("old", old), ("new", new)):
            (root / name).mkdir()
            sh(script, root / name)
        self.old, self.new = tree(root / "old"), tree(root / "new")

    def reset(self):
        for folder in (self.folder, self.home.root):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.root / "old", self.folder, symlinks=True)

    @contextmanager
    def planned(self):
        with (
            open_store(self.store) as store,
            open_without_links(self.folder.parts[1:]) as top,
            open_without_links((self.root / "old").parts[1:]) as old,
            open_without_links((self.root / "new").parts[1:]) as new,
        ):
            paths = map(os.fsencode, self.old | self.new)
            changes = {path: Change(look(old, path), look(new, path, store)) for path in paths}
            wanted = {path: it for path, it in changes.items() if it.old != it.new}
            planner = Planner(
                top, store, Merger(store, None, str(self.folder), b""), self.set_aside
            )
            yield planner, planner.plan(wanted, lambda path, _: file_of(wanted[path].new))

    def conflicts(self):
        with self.planned() as (planner, _):
            return planner.conflicts

    def write(self, interfering=None):
        with self.planned() as (planner, plan):
            assert not planner.conflicts
            folder, identity = str(self.folder), linux.identity(planner.top)
            journal = Journal("apply", 1, folder, identity, self.store, Log(folder, folder), plan)
            with interfering or nullcontext():
                commit(self.home, planner.store, planner.top, journal)

    def kills(self):
        """Yields each step's number, once a write to a fresh folder was killed just before it."""
        for step in itertools.count():
            self.reset()
            if survives(lambda step=step: self.write(at_step(step, die))):
                return
            yield step

    def recover(self, killed_at=None):
        """Settle the write as a new supervisor does, after one that is killed at a step."""

        def first_try():
            with at_step(killed_at, die):
                settle_all(self.home)

        if killed_at is not None:
            survives(first_try)
        settled, troubles = settle_all(self.home)
        assert (troubles, JournalFile.all_in(self.home.journals)) == ([], [])
        return settled

    def is_recorded(self):
        with open_store(self.store) as store:
            return store.log(1) is not None


@contextmanager
def at_step(number, act, *, and_later=False):
    """Calls `act` with the step's name, just before the step with this number."""
    counter = itertools.count()

    def wrap(name, real):
        def step(*args, **kwargs):
            if (at := next(counter)) == number or (and_later and at > number):
                act(name)
            return real(*args, **kwargs)

        return step

    with pytest.MonkeyPatch.context() as patch:
        for module, name in STEPS:
            patch.setattr(module, name, wrap(name, getattr(module, name)))
        yield


def survives(work):
    """Runs `work` in a child, which a real SIGKILL may end."""
    if not (pid := os.fork()):
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code == 0


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)
