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


@dataclass(frozen=True)
class Upstream:
    host: str
    port: int
    tls: bool
    headers: list[tuple[bytes, bytes]] = field(repr=False)


class Upstreams:
    def __init__(self, env: Mapping[str, str]) -> None:
        """Raises `BoxError` for a proxy that cannot be used: going around it would be wrong."""
        # The lower-case name wins, as it does in curl.
        settings = {name.lower(): env[name].strip() for name in sorted(env) if env[name].strip()}
        self._plain = _parse(settings, "http_proxy")
        self._secure = _parse(settings, "https_proxy")
        self._exempt = settings.get("no_proxy", "").replace(",", " ").split()

    def choose(self, target: Target, *, secure: bool) -> Upstream | None:
        if any(_exempts(entry, target) for entry in self._exempt):
            return None
        return self._secure if secure else self._plain


def _parse(settings: Mapping[str, str], name: str) -> Upstream | None:
    name = name if name in settings else "all_proxy"
    if not (value := settings.get(name)):
        return None
    with suppress(ValueError):
        url = urlsplit(value if "://" in value else f"http://{value}")
        if url.scheme in ("http", "https") and url.hostname:
            headers = []
            if url.username is not None:
                login = unquote_to_bytes(f"{url.username}:{url.password or ''}")
                headers.append((b"Proxy-Authorization", b"Basic " + base64.b64encode(login)))
            tls = url.scheme == "https"
            return Upstream(url.hostname, url.port or (443 if tls else 80), tls, headers)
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
