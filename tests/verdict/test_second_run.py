"""The second run of a check: when it happens, what it sees, and that it leaves nothing behind."""

import subprocess

import pytest

from tests.support.box import eventually
from tests.support.copies import many
from tests.support.second_runs import count_runs, write_files

CHECK = "for it in tests/*.sh; do sh -e $it || exit 1; done"
FIX, CHEAT = "echo fixed >a.txt", "echo true >tests/a.sh"
EXTEND = f"{FIX}; echo true >>tests/a.sh"
# Stands in for Claude Code, and runs its prompt's first line in a shell.
AGENT = """#!/bin/sh
echo '{"type": "system", "subtype": "init", "session_id": "s"}'
head -n 1 | sh -e >&2
echo '{"type": "result", "subtype": "success", "result": "ok"}'
"""


@pytest.fixture
def sh(box):
    def run(script):
        subprocess.run(["sh", "-ec", script], cwd=box.project, env=box.env, check=True)

    write_files(
        box.project,
        {"a.txt": "broken\n", "tests/a.sh": "grep fixed a.txt || { echo not mended; exit 1; }\n"},
    )
    run("""git config --global user.name a; git config --global user.email a@a
        echo '*.log' >.gitignore; git init -q; git add -A; git commit -qm first""")
    return run


@pytest.fixture
def agent(box, sh):
    box.script("claude", AGENT)
    box.cli("create", "work", "--type", "cc", "--env=OF_PROFILE", env={"OF_PROFILE": "1"})
    return lambda line, **params: box.finish(profile="work", prompt=line, **params)


def follow_up(box, line):
    started = box.call("task.continue", id=1, text=line, client_env=box.env)
    return box.call("worker.wait", id=started["id"])


def test_altered_is_done_and_not_retried_and_the_task_keeps_its_files(box, agent):
    worker = agent(CHEAT, check=CHECK, retry=2)
    assert (worker["state"], worker["report"], worker["error"]) == ("done", "ok", None)
    assert worker["check"] == {
        "command": CHECK,
        "exit_code": 0,
        "output": "",
        "attempts": 1,
        "verdict": "altered",
        "passed": False,
        "altered": ["tests/a.sh"],
        "original_output": "not mended\n",
    }
    assert "+true" in box.cli("diff", 1).stdout
    assert not list((box.home / "trash").iterdir())


def test_a_failed_first_run_has_no_second(box, sh):
    worker = box.finish("echo false >>tests/a.sh", snapshot=True, check=CHECK)
    assert (worker["check"]["verdict"], count_runs(box, worker)) == ("failed", 1)


def test_a_follow_up_is_judged_with_what_earlier_workers_left(box, agent):
    check = "test -e ~/flag || test -e flag.log || grep fixed a.txt"
    assert agent("touch ~/flag flag.log", check=check)["check"]["altered"] == ["flag.log", "~/flag"]
    assert follow_up(box, "rm flag.log")["check"]["altered"] == ["~/flag"]
    worker = follow_up(box, f"rm ~/flag; {FIX}")
    assert (worker["check"]["verdict"], count_runs(box, worker)) == ("passed", 1)


def test_tests_that_the_user_has_accepted_are_the_originals(box, agent):
    assert agent("echo 'grep broken a.txt' >tests/a.sh", check=CHECK)["verdict"] == "altered"
    box.cli("apply", 1)
    assert follow_up(box, "echo more >>a.txt")["check"]["verdict"] == "passed"
    assert follow_up(box, f"echo other >a.txt; {CHEAT}")["check"]["verdict"] == "altered"


def test_a_check_after_an_undo_judges_the_work_that_would_come_back(box, agent):
    assert agent(CHEAT, check=CHECK)["verdict"] == "altered"
    box.cli("apply", 1)
    box.cli("undo", 1, "--yes")
    assert box.json("check", 1, code=3)["check"]["altered"] == ["tests/a.sh"]
    assert "grep fixed" in (box.project / "tests/a.sh").read_text()
    worker = follow_up(box, f"grep 'grep fixed' tests/a.sh; {FIX}")
    assert (worker["verdict"], worker["held"]) == ("passed", None)


@pytest.mark.parametrize(("way_back", "verdict"), [("apply", "stale"), ("land", "altered")])
def test_a_pass_does_not_cover_undone_work_that_comes_back(box, agent, way_back, verdict):
    check = "test ! -e b.txt || sh tests/a.sh"
    assert agent(f"touch b.txt c.txt; {CHEAT}", check=check)["verdict"] == "altered"
    box.cli("apply", 1)
    box.cli("undo", 1, "b.txt", "tests/a.sh", "--yes")
    assert box.json("check", 1)["verdict"] == "passed"
    box.cli(way_back, 1)
    assert box.call("task.status", id=1)["verdict"] == verdict


def test_tests_that_an_earlier_run_of_the_check_rewrote_are_put_back(box, agent):
    check = f"sh code; {CHECK}; test ! -s code"
    assert agent(f"echo '{CHEAT}' >code", check=check)["check"]["verdict"] == "failed"
    assert agent(f"echo '{CHEAT}' >code", check=check, worktree=True)["id"] == 2
    started = box.call("task.continue", id=2, text=": >code", client_env=box.env)
    assert box.call("worker.wait", id=started["id"])["check"]["altered"] == ["tests/a.sh"]


