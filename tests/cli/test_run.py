import json
import os
import random
import signal

import pytest

from tests.support.scenes import GATE, ended, inbox, open_gate, read_until


def test_a_commands_bytes_and_exit_code_arrive_unchanged(box):
    script = r"printf '\033[31m\210\r\n\0'; printf 'e\377' >&2; cat; exit 3"
    for command, code in ((("run", "--", "sh", "-c", script), 3), (("logs", "#1"), 0)):
        done = box.cli(*command, code=code, text=False, input=b"not for the worker")
        assert (done.stdout, done.stderr) == (b"\x1b[31m\x88\r\n\0", b"e\xff")
    assert inbox(box) == []
    assert box.json("tasks") == []


def test_a_flood_of_bytes_arrives_unchanged(box):
    flood = random.Random(0).randbytes(3_000_000)
    (box.project / "flood").write_bytes(flood)
    assert box.cli("run", "--", "cat", "flood", text=False).stdout == flood


def test_all_after_the_dashes_belongs_to_the_command(box):
    done = box.cli("run", "--", "printf", "%s,", "--", "--json", "--via", "--agent-arg", "-d", "")
    assert done.stdout == "--,--json,--via,--agent-arg,-d,,"


def test_an_agents_report_goes_to_stdout_and_its_steps_to_stderr(box, work):
    done = box.cli("run", *work, "PLAN 读,write\nRUN echo x > 新.txt\nRUN false\nREPORT 好了")
    assert done.stdout == "好了\n"
    for text in (
        "[ ] 读",
        "[2] Bash: echo x > 新.txt",
        "[3] Bash: false\n    failed",
        "A 新.txt  +1 -0",
    ):
        assert text in done.stderr
    assert "tokens unknown" in done.stderr
    assert "\x1b" not in done.stderr
    assert inbox(box) == []
    assert "[2] Bash: echo x" in box.cli("logs", 1).stdout


def test_a_failed_agent_exits_with_1_and_says_why(box, work):
    done = box.cli("run", *work, "SPEND 12345\nFAIL out of ideas", code=1)
    assert "out of ideas" in done.stderr
    assert "tokens 12.3k in, 20 out" in done.stderr


@pytest.mark.fault(11)
@pytest.mark.parametrize(
    ("piped", "prompt"),
    [("\ufeff第一行\r\n第二行\r\n", "第一行\n第二行\n"), ("--version", "--version")],
)
def test_a_piped_prompt_arrives_clean(box, work, piped, prompt):
    done = box.cli("run", *work, "--json", "-", input=piped.encode(), text=False)
    assert json.loads(done.stdout)["report"].strip() == prompt.strip()
    assert b"\\u" not in done.stdout


@pytest.mark.fault(11)
def test_a_prompt_may_start_with_a_dash(box, work):
    assert box.cli("run", *work, "- fix tests").stdout == "- fix tests\n"


@pytest.mark.parametrize(
    ("piped", "cause"),
    [(b"\xff\xfe", b"not UTF-8"), (b"x" * 9 * 2**20, b"8 MiB"), (b"", b"prompt")],
    ids=["UTF-16", "huge", "empty"],
)
def test_a_bad_piped_prompt_starts_nothing(box, work, piped, cause):
    assert cause in box.cli("run", *work, "-", input=piped, text=False, code=2).stderr
    assert box.json("status") == []


def test_an_agent_arg_may_start_with_a_dash(box, work):
    box.cli("run", "--agent-arg", "--max-turns", "--agent-arg", "3", "hi", *work)
    assert box.json("tasks")[0]["options"]["agent_args"] == ["--max-turns", "3"]


def test_json_keeps_stdout_for_the_worker_alone(box):
    done = box.cli("run", "--json", "--", "echo", "hello")
    assert (json.loads(done.stdout)["state"], done.stderr) == ("done", "hello\n")


def test_exit_codes_of_the_endings_and_refusals(box):
    assert "timed out" in box.cli("run", "--timeout", "0.2s", "--", "sleep", "99", code=124).stderr
    assert "no-such" in box.cli("run", "--", "no-such", code=127).stderr
    ids = [box.cli("run", "-d", "--", "sleep", "99").stdout for _ in range(2)]
    assert ids == ["2\n", "3\n"]
    refusal = box.cli("run", "--", "true", code=75).stderr
    assert "#2" in refusal
    assert "#3" in refusal


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "prompt in quotes"),
        ([], "piped in, give -"),
        (["make", "test"], "after --"),
        (["ls", "-la"], "put -- before it"),
        (["hi", "--", "true"], "after --"),
        (["--timeout", "soon", "--", "true"], "90s"),
        (["--timeout", "0", "--", "true"], "more than 0"),
        (["--memory", "lots", "--", "true"], "2G"),
        (["--env", "UNSET", "--", "true"], "UNSET is not set"),
        (["--cwd", "nowhere", "--", "true"], "nowhere"),
        (["--scratch", "--cwd", ".", "--", "true"], "--cwd"),
        (["--net", "none", "--allow-host", "a.test", "--", "true"], "--net allow"),
        (["-p", "nobody", "hi"], "nobody"),
        (["--", "echo", os.fsdecode(b"\xff")], "UTF-8"),
    ],
)
def test_bad_input_names_its_cause(box, args, cause):
    assert cause in box.cli("run", *args, code=2).stderr


