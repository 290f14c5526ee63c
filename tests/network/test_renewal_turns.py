"""How long one worker keeps its turn at the host that renews a login."""

import asyncio
import os
import socket

import anyio.lowlevel
import pytest

from agent_box.core.proxy import renewals

pytestmark = pytest.mark.anyio


@pytest.fixture
def workers(tmp_path, monkeypatch):
    """Two workers of one profile, whose turns end as soon as their connections have."""
    monkeypatch.setattr(renewals, "GRACE_SECONDS", 0)
    monkeypatch.setattr(renewals, "POLL_SECONDS", 0)
    both = [renewals.Turns({"hosts": ["login.test"], "lock": str(tmp_path)}) for _ in range(2)]
    yield both
    for worker in both:
        os.close(worker._lock)


class Connection:
    """Once it is passed on, it stays open until `close` is set."""

    def __init__(self, worker):
        self.is_passed_on, self.close = False, asyncio.Event()
        self.served = asyncio.create_task(self._serve(worker))

    async def _serve(self, worker):
        with socket.socket() as client:
            await worker.serve(client, self._pass_on)

    async def _pass_on(self):
        self.is_passed_on = True
        await self.close.wait()

    async def end(self):
        self.close.set()
        await self.served


async def test_a_connection_that_stays_open_does_not_keep_the_turn(workers, monkeypatch):
    monkeypatch.setattr(renewals, "TURN_SECONDS", 0)
    first, waiting = map(Connection, workers)
    await waiting.served
    assert (first.is_passed_on, first.served.done(), waiting.is_passed_on) == (True, False, False)
    await first.end()


async def test_the_turn_lasts_until_the_last_of_a_workers_connections_ends(workers, monkeypatch):
    monkeypatch.setattr(renewals, "TURN_SECONDS", 3600)
    first, second, waiting = map(Connection, (workers[0], *workers))
    await anyio.lowlevel.checkpoint()
    await first.end()
    for _ in range(10):  # The other worker tries for the turn in each round of the loop.
        await anyio.lowlevel.checkpoint()
    assert (second.is_passed_on, waiting.served.done()) == (True, False)
    await second.end()
    await waiting.served
    assert not waiting.is_passed_on
