"""Real workers under --net allow, against servers that the tests set up on loopback."""

import base64
import json
import os
import socket
import subprocess

import pytest
from agent_box.core.proxy.routes import MAX_NOTICES

from agent_box.core.agents.hosts import PROVIDERS
from agent_box.core.proxy import PROXY_ADDRESS
from agent_box.core.proxy.__main__ import MAX_CONNECTIONS
from agent_box.core.proxy.exchange import MAX_HEAD_BYTES
from tests.support.box import end_process, eventually
from tests.support.rpc import Refused, output
from tests.support.web import OwnProxy, serving

STATUS = "curl -s -o /dev/null -w '%{http_code} '"


def run(box, script, *hosts):
    """What the worker printed, and its notices of blocked hosts."""
    worker = box.finish(script, net="allow", allow_hosts=list(hosts))
    events = box.events(worker["id"])
    assert worker["state"] == "done", (worker, output(events, "stderr"))
    return output(events).decode(), [e["text"] for e in events if e.get("code") == "blocked_host"]


def python(box, code, *hosts):
    start = f"import socket\ndef dial(): return socket.create_connection({PROXY_ADDRESS})\n"
    (box.project / "client.py").write_text(start + code)
    return run(box, "python3 client.py", *hosts)


def exchange(box, requests, *hosts):
    """The whole answer to each of these strings, sent to the proxy as they are."""
    code = f"""
import json
def ask(text):
    link = dial()
    link.sendall(text.encode())
    return link.makefile(newline="").read()
print(json.dumps([ask(text) for text in {requests!r}]))"""
    return json.loads(python(box, code, *hosts)[0])


def proxies(box):
    return [found for found, argv in box.commands().items() if "agent_box.core.proxy" in argv]


def test_a_listed_address_is_reached_by_request_by_tunnel_and_directly(box, site):
    script = f"for how in '' -p '--noproxy 127.0.0.1'; do curl -sS $how {site.at}/hello; done"
    assert run(box, script, site.at) == ("hello\n" * 3, [])
    assert run(box, f"curl -sS localhost:{site.port}/hello", "127.0.0.1") == ("hello\n", [])


def test_no_hosts_admits_nothing_and_there_is_no_way_around(box, site):
    url = f"{site.at}/hello"
    script = f"{STATUS} {url}; curl -sp {url}; curl -s --noproxy '*' {url}; echo $?"
    notice = f"Blocked {site.at}. To admit it, add --allow-host {site.at}"
    assert run(box, script) == ("403 7\n", [notice])
    assert site.seen == []
    assert box.stdout(f"curl -s {url}") == "hello\n"


def test_the_notice_reaches_the_user_and_its_flag_works(box, site):
    command = ("--", "curl", "-sf", f"{site.at}/hello")
    refused = box.cli("run", "--net", "allow", *command, code=22)
    flag = refused.stderr[refused.stderr.index("--allow-host") :].split()[:2]
    assert box.cli("run", *flag, *command).stdout == "hello\n"


def test_loopback_is_not_admitted_by_name_by_another_port_or_in_disguise(box, site):
    hosts = ("localhost", "[::ffff:127.0.0.1]", "0.0.0.0", "127.1", "2130706433")
    asked = [f"CONNECT {host}:{site.port} HTTP/1.0\r\n\r\n" for host in hosts]
    answers = exchange(box, asked, "localhost", f"127.0.0.1:{site.port + 1}")
    assert [answer.split()[1] for answer in answers] == ["403", "403", "403", "400", "400"]
    assert site.seen == []


def test_a_workers_own_server_needs_no_permission(box):
    code = """
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
answer = urllib.request.urlopen(f"http://localhost:{server.server_port}/client.py")
print(answer.status, answer.headers["Connection"])"""
    assert python(box, code) == ("200 close\n", [])


def test_a_connection_cannot_switch_hosts(box, site):
    first = f"GET http://{site.at}/hello HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: x\r\n"
    second = "GET http://other.test/hello HTTP/1.1\r\nHost: other.test\r\n"
    [answer] = exchange(box, [f"{first}\r\n{second}\r\n"], site.at)
    assert answer.count("HTTP/1.1 ") == 1
    assert answer.endswith("hello\n")
    [(line, headers)] = site.seen
    assert (line, headers["Host"]) == ("GET /hello HTTP/1.1", site.at)
    assert "Proxy-Authorization" not in headers


def test_large_bodies_pass_unchanged(box, site):
    (box.project / "big").write_bytes(os.urandom(5_000_000))
    ways = "-s -p '-HTransfer-Encoding:chunked' -0"
    script = (
        f"for how in {ways}; do curl -s $how --data-binary @big {site.at} | cmp - big && echo; done"
    )
    assert run(box, script, site.at) == ("\n" * 4, [])


