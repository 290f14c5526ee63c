"""`land`: what the commit holds, and what stays as the user had it."""

import pytest

from agent_box.client import AsyncClient, Client
from tests.support.scenes import stub_profile

pytestmark = pytest.mark.usefixtures("repo")
STATE = "git for-each-ref; git status -s; git ls-files -s; git diff; git stash list"


def lines_in(sh, *between):
    """The added and removed lines of a `git diff`."""
    return sh(f"git diff -U0 {' '.join(between)} | grep '^[+-][^+-]' || :").split()


def follow_up(box, script, task=1):
    box.call("task.reopen", id=task)
    started = box.call("task.continue", id=task, text=f"RUN {script}", client_env=box.env)
    assert box.call("worker.wait", id=started["id"])["state"] == "done"


def test_it_makes_one_commit_in_the_users_name_and_closes_the_task(box, sh):
    stub_profile(box)
    script = "echo b >b; git add b; git commit -qm b; rm -r sub; chmod +x tool; ln -s b link"
    prompt = f"Replace sub with b. Keep it short.\nRUN {script}"
    box.finish(profile="work", prompt=prompt, worktree=True, check="test -e b")
    sh("echo later >later; git add later; git commit -qm later")
    told = box.cli("land", 1).stdout
    assert f"on main, as {sh('git rev-parse HEAD')[:12]}" in told
    assert sh("git log --format='%an %cn %s'").splitlines() == [
        *("Me Me Replace sub with b", "Me Me later", "Me Me first")
    ]
    assert sh("git status -s; git fsck --no-dangling; readlink link; ls").split() == [
        *("b", "b", "gone", "later", "lines", "link", "tool")
    ]
    task = box.call("task.status", id=1)
    assert task["landed"] == {
        "branch": "main",
        "commit": sh("git rev-parse HEAD")[:-1],
        "url": None,
    }
    assert (task["state"], task["applied"], task["unapplied"]) == ("done", "all", False)
    assert (task["verdict"], task["worker"]["id"]) == ("passed", 1)
    assert "Landed on main, as" in box.cli("status", 1).stdout


def test_altered_work_lands_and_stays_altered(box, sh, work):
    sh("mkdir tests; echo 'test -e gone' >tests/test_it.sh; git add .; git commit -qm test")
    work("rm gone; echo true >tests/test_it.sh", check="sh tests/test_it.sh")
    told = box.cli("land", 1)
    assert "The check passed." not in told.stdout + told.stderr
    task = box.call("task.status", id=1)
    assert task["check"]["altered"] == ["tests/test_it.sh"]
    assert (task["verdict"], task["landed"]["commit"]) == ("altered", sh("git rev-parse HEAD")[:-1])


def test_an_unresolved_conflict_does_not_land(box, sh, work):
    sides = "git switch -qc x; echo x >tool; git commit -qam x; git switch -q main; echo y >tool"
    work(f"{sides}; git commit -qam y; git merge x || git commit -qam merged")
    assert "tool" in box.cli("land", 1, code=1).stderr
    assert sh("git rev-list --count HEAD") == "1\n"


def test_work_that_fails_on_the_tip_stays_off_it_until_it_passes(box, sh, work):
    work("echo new >new", check="test -e tool")
    sh("git rm -q tool; git commit -qm 'No tool'; echo uncommitted >tool")
    before = sh(STATE)
    assert "the check fails on the task merged with main" in box.cli("land", 1, code=1).stderr
    assert (sh(STATE), box.call("task.status", id=1)["verdict"]) == (before, "failed")
    sh("git add tool; git commit -qm 'Tool again'")
    box.cli("land", 1)
    assert box.call("task.status", id=1)["verdict"] == "passed"


@pytest.mark.parametrize(
    "where",
    [{"worktree": True}, {"worktree": True, "uncommitted": True}, {"snapshot": True}],
    ids=["clone", "clone with uncommitted", "applied"],
)
def test_uncommitted_and_staged_lines_stay_so_beside_the_tasks(box, sh, where):
    sh("sed -i s/^9$/staged/ lines; git add lines; sed -i s/^11$/mine/ lines; echo x >notes")
    check = "[ $(git log -1 --format=%s) = first ] || ! grep -E 'staged|mine' lines"
    box.finish("sed -i s/^10$/task/ lines", check=check, **where)
    box.cli("land", 1, "-m", "Ten")
    assert lines_in(sh, "HEAD~", "HEAD") == ["-10", "+task"]
    assert (lines_in(sh, "--cached"), lines_in(sh)) == (["-9", "+staged"], ["-11", "+mine"])
    assert sh("git status -s") == "MM lines\n?? notes\n"


