"""Passes a tunnel's bytes between two sockets inside the kernel, which copies none of them."""

import asyncio
import fcntl
import os
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from .connections import TcpConnection, reset, splice, wrap_socket

PIPE_BYTES = 256 * 1024


async def pass_bytes(client: socket.socket, server: TcpConnection, first: bytes) -> None:
    """Run the tunnel to its end, and close `server`. `first` was already read from `client`."""
    if server.writer.get_extra_info("ssl_object"):  # It leads through a proxy that speaks TLS.
        with closing(server.writer):
            server.writer.write(first)
            connection = await wrap_socket(client)
            with closing(connection.writer):
                await splice(connection, server)
        return
    loop = asyncio.get_running_loop()
    with server.writer.get_extra_info("socket").dup() as far:
        server.writer.transport.abort()
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await loop.sock_sendall(client, await server.reader.read())
        await loop.sock_sendall(far, first)
        await pass_both_ways(client, far)


async def pass_both_ways(client: socket.socket, server: socket.socket) -> None:
    """Returns when both sides have ended. The sockets must not block."""
    try:
        async with asyncio.TaskGroup() as group:
            group.create_task(_pump(client, server))
            group.create_task(_pump(server, client))
    except ExceptionGroup:
        # An orderly end would make a download that broke off look whole.
        reset(client)


async def _pump(source: socket.socket, sink: socket.socket) -> None:
    loop, flags = asyncio.get_running_loop(), os.SPLICE_F_NONBLOCK
    outlet, inlet = os.pipe()
    try:
        with suppress(PermissionError):  # A user may have only so much in pipes.
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        while True:
            try:
                held = os.splice(source.fileno(), inlet, PIPE_BYTES, flags=flags)
            except BlockingIOError:
                await _until(loop.add_reader, loop.remove_reader, source)
                continue
            if not held:
                break
            while held:
                try:
                    held -= os.splice(outlet, sink.fileno(), held, flags=flags)
                except BlockingIOError:
                    await _until(loop.add_writer, loop.remove_writer, sink)
                except ConnectionError:
                    return  # What the sink said before it closed is still passed the other way.
            await asyncio.sleep(0)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
    finally:
        os.close(outlet)
        os.close(inlet)


async def _until(watch: Callable[..., Any], forget: Callable[..., Any], end: socket.socket) -> None:
    ready = asyncio.Event()
    watch(end.fileno(), ready.set)
    try:
        await ready.wait()
    finally:
        forget(end.fileno())
