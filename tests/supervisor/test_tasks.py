"""Every state of a task against every action, and the races between them."""

import json

import pytest

from agent_box.text.display.task_view import task_view
from tests.support.box import eventually
from tests.support.rpc import Refused
from tests.support.scenes import GATE, ended, inbox, open_gate, repository, stub_profile

RUNNING = ["stop", "done", "drop"]
ENDED = ["continue", "add", "done", "drop"]

ACTIONS = {
    "stop": ("worker.cancel", {}),
    "continue": ("task.continue", {}),
    "add": ("task.continue", {"text": "and more"}),
    "done": ("task.close", {}),
    "drop": ("task.close", {"outcome": "dropped"}),
    "stop and drop": ("task.close", {"outcome": "dropped", "if_running": "stop"}),
    "leave and done": ("task.close", {"if_running": "leave"}),
}

# What each action leads to, in the order above: a refusal's kind, or the task's state and its
# first worker's. `+` marks a new follow-up.
WHILE_RUNNING = [
    "open cancelled",
    *["still_running"] * 4,
    "dropped cancelled",
    "done running",
]


def after_an_ending(state):
    tasks = ["open", "open+", "open+", "done", "dropped", "dropped", "done"]
    return [f"{task} {state}" for task in tasks]


TABLE = {
    "running": (RUNNING, WHILE_RUNNING),
    "quiet": (RUNNING, WHILE_RUNNING),
    **{
        state: (ENDED, after_an_ending(state))
        for state in ("done", "failed", "cancelled", "timed_out", "interrupted")
    },
    "closed": (
        [],
        ["done done", "conflict", "conflict", "done done", "conflict", "conflict", "done done"],
    ),
    "left running": (
        ["stop"],
        [
            *["done cancelled", "still_running", "still_running", "done running"],
            *["conflict", "conflict", "done running"],
        ],
    ),
}


def reach(box, scene):
    prompt = {"done": "REPORT ok", "closed": "REPORT ok", "failed": "FAIL no"}
    number = box.start(profile="work", prompt=prompt.get(scene, "RUN sleep 999"))
    with box.connect() as rpc:
        rpc.send("worker.watch", id=number)
        rpc.until(lambda event: event["kind"] in ("action", "ended"))
    if scene == "quiet":
        eventually(lambda: box.call("worker.status", id=number)["quiet"])
    elif scene in ("cancelled", "timed_out"):
        box.call("worker.cancel", id=number)
    elif scene == "interrupted":
        box.kill_supervisor()
    elif scene in ("closed", "left running"):
        box.call("task.close", id=number, if_running="leave")
    if scene == "timed_out":
        follow_up = {"text": "RUN sleep 999", "timeout_ms": 1, "client_env": box.env}
        number = ended(box, box.call("task.continue", id=number, **follow_up)["id"])["id"]
    return number


@pytest.mark.parametrize("scene", TABLE)
def test_every_state_against_every_action(box, scene):
    box.configure(quiet_after_ms=1 if scene == "quiet" else 3_600_000)
    stub_profile(box)
    offers, expected = TABLE[scene]
    results = []
    for method, params in ACTIONS.values():
        number = reach(box, scene)
        view = task_view(box.call("task.status", id=number))
        assert list(view.offers) == offers
        assert view.shows == {"closed": "done", "left running": "running"}.get(scene, scene)
        client = {"client_env": box.env} if method == "task.continue" else {}
        try:
            box.call(method, id=number, **params, **client)
        except Refused as refusal:
            results.append(refusal.kind)
        else:
            task, worker = box.call("task.status", id=number), box.call("worker.status", id=number)
            results.append(
                f"{task['state']}{'+' * (task['workers'][-1] > number)} {worker['state']}"
            )
        box.call("worker.cancel", id=box.call("task.status", id=number)["worker"]["id"])
    assert results == expected


def at_once(box, *requests):
    """The results, or the kinds of the refusals, of requests from as many clients."""
    links = [box.connect() for _ in requests]
    for link, (method, params) in zip(links, requests, strict=True):
        link.send(method, **params)
    results = []
    for link in links:
        with link:
            reply = link.read()
        results.append(reply["error"]["data"]["kind"] if "error" in reply else reply["result"])
    return results


def story(box, number):
    return [entry["kind"] for entry in box.call("task.status", id=number)["history"]]


@pytest.mark.parametrize("second", ["done", "dropped"])
def test_two_clients_close_at_once(box, second):
    number = box.start(profile=stub_profile(box), prompt="RUN sleep 999")
    close = {"id": number, "if_running": "stop"}
    results = at_once(box, ("task.close", close), ("task.close", close | {"outcome": second}))
    assert results.count("conflict") == (second != "done")
    assert story(box, number) == ["started", "stopped", "ended", "closed"]
    assert inbox(box) == []


def test_of_racing_follow_ups_and_closes_one_wins(box):
    stub_profile(box)
    for order in ([0, 0, 1], [1, 0, 0], [0, 1, 0]):
        number = reach(box, "done")
        more = {"id": number, "text": "RUN sleep 999", "client_env": box.env}
        requests = [("task.continue", more), ("task.close", {"id": number})]
        results = at_once(box, *(requests[index] for index in order))
        assert sum(isinstance(result, dict) for result in results) == 1, results
        task = box.call("task.status", id=number)
        assert (task["state"], task["wait"]) in [("open", "open"), ("done", "seen")]
        box.call("worker.cancel", id=task["worker"]["id"])


