"""One client's socket: lines in, and whole lines out from any number of tasks."""

import os
import select
import socket
import struct

import anyio
import anyio.lowlevel

from agent_box_protocol.framing import LineSplitter

from ..events.event_log import EventLog

RECEIVE_BYTES = 64 * 1024


class Connection:
    def __init__(self, link: socket.socket) -> None:
        link.setblocking(False)
        self._link = link
        self._lines = LineSplitter()
        self._sending = anyio.Lock(fast_acquire=True)
        self.sent_its_last = anyio.Event()
        self.gone = anyio.CancelScope()  # cancelled when nobody is left to read an answer
        # The log of the worker last started here. If it is cut, its tail is only in memory, and
        # the worker may end before its starter comes to watch.
        self.own_log: EventLog | None = None

    def is_same_user(self) -> bool:
        peer = self._link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
        return bool(struct.unpack("iII", peer)[1] == os.geteuid())

    async def receive(self) -> list[bytes] | None:
        """The next lines, or None once the client has sent its last."""
        if self.sent_its_last.is_set():
            return None
        await anyio.wait_readable(self._link)
        try:
            data = self._link.recv(RECEIVE_BYTES)
        except ConnectionError:
            data = b""
        if not data:
            self.sent_its_last.set()
        return self._lines.feed(data or b"\n")

    async def send(self, lines: bytes) -> None:
        """Waits for as long as the client does not read. Only that client's answers wait too."""
        async with self._sending:
            rest = memoryview(lines)
            while rest:
                try:
                    rest = rest[self._link.send(rest) :]
                except BlockingIOError:
                    await anyio.wait_writable(self._link)
                except OSError:
                    self.gone.cancel()
                    await anyio.lowlevel.checkpoint()
                    return

    async def watch_for_hang_up(self) -> None:
        """A client that has only stopped sending, as `echo | nc` does, still gets its answers."""
        with select.epoll() as hang_up:
            hang_up.register(self._link, 0)
            await anyio.wait_readable(hang_up.fileno())
        self.gone.cancel()
