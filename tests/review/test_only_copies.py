"""The user's data that git does not hold, when a worker, a set-up or a check destroys it."""

import pytest

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture
def ignored(repo, sh):
    sh("""mkdir -p app/uploads data; echo code >app/main; echo precious | tee app/uploads/r >data/r
        printf '/app/uploads/\\ndata/\\n*.db\\n' >>.gitignore; git add -A; git commit -qm more
        (echo precious; head -c 2000000 /dev/zero) >big.db""")


@pytest.mark.usefixtures("ignored")
@pytest.mark.parametrize(
    "script",
    [
        "mv app src",
        "mv data dataset; echo more >>dataset/r",
        "mv data/r moved.log",
        "mv big.db big.bak; touch big.db",
        "mv data/r old; touch data/r",
        "tar cf data.tar data; rm -r data",
        "mv data/r tool",
    ],
)
def test_ignored_data_stays_where_it_was_and_the_change_is_named(box, sh, edit, contents, script):
    before = contents()
    assert "ignored files" in " ".join(edit(f"{script}; echo x >>lines")["warnings"])
    assert sh("head -qn1 app/uploads/r data/r big.db") == "precious\n" * 3
    box.call("task.undo", id=1)
    assert contents() == before


@pytest.mark.parametrize("to", ["photo", "tool"])
def test_data_moved_in_from_a_writable_path_can_be_had_back_after_undo(box, sh, edit, tmp_path, to):
    inbox = tmp_path / "inbox"
    sh(f"mkdir {inbox}; echo precious >{inbox}/photo; touch -d yesterday {inbox}/photo")
    edit(f"mv {inbox}/photo {to}", rw=[str(inbox)])
    box.call("task.undo", id=1)
    assert [it["id"] for it in box.call("worker.prune", older_than_ms=0, ids=[1])["spared"]] == [1]
    box.call("task.apply", id=1)
    assert sh(f"cat {to}") == "precious\n"


def test_old_dates_and_removed_caches_keep_nothing_from_being_undone(box, sh, edit, contents):
    sh("mkdir __pycache__; touch __pycache__/a")
    before = contents()
    script = "rm -r __pycache__; echo unpacked >old; touch -d 2001-01-01 old; mv tool renamed"
    assert edit(script)["warnings"] == []
    box.call("task.undo", id=1)
    assert contents() == before


@pytest.mark.parametrize("step", ["setup", "check"])
@pytest.mark.parametrize("ending", ["true", "false"])
def test_what_a_set_up_or_a_check_destroys_never_leaves_the_task(box, sh, step, ending):
    sh("echo mine >notes; echo mine >>tool; echo key >x.log")
    destroy = f"rm notes; echo tool >tool; echo other >x.log; {ending}"
    box.finish("echo x >>lines", snapshot=True, **{step: destroy})
    assert {file["path"] for file in box.call("task.changes", id=1)["files"]} <= {"lines"}
    assert sh("cat notes tool x.log").split() == ["mine", "tool", "mine", "key"]


def test_work_on_top_of_a_set_up_is_undone_and_applied_again(box, sh, edit):
    setup = "echo prepared >>tool; echo 1 >made"
    edit("echo worked >>tool", setup=setup, check="echo 2 >made")
    box.call("task.undo", id=1)
    assert sh("git status -s") == ""
    box.call("task.apply", id=1)
    assert sh("cat tool; git status -s") == "tool\nprepared\nworked\n M tool\n"


def test_an_ignored_file_that_both_changed_is_taken_once_yours_is_moved_aside(box, sh, edit):
    sh("echo old >data.log")
    edit("echo theirs >data.log", meanwhile="echo mine >data.log")
    assert "is not merged" in box.cli("apply", 1, "data.log", code=1).stderr
    sh("mv data.log mine.log")
    box.cli("apply", 1, "data.log")
    assert sh("cat data.log mine.log") == "theirs\nmine\n"
