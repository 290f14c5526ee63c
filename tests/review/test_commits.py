"""A task's commits and branches: what arrives, what never does, and what `undo` takes off."""

import pytest

from tests.review.answers import changed, hold, warned
from tests.support.rpc import Refused
from tests.support.scenes import stub_profile

pytestmark = pytest.mark.usefixtures("repo")

ONE = "sed -i s/^1$/one/ lines; git commit -qm one lines"
TWO = "echo two >two; git add two; git commit -qm two two"
MINE = "sed -i s/^20$/mine/ lines; git commit -qm mine lines"
REMOTE = "git clone -q --bare . ~/origin; git remote add origin ~/origin; git fetch -q origin"
COLLEAGUE = f"""{REMOTE}; git clone -q ~/origin ~/colleague; cd ~/colleague
    echo theirs >colleague; git add .; git commit -qm colleague; git push -q
    cd ~/project; git fetch -q origin"""
SUBMODULE = """git clone -q . ~/lib; git -c protocol.file.allow=always submodule add -q ~/lib lib
    git commit -qm lib"""
STATE = """git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git ls-files -s
    git status --porcelain; git stash list; cat .git/config; ls .git/hooks"""


@pytest.fixture
def history(sh):
    return lambda of="HEAD": sh(f"git log --topo-order --format=%s {of} --").splitlines()


@pytest.mark.parametrize(
    "scene",
    [
        "true",
        "git switch -q --detach",
        "rm -rf .git; git init -qb main --object-format=sha256; git add -A; git commit -qm first",
    ],
    ids=["branch", "detached", "sha256"],
)
def test_commits_arrive_beside_the_users_work_and_go_again(box, sh, edit, history, scene):
    sh(f"{scene}; echo staged >>tool; git add tool; echo unstaged >>tool; echo draft >notes")
    before = sh(STATE)
    worker = edit(f"{ONE}; {TWO}; git rev-parse HEAD >tip")
    assert (hold(worker), worker["warnings"]) == (None, [])
    assert sh("git rev-parse HEAD") == sh("cat tip")
    assert sh("git status -s; git show :tool") == "MM tool\n?? notes\n?? tip\ntool\nstaged\n"
    assert box.call("task.status", id=1)["unapplied"] is False
    assert [it["new"] for it in box.call("task.undo", id=1)["moved"]] == sh(
        "git rev-parse HEAD"
    ).split()
    assert sh(STATE) == before
    box.call("task.apply", id=1)
    assert history() == ["two", "one", "first"]


def test_the_first_commits_of_a_repository(box, sh, edit, history):
    sh("rm -rf .git; git init -qb main; git add tool")
    before = sh(STATE)
    edit("touch new; git add -A; git commit -qm all")
    box.cli("exec", 1, "--", "sh", "-c", TWO)
    assert (history(), sh("git status -s")) == (["two", "all"], "")
    box.call("task.undo", id=1)
    assert sh(STATE) == before


def test_in_a_linked_worktree_only_its_own_branch_moves(box, sh, edit, history):
    sh("git worktree add -qb side ~/linked; echo staged >>tool; git add tool")
    before = sh(STATE)
    edit(ONE, cwd=f"{box.user_home}/linked")
    assert (history("side"), history("main")) == (["one", "first"], ["first"])
    assert sh("git -C ~/linked status -s; git status -s") == "M  tool\n"
    box.call("task.undo", id=1)
    assert (sh(STATE), sh("git -C ~/linked status -s")) == (before, "")


@pytest.mark.parametrize(
    "scene", ["true", "git config core.autocrlf true", "git config core.autocrlf input"]
)
@pytest.mark.parametrize("commit", ["git commit -qm all", "git add -A; git commit -qm all"])
def test_a_commit_may_take_in_the_users_uncommitted_work(box, sh, edit, history, scene, commit):
    sh(f"""{scene}; echo staged >>tool; git add tool; echo unstaged >>tool; rm gone
        printf 'draft\\r\\n' >notes; echo draft >more""")
    before = sh("git ls-files -s; git rev-parse HEAD")
    edit(f"touch new; git add new; {commit}", meanwhile="echo later | tee -a notes more")
    assert history() == ["all", "first"]
    box.call("task.undo", id=1)
    assert sh("git ls-files -s; git rev-parse HEAD") == before
    assert sh("cat tool more").split() == ["tool", "staged", "unstaged", "draft", "later"]


