"""The set-up, the check and its retries are steps of one worker."""

import json
import signal

import pytest

from tests.support.box import eventually
from tests.support.rpc import Refused, output
from tests.support.scenes import STUB, outlet, repository, stub_profile
from tests.support.workloads import EVASIVE, EXPIRE_ON_SIGNAL, serve_with

# The stub agent obeys each line of its prompt, so it acts on what this check prints.
ASKS_FOR_A_FIX = "[ -e fixed ] || { echo 'RUN touch fixed'; echo 'SPEND 7'; exit 3; }"


def agent(box, prompt="REPORT did it", **params):
    return box.finish(profile="work", prompt=prompt, **params)


def stages(box, number):
    return [event["text"].partition(":")[0] for event in box.events(number) if "stage" in event]


@pytest.mark.fast
def test_a_failed_check_fails_the_worker_and_keeps_its_report(box):
    stub_profile(box)
    command = "echo out; echo err >&2; echo more; exit 3"
    worker = agent(box, check=command)
    assert (worker["state"], worker["report"], worker["exit_code"]) == ("failed", "did it", 0)
    assert worker["check"] == {
        "verdict": "failed",
        "altered": [],
        "original_output": None,
        "command": command,
        "exit_code": 3,
        "passed": False,
        "output": "out\nerr\nmore\n",
        "attempts": 1,
    }
    box.cli("shutdown")
    assert box.call("worker.status", id=1) == worker


def test_a_worker_with_no_check_claims_none(box):
    worker = box.finish("true")
    assert (worker["check"], worker["progress"]["stage"], stages(box, 1)) == (None, None, [])


@pytest.mark.fast
def test_a_retry_goes_back_to_the_conversation_in_the_same_worker(box):
    stub_profile(box)
    box.script("stub", STUB)
    box.script("claude", f'echo "$*" >>"$CLAUDE_CONFIG_DIR/calls"; exec {box.bin}/stub')
    worker = agent(box, "RUN touch begun\nSPEND 5", check=ASKS_FOR_A_FIX, retry=2)
    assert (worker["state"], worker["check"]["passed"], worker["check"]["attempts"]) == (
        "done",
        True,
        2,
    )
    assert stages(box, 1) == ["Agent 1 of 3", "Check 1 of 3", "Agent 2 of 3", "Check 2 of 3"]
    [calls] = (box.home / "workers/1").rglob("calls")
    assert ["--resume" in line for line in calls.read_text().splitlines()] == [False, True]
    assert box.call("task.status", id=1)["workers"] == [1]
    assert (worker["progress"]["usage"]["input_tokens"], worker["progress"]["step"]) == (12, 2)


def test_usage_is_unknown_if_one_try_gave_none(box):
    stub_profile(box)
    worker = agent(box, "SPEND 5", check="false", retry=1)
    assert worker["check"]["attempts"] == 2
    assert worker["progress"]["usage"]["input_tokens"] is None


def test_retries_run_out(box):
    stub_profile(box)
    worker = agent(box, check="echo x >>tries; cat tries; false", retry=2)
    assert (worker["state"], worker["check"]["attempts"]) == ("failed", 3)
    assert "after 3 tries" in worker["error"]
    assert worker["check"]["output"] == "x\n" * 3


def test_work_that_failed_is_not_checked(box):
    stub_profile(box)
    checked = {"check": f":>{outlet(box)}/ran", "rw": [str(outlet(box))]}
    for worker in (agent(box, "FAIL no", **checked), box.finish("exit 4", **checked)):
        assert (worker["state"], worker["check"]["passed"]) == ("failed", None)
        assert worker["check"]["attempts"] == 0
    assert not (outlet(box) / "ran").exists()


def test_only_the_end_of_a_long_output_is_kept_and_the_log_has_it_all(box):
    worker = box.finish("echo mine", check="seq 100000; printf 'a\\0\\377'; false")
    lines = worker["check"]["output"].splitlines()
    assert (len(lines) < 2000, int(lines[1]) - int(lines[0]), lines[-1]) == (
        True,
        1,
        "a\ufffd\ufffd",
    )
    events = box.events(1)
    assert output(events) == b"mine\n"
    assert output(events, "stderr").startswith(b"1\n2\n")


