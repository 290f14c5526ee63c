"""Events: complete, in order, and bounded whatever a worker prints and however a client reads."""

import base64
import hashlib
import json
import os
import random

import psutil
import pytest

from tests.support.rpc import output
from tests.support.scenes import GATE, open_gate

RESULT = json.dumps({"type": "result", "subtype": "success", "result": "the answer"})


def stub(box, python):
    box.script("claude", f"#!/usr/bin/python3\nimport json, os, sys, time\n{python}")
    box.cli("create", "stub", "--type", "cc")
    return box.finish(profile="stub", prompt="go")


def peak_mb(box):
    with open(f"/proc/{box.call('hello')['pid']}/status") as status:
        return int(status.read().partition("VmHWM:")[2].split()[0]) // 1024


def test_watchers_that_join_at_any_time_see_the_same_events(box):
    number = box.start(f"seq 20000; {GATE}; for i in $(seq 300); do echo $i; done")
    with box.connect() as early, box.connect() as late:
        watch = early.send("worker.watch", id=number)
        early.until(lambda _: output(early.notes).endswith(b"20000\n"))
        open_gate(box)
        late.call("worker.watch", id=number)
        assert early.result(watch)["state"] == "done"
    replayed = box.events(number)
    assert early.notes == late.notes == replayed
    assert [event["seq"] for event in replayed] == list(range(1, len(replayed) + 1))
    assert output(replayed).split() == [b"%d" % n for n in [*range(1, 20001), *range(1, 301)]]
    for after in (1, len(replayed) - 1, len(replayed), len(replayed) + 5):
        assert box.events(number, after=after) == replayed[after:]
    assert box.events(number, kinds=["ended"]) == replayed[-1:]


def test_a_watch_that_does_not_follow_answers_while_the_worker_runs(box):
    number = box.start("echo so far; sleep 999")
    box.await_output(number, "so far")
    assert output(box.events(number, follow=False)) == b"so far\n"
    assert box.call("worker.status", id=number)["progress"]["text"] == "so far"


@pytest.mark.fault(8)
def test_a_long_line_arrives_and_an_endless_one_is_cut(box):
    worker = stub(
        box,
        f"""block = {{"type": "text", "text": "x" * 5_000_000}}
print(json.dumps({{"type": "assistant", "message": {{"content": [block]}}}}))
for _ in range(200): sys.stdout.write("y" * 1_000_000)
print(); print({RESULT!r})""",
    )
    assert (worker["state"], worker["report"]) == ("done", "the answer")
    texts = [event["text"] for event in box.events(worker["id"]) if "text" in event]
    assert texts[0] == "x" * 5_000_000
    assert texts[1].startswith("A line over 7 MiB was cut: yyy")
    assert peak_mb(box) < 150


@pytest.mark.fault(9)
def test_invalid_and_split_characters_in_an_agents_text(box):
    worker = stub(
        box,
        f"""os.write(1, b"\\x88\\xe2\\x82"); time.sleep(0.05); os.write(1, b"\\xac\\n")
print("z" * 1_000_000); print({RESULT!r})""",
    )
    texts = [event["text"] for event in box.events(worker["id"]) if "text" in event]
    assert (texts[0], worker["report"]) == ("\ufffd€", "the answer")
    assert texts[2].startswith("zzz")


@pytest.mark.fault(9)
def test_a_commands_bytes_pass_unchanged(box):
    worker = box.finish(r"printf '\210\342\202'; head -c 1000000 /dev/urandom | tee noise")
    noise = (box.project / "noise").read_bytes()
    assert output(box.events(worker["id"])) == b"\x88\xe2\x82" + noise


@pytest.mark.fault(12)
def test_a_stalled_watcher_stalls_nobody_and_can_catch_up(box):
    number = box.start(f"{GATE}; head -c 50000000 /dev/zero")
    with box.connect() as stalled:
        watch = stalled.send("worker.watch", id=number)
        stalled.until(lambda event: event["kind"] == "started")
        open_gate(box)
        assert box.call("worker.wait", id=number)["state"] == "done"
        assert peak_mb(box) < 60
        stalled.result(watch)
    assert len(output(stalled.notes)) == 50_000_000


