"""Requests to a registry or a forge: only those that read pass, and only they get its token."""

import json
import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from .exchange import Exchange
from .peer import headers_of
from .policy import Access
from .reports import Notices

MAX_QUESTION_BYTES = 16 * 1024 * 1024

# These take a POST, and store nothing: `git fetch`, and npm's audit.
_QUESTION = re.compile(
    r"(/[\w.-]+){2}/git-upload-pack"
    r"|(/[\w.-]+)*/-/npm/v1/security/(advisories/bulk|audits|audits/quick)"
)
_LFS_BATCH = re.compile(r"(/[\w.-]+){2}/info/lfs/objects/batch")
# With one of these, a server may take a request for another method, path or protocol.
_OVERRIDES = (b"x-http-method", b"x-method-override", b"x-original-", b"x-rewrite-", b"upgrade")


async def serve_registry(exchange: Exchange, access: Access, notices: Notices) -> None:
    headers, body = headers_of(exchange.request), None
    path = exchange.path.partition("?")[0]
    is_plain = not {".", ".."}.intersection(re.split(r"[/\\;]", unquote(path)))
    if exchange.request.method == b"POST" and _LFS_BATCH.fullmatch(path):
        reads = _asks_to_download(body := await exchange.read_body(MAX_QUESTION_BYTES))
    else:
        reads = _only_reads(exchange, path)
    reads &= is_plain and not any(name.lower().startswith(_OVERRIDES) for name, _ in headers)
    if access.reads_only and not reads:
        raise notices.upload(exchange.target)
    for registry in access.registries if reads else ():
        is_below = f"{path}/".startswith(urlsplit(registry["url"]).path.rstrip("/") + "/")
        if is_below and (token := registry["authorization"]):
            headers = [pair for pair in headers if pair[0].lower() != b"authorization"]
            headers.append((b"Authorization", token.encode()))
            break
    await exchange.forward(headers, body)


def _only_reads(exchange: Exchange, path: str) -> bool:
    request, headers = exchange.request, dict(exchange.request.headers)
    if request.method == b"POST":
        return bool(_QUESTION.fullmatch(path))
    has_body = b"transfer-encoding" in headers or headers.get(b"content-length", b"0") != b"0"
    # Refusing a push at its first request lets git show the reason.
    is_push = "git-receive-pack" in exchange.path
    return request.method in (b"GET", b"HEAD") and not (has_body or is_push)


def _asks_to_download(body: bytes) -> bool:
    with suppress(ValueError, TypeError, RecursionError):
        pairs = json.loads(body, object_pairs_hook=list)
        return [value for name, value in pairs if name == "operation"] == ["download"]
    return False
