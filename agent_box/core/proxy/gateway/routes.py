"""Which requests to a model's host get the key. No I/O.

Model calls do, and so does what agents ask besides. All else, such as an account's settings, files
and batches, is refused, so a route that a provider adds stays closed until it is listed here.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from ...settings.allowed_hosts import LOOPBACK, Host, Target, loopback_addresses, parse_authority
from . import Route
from .formats import Call, model_call
from .keys import Keys

# One provider serves its APIs below these words in any order, as in /anthropic/v1 and /openai/v1.
_WORDS = (
    r"(?:/(?:v\d(?:alpha|beta|p)?\d*|api|apps|anthropic|openai|beta|coding|paas|inference|zen|go"
    r"|compatible-mode|backend-api|codex|deployments/\w[\w.-]*))*"
)
_LEADING_WORDS = re.compile(rf"{_WORDS}(?=/)", re.ASCII)
_TRAILING_WORDS = re.compile(rf"{_WORDS}$", re.ASCII)
_NAME = r"/\w[\w.:@-]*"
_READS = re.compile(
    rf"/|/models(?:{_NAME})*|/model/info"
    r"|/plugins/(?:export/curated|featured)"  # Codex's
    r"|/tags|/version|/props|/health"  # what local servers say of themselves
    rf"|/claude_(?:code|cli)\w*(?:{_NAME})*|/hello|/web/domain_info|/directory/server-urls"
    rf"|/mcp-registry(?:{_NAME})*",
    re.ASCII,
)
# Claude Code's feature flags and its telemetry, and the details of a model in Ollama.
_POSTS = re.compile(
    rf"/eval{_NAME}|/event_logging(?:{_NAME})*|/claude_code/metrics|/show", re.ASCII
)


class Place(NamedTuple):
    """A base URL, taken apart."""

    target: Target
    secure: bool
    authority: str
    path: str

    @classmethod
    def of(cls, url: str) -> "Place":
        parts = urlsplit(url)
        host, port = parse_authority(parts.netloc)
        secure = parts.scheme == "https"
        target = Target(host, port or (443 if secure else 80))
        return cls(target, secure, parts.netloc, parts.path.rstrip("/"))

    def is_called(self, host: Host) -> bool:
        both = host, self.target.host
        return host == self.target.host or all(map(loopback_addresses, both))

    def targets(self) -> list[Target]:
        """Where a program that is given this URL connects to."""
        host, port = self.target
        if not isinstance(host, str) and host.is_unspecified:
            return [Target(LOOPBACK[0], port)]
        return [Target(it, port) for it in loopback_addresses(host) or [host]]


class Provider:
    """All the routes that share a host and a port."""

    def __init__(self, routes: Sequence[Route]) -> None:
        self.url = routes[0]["upstream"]
        self.asked, self.real = Place.of(routes[0]["url"]), Place.of(self.url)
        self.is_moved = self.asked != self.real
        routes = routes[:1] if self.is_moved else routes
        self.keys = Keys({stand_in: key for it in routes for stand_in, key in it["keys"].items()})
        # The rest of a base URL may name the user's account on a host that has many.
        self._roots = {_TRAILING_WORDS.sub("", Place.of(it["url"]).path, 1) for it in routes}

    def call(self, path: str) -> Call | None:
        return next(filter(None, map(model_call, self._names(path))), None)

    def is_side_route(self, method: bytes, path: str) -> bool:
        known = {b"GET": _READS, b"HEAD": _READS, b"POST": _POSTS}.get(method)
        return bool(known and any(map(known.fullmatch, self._names(path))))

    def real_path(self, path: str) -> str | None:
        """None if the agent's URL is forwarded elsewhere, and `path` is not below it."""
        if not self.is_moved:
            return path
        rest = path.removeprefix(self.asked.path)
        if not path.startswith(self.asked.path) or not rest.startswith("/"):
            return None
        # The two URLs may differ in whether they end in the API's version.
        has_both = self.real.path.endswith("/v1") and rest.startswith("/v1/")
        return self.real.path + (rest.removeprefix("/v1") if has_both else rest)

    def _names(self, path: str) -> list[str]:
        below = (path.removeprefix(root) for root in self._roots if path.startswith(f"{root}/"))
        return [_LEADING_WORDS.sub("", it, 1) for it in below]
