"""`--net allow`: the sandbox has an empty network, whose only way out is a proxy (`__main__`)."""

from __future__ import annotations

from ..settings.client_env import PROXY_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

# On the sandbox's own loopback, and above the ports that the kernel hands out.
PROXY_ADDRESS = ("127.0.0.1", 61080)
# A JVM reads no proxy variable, and Maven from 3.9 reads these properties only when told to.
_JAVA_PROXY = (
    "-Dhttp.proxyHost={0} -Dhttp.proxyPort={1} -Dhttps.proxyHost={0} -Dhttps.proxyPort={1} "
    "-Daether.connector.http.useSystemProperties=true"
).format(*PROXY_ADDRESS)


def check_settings(hosts: Iterable[str], env: Mapping[str, str]) -> None:
    """Raises `BoxError` for hosts, or proxy variables, that the proxy could not start with."""
    from ..settings.allowed_hosts import check_hosts
    from .upstream import Upstreams

    check_hosts(hosts)
    Upstreams(env)


def proxy_env(env: Mapping[str, str]) -> dict[str, str]:
    """The sandbox's variables, with the user's proxy settings replaced by ours."""
    url = "http://{}:{}".format(*PROXY_ADDRESS)
    ours = {"http_proxy": url, "https_proxy": url, "no_proxy": ""}
    return {
        **{name: value for name, value in env.items() if name.lower() not in PROXY_NAMES},
        **ours,
        **{name.upper(): value for name, value in ours.items()},
        "NODE_USE_ENV_PROXY": "1",
        "JAVA_TOOL_OPTIONS": f"{env.get('JAVA_TOOL_OPTIONS', '')} {_JAVA_PROXY}".lstrip(),
    }
