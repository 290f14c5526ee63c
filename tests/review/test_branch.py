"""`apply --branch`."""

import pytest

from tests.support.scenes import stub_profile

pytestmark = pytest.mark.usefixtures("repo")
COMMITS = "echo b >b; git add b; git commit -qm 'Add b'; echo c >c; chmod +x c; rm gone"


def test_it_keeps_the_commits_and_adds_one_for_the_rest(box, sh, work, contents):
    sh("echo staged >tool; git add tool")
    before = contents(), sh("cksum .git/index .git/HEAD")
    work(COMMITS)
    assert "fix/it" in box.cli("apply", 1, "--branch", "fix/it").stdout
    assert sh("git log --format=%s fix/it~; git fsck --no-dangling") == "Add b\nfirst\n"
    assert sh("git diff --summary fix/it~ fix/it").split("\n")[:2] == [
        *(" create mode 100755 c", " delete mode 100644 gone")
    ]
    assert (contents(), sh("cksum .git/index .git/HEAD")) == before
    assert box.call("task.status", id=1)["unapplied"] is False


@pytest.mark.parametrize(("name", "code"), [("main", 1), ("a..b", 2), ("-x", 2), ("HEAD", 2)])
def test_a_name_that_is_taken_or_not_allowed(box, sh, work, name, code):
    work(COMMITS)
    refs = sh("git for-each-ref")
    assert name in box.cli("apply", 1, f"--branch={name}", code=code).stderr
    assert sh("git for-each-ref") == refs


def test_some_paths_make_one_commit(box, sh, work):
    work(COMMITS)
    box.cli("apply", 1, "c", "--branch", "part")
    assert sh("git diff --name-only main part; git rev-list --count part") == "c\n2\n"


@pytest.mark.parametrize("then", ["git checkout -q HEAD~ lines", "rm -rf .git/objects"])
def test_the_branch_holds_the_files_as_they_are_whatever_became_of_git(box, sh, work, then):
    work(f"echo x >>lines; git commit -qam x; touch new; seq 20 >lines; {then}")
    box.cli("apply", 1, "--branch", "it")
    assert sh("git diff --name-only main it") == "new\n"


def test_a_default_task_in_a_subfolder(box, sh):
    box.finish("echo more >>file", snapshot=True, cwd=f"{box.project}/sub")
    box.cli("apply", 1, "--branch", "it")
    assert sh("git show it:sub/file") == "inner\nmore\n"


def test_large_files_go_through_lfs(box, sh, work):
    sh("git lfs install; git lfs track '*.bin'; git add .; git commit -qm lfs")
    work("echo one >a.bin; git add a.bin; git commit -qm one; echo two >a.bin")
    box.cli("apply", 1, "--branch", "it")
    assert "oid sha256" in sh("git cat-file blob it:a.bin")
    assert sh("git switch -q it; cat a.bin; git switch -qd it~; cat a.bin") == "two\none\n"


@pytest.mark.parametrize("where", [{"snapshot": True}, {"worktree": True, "uncommitted": True}])
def test_the_users_uncommitted_lines_stay_off_the_branch(box, sh, where):
    sh("echo mine >>lines; echo mine >untouched")
    box.finish("sed -i 's/^20$/twenty/' lines; echo x >new", **where)
    assert box.call("task.apply", id=1, branch="it")["warnings"] == []
    assert sh("git diff --name-only main it; git show it:lines | tail -2") == (
        "lines\nnew\n19\ntwenty\n"
    )
    assert sh("tail -1 lines") == "mine\n"


def test_those_that_the_task_changed_or_committed_come_along_and_are_named(box, sh):
    sh("echo mine >>lines; echo mine >notes; echo mine >swept")
    script = "sed -i s/mine/ours/ lines notes; git add swept; git commit -qm Swept"
    box.finish(script, worktree=True, uncommitted=True)
    (warning,) = box.call("task.apply", id=1, branch="it")["warnings"]
    assert "not committed in lines, notes, swept, because" in warning
    assert sh("git show it:notes it:swept") == "ours\nmine\n"


def test_a_follow_up_can_take_back_a_line_that_the_user_has_committed(box, sh):
    stub_profile(box)
    box.finish(profile="work", prompt="RUN sed -i 's/^2$/two/; s/^19$/nineteen/' lines")
    sh("git commit -qam Taken")
    follow_up = box.call(
        "task.continue", id=1, text="RUN sed -i s/two/2/ lines", client_env=box.env
    )
    box.call("worker.wait", id=follow_up["id"])
    assert box.call("task.apply", id=1, branch="it")["warnings"] == []
    assert sh("git show it:lines | grep -x -e 2 -e two -e nineteen") == "2\nnineteen\n"


def test_a_submodules_commit_comes_with_the_branch_and_outlasts_gc(box, sh, work):
    sh("git clone -q . ~/lib; git -c protocol.file.allow=always submodule add -q ~/lib lib")
    sh("git commit -qm lib")
    work("echo 21 >>lib/lines; git -C lib commit -qam fix; git commit -qam bump")
    assert box.call("task.apply", id=1, branch="it")["warnings"] == []
    sh("git -C lib gc -q --prune=now")
    assert sh("git -C lib log -1 --format=%s $(git rev-parse it:lib); git status -s") == "fix\n"


def test_commits_outside_the_tasks_folder_are_named(box, edit):
    edit("git rm -q --cached ../tool; git commit -qm untrack", cwd=f"{box.project}/sub")
    (warning,) = box.call("task.apply", id=1, branch="it")["warnings"]
    assert warning.endswith("its diff does not show: tool.")


def test_a_project_that_is_gone_is_called_so(box, work):
    work(COMMITS)
    box.project.rename(box.user_home / "moved")
    told = box.cli("apply", 1, "--branch", "it", code=2, cwd=box.user_home).stderr
    assert "is no longer there" in told
