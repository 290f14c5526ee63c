"""The soak's daily loop: a checked task on the gateway, and its undo, cut short at random."""

import random
import time
from collections import Counter

from tests.support.rpc import Refused
from tests.support.scenes import ASK, STUB
from tests.support.scripted_model import TOKENS_IN, scripted_model

FILES = 20
# Each file is replaced by a rename, so that a torn one can only be our doing.
WRITE = f"""ask x >/dev/null
for n in $(seq {FILES}); do seq -f "$1 %g" 2000 >.$n.new; mv .$n.new file$n; done"""
CHECK = "grep -qs right file1 || { echo RUN write right; false; }"


def content(word):
    return "".join(f"{word} {number}\n" for number in range(1, 2001)).encode()


def tree(box):
    return {path.name: path.read_bytes() for path in box.project.iterdir()}


def kill_during(box, chance, seconds, method, **params):
    with box.connect() as rpc:
        pid = rpc.call("hello")["pid"]
        rpc.send(method, **params)
        time.sleep(chance.uniform(0, seconds))
        box.crash(pid)
    box.call("hello")


def run_task(box, model, chance, ending, seconds):
    """Returns the worker, once its record is known to agree with what happened."""
    model.sent.clear()
    before = tree(box)
    steps = {"setup": "true", "check": CHECK, "retry": 1, "net": "none"}
    number = box.start(profile="soak", prompt="RUN write wrong", **steps)
    allowed = {"done"}
    if ending == "cancel":
        time.sleep(chance.uniform(0, seconds))
        if box.call("worker.cancel", id=number)["cancelled"]:
            allowed = {"cancelled"}
            assert box.sandboxed() == []
    elif ending == "kill":
        kill_during(box, chance, seconds, "hello")
        allowed.add("interrupted")
    worker = box.call("worker.wait", id=number)
    assert worker["state"] in allowed, worker
    counted = (worker["progress"]["usage"] or {}).get("input_tokens") or 0
    assert counted <= model.usage()["input_tokens"], worker
    is_applied = worker["state"] == "done" and not worker["held"]
    assert tree(box) == (dict.fromkeys(before, content("right")) if is_applied else before), worker
    if worker["state"] == "done":
        found = worker["check"]["passed"], worker["check"]["attempts"], counted
        assert found == (True, 2, 2 * TOKENS_IN), worker
    return worker


def take_back(box, chance, number, before, seconds):
    """Returns whether an undo that was cut short came to its end."""
    if box.call("task.status", id=number)["held"]:
        box.call("task.apply", id=number, force=True)  # It may have stopped after a failed check.
    after = tree(box)
    kill_during(box, chance, seconds, "task.undo", id=number)
    assert tree(box) in (before, after), "an undo was left half done"
    if (has_ended := tree(box) == before) and before != after:
        kill_during(box, chance, seconds, "task.apply", id=number, force=True)
        assert tree(box) in (before, after), "an apply was left half done"
    try:
        box.call("task.undo", id=number)
    except Refused:
        assert tree(box) == before, "an undo was refused"
    assert tree(box) == before
    return has_ended


def daily_loop(box, count):
    """Returns the state of each worker."""
    chance, states, undone = random.Random(2), {}, Counter()
    for name, script in {"claude": STUB, "ask": ASK, "write": WRITE}.items():
        box.script(name, script)
    for number in range(1, FILES + 1):
        (box.project / f"file{number}").write_bytes(content("old"))
    before = tree(box)
    with scripted_model(key="dummy-key-1234") as model:
        env = {"ANTHROPIC_API_KEY": model.key, "ANTHROPIC_BASE_URL": model.url}
        box.cli("create", "soak", "--type=cc", "--gateway", *(f"--env={it}" for it in env), env=env)
        # A first round that is left alone says over how long a time to spread the stops.
        first = run_task(box, model, chance, "none", 0)
        began = time.monotonic()
        box.call("task.undo", id=first["id"])
        undo_seconds, run_seconds = time.monotonic() - began, first["elapsed_ms"] / 1000
        for turn in range(count):
            worker = run_task(box, model, chance, ("cancel", "kill")[turn % 2], run_seconds * 1.2)
            states[worker["id"]] = worker["state"]
            undone[take_back(box, chance, worker["id"], before, undo_seconds * 1.5)] += 1
    print(
        f"{count} checked tasks: {dict(Counter(states.values()))}. Of their undos, a kill left "
        f"{undone[True]} whole and {undone[False]} not done. No file was torn."
    )
    return states
