"""A default task's changes are applied only if it ends well, and whoever asks hears the truth."""

import json
import signal

import pytest

from tests.support.box import eventually
from tests.support.rpc import Refused
from tests.support.scenes import GATE, STUB, gate, open_gate, outlet, read_until, stub_profile
from tests.support.workloads import EXPIRE_ON_SIGNAL, serve_with

# Each is the function in which the supervisor's thread is held up, and its module.
MOMENTS = {
    "copying": ("workspace.copying.making", "fill"),
    "recording": ("workspace.logged", "record"),
    "applying": ("workspace.private_copy", "apply_pending"),
    "applied": ("changes.review", "summarise"),
}
LIMITED_AT_FIRST = """echo '{"type": "system", "subtype": "init", "session_id": "stub"}'
[ -e made ] && touch more && exec echo '{"type": "result", "subtype": "success", "result": "ok"}'
touch made; at=$(($(date +%s) + SECONDS_LEFT))
echo '{"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": '$at}}
echo '{"type": "result", "is_error": true, "result": "Usage limit reached"}'"""


class Stall:
    """A supervisor that stands still at a moment, from when it is armed until it is released."""

    def __init__(self, box, moment, *, armed=True):
        self._armed, self._reached = box.root / "armed", box.root / "reached"
        module, name = MOMENTS[moment]
        self.server = serve_with(
            box,
            f"""{EXPIRE_ON_SIGNAL}
import importlib, os, time
module = importlib.import_module("agent_box_supervisor.{module}")
real = module.{name}
def stalled(*given, **named):
    while os.path.exists({str(self._armed)!r}):
        open({str(self._reached)!r}, "w").close()
        time.sleep(0.01)
    return real(*given, **named)
module.{name} = stalled""",
        )
        if armed:
            self.arm()

    def arm(self):
        self._armed.touch()

    def reach(self):
        eventually(self._reached.exists)

    def release(self):
        self._armed.unlink()


@pytest.fixture(autouse=True)
def _profile(box):
    (box.project / "mine").write_text("mine\n")
    stub_profile(box)
    box.script("stub", STUB)
    by_hand = f"touch by-hand; echo ready; {GATE}; exit $(cat {box.bin}/code 2>/dev/null)"
    box.script("claude", f'case "$1" in -p) exec stub "$@" ;; esac; {by_hand}')
    box.configure(on_finish="cat >told.new; mv told.new told")


def start(box, script="touch made", **params):
    return box.start(profile="work", prompt=f"RUN {script}", **params)


def more(box, method="task.continue", **params):
    return box.call("worker.wait", id=box.call(method, id=1, client_env=box.env, **params)["id"])


def in_project(box):
    return sorted(path.name for path in box.project.iterdir() if path.name != "mine")


def in_diff(box, number=1):
    return [file["path"] for file in box.call("task.changes", id=number)["files"]]


def told(box):
    eventually((box.user_home / "told").exists)
    return json.loads((box.user_home / "told").read_text())


def why_held(worker_or_task):
    return worker_or_task["held"] and worker_or_task["held_message"]["code"].removeprefix("holds.")


def assert_stays_held(box, *paths, force=False):
    """Neither a look, a command nor a restart applies them. The user's word does."""
    assert in_diff(box) == [*paths]
    assert more(box, "task.exec", argv=["true"])["state"] == "done"
    box.cli("shutdown")
    assert (bool(box.call("task.status", id=1)["held"]), in_project(box)) == (True, [])
    box.call("task.apply", id=1, force=force)
    assert (box.call("task.status", id=1)["held"], in_project(box)) == (None, [*paths])


@pytest.mark.parametrize("state", ["cancelled", "timed_out"])
def test_a_stop_does_not_wait_for_the_copy_to_be_made(box, state):
    stall = Stall(box, "copying")
    with box.connect() as rpc:
        starting = rpc.send("worker.run", **box.params(profile="work", prompt="RUN touch made"))
        stall.reach()
        if state == "cancelled":
            assert rpc.call("worker.cancel", id=1)["cancelled"] is True
        else:
            stall.server.send_signal(signal.SIGUSR1)
        rpc.result(starting)
        eventually(lambda: rpc.call("worker.list", state=state)["workers"])
    stall.release()
    assert box.call("worker.wait", id=1)["held"] is box.call("task.status", id=1)["held"] is None
    assert box.call("worker.wait", id=start(box, "touch next"))["state"] == "done"
    assert in_project(box) == ["next"]


def test_a_follow_up_that_is_stopped_while_it_copies_loses_nothing(box):
    stall = Stall(box, "copying", armed=False)
    assert box.finish(profile="work", prompt="RUN touch made\nFAIL no")["held"]
    stall.arm()
    with box.connect() as rpc:
        rpc.send("task.continue", id=1, client_env=box.env)
        stall.reach()
        assert rpc.call("worker.cancel", id=2)["cancelled"] is True
    stall.release()
    assert_stays_held(box, "made")