def test_they_are_replayed_on_a_tip_that_has_moved(box, sh, edit, history):
    authored = (
        "git commit -q --amend --no-edit --author 'Agent <a@example.test>' --date @1000000000"
    )
    edit(f"{ONE}; {TWO}; {authored}", meanwhile=f"{MINE}; echo staged >>tool; git add tool")
    assert history() == ["two", "one", "mine", "first"]
    assert sh("git log -1 --format='%an %at'; git status -s") == "Agent 1000000000\nM  tool\n"
    box.call("task.undo", id=1)
    assert (history(), sh("git status -s")) == (["mine", "first"], "M  tool\n")


@pytest.mark.parametrize(
    ("yours", "expected"),
    [
        ("git commit -q --amend -m reworded", ["one", "reworded", "first"]),
        ("git reset -q --hard HEAD~", ["one", "first"]),
        ("git mv lines moved; git commit -qm moved", ["one", "moved", "two", "first"]),
        (ONE.replace("-qm one", "-qm same"), ["same", "two", "first"]),
    ],
)
def test_the_users_own_history_is_what_they_are_replayed_on(
    box, sh, edit, history, yours, expected
):
    sh(TWO)
    assert hold(edit(ONE, meanwhile=yours)) is None
    assert (history(), sh("git status -s")) == (expected, "")
    assert box.call("task.status", id=1)["unapplied"] is False


@pytest.mark.parametrize(
    "yours",
    [
        "sed -i s/^1$/mine/ lines; git commit -qam mine; seq 20 >lines",
        "sed -i s/^1$/mine/ lines; git add lines; seq 20 >lines",
        "git merge -q --no-ff --no-commit $(git commit-tree -p HEAD -m side HEAD:)",
    ],
    ids=["committed", "staged", "merging"],
)
def test_commits_that_cannot_arrive_keep_the_files_out_too(box, sh, work, yours):
    work(f"{ONE}; touch new")
    sh(yours)
    before = sh(STATE)
    with pytest.raises(Refused, match="Nothing was applied"):
        box.call("task.apply", id=1)
    assert sh(STATE) == before


def test_each_follow_up_adds_its_commits_and_the_last_can_go_alone(box, sh, edit, history):
    edit(ONE)
    sh(MINE)
    box.cli("exec", 1, "--", "sh", "-c", TWO)
    assert history() == ["two", "mine", "one", "first"]
    box.call("task.undo", id=1, last=True)
    assert (history(), sh("git status -s")) == (["mine", "one", "first"], "")


def test_a_clone_that_is_applied_twice_brings_each_commit_once(box, sh, work, history):
    work(ONE)
    sh(MINE)
    box.call("task.apply", id=1)
    box.cli("exec", 1, "--", "sh", "-c", TWO)
    box.call("task.apply", id=1)
    assert (history(), sh("git status -s")) == (["two", "one", "mine", "first"], "")
    box.call("task.undo", id=1)
    assert (history(), sh("git status -s")) == (["mine", "first"], "")


@pytest.mark.parametrize("resolve", ["true", "git commit -qam resolved"])
def test_conflicting_commits_arrive_once_a_follow_up_resolves_them(box, sh, work, history, resolve):
    stub_profile(box)
    box.cli("run", f"RUN {ONE}\nFAIL stop", code=1)
    sh("sed -i s/^1$/mine/ lines; git commit -qam mine")
    box.cli("continue", 1, f"RUN (echo both; seq 2 20) >lines; git add lines; {resolve}")
    assert {"one", "mine"} < set(history())
    assert sh("head -n1 lines; git ls-files -u; git grep -c '<<<' HEAD || :") == "both\n"


@pytest.mark.parametrize(
    "then", [f"{REMOTE}; git push -q origin main", MINE], ids=["pushed", "old"]
)
def test_a_commit_that_is_pushed_or_built_on_stays_and_its_files_go(box, sh, edit, then):
    edit(f"{ONE}; {TWO}")
    sh(then)
    tip = sh("git rev-parse HEAD")
    undone = box.call("task.undo", id=1)
    assert (undone["moved"], warned(undone)) == ([], ["commits.commit_is_kept"])
    assert sh("git rev-parse HEAD; head -n1 lines; git status -s") == f"{tip}1\n M lines\n D two\n"