def test_past_the_cap_a_client_that_keeps_up_gets_everything(box):
    box.configure(max_log_bytes=100_000)
    digest = hashlib.sha256()
    with box.connect() as rpc:
        script = "head -c 30000000 /dev/urandom | tee noise"
        watch = rpc.send("worker.watch", id=rpc.call("worker.run", **box.params(script))["id"])
        while watch not in rpc.replies:
            digest.update(base64.b64decode(rpc.read().get("params", {}).get("data", "")))
            rpc.notes.clear()
    assert digest.digest() == hashlib.sha256((box.project / "noise").read_bytes()).digest()
    assert (box.home / "workers/1/events.jsonl").stat().st_size < 101_000
    assert [(e["kind"], e.get("code")) for e in box.events(1)[-2:]] == [
        ("notice", "cut"),
        ("ended", None),
    ]


def test_a_stored_cut_notice_has_a_code_and_is_not_taken_for_damage(box):
    box.configure(max_log_bytes=1000)
    box.finish("seq 100000")
    box.cli("shutdown")
    notices = [event for event in box.events(1) if event["kind"] == "notice"]
    assert [notice["message"]["code"] for notice in notices] == ["event_log.cut_at_size_limit"]


def test_past_the_cap_a_stalled_watcher_is_told_what_it_missed(box):
    box.configure(max_log_bytes=100_000)
    number = box.start(f"{GATE}; head -c 50000000 /dev/zero")
    with box.connect() as stalled:
        watch = stalled.send("worker.watch", id=number)
        stalled.until(lambda event: event["kind"] == "started")
        open_gate(box)
        assert box.call("worker.wait", id=number)["state"] == "done"
        stalled.result(watch)
    numbers = [event["seq"] for event in stalled.notes]
    assert numbers == sorted(set(numbers))
    assert [event["code"] for event in stalled.notes if event["kind"] == "notice"] == ["cut"]
    assert peak_mb(box) < 70


def test_a_starter_gets_the_cut_output_of_a_worker_that_has_already_ended(box):
    box.configure(max_log_bytes=1000)
    with box.connect() as rpc:
        number = rpc.call("worker.run", **box.params("seq 10000"))["id"]
        rpc.call("worker.wait", id=number)
        rpc.call("worker.watch", id=number)
    assert len(output(rpc.notes).split()) == 10000


def test_silence_turns_quiet_and_is_not_an_ending(box):
    box.configure(quiet_after_ms=300)
    with box.connect() as rpc:
        rpc.send("supervisor.watch")
        first = rpc.until(lambda _: True)
        assert (first["running"], first["tasks"]) == ([], [])
        box.start(f"echo last words; {GATE}")

        def is_quiet(news):
            return any(w["quiet"] and w["progress"]["text"] for w in news["running"])

        [worker] = rpc.until(is_quiet)["running"]
        assert (worker["state"], worker["progress"]["text"]) == ("running", "last words")
        open_gate(box)
        rpc.until(lambda news: [task["wait"] for task in news["tasks"]] == ["unseen"])


def test_descriptors_do_not_pile_up(box):
    supervisor = psutil.Process(box.call("hello")["pid"])
    with box.connect() as rpc:
        counts = []
        for _ in range(30):
            number = rpc.call("worker.run", **box.params("echo hi"))["id"]
            assert rpc.call("worker.watch", id=number)["state"] == "done"
            counts.append(supervisor.num_fds())
    assert min(counts[-5:]) <= min(counts[:5])


@pytest.mark.parametrize("cap", [5_000_000, 1_000_000_000], ids=["cut", "stored"])
def test_a_flood_reaches_the_command_line_unchanged(box, cap):
    box.configure(max_log_bytes=cap)
    noise = random.Random(1).randbytes(12_000_000)
    (box.project / "noise").write_bytes(noise)
    assert box.cli("run", "--", "cat", "noise", text=False).stdout == noise
    stored = [path.stat().st_size for path in (box.home / "workers/1").iterdir()]
    assert (len(stored), sum(stored) < cap + 1000) == (2, True)


def test_a_stored_flood_is_the_same_as_json_and_raw_and_its_loss_is_reported(box):
    noise = random.Random(2).randbytes(6_000_000)
    (box.project / "noise").write_bytes(noise)
    box.finish("cat noise")
    box.cli("shutdown")
    events = box.events(1)
    assert output(events) == box.cli("logs", 1, text=False).stdout == noise
    assert {key for event in events for key in event}.isdisjoint({"size", "offset"})
    os.truncate(box.home / "workers/1/output.bin", 1_000_000)
    assert b"damaged" in box.cli("logs", 1, text=False, code=1).stderr
