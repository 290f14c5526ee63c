"""`apply` merges as git does: it follows renames, and obeys the `merge` attribute."""

import pytest

from tests.review.answers import hold
from tests.support.rpc import Refused

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture
def folder(repo, sh):
    sh("mkdir -p old/in; seq 50 >old/a; seq 60 99 >old/in/b; git add .; git commit -qm old")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("renamer", ["task", "user"])
@pytest.mark.parametrize(
    ("rename", "change", "expected"),
    [
        ("mv old new", "echo x >>old/a", "new/a"),
        ("mv old/a moved; sed -i 1d moved", "echo x >>old/a", "moved"),
        ("mv old new", "echo x >old/added", "new/added"),
        ("mv old sub/new", "mkdir old/in/more; echo x >old/in/more/c", "sub/new/in/more/c"),
        ("mv old/a moved", "echo x >old/added", "old/added"),
    ],
)
def test_a_change_follows_a_rename_on_the_other_side(
    box, sh, edit, contents, renamer, rename, change, expected
):
    theirs, yours = (rename, change) if renamer == "task" else (change, rename)
    assert hold(edit(theirs, meanwhile=f"{yours}; cp -a . ~/yours")) is None
    assert sh("grep -rlx x --exclude-dir=.git") == f"{expected}\n"
    assert (box.project / "old").exists() == ("old/a" in rename)
    box.call("task.undo", id=1)
    assert contents() == contents(box.user_home / "yours")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("theirs", "yours"),
    [
        ("mv old/a one", "mv old/a other"),
        ("rm old/a", "mv old/a other"),
        ("mv old/a one; sed -i s/^9$/a/ one", "sed -i s/^9$/b/ old/a"),
        ("sed -i s/^9$/b/ old/a", "mv old/a one; sed -i s/^9$/a/ one"),
    ],
)
def test_what_git_calls_a_conflict_is_one(box, sh, work, contents, theirs, yours):
    work(theirs)
    sh(yours)
    before = contents()
    with pytest.raises(Refused, match="conflicts with your changes"):
        box.call("task.apply", id=1)
    assert contents() == before


@pytest.mark.usefixtures("folder")
def test_the_same_rename_on_both_sides_is_no_conflict(box, sh, edit):
    edit("mv old new; echo theirs >>new/a", meanwhile="mv old new; sed -i 1s/1/mine/ new/a")
    assert sh("sed -n '1p;$p' new/a") == "mine\ntheirs\n"


@pytest.mark.parametrize("commit", ["true", "git commit -qam entry"])
def test_two_tasks_add_to_a_changelog_that_merges_by_union(box, sh, work, commit):
    sh("echo 'CHANGES merge=union' >.gitattributes; echo top >CHANGES; git add .; git commit -qm a")
    for name in ("first", "second"):
        work(f"echo {name} >>CHANGES; {commit}")
    for task in (1, 2):
        box.call("task.apply", id=task)
    assert sh("cat CHANGES") == "top\nfirst\nsecond\n"
    box.call("task.undo", id=2)
    assert sh("cat CHANGES") == "top\nfirst\n"


@pytest.mark.parametrize(
    ("attribute", "expected"), [("-merge", None), ("binary", None), ("merge=own", "by own\n")]
)
def test_other_merge_attributes(box, sh, edit, attribute, expected):
    sh(f"""echo 'file {attribute}' >sub/.gitattributes; seq 20 >sub/file
        git config merge.own.driver 'echo by own >%A'""")
    worker = edit("sed -i 1d file", meanwhile="echo 21 >>sub/file", cwd=f"{box.project}/sub")
    assert hold(worker) == (None if expected else "conflicts")
    assert sh("cat sub/file") == (expected or sh("seq 21"))