def test_lines_that_the_user_adds_to_applied_work_stay_out_even_after_a_follow_up(box, sh):
    stub_profile(box)
    box.finish(profile="work", prompt="RUN echo task >>lines")
    sh("echo after >>lines")
    follow_up(box, "echo new >new")
    box.cli("land", 1)
    assert lines_in(sh, "HEAD~", "HEAD") == ["+task", "+new"]
    assert (lines_in(sh, "--cached"), lines_in(sh)) == ([], ["+after"])


@pytest.mark.parametrize("then", ["git add -A", "git checkout .; git clean -fq", "agent-box undo"])
def test_applied_work_lands_whatever_the_user_has_done_with_it(box, sh, edit, then):
    edit("echo 21 >>lines; echo new >new")
    box.cli("undo", 1, "--yes") if then == "agent-box undo" else sh(then)
    box.cli("land", 1)
    assert (lines_in(sh, "HEAD~", "HEAD"), sh("git status -s")) == (["+21", "+new"], "")


def test_a_held_task_lands_and_is_held_no_longer(box, sh, edit):
    assert edit("echo 'export A=1' >.envrc")["held"]
    box.cli("land", 1)
    assert (sh("git status -s; cat .envrc"), box.call("task.status", id=1)["held"]) == (
        "export A=1\n",
        None,
    )


@pytest.mark.parametrize("worktree", [False, True])
def test_a_follow_up_lands_only_what_is_new(box, sh, worktree):
    stub_profile(box)
    box.finish(profile="work", prompt="RUN echo one >>lines; echo x >new", worktree=worktree)
    box.cli("land", 1)
    follow_up(box, "sed -i s/one/two/ lines; rm new")
    assert box.call("task.status", id=1)["landed"] is None
    box.cli("land", 1)
    assert (lines_in(sh, "HEAD~", "HEAD"), sh("git status -s")) == (["-one", "+two", "-x"], "")
    assert "s/one/two/" in sh("git log -1 --format=%s")


def test_the_rest_lands_after_commits_that_have_arrived_and_landing_again_adds_nothing(
    box, sh, edit
):
    edit("echo one >>lines; git commit -qam one; sed -i s/one/two/ lines")
    box.cli("land", 1, "-m", "Two", "-m", "Because.  ")
    box.cli("land", 1)
    assert sh("git log --format=%B; git status -s") == "Two\n\nBecause.\n\none\n\nfirst\n\n"


def test_it_follows_a_rename_on_the_branch_from_a_subfolder(box, sh, edit):
    sh("seq 30 >sub/file; git commit -qam longer; git branch other; echo mine >>tool")
    edit("echo 31 >>file", cwd=f"{box.project}/sub", check="true")
    sh("git worktree add -q ~/w other; cd ~/w; git mv sub/file sub/moved; git commit -qm move")
    assert "another of your worktrees" in box.cli("land", 1, "--onto=other", code=1).stderr
    sh("git worktree remove ~/w")
    before = sh("git rev-parse HEAD; git status -s")
    box.cli("land", 1, "--onto=other", "--check", "test -e moved && ! grep mine ../tool")
    assert sh("git show other:sub/moved | tail -1") == "31\n"
    assert sh("git rev-parse HEAD; git status -s") == before


def test_a_task_that_sees_no_more_than_its_folder_is_checked_so(box, sh, edit):
    edit("echo more >>file", cwd=f"{box.project}/sub", repo=False, check="test ! -e ../tool")
    box.cli("land", 1)
    assert sh("git show HEAD:sub/file HEAD:tool") == "inner\nmore\ntool\n"


def test_the_first_commit_of_a_repository(box, sh, edit):
    sh("rm -rf .git; git init -qb main")
    edit("echo new >new", check="true")
    box.cli("land", 1)
    assert sh("git ls-tree --name-only HEAD; git ls-files") == "new\nnew\n"