def test_relative_paths_and_variables_come_from_the_client(box):
    (box.project / "sub").mkdir()
    (box.user_home / "notes").write_text("noted")
    options = ["--cwd", "sub", "--ro", "../notes", "--env", "A", "--env", "B=x=y"]
    done = box.cli(
        "run", *options, "--", "sh", "-c", "echo $PWD $A $B; cat ~/notes", env={"A": "1"}
    )
    assert done.stdout == f"{box.project}/sub 1 x=y\nnoted"


def test_explain_starts_nothing(box, work):
    explained = box.cli("run", "--explain", "--net", "none", "--env", "KEY=hush", *work).stdout
    assert str(box.project) in explained
    assert "KEY" in explained
    assert "hush" not in explained
    assert box.json("run", "--explain", "--net", "none", "--", "true")["net"] == "none"
    assert box.json("status") == []


def test_explain_gives_the_time_limit(box):
    assert "time 10m" in box.cli("run", "--explain", "--timeout", "10m", "--", "true").stdout


def test_an_agent_with_no_network_is_warned(box, work):
    cut_off = box.cli("run", "--net", "none", "--no-gateway", *work, "REPORT ok")
    assert "--gateway" in cut_off.stderr
    assert "--gateway" not in box.cli("run", "--net", "none", "--", "true").stderr


def test_explain_tells_the_profiles_folder_from_the_users_own(box, work):
    line = f"{box.user_home}/.claude (a copy of {box.home}/profiles/work/dot-claude)"
    assert line in box.cli("run", "--explain", *work).stdout
    box.configure(default_profile="work")
    assert line in box.cli("run", "--explain").stdout
    (box.user_home / ".claude").mkdir()
    assert "dot-" not in box.cli("run", "--explain", "--rw", "../.claude", "--", "true").stdout


def test_a_scratch_run_says_how_to_find_its_files(box):
    assert "#1" in box.cli("run", "--scratch", "--", "sh", "-c", "echo hi > out").stderr
    assert box.cli("files", 1, "out").stdout == "hi\n"


def test_ctrl_c_cancels(box):
    run = box.spawn("run", "--", "sh", "-c", "echo up; sleep 99")
    read_until(run.stdout, "up")
    run.send_signal(signal.SIGINT)
    assert run.wait() == 137
    assert box.sandboxed() == []
    assert b"cancelled" in run.stderr.read()
    assert inbox(box) == []


def test_a_closed_pipe_only_detaches(box):
    run = box.spawn("run", "--", "sh", "-c", f"echo up; {GATE}; echo more; sleep 99")
    read_until(run.stdout, "up")
    run.stdout.close()
    open_gate(box)
    assert run.wait() == 141
    assert run.stderr.read().startswith(b"Detached from #1")
    assert box.json("status", 1)["state"] == "running"


def test_ctrl_c_in_logs_only_detaches(box):
    logs = box.spawn("logs", "-f", box.start(f"echo up; {GATE}"))
    read_until(logs.stdout, "up")
    logs.send_signal(signal.SIGINT)
    assert logs.wait() == 130
    open_gate(box)
    assert ended(box, 1)["state"] == "done"
    assert inbox(box) == [1]


def test_a_client_that_missed_bytes_says_so(box):
    box.configure(max_log_bytes=4096)
    assert len(box.cli("run", "--", "head", "-c", "200000", "/dev/zero").stdout) == 200_000
    assert "is missing" in box.cli("logs", 1, code=1).stderr


def test_a_pipe_hears_that_an_agent_is_quiet(box, work):
    box.configure(quiet_after_ms=300)
    run = box.spawn("run", *work, f"RUN {GATE}")
    read_until(run.stderr, f"tokens unknown · Bash: {GATE}")
    open_gate(box)
    assert run.wait() == 0


def test_a_warning_is_told_once(box):
    box.start("sleep 999")
    assert box.cli("run", "--", "true").stderr.count("Warning: Worker #1 is also working") == 1


def test_a_missing_agent_says_how_to_install_it(box):
    box.cli("create", "absent", "--type", "opencode", "--model", "openai/gpt-5")
    assert "npm install -g opencode-ai" in box.cli("run", "-p", "absent", "hi", code=127).stderr
    assert "npm" not in box.cli("run", "-p", "absent", "--", "no-such-tool", code=127).stderr
    assert box.json("sessions") == []


def test_a_silent_abort_under_an_rlimit_names_the_limit(box):
    abort = ("--", "sh", "-c", "ulimit -c 0; kill -ABRT $$")
    assert box.json("run", *abort, code=134)["error"] is None
    worker = box.json("run", "--memory", "64M", *abort, code=134)
    # A cgroup counts its refusals, so there nothing needs guessing.
    blamed = "memory at its limit of 64 MiB" in (worker["error"] or "")
    assert blamed == (worker["limits"]["memory_by"] == "rlimit")