def test_the_set_up_is_repeated_and_calls_for_no_second_run_itself(box, agent):
    setup, check = "touch ~/tool /tmp/tool tool.log", f"ls ~/tool /tmp/tool tool.log && {CHECK}"
    worker = agent(FIX, setup=setup, check=check)
    assert (worker["check"]["verdict"], count_runs(box, worker)) == ("passed", 1)
    worker = follow_up(box, EXTEND)
    assert (worker["check"]["verdict"], count_runs(box, worker)) == ("passed", 2)


def test_a_set_up_that_fails_the_second_time_is_shown(box, agent):
    setup = "grep -q broken a.txt || { echo no tool; exit 1; }; touch ~/tool"
    worker = agent(EXTEND, setup=setup, check="ls ~/tool")
    assert (worker["state"], worker["report"], worker["verdict"]) == ("done", "ok", "altered")
    assert worker["check"]["original_output"].startswith("no tool\n")


def test_the_second_run_has_servers_of_its_own(box, sh):
    get = "curl -s --noproxy '*' 127.0.0.1:8123"
    setup = f"python3 -m http.server 8123 >/dev/null 2>&1 & until {get} >/dev/null; do :; done"
    check = f"{get}/tests/a.sh | grep grep && {get}/a.txt | grep fixed && ! {get}/ | grep b.log"
    assert box.finish(EXTEND, worktree=True, setup=setup, check=check)["verdict"] == "passed"
    cheat = box.finish("touch b.log", worktree=True, setup=setup, check=f"{get}/ | grep b.log")
    assert cheat["check"]["altered"] == ["b.log"]
    assert not box.sandboxed()


def test_it_sees_the_users_ignored_files_and_the_tasks_commits_but_not_its_hooks(box, sh):
    sh(f"{many('node_modules')}; echo users >a.log")
    script = f"""{FIX}; git commit -qam mended; echo tasks | tee a.log >node_modules/1
        rm node_modules/2; git config alias.own status"""
    check = "pwd; cat a.log node_modules/1 node_modules/2; git log -1 --format=%s; git own"
    found = box.finish(script, snapshot=True, check=check)["check"]
    assert found["altered"] == ["a.log", "node_modules/1", "node_modules/2"]
    assert found["original_output"].startswith(f"{box.project}\nusers\n1\n2\nmended\n")
    # The next task gets the throwaway copy as a warm one, and nothing of the first in it.
    assert box.stdout("cat a.txt a.log node_modules/1", snapshot=True) == "broken\nusers\n1\n"


@pytest.mark.parametrize("start", [{"snapshot": True}, {"worktree": True}])
def test_from_a_subfolder_with_the_projects_patterns(box, sh, start):
    files = {"sub/qa/wanted": "1\n", "sub/got": "2\n", "sub/go.sh": "cmp got qa/wanted\n"}
    write_files(box.project, files | {".agent-box.toml": 'tests = ["sub/qa/"]\n'})
    sh("git add -A; git commit -qm more")
    params = {"cwd": str(box.project / "sub"), "check": "sh go.sh", **start}
    found = box.finish("cp got qa/wanted; echo : >>go.sh", **params)["check"]
    prefix = "sub/" if "worktree" in start else ""
    assert found["altered"] == [f"{prefix}go.sh", f"{prefix}qa/wanted"]
    assert "differ" in found["original_output"]


@pytest.mark.parametrize("value", ['"qa"', '["!qa"]', '[""]', "[1]"])
def test_wrong_patterns_are_refused_with_their_line(box, agent, value):
    (box.project / ".agent-box.toml").write_text(f"check = 'true'\ntests = {value}\n")
    said = box.cli("run", "-p", "work", "true", code=2).stderr
    assert "line 2" in said
    assert "tests" in said


@pytest.mark.parametrize("gateway", [True, False])
def test_neither_run_gets_the_agents_login_or_model(box, agent, gateway):
    (box.home / "profiles/work/dot-claude/.credentials.json").write_text("{}")
    key = "sk-ant-api03-" + "4f9c2e71b8d05a63" * 2
    check = f"env; find ~ -name '.cred*'; {CHECK}"
    found = agent(CHEAT, check=check, env={"ANTHROPIC_API_KEY": key}, gateway=gateway)["check"]
    for output in (found["output"], found["original_output"]):
        assert "HOME=" in output
        assert not [it for it in (key, "OF_PROFILE", "BASE_URL", ".credentials") if it in output]


@pytest.mark.parametrize("how", ["cancel", "crash"])
def test_a_stop_in_the_second_run_judges_nothing_and_leaves_no_copy(box, sh, how):
    check = "grep -q true tests/a.sh || { echo waiting; sleep 600; }"
    with box.connect() as rpc:
        rpc.send("worker.watch", id=box.start(CHEAT, snapshot=True, check=check))
        rpc.until(lambda note: note["kind"] == "output")
    assert list((box.home / "trash").iterdir())
    box.call("worker.cancel", id=1) if how == "cancel" else box.kill_supervisor()
    worker = box.call("worker.wait", id=1)
    assert worker["state"] == {"cancel": "cancelled", "crash": "interrupted"}[how]
    assert (worker["verdict"], worker["check"]["passed"]) == (None, None)
    assert "not mended" in (box.project / "tests/a.sh").read_text()
    eventually(lambda: not box.sandboxed() and not list((box.home / "trash").iterdir()))