def test_undoing_by_path_or_as_a_trial_moves_no_branch(box, sh, edit, history):
    edit(f"{ONE}; {TWO}")
    assert len(box.call("task.undo", id=1, dry_run=True)["moved"]) == 1
    box.call("task.undo", id=1, paths=["two"])
    assert (history(), sh("git status -s")) == (["two", "one", "first"], " D two\n")


def test_new_branches_arrive_grow_and_go(box, sh, work, history):
    before = sh(STATE)
    work(f"git switch -qc fix/it; {ONE}; git switch -q main")
    box.call("task.apply", id=1)
    assert (history("fix/it"), sh("git status -sb")) == (["one", "first"], "## main\n")
    box.cli("exec", 1, "--", "sh", "-c", f"git switch -q fix/it; {TWO}; git switch -q main")
    box.call("task.apply", id=1)
    assert history("fix/it") == ["two", "one", "first"]
    assert box.call("task.undo", id=1)["warnings"] == []
    assert sh(STATE) == before


def test_a_branch_of_the_users_with_the_same_name_is_left_alone(box, sh, edit, history):
    script = f"git switch -qc side; {ONE}; git switch -q main; git branch free side"
    assert warned(edit(script, meanwhile="git branch side")) == ["commits.branch_name_taken"]
    assert (history("side"), history("free")) == (["first"], ["one", "first"])
    assert box.call("task.status", id=1)["unapplied"] is True


def test_a_new_branch_that_the_user_has_checked_out_is_not_undone(box, sh, edit, history):
    edit(f"git switch -qc side; {ONE}; git switch -q main; touch new")
    sh("git worktree add -q ~/linked side")
    assert warned(box.call("task.undo", id=1)) == ["commits.commit_is_kept"]
    assert history("side") == ["one", "first"]


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("git commit -q --amend -m other", "history_was_rewritten"),
        ("git reset -q --soft HEAD~", "history_was_rewritten"),
        ("git branch -D other; git tag -d v1", "ref_was_deleted"),
        ("git branch -f other HEAD~; git tag v2", "ref_was_moved"),
        ("git stash drop -q", "stash_was_dropped"),
        ("echo x >>lines; git stash -q", "work_left_in_stash"),
        ("git config alias.st status", "hooks_or_config_changed"),
        ("echo true >.git/hooks/pre-commit", "hooks_or_config_changed"),
    ],
)
def test_the_rest_of_gits_state_never_arrives_and_is_named(box, sh, edit, script, code):
    sh(f"{TWO}; git branch other; git tag v1; echo mine >>tool; git stash -q")
    before = sh(STATE)
    assert set(warned(edit(f"{script}; touch new"))) == {f"commits.{code}"}
    sh("rm new")
    assert sh(STATE) == before


@pytest.mark.parametrize(
    ("script", "folder", "named"),
    [
        ("echo x >>tool; git commit -qam x; git checkout -q HEAD~ tool", ".", "tool"),
        ("echo x >x; git add x; git commit -qm x; rm x", ".", "x"),
        (
            "echo x >x.log; git add -f x.log; git commit -qm x; git rm -q --cached x.log",
            ".",
            "x.log",
        ),
        ("git update-index --chmod=+x tool; git commit -qm x", ".", "tool"),
        (f"git update-index --add --cacheinfo 160000,{'1' * 40},x; git commit -qm x", ".", "x"),
        ("git rm -q --cached ../tool; git commit -qm x", "sub", "tool"),
        (
            "git update-index --cacheinfo 100644,$(git rev-parse :gone),tool; git commit -qm x",
            "sub",
            "tool",
        ),
    ],
)
def test_commits_that_hold_more_than_the_diff_stay(box, sh, edit, history, script, folder, named):
    worker = edit(f"{script}; touch new", cwd=str(box.project / folder))
    assert changed(box) == ["new"]
    assert f"its diff does not show: {named}." in " ".join(worker["warnings"])
    assert "commits.hold_more" in warned(box.call("task.apply", id=1))
    assert (history(), sh("git status -s", box.project / folder)) == (["first"], "?? new\n")
    assert box.call("task.status", id=1)["unapplied"] is True


