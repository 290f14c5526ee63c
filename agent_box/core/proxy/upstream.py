"""The user's own proxy settings. No I/O. They may hold a password, so no message quotes them."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_network
from urllib.parse import unquote_to_bytes, urlsplit

from agent_box.text.messages.proxy import USER_PROXY_UNUSABLE
from agent_box_protocol.errors import BoxError

from ..settings.allowed_hosts import Target, parse_authority

_USUAL_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080, "socks": 1080}


@dataclass(frozen=True)
class Upstream:
    host: str
    port: int
    tls: bool
    socks: bool
    login: tuple[bytes, bytes] | None = field(repr=False)

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        if not self.login:
            return []
        return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(b":".join(self.login)))]


class Upstreams:
    def __init__(self, env: Mapping[str, str]) -> None:
        # The lower-case name wins, as it does in curl.
        self._settings = {it.lower(): env[it].strip() for it in sorted(env) if env[it].strip()}
        self._exempt = self._settings.get("no_proxy", "").replace(",", " ").split()

    def check(self) -> None:
        """Raises `BoxError` if the proxy for HTTPS cannot be used."""
        if (name := self._variable(secure=True)) in self._settings:
            _parse(self._settings[name], name)

    def choose(self, target: Target, *, secure: bool, tools: str | None = None) -> Upstream | None:
        """`tools` is the proxy in the settings of the tool that `target` serves.

        Raises `BoxError` for a proxy that cannot be used: going around it would be wrong.
        """
        if any(_exempts(entry, target) for entry in self._exempt):
            return None
        if tools:
            return _parse(tools, f"proxy ({target.host})")
        name = self._variable(secure=secure)
        return _parse(self._settings[name], name) if name in self._settings else None

    def _variable(self, *, secure: bool) -> str:
        name = "https_proxy" if secure else "http_proxy"
        return name if name in self._settings else "all_proxy"


def _parse(value: str, name: str) -> Upstream:
    with suppress(ValueError):
        url = urlsplit(value if "://" in value else f"http://{value}")
        if url.scheme in _USUAL_PORTS and url.hostname:
            login = None
            if url.username is not None:
                login = unquote_to_bytes(url.username), unquote_to_bytes(url.password or "")
            port = url.port or _USUAL_PORTS[url.scheme]
            return Upstream(url.hostname, port, url.scheme == "https", "socks" in url.scheme, login)
    raise BoxError("invalid", USER_PROXY_UNUSABLE(variable=name))


def _exempts(entry: str, target: Target) -> bool:
    if entry == "*":
        return True
    try:
        if "/" in entry:
            return not isinstance(target.host, str) and target.host in ip_network(entry, False)
        host, port = parse_authority(entry.lstrip("*."))
    except ValueError:
        return False
    named = target.host == host or str(target.host).endswith(f".{host}")
    return named and port in (None, target.port)
