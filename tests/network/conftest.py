import ssl
import subprocess

import pytest

from agent_box.core.settings.client_env import CA_NAMES
from tests.support.web import OwnProxy, Site, serving


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/hello").write_text("hello\n")
    with serving(Site, folder=tmp_path / "site") as server:
        yield server


@pytest.fixture
def tls(box, tmp_path):
    """A server's context, whose certificate the box's user trusts."""
    certificate, key = box.project / "ca.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "subjectAltName=DNS:*.site.test,IP:127.0.0.1"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), "-addext", names, *files], check=True, capture_output=True)
    box.env |= {name: str(certificate) for name in CA_NAMES if name != "SSL_CERT_DIR"}
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


@pytest.fixture
def own_proxy(box, site, tls):
    """The user's proxy, behind which www.site.test speaks HTTP and tls.site.test HTTPS."""
    with serving(Site, folder=site.folder, tls=tls) as secure:
        ports = {"www.site.test": site.port, "tls.site.test": secure.port}
        with serving(OwnProxy, ports=ports) as server:
            box.env["http_proxy"] = box.env["HTTPS_PROXY"] = f"http://me:hunter%402@{server.at}"
            yield server