@pytest.mark.parametrize(
    ("script", "folder", "status"),
    [
        ("echo a >>tool; git commit -qam x; echo b >>tool", ".", " M tool\n"),
        ("git rm -q --cached tool; git commit -qm x", ".", " M gone\n?? tool\n"),
        ("echo a >>file; git commit -qam x", "sub", ""),
    ],
)
def test_commits_that_bring_nothing_unseen_arrive(box, sh, edit, history, script, folder, status):
    sh("echo mine >>gone")
    assert edit(script, cwd=str(box.project / folder))["warnings"] == []
    assert (history(), sh("git status -s")) == (["x", "first"], status)


@pytest.mark.parametrize(
    ("yours", "theirs"),
    [("true", "true"), ("git switch -qd", "true"), ("git switch -qd", "git switch -qc fix")],
)
def test_a_submodules_commits_come_and_go_with_those_that_name_them(box, sh, edit, yours, theirs):
    sh(f"{SUBMODULE}; cd lib; {yours}")
    heads = "git rev-parse HEAD; git -C lib rev-parse HEAD; git status -s"
    before = sh(heads)
    assert hold(edit(f"(cd lib; {theirs}; {ONE}); git commit -qam bump")) is None
    assert sh("git log -1 --format=%s; git -C lib log -1 --format=%s; git status -s") == (
        "bump\none\n"
    )
    box.call("task.undo", id=1)
    assert sh(heads) == before


def test_another_branchs_files_do_not_arrive_in_a_follow_ups_commit(box, sh, history):
    sh("git switch -qc other; echo other >>tool; git commit -qam other; git switch -q main")
    box.finish(f"{ONE}; false", snapshot=True)
    sh("git switch -q other")
    box.cli("exec", 1, "--", "sh", "-c", "git commit -qam mixed", code=None)
    sh("git switch -q main")
    assert warned(box.call("task.apply", id=1)) == ["commits.mix_branches"]
    assert (history(), sh("git status -s")) == (["first"], " M lines\n")


def test_no_commit_arrives_that_names_a_submodules_commit_which_does_not(box, sh, edit, history):
    sh(SUBMODULE)
    worker = edit("cd lib; echo x >>tool; git commit -qa --amend -m x; cd ..; git commit -qam bump")
    assert "commits.hold_more" in warned(worker)
    assert (history(), sh("tail -n1 lib/tool")) == (["lib", "first"], "x\n")


def test_a_replayed_submodule_still_has_the_commit_that_is_named(box, sh, edit):
    sh(SUBMODULE)
    edit(f"(cd lib; {ONE}); git commit -qam bump", meanwhile=f"cd lib; {MINE}")
    sh("git -C lib gc -q --prune=now")
    assert sh("git -C lib log -1 --format=%s $(git rev-parse HEAD:lib)") == "one\n"


@pytest.mark.parametrize("take", ["git rebase -q origin/main", "git merge -q origin/main"])
@pytest.mark.parametrize("kind", ["copy", "clone"])
def test_commits_that_the_user_has_too_are_not_its_work(box, sh, edit, work, history, kind, take):
    sh(COLLEAGUE)
    script, pull = f"{TWO}; {take}", "git merge -q --ff-only origin/main"
    if kind == "copy":
        edit(script, meanwhile=pull)
    else:
        work(script)
        sh(pull)
        box.call("task.apply", id=1)
    assert changed(box) == ["two"]
    assert (history().count("colleague"), history().count("two")) == (1, 1)
    box.call("task.undo", id=1)
    assert (history(), sh("git status -s")) == (["colleague", "first"], "")


def test_others_commits_are_merged_and_not_copied_onto_a_moved_tip(box, sh, edit, history):
    sh(COLLEAGUE)
    edit(f"{TWO}; git rebase -q origin/main", meanwhile=MINE)
    assert sh("git merge-base --is-ancestor origin/main HEAD; git status -s") == ""
    assert history().count("colleague") == 1
