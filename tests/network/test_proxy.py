"""Real workers on a private network, against servers that the tests set up on loopback."""

import json
import os
import socket

import pytest

from agent_box.core.proxy.peer import MAX_HEAD_BYTES
from agent_box.core.proxy.reports import MAX_NOTICES
from agent_box.core.proxy.server import MAX_CONNECTIONS
from tests.support.box import end_process, eventually
from tests.support.network import STATUS, python, run, warnings
from tests.support.rpc import Refused

USES_NETWORK = "getent hosts a.test; sleep 999"
OWN_SERVER = """
import http.server, os, sys, threading, time, urllib.request
server = http.server.HTTPServer(("0.0.0.0", int(sys.argv[1])), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for host in ("localhost", "127.0.0.1", "0.0.0.0", "app.localhost", os.uname().nodename):
    print(urllib.request.urlopen(f"http://{host}:{sys.argv[1]}/own.py").status, end=" ", flush=True)
time.sleep(999)
"""


def proxies(box):
    return [found for found, argv in box.commands().items() if "agent_box.core.proxy" in argv]


@pytest.mark.parametrize("net", ["standard", "public", "allow", "none"])
def test_the_users_port_is_refused_like_any_closed_one(box, site, net):
    hosts = ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "0.0.0.0", "127.1", "28.18.0.1")
    script = "; ".join(f"curl -sg '{host}:{site.port}/hello'; echo $?" for host in hosts)
    assert run(box, script, net=net) == ("7\n" * len(hosts), [])
    assert site.seen == []


def test_a_local_port_is_admitted_by_its_address_and_port_alone(box, site):
    script = f"curl -s {site.at}/hello localhost:{site.port}/hello; echo $?"
    assert run(box, script, site.at) == ("hello\nhello\n0\n", [])
    assert run(box, script, "localhost", f"127.0.0.1:{site.port + 1}") == ("7\n", [])
    assert run(box, script, f"localhost:{site.port}") == ("hello\nhello\n0\n", [])


def test_a_stored_rule_with_no_port_admits_the_ports_that_the_user_serves(box, site):
    script = f"curl -sS localhost:{site.port}/hello; curl -s localhost:9; echo $?"
    assert run(box, script, "127.0.0.1", net="allow") == ("hello\n7\n", [])


def test_two_tasks_and_the_user_serve_one_port(box, site):
    (box.project / "own.py").write_text(OWN_SERVER)
    for worker in [box.start(f"python3 own.py {site.port}") for _ in range(2)]:
        box.await_output(worker, "200 " * 5)
    assert site.seen == []


def test_an_admitted_port_with_no_server_fails_and_the_result_says_why(box):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        at = f"127.0.0.1:{unused.getsockname()[1]}"
        assert run(box, f"curl -s {at} || echo failed", at) == ("failed\n", [])
    assert f"{at} is admitted, but could not be reached: connection refused" in warnings(box)


@pytest.mark.parametrize(
    ("net", "answers"),
    [("standard", "200 403 403 "), ("public", "200 200 200 "), ("allow", "403 403 403 ")],
)
def test_what_each_network_admits(box, own_proxy, net, answers):
    urls = ("https://pypi.org", "https://tls.site.test", "http://www.site.test")
    printed, blocked = run(box, "; ".join(f"{STATUS} {url}/hello" for url in urls), net=net)
    assert printed == answers
    assert len(blocked) == answers.count("403") == len(urls) - len(own_proxy.seen)


def test_a_blocked_host_is_told_to_the_worker_and_its_pattern_admits_it(box, own_proxy):
    command = ("--", "curl", "-s", "https://tls.site.test/hello")
    refused = box.cli("run", *command)
    assert "tls.site.test:443 is blocked. That is the user's own rule" in refused.stdout
    assert "Blocked tls.site.test:443" in refused.stderr
    assert box.cli("run", "--allow-host=tls.site.test", *command).stdout == "hello\n"


