"""The writer, stopped at each of its steps: by a kill, a full disk, or an editor that saves."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_supervisor.workspace.reading import open_without_links
from agent_box_supervisor.workspace.snapshots.entries import Change
from agent_box_supervisor.workspace.snapshots.files import look
from agent_box_supervisor.workspace.snapshots.ledger import Ledger
from agent_box_supervisor.workspace.snapshots.merging import Merger, file_of
from agent_box_supervisor.workspace.snapshots.store import open_store
from agent_box_supervisor.workspace.writing import linux
from agent_box_supervisor.workspace.writing.commit import commit, settle_all
from agent_box_supervisor.workspace.writing.journal import Journal, JournalFile
from agent_box_supervisor.workspace.writing.planning import Planner
from tests.review.test_round_trip import tree

OLD = """echo old | tee edited gone was-file mode >same; mkdir -p was-folder/in emptied
    touch was-folder/in/x emptied/x; ln -s old link"""
NEW = """echo new | tee edited was-folder >added; echo old | tee mode >same; chmod 700 mode
    mkdir -p was-file/in; touch was-file/in/x; ln -s new link"""
STEPS = [
    *((os, name) for name in ("rename", "replace", "link", "unlink", "mkdir", "rmdir", "symlink")),
    *((os, name) for name in ("fchmod", "chmod", "fsync")),
    (linux, "_rename"),
]


class Scene:
    def __init__(self, root):
        self.root, self.folder, self.home = root, root / "project", Home(str(root / "state"))
        for name, script in (("old", OLD), ("new", NEW)):
            (root / name).mkdir()
            subprocess.run(["sh", "-ec", script], cwd=root / name, check=True)
        self.old, self.new = tree(root / "old"), tree(root / "new")
        self.store = f"{self.home.snapshots}/store.db"

    def reset(self):
        for folder in (self.folder, self.home.root):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.root / "old", self.folder, symlinks=True)

    def write(self, interfering):
        with (
            open_store(self.store) as store,
            open_without_links(self.folder.parts[1:]) as top,
            open_without_links((self.root / "new").parts[1:]) as new,
        ):
            paths = map(os.fsencode, self.old | self.new)
            wanted = {path: Change(look(top, path), look(new, path, store)) for path in paths}
            planner = Planner(top, store, Merger(store, None))
            plan = planner.plan(wanted, lambda path, _: file_of(wanted[path].new))
            assert not planner.conflicts
            folder, identity = str(self.folder), linux.identity(top)
            journal = Journal("apply", 1, folder, identity, self.store, Ledger(folder), plan)
            with interfering:
                commit(self.home, store, top, journal)

    def is_recorded(self):
        with open_store(self.store) as store:
            return store.ledger(1) is not None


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


@pytest.fixture(params=["with exchange", "with plain renames"])
def scene(request, tmp_path, monkeypatch):
    if request.param == "with plain renames":
        monkeypatch.setattr(linux, "_rename", lambda *_: False)
    return Scene(tmp_path.resolve())


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_killed_at_every_step_and_again_while_it_recovers(scene):
    outcomes = set()
    for step in itertools.count():
        scene.reset()
        if survives(lambda step=step: scene.write(at_step(step, die))):
            break

        def recover(later=step % 13):
            with at_step(later, die):
                settle_all(scene.home)

        survives(recover)
        settled, troubles = settle_all(scene.home)
        outcomes.update(it.kind for it in settled)
        assert (troubles, JournalFile.all_in(scene.home.journals)) == ([], [])
        assert tree(scene.folder) == (scene.new if scene.is_recorded() else scene.old), step
    assert step > 40
    assert outcomes == {"applied", "rolled_back"}
    assert tree(scene.folder) == scene.new


def test_a_disk_that_is_full_from_any_step_on(scene):
    def full(name):
        if name in ("mkdir", "symlink", "fchmod", "fsync", "replace"):
            raise OSError(errno.ENOSPC, "No space left on device")

    refused = 0
    for step in range(90):
        scene.reset()
        try:
            scene.write(at_step(step, full, and_later=True))
        except (BoxError, OSError) as error:
            refused += "No space left" in str(error)
        assert settle_all(scene.home)[1] == []
        assert tree(scene.folder) == (scene.new if scene.is_recorded() else scene.old), step
    assert 30 < refused < 90


@pytest.mark.parametrize("name", ["edited", "gone", "added", "was-folder/mine"])
@pytest.mark.parametrize("save", ["echo saved >>$1", "echo saved >.swp && mv .swp $1"])
def test_an_edit_saved_at_any_step_is_never_lost(scene, name, save):
    refused = 0
    for step in range(70):
        scene.reset()
        saved = []

        def editor(_, saved=saved):
            command = ["sh", "-c", f"{save}; e=$?; rm -f .swp; exit $e", "sh", name]
            saved.append(subprocess.run(command, cwd=scene.folder, capture_output=True).returncode)

        try:
            scene.write(at_step(step, editor))
        except BoxError as error:
            refused += error.kind == "conflict"
        found = tree(scene.folder)
        assert not [path for path in found if path.startswith(".agent-box")], step
        if saved == [0]:
            assert found[name][1].endswith(b"saved\n"), step
        assert found["link"][1] == ("new" if scene.is_recorded() else "old"), step
    assert refused > 10


def test_a_file_that_is_open_for_writing_is_not_replaced(scene):
    scene.reset()
    with open(scene.folder / "edited", "a"), pytest.raises(BoxError, match="edited"):
        scene.write(at_step(-1, die))
    assert tree(scene.folder) == scene.old
