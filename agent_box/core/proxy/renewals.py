"""Lets the workers of one profile take turns at the host that renews their login.

A refresh token may be spent only once, and some agents take no lock around a renewal. A connection
that finds another worker renewing waits for it, and is then reset with nothing passed on. Its agent
reads the login again before it retries, and finds the new tokens. No traffic is opened for this.
"""

import asyncio
import fcntl
import os
import socket
from collections.abc import Awaitable, Callable

from ..settings.allowed_hosts import AllowList, Target
from .connections import reset
from .process import Renewal

# A client may keep its connection open after the renewal, so a turn ends without it.
TURN_SECONDS = 15
# The new tokens need a moment to reach the other workers, which may have just read the old ones.
GRACE_SECONDS = 2
POLL_SECONDS = 0.05


class Turns:
    def __init__(self, renewal: Renewal) -> None:
        self._hosts = AllowList(renewal["hosts"])
        self._lock = os.open(renewal["lock"], os.O_RDONLY)
        self._release: asyncio.TimerHandle | None = None  # while this worker has the turn
        self._deadline = 0.0
        self._connections = 0

    def covers(self, target: Target) -> bool:
        return self._hosts.lists(target)

    async def serve(self, client: socket.socket, pass_on: Callable[[], Awaitable[None]]) -> None:
        has_waited = False
        while not self._take_turn():
            has_waited = True
            await asyncio.sleep(POLL_SECONDS)
        self._connections += 1
        try:
            if has_waited:
                reset(client)
            else:
                await pass_on()
        finally:
            self._connections -= 1
            if self._release and not self._connections:
                self._release_at(asyncio.get_running_loop().time() + GRACE_SECONDS)

    def _take_turn(self) -> bool:
        if not self._release:
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            self._deadline = asyncio.get_running_loop().time() + TURN_SECONDS
        self._release_at(self._deadline)
        return True

    def _release_at(self, time: float) -> None:
        if self._release:
            self._release.cancel()
        loop = asyncio.get_running_loop()
        self._release = loop.call_at(min(time, self._deadline), self._end_turn)

    def _end_turn(self) -> None:
        self._release = None
        fcntl.flock(self._lock, fcntl.LOCK_UN)
