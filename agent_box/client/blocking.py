"""The client for ordinary, blocking code."""

from __future__ import annotations

import time
from binascii import a2b_base64

from agent_box_protocol.errors import BoxError

from .base import RECEIVE_BYTES, BaseClient
from .requests import MONTH_MS, host_params, path_params, verdict_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Sequence
    from os import PathLike
    from typing import Any, Literal, Unpack

    from agent_box_protocol.methods import (
        Applied,
        Cancelled,
        ChangedFiles,
        ProjectHosts,
        Pruned,
        Rewound,
        SessionEnd,
        StartParams,
        Undone,
        UpdatedHosts,
    )
    from agent_box_protocol.objects import Check, Event, OnConflict, SessionEvent, Task, Worker

    from .base import ContinueOptions, LandOptions, RunOptions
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

    def execute(self, id: int | str, argv: Sequence[str], **options: Unpack[StartParams]) -> Worker:
        """Start a plain command in the task's folder and sandbox, and return at once."""
        worker: Worker = self.call(
            "task.exec", **self._start_params(id=id, argv=[*argv], **options)
        )
        return worker

    def preview(
        self, id: int | str, argv: Sequence[str] | None = None, **options: Unpack[StartParams]
    ) -> Generator[SessionEvent, None, SessionEnd]:
        """Run a server on a throwaway copy of the task, until the generator is closed."""
        params = self._start_params(id=id, argv=argv and [*argv], **options)
        return self.stream("task.preview", **params)

    def check(
        self, id: int | str, command: str | None = None, *, env: dict[str, str] | None = None
    ) -> Check:
        """Run the task's check, or `command`, on its folder as it is now, and wait for the end."""
        return verdict_of(self.wait(self.start_check(id, command, env=env or {})["id"]))

    def start_check(
        self, id: int | str, command: str | None = None, **options: Unpack[StartParams]
    ) -> Worker:
        """As `check`, but return its worker at once."""
        params = self._start_params(id=id, command=command, **options)
        worker: Worker = self.call("task.check", **params)
        return worker

    def status(self, id: int | str) -> Worker:
        """The worker as it is now. Its result stays in the inbox."""
        worker: Worker = self.call("worker.status", id=id)
        return worker

    def task(self, id: int | str) -> Task:
        """The task that the worker belongs to."""
        task: Task = self.call("task.status", id=id)
        return task

    def diff(self, id: int | str, paths: Sequence[str] = (), *, last: bool = False) -> bytes:
        """What the task changed, as a patch. With `last`, what its latest worker did."""
        params = path_params((self.task(id))["id"], paths, last=last or None)
        patch, more = bytearray(), True
        while more:
            chunk = self.call("task.diff", **params, offset=len(patch))
            patch += a2b_base64(chunk["data"])
            more = chunk["more"]
        return bytes(patch)

    def changes(
        self, id: int | str, paths: Sequence[str] = (), *, last: bool = False
    ) -> ChangedFiles:
        """The files of `diff`, each with its lines added and removed."""
        params = path_params(id, paths, last=last or None)
        found: ChangedFiles = self.call("task.changes", **params)
        params["id"] = found["id"]
        while found["more"]:
            page = self.call("task.changes", **params, offset=len(found["files"]))
            found["files"] += page["files"]
            found["more"] = page["more"]
        return found

    def apply(
        self,
        id: int | str,
        paths: Sequence[str] = (),
        *,
        branch: str | None = None,
        force: bool = False,
        last: bool = False,
        on_conflict: OnConflict | None = None,
    ) -> Applied:
        """Bring its changes into the user's folder, whole or not at all, or onto a `branch`.

        With `last`, only what its latest worker did. A conflict raises, unless `on_conflict` says
        to keep `mine`, to take the `task`'s, or to write `markers`.
        """
        params = path_params(id, paths, branch=branch, last=last or None, on_conflict=on_conflict)
        applied: Applied = self.call("task.apply", **params, force=force or None)
        return applied

    def land(
        self, id: int | str, message: str | None = None, **options: Unpack[LandOptions]
    ) -> Worker:
        """Commit its work if the check passes on the result, and wait for the end.

        The worker is `done` only if all that was asked for happened. `landing` says how far it got.
        """
        return self.wait(self.start_landing(id, message, **options)["id"])

    def start_landing(
        self, id: int | str, message: str | None = None, **options: Unpack[LandOptions]
    ) -> Worker:
        """As `land`, but return its worker at once."""
        params = self._start_params(id=id, message=message, **options)
        worker: Worker = self.call("task.land", **params)
        return worker

    def undo(
        self, id: int | str, paths: Sequence[str] = (), *, last: bool = False, dry_run: bool = False
    ) -> Undone:
        """Take its changes out of the user's folder, whole or not at all. It does not ask.

        With `last`, only what its latest worker did.
        """
        params = path_params(id, paths, last=last or None, dry_run=dry_run)
        undone: Undone = self.call("task.undo", **params)
        return undone

    def rewind(
        self, id: int | str, *, back: bool = False, dry_run: bool = False, keep_both: bool = False
    ) -> Rewound:
        """Take its task back to where the worker `id` left it, and the user's folder with it.

        With `back`, take the task's latest rewind back instead. It does not ask.
        """
        params = {"id": id, "back": back, "dry_run": dry_run, "keep_both": keep_both}
        rewound: Rewound = self.call("task.rewind", **params)
        return rewound

    def close_task(self, id: int | str, outcome: Literal["done", "dropped"] = "done") -> Task:
        """Refused while its worker runs."""
        task: Task = self.call("task.close", id=id, outcome=outcome)
        return task

    def reopen(self, id: int | str) -> Task:
        """Undo `close_task`."""
        task: Task = self.call("task.reopen", id=id)
        return task

    def allow(
        self, hosts: Sequence[str], *, remove: bool = False, cwd: str | PathLike[str] | None = None
    ) -> UpdatedHosts:
        """Admit `hosts` for the project at `cwd`, at once and from now on, or `remove` them."""
        change = host_params(hosts, remove=remove)
        done: UpdatedHosts = self.call("hosts.update", project=self.path(cwd or "."), **change)
        return done

    def allowed(self, *, cwd: str | PathLike[str] | None = None) -> ProjectHosts:
        """The hosts that `allow` has admitted for the project at `cwd`."""
        found: ProjectHosts = self.call("hosts.list", project=self.path(cwd or "."))
        return found

    def prune(
        self, older_than_ms: int = MONTH_MS, *, unapplied: bool = False, dry_run: bool = False
    ) -> Pruned:
        """Free old, closed tasks and whatever no task needs, unasked. Repeat it while `more`."""
        asked = {"older_than_ms": older_than_ms, "unapplied": unapplied}
        found: Pruned = self.call("worker.prune", **asked)
        if dry_run:
            return found
        ids = [worker["id"] for worker in found["workers"]]
        done: Pruned = self.call("worker.prune", **asked, ids=ids)
        return {**done, "more": found["more"]}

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
                    self._begin(exchange)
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
