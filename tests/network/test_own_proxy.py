"""The user's own proxy and authorities keep working, and the password stays outside."""

import base64
import socket
import socketserver
import subprocess
import threading

import pytest

from agent_box.core.settings.client_env import CA_NAMES
from tests.support.network import STATUS, run, warnings
from tests.support.web import OwnProxy, serving

LOGIN = "Basic " + base64.b64encode(b"me:hunter@2").decode()
NO_PASSWORD = (
    "env | grep -ic '_prox[y]'; grep -rlsaD skip 'hunte[r]' ~ /run /proc/[0-9]*/environ || :"
)


class Socks(socketserver.StreamRequestHandler):
    """SOCKS5 with a password, which takes the names in `server.ports` to loopback."""

    rbufsize = 0

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def handle(self):
        self.rfile.read(1), self.counted(), self.wfile.write(b"\5\2")
        self.rfile.read(1)
        is_known = (self.counted(), self.counted()) == (b"me", b"hunter@2")
        self.wfile.write(bytes([1, not is_known]))
        if not is_known:
            return
        _, name, _ = self.rfile.read(4), self.counted().decode(), self.rfile.read(2)
        with socket.create_connection(("127.0.0.1", self.server.ports[name])) as far:
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            threading.Thread(target=copy, args=(far, self.connection), daemon=True).start()
            copy(self.connection, far)


def copy(source, sink):
    try:
        while data := source.recv(65536):
            sink.sendall(data)
    except OSError:
        return


def test_the_users_proxy_is_used_and_its_password_stays_outside(box, own_proxy):
    script = f"""curl -sS www.site.test/hello https://tls.site.test/hello; {STATUS} other.test
        {STATUS} https://denied.site.test; {NO_PASSWORD}"""
    assert run(box, script, "*.site.test") == ("hello\nhello\n403 000 0\n", ["other.test:80"])
    assert "denied.site.test:443 is admitted, but" in warnings(box)
    assert "your own proxy refused it with status 407" in warnings(box)
    assert [(line, headers["Proxy-Authorization"]) for line, headers in own_proxy.seen] == [
        ("GET http://www.site.test/hello HTTP/1.1", LOGIN),
        ("CONNECT tls.site.test:443 HTTP/1.1", LOGIN),
        ("CONNECT denied.site.test:443 HTTP/1.1", LOGIN),
    ]
    assert subprocess.run(["grep", "-rqD", "skip", "hunter", box.home]).returncode == 1


def test_the_users_proxy_may_speak_tls(box, own_proxy, tls):
    with serving(OwnProxy, ports=own_proxy.ports, tls=tls) as secure:
        box.env["HTTPS_PROXY"] = f"https://{secure.at}"
        script = "curl -sS https://tls.site.test/hello https://pypi.org/hello"
        assert run(box, script, "*.site.test")[0] == "hello\n" * 2


def test_the_users_proxy_may_speak_socks(box, own_proxy):
    del box.env["http_proxy"], box.env["HTTPS_PROXY"]
    script = "curl -s www.site.test/hello https://tls.site.test/hello || :"
    with serving(Socks, ports=own_proxy.ports) as socks:
        box.env["all_proxy"] = f"socks5h://me:hunter%402@{socks.at}"
        assert run(box, script, "*.site.test")[0] == "hello\n" * 2
        box.env["all_proxy"] = f"socks5://me:wrong@{socks.at}"
        assert run(box, script, "*.site.test")[0] == ""
    assert "your own proxy refused the login" in warnings(box)


def test_a_proxy_that_cannot_be_used_fails_only_what_needs_it(box, site):
    box.env["all_proxy"] = "socks4://me:hunter2@proxy.test"
    assert run(box, f"curl -sS {site.at}/hello", site.at) == ("hello\n", [])
    assert warnings(box) == ""
    assert run(box, f"{STATUS} https://pypi.org")[0] == "502 "
    assert "all_proxy" in warnings(box)
    assert "--net host" in warnings(box)


def test_loopback_and_no_proxy_go_around_the_users_proxy(box, site, own_proxy):
    box.env["no_proxy"] = ".site.test"
    script = f"{STATUS} {site.at}/hello; {STATUS} www.site.test/hello || :"
    assert run(box, script, site.at, "www.site.test")[0] == "200 000 "
    assert "www.site.test:80 is admitted, but could not be reached" in warnings(box)
    assert own_proxy.seen == []


def test_a_hosts_bad_certificate_is_refused(box, own_proxy):
    for name in CA_NAMES:
        box.env.pop(name, None)
    assert "its certificate is not trusted" in run(box, "curl -s https://pypi.org/hello")[0]
    assert "its certificate is not trusted" in warnings(box)
    assert own_proxy.secure.seen == []


@pytest.mark.parametrize(
    ("name", "text", "script"),
    [
        (".npmrc", "proxy={proxy}\ncafile={ca}\nupdate-notifier=false", "npm view a name"),
        (
            ".gitconfig",
            "[http]\nproxy={proxy}\nsslCAInfo={ca}",
            "git ls-remote https://github.com/b",
        ),
        (".pip/pip.conf", "[global]\nproxy={proxy}\ncert={ca}", "python3 -m pip index versions a"),
    ],
)
def test_a_proxy_and_an_authority_in_a_tools_settings(box, site, own_proxy, name, text, script):
    settings = text.format(proxy=box.env["http_proxy"], ca=box.env["SSL_CERT_FILE"])
    for variable in (*CA_NAMES, "http_proxy", "HTTPS_PROXY"):
        box.env.pop(variable, None)
    for path, content in {
        box.user_home / name: settings,
        site.folder / "a": '{"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {}}}',
        site.folder / "b/info/refs": "",
        site.folder / "simple/a/a-1.tar.gz": "",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    assert run(box, f"{script} >&2 || exit; {NO_PASSWORD}") == ("0\n", [])
    assert {headers["Proxy-Authorization"] for _, headers in own_proxy.seen} == {LOGIN}
