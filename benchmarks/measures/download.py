"""A download through the default network, beside the same one on the host."""

from functools import partial

from tests.support.box import AGENT_BOX
from tests.support.network import server_context
from tests.support.web import Site, serving

from ..sampling import medians
from ..table import compare
from ..user import new_user

BYTES = 300_000_000
# The first, small request starts the proxy, which a real download also pays for only once.
FETCH = "curl -fsS -o /dev/null {0}/small && curl -fsS -o /dev/null -w %{{speed_download}} {0}/big"


def measure():
    with new_user() as user:
        tls = server_context(user.user_home / "tls", ["localhost"])
        user.env["SSL_CERT_FILE"] = user.env["CURL_CA_BUNDLE"] = f"{user.user_home}/tls/ca.pem"
        (user.root / "small").touch()
        (user.root / "big").write_bytes(bytes(BYTES))

        def rate(url, *prefix):
            return float(user.execute(*prefix, "sh", "-c", FETCH.format(url))) / 1e6

        with serving(Site, folder=user.root, tls=tls) as site:
            url, run = f"https://{site.at}", (AGENT_BOX, "run")
            # A registry that the user's settings name is only read, so its TLS is opened.
            samplers = {
                "host": partial(rate, url),
                "passed": partial(rate, url, *run, "--allow-host", site.at, "--"),
                "opened": partial(rate, url, "env", f"GOPROXY={url}", *run, "--"),
            }
            rates = medians(samplers, 5)
    beside = ("on the host", rates["host"])
    title = f"{BYTES // 10**6} MB over HTTPS"
    yield compare(title, rates["passed"], *beside, unit="MB/s", at_least=0.5)
    yield compare("Where TLS is opened", rates["opened"], *beside, unit="MB/s", at_least=0.25)
