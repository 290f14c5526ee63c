"""Whatever a client sends, it gets one clear answer, and everyone else carries on."""

import contextlib
import json
import os
import socket
import subprocess
import threading
from pathlib import Path

import jsonschema
import pytest

from agent_box import __version__
from agent_box_protocol.framing import MAX_LINE_BYTES
from agent_box_protocol.methods import METHODS
from tests.support.box import eventually
from tests.support.rpc import Refused
from tests.support.scenes import GATE, open_gate, repository, stub_profile
from tests.support.workloads import serve_with

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/protocol.schema.json").read_text())


def request(method, params):
    return b'{"jsonrpc":"2.0","id":9,"method":"%s","params":%s}' % (method, params)


BAD_LINES = [
    (b"hello", -32700, "one UTF-8 JSON object a line"),
    (b'{"jsonrpc":"2.0","id":9,"method":"\xff"}', -32700, "one UTF-8 JSON object a line"),
    (request(b"worker.run", b'{"prompt":"\\ud800"}'), -32700, "UTF-8"),
    (request(b"hello", b"[" * 200_000 + b"]" * 200_000), -32700, "recursion"),
    (b"[]", -32600, "not a request"),
    (b'{"id":9,"method":"hello"}', -32600, "jsonrpc"),
    (b'{"jsonrpc":"2.0","id":{},"method":"hello"}', -32600, "id"),
    (b"x" * (MAX_LINE_BYTES + 1), -32602, "at most 8 MiB"),
    (request(b"worker.stats", b"{}"), -32601, "Did you mean worker.status?"),
    (request(b"worker.status", b"[7]"), -32602, "must be an object"),
    (request(b"worker.status", b"{}"), -32602, "missing required field `id`"),
    (request(b"worker.status", b'{"id":"seven"}'), -32602, "$.id"),
    (request(b"worker.status", b'{"id":1e400}'), -32600, "out of range"),
    (request(b"worker.status", b'{"id":%d}' % 2**70), -32602, "$.id"),
    (request(b"worker.status", b'{"id":7}'), -32001, "no worker #7"),
    (request(b"worker.run", b'{"argv":["true"],"nett":"none"}'), -32602, "Did you mean net?"),
]


def test_bad_lines_are_answered_and_the_connection_lives_on(box):
    number = box.start("sleep 999")
    with box.connect() as rpc:
        for line, code, words in BAD_LINES:
            rpc.socket.sendall(line + b"\n")
            error = rpc.read()["error"]
            assert (error["code"], words in error["message"]) == (code, True), error
        assert rpc.call("worker.status", id=number)["state"] == "running"
    assert "Traceback" not in (box.home / "supervisor.log").read_text()


def test_a_line_of_exactly_the_limit_is_read(box):
    line = request(b"hello", b"{}")
    with box.connect() as rpc:
        rpc.socket.sendall(line.ljust(MAX_LINE_BYTES) + b"\n\r\n" + line + b"\r\n")
        assert [rpc.read()["result"]["max_line_bytes"] for _ in range(2)] == [MAX_LINE_BYTES] * 2


@pytest.mark.fault(18)
def test_a_newer_client_is_told_both_versions(box):
    with pytest.raises(Refused) as refused:
        box.call("hello", protocol=99, version="9.9.9", something_new=True)
    for words in ("9.9.9", __version__, "agent-box shutdown"):
        assert words in refused.value.message


def test_a_wait_delays_no_cancel_on_its_connection(box):
    number = box.start("sleep 999")
    with box.connect() as rpc:
        assert rpc.call("worker.wait", id=number, timeout_ms=0)["state"] == "running"
        waiting = rpc.send("worker.wait", id=number)
        assert rpc.call("worker.cancel", id=number)["cancelled"] is True
        assert rpc.result(waiting)["state"] == "cancelled"


def test_a_client_that_only_stops_sending_is_still_answered(box):
    number = box.start(GATE)
    with box.connect() as rpc:
        rpc.socket.sendall(request(b"worker.wait", b'{"id":%d}' % number))  # no line feed either
        rpc.socket.shutdown(socket.SHUT_WR)
        open_gate(box)
        assert rpc.result(9)["state"] == "done"
        assert rpc.lines.read() == b""


