"""The file scan and the confined read, on real folders."""

import base64
import os
import subprocess
import tracemalloc

import pytest

from agent_box_protocol.errors import BoxError
from agent_box_supervisor.workspace.reading import MAX_CHUNK_BYTES, read_chunk
from agent_box_supervisor.workspace.scan import compare
from agent_box_supervisor.workspace.scan import scan as scan_folder


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "secret").write_text("outside")
    (tmp_path / "work").mkdir()
    yield tmp_path / "work"
    subprocess.run("chmod -R u+rwx work; rm -rf work", shell=True, cwd=tmp_path, check=True)


def scan(folder, max_ms=120_000):
    return scan_folder(str(folder), skip=str(folder / "state"), max_ms=max_ms)


def changes(folder, scene, work):
    subprocess.run(["bash", "-ec", scene], cwd=folder, check=True)
    before = scan(folder)
    subprocess.run(["bash", "-ec", work], cwd=folder, check=True)
    return {found["path"]: found["change"] for found in compare(before, scan(folder))}


def read(folder, path, offset=0):
    return read_chunk(str(folder), path, offset, skip=str(folder / "state"))


def test_added_changed_and_deleted(folder):
    scene = "mkdir sub old; touch same edited gone mode sub/same old/file swap"
    work = "echo x >edited; rm -r gone old swap; chmod +x mode; mkdir swap; touch sub/a.part swap/x"
    assert changes(folder, scene, work) == {
        "edited": "changed",
        "gone": "deleted",
        "mode": "changed",
        "old/file": "deleted",
        "sub/a.part": "added",
        "swap": "deleted",
        "swap/x": "added",
    }


def test_a_rewrite_that_keeps_size_and_mtime(folder):
    scene = "echo old >file; touch -d @1000 file"
    # The kernel's file clock may tick only every few milliseconds.
    work = 'was=$(stat -c %z file); while [ "$(stat -c %z file)" = "$was" ]; do'
    work += " echo new >file; touch -d @1000 file; done"
    assert changes(folder, scene, work) == {"file": "changed"}


def test_git_metadata_and_our_own_state_are_left_out(folder):
    scene = "mkdir -p .git sub/.git state"
    work = "touch .git/index sub/.git/index state/sessions.db .gitignore"
    assert changes(folder, scene, work) == {".gitignore": "added"}


def test_symlinks_are_listed_and_not_followed(folder):
    work = "ln -s .. up; ln -s loop loop; mkfifo pipe; echo more >>../secret"
    expected = {"up": "added", "loop": "added", "pipe": "added"}
    assert changes(folder, "ln -s ../secret link", work) == expected


def test_odd_names_become_valid_text(folder):
    work = r"touch -- $'a\nb' $'\xff' $'\xfe' 文件 -rf"
    assert set(changes(folder, ":", work)) == {"a\nb", r"\xff", r"\xfe", "文件", "-rf"}


def test_a_tree_deeper_than_any_path_ends_in_its_folder(folder):
    found = changes(folder, ":", "mkdir -p $(printf 'd/%.0s' $(seq 2500)); touch d/near")
    assert found == {"d/near": "added", "d/" * 2048: "added"}


def test_files_in_a_folder_that_became_unreadable_are_not_called_deleted(folder):
    found = changes(folder, "mkdir -p a/b; touch a/x a/b/y", "chmod 0 a; touch new")
    assert found == {"new": "added"} | ({} if os.geteuid() == 0 else {"a/": "changed"})


def test_gives_up_on_time_and_on_a_folder_that_is_gone_or_swapped(folder):
    (folder / "file").touch()
    (folder / "link").symlink_to(folder)
    assert scan(folder) is not None
    assert scan(folder, max_ms=0) is None
    assert scan(folder / "missing") is None
    assert scan(folder / "link") is None


def test_a_snapshot_is_compact(folder):
    for number in range(5000):
        (folder / f"file-{number}.py").touch()
    tracemalloc.start()
    kept = scan(folder)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(kept.stamps("")) == 5000
    assert size < 5000 * 40


def test_reads_in_chunks(folder):
    content = os.urandom(MAX_CHUNK_BYTES + 5)
    (folder / "big").write_bytes(content)
    first, last = read(folder, "./big"), read(folder, str(folder / "big"), MAX_CHUNK_BYTES)
    assert (first["more"], last["more"], last["size"]) == (True, False, len(content))
    assert base64.b64decode(first["data"]) + base64.b64decode(last["data"]) == content
    assert read(folder, "big", 2**53) == {"data": "", "size": len(content), "more": False}


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("../secret", "not inside"),
        ("sub/../../secret", "not inside"),
        ("{outside}/secret", "not inside"),
        ("{outside}/work-other", "not inside"),
        ("a\0b", "not inside"),
        ("link", "symbolic link"),
        ("up/secret", "symbolic link"),
        ("state/sessions.db", "own state"),
        ("pipe", "not a regular file"),
        ("sub", "not a regular file"),
        ("", "not a regular file"),
        ("missing", "no file"),
        ("x" * 300, "too long"),
    ],
)
def test_reading_is_confined(folder, path, reason):
    scene = (
        "mkdir sub state; touch state/sessions.db; mkfifo pipe; ln -s ../secret link; ln -s .. up"
    )
    subprocess.run(scene, shell=True, cwd=folder, check=True)
    with pytest.raises(BoxError, match=reason):
        read(folder, path.format(outside=folder.parent))


def test_a_scratch_folder_under_our_state_can_be_read(folder):
    (folder / "file").write_text("hi")
    assert read_chunk(str(folder), "file", 0, skip=str(folder.parent))["size"] == 2
