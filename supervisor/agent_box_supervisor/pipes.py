"""The supervisor's ends of a sandbox's pipes."""

import os

import anyio
import anyio.lowlevel

CHUNK_BYTES = 64 * 1024


class Pipe:
    def __init__(self, fd: int) -> None:
        os.set_blocking(fd, False)
        self._fd = fd

    async def read(self, most: int = CHUNK_BYTES) -> bytes:
        """Empty at the end of the stream."""
        await anyio.lowlevel.checkpoint()
        while True:
            try:
                return os.read(self._fd, most)
            except BlockingIOError:
                await anyio.wait_readable(self._fd)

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
