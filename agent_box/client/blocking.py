"""The client for ordinary, blocking code."""

from __future__ import annotations

import time

from agent_box_protocol.errors import BoxError

from .base import RECEIVE_BYTES, BaseClient

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from os import PathLike
    from typing import Any, Unpack

    from agent_box_protocol.methods import Cancelled
    from agent_box_protocol.objects import Event, Worker

    from .base import ContinueOptions, RunOptions
    from .exchange import Exchange


class Client(BaseClient):
    """Every method raises `BoxError` for a refusal, or one of kind `unreachable` for no link.

    A dropped link is reopened, and the request repeated where that is harmless. Threads may
    share a client. Nothing but `cancel` stops a worker.
    """

    def run(
        self,
        prompt: str | None = None,
        *,
        cwd: str | PathLike[str] | None = None,
        **options: Unpack[RunOptions],
    ) -> Worker:
        """Start an agent on `prompt`, or the command `argv`, and return at once."""
        params = self._start_params(prompt=prompt, cwd=cwd, **options)
        worker: Worker = self.call("worker.run", **params)
        return worker

    def follow_up(
        self, id: int | str, text: str | None = None, **options: Unpack[ContinueOptions]
    ) -> Worker:
        """Start another worker in the conversation and directory of worker `id`'s task."""
        worker: Worker = self.call(
            "task.continue", **self._start_params(id=id, text=text, **options)
        )
        return worker

    def events(
        self, id: int | str, *, after: int = 0, follow: bool = True
    ) -> Generator[Event, None, Worker]:
        """A worker's events after number `after`, live until it ends, with no repeat."""
        return self.stream("worker.watch", id=id, after=after, follow=follow)

    def wait(self, id: int | str, *, timeout_ms: int | None = None) -> Worker:
        """The worker once it has ended, which marks its result seen; or as it is at the timeout."""
        worker: Worker = self.call("worker.wait", id=id, timeout_ms=timeout_ms)
        return worker

    def cancel(self, id: int | str) -> Cancelled:
        """Kill a worker's every process. `cancelled` is false if it was not running."""
        answer: Cancelled = self.call("worker.cancel", id=id)
        return answer

    def call(self, method: str, /, **params: Any) -> Any:
        """The result of any method of the protocol. Parameters that are None are left out."""
        exchange = self._exchange(method, params)
        for _ in self._drive(exchange):
            pass
        return exchange.result()

    def stream(self, method: str, /, **params: Any) -> Generator[Any, None, Any]:
        """The notifications of any method, until it answers. The generator returns the result."""
        exchange = self._exchange(method, params)
        yield from self._drive(exchange)
        return exchange.result()

    def path(self, path: str | PathLike[str]) -> str:
        """A path on this machine as the supervisor knows it, for `call`."""
        return self._path(path)

    def _drive(self, exchange: Exchange) -> Generator[Any, None, None]:
        while not exchange.answered:
            try:
                link = self._take_idle() or self._open(exchange.start)
                try:
                    link.settimeout(self._patience)
                    exchange.begin()
                    while not exchange.answered:
                        if data := exchange.outgoing():
                            link.sendall(data)
                        try:
                            chunk = link.recv(RECEIVE_BYTES)
                        except TimeoutError:
                            exchange.silent()
                        else:
                            yield from exchange.received(chunk)
                finally:
                    self._release(link, exchange)
            except (OSError, BoxError) as error:
                time.sleep(exchange.lost(error))