@pytest.mark.parametrize(
    ("users", "args", "code", "told"),
    [
        ("echo 0 >>lines; git commit -qam 0", (), 1, "conflicts with main in lines"),
        ("echo mine >>lines", (), 1, "your uncommitted changes conflict"),
        ("echo mine >>lines; git add lines; seq 20 >lines", (), 1, "your uncommitted changes"),
        ("git checkout -q --detach", (), 2, "--onto BRANCH"),
        ("git rev-parse HEAD >.git/MERGE_HEAD", (), 1, "a merge or a rebase"),
        ("touch .git/refs/heads/main.lock", (), 1, "main.lock"),
        (":", ("--onto=none",), 2, "no branch none"),
        (":", ("--onto=a..b",), 2, "not a name"),
        (":", ("-m", " "), 2, "cannot be empty"),
        (":", ("--push",), 2, "no remote"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_runs(box, sh, work, users, args, code, told):
    work("echo task >>lines")
    sh(users)
    before = sh(STATE)
    assert told in box.cli("land", 1, *args, code=code).stderr
    assert (sh(STATE), box.call("task.status", id=1)["workers"]) == (before, [1])


def test_changes_to_uncommitted_lines_and_no_changes_are_refused(box, sh, edit):
    sh("echo mine >>lines; echo mine >notes")
    edit("sed -i s/mine/task/ lines; echo task >>notes")
    assert "not committed, in lines, notes" in box.cli("land", 1, code=1).stderr
    assert "nothing to land" in box.cli("land", edit("true")["id"], code=1).stderr


@pytest.mark.parametrize("where", [{"worktree": True}, {"snapshot": True}])
def test_undo_takes_the_commit_off_and_leaves_what_was_staged(box, sh, where):
    sh("sed -i s/^1$/staged/ lines; git add lines")
    before = sh(STATE)
    box.finish("echo task >>lines; echo new >new", **where)
    box.cli("land", 1)
    box.cli("undo", 1, "--yes")
    assert (sh(STATE), box.call("task.status", id=1)["landed"]) == (before, None)
    box.cli("land", 1)
    sh("git commit -qm later")
    assert "stays on main" in box.cli("undo", 1, "--yes").stderr
    assert sh("git status -s; git rev-list --count HEAD") == " M lines\n D new\n3\n"


@pytest.mark.parametrize(
    "merge",
    [
        "git merge -q it",
        "echo 0 >other; git add other; git commit -qm 0; git merge --squash it; git commit -m s",
        "echo 0 >other; git add other; git commit -qm 0; git cherry-pick HEAD..it",
    ],
)
def test_a_task_closes_when_its_branch_is_merged_by_hand(box, sh, merge):
    stub_profile(box)
    prompt = "RUN echo 21 >>lines; git commit -qam 21; echo new >new"
    box.finish(profile="work", prompt=prompt, worktree=True)
    box.cli("apply", 1, "--branch", "it")
    sh("git switch -q it")
    assert box.call("task.status", id=1)["landed"] is None
    sh("git switch -q main")
    assert [task["id"] for task in box.call("task.list")["tasks"]] == [1]
    sh(merge)
    assert box.call("task.list")["tasks"] == []
    task, tip = box.call("task.status", id=1), sh("git rev-parse HEAD")
    assert (task["state"], task["applied"], task["landed"]["branch"]) == ("done", "all", "main")
    box.cli("undo", 1, "--yes")
    assert sh("git rev-parse HEAD; git status -s") == f"{tip} M lines\n D new\n"


@pytest.mark.anyio
async def test_both_python_clients_land(box, sh, work, monkeypatch):
    work("echo a >a")
    work("echo b >b")
    monkeypatch.setattr("os.environ", box.env)
    sh("git branch other")
    with Client(home=box.home) as client:
        assert client.land(1, "One")["landing"]["commit"] == sh("git rev-parse HEAD")[:-1]
        assert client.call("task.landing_plan", id=2)["branches"] == ["main", "other"]
    async with AsyncClient(home=box.home) as client:
        assert (await client.land(2, "Two", onto="other"))["state"] == "done"
    assert sh("git log -1 --format=%s main; git log -1 --format=%s other") == "One\nTwo\n"
