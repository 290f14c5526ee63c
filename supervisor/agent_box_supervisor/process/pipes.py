"""The supervisor's ends of a sandbox's pipes."""

import fcntl
import os
import sys
import termios
from contextlib import suppress

import anyio
import anyio.lowlevel

CHUNK_BYTES = 64 * 1024
WIDE_CHUNK_BYTES = 256 * 1024


class Pipe:
    def __init__(self, fd: int) -> None:
        os.set_blocking(fd, False)
        self._fd = fd
        self._chunk_bytes = CHUNK_BYTES
        self._left: int | None = None  # bytes to the end, once that is fixed
        self._waiting: anyio.CancelScope | None = None

    async def read(self, most: int | None = None) -> bytes:
        """Empty at the end of the stream."""
        most = most or self._chunk_bytes
        await anyio.lowlevel.checkpoint()
        while self._left is None:
            try:
                return os.read(self._fd, most)
            except BlockingIOError:
                with anyio.CancelScope() as self._waiting:
                    await anyio.wait_readable(self._fd)
        try:
            data = os.read(self._fd, min(most, self._left))
        except BlockingIOError:
            return b""
        self._left -= len(data)
        return data

    def widen(self) -> None:
        """For a flood: fewer, larger reads. The kernel may refuse, if the user has many pipes."""
        if self._chunk_bytes < WIDE_CHUNK_BYTES:
            self._chunk_bytes = WIDE_CHUNK_BYTES
            with suppress(OSError):
                fcntl.fcntl(self._fd, fcntl.F_SETPIPE_SZ, WIDE_CHUNK_BYTES)

    def end_here(self) -> None:
        """The stream ends after what the pipe holds now, whoever still has its other end."""
        held = fcntl.ioctl(self._fd, termios.FIONREAD, bytes(4))
        self._left = int.from_bytes(held, sys.byteorder)
        if self._waiting:
            self._waiting.cancel()

    def go_on(self) -> None:
        """Take back `end_here`."""
        self._left = None

    async def read_tail(self, most: int) -> bytes:
        """Read to the end, keeping the last `most` bytes."""
        tail = b""
        while chunk := await self.read():
            tail = (tail + chunk)[-most:]
        return tail

    async def write(self, data: bytes) -> None:
        """What the other side no longer reads is dropped: its ending will tell why."""
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(self._fd, rest) :]
            except BlockingIOError:
                await anyio.wait_writable(self._fd)
            except BrokenPipeError:
                return

    def close(self) -> None:
        if self._fd >= 0:
            os.close(self._fd)
            self._fd = -1
