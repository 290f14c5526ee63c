"""The rules alone. Nothing here opens a connection."""

from ipaddress import ip_address

import pytest

from agent_box.core.proxy.upstream import Upstreams
from agent_box.core.settings.allowed_hosts import AllowList, Target, check_hosts, parse_authority
from agent_box_protocol.errors import BoxError


def target(text):
    return Target(*parse_authority(text))


@pytest.mark.parametrize(
    ("pattern", "asked", "admitted"),
    [
        ("example.com", "example.com:443", True),
        (" Example.COM. ", "EXAMPLE.com.:8080", True),
        ("example.com", "www.example.com:443", False),
        ("example.com", "badexample.com:443", False),
        ("example.com", "example.com.evil.test:443", False),
        ("*.example.com", "a.b.example.com:443", True),
        ("*.example.com", "example.com:443", False),
        ("*.example.com", "badexample.com:443", False),
        ("*.example.com:443", "a.example.com:80", False),
        ("example.com:443", "example.com:443", True),
        ("bücher.example", "xn--bcher-kva.example:443", True),
        ("10.0.0.5", "[::ffff:10.0.0.5]:80", True),
        ("10.0.0.5:81", "10.0.0.5:80", False),
        ("fd00::1", "[fd00:0::1]:80", True),
        ("[fd00::1]:80", "[fd00::2]:80", False),
    ],
)
def test_matching(pattern, asked, admitted):
    assert AllowList([pattern]).lists(target(asked)) is admitted


@pytest.mark.parametrize(
    "pattern",
    [
        *("", "*", "*.", "*example.com", "a.*.com", "*.10.0.0.1", ".example.com", "a..b", "a b"),
        *("https://example.com", "example.com/path", "me@example.com", "a.com,b.com", "a\nb"),
        *("example.com:", "example.com:0", "example.com:65536", "example.com:http", "[::1"),
        *("127.1", "0x7f000001", "2130706433", "010.0.0.1", "10.0.0.0/8", "fe80::1%eth0"),
        *("x" * 64 + ".com", "x." * 130 + "com", "\udcff"),
    ],
)
def test_a_bad_pattern_is_refused_with_a_way_out(pattern):
    with pytest.raises(BoxError, match=r"cannot be an allowed host\. (Give|To admit)") as refusal:
        check_hosts(["example.com", pattern])
    assert refusal.value.kind == "invalid"


@pytest.mark.parametrize(
    "text",
    [
        *("127.0.0.1", "127.8.8.8", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1"),
        *("169.254.1.1", "100.64.0.1", "224.0.0.1", "255.255.255.255"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_a_name_may_resolve_to_a_local_address_only_if_that_is_listed(text):
    address = ip_address(text)
    assert AllowList(["example.com"]).usable([address], 443) == []
    assert AllowList([str(Target(address, 80))]).usable([address], 443) == []
    assert AllowList([text]).usable([address], 443) == [address]


def test_only_the_public_addresses_of_a_name_are_used():
    public = [ip_address(text) for text in ("93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822")]
    local = [ip_address(text) for text in ("::ffff:127.0.0.1", "::ffff:169.254.1.1", "10.0.0.1")]
    assert AllowList([]).usable([*local, *public], 443) == public


@pytest.mark.parametrize(
    ("no_proxy", "asked", "direct"),
    [
        ("corp.test", "git.corp.test:443", True),
        ("x, .corp.test", "corp.test:443", True),
        ("*.corp.test", "git.corp.test:443", True),
        ("corp.test", "notcorp.test:443", False),
        ("corp.test:80", "corp.test:443", False),
        ("10.0.0.0/8", "10.1.1.1:443", True),
        ("10.0.0.0/8,<local>,a/b", "corp.test:443", False),
        ("*", "corp.test:443", True),
    ],
)
def test_no_proxy(no_proxy, asked, direct):
    upstreams = Upstreams({"HTTPS_PROXY": "proxy.test:3128", "NO_PROXY": no_proxy})
    assert (upstreams.choose(target(asked), secure=True) is None) is direct


def test_which_variable_names_the_upstream_proxy():
    env = {"https_proxy": "https://a", "HTTPS_PROXY": "b", "http_proxy": "", "ALL_PROXY": "c:1"}
    secure, plain = (Upstreams(env).choose(target("x:1"), secure=s) for s in (True, False))
    assert (secure.host, secure.port, secure.tls) == ("a", 443, True)
    assert (plain.host, plain.port, plain.tls) == ("c", 1, False)


@pytest.mark.parametrize("url", ["socks4://me:hunter2@proxy:1080", "http://me:hunter2@proxy:port"])
def test_an_unusable_upstream_proxy_is_refused_without_quoting_it(url):
    with pytest.raises(BoxError, match="all_proxy") as refusal:
        Upstreams({"all_proxy": url}).check()
    assert "hunter2" not in refusal.value.message
