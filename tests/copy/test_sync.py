"""`continue --sync`."""

import os
import subprocess

import pytest

from tests.support.copies import COMMIT, warned
from tests.support.scenes import stub_profile

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture
def kind():
    return "worktree"


@pytest.mark.parametrize("saves", ["true", f"{COMMIT} theirs"], ids=["uncommitted", "committed"])
def test_newer_commits_arrive_and_are_not_the_tasks(box, sh, agent, changed, saves):
    agent(f"echo 21 >>lines; echo new >added; {saves}")
    sh(f"sed -i 1s/.*/mine/ lines; rm gone; echo hi >sub/more; {COMMIT} second")
    seen = agent("sed -n '1p;$p' lines; ls; git log --format=%s | grep second", sync=True)
    assert seen["report"] == "mine\n21\nadded\nlines\nsub\nsecond"
    assert changed() == {"lines", "added"}
    assert "+mine" not in box.cli("diff", 1).stdout
    box.cli("apply", 1)
    assert sh("sed -n '1p;$p' lines; cat added") == "mine\n21\nnew\n"
    assert sh("git status --short") == (" M lines\n?? added\n" if saves == "true" else "")


def test_a_conflict_is_the_agents_to_resolve(box, sh, agent):
    agent("sed -i 1s/.*/theirs/ lines")
    sh(f"sed -i 1s/.*/mine/ lines; {COMMIT} second")
    script = """echo "$PROMPT" | tail -1; grep -c '^<<<<' lines; (echo both; seq 2 20) >lines"""
    worker = agent(f"{script}; git add lines", sync=True)
    assert worker["report"].endswith("`git add` each file: lines.\n1")
    assert "conflicts" in str(worker["warnings"])
    box.cli("apply", 1)
    assert sh("head -2 lines") == "both\n2\n"


def test_work_that_was_applied_and_committed_is_not_applied_twice(box, sh, agent, changed):
    agent("echo 21 >>lines")
    box.cli("apply", 1)
    sh(f"{COMMIT} applied")
    agent("echo 22 >>lines", sync=True)
    box.cli("apply", 1)
    assert sh("tail -3 lines") == "20\n21\n22\n"
    box.cli("undo", 1, "-y")
    assert sh("git diff") == ""


def test_markers_that_the_agent_left_are_not_applied(box, sh, agent):
    agent("sed -i 1s/.*/theirs/ lines; touch new")
    sh(f"sed -i 1s/.*/mine/ lines; {COMMIT} second")
    assert "are still in lines" in agent("true", sync=True)["warnings"][-1]
    assert "are still in lines" in box.cli("apply", 1, code=1).stderr
    assert "are still in lines" in box.cli("apply", 1, "--branch", "it", code=1).stderr
    box.cli("apply", 1, "new")
    assert sh("git status --short") == "?? new\n"


def test_an_exec_that_changes_checked_files_says_that_the_verdict_is_old(box, agent):
    agent("touch new", check="test -e new")
    assert "verdict" not in box.cli("exec", 1, "--", "ls").stderr
    assert "verdict" not in box.cli("exec", 1, "--check", "true", "--", "touch", "a").stderr
    assert "verdict" in box.cli("exec", 1, "--", "rm", "new").stderr


def test_with_nothing_newer_it_says_so(agent):
    agent("true")
    assert "no newer commit" in str(agent("true", sync=True)["warnings"])


def test_it_is_refused_without_a_copy_of_the_project(box):
    stub_profile(box)
    box.finish(profile="work", prompt="hello", scratch=True)
    assert "no private copy" in box.cli("continue", 1, "--sync", code=2).stderr


@pytest.mark.parametrize("kind", ["default", "worktree"])
def test_a_conflict_with_an_uncommitted_edit_is_the_agents_to_resolve(box, sh, agent, take):
    agent("sed -i 1s/.*/theirs/ lines; touch .envrc")  # A default task is held for that file.
    sh("sed -i '1s/.*/mine/; 9s/.*/also/' lines; echo apart >gone")
    script = "rm .envrc; grep -c mine lines; sed -i '/^<<<</,/^>>>>/c both' lines; git add lines"
    assert agent(script, sync=True)["report"] == "1"
    assert "also" not in box.cli("diff", 1).stdout
    take()
    assert sh("grep -h '[a-z]' lines gone") == "both\nalso\napart\n"
    box.cli("undo", 1, "--yes")
    assert sh("grep '[a-z]' lines") == "mine\nalso\n"


def test_an_untracked_secret_that_the_task_conflicts_with_stays_out(sh, agent):
    agent("echo theirs >server.key; echo A=1 >.env.local")
    sh("echo hidden-key >server.key")
    sh("echo TOKEN=ghp_hiddenhiddenhidden1234567890abcdefgh >.env.local")
    assert "hidden" not in agent("cat server.key .env.local", sync=True)["report"]


def test_work_that_was_applied_committed_and_then_reworked_stays_reworked(box, sh, agent):
    agent("echo debug >debug; sed -i 2s/.*/first/ lines")
    box.cli("apply", 1)
    sh(f"{COMMIT} applied")
    agent("rm debug; sed -i 2s/.*/second/ lines")
    worker = agent("ls; sed -n 2p lines", sync=True)
    assert (worker["report"], worker["warnings"]) == ("gone\nlines\nsub\nsecond", [])


def test_an_edit_follows_the_users_rename(box, sh, agent, changed):
    agent("sed -i 10s/.*/theirs/ lines; touch sub/new")
    sh(f"git mv lines renamed; git mv sub moved; {COMMIT} rename")
    assert agent("grep theirs renamed; ls", sync=True)["report"] == "theirs\ngone\nmoved\nrenamed"
    assert changed() == {"renamed", "moved/new"}


def test_a_binary_conflict_that_the_agent_leaves_never_replaces_the_users(box, sh, agent):
    sh(rf"printf 'a\0one' >logo; {COMMIT} logo")
    agent(r"printf 'a\0theirs' >logo")
    sh(rf"printf 'a\0mine' >logo; {COMMIT} again")
    assert "logo" in warned(agent("true", sync=True))
    assert "logo" in box.cli("apply", 1, code=1).stderr
    assert sh("cat logo") == "a\0mine"


@pytest.mark.parametrize("ending", ["cancel", "kill"])
def test_a_sync_that_is_cut_short_loses_nothing(box, sh, agent, changed, ending):
    agent("sed -i 1s/.*/theirs/ lines")
    sh(f"sed -i 20s/.*/mine/ lines; {COMMIT} second")
    # This is read when the files are merged and the history is not, so the sync waits there.
    pipe = box.home / "workers/1/git/objects/info/alternates"
    borrowed = pipe.read_text()
    pipe.unlink()
    os.mkfifo(pipe)
    box.spawn("continue", 1, "--sync", "true", stdin=subprocess.DEVNULL)
    with pipe.open("w"):
        pipe.unlink()
        pipe.write_text(borrowed)
        box.cli("cancel", "--all") if ending == "cancel" else box.kill_supervisor()
    seen = agent("sed -n '1p;$p' lines; git log -1 --format=%s; git status -s")
    assert seen["report"] == "theirs\nmine\nsecond\n M lines"
    assert "+mine" not in box.cli("diff", 1).stdout
    assert changed() == {"lines"}
