"""The proxy's list changes while a sandbox runs, with nftables and without."""

import errno
import subprocess
from contextlib import asynccontextmanager
from types import SimpleNamespace

import anyio
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream

from agent_box.core.proxy import routing
from agent_box.core.proxy.authority import Authority
from agent_box_supervisor.process.proxy import run_proxy
from tests.support.network import STATUS

pytestmark = pytest.mark.anyio

BWRAP = "bwrap --unshare-user --unshare-net --die-with-parent --dev-bind / / --chdir /"
HOLD = "exec 3<>/dev/tcp/{}; printf 'SSH-2.0-' >&3"


@pytest.fixture(params=["nftables", "none"])
def redirects(request, monkeypatch):
    def refuse(_port):
        raise OSError(errno.EOPNOTSUPP, "no nftables")

    if request.param == "none":
        monkeypatch.setattr(routing, "redirect_to", refuse)


@asynccontextmanager
async def shell(box, hosts):
    """A shell on a private network, as a function that runs one line, and its proxy."""
    (resolver := box.root / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    argv = [*BWRAP.split(), "--ro-bind", resolver, await anyio.Path("/etc/resolv.conf").resolve()]
    needs = {"net": "standard", "quiet_hosts": [], "registries": [], "gateway": None}
    needs["renewal"] = None
    spec = SimpleNamespace(**needs, allow_hosts=hosts, env=box.env)
    options = {"env": {"PATH": box.env["PATH"]}, "stderr": subprocess.DEVNULL}
    async with await anyio.open_process([*argv, "bash"], **options) as process:
        answers = BufferedByteReceiveStream(process.stdout)

        async def ask(line):
            await process.stdin.send(f"{line}; echo\n".encode())
            with anyio.fail_after(60):
                return (await answers.receive_until(b"\n", 4096)).decode()

        pid = int(await ask("printf $$"))
        try:
            async with run_proxy(pid, spec, Authority("", ""), lambda _: None) as proxy:
                yield ask, proxy
        finally:
            await process.stdin.aclose()


async def test_hosts_are_admitted_and_removed_at_once(box, site, own_proxy, redirects):
    hosts = [site.at, "www.site.test", "www.site.test:8080"]
    urls = (site.at, "www.site.test", "www.site.test:8080", "localhost:80")
    probe = "; ".join(f"{STATUS} {url}/hello" for url in urls)
    async with shell(box, []) as (ask, proxy):
        assert (await ask(probe))[:8] == "000 403 "
        await proxy.admit(hosts)
        assert await ask(probe) == "200 200 200 000 "
        await ask(HOLD.format(f"127.0.0.1/{site.port}"))
        await proxy.admit([])
        assert await ask("cat <&3; printf ended") == "ended"
        assert (await ask(probe))[:8] == "000 403 "


async def test_a_tunnel_ends_when_its_host_is_only_to_be_read_again(box, own_proxy):
    async with shell(box, ["github.com"]) as (ask, proxy):
        await ask(HOLD.format("github.com/80"))
        assert await ask(f"{STATUS} -d a github.com") == "200 "
        await proxy.admit([])
        assert await ask("cat <&3; printf ended") == "ended"
        assert await ask(f"{STATUS} -d a github.com") == "403 "
