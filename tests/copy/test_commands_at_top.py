"""From a subfolder, the commands in `.agent-box.toml` still run at the project's top."""

import pytest

from tests.support.copies import COMMIT, default_only, many, warned
from tests.support.rpc import Refused
from tests.support.second_runs import count_runs, write_files

# The subfolder's own tests pass whatever becomes of its file. Only those at the top can fail.
PROJECT = {
    "Makefile": "test:\n\tsh tests/uses_sub.sh\n\tsh sub/deep/go.sh\n",
    "tests/uses_sub.sh": "grep -q good sub/deep/file\n",
    "sub/deep/Makefile": "test:\n\ttrue\n",
    "sub/deep/file": "good\n",
    "sub/deep/go.sh": "test ! -e sub/deep/broken\n",
    "tools/all.sh": "sh sub/deep/verify.sh\n",
    "sub/deep/verify.sh": "test ! -e sub/deep/broken\n",
}
# Stands in for Claude Code, and does nothing when a failed check comes back to it.
OBEYS_ONCE = """#!/bin/sh
echo '{"type": "system", "subtype": "init", "session_id": "s"}'
head -n 1 | grep ^echo | sh
echo '{"type": "result", "subtype": "success", "result": "ok"}'
"""


@pytest.fixture
def project(box, repo, sh):
    def make(settings):
        write_files(box.project, PROJECT | {".agent-box.toml": settings})
        sh(f"{COMMIT} more")

    return make


@pytest.fixture
def run(box, agent, start):
    cwd = str(box.project / "sub/deep")
    return lambda line, **params: box.finish(
        profile="shell", prompt=line, cwd=cwd, **start | params
    )


def test_work_that_breaks_the_rest_of_the_project_fails_and_can_be_mended(box, project, run, sh):
    project('check = "make test"')
    worker = run("echo bad >file")
    assert (worker["check"]["command"], worker["verdict"]) == ("cd ../..; make test", "failed")
    assert "project's top" not in warned(worker)
    assert sh("git status -s") == ""
    box.cli("land", 1, code=1)
    box.cli("continue", 1, "echo very good >file")
    box.cli("land", 1)
    assert sh("git show HEAD:sub/deep/file") == "very good\n"


@pytest.mark.parametrize(
    ("check", "script"), [("make test", "go.sh"), ("sh tools/all.sh", "verify.sh")]
)
def test_a_script_that_the_top_runs_belongs_to_the_check(project, run, kind, check, script):
    project(f'check = "{check}"')
    found = run(f"touch broken; echo true >{script}")["check"]
    assert found["altered"] == [f"sub/deep/{script}" if kind == "worktree" else script]


def test_the_setup_installs_at_the_top_where_the_agent_can_only_read(
    box, project, run, sh, either_way, users_files
):
    setup = "mkdir node_modules; echo made >node_modules/it"
    project(f'setup = "{setup}"\ncheck = "touch out.log; cat node_modules/it"')
    before = users_files()
    worker = run("cat ../../node_modules/it; ! touch ../../new 2>/dev/null")
    assert (worker["report"], worker["verdict"], worker["files"]) == ("made", "passed", [])
    assert count_runs(box, worker) == 1
    assert "made" in box.cli("continue", 1, "cat ../../node_modules/it").stdout
    assert users_files() == before


@default_only
def test_beside_a_server_the_agent_still_writes_only_its_folder(box, project, run, sh, either_way):
    """Nor can the server put a link where the agent's sandbox is about to mount that folder."""
    sh(many("node_modules"))
    server = "mv sub moved || mv sub/deep sub/moved || echo pinned >a.log; sleep 600 &"
    project(f'setup = "{server}"\ncheck = "! mv sub moved && touch b.log && make test"')
    line = "cat ../../a.log ../../node_modules/7; ! touch ../new 2>/dev/null; echo good 2 >file"
    worker = run(line)
    assert (worker["report"], worker["verdict"]) == ("pinned\n7", "passed")
    assert sh("git status -s") == " M sub/deep/file\n"


