"""TCP connections as pairs of streams, and passing bytes between two of them."""

import asyncio
import socket
import ssl
import struct
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from .upstream import Upstream

READ_BYTES = 256 * 1024
HANG_UP_SECONDS = 60


class TcpConnection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    upstream: Upstream | None = None  # the proxy at the other end, if it is not the target


async def wrap_socket(connected: socket.socket, tls: ssl.SSLContext | None = None) -> TcpConnection:
    """With `tls`, this side first shakes hands as the server. Raises `OSError`."""
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(READ_BYTES)
    protocol = asyncio.StreamReaderProtocol(reader)
    # The stream closes its own descriptor, once it has sent all that it holds.
    own = socket.socket(fileno=connected.detach())
    transport, _ = await loop.connect_accepted_socket(lambda: protocol, own, ssl=tls)
    return TcpConnection(reader, asyncio.StreamWriter(transport, protocol, reader, loop))


async def peek(connected: socket.socket, seconds: float) -> bytes:
    """The first bytes that the other side has sent, left unread. Empty if none came in time."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connected, readable.set)
    try:
        await asyncio.wait_for(readable.wait(), seconds)
    except TimeoutError:
        return b""
    finally:
        loop.remove_reader(connected)
    return connected.recv(READ_BYTES, socket.MSG_PEEK)


def reset(connected: socket.socket) -> None:
    """Close so that the other side gets an error, and not what looks like an empty answer."""
    with suppress(OSError):
        connected.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connected.close()


async def hang_up(connection: TcpConnection) -> None:
    """Closing with bytes unread would reset the connection, and lose the end of the answer."""
    if connection.writer.can_write_eof():
        connection.writer.write_eof()
        await asyncio.wait_for(discard(connection), HANG_UP_SECONDS)


async def discard(connection: TcpConnection) -> None:
    while await connection.reader.read(READ_BYTES):
        pass


async def splice(client: TcpConnection, server: TcpConnection) -> None:
    async def pump(source: TcpConnection, sink: TcpConnection) -> None:
        while data := await source.reader.read(READ_BYTES):
            sink.writer.write(data)
            await sink.writer.drain()
        if sink.writer.can_write_eof():
            sink.writer.write_eof()
        else:
            sink.writer.close()

    with suppress(ExceptionGroup):
        async with asyncio.TaskGroup() as group:
            group.create_task(pump(client, server))
            group.create_task(pump(server, client))


async def first_of(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run until one ends, and raise what it raised."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