@pytest.mark.parametrize("how", ["worker.cancel", "task.close", "time limit", "SIGTERM"])
def test_a_stop_during_the_last_scan_is_prompt_and_no_apply_follows(box, how):
    stall = Stall(box, "recording")
    start(box)
    stall.reach()
    if how == "worker.cancel":
        assert box.call(how, id=1)["cancelled"] is False
    elif how == "task.close":
        with pytest.raises(Refused, match="ended"):
            box.call(how, id=1, outcome="dropped", if_running="stop")
    else:
        stall.server.send_signal(signal.SIGTERM if how == "SIGTERM" else signal.SIGUSR1)
    [listed] = eventually(lambda: box.call("worker.list", state="done")["workers"])
    assert why_held(listed) == "stopped_before_applying"
    stall.release()
    if how == "SIGTERM":
        assert stall.server.wait() == 0
    worker = box.call("worker.wait", id=1)
    assert (worker["state"], why_held(worker)) == ("done", "stopped_before_applying")
    assert_stays_held(box, "made")


def test_nobody_hears_done_before_the_changes_are_in_the_folder(box):
    stall = Stall(box, "applying")
    start(box)
    stall.reach()
    with box.connect() as rpc:
        cancel = rpc.send("worker.cancel", id=1)
        rpc.send("supervisor.watch")
        seen = [
            *rpc.until(lambda _: True)["running"],
            rpc.call("worker.status", id=1),
            rpc.call("worker.wait", id=1, timeout_ms=1),
            *rpc.call("worker.list")["workers"],
            *rpc.call("worker.list", state="running")["workers"],
            rpc.call("task.status", id=1)["worker"],
            *(task["worker"] for task in rpc.call("task.list")["tasks"]),
        ]
        assert [worker["state"] for worker in seen] == ["running"] * 7
        assert rpc.call("worker.list", state="done")["workers"] == []
        with pytest.raises(Refused, match="would stop #1"):
            rpc.call("supervisor.shutdown", if_idle=True)
        assert cancel not in rpc.replies
        stall.release()
        assert (rpc.result(cancel)["cancelled"], in_project(box)) == (False, ["made"])
    assert (told(box)["state"], told(box)["held"]) == ("done", None)


def test_wait_the_feed_and_the_finish_hook_all_see_the_hold(box):
    with box.connect() as rpc:
        rpc.send("supervisor.watch")
        worker = box.call("worker.wait", id=start(box, "touch .envrc"))

        def ended(note):
            return [task for task in note["tasks"] if task["worker"]["state"] != "running"]

        [task] = ended(rpc.until(ended))
    assert (worker["state"], in_project(box)) == ("done", [])
    seen = (worker, task, task["worker"], told(box))
    assert [why_held(it) for it in seen] == ["obeyed_files"] * 4


@pytest.mark.parametrize("moment", ["running", "recording", "applying", "cancelled"])
def test_what_a_killed_supervisor_had_not_applied_is_held(box, moment):
    stall = Stall(box, "applying" if moment == "applying" else "recording")
    if moment in ("running", "cancelled"):
        start(box, f"touch made {outlet(box)}/at; {GATE}", rw=[str(outlet(box))])
        eventually((outlet(box) / "at").exists)
    else:
        start(box)
    if moment == "cancelled":
        assert box.call("worker.cancel", id=1)["cancelled"] is True
    if moment != "running":
        stall.reach()
    box.kill_supervisor()
    worker = box.call("worker.wait", id=1)
    assert worker["state"] == {"running": "interrupted", "cancelled": moment}.get(moment, "done")
    if moment != "cancelled":
        assert why_held(worker) == why_held(told(box)) == "cut_short"
    assert_stays_held(box, "made")


def test_what_a_killed_supervisor_had_applied_is_not_called_held(box):
    stall = Stall(box, "applied")
    start(box)
    stall.reach()
    box.kill_supervisor()
    worker = box.call("worker.wait", id=1)
    assert (worker["state"], worker["held"], in_project(box)) == ("done", None, ["made"])
    assert (box.call("task.status", id=1)["applied"], told(box)["held"]) == ("all", None)


def test_a_supervisor_that_is_killed_while_it_copies_leaves_the_project_usable(box):
    stall = Stall(box, "copying")
    with box.connect() as rpc:
        rpc.send("worker.run", **box.params(profile="work", prompt="RUN touch made"))
        stall.reach()
        box.kill_supervisor()
    worker = box.call("worker.wait", id=1)
    assert (worker["state"], worker["held"]) == ("interrupted", None)
    assert box.call("worker.wait", id=start(box, "touch next"))["state"] == "done"
    assert in_project(box) == ["next"]


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_work_from_before_a_usage_limit_waits_with_the_worker(box, is_cancelled):
    box.script("claude", LIMITED_AT_FIRST)
    start(box, wait_for_limit=True, env={"SECONDS_LEFT": "600" if is_cancelled else "2"})
    with box.connect() as rpc:
        rpc.send("worker.watch", id=1)
        rpc.until(lambda event: event.get("stage", {}).get("name") == "waiting")
    if is_cancelled:
        assert box.call("worker.cancel", id=1)["cancelled"] is True
        assert why_held(box.call("worker.wait", id=1)) == "did_not_end_well"
        assert_stays_held(box, "made")
    else:
        assert (box.call("worker.wait", id=1)["held"], in_project(box)) == (None, ["made", "more"])


