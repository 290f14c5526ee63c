import base64
import json

import pytest

from tests.support.scenes import ended, git, inbox, repository


def test_cancel_one(box):
    box.start("sleep 99")
    assert "no process is left" in box.cli("cancel", "#1").stdout
    assert box.sandboxed() == []
    assert box.cli("cancel", 1, code=1).stdout == "Worker #1 is not running.\n"
    answer = {"id": 1, "cancelled": False, "message": "Worker #1 is not running."}
    coded = {"code": "task_state.not_running", "args": {"id": 1}}
    assert box.json("cancel", 1, code=1) == answer | {"coded_message": coded}
    assert "(asked by cli)" in box.cli("status", 1).stdout
    box.cli("cancel", 9, code=2)


def test_cancel_and_show_word_their_errors_in_chinese(box, work):
    chinese = {"AGENT_BOX_LANG": "zh"}
    box.finish("true")
    assert "没有" in box.cli("cancel", 1, 9, code=2, env=chinese).stderr
    (box.home / "profiles/work/profile.toml").write_bytes(b"\xff")
    assert "不是 UTF-8" in box.cli("show", "work", code=2, env=chinese).stderr


def test_cancel_several_goes_on_past_a_wrong_id(box):
    box.finish("true")
    box.start("sleep 99")
    box.start("sleep 99")
    assert [a["cancelled"] for a in box.json("cancel", 1, 2)] == [False, True]
    assert [a["id"] for a in box.json("cancel", 99, 3, code=2)] == [3]
    box.start("sleep 99")
    assert [a["id"] for a in box.json("cancel", "--all")] == [4]
    assert box.json("cancel", "--all") == []


def test_wait_takes_results_out_of_the_inbox(box, work):
    ended(box, box.cli("run", "-d", *work, "REPORT all well").stdout.strip())
    ended(box, box.start("exit 4"))
    ended(box, box.start("exit 5"))
    assert "all well" in box.cli("inbox").stdout
    box.cli("status", 1)
    box.cli("logs", 1)
    assert [worker["id"] for worker in box.json("inbox")] == [3, 2, 1]
    assert box.cli("wait", 1, 2, 3, code=4).stdout == "all well\n"
    assert inbox(box) == []
    assert box.json("wait", 3, code=5)["exit_code"] == 5


def test_wait_refuses_a_wrong_id_before_waiting(box):
    box.cli("wait", box.start("sleep 99"), 9, code=2)


def test_status_lists_what_runs_and_then_the_last_few(box):
    box.start("sleep 99")
    for _ in range(6):
        box.finish("true")
    assert [worker["id"] for worker in box.json("status")] == [1, 7, 6, 5, 4, 3]
    assert box.cli("status").stdout.splitlines()[1].split()[:2] == ["#1", "running"]


def test_the_story_offers_only_what_can_be_done(box, work):
    box.cli("run", "-d", "--timeout", "10m", *work, "RUN sleep 99")
    running = box.cli("status", 1).stdout
    assert "Stop Claude Code  agent-box cancel 1" in running
    assert "time 10m 00s" in running
    assert "continue" not in running
    assert "running" in box.cli("continue", 1, "more", code=75).stderr
    box.cli("cancel", 1)
    stopped = box.cli("status", 1, env={"AGENT_BOX_LANG": "zh"}).stdout
    for text in ("接着办", "说点要求", "办完了", "放下", "agent-box continue 1"):
        assert text in stopped
    assert "agent-box cancel" not in stopped


def test_commands_on_an_old_worker_name_its_running_follow_up(box, work):
    box.cli("run", *work, "hi")
    assert box.cli("continue", 1, "-d", "RUN sleep 99").stdout == "2\n"
    for command in ("status", "cancel", "wait", "logs", "files"):
        done = box.cli(command, 1, code=None)
        assert "follow-up #2 is running" in done.stdout + done.stderr, command
    assert "#1 → #2" in box.cli("tasks").stdout


def test_continue_reads_variables_again(box, work):
    box.cli("run", *work, "--env", "TOKEN=first", "hi")
    assert "TOKEN" in box.cli("continue", 1, code=2).stderr
    box.cli("continue", 1, "-", input="RUN echo $TOKEN > seen", env={"TOKEN": "second"})
    assert (box.project / "seen").read_text() == "second\n"


@pytest.mark.parametrize(("command", "state"), [("done", "done"), ("drop", "dropped")])
def test_closing_a_running_task_without_a_terminal(box, command, state):
    box.start("sleep 99")
    box.start("sleep 99")
    asked = box.cli(command, 1, code=1, input="1\n").stderr
    assert "#1 is still running" in asked
    assert "--stop" in asked
    assert [task["state"] for task in box.json("tasks")] == ["open", "open"]
    for number, flag, worker in ((1, "--stop", "cancelled"), (2, "--leave-running", "running")):
        task = box.json(command, number, flag)
        assert (task["state"], task["worker"]["state"]) == (state, worker)


