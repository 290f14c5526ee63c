"""The writer, stopped at each of its steps: by a kill, a full disk, or an editor that saves."""

import ctypes
import errno
import os
import subprocess
import tracemalloc
from contextlib import contextmanager

import msgspec
import pytest

from agent_box_protocol.errors import BoxError
from agent_box_supervisor.changes.writing import linux
from agent_box_supervisor.changes.writing.commit import settle_all
from agent_box_supervisor.changes.writing.journal import JournalFile
from tests.review.test_round_trip import tree
from tests.support.writer import Scene, at_step, die, sh

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

OLD = """echo old | tee edited gone was-file mode >same; mkdir -p was-folder/in emptied
    touch was-folder/in/x emptied/x; ln -s old link"""
NEW = """echo new | tee edited was-folder >added; echo old | tee mode >same; chmod 700 mode
    mkdir -p was-file/in; touch was-file/in/x; ln -s new link"""
CAPABILITY_VERSION = 0x20080522
# The repository lies outside the project, so that it outlasts the scene's resets.
GIT = "git --git-dir ../git --work-tree . -c user.name=U -c user.email=u@example.test"


@pytest.fixture(params=["with exchange", "with plain renames"])
def scene(request, tmp_path, monkeypatch):
    if request.param == "with plain renames":
        monkeypatch.setattr(linux, "_rename", lambda *_: False)
    return Scene(tmp_path.resolve(), OLD, NEW)


def commit_all(scene, after="true"):
    """Commit the old files, as the script `after` leaves them."""
    scene.reset()
    sh(f"{after}; {GIT} init -q; {GIT} add -A; {GIT} commit -qm first", scene.folder)


def test_killed_at_every_step_and_again_while_it_recovers(scene):
    outcomes = set()
    for step in scene.kills():
        outcomes.update(it.kind for it in scene.recover(killed_at=step % 13))
        assert tree(scene.folder) == (scene.new if scene.is_recorded() else scene.old), step
    assert step > 40
    assert outcomes == {"applied", "rolled_back"}
    assert tree(scene.folder) == scene.new


def test_git_clean_after_a_kill_at_any_step_costs_no_file(scene):
    commit_all(scene, after="echo committed | tee edited >gone")
    for step in scene.kills():
        sh(f"{GIT} clean -qfdx", scene.folder)
        scene.recover(killed_at=step % 17)
        found = tree(scene.folder)
        if scene.is_recorded():  # The write was whole, and the user has cleaned its new files away.
            assert found.items() <= scene.new.items(), step
            assert found["edited"] == scene.new["edited"], step
        else:
            assert found == scene.old, step


@pytest.mark.parametrize(
    ("script", "left"),
    [
        (f"{GIT} clean -qfd; {GIT} checkout -q .", b"committed\n"),
        (f"{GIT} clean -qfd; echo later >edited", b"later\n"),
        ("echo later >edited", b"later\n"),
    ],
    ids=["clean and checkout", "clean and edit", "edit"],
)
def test_what_the_user_does_after_a_kill_stays_and_the_earlier_version_too(tmp_path, script, left):
    scene = Scene(tmp_path, "echo old >edited; echo other >gone", "echo new | tee edited >added")
    commit_all(scene, after="echo committed >edited")
    kept = 0
    for step in scene.kills():
        was_replaced = (scene.folder / "edited").read_text() == "new\n"
        sh(script, scene.folder)
        settled = scene.recover(killed_at=step % 7)
        found = {path: content for path, (_, content) in tree(scene.folder).items()}
        assert found.pop("edited") == left, step
        if scene.is_recorded():
            assert found.keys() <= {"added", "gone"}, step
            continue
        assert found.pop("gone") == b"other\n", step
        if was_replaced or found:
            assert found == {"edited.agent-box-kept": b"old\n"}, step
            kept += any("edited.agent-box-kept" in it.message for it in settled)
    assert kept


def test_what_was_set_aside_comes_back_after_git_clean(tmp_path):
    old = "mkdir -p dir/in; echo a >dir/in/a; echo b >dir/b.log; echo mine >file"
    scene = Scene(tmp_path, old, "echo new | tee dir >file", set_aside=[b"dir", b"file"])
    commit_all(scene)
    for step in scene.kills():
        sh(f"{GIT} clean -qfd -e '*.log'", scene.folder)
        scene.recover(killed_at=step % 11)
        assert scene.is_recorded() or tree(scene.folder) == scene.old, step
    assert (scene.folder / "dir.agent-box-kept/in/a").read_text() == "a\n"