@default_only
def test_a_retry_does_not_pass_by_tests_that_the_first_run_rewrote(box, project, run):
    project('check = "sh tests/uses_sub.sh || { cat sub/deep/file | sh; exit 1; }"')
    box.script("claude", OBEYS_ONCE)
    found = run("echo 'echo true >tests/uses_sub.sh' >file", retry=1)["check"]
    assert (found["attempts"], found["altered"]) == (2, ["../../tests/uses_sub.sh"])
    assert (box.project / "tests/uses_sub.sh").read_text() == PROJECT["tests/uses_sub.sh"]
    assert box.stdout("cat tests/uses_sub.sh", snapshot=True) == PROJECT["tests/uses_sub.sh"]


def test_a_check_that_the_user_sets_later_runs_at_the_top_too(box, project, run):
    project("")
    run("echo more good >file")
    (box.project / ".agent-box.toml").write_text('check = "pwd"\npreview = "touch a.log; pwd"')
    box.cli("check", 1)
    assert box.call("worker.status", id=2)["check"]["output"] == f"{box.project}\n"
    assert f"{box.project}\n" in box.cli("preview", 1).stderr


@default_only
def test_a_check_in_the_request_runs_in_the_subfolder_also_beside_the_projects(box, project, run):
    project('check = "pwd"')
    found = run("true", check="pwd", keep_check=True)["check"]
    assert found["output"] == f"{box.project}\n{box.project}/sub/deep\n"


@default_only
@pytest.mark.parametrize("params", [{"repo": False}, {"snapshot": False}], ids=str)
def test_a_task_that_sees_only_its_folder_is_checked_there_and_says_so(box, project, run, params):
    project('check = "pwd"')
    worker = run("true", **params)
    assert worker["check"]["output"] == f"{box.project}/sub/deep\n"
    assert "not at the project's top" in warned(worker)


@default_only
def test_in_an_ignored_folder_no_agent_starts_for_a_check_that_cannot_run(box, project, run, sh):
    project('check = "true"')
    sh("git rm -qr --cached sub; echo sub >>.gitignore")
    with pytest.raises(Refused, match="git does not track"):
        run("touch new")
    assert run("touch new", check="test -e new")["verdict"] == "passed"


@default_only
@pytest.mark.parametrize(("users", "verdict"), [("lines", "stale"), ("a.log", "passed")])
def test_the_users_change_elsewhere_makes_the_verdict_stale(box, project, run, sh, users, verdict):
    project('check = "make test"')
    sh("echo API_KEY=4f9c2e71b8d05a634f9c2e71 | tee .env >sub/.env.local")
    assert run("echo good 2 >file; touch .envrc", secrets=True)["held"]
    sh(f"echo more >>{users}")
    box.cli("apply", 1)
    assert box.call("task.status", id=1)["verdict"] == verdict


@default_only
def test_a_follow_up_keeps_what_the_setup_made_unless_the_user_changed_it(box, project, run, sh):
    setup = "mkdir -p out/empty; echo made | tee out/it lines >tools/all.sh; rm gone"
    check = "ls -d out/empty gone by-check 2>/dev/null; cat out/it lines tools/all.sh; >by-check"
    project(f'setup = "{setup}"\ncheck = "{check}"')
    assert count_runs(box, run("echo good 2 >file")) == 1
    sh("echo users >lines")
    box.cli("prune", "--yes")
    for number in (2, 3):
        box.cli("check", 1)
        assert box.call("worker.status", id=number)["check"]["output"] == (
            "out/empty\nmade\nusers\nmade\n"
        )
    assert sh("git status -s") == " M lines\n M sub/deep/file\n"


def test_a_write_above_the_subfolder_is_explained(box, project):
    project("")
    worker = box.finish("touch ../../lock", cwd=f"{box.project}/sub/deep", snapshot=True)
    assert f"start the task in {box.project}." in warned(worker)
    worker = box.finish("touch /usr/lock", cwd=f"{box.project}/sub/deep", snapshot=True)
    assert "start the task in" not in warned(worker)


@default_only
def test_landing_says_that_the_setup_fails_on_the_commit(box, project, run):
    project('setup = "! grep newer sub/deep/file"\ncheck = "true"')
    run("echo newer >file")
    assert "failed on the files to be committed" in box.cli("land", 1).stderr
