"""`compare`, and one job for several profiles. Small scripts play the agents."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.box import eventually
from tests.support.rpc import Refused

CLAUDE = """
[ "$(cat)" != hang ] || { touch began; exec sleep 999; }
printf 'right\\nand more\\n' >answer; echo $$ >>runs
echo '{"type":"result","subtype":"success","session_id":"s","result":"Mended.\\u001b[2J",
"model_usage_since_last_result":{"m":{"inputTokens":100,"outputTokens":20,"costUSD":0.25}}}' |
    tr -d '\\n'; echo"""
CODEX = """
[ "$(cat)" != hang ] || { touch began; exec sleep 999; }
echo wrong >answer
echo '{"type":"item.completed","item":{"type":"agent_message","text":"Tried."}}'
echo '{"type":"turn.completed","usage":{"input_tokens":7,"output_tokens":3}}'"""
BOTH = ("-p", "a", "-p", "b")


@pytest.fixture
def box(box):
    for name, program, script in (("a", "claude", CLAUDE), ("b", "codex", CODEX)):
        box.script(program, script)
        box.call("profile.create", name=name, agent_type=program)
    (box.project / "answer").write_text("old\n")
    git = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm first"
    subprocess.run(git, shell=True, cwd=box.project, env=box.env, check=True)
    return box


def tasks(box):
    return box.call("task.list", state="all")["tasks"]


def run_each(box, **params):
    return box.call("worker.run_each", **box.params(profiles=["a", "b"], worktree=True, **params))


def test_each_profile_gets_the_job_and_the_results_stand_side_by_side(box):
    done = box.cli("run", *BOTH, "--worktree", "--check", "grep -q right answer", "fix it", code=1)
    assert (box.project / "answer").read_text() == "old\n"
    assert box.json("inbox") == []
    ids = {task["worker"]["profile"]: task["id"] for task in tasks(box)}
    first, second = (" ".join(line.split()) for line in done.stdout.splitlines()[1:3])
    assert first.startswith(f"#{ids['a']} Claude Code (a) done check passed 2 +3 -1 ")
    assert first.endswith(" 100 / 20 $0.25")
    assert second.startswith(f"#{ids['b']} Codex (b) failed check failed 1 +1 -1 ")
    assert second.endswith(" 7 / 3 -")
    assert "Mended." in done.stdout
    assert "\x1b" not in done.stdout

    # A follow-up adds to its task's figures. A command that is run there afterwards does not.
    follow_up = box.json("continue", ids["a"], "again")
    box.cli("exec", ids["a"], "--", "false", code=1)
    a, b = box.json("compare", follow_up["id"], ids["b"], ids["a"])
    assert (a["id"], a["worker"], a["workers"]) == (ids["a"], follow_up["id"], 2)
    assert (a["state"], a["check"]["passed"], a["input_tokens"], a["cost_usd"]) == (
        "done",
        True,
        200,
        0.5,
    )
    assert a["elapsed_ms"] > follow_up["elapsed_ms"]
    assert (b["state"], b["files"], b["report"], b["cost_usd"]) == ("failed", 1, "Tried.", None)
    assert "two or more" in box.cli("compare", ids["a"], follow_up["id"], code=2).stderr
    assert "no worker #99" in box.cli("compare", ids["a"], 99, code=2).stderr


def test_none_starts_unless_all_fit(box):
    holder = box.start("sleep 999")
    refused = box.cli("run", *BOTH, "--worktree", "fix it", code=75)
    assert f"#{holder}" in refused.stderr
    assert "none was started" in refused.stderr
    assert [task["id"] for task in tasks(box)] == [holder]


def test_racing_requests_never_split_the_slots(box):
    def ask(_):
        try:
            return len(run_each(box, prompt="hang")["workers"])
        except Refused as error:
            return error.kind

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(ask, range(4)), key=str) == [2, "busy", "busy", "busy"]
    assert len(tasks(box)) == 2


def test_what_cannot_work_starts_nothing(box):
    box.call("profile.create", name="absent", agent_type="acp", command="no-such-agent")
    for arguments, cause in (
        ((*BOTH, "fix it"), "Add --worktree"),
        ((*BOTH, "--worktree", "--", "true"), "Give them a prompt"),
        ((*BOTH, "-p", "a", "--worktree", "fix it"), "at most 2"),
        ((*BOTH, "--worktree", "--slash", "/review"), "codex runs no slash command"),
        (("-p", "a", "-p", "nobody", "--scratch", "fix it"), "no profile 'nobody'"),
    ):
        assert cause in box.cli("run", *arguments, code=2).stderr
    box.cli("run", "-p", "a", "-p", "absent", "--worktree", "fix it", code=127)
    assert tasks(box) == []


def test_a_request_that_is_sent_again_starts_nothing_more(box):
    first, again = (run_each(box, prompt="hang", key="k")["workers"] for _ in range(2))
    assert [worker["id"] for worker in again] == [worker["id"] for worker in first]
    rows = box.json("compare", *(worker["id"] for worker in first))
    assert [(row["state"], row["cost_usd"]) for row in rows] == [("running", None)] * 2


def test_ctrl_c_cancels_them_all(box):
    process = box.spawn("run", *BOTH, "--scratch", "--json", "hang")
    eventually(lambda: len(list(box.home.glob("**/began"))) == 2)
    process.send_signal(signal.SIGINT)
    printed, _ = process.communicate()
    assert [row["state"] for row in json.loads(printed)] == ["cancelled"] * 2
    assert (process.returncode, box.sandboxed()) == (137, [])
