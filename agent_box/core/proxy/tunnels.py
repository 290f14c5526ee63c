"""Asks the user's own proxy for a connection to a host. These functions raise `Unreachable`."""

import asyncio
from contextlib import suppress

import h11

from ..settings.allowed_hosts import Target
from .connections import TcpConnection
from .peer import Peer, Unreachable
from .upstream import Upstream

_NO_LOGIN, _PASSWORD = 0, 2
_ADDRESS_BYTES = {1: 4, 4: 16}


async def ask_for_tunnel(proxy: TcpConnection, target: Target) -> TcpConnection:
    assert proxy.upstream
    ask = _ask_socks if proxy.upstream.socks else _ask_http
    problem: str | None = "gave no valid answer"
    with suppress(h11.ProtocolError, EOFError, asyncio.LimitOverrunError, ValueError):
        problem = await ask(proxy, proxy.upstream, target)
    if problem:
        proxy.writer.close()
        raise Unreachable(target, f"your own proxy {problem}")
    return proxy._replace(upstream=None)


async def _ask_http(connection: TcpConnection, upstream: Upstream, target: Target) -> str | None:
    authority = str(target).encode()
    headers = [(b"Host", authority), *upstream.headers]
    proxy = Peer(connection, h11.CLIENT)
    await proxy.send(h11.Request(method="CONNECT", target=authority, headers=headers))
    # Only the head is read, because what follows it is the target's.
    proxy.http.receive_data(await connection.reader.readuntil(b"\r\n\r\n"))
    answer = proxy.http.next_event()
    status = answer.status_code if isinstance(answer, h11.Response) else 0
    return None if status // 100 == 2 else f"refused it with status {status}"


async def _ask_socks(connection: TcpConnection, upstream: Upstream, target: Target) -> str | None:
    """SOCKS5, as in RFC 1928 and RFC 1929. The proxy is given the name, and resolves it."""

    async def ask(message: bytes, size: int) -> bytes:
        connection.writer.write(message)
        return await connection.reader.readexactly(size)

    def counted(data: bytes) -> bytes:
        return bytes([len(data)]) + data

    methods = bytes([_NO_LOGIN, _PASSWORD] if upstream.login else [_NO_LOGIN])
    _, method = await ask(b"\5" + counted(methods), 2)
    if method == _PASSWORD and upstream.login:
        _, method = await ask(b"\1" + b"".join(map(counted, upstream.login)), 2)
    if method:
        return "refused the login"
    if isinstance(host := target.host, str):
        address = b"\3" + counted(host.encode())
    else:
        address = (b"\1" if host.version == 4 else b"\4") + host.packed
    _, status, _, kind, first = await ask(b"\5\1\0" + address + target.port.to_bytes(2), 5)
    if status:
        return f"refused it with SOCKS status {status}"
    await connection.reader.readexactly(_ADDRESS_BYTES.get(kind, first + 1) - 1 + 2)
    return None