def test_a_wrong_id_closes_nothing(box, work):
    box.cli("run", *work, "hi")
    box.cli("done", 1, 9, code=2)
    assert len(box.json("tasks")) == 1


def test_done_seen_closes_only_reports_that_were_read(box, work):
    box.cli("run", *work, "hi")
    box.cli("run", *work, "FAIL no", code=1)
    ended(box, box.cli("run", "-d", *work, "unread").stdout.strip())
    box.cli("cancel", box.cli("run", "-d", *work, "RUN sleep 99").stdout.strip())
    closing = box.cli("done", "--seen", "--json")
    assert [task["id"] for task in json.loads(closing.stdout)] == [1]
    assert "did not end well or hold unapplied work: #2, #4." in closing.stderr
    assert [task["id"] for task in box.json("tasks")] == [4, 3, 2]
    assert len(box.json("tasks", "--all", "--limit", 3)) == 3


def test_files(box):
    box.finish(r"head -c 9000000 /dev/urandom > big; touch 'two" + "\nlines'")
    assert box.cli("files", 1).stdout.splitlines() == ["added    big", r"added    two\nlines"]
    content = (box.project / "big").read_bytes()
    assert box.cli("files", 1, "big", text=False).stdout == content
    assert base64.b64decode(box.json("files", 1, "big")["data"]) == content
    box.cli("files", 1, "../.agent-box/sessions.db", code=2)
    assert "still running" in box.cli("files", box.start("sleep 99"), code=1).stderr


def test_logs_as_json(box):
    box.finish("echo hi")
    events = box.json("logs", 1)
    assert [event["kind"] for event in events] == ["started", "output", "ended"]
    assert list(map(json.loads, box.cli("logs", 1, "-f", "--json").stdout.splitlines())) == events


def test_review_and_apply(box):
    repository(box)
    box.cli("run", "--worktree", "--", "sh", "-c", r"echo two >> a.txt; printf '\0\377' > b.bin")
    assert (box.project / "a.txt").read_text() == "one\n"
    (box.root / "patch").write_bytes(box.cli("diff", 1, text=False).stdout)
    git(box, "apply", "--check", box.root / "patch")
    (box.project / "a.txt").write_text("mine\n")
    assert "a.txt" in box.cli("apply", 1, code=1).stderr
    (box.project / "a.txt").write_text("one\n")
    assert "b.bin" in box.cli("apply", 1).stdout
    assert (box.project / "a.txt").read_text() == "one\ntwo\n"


def test_prune_says_what_will_go_and_waits_for_a_yes(box, work):
    box.cli("run", "--scratch", "--", "touch", "made")
    box.cli("run", "--scratch", *work, "an open task")
    folder = box.home / "workers/1"
    assert "Nothing to remove" in box.cli("prune").stdout
    assert "write 30d" in box.cli("prune", "--older-than", "30", "--yes", code=2).stderr
    assert str(folder) in box.cli("prune", "--older-than", "0s", code=1, input="y\n").stdout
    assert folder.exists()
    assert [item["id"] for item in box.json("prune", "--older-than", "0s", "--yes")] == [1]
    assert not folder.exists()
    assert (box.home / "workers/2").exists()


def test_no_listing_passes_on_an_agents_escape_sequences(box, work):
    prompt = "SAY \x1b[2J\x9b\nRUN touch '\\e[1m'; echo '\\e[5m'\nREPORT \\e]0;owned\x07\u202e"
    ended(box, box.cli("run", "-d", *work, prompt).stdout.strip())
    for command in ("status", "inbox", "tasks", "status 1", "logs 1", "files 1", "wait 1"):
        for mode in ([], ["--json"]):
            done = box.cli(*command.split(), *mode)
            assert not set(done.stdout + done.stderr) & set("\x1b\x9b\x07\u202e"), command
    assert box.json("status", 1)["report"] == "\x1b]0;owned\x07\u202e"


def test_a_closed_task_is_told_from_a_worker_that_is_done(box):
    box.cli("run", "--", "false", code=1)
    assert "failed · closed: done" in box.cli("tasks", "--all").stdout
    assert "#1 false · closed: done" in box.cli("status", 1).stdout


def test_a_worktree_run_says_where_its_changes_are(box):
    repository(box)
    assert "apply" not in box.cli("run", "--worktree", "--", "true").stderr
    assert "`agent-box apply 2`" in box.cli("run", "--worktree", "--", "touch", "new").stderr