def test_a_hang_up_withdraws_a_wait_but_not_a_start(box):
    with box.connect() as rpc:
        rpc.send("worker.run", **box.params(GATE))
    eventually(lambda: box.call("worker.list")["workers"])
    descriptors = Path(f"/proc/{box.call('hello')['pid']}/fd")

    def sockets():
        with contextlib.suppress(FileNotFoundError):
            return sum("socket" in os.readlink(fd) for fd in descriptors.iterdir())

    with box.connect() as rpc:
        rpc.send("worker.wait", id=1)
        rpc.call("hello")
        before = eventually(sockets)
    eventually(lambda: (sockets() or before) < before)
    open_gate(box)
    box.call("worker.wait", id=1, take=False)
    assert box.call("task.status", id=1)["wait"] == "unseen"


def test_a_request_without_an_id_is_carried_out_in_silence(box):
    number = box.start("sleep 999")
    with box.connect() as rpc:
        rpc.socket.sendall(b'{"jsonrpc":"2.0","method":"worker.cancel","params":{"id":1}}\n')
        assert rpc.call("worker.wait", id=number)["state"] == "cancelled"
        assert rpc.replies == {}


def test_more_open_requests_than_the_limit_wait_their_turn(box):
    number = box.start(GATE)
    with box.connect() as rpc:
        waits = [rpc.send("worker.wait", id=number, take=False) for _ in range(270)]
        open_gate(box)
        assert {rpc.result(wait)["state"] for wait in waits} == {"done"}


def test_five_hundred_idle_connections(box):
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(box.connect()) for _ in range(500)]
        assert box.stdout("echo hi") == "hi\n"
        assert idle[0].call("hello") == idle[-1].call("hello")


def test_connections_past_the_limit_are_told_so(box):
    serve_with(box, "from agent_box_supervisor.rpc import server\nserver.MAX_CONNECTIONS = 2")
    with box.connect() as first, box.connect(), box.connect() as third:
        assert "2 clients are connected" in third.read()["error"]["message"]
        assert first.call("hello")["max_running"] == 2


def test_running_out_of_descriptors_is_survived(box):
    serve_with(box, "import resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))")
    with box.connect() as first:
        number = first.call("worker.run", **box.params("sleep 999"))["id"]
        with contextlib.ExitStack() as stack:
            for _ in range(80):
                stack.enter_context(box.connect())
            eventually(lambda: len(os.listdir(f"/proc/{first.call('hello')['pid']}/fd")) == 64)
            assert first.call("worker.cancel", id=number)["cancelled"] is True
    assert box.stdout("echo hi") == "hi\n"


def test_the_home_and_socket_are_private(box):
    box.call("hello")
    assert box.home.stat().st_mode & 0o777 == 0o700
    assert (box.home / "supervisor.sock").stat().st_mode & 0o777 == 0o600


@pytest.mark.root
def test_another_user_is_refused_even_if_the_socket_is_opened_up(box):
    box.call("hello")
    for path in (box.root, box.user_home, box.home, box.home / "supervisor.sock"):
        path.chmod(0o777)
    code = (
        "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); "
        "print(s.makefile().read())"
    )
    command = ["/usr/bin/python3", "-c", code, box.home / "supervisor.sock"]
    answer = subprocess.check_output(command, user=65534, cwd="/", env={})
    assert "only its own user" in json.loads(answer)["error"]["message"]


def test_pages_cover_everything_once(box):
    for _ in range(5):
        box.call("worker.wait", id=box.start("true"), take=False)
    for method, key in [
        ("worker.list", "workers"),
        ("inbox.list", "workers"),
        ("task.list", "tasks"),
        ("session.list", "sessions"),
    ]:
        pages = [box.call(method, limit=2, before=before) for before in (None, 4, 2)]
        assert [[item["id"] for item in page[key]] for page in pages] == [[5, 4], [3, 2], [1]]
        assert [page["more"] for page in pages] == [True, True, False]


def take_terminal(listener):
    with listener.accept()[0] as supervisor:
        supervisor.recv(1)


