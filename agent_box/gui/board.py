"""What the window knows of tasks. Only the supervisor's word changes one."""

import time
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from agent_box.display.task_view import TaskView, history_line, task_view
from agent_box.wording import tasks as task_words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Changes, Tasks
from agent_box_protocol.objects import Task, Worker

from .link import Link, ignore

PAGE = 20


@dataclass
class Known:
    """A task as it was last described, with what only this window knows of it."""

    task: Task
    rank: tuple[bool, int]  # fixed while it runs and ends, so that no card moves under the pointer
    heard_at: float = 0
    fresh: bool = False  # described over the link that is up now
    # Stops that got no answer: their place among the supervisor's lines, when, and the worker.
    unanswered: list[tuple[int, str, int]] = field(default_factory=list)

    @property
    def running(self) -> bool:
        return self.task["wait"] == "open"

    @property
    def current(self) -> bool:
        """Open, or closed with its worker left running: that one still holds a slot."""
        return self.task["state"] == "open" or self.running

    @property
    def age_ms(self) -> int:
        return int((time.monotonic() - self.heard_at) * 1000)

    def view(self) -> TaskView:
        return task_view(self.task, linked=self.fresh, age_ms=self.age_ms)

    def story(self) -> list[tuple[str, str]]:
        """The history, as times and lines."""
        lines = [(entry["at"], history_line(entry)) for entry in self.task["history"]]
        for place, at, worker_id in reversed(self.unanswered):
            lines.insert(place, (at, task_words.STOP_UNANSWERED(id=worker_id)))
        return lines


class Board(QObject):
    changed = Signal(int)  # a task's id
    listed = Signal()  # which tasks there are, or which of them run
    ended = Signal(int)  # the id of a task whose worker has just been heard to end

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.link = link
        self.tasks: dict[int, Known] = {}
        # For `open` and `closed`, once listed: the id to page on from, or None at the end.
        self.cursors: dict[str, int | None] = {}
        link.opened.connect(self._catch_up)
        link.changed.connect(self._doubt)
        link.notified.connect(self._apply)

    def running(self) -> list[Worker]:
        return [known.task["worker"] for known in self.tasks.values() if known.running]

    def load(self, state: str, before: int | None = None) -> None:
        def loaded(page: Tasks) -> None:
            for task in page["tasks"]:
                self.learn(task)
            self.cursors[state] = page["tasks"][-1]["id"] if page["more"] else None
            self.listed.emit()

        where = {} if before is None else {"before": before}
        self.link.call(self, "task.list", loaded, ignore, state=state, limit=PAGE, **where)

    def fetch(self, task_id: int) -> None:
        def failed(error: BoxError) -> None:
            if error.kind == "not_found":
                self.tasks.pop(task_id, None)
                self.listed.emit()

        self.link.call(self, "task.status", self.learn, failed, id=task_id)

    def learn(self, task: Task, *, news: bool = False) -> None:
        known = self.tasks.get(task["id"])
        running = task["wait"] == "open"
        rank = running or news, task["worker"]["id"]
        if known is None:
            known = self.tasks[task["id"]] = Known(task, rank)
            before = None
        else:
            before = _stage(known.task)
            if known.fresh and _stage(task) < before:
                return  # an answer that was overtaken by later news
            if task["worker"]["id"] != known.task["worker"]["id"]:
                known.rank = rank
        was_running = before is not None and known.running
        known.task = task
        self._heard(known)
        if before != _stage(task):
            self.listed.emit()
        too_brief_to_see = news and task["wait"] == "unseen" and before != _stage(task)
        if (was_running and not running) or too_brief_to_see:
            self.ended.emit(task["id"])

    def note_unanswered_stop(self, task_id: int, worker_id: int) -> None:
        known = self.tasks[task_id]
        now = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())
        known.unanswered.append((len(known.task["history"]), now, worker_id))
        self.changed.emit(task_id)

    def _heard(self, known: Known) -> None:
        known.heard_at, known.fresh = time.monotonic(), True
        self.changed.emit(known.task["id"])

    def _apply(self, changes: Changes) -> None:
        for task in changes["tasks"]:
            self.learn(task, news=True)
        for worker in changes["running"]:
            if (task_id := worker["task"]) is None:
                continue
            known = self.tasks.get(task_id)
            if known is None or known.task["worker"]["id"] < worker["id"]:
                self.fetch(task_id)
            elif known.running and known.task["worker"]["id"] == worker["id"]:
                known.task["worker"] = worker
                self._heard(known)

    def _doubt(self) -> None:
        if self.link.state != "up":
            for task_id, known in self.tasks.items():
                known.fresh = False
                if known.running:
                    self.changed.emit(task_id)

    def _catch_up(self) -> None:
        self.link.call(self, "supervisor.watch", ignore, ignore)
        for task_id, known in self.tasks.items():
            if known.current:
                self.fetch(task_id)
        for state in {"open", *self.cursors}:
            self.load(state)


def _stage(task: Task) -> tuple[int, bool, bool]:
    """Never goes down in a task's life."""
    return task["worker"]["id"], task["wait"] != "open", task["state"] != "open"
