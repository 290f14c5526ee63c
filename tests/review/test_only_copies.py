"""`undo` and the user's data that no snapshot holds, or that a set-up or a check destroyed."""

import pytest

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture
def ignored(repo, sh):
    sh("""mkdir -p app/uploads data; echo code >app/main; echo precious | tee app/uploads/r >data/r
        printf '/app/uploads/\\ndata/\\n*.db\\n' >>.gitignore; git add -A; git commit -qm more
        (echo precious; head -c 2000000 /dev/zero) >big.db""")


@pytest.mark.usefixtures("ignored")
@pytest.mark.parametrize(
    ("script", "kept"),
    [
        ("mv app src", "src/uploads/r"),
        ("mv data dataset", "dataset/r"),
        ("mv data/r other", "other"),
        ("mv data/r moved.log", "moved.log"),
        ("mv big.db big.bak", "big.bak"),
        ("mv big.db big.bak; touch big.db", "big.bak"),
        ("mv data/r old; touch data/r", "old"),
        ("cp -a data copy; rm -r data", "copy/r"),
        ("mv data dataset; echo more >>dataset/r", "dataset/r"),
        ("mv data/r tool", "tool.agent-box-kept"),
    ],
)
def test_data_moved_out_of_an_ignored_place_stays(box, sh, script, kept):
    box.finish(f"{script}; echo x >>lines; echo new >new", snapshot=True)
    assert kept in box.cli("undo", 1, "-y").stderr
    assert sh(f"head -n1 {kept}; git diff HEAD; test ! -e new") == "precious\n"
    box.cli("undo", 1, "-y")
    assert sh(f"head -n1 {kept}") == "precious\n"


@pytest.mark.usefixtures("ignored")
def test_data_that_was_packed_is_warned_of_and_comes_back(box, sh):
    worker = box.finish("tar cf data.tar data; rm -r data", snapshot=True)
    assert worker["warnings"] == ["These ignored paths are gone, and no snapshot holds them: data."]
    assert "packed or converted" in box.cli("undo", 1, "-y").stderr
    box.cli("apply", 1)
    assert sh("tar xOf data.tar") == "precious\n"


@pytest.mark.parametrize(("to", "kept"), [("photo", "photo"), ("tool", "tool.agent-box-kept")])
def test_data_moved_in_from_a_writable_path_stays(box, sh, tmp_path, to, kept):
    inbox = tmp_path / "inbox"
    sh(f"mkdir {inbox}; echo precious >{inbox}/photo; touch -d yesterday {inbox}/photo")
    box.finish(f"mv {inbox}/photo {to}; echo new >new", snapshot=True, rw=[str(inbox)])
    assert kept in box.cli("undo", 1, "-y").stderr
    assert sh(f"cat {kept}; git diff HEAD; test ! -e new") == "precious\n"


def test_old_dates_and_removed_caches_keep_nothing_from_being_undone(box, sh, contents):
    before = contents()
    sh("mkdir __pycache__; touch __pycache__/a")
    script = "rm -r __pycache__; echo unpacked >old; touch -d 2001-01-01 old; mv tool renamed"
    assert box.finish(script, snapshot=True)["warnings"] == []
    box.cli("undo", 1, "-y")
    assert contents() == before


@pytest.mark.parametrize("step", ["setup", "check"])
@pytest.mark.parametrize("ending", ["true", "false"])
def test_what_a_set_up_or_a_check_destroys_is_named_and_restored(box, sh, contents, step, ending):
    sh("echo mine >notes; echo mine >>tool; echo key >x.log")
    before = contents()
    destroy = f"rm notes; echo tool >tool; echo other >x.log; {ending}"
    (warning,) = box.finish("echo x >>lines", snapshot=True, **{step: destroy})["warnings"]
    assert "changed or removed notes, tool." in warning
    assert {file["path"] for file in box.call("task.changes", id=1)["files"]} <= {"lines"}
    box.cli("undo", 1, "-y")
    assert contents() == before


def test_work_on_top_of_a_set_up_is_undone_and_applied_again(box, sh):
    setup = "echo prepared >>tool; echo 1 >made"
    box.finish("echo worked >>tool", snapshot=True, setup=setup, check="echo 2 >made")
    box.cli("undo", 1, "-y")
    assert sh("cat tool made") == "tool\n2\n"
    box.cli("apply", 1)
    assert sh("cat tool") == "tool\nprepared\nworked\n"