@pytest.mark.parametrize("in_place", [False, True])
def test_what_the_set_up_and_the_check_write_is_not_the_agents_work(box, in_place):
    stub_profile(box)
    check = f"date +%N >report; {ASKS_FOR_A_FIX}"
    steps = {"setup": "touch installed", "check": check, "retry": 1, "snapshot": not in_place}
    worker = agent(box, "RUN [ -e installed ] && touch begun", **steps)
    assert [change["path"] for change in worker["files"]] == ["begun", "fixed"]
    arrived = {path.name for path in box.project.iterdir()}
    assert arrived == {"begun", "fixed", *["installed", "report"] * in_place}


def test_set_up_and_check_get_env_but_nothing_of_the_profile(box):
    stub_profile(box, "work", "--env", "API_KEY=from-the-profile")
    look = 'env; cat ~/.claude/login; echo "given=$GIVEN"'
    prompt = f"RUN echo the-login >~/.claude/login; ({look}) >seen-by-agent"
    agent(box, prompt, rw=[str(out := outlet(box))])
    seen = (box.project / "seen-by-agent").read_text()
    assert ("from-the-profile" in seen, "the-login" in seen) == (True, True)
    given = {"env": {"GIVEN": "1"}}
    agent(
        box, setup=f"({look}) >{out}/setup", check=f"({look}) >{out}/check", rw=[str(out)], **given
    )
    started = box.call("task.exec", id=1, argv=["sh", "-c", f"({look}) >{out}/exec"], **given)
    box.call("worker.wait", id=started["id"])
    for step in ("setup", "check", "exec"):
        seen = (out / step).read_text()
        assert "given=1" in seen
        assert "from-the-profile" not in seen
        assert "the-login" not in seen


@pytest.mark.fast
def test_a_failed_set_up_starts_nothing_else(box):
    worker = box.finish("touch ran", setup="echo no such package; exit 5", check="touch ran")
    assert worker["state"] == "failed"
    assert "exit code 5" in worker["error"]
    assert "no such package" in worker["error"]
    assert list(box.project.iterdir()) == []
    assert box.cli("wait", 1, code=None).returncode == 1


def test_a_follow_up_inherits_the_check_but_not_the_set_up(box):
    stub_profile(box)
    out = outlet(box)
    agent(box, setup=f"echo x >>{out}/set-up", check=f"echo x >>{out}/checked", rw=[str(out)])

    def follow_up(**params):
        started = box.call("task.continue", id=1, client_env=box.env, **params)
        return box.call("worker.wait", id=started["id"])

    assert follow_up()["check"]["passed"] is True
    assert follow_up(check="")["check"] is None
    assert (out / "set-up").read_text() == "x\n"
    assert (out / "checked").read_text() == "x\nx\n"


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"argv": ["true"], "check": "true", "retry": 1}, "for an agent, not a command"),
        ({"profile": "work", "prompt": "x", "retry": 1}, "there is no check"),
        ({"argv": ["true"], "check": "a\0b"}, "NUL"),
        ({"argv": ["true"], "setup": "x" * 200_000}, "128 KiB"),
    ],
    ids=["command", "no check", "NUL", "long"],
)
def test_bad_input_starts_nothing(box, params, cause):
    stub_profile(box)
    with pytest.raises(Refused, match=cause) as refused:
        box.start(**params)
    assert (refused.value.kind, box.call("worker.list")["workers"]) == ("invalid", [])


HANGS = f"touch $OUT/reached; {EVASIVE}"
HOLD_BETWEEN_TRIES = """import anyio
from agent_box_supervisor.workers.steps import check as steps
run = steps.CheckStep.run
async def held(step, worker):
    await run(step, worker)
    open(worker.request.env["OUT"] + "/reached", "w").close()
    await anyio.sleep_forever()
steps.CheckStep.run = held
"""
MOMENTS = {
    "set-up": {"setup": HANGS, "check": "touch $OUT/late", "prompt": "RUN touch $OUT/late"},
    "check": {"check": HANGS, "retry": 1, "prompt": "x"},
    "between tries": {"check": "echo RUN touch $OUT/late; false", "retry": 1, "prompt": "x"},
}


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("state", ["cancelled", "timed_out", "interrupted"])
def test_a_stop_at_any_step_leaves_nothing_and_starts_nothing(box, moment, state):
    stub_profile(box)
    server = serve_with(box, EXPIRE_ON_SIGNAL + HOLD_BETWEEN_TRIES * (moment == "between tries"))
    out = outlet(box)
    box.start(profile="work", rw=[str(out)], env={"OUT": str(out)}, **MOMENTS[moment])
    eventually((out / "reached").exists)
    if state == "cancelled":
        assert box.call("worker.cancel", id="last")["cancelled"] is True
        assert box.sandboxed() == []
    elif state == "timed_out":
        server.send_signal(signal.SIGUSR1)
    else:
        box.kill_supervisor()
        eventually(lambda: not box.sandboxed(own_git=True))
    worker = box.call("worker.wait", id=1)
    assert (worker["state"], box.sandboxed()) == (state, [])
    assert worker["check"]["passed"] is (False if moment == "between tries" else None)
    box.cli("shutdown")
    assert not (out / "late").exists()