def test_every_try_is_held_when_the_retries_run_out(box):
    worker = box.call("worker.wait", id=start(box, check="echo RUN touch more; false", retry=1))
    assert (worker["state"], why_held(worker)) == ("failed", "check_did_not_pass")
    assert_stays_held(box, "made", "more", force=True)


def test_a_failed_set_up_leaves_nothing_to_hold_or_apply(box):
    worker = box.call("worker.wait", id=start(box, setup="touch half; rm mine; false"))
    assert (worker["state"], worker["held"], in_diff(box)) == ("failed", None, [])
    assert [path.name for path in box.project.iterdir()] == ["mine"]


def test_two_tasks_at_once_see_nothing_of_each_other_and_both_arrive(box):
    (box.project / "mine").write_text("".join(f"{line}\n" for line in range(9)))
    for name, line in (("a", 1), ("b", 9)):
        start(box, f"sed -i {line}c{name} mine; touch {name}; {gate(name)}; ls >saw-{name}")
    for number, name in enumerate("ab", 1):
        open_gate(box, name)
        worker = box.call("worker.wait", id=number)
        assert (worker["state"], worker["held"], worker["warnings"]) == ("done", None, [])
        assert (box.project / f"saw-{name}").read_text().split() == [name, "mine", f"saw-{name}"]
    assert (box.project / "mine").read_text().split() == [*"a1234567b"]


def test_the_later_of_two_tasks_that_clash_is_held(box):
    for name in "ab":
        start(box, f"echo {name} >mine; touch {name}; {gate(name)}")
    held = []
    for number, name in enumerate("ab", 1):
        open_gate(box, name)
        held.append(why_held(box.call("worker.wait", id=number)))
    assert (held, in_project(box)) == ([None, "conflicts"], ["a"])
    assert (box.project / "mine").read_text() == "a\n"


def terminal(box, **params):
    box.finish(profile="work", prompt="REPORT begun", **params)
    opened = box.spawn("open", 1)
    read_until(opened.stdout, "ready")
    return opened


@pytest.mark.parametrize("restarts", [False, True])
def test_a_terminals_changes_arrive_when_it_is_left(box, restarts):
    opened = terminal(box)
    if restarts:
        box.kill_supervisor()
    assert (in_diff(box), in_project(box)) == (["by-hand"], [])
    open_gate(box)
    opened.wait()
    task = box.call("task.status", id=1)
    assert (task["opened"], task["held"], task["applied"]) == (None, None, "all")
    assert in_project(box) == ["by-hand"]


@pytest.mark.parametrize("why", ["did_not_end_well", "not_checked", "ended_unsupervised"])
def test_a_terminals_changes_are_held(box, why):
    opened = terminal(box, check="true" * (why == "not_checked"))
    if why == "did_not_end_well":
        (box.bin / "code").write_text("1")
    elif why == "ended_unsupervised":
        box.kill_supervisor()
    open_gate(box)
    opened.wait()
    assert why_held(box.call("task.status", id=1)) == why
    assert_stays_held(box, "by-hand")


def test_a_command_that_follows_a_failed_terminal_at_once_does_not_apply_its_changes(box):
    stall = Stall(box, "recording", armed=False)
    terminal(box)
    stall.arm()
    with box.connect() as rpc:
        assert rpc.call("worker.cancel", id=2)["cancelled"] is True
        started = rpc.send("task.exec", id=1, argv=["true"], client_env=box.env)
        stall.reach()
        stall.release()
        assert rpc.call("worker.wait", id=rpc.result(started)["id"])["state"] == "done"
    assert_stays_held(box, "by-hand")


def test_a_terminal_is_refused_once_its_copy_has_gone_to_another_worker(box):
    box.finish(profile="work", prompt="REPORT begun")
    box.call("task.open", id=1)
    more(box, "task.exec", argv=["true"])
    read_until(box.spawn("launch", "work").stdout, "ready")
    with pytest.raises(Refused, match="Open it again"):
        box.call("task.open", id=1, session=3)
    open_gate(box)


def test_a_workspace_that_cannot_be_given_up_is_logged(box):
    serve_with(
        box,
        """from agent_box_supervisor.workspace import logged
def fail(_):
    raise PermissionError(13, "Permission denied", "/the/copy")
logged.LoggedWorkspace.remove = fail""",
    )
    box.script("bwrap", "exit 1")
    with pytest.raises(Refused):
        start(box)
    assert "/the/copy" in (box.home / "supervisor.log").read_text()