def test_a_late_report_is_kept_and_not_delivered(box):
    number = box.start(profile=stub_profile(box), prompt=f"RUN {GATE}\nREPORT late")
    box.call("task.close", id=number, if_running="leave")
    open_gate(box)
    assert ended(box, number)["report"] == "late"
    assert inbox(box) == []


def test_an_answer_stays_unseen_across_restarts_until_it_is_taken(box):
    stub_profile(box)
    for taking in ("worker.wait", "task.close", "task.continue"):
        number = reach(box, "done")
        box.kill_supervisor()
        box.call("worker.status", id=number)
        assert inbox(box)[0] == number
        box.call(taking, id=number, **({"client_env": box.env} if "continue" in taking else {}))
        assert number not in inbox(box)


def test_a_commands_task_closes_itself_once_seen(box):
    number = ended(box, box.start("true"))["id"]
    assert box.call("task.status", id=number)["state"] == "open"
    box.call("worker.wait", id=number)
    assert box.call("task.status", id=number)["state"] == "done"
    stopped = box.call(
        "task.close", id=box.start("sleep 999"), outcome="dropped", if_running="stop"
    )
    assert (stopped["state"], stopped["worker"]["state"]) == ("dropped", "cancelled")


def test_a_follow_up_with_no_conversation_is_refused(box):
    box.script("claude", "exit 1")
    box.cli("create", "mute", "--type", "cc")
    with pytest.raises(Refused, match="none to continue"):
        box.call("task.continue", id=box.finish(profile="mute", prompt="x")["id"])


def test_a_refused_follow_up_leaves_its_task_as_it_was(box):
    number = ended(box, box.start(profile=stub_profile(box), prompt="REPORT ok"))["id"]
    before = box.call("task.status", id=number)
    more = {"id": number, "client_env": box.env, "env": {"NAME": "value"}, "net": "none"}
    broken = box.script("bwrap", "exit 1")
    with pytest.raises(Refused, match="could not start"):
        box.call("task.continue", **more)
    assert box.call("task.status", id=number) == before
    assert inbox(box) == [number]
    broken.unlink()
    box.call("task.continue", **more)
    after = box.call("task.status", id=number)
    assert (after["env_names"], after["options"]) == (["NAME"], {"net": "none"})


def test_on_finish_is_as_it_was_at_the_workers_start(box):
    box.script("timeout", "echo from PATH >>told")
    for word in ("first", "second"):
        box.configure(on_finish=f"echo {word} >>told")
        box.start("sleep 999")
    box.call("worker.cancel", id=1)
    told = box.user_home / "told"
    assert eventually(lambda: told.exists() and told.read_text()) == "first\n"


def test_on_finish_gets_the_worker_and_blocks_nothing(box):
    box.configure(on_finish=f"cat >>told; {GATE}; echo >>over", max_running=1)
    workers = [box.finish("touch made"), box.finish("exit 3")]
    told = box.user_home / "told"
    eventually(lambda: told.exists() and told.read_text().count("\n") == 2)
    heard = sorted(map(json.loads, told.read_text().splitlines()), key=lambda w: w["id"])
    assert heard == workers
    box.cli("shutdown")
    open_gate(box)
    eventually((box.user_home / "over").exists)


def test_on_finish_hears_of_a_crash_and_may_itself_be_broken(box):
    box.configure(on_finish=["no-such-program"])
    assert box.finish("true")["state"] == "done"
    eventually(lambda: "on_finish failed" in (box.home / "supervisor.log").read_text())
    box.configure(on_finish="cat >told.new; mv told.new told")
    box.start("sleep 999")
    box.kill_supervisor()
    box.cli("status")
    eventually((box.user_home / "told").exists)
    assert json.loads((box.user_home / "told").read_text())["state"] == "interrupted"


def test_prune_spares_open_tasks_young_ones_and_what_was_not_named(box):
    box.finish("mkdir -p locked/in; ln -s ~/project link; chmod 0 locked", scratch=True)
    box.finish("true")
    ended(box, box.start("true"))
    box.call("task.close", id=box.start("sleep 999"), if_running="leave")
    (box.project / "mine").touch()
    assert box.call("worker.prune", older_than_ms=60_000)["workers"] == []
    assert [item["id"] for item in box.call("worker.prune", older_than_ms=0)["workers"]] == [1, 2]
    removed = box.call("worker.prune", older_than_ms=0, ids=[1, 3, 4])["workers"]
    assert [item["id"] for item in removed] == [1]
    assert sorted(path.name for path in (box.home / "workers").iterdir()) == ["2", "3", "4"]
    assert (box.project / "mine").exists()
    assert box.call("worker.status", id=1)["state"] == "done"
    assert [event.get("code") for event in box.events(1)] == ["cut", None]


def test_workers_are_listed_by_project(box):
    repository(box)
    (inner := box.project / "inner").mkdir()
    (other := box.project.with_name(box.project.name + "-other")).mkdir()
    box.finish("true")
    box.finish("true", cwd=str(inner))
    box.finish("true", cwd=str(other))
    box.finish("true", scratch=True)

    def listed(folder, **more):
        found = box.call("worker.list", project=str(folder), **more)["workers"]
        return [worker["id"] for worker in found]

    assert (listed(box.project), listed(inner), listed(other)) == ([2, 1], [2, 1], [3])
    assert (listed(inner, limit=1), listed(inner, state="done", before=2)) == ([2], [1])
    with pytest.raises(Refused, match="absolute"):
        listed("inner")