def test_every_method_answers_as_the_schema_says(box):
    repository(box)
    stub_profile(box)
    unused = set(METHODS)

    def check(part, value):
        jsonschema.Draft202012Validator({**part, "$defs": SCHEMA["$defs"]}).validate(value)

    with box.connect() as rpc:

        def call(method, **params):
            unused.discard(method)
            check(SCHEMA["methods"][method]["params"], params)
            result = rpc.call(method, **params)
            check(SCHEMA["methods"][method]["result"], result)
            return result

        watching = rpc.send("supervisor.watch")
        prompt = "PLAN a,b\nRUN echo new >b.txt\nSPEND 5"
        job = box.params(profile="work", prompt=prompt, worktree=True)
        assert call("worker.explain", **job)["clone"]["folder"].endswith("/workers/ID/work")
        call("worker.run", **job)
        for method in ("watch", "wait", "status", "files", "cancel"):
            call(f"worker.{method}", id=1)
        call("worker.read", id=1, path="b.txt")
        call("task.read", id=1, path="b.txt", side="new")
        for method in ("status", "diff", "changes", "conflicts", "apply", "undo", "rewind", "open"):
            call(f"task.{method}", id="#1")
        call("task.continue", id=1, text="RUN sleep 999", client_env=box.env)
        call("task.close", id=1, if_running="stop")
        call("task.reopen", id="last")
        call("worker.wait", id=call("task.exec", id=1, argv=["true"], check="true")["id"])
        call("worker.wait", id=call("task.check", id=1, command="true")["id"])
        assert call("task.preview", id=1, argv=["true"], client_env=box.env) == {"exit_code": 0}
        with socket.create_server(path := f"{box.root}/terminal", family=socket.AF_UNIX) as client:
            threading.Thread(target=take_terminal, args=[client], daemon=True).start()
            call("task.shell", id=1, socket=path, client_env=box.env | {"SHELL": "/bin/true"})
        assert call("task.landing_plan", id=1)["message"] == "PLAN a,b"
        call("worker.wait", id=call("task.land", id=1, client_env=box.env)["id"])
        call("hosts.update", id=1, add=["a.test"], remove=["b.test"])
        assert call("hosts.list", project=str(box.project))["hosts"] == ["a.test"]
        assert call("project.show", project=str(box.project))["check"] is None
        call("session.exit", id=1, exit_code=0)
        call("worker.prune", older_than_ms=0)
        call("profile.create", name="new", agent_type="dsh", env={"KEY": "secret"})
        assert call("profile.update", name="new", description="x")["env"] == {"KEY": "********"}
        call("profile.show", name="new")
        call("profile.delete", name="new")
        for noun in ("worker", "task", "inbox", "profile", "session", "usage"):
            call(f"{noun}.list")
        call("worker.run_each", **box.params(profiles=["work"], prompt="x", scratch=True))
        assert call("config.update", max_running=1) == call("config.show")
        for method in ("hello", "session.cleanup", "batch.end", "supervisor.shutdown"):
            call(method)
        assert rpc.result(watching) == {}
    assert unused == {"supervisor.watch"}
    for note in rpc.notes:
        source = "worker" if "seq" in note else "supervisor" if "running" in note else "session"
        check(SCHEMA["notifications"][f"{source}.event"]["params"], note)


def test_a_message_without_a_code_is_logged_without_its_text(box):
    serve_with(
        box,
        """from agent_box_protocol import BoxError
from agent_box_supervisor.rpc.handlers import HANDLERS
async def bare_error(*_):
    raise BoxError("invalid", "private words")
async def bare_warning(*_):
    return {"tasks": [{"worker": {"error": None, "warnings": ["private words"]}}]}
HANDLERS.update({"inbox.list": bare_error, "task.list": bare_warning})""",
    )
    box.call("task.list")
    for method in ("inbox.list", "worker.status", "no.such.method"):
        with pytest.raises(Refused):
            box.call(method)
    log = box.home / "supervisor.log"
    text = log.read_text()
    log.write_text("")  # These lines were provoked, so the fixture must not find them.
    lines = [json.loads(line) for line in text.splitlines() if "message without a code" in line]
    assert [line["method"] for line in lines] == ["task.list", "inbox.list"]
    assert "private words" not in text
