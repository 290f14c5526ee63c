import os
import shutil
import socket
import subprocess
from types import SimpleNamespace

import pytest

from agent_box.core.settings.client_env import CA_NAMES
from agent_box.core.settings.host_presets import DOWNLOAD_HOSTS, HOSTS_THAT_TAKE_UPLOADS
from tests.support.box import AGENT_BOX, eventually
from tests.support.network import server_context
from tests.support.web import OwnProxy, Site, serving

PUBLIC_HOSTS = (*DOWNLOAD_HOSTS, *HOSTS_THAT_TAKE_UPLOADS)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/hello").write_text("hello\n")
    with serving(Site, folder=tmp_path / "site") as server:
        yield server


@pytest.fixture
def tls(box, tmp_path):
    """A server's context, whose authority the box's user trusts."""
    context = server_context(tmp_path / "tls", ["*.site.test", *PUBLIC_HOSTS])
    certificate = shutil.copy(tmp_path / "tls/ca.pem", box.user_home)
    box.env |= {name: certificate for name in CA_NAMES if name != "SSL_CERT_DIR"}
    return context


@pytest.fixture
def own_proxy(box, site, tls):
    """The user's proxy. Behind it, www.site.test speaks HTTP and tls.site.test HTTPS.

    The public registries' names speak both. `secure` is the server for HTTPS.
    """
    with serving(Site, folder=site.folder, tls=tls) as secure:
        ports = {"www.site.test": site.port, "tls.site.test": secure.port}
        for name in PUBLIC_HOSTS:
            ports |= {name: site.port, f"{name}:443": secure.port}
        with serving(OwnProxy, ports=ports, secure=secure) as server:
            box.env["http_proxy"] = box.env["HTTPS_PROXY"] = f"http://me:hunter%402@{server.at}"
            yield server


@pytest.fixture
def world(box):
    """A network with no proxy, made of two addresses in the tests' own namespace. It needs root.

    For the box's supervisor, `public.site.test` has a public address and `lan.site.test` a private
    one. It asks the socket `dns` for any other name, and gets no answer.
    """
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this with scripts/offline"
    tail = "{}.{}".format(*divmod(os.getpid() % 60000 + 256, 256))
    public, lan = f"11.22.{tail}", f"10.22.{tail}"
    (box.root / "hosts").write_text(
        f"127.0.0.1 localhost\n{public} public.site.test\n{lan} lan.site.test\n"
    )
    (box.root / "resolv.conf").write_text(f"nameserver {lan}\noptions timeout:1 attempts:1\n")
    mounts = "; ".join(f"mount --bind {box.root}/{it} /etc/{it}" for it in ("hosts", "resolv.conf"))

    def routes(verb):
        for address in (public, lan):
            subprocess.run(["ip", "route", verb, "local", address, "dev", "lo"], check=True)

    routes("replace")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as dns:
        dns.bind((lan, 53))
        dns.setblocking(False)
        command = ("--mount", "sh", "-ec", f"{mounts}; exec {AGENT_BOX} serve")
        box.spawn(*command, program="unshare", stdout=subprocess.DEVNULL, stderr=None)
        eventually((box.home / "supervisor.sock").exists)
        yield SimpleNamespace(public=public, lan=lan, dns=dns)
    routes("delete")
