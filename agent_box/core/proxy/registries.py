"""Requests to a registry or a forge: only those that read pass, and only they get its token."""

import json
import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from agent_box.text.messages import network as messages

from ..settings.allowed_hosts import loopback_addresses, parse_authority
from .exchange import Exchange
from .peer import headers_of
from .policy import Access
from .reports import Notices

MAX_QUESTION_BYTES = 16 * 1024 * 1024

# These take a POST, and store nothing: `git fetch`, and npm's audit.
_QUESTION = re.compile(
    r"(/[\w.-]+){1,2}/git-upload-pack"
    r"|(/[\w.-]+)*/-/npm/v1/security/(advisories/bulk|audits|audits/quick)"
)
_LFS_BATCH = re.compile(r"(/[\w.-]+){2}/info/lfs/objects/batch")
# These answer with a credential: npm's own routes, and Artifactory's.
_TELLS_TOKEN = re.compile(
    r"/-/(npm/v1/tokens|user/)|/api/security/|/api/npm/(auth/?$|[^/]+/auth/(?!-/).)", re.IGNORECASE
)
# With one of these, a server may take a request for another method or path.
_OVERRIDES = (b"x-http-method", b"x-method-override", b"x-original-", b"x-rewrite-")


async def serve_registry(exchange: Exchange, access: Access, notices: Notices) -> None:
    headers, body, target = headers_of(exchange.request), None, exchange.target
    path = exchange.path.partition("?")[0]
    is_plain = not {".", ".."}.intersection(re.split(r"[/\\;]", unquote(path)))
    if exchange.request.method == b"POST" and _LFS_BATCH.fullmatch(exchange.path):
        reads = _asks_to_download(body := await exchange.read_body(MAX_QUESTION_BYTES))
    else:
        reads = _only_reads(exchange)
    reads &= is_plain and _names_its_host(exchange)
    reads &= not any(name.lower().startswith(_OVERRIDES) for name, _ in headers)
    if access.reads_only and not reads:
        raise notices.upload(target)
    token = _token_for(path, access) if reads else None
    if token or access.reads_only:
        # After an upgrade, no further request could be read.
        dropped = (b"upgrade", b"http2-settings", *([b"authorization"] if token else []))
        headers = [pair for pair in headers if pair[0].lower() not in dropped]
        headers += [(b"Authorization", token.encode())] if token else []

    def explain(status: int) -> None:
        if status == 401 and token:
            notices.warn(messages.REGISTRY_REFUSED_TOKEN(target=str(target)))
        elif status == 401 and b"authorization" not in dict(exchange.request.headers):
            notices.warn(messages.REGISTRY_WANTS_TOKEN(target=str(target)))

    await exchange.forward(headers, body, explain if access.registries and reads else None)


def _token_for(path: str, access: Access) -> str | None:
    if _TELLS_TOKEN.search(re.sub("/+", "/", unquote(path))):
        return None
    for registry in access.registries:
        is_below = f"{path}/".startswith(urlsplit(registry["url"]).path.rstrip("/") + "/")
        if is_below and registry["authorization"]:
            return registry["authorization"]
    return None


def _names_its_host(exchange: Exchange) -> bool:
    """A registry that is known by its address may share that with other sites."""
    with suppress(ValueError, KeyError):
        named, _ = parse_authority(dict(exchange.request.headers)[b"host"].decode())
        return exchange.target.host in (named, *loopback_addresses(named))
    return False


def _only_reads(exchange: Exchange) -> bool:
    request, headers = exchange.request, dict(exchange.request.headers)
    if request.method == b"POST":
        return bool(_QUESTION.fullmatch(exchange.path))
    has_body = b"transfer-encoding" in headers or headers.get(b"content-length", b"0") != b"0"
    # Refusing a push at its first request lets git show the reason.
    is_push = "git-receive-pack" in exchange.path
    return request.method in (b"GET", b"HEAD") and not (has_body or is_push)


def _asks_to_download(body: bytes) -> bool:
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        pairs = json.loads(body, object_pairs_hook=list)
        return [value for name, value in pairs if name.lower() == "operation"] == ["download"]
    return False
