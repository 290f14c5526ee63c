"""A package registry as the user's own tools reach it. No I/O."""

from typing import NotRequired, TypedDict
from urllib.parse import urlsplit

from .allowed_hosts import Target, loopback_addresses, parse_authority


class Registry(TypedDict):
    """Only the proxy gets one, because it may hold secrets."""

    url: str
    authorization: str | None  # the value of that header, for requests below `url` that read
    proxy: NotRequired[str]  # the URL of the proxy in the tool's settings
    certificates: NotRequired[str]  # in PEM, the authorities that the tool's settings add
    unverified: NotRequired[bool]  # The tool's settings turn off the check of its certificate.


def targets_of(url: str) -> list[Target]:
    """Where a connection to `url` goes. Raises `ValueError`."""
    parts = urlsplit(url)
    host, port = parse_authority(parts.netloc.rpartition("@")[2])
    port = port or (443 if parts.scheme == "https" else 80)
    return [Target(it, port) for it in loopback_addresses(host) or [host]]
