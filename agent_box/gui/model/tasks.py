"""What the window knows of tasks. Only the supervisor's word changes one."""

import gc
import time
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from agent_box.text import tasks as task_words
from agent_box.text.display.task_view import TaskView, history_line, task_view
from agent_box.text.messages import for_window
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Cancelled, Changes, Tasks
from agent_box_protocol.objects import Task, Worker

from .connection import Link, ignore

PAGE = 200


@dataclass
class Known:
    """A task as it was last described, with what only this window knows of it."""

    task: Task
    rank: tuple[bool, int]  # fixed while it runs and ends, so that no line moves under the pointer
    heard_at: float = 0
    fresh: bool = False  # described over the link that is up now
    # Stops that got no answer: their place among the supervisor's lines, when, and the worker.
    unanswered: list[tuple[int, str, int]] = field(default_factory=list)
    is_stopping: bool = False
    stop_trouble: str | None = None  # what is to be said of the last stop, while it runs
    draft: str = ""  # a follow-up that is half written
    project: str = ""
    searched: str = ""  # all that a search looks through

    @property
    def running(self) -> bool:
        return self.task["wait"] == "open"

    @property
    def current(self) -> bool:
        """Open, or closed with its worker left running: that one still holds a slot."""
        return self.task["state"] == "open" or self.running

    @property
    def needs_me(self) -> bool:
        """It has ended, and is unread, went wrong, or holds work that is nowhere else."""
        task = self.task
        is_unwell = task["state"] == "open" and task["worker"]["state"] != "done"
        return not self.running and (
            task["wait"] == "unseen" or is_unwell or bool(task["unapplied"])
        )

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
    closed = Signal(int)  # the id of a task that was closed from this window
    ended = Signal(int)  # the id of a task whose worker has just been heard to end

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.link = link
        self.tasks: dict[int, Known] = {}
        self.listed_states: set[str] = set()  # `open` and `closed`, once their first page is here
        self._running: set[int] = set()
        self._is_quiet = False
        link.opened.connect(self._catch_up)
        link.changed.connect(self._doubt)
        link.notified.connect(self._apply)

    def running(self) -> list[Worker]:
        return [self.tasks[task_id].task["worker"] for task_id in sorted(self._running)]

    def load(self, state: str, before: int | None = None) -> None:
        """All such tasks, a page at a time, so that a search sees every one."""

        def loaded(page: Tasks) -> None:
            self._is_quiet = True
            for task in page["tasks"]:
                self.learn(task)
            self._is_quiet = False
            self.listed_states.add(state)
            self.listed.emit()
            if page["more"]:
                gc.freeze()  # A full collection among thousands of tasks would stall the window.
                self.load(state, page["tasks"][-1]["id"])
            elif state == "open":
                for task_id in [
                    it for it, known in self.tasks.items() if known.current and not known.fresh
                ]:
                    self.fetch(task_id)  # It was closed while the link was down.

        where = {} if before is None else {"before": before}
        self.link.call(self, "task.list", loaded, ignore, state=state, limit=PAGE, **where)

    def fetch(self, task_id: int) -> None:
        def failed(error: BoxError) -> None:
            if error.kind == "not_found":
                self.tasks.pop(task_id, None)
                self._running.discard(task_id)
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
            if known.fresh and not news and _stage(task) < before:
                return  # an answer that was overtaken by later news
            if task["worker"]["id"] != known.task["worker"]["id"]:
                known.rank = rank
        was_running = before is not None and known.running
        known.task, known.project = task, task["project"] or ""
        about = (f"#{task['id']}", task["title"], known.project, task["worker"]["profile"])
        known.searched = " ".join(about).casefold()
        (self._running.add if running else self._running.discard)(task["id"])
        if not running:
            known.stop_trouble = None  # Whatever it doubted is now known, and is in the history.
        self._heard(known)
        if not self._is_quiet:
            self.listed.emit()
        too_brief_to_see = (
            news and task["wait"] == "unseen" and (before or ())[:2] != _stage(task)[:2]
        )
        if (was_running and not running) or too_brief_to_see:
            self.ended.emit(task["id"])

    def stop(self, task_id: int) -> None:
        """Until the answer comes, asking again sends nothing."""
        known = self.tasks[task_id]
        worker_id = known.task["worker"]["id"]

        def answered(result: Cancelled) -> None:
            known.is_stopping = False
            known.stop_trouble = None if result["cancelled"] else result["message"]
            self.changed.emit(task_id)
            self.fetch(task_id)

        def failed(error: BoxError) -> None:
            known.is_stopping = False
            self.note_failed_stop(task_id, worker_id, error)

        if not known.is_stopping:
            known.is_stopping, known.stop_trouble = True, None
            self.changed.emit(task_id)
            self.link.call(self, "worker.cancel", answered, failed, id=worker_id, by="gui")

    def note_failed_stop(self, task_id: int, worker_id: int, error: BoxError) -> None:
        known = self.tasks[task_id]
        known.stop_trouble = for_window(error.message)
        if error.kind == "unreachable":
            now = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())
            known.unanswered.append((len(known.task["history"]), now, worker_id))
            known.stop_trouble = task_words.STOP_UNANSWERED(id=worker_id)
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
        # A worker that is refused after it got its number takes its task with it, unannounced.
        for task_id in self._running - {worker["task"] for worker in changes["running"]}:
            self.fetch(task_id)

    def _doubt(self) -> None:
        if self.link.state != "up":
            for task_id, known in self.tasks.items():
                known.fresh = False
                if known.running:
                    self.changed.emit(task_id)

    def _catch_up(self) -> None:
        self.link.call(self, "supervisor.watch", ignore, ignore)
        for task_id in self._running:
            self.fetch(task_id)
        for state in {"open", *self.listed_states}:
            self.load(state)


def _stage(task: Task) -> tuple[int, bool, int]:
    """Never goes down in a task's life."""
    return len(task["workers"]), task["wait"] != "open", len(task["history"])
