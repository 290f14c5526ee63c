"""A batch: a client that starts the next job whenever a slot is free. The supervisor has no queue.

Each start carries the supervisor's `batch_key`. `cancel --all` changes that key, and so does a new
supervisor, so no job starts after either, whatever this client has heard by then.
"""

from __future__ import annotations

import re
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from agent_box_protocol.errors import BoxError

from ..text.messages import batches as messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from agent_box_protocol.methods import Changes
    from agent_box_protocol.objects import Worker

    from .blocking import Client

MAX_JOBS = 500
# On Windows, Ctrl-C does not interrupt a wait that has no time limit.
WAKE_SECONDS = 0.5

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


def split_jobs(text: str) -> list[str]:
    """The prompts between lines of `---`, outside fenced code. Raises `BoxError`."""
    jobs: list[list[str]] = [[]]
    fence, opened_at = "", 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.removeprefix("\ufeff")
        if "\0" in line:
            raise BoxError("invalid", messages.NUL_IN_JOBS(line=number))
        if not fence and line.strip() == "---":
            jobs.append([])
            continue
        jobs[-1].append(line)
        if not fence and (match := _FENCE.match(line)):
            fence, opened_at = match[1], number
        elif fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""
    if fence and any(line.strip() == "---" for line in jobs[-1]):
        raise BoxError("invalid", messages.FENCE_NEVER_CLOSED(line=opened_at, fence=fence))
    prompts = [prompt for lines in jobs if (prompt := "\n".join(lines).strip())]
    if not prompts:
        raise BoxError("invalid", messages.NO_JOBS())
    if len(prompts) > MAX_JOBS:
        raise BoxError("invalid", messages.TOO_MANY_JOBS(count=len(prompts), most=MAX_JOBS))
    return prompts


@dataclass
class Job:
    number: int  # from 1
    prompt: str
    worker: Worker | None = None  # as it was last seen
    error: str | None = None  # why it was refused; word it with `for_terminal` or `for_window`

    @property
    def is_waiting(self) -> bool:
        return not (self.worker or self.error)

    @property
    def is_running(self) -> bool:
        return self.worker is not None and self.worker["state"] == "running"


class Batch:
    """Runs each prompt as a task with a clone of its own, and leaves its result in the inbox.

    `params` are those of `worker.run`, with paths as the supervisor knows them. `on_change` is
    called on the thread of `run`, whenever a job may have started, made progress or ended.
    """

    def __init__(
        self,
        client: Client,
        prompts: list[str],
        params: dict[str, Any],
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.jobs = [Job(number, prompt) for number, prompt in enumerate(prompts, 1)]
        self.ended_by: str | None = None  # why it ended early, as a message
        self._client = client
        self._params = {**params, "worktree": True}
        self._on_change = on_change
        self._news: SimpleQueue[Changes | BoxError | None] = SimpleQueue()
        self._heard: dict[int, Worker] = {}
        self._key: str | None = None
        self._is_stopped = self._is_over = False

    def run(self) -> None:
        """Returns when none of its jobs runs, and none is left to start.

        Raises `BoxError` if the first job is refused, or if the supervisor cannot be reached.
        """
        slots = self._client.call("hello")["max_running"]
        threading.Thread(target=self._watch, daemon=True).start()
        try:
            while any(job.is_running or self._is_due(job) for job in self.jobs):
                if changes := self._latest_news():
                    self._take_in(changes)
                    self._start_jobs(slots - len(changes["running"]))
                self._on_change()
        except BoxError as error:
            if error.data.get("running") is not False:
                raise
            self.ended_by = self.ended_by or messages.ENDED_WITH_SUPERVISOR()
            # Only a shutdown's last news tells how the workers that it stopped have ended.
            for job in self.jobs:
                if job.worker and job.is_running:
                    job.worker = self._heard.get(job.worker["id"], job.worker)
        finally:
            self._is_over = True

    def stop(self) -> None:
        """Start no more jobs, and cancel those that run. Any thread or signal may call this."""
        self._is_stopped, self.ended_by = True, self.ended_by or messages.STOPPED()
        self._news.put(None)
        # `run` may be waiting for another job's copy to be made.
        threading.Thread(target=self._cancel_running, daemon=True).start()

    def _is_due(self, job: Job) -> bool:
        return job.is_waiting and not self.ended_by

    def _watch(self) -> None:
        try:
            with closing(self._client.stream("supervisor.watch")) as stream:
                for changes in stream:
                    if self._is_over:
                        return
                    self._news.put(changes)
            raise BoxError("unreachable", messages.ENDED_WITH_SUPERVISOR(), running=False)
        except BoxError as error:
            self._news.put(error)

    def _latest_news(self) -> Changes | None:
        """Waits for news. Each describes every worker that runs, so only the latest counts."""
        latest = None
        while True:
            with suppress(Empty):
                news = self._news.get(timeout=WAKE_SECONDS)
                if isinstance(news, BoxError):
                    raise news
                if news:
                    self._heard |= {it["worker"]["id"]: it["worker"] for it in news["tasks"]}
                latest = news or latest
                if self._news.empty():
                    return latest

    def _take_in(self, changes: Changes) -> None:
        self._key = self._key or changes["batch_key"]
        if changes["batch_key"] != self._key:
            self.ended_by = self.ended_by or messages.ENDED_FROM_OUTSIDE()
        running = {worker["id"]: worker for worker in changes["running"]}
        for job in self.jobs:
            if job.worker and job.is_running:
                number = job.worker["id"]
                job.worker = running.get(number) or self._client.status(number)

    def _start_jobs(self, free: int) -> None:
        for job in filter(self._is_due, self.jobs):
            if free <= 0:
                return
            try:
                params = self._params | {"prompt": job.prompt, "batch_key": self._key}
                job.worker = self._client.call("worker.run", **params)
                free -= 1
            except BoxError as error:
                if error.kind == "busy" and "running" in error.data:
                    return  # Someone else has taken the slot, and its end will be news.
                if error.data.get("ends_batch"):
                    self.ended_by = self.ended_by or messages.ENDED_FROM_OUTSIDE()
                elif error.kind == "unreachable" or job.number == 1:
                    raise  # What is wrong with the first job is most likely wrong with all.
                else:
                    job.error = error.message
            if self._is_stopped:
                self._cancel_running()
            self._on_change()

    def _cancel_running(self) -> None:
        for job in self.jobs:
            if job.worker and job.is_running:
                with suppress(BoxError):  # `run` goes on showing it as running.
                    self._client.cancel(job.worker["id"])
