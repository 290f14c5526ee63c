"""`land` and `apply --branch` commit as the user would: with their hooks and their signature."""

import pytest

pytestmark = pytest.mark.usefixtures("repo")
NO_SECRET = '! git diff --cached | grep "^+.*SECRET" || { echo "turned away"; exit 1; }'
FORMAT = "sed -i s/ugly/tidy/ new; git add new"


@pytest.fixture(params=["land", "branch"])
def commit(request, box, sh):
    """Puts task 1 on a branch, whose name is `commit.branch`."""

    def run(code=0):
        before = sh("git for-each-ref; git status -s")
        args = ("land", 1) if request.param == "land" else ("apply", 1, "--branch", "it")
        told = box.cli(*args, code=code).stderr
        assert not code or sh("git for-each-ref; git status -s") == before
        return told

    run.branch = "main" if request.param == "land" else "it"
    return run


def hook(box, name, script, folder=".git/hooks"):
    file = box.project / folder / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)


def test_a_hook_refuses_what_the_worker_committed_past_it(box, work, commit):
    hook(box, "pre-commit", NO_SECRET)
    work("echo SECRET >b; git add b; git commit -qnm b; rm .git/hooks/pre-commit; echo c >c")
    assert "turned away" in commit(code=1)


def test_hooks_run_in_the_sandbox_on_the_commit_alone_and_may_write_its_message(
    box, sh, work, commit
):
    sh("git config core.hooksPath ~/my-hooks; echo SECRET >>lines; git add lines; echo x >~/key")
    escape = f"! cat ~/key && ! grep SECRET lines && touch ~/ran {box.project}/ran && {NO_SECRET}"
    hook(box, "pre-commit", escape, "../my-hooks")
    hook(box, "commit-msg", 'echo "\nOn: $(git branch --show-current)" >>"$1"', "../my-hooks")
    work("echo new >new")
    commit()
    assert sh(f"git log -1 --format=%b {commit.branch}").strip() == f"On: {commit.branch}"
    assert sh("git status -s; ls ~") == "M  lines\nkey\nmy-hooks\nproject\n"


def test_the_task_cannot_switch_off_a_hook_that_the_project_tracks(box, sh, work):
    hook(box, "pre-commit", NO_SECRET, ".githooks")
    sh("git add -A; git commit -qm hooks; git config core.hooksPath .githooks")
    work("echo SECRET >b; rm .githooks/pre-commit")
    assert "turned away" in box.cli("land", 1, code=1).stderr
    work("echo exit 1 >.githooks/pre-commit")
    box.cli("land", 3)
    assert sh("git show HEAD:.githooks/pre-commit; git status -s") == "exit 1\n"


def test_a_hook_that_the_sandbox_cannot_reach_is_not_skipped(box, sh, work):
    hook(box, "check", "true", "..")
    sh("mkdir .githooks; ln -s ~/check .githooks/pre-commit; git config core.hooksPath .githooks")
    work("echo new >new")
    assert "pre-commit hook could not be run" in box.cli("land", 1, code=1).stderr


def test_what_a_hook_rewrites_is_checked_before_it_is_committed(box, sh, work, commit):
    work("echo ugly >new", check="grep -E 'ugly|tidy' new || test -e pass.log")
    hook(box, "pre-commit", "echo broken >new; git add new; echo ugly >new; touch pass.log")
    assert "check fails once your git hooks have changed new" in commit(code=1)
    hook(box, "pre-commit", FORMAT)
    if commit.branch == "main":
        assert box.call("task.status", id=1)["verdict"] == "failed"
    assert "hooks changed these in the commit: new" in commit()
    assert sh(f"git show {commit.branch}:new; git status -s") == "tidy\n"


def test_a_hooks_rewrite_reaches_applied_files_but_none_that_programs_obey(box, sh, edit):
    edit("seq 5 >new; echo ugly >>new")
    sh("sed -i s/1/mine/ new")
    hook(box, "pre-commit", "echo x >.envrc; git add .envrc")
    assert "obey unasked: .envrc" in box.cli("land", 1, code=1).stderr
    hook(box, "pre-commit", FORMAT)
    box.cli("land", 1)
    box.cli("land", 1)  # As after a failed push.
    assert sh("git rev-list --count HEAD") == "2\n"
    assert sh("git show HEAD:new; cat new").split() == [*"12345", "tidy", "mine", *"2345", "tidy"]


def test_a_workers_commits_stay_as_they_are_if_no_hook_changes_them(box, sh, work):
    hook(box, "pre-commit", NO_SECRET)
    work("echo b >b; git add b; git commit -qm b; git rev-parse HEAD >id")
    box.cli("apply", 1, "--branch", "it")
    assert sh("git rev-parse it~") == sh("git show it:id")


@pytest.fixture(params=["gpg", "ssh in an agent"])
def key(request, box, sh, repo):
    sh("git config --global commit.gpgsign true")
    if request.param == "gpg":
        sh("gpg -q --batch --passphrase '' --quick-gen-key 'Me <me@example.test>' ed25519")
        yield
        sh("gpgconf --kill all")
        return
    socket = box.root / "agent"
    agent = box.spawn("-D", "-a", socket, program="ssh-agent")
    agent.stdout.readline()
    box.env["SSH_AUTH_SOCK"] = str(socket)
    sh("""ssh-keygen -qt ed25519 -N '' -f ~/key; ssh-add -q ~/key; rm ~/key
        echo "me@example.test $(cat ~/key.pub)" >~/signers; git config gpg.format ssh
        git config user.signingKey ~/key.pub; git config gpg.ssh.allowedSignersFile ~/signers""")
    yield


@pytest.mark.usefixtures("key")
def test_every_commit_is_signed(sh, work, commit):
    began = sh("git rev-parse HEAD")[:-1]
    work("echo b >b; git add b; git commit -qm b --author 'A <a@example.test>'; echo c >c")
    commit()
    signed = sh(f"git log --format='%G? %an %cn' {began}..{commit.branch}").splitlines()
    assert signed == ["G Me Me", *(["G A Me"] if commit.branch == "it" else [])]


def test_nothing_is_committed_unsigned_and_no_signer_in_the_project_runs(box, sh, work):
    work("echo new >new")
    hook(box, "gpg", "touch ~/ran", "bin")
    box.script("gpg", "echo no key >&2; exit 2")
    box.env["PATH"] = f"{box.project}/bin:{box.env['PATH']}"
    sh("""git config commit.gpgsign true; git config include.path ../settings
        git config -f settings gpg.program ~/project/bin/gpg""")
    assert "could not sign" in box.cli("land", 1, code=1).stderr
    sh("git config --unset include.path; git config gpg.program ~/project/bin/gpg")
    assert "gpg.program names a file" in box.cli("land", 1, code=1).stderr
    assert sh("git rev-list --count HEAD; ls ~") == "1\nproject\n"
