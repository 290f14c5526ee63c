"""What is resolved, and where the answer leads. The resolver is a stand-in; the site is real."""

import json
import socket

import pytest
from agent_box.core.proxy.routes import Refusal, Router

from agent_box.core.proxy.upstream import Upstreams
from agent_box.core.settings.allowed_hosts import AllowList, Target
from agent_box.text.messages import for_model, for_window
from agent_box_protocol.messages import message_at

pytestmark = pytest.mark.anyio


@pytest.fixture
def queries(monkeypatch):
    """Every name resolves to 127.0.0.1."""
    asked = []

    def resolve(name, *_):
        asked.append(name)
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


def router(*hosts, **env):
    return Router(AllowList(hosts), Upstreams(env), inside=None, report=lambda _: None)


async def test_a_name_that_is_not_listed_is_never_resolved(queries, site):
    with pytest.raises(Refusal, match=f"--allow-host secret.b.test:{site.port}"):
        await router("a.test", site.at).open(Target("secret.b.test", site.port))
    assert queries == []


@pytest.mark.parametrize("behind_a_proxy", [False, True])
async def test_a_listed_name_does_not_open_loopback(queries, site, behind_a_proxy):
    env = {"http_proxy": site.at} if behind_a_proxy else {}
    with pytest.raises(Refusal, match=f"also add --allow-host {site.at}"):
        await router("a.test", **env).open(Target("a.test", site.port))


async def test_a_name_is_resolved_once_and_the_checked_address_is_used(queries, site):
    link = await router("a.test", site.at).open(Target("a.test", site.port))
    assert link.writer.get_extra_info("peername") == ("127.0.0.1", site.port)
    assert queries == ["a.test"]
    link.writer.close()
    await link.writer.wait_closed()


async def test_a_blocked_host_is_reported_once_with_its_code(queries, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    reports = []
    closed = Router(AllowList([]), Upstreams({}), inside=None, report=reports.append)
    for _ in range(2):
        with pytest.raises(Refusal):
            await closed.open(Target("b.test", 443))
    (line,) = json.loads(json.dumps(reports))
    notice = message_at(line["blocked"], "text")
    assert notice == "Blocked b.test:443. To admit it, add --allow-host b.test"
    assert for_window(notice) == "已拦截 b.test:443。如要放行，请把 b.test 加入“允许的主机”。"
    assert "ask the user to add b.test" in for_model(notice)
