import json

import pytest

from agent_box.client.bulk import BULK_BYTES, MessageReader
from agent_box.client.exchange import RETRY_AFTER_SECONDS, Exchange
from agent_box_protocol import BoxError, encode

ANSWER = encode({"id": 1, "result": "好"})
RESET = ConnectionResetError("reset")


def event(seq):
    return encode({"method": "worker.event", "params": {"seq": seq}})


def begun(method, told=None, **params):
    exchange = Exchange(method, params, "always", ([] if told is None else told).append)
    exchange.begin()
    assert json.loads(exchange.outgoing())["method"] == method
    return exchange


def hang_up(exchange):
    with pytest.raises(ConnectionError) as error:
        exchange.received(b"")
    return exchange.lost(error.value)


def test_bytes_may_arrive_one_at_a_time():
    exchange = begun("worker.watch")
    notes = [note for byte in event(1) + ANSWER for note in exchange.received(bytes([byte]))]
    assert (notes, exchange.result(), exchange.link_is_idle) == ([{"seq": 1}], "好", True)


def test_a_long_line_reads_like_a_short_one():
    note = {"seq": 1, "text": "好\n" * BULK_BYTES}
    line = encode({"method": "worker.event", "params": note})
    assert begun("worker.watch").received(line) == [note]
    for broken in (line[:-3] + b"\n", line.replace("好".encode(), b"\xff"), b"[%s]\n" % line[:-1]):
        with pytest.raises(BoxError, match="Could not read the line"):
            begun("worker.watch").received(broken)


def test_a_watch_resumes_after_its_last_whole_event():
    told = []
    exchange = begun("worker.watch", told, id=7)
    exchange.received(event(1) + event(2) + event(3)[:-5])
    hang_up(exchange)
    assert exchange.start == "after_crash"
    exchange.begin()
    assert json.loads(exchange.outgoing())["params"] == {"id": 7, "after": 2}
    assert exchange.received(event(3)) == [{"seq": 3}]
    assert told == ["the supervisor closed the connection", None]


def test_what_is_unsafe_to_repeat_is_repeated_only_if_it_never_left():
    exchange = begun("task.apply")
    assert exchange.lost(BrokenPipeError()) == 0
    exchange.begin()
    with pytest.raises(BoxError, match="may have been carried out"):
        hang_up(exchange)


def test_retries_end():
    exchange = begun("worker.run", key="k")
    assert tuple(exchange.lost(RESET) for _ in RETRY_AFTER_SECONDS) == RETRY_AFTER_SECONDS
    with pytest.raises(BoxError, match="reset") as error:
        exchange.lost(RESET)
    assert error.value.kind == "unreachable"


def test_silence_is_fine_while_probes_are_answered():
    exchange = begun("worker.wait")
    for _ in range(3):
        exchange.silent()
        probe = json.loads(exchange.outgoing())
        exchange.received(encode({"id": probe["id"], "result": {}}))
    exchange.silent()
    with pytest.raises(TimeoutError):
        exchange.silent()


def test_a_link_that_owes_an_answer_is_not_used_again():
    exchange = begun("worker.wait")
    exchange.silent()
    exchange.received(ANSWER)
    assert exchange.answered
    assert not exchange.link_is_idle


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_raw_bytes_are_never_read_as_lines(step):
    payload = b'\n{"id":1,"result":"not this"}\n'
    head = b'{"method":"worker.event","params":{"seq":1,"size":%d}}\n' % len(payload)
    wire = (head + payload) * 2 + b'{"id":1,"result":"this"}\n'
    reader = MessageReader(watches=True, raw=True)
    chunks = (wire[start : start + step] for start in range(0, len(wire), step))
    *events, answer = (message for chunk in chunks for message in reader.feed(chunk))
    assert [event["params"]["data"] for event in events] == [payload] * 2
    assert answer["result"] == "this"