def test_an_answer_streams_and_the_server_learns_when_the_client_leaves(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        at = f"127.0.0.1:{listener.getsockname()[1]}"
        script = f"curl -sN {at} & until [ -e leave ]; do sleep 0.02; done; kill $!; sleep 999"
        worker = box.start(script, net="allow", allow_hosts=[at])
        with listener.accept()[0] as link:
            link.settimeout(60)
            link.recv(65536)
            link.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n")
            box.await_output(worker, "first")
            (box.project / "leave").touch()
            assert link.recv(1) == b""
        assert box.call("worker.cancel", id=worker)["cancelled"]


def test_bad_requests_get_an_answer_and_the_proxy_carries_on(box, site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        cases = {
            "\x16\x03\x01 nonsense\r\n\r\n": "400",
            "GET /hello HTTP/1.0\r\n\r\n": "400",
            "GET http://[/ HTTP/1.0\r\n\r\n": "400",
            "GET ftp://a.test/ HTTP/1.0\r\n\r\n": "400",
            "CONNECT a.test HTTP/1.0\r\n\r\n": "400",
            "CONNECT a$(id).test:443 HTTP/1.0\r\n\r\n": "400",
            "HEAD http://a.test/ HTTP/1.0\r\n\r\n": "403",
            f"GET http://a.test/{'x' * MAX_HEAD_BYTES * 3} HTTP/1.0\r\n\r\n": "431",
            f"GET http://127.0.0.1:{unused.getsockname()[1]}/ HTTP/1.0\r\n\r\n": "502",
            f"GET http://{site.at}/hello?a=b HTTP/1.0\r\n\r\n": "200",
        }
        answers = exchange(box, list(cases), "127.0.0.1")
    assert [answer.split()[1] for answer in answers] == list(cases.values())
    assert "Traceback" not in (box.home / "supervisor.log").read_text()


def test_notices_are_bounded(box):
    _, notices = run(box, f"curl -s 'http://host[1-{MAX_NOTICES + 20}].test/'")
    assert notices[0] == "Blocked host1.test:80. To admit it, add --allow-host host1.test"
    assert len(notices) == MAX_NOTICES + 1
    assert "will not be listed" in notices[-1]


def test_connections_past_the_limit_wait_their_turn(box, site):
    code = f"""
import select
idle = [dial() for _ in range({MAX_CONNECTIONS})]
last = dial()
last.sendall(b"GET http://{site.at}/hello HTTP/1.0\\r\\n\\r\\n")
print(select.select([last], [], [], 0.5)[0])
idle.pop().close()
print(last.recv(12))"""
    assert python(box, code, site.at)[0] == "[]\nb'HTTP/1.1 200'\n"


def test_the_users_proxy_is_used_and_its_password_stays_outside(box, own_proxy):
    script = f"""curl -sS www.site.test/hello https://tls.site.test/hello; {STATUS} other.test
        curl -sS https://denied.site.test 2>&1 | grep -c 502; env | grep -c 'hunte[r]' || :"""
    printed, notices = run(box, script, "*.site.test")
    assert printed == "hello\nhello\n403 1\n0\n"
    assert notices == ["Blocked other.test:80. To admit it, add --allow-host other.test"]
    login = "Basic " + base64.b64encode(b"me:hunter@2").decode()
    assert [(line, headers["Proxy-Authorization"]) for line, headers in own_proxy.seen] == [
        ("GET http://www.site.test/hello HTTP/1.1", login),
        ("CONNECT tls.site.test:443 HTTP/1.1", login),
        ("CONNECT denied.site.test:443 HTTP/1.1", login),
    ]
    assert subprocess.run(["grep", "-rqD", "skip", "hunter", box.home]).returncode == 1


def test_the_users_proxy_may_speak_tls(box, own_proxy, tls):
    with serving(OwnProxy, ports=own_proxy.ports, tls=tls) as secure:
        box.env["HTTPS_PROXY"] = f"https://{secure.at}"
        assert run(box, "curl -sS https://tls.site.test/hello", "*.site.test")[0] == "hello\n"


def test_loopback_and_no_proxy_go_around_the_users_proxy(box, site, own_proxy):
    box.env["no_proxy"] = ".site.test"
    script = f"{STATUS} {site.at}/hello; {STATUS} www.site.test/hello"
    assert run(box, script, site.at, "www.site.test")[0] == "200 502 "
    assert own_proxy.seen == []


@pytest.mark.parametrize(
    ("hosts", "env", "reason"),
    [(["https://a.test/"], {}, "no scheme"), ([], {"all_proxy": "socks5://a.test"}, "all_proxy")],
)
def test_bad_settings_start_nothing(box, hosts, env, reason):
    with pytest.raises(Refused, match=reason) as refusal:
        box.start("touch ran", net="allow", allow_hosts=hosts, env=env)
    assert refusal.value.kind == "invalid"
    assert not (box.project / "ran").exists()
    assert box.call("worker.list")["workers"] == []


def test_the_proxy_ends_with_its_worker(box):
    worker = box.start("sleep 999", net="allow")
    assert len(proxies(box)) == 1
    box.call("worker.cancel", id=worker)
    eventually(lambda: not proxies(box))


def test_the_proxy_ends_with_the_supervisor(box):
    box.start("sleep 999", net="allow")
    assert len(proxies(box)) == 1
    box.kill_supervisor()
    eventually(lambda: not box.processes())


def test_a_proxy_that_dies_is_reported(box):
    worker = box.start("sleep 999", net="allow")
    end_process(proxies(box)[0].pid)
    with box.connect() as rpc:
        rpc.send("worker.watch", id=worker)
        assert "can reach no host" in rpc.until(lambda event: event["kind"] == "notice")["text"]


def test_the_proxy_imports_nothing_from_the_project(box):
    (box.project / "h11.py").write_text("raise SystemExit")
    assert run(box, "echo up") == ("up\n", [])


def test_an_agents_config_opens_a_host_on_the_users_word_and_never_an_address(box):
    box.cli("create", "work", "--type", "cc")

    def admitted_after_writing(url):
        settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": url}})
        box.stdout(f"echo '{settings}' >~/.claude/settings.json", profile="work")
        box.cli("edit", "work", "--accept-endpoint")
        asked = box.params("true", profile="work", net="allow")
        return box.call("worker.explain", **asked)["allow_hosts"]

    assert admitted_after_writing("https://other.test") == ["other.test"]
    for url in ("http://127.0.0.1:8080", "http://localhost:8080"):
        assert admitted_after_writing(url) == PROVIDERS["anthropic"]