def test_a_journal_of_format_2_is_rolled_back_from_the_store(tmp_path):
    scene = Scene(tmp_path, "mkdir d; echo old >d/a", "mkdir d; echo new >d/a")
    for _ in scene.kills():
        if (scene.folder / "d/a").read_text() == "new\n":
            break
    (file,) = JournalFile.all_in(scene.home.journals)
    stored = msgspec.msgpack.decode(file.path.read_bytes())
    stored["plan"] = {key: stored["plan"][key] for key in ("files", "folders", "set_aside")}
    file.path.write_bytes(msgspec.msgpack.encode(stored))
    (scene.folder / f"d/.agent-box-{stored['token']}-0.new").unlink()
    assert [it.message.coded["code"] for it in scene.recover()] == ["writing.rolled_back"]
    assert tree(scene.folder) == scene.old


@pytest.mark.parametrize("script", ["rm -f .agent-box-*", "rm -f gone"])
def test_files_that_are_deleted_during_the_write(tmp_path, script):
    scene = Scene(tmp_path, "echo old | tee edited >gone", "echo new >edited")
    for step in range(16):
        scene.reset()
        try:
            scene.write(at_step(step, lambda _: sh(script, scene.folder)))
        except BoxError:
            expected = {"edited"} if "gone" in script else {"edited", "gone"}
            assert tree(scene.folder) == {path: scene.old[path] for path in expected}, step
        else:
            assert tree(scene.folder) == scene.new, step


def test_a_journal_that_a_kill_left_half_created_is_removed(scene):
    os.makedirs(scene.home.journals, exist_ok=True)
    with open(f"{scene.home.journals}/.new-half", "wb") as file:
        file.write(b"\x87")
    assert settle_all(scene.home) == ([], [])
    assert os.listdir(scene.home.journals) == []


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


@pytest.mark.root
@pytest.mark.parametrize("new", ["echo new >a", "true", "echo old >a; mkdir b"])
def test_a_read_only_mount_is_named_as_the_cause(tmp_path, new):
    scene = Scene(tmp_path, "echo old >a", new)
    scene.reset()
    sh("mount --bind -o ro project project", tmp_path)
    try:
        with pytest.raises(BoxError, match=r"^Nothing was applied: .*project is .* read-only"):
            scene.write()
    finally:
        sh("umount project", tmp_path)
    assert JournalFile.all_in(scene.home.journals) == []


@pytest.mark.parametrize("new", ["mkdir d; echo new >d/a", "mkdir d"])
def test_a_folder_without_write_permission_is_named_as_the_cause(tmp_path, new):
    scene = Scene(tmp_path, "mkdir d; echo old >d/a", new)
    scene.reset()
    (scene.folder / "d").chmod(0o555)
    expected = r"^Nothing was applied: .*project/d is read-only for you, .* write a there"
    with pytest.raises(BoxError, match=expected):
        scene.write(obeying_permissions())
    assert JournalFile.all_in(scene.home.journals) == []
    assert os.listdir(scene.folder / "d") == ["a"]


@contextmanager
def obeying_permissions():
    """Takes from root its right to write everywhere. Other users never had it."""
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, sets[0] = sets[0], 0
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        assert libc.capset(header, sets) == 0


def test_a_mode_that_changes_with_the_name_is_a_conflict_only_where_modes_are_kept(
    tmp_path, monkeypatch
):
    scene = Scene(tmp_path, "echo old >a.exe", "echo new >a.exe")
    scene.reset()
    with pytest.raises(BoxError, match="was being changed"):
        scene.write(at_step(0, lambda _: sh("chmod +x a.exe", scene.folder)))
    scene.reset()
    monkeypatch.setattr(os, "fchmod", lambda *_: None)
    scene.write(at_step(0, lambda _: sh("chmod +x a.exe", scene.folder)))
    assert [(it.name, it.read_text()) for it in scene.folder.iterdir()] == [("a.exe", "new\n")]


def test_long_names_that_are_set_aside_get_names_of_their_own_in_linear_time(tmp_path, monkeypatch):
    names = [b"x" * 210 + b"%d" % number for number in range(300)]
    scene = Scene(tmp_path, f"seq -f {'x' * 210}%g 0 299 | xargs touch", "true", set_aside=names)
    scene.reset()
    asked, real = [], linux.exists
    monkeypatch.setattr(linux, "exists", lambda at: asked.append(at) or real(at))
    scene.write()
    assert len(asked) < 5 * len(names)
    assert len([it for it in os.listdir(scene.folder) if "agent-box-kept" in it]) == len(names)


def test_no_file_is_held_in_memory(tmp_path):
    scene = Scene(
        tmp_path, "truncate -s 24M big aside", "truncate -s 25M big", set_aside=[b"aside"]
    )
    scene.reset()
    tracemalloc.start()
    try:
        scene.write()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 2**20
    assert (scene.folder / "big").stat().st_size == 25 * 2**20