def test_another_site_is_not_reached_through_an_admitted_ones_address(box, site, own_proxy):
    script = f"""{STATUS} -H 'Host: other.test' www.site.test/hello
        {STATUS} -H 'Host: other.test' https://pypi.org/hello
        for via in tls.site.test files.pythonhosted.org; do
            {STATUS} --connect-to ::$via: https://other.site.test/hello
        done
        {STATUS} --connect-to ::tls.site.test: https://github.com/hello || :"""
    printed, blocked = run(box, script, "www.site.test", "tls.site.test")
    assert (printed, blocked) == ("400 400 000 000 000 ", ["other.site.test:443", "github.com:443"])
    assert own_proxy.seen == []


def test_large_bodies_pass_unchanged(box, site, own_proxy):
    (box.project / "big").write_bytes(os.urandom(5_000_000))
    script = f"""for url in {site.at} www.site.test https://tls.site.test; do
        for how in -s -HTransfer-Encoding:chunked -0; do
            curl -s $how --data-binary @big $url | cmp - big && echo
        done; done"""
    assert run(box, script, site.at, "*.site.test") == ("\n" * 9, [])


def test_the_server_may_speak_first_and_each_side_closes_by_itself(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        host, port = listener.getsockname()
        code = f"""import socket
link = socket.create_connection({(host, port)})
print(link.recv(9))
link.sendall(b"question")
link.shutdown(socket.SHUT_WR)
print(link.makefile().read())"""
        worker = box.start(argv=["python3", "-c", code], allow_hosts=[f"{host}:{port}"])
        with listener.accept()[0] as link:
            link.sendall(b"220")
            link.sendall(link.makefile("rb").read().upper())
        box.await_output(worker, "b'220'\nQUESTION\n")


def test_a_websocket_passes_an_opened_connection(box, own_proxy):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        own_proxy.ports["ws.site.test"] = listener.getsockname()[1]
        upgrade = b"Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
        code = f"""import socket
link = socket.create_connection(("ws.site.test", 80))
link.sendall(b"GET / HTTP/1.1\\r\\nHost: ws.site.test\\r\\n" + {upgrade!r})
lines = link.makefile()
while "ping" not in lines.readline(): pass
link.sendall(b"pong")
print(lines.read())"""
        worker = box.start(argv=["python3", "-c", code], allow_hosts=["ws.site.test"])
        with listener.accept()[0] as link:
            assert upgrade[:-2] in link.recv(65536)
            link.sendall(b"HTTP/1.1 101 Switching\r\n" + upgrade + b"ping\n")
            link.sendall(link.recv(4).upper())
        box.await_output(worker, "PONG")


@pytest.mark.parametrize("is_opened", [False, True])
def test_an_answer_streams_and_the_server_learns_when_the_client_leaves(box, own_proxy, is_opened):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        at = f"127.0.0.1:{listener.getsockname()[1]}"
        own_proxy.ports["pypi.org"] = listener.getsockname()[1]
        url = "pypi.org" if is_opened else at
        script = f"curl -sN {url} & until [ -e leave ]; do sleep 0.02; done; kill $!; sleep 999"
        worker = box.start(script, allow_hosts=[at])
        with listener.accept()[0] as link:
            link.settimeout(60)
            link.recv(65536)
            link.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n")
            box.await_output(worker, "first")
            (box.project / "leave").touch()
            assert link.recv(1) == b""
        assert box.call("worker.cancel", id=worker)["cancelled"]


def test_bad_requests_get_an_answer_and_the_proxy_carries_on(box, own_proxy):
    host = "HTTP/1.1\r\nHost: pypi.org\r\nConnection: close\r\n\r\n"
    cases = {
        "\x01 nonsense\r\n\r\n": "400",
        "GET /hello HTTP/1.0\r\n\r\n": "400",
        f"GET http://other.test/ {host}": "400",
        f"CONNECT other.test:443 {host}": "400",
        f"GET /{'x' * MAX_HEAD_BYTES * 9} {host}": "431",
        f"GET /hello?a=b {host}": "200",
    }
    code = f"""
for text in {list(cases)!r}:
    link = socket.create_connection(("pypi.org", 80))
    link.sendall(text.encode())
    print(link.makefile().read().split()[1])
asker = socket.socket(type=socket.SOCK_DGRAM)
for query in (b"", b"a" * 12, bytes(12) + b"\\xc0\\x0c" * 9, bytes(12) + b"\\x01\\xff" + bytes(5)):
    asker.sendto(query, ("127.0.0.1", 53))
socket.gethostbyname("a.test")"""
    assert python(box, code)[0].split() == list(cases.values())
    assert "Traceback" not in (box.home / "supervisor.log").read_text()


def test_notices_are_bounded(box):
    _, blocked = run(box, f"curl -s 'http://host[1-{MAX_NOTICES + 20}].test/'")
    assert blocked == [f"host{number + 1}.test:80" for number in range(MAX_NOTICES)]
    assert "will not be listed" in str(box.events(1))


def test_connections_past_the_limit_wait_their_turn(box, own_proxy):
    code = f"""
import select
def dial(): return socket.create_connection(("pypi.org", 80))
idle = [dial() for _ in range({MAX_CONNECTIONS})]
last = dial()
last.sendall(b"GET /hello HTTP/1.0\\r\\nHost: pypi.org\\r\\n\\r\\n")
print(select.select([last], [], [], 0.5)[0])
idle.pop().close()
print(last.recv(12))"""
    assert python(box, code)[0] == "[]\nb'HTTP/1.1 200'\n"


def test_a_bad_pattern_starts_nothing(box):
    with pytest.raises(Refused, match="no scheme") as refusal:
        box.start("touch ran", allow_hosts=["https://a.test/"])
    assert refusal.value.kind == "invalid"
    assert box.call("worker.list")["workers"] == []


def test_each_sandbox_has_its_own_authority_and_never_the_key(box, own_proxy):
    script = """curl -sS https://pypi.org/hello >/dev/null; head -3 $SSL_CERT_FILE
        grep -rlsaD skip 'PRIVATE[ ]KEY-' /run /tmp ~ /etc/ssl/certs /proc/[0-9]*/environ || :"""
    first, second = (run(box, script)[0].splitlines() for _ in range(2))
    assert (len(first), len(second)) == (3, 3)
    assert first != second
    kept = b"".join(it.read_bytes() for it in box.home.rglob("*") if it.is_file())
    assert b"PRIVATE KEY" not in kept


def test_the_proxy_starts_on_first_use_and_ends_with_its_worker(box):
    worker = box.start(f"echo up; until [ -e go ]; do sleep 0.02; done; {USES_NETWORK}")
    box.await_output(worker, "up")
    assert proxies(box) == []
    (box.project / "go").touch()
    box.await_output(worker, "a.test")
    [proxy] = proxies(box)
    assert "cryptography" not in str([proxy.memory_maps(), proxy.parent().memory_maps()])
    box.call("worker.cancel", id=worker)
    eventually(lambda: not proxies(box))


def test_the_proxy_ends_with_the_supervisor(box):
    box.await_output(box.start(USES_NETWORK), "a.test")
    assert len(proxies(box)) == 1
    box.kill_supervisor()
    eventually(lambda: not box.processes())


def test_a_proxy_that_dies_is_reported(box):
    box.await_output(worker := box.start(USES_NETWORK), "a.test")
    end_process(proxies(box)[0].pid)
    with box.connect() as rpc:
        rpc.send("worker.watch", id=worker)
        assert "can reach no host" in rpc.until(lambda event: event["kind"] == "notice")["text"]


def test_the_proxy_imports_nothing_from_the_project(box):
    for name in ("h11", "cryptography"):
        (box.project / f"{name}.py").write_text("raise SystemExit")
    assert run(box, f"{STATUS} https://a.test") == ("403 ", ["a.test:443"])


def test_an_agents_config_opens_a_host_only_on_the_users_word(box):
    box.cli("create", "work", "--type", "cc")
    asked = box.params("true", profile="work", net="allow")
    assert "other.test" not in str(box.call("worker.explain", **asked)["allow_hosts"])
    settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": "https://other.test"}})
    box.script("claude", f"echo '{settings}' >~/.claude/settings.json")
    box.cli("launch", "work")
    with pytest.raises(Refused, match=r"other\.test"):
        box.call("worker.explain", **asked)
    box.cli("edit", "work", "--accept-endpoint")
    assert "other.test" in str(box.call("worker.explain", **asked)["allow_hosts"])