def test_one_time_limit_covers_all_the_steps(box):
    worker = box.finish("sleep 1", setup="sleep 1", check="sleep 1", timeout_ms=2500)
    assert worker["state"] == "timed_out"


def project_file(box, content):
    (box.project / ".agent-box.toml").write_bytes(content)


def test_the_project_file_is_for_agents_and_a_flag_wins(box):
    stub_profile(box)
    project_file(box, b'\xef\xbb\xbf\r\nsetup = "touch set-up"\r\n\r\ncheck = "test -e set-up"\r\n')
    assert box.finish("true")["check"] is None
    assert agent(box, setup="", check="")["check"] is None
    assert agent(box, setup="")["check"]["passed"] is False
    assert agent(box)["check"]["passed"] is True
    assert agent(box, check="true")["check"]["command"] == "true"


@pytest.mark.parametrize("worktree", [False, True])
def test_a_worker_cannot_rewrite_its_own_exam(box, worktree):
    stub_profile(box)
    project_file(box, b'check = "exit 9"\n')
    repository(box)
    worker = agent(box, "RUN echo 'check = \"true\"' >.agent-box.toml", worktree=worktree)
    assert worker["check"]["exit_code"] == 9
    assert any(".agent-box.toml changed" in it for it in worker["warnings"]) is worktree
    assert (box.project / ".agent-box.toml").read_text() == 'check = "exit 9"\n'
    box.call("task.continue", id=1, client_env=box.env)
    follow_up = box.call("worker.wait", id=2)
    assert follow_up["check"]["exit_code"] == 9
    assert not any(".agent-box.toml changed" in warning for warning in follow_up["warnings"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'\nCheck = "x"', "line 2: there is no setting 'Check'. Did you mean check"),
        (b'check = "x"\nnet = "host"', "line 2: net cannot be set by a project"),
        (b"check = pytest", "line 1"),
        (b'check = ["pytest"]', "line 1: check is wrong"),
        (b'check = "a\\u0000"', "line 1: check holds a NUL"),
        ('check = "x"'.encode("utf-16"), "not UTF-8"),
        (b"#" * 70_000, "over 64 KiB"),
    ],
    ids=["case", "widens", "syntax", "type", "NUL", "UTF-16", "long"],
)
def test_a_wrong_project_file_is_refused_with_its_line(box, content, cause):
    stub_profile(box)
    project_file(box, content)
    with pytest.raises(Refused, match=cause):
        agent(box)


def test_a_project_file_that_is_a_link_is_not_followed(box):
    stub_profile(box)
    (box.root / "elsewhere").write_text('check = "true"')
    (box.project / ".agent-box.toml").symlink_to(box.root / "elsewhere")
    with pytest.raises(Refused, match="is a link"):
        agent(box)


def test_the_finish_hook_gets_the_verdict(box):
    told = box.root / "told"
    box.configure(on_finish=f"cat >{told}.part && mv {told}.part {told}")
    box.finish("true", check="echo 1 failed; false")
    eventually(told.exists)
    assert json.loads(told.read_text())["check"]["output"] == "1 failed\n"


@pytest.mark.parametrize(("retry", "code"), [(0, "check.failed"), (1, "check.failed_after_tries")])
def test_a_failed_check_and_each_notice_have_a_code(box, retry, code):
    stub_profile(box)
    agent(box, setup="true", check="exit 3", retry=retry)
    *events, ended = box.events(1)
    assert ended["error_message"]["code"] == code
    assert ended["error_message"]["args"]["exit_code"] == 3
    notices = [event for event in events if event.get("code") in ("stage", "check")]
    assert len(notices) == 4 + 3 * retry
    assert all("message" in notice for notice in notices)
