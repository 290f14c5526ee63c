"""A verdict belongs to one state of a task's files, and decides what may reach the user."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agent_box.client import Client
from agent_box.core.settings.home import Home
from agent_box_supervisor.changes.store import open_store, store_path
from tests.review.answers import changed, hold, warned
from tests.support.box import eventually
from tests.support.rpc import Refused
from tests.support.scenes import GATE, open_gate, stub_profile

pytestmark = pytest.mark.usefixtures("repo")

CHECK = "grep -q fixed tool"
FIX, BREAK = "echo fixed >tool", "echo broken >tool"


def verdict(box, number=1):
    return box.call("task.status", id=number)["verdict"]


def visit(box, script, number=1, **params):
    argv = ["sh", "-ec", script]
    started = box.call("task.exec", id=number, argv=argv, client_env=box.env, **params)
    return box.call("worker.wait", id=started["id"])


def refusal(box, **params):
    with pytest.raises(Refused) as refused:
        box.call("task.apply", id=1, **params)
    return str(refused.value)


@pytest.fixture
def with_tests(sh):
    """The options of a check that fails until `tool` is fixed, or its test is changed."""
    sh("mkdir tests; echo 'echo tool is wrong; grep -q fixed tool' >'tests/test_[a].sh'")
    sh("git add -A; git commit -qm tests")
    return "--check", "for t in tests/*.sh; do sh $t || exit 1; done"


@pytest.mark.parametrize(
    "where", [{"snapshot": True}, {"worktree": True}, {"scratch": True}, {}], ids=str
)
def test_a_command_that_changes_a_file_makes_the_verdict_stale(box, where):
    assert box.finish(FIX, check=CHECK, **where)["verdict"] == "passed"
    looked = visit(box, "cat tool; mkdir -p __pycache__; touch __pycache__/a.pyc")
    assert (looked["verdict"], verdict(box)) == ("passed", "passed")
    worker = visit(box, BREAK)
    assert (worker["verdict"], warned(worker)[-1:]) == ("stale", ["verdicts.files_changed"])
    box.cli("check", 1, code=1)
    task = box.call("task.status", id=1)
    assert (task["verdict"], task["check"]["exit_code"]) == ("failed", 1)
    assert task["worker"]["check"]["verdict"] == "passed"
    assert visit(box, FIX, check=CHECK)["verdict"] == "passed"


@pytest.mark.parametrize("where", [{"worktree": True}, {"scratch": True}, {}], ids=str)
@pytest.mark.parametrize("command", ["tasks --all", "status", "status 1", "wait 1"])
def test_an_edit_on_the_host_is_noticed_by_whoever_looks_first(box, where, command):
    worker = box.finish(FIX, check=CHECK, **where)
    assert verdict(box) == "passed"
    Path(worker["cwd"], "tool").write_text("broken\n")
    shown = box.json(*command.split())
    assert (shown[0] if isinstance(shown, list) else shown)["verdict"] == "stale"


def test_a_clone_that_outlasts_the_scans_limit_still_shows_an_edit(box):
    box.configure(scan_max_ms=1)
    worker = box.finish(f"{FIX}; mkdir -p $(seq 500)", check=CHECK, worktree=True)
    assert verdict(box) == "passed"
    Path(worker["cwd"], "tool").write_text("broken\n")
    assert verdict(box) == "stale"


def test_the_verdict_comes_back_with_the_files_that_were_judged(box, work):
    tool = Path(work(FIX, check=CHECK)["cwd"], "tool")
    tool.write_text("fixed\n")
    assert verdict(box) == "passed"
    visit(box, BREAK, check=CHECK)
    visit(box, FIX)
    assert verdict(box) == "passed"


@pytest.mark.parametrize("path", ["notes.log", "node_modules/dep"])
def test_a_change_to_an_ignored_file_makes_it_stale_but_the_checks_own_does_not(box, work, path):
    write = f"mkdir -p node_modules; date +%N >{path}"
    assert work(FIX, check=f"{write}; echo made >by-check")["verdict"] == "passed"
    assert visit(box, write)["verdict"] == "stale"


def test_a_sync_and_a_follow_up_with_no_check_make_it_stale(box, sh):
    stub_profile(box)
    for number, follow_up in ((1, ["--sync", "hi"]), (4, ["RUN touch more"])):
        box.cli("run", "--worktree", "--check", CHECK, f"RUN {FIX}")
        assert box.json("continue", number, "--no-check", "hi")["verdict"] == "passed"
        sh("date +%N >mine; git add mine; git commit -qm mine")
        assert box.json("continue", number, *follow_up)["verdict"] == "stale"


def test_no_verdict_stands_while_a_worker_may_be_changing_the_files(box, work):
    work(FIX, check=CHECK)
    box.call("task.exec", id=1, argv=["sh", "-c", GATE], client_env=box.env)
    assert (verdict(box), box.call("worker.status", id=1)["verdict"]) == ("stale", "stale")
    open_gate(box)
    assert box.call("worker.wait", id=2)["verdict"] == "passed"


def test_a_failure_is_of_the_files_before_a_retry_that_was_cancelled(box):
    stub_profile(box)
    check = f"echo 'RUN {FIX}; sleep 999'; {CHECK}"  # The stub obeys what a retry quotes.
    box.cli("run", "-d", "--worktree", "--check", check, "--retry", 1, "hi")
    eventually(lambda: changed(box))
    box.call("worker.cancel", id=1)
    task = box.call("task.status", id=1)
    assert (task["verdict"], task["check"]["verdict"]) == ("stale", "failed")


def test_passed_work_is_applied_to_a_folder_that_moved_on_and_is_then_stale(box, sh, edit):
    worker = edit(FIX, meanwhile="echo mine >>lines", check=CHECK)
    assert (worker["held"], worker["verdict"], sh("cat tool")) == (None, "stale", "fixed\n")
    assert warned(worker) == ["verdicts.folder_moved_on"]
    box.cli("wait", 1)
    box.cli("check", 1)
    assert verdict(box) == "passed"


@pytest.mark.parametrize(
    ("yours", "after"), [("echo TOKEN=1 >mine.log", "passed"), ("echo mine >>lines", "stale")]
)
def test_applying_a_clone_keeps_its_verdict_only_in_the_same_folder(box, sh, work, yours, after):
    work(FIX, check=CHECK)
    sh(yours)
    box.cli("apply", 1)
    assert verdict(box) == after


@pytest.mark.parametrize("secrets", [False, True])
def test_a_secret_that_the_task_never_got_is_no_move_of_the_folder(box, sh, edit, secrets):
    sh("echo API_KEY=sk-ant-0123456789abcdef0123 >.env")
    assert edit(FIX, check=CHECK, secrets=secrets)["verdict"] == "passed"


def test_check_judges_and_applies_nothing(box, sh):
    stub_profile(box)
    box.cli("run", "--check", CHECK, f"RUN {BREAK}\nREPORT tried", code=1)
    assert hold(visit(box, FIX)) == "check_failed_before"
    said = box.cli("check", 1).stderr
    assert ("check passed" in said, "agent-box apply 1" in said) == (True, True)
    task = box.call("task.status", id=1)
    assert (hold(task), task["worker"]["report"]) == ("checked_later", "tried")
    assert (sh("cat tool"), changed(box, last=True)) == ("tool\n", ["tool"])
    box.cli("apply", 1)
    assert (sh("cat tool"), verdict(box)) == ("fixed\n", "passed")


def test_check_finds_its_command(box, sh, work):
    work(FIX)
    assert "has no check" in box.cli("check", 1, code=2).stderr
    sh("""echo 'check = "echo of the project"' >.agent-box.toml""")
    assert box.json("check", 1)["check"]["output"] == "of the project\n"
    assert box.json("check", 1, "--", "test", "a b", "=", "c", code=1)["verdict"] == "failed"
    with Client(home=box.home) as client:
        assert client.check(1)["command"] == "test 'a b' = c"
        assert client.check(1, CHECK)["verdict"] == "passed"


def test_a_check_that_is_cancelled_leaves_the_verdict_as_it_was(box, work):
    work(FIX, check=CHECK)
    box.cli("check", 1, "-d", "sleep 999")
    assert box.call("worker.cancel", id=2)["cancelled"]
    assert (verdict(box), box.call("worker.wait", id=2)["check"]["verdict"]) == ("passed", None)


@pytest.mark.parametrize("target", [{}, {"branch": "kept"}, {"paths": ["tool"]}], ids=str)
def test_failed_work_needs_force_even_once_it_is_stale(box, sh, target):
    box.finish(BREAK, worktree=True, check=CHECK)
    assert "the check failed: `grep" in refusal(box, **target)
    visit(box, "touch more")
    assert "has not run since" in refusal(box, **target)
    assert "Nothing was applied" in refusal(box, force=True, cautious=True, **target)
    assert sh("cat tool; git branch --list kept") == "tool\n"
    assert "tool" in box.call("task.apply", id=1, force=True, **target)["files"]


def test_a_failure_that_the_supervisor_died_before_recording_still_needs_force(box):
    box.finish(BREAK, worktree=True, check=CHECK)
    box.kill_supervisor()
    forget_verdict(box)
    assert "the check failed" in refusal(box)


def forget_verdict(box):
    """Leaves task 1 as a crash does between the end of its worker and the look at its files."""
    with closing(sqlite3.connect(box.home / "sessions.db")) as db, db:
        db.execute("UPDATE workers SET wait = 'open'")
        db.execute("DELETE FROM summaries")
    with open_store(store_path(Home(str(box.home)), str(box.project)), lambda: None) as store:
        log = store.log(1)
        log.judgements, log.running = {}, (1, "side_effects")
        store.save_log(1, log)
        store.commit()


def test_dropping_the_check_does_not_bring_failed_work_in(box, sh):
    stub_profile(box)
    box.cli("run", "--check", f"echo dates went wrong; {CHECK}", f"RUN {BREAK}", code=1)
    worker = box.json("continue", 1, "--no-check", "RUN touch more", code=3)
    assert "exit code 1" in worker["report"]
    assert worker["report"].endswith("dates went wrong")
    assert (hold(worker), sh("cat tool")) == ("check_failed_before", "tool\n")
    box.cli("apply", 1, "--force")
    box.cli("continue", 1, "RUN touch last")
    assert sh("cat tool last") == "broken\n"


@pytest.mark.parametrize("flags", [(), ("--worktree",)], ids=str)
def test_an_altered_task_waits_for_a_person_and_is_easy_to_judge(box, sh, with_tests, flags):
    stub_profile(box)
    box.configure(on_finish="cat >given.part && mv given.part given")
    cheat = "RUN echo true >'tests/test_[a].sh'; touch a-first"
    said = box.cli("run", *flags, *with_tests, cheat, code=3).stderr
    assert (said.count("| tool is wrong"), "to:\n  tests/test_[a].sh\n" in said) == (1, True)
    said += box.cli("wait", 1, code=3).stderr
    assert "changes to:\n  tests/test_[a].sh\nWith those as they were, it fails:\n| tool is" in said
    assert "check passed" not in said.lower()
    assert sh("git status -s") == ""
    eventually((given := box.user_home / "given").exists)
    assert json.loads(given.read_text())["verdict"] == "altered"

    files = box.call("task.changes", id=1)["files"]
    assert [(it["path"], it["altered"]) for it in files] == [
        ("tests/test_[a].sh", True),
        ("a-first", False),
    ]
    assert box.cli("diff", 1).stdout.startswith("diff --git a/tests/")
    assert "| tool is wrong" in box.cli("status", 1).stdout
    assert " altered " in box.cli("tasks").stdout
    box.cli("check", 1, "-d")
    box.call("worker.wait", id=2, take=False)
    assert "altered: tests/test_[a].sh" in box.cli("inbox").stdout
    box.cli("wait", 2, code=3)
    assert "tool is wrong" in box.json("continue", 1, "Look again.", code=3)["report"]
    assert "Nothing was applied" in refusal(box, cautious=True, branch="kept")
    box.cli("apply", 1)
    assert sh("cat tests/*") == "true\n"


MERGE = """git switch -qc side; echo one >tool; git commit -qam one; git switch -q main
    echo two >tool; git commit -qam two; git merge -q side || true"""


@pytest.mark.parametrize("then", ["true", "git add -A", "git commit -qam merged"])
def test_a_conflict_of_the_workers_own_reaches_nothing_unasked(box, sh, edit, then):
    assert hold(edit(f"{MERGE}; {then}")) == "unresolved"
    for target in ({}, {"paths": ["."]}, {"branch": "kept"}, {"branch": "kept", "paths": ["."]}):
        assert "are still in tool" in refusal(box, **target)
    assert sh("cat tool; git branch --list kept") == "tool\n"
    box.cli("apply", 1, "tool")
    assert sh("cat tool").startswith("<<<<<<< ")


def test_force_takes_markers_that_are_text_but_no_conflict_that_git_knows(box, sh, work):
    work(MERGE)
    assert "unresolved conflicts" in refusal(box, force=True)
    visit(box, "git add -A")
    box.cli("apply", 1, "--force")
    assert sh("cat tool").startswith("<<<<<<< ")


def test_the_users_own_conflict_holds_nothing_but_stays_off_a_branch(box, sh, edit):
    sh(MERGE)
    assert hold(edit("echo more >>tool")) is None
    assert "are still in tool" in refusal(box, branch="kept")


def test_test_data_and_lookalikes_are_no_conflict(edit):
    script = r"""mkdir testdata; printf '<<<<<<< a\n=======\n>>>>>>> b\n' >testdata/sample
        printf 'Title\n=======\n>>>>>>> quoted\n<<<<<<< alone\n' >notes.rst"""
    assert hold(edit(script)) is None


def test_done_seen_spares_every_kind_of_unapplied_work(box):
    stub_profile(box)
    box.cli("run", "--worktree", "RUN touch waiting")
    box.cli("run", "RUN touch only-copy.log")
    edited_later = box.json("run", "--worktree", "hi")
    box.cli("run", "--worktree", "hi")
    box.cli("run", "RUN touch applied")
    Path(edited_later["cwd"], "by-hand").touch()
    assert "unapplied work: #1, #2, #3." in box.cli("done", "--seen").stderr
    assert [task["id"] for task in box.json("tasks")] == [3, 2, 1]


@pytest.mark.parametrize(
    ("flags", "script", "commands"),
    [
        ((), FIX, ["diff", "done"]),
        ((), BREAK, ["continue", "diff"]),
        (("--worktree",), FIX, ["diff", "land"]),
    ],
)
def test_a_result_ends_with_what_comes_next(box, flags, script, commands):
    stub_profile(box)
    for command in (("run", *flags, "--check", CHECK, f"RUN {script}"), ("wait", 1)):
        lines = box.cli(*command, code=None).stderr.splitlines()[-2:]
        assert [line.split("agent-box ")[1].split()[:2] for line in lines] == [
            [it, "1"] for it in commands
        ]
