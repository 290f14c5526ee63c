"""`land` in the kinds of repository that people have."""

import pytest

from tests.support.copies import many

pytestmark = pytest.mark.usefixtures("repo")


def test_a_linked_worktree_with_long_hashes_and_odd_names(box, sh, edit):
    sh("""rm -rf .git; git init -qb main --object-format=sha256; git add -A; git commit -qm first
        git clone -q --bare . ~/remote.git; git remote add origin ~/remote.git
        printf '#!/bin/sh\\necho Hooked >"$1"' >.git/hooks/commit-msg; chmod +x .git/hooks/*
        git worktree add -q ~/side -b 'side/é'""")
    side = box.user_home / "side"
    edit(r"touch -- -n $'a\nb' $'\xff' '*'; rm gone; mkdir gone; touch gone/x", cwd=str(side))
    box.cli("land", 1, "--push", "--check", "test -d gone", cwd=side)
    assert sh("git status -s; git log -1 --format=%s; git ls-files | wc -l", side) == "Hooked\n9\n"
    assert sh("git -C ~/remote.git rev-parse side/é main") == sh("git rev-parse side/é main")


def test_line_endings_that_git_converts(box, sh, edit):
    sh("git config core.autocrlf true; rm lines; git checkout -q lines; sed -i s/^2/mine/ lines")
    edit("sed -i s/^3/task/ lines")
    box.cli("land", 1)
    assert sh("git cat-file blob HEAD:lines | head -3; head -3 lines; git status -s") == (
        "1\n2\ntask\n1\r\nmine\r\ntask\r\n M lines\n"
    )


def test_hooks_in_ignored_folders_run_and_no_secret_is_theirs_to_commit(box, sh, work):
    sh(f"""{many("node_modules/x")}; echo node_modules >>.gitignore; mkdir -p .husky/_
        echo 'git add -A; ! grep sk-live .env && ls node_modules/x/7' >.husky/pre-commit
        git add -A; git commit -qm husky; echo '*' >.husky/_/.gitignore
        printf '#!/bin/sh\\nsh -e .husky/pre-commit' >.husky/_/pre-commit; chmod +x .husky/_/pre*
        git config core.hooksPath .husky/_; echo API_KEY=sk-live-0123456789abcdef >.env
        echo mine >notes""")
    work("echo new >new", check="test ! -e notes")
    assert "node_modules/x/7" in box.cli("land", 1).stderr
    assert sh("git show --format= --name-only; git status -s") == "new\n?? .env\n?? notes\n"


def test_undo_takes_a_landing_off_a_branch_that_is_not_checked_out(box, sh, work):
    sh("git branch other")
    work("echo new >new")
    box.cli("land", 1, "--onto", "other")
    task = box.call("task.status", id=1)
    assert (task["landed"]["branch"], task["applied"], task["unapplied"]) == (
        "other",
        "none",
        False,
    )
    box.cli("undo", 1, "--yes")
    assert sh("git rev-list --count --all; git status -s") == "1\n"
    assert box.call("task.status", id=1)["unapplied"]


def test_the_set_up_runs_before_the_check_and_the_profile_may_be_gone(box, sh, work):
    box.cli("create", "old", "--type", "cc")
    work("echo new >new", profile="old", setup="touch built.log", check="test -e built.log")
    box.cli("delete", "old", "--yes")
    box.cli("land", 1)
    assert sh("git show --format= --name-only; git status -s --ignored") == "new\n"
