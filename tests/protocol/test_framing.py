from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_box_protocol import MAX_LINE_BYTES, BoxError, LineSplitter, Oversized, decode, encode
from agent_box_protocol.methods import METHODS
from agent_box_supervisor.rpc import messages

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
noise = st.lists(st.sampled_from([b"\n", b"\r", b" ", b"\xff", b"{}", b"abcde"])).map(b"".join)


def pieces(data, cuts):
    edges = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


def split(chunks, limit=MAX_LINE_BYTES):
    splitter = LineSplitter(limit)
    return [line for chunk in chunks for line in splitter.feed(chunk)]


@quick
@given(
    st.lists(st.dictionaries(st.text(), values, max_size=3), max_size=4), st.lists(st.integers())
)
def test_messages_survive_any_chunking(messages, cuts):
    stream = b"".join(map(encode, messages))
    assert [decode(line) for line in split(pieces(stream, cuts))] == messages


@quick
@given(noise, st.lists(st.integers()))
def test_lines_over_the_limit_are_reported_once_and_the_rest_are_kept(data, cuts):
    found = split(pieces(data + b"\n", cuts), limit=12)
    expected = [
        "over" if len(line) > 12 else line
        for line in data.split(b"\n")
        if line.strip() or len(line) > 12
    ]
    assert ["over" if isinstance(line, Oversized) else line for line in found] == expected


def test_only_a_line_feed_splits():
    message = {"text": "a\u2028b\x85c\rd\x0be"}
    assert [decode(line) for line in split([encode(message)])] == [message]


@quick
@given(st.binary() | noise)
def test_any_line_is_an_object_or_a_box_error(line):
    for read, kind in ((decode, dict), (messages.parse, messages.RpcRequest)):
        try:
            result = read(line)
        except BoxError as error:
            result = decode(messages.error_line(None, error))
            kind = dict
        assert isinstance(result, kind)


@quick
@given(st.sampled_from(list(METHODS)), st.data())
def test_any_parameters_are_accepted_or_called_invalid(method, data):
    known = METHODS[method][0].__annotations__
    params = data.draw(st.dictionaries(st.sampled_from([*known, "other"]), values, max_size=3))
    try:
        line = encode({"jsonrpc": "2.0", "method": method, "params": params})
        outcome = messages.checked_params(messages.parse(line)).keys() <= known.keys()
    except BoxError as error:
        outcome = error.kind == "invalid"
    assert outcome


@pytest.mark.parametrize("text", ["\udcff", "x" * MAX_LINE_BYTES], ids=["not UTF-8", "too long"])
def test_what_cannot_be_sent_is_refused(text):
    with pytest.raises(BoxError, match=r"UTF-8|8 MiB"):
        encode({"text": text})
