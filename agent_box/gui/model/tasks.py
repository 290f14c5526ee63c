"""The window's copy of the tasks. A task changes only when the supervisor reports a change."""

import gc
import time
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from agent_box.text import tasks as task_words
from agent_box.text.display.results import has_failed, is_held, verdict
from agent_box.text.display.task_view import TaskView, history_line, task_view
from agent_box.text.messages import for_window, task_state
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Cancelled, Changes, Tasks
from agent_box_protocol.objects import Task, Worker

from .connection import Connection, ignore
from .drafts import Drafts

PAGE_SIZE = 200


@dataclass
class TaskEntry:
    """A task as it was last described, with what only this window knows of it."""

    task: Task
    # This stays the same when the worker ends, so that no row moves under the pointer.
    sort_key: tuple[bool, int]
    received_at: float = 0
    fresh: bool = False  # it was reported over the current connection
    # Each stop that got no answer: its index in the history, its time, and the worker's id.
    unanswered: list[tuple[int, str, int]] = field(default_factory=list)
    is_stopping: bool = False
    # A worker's end is reported before its changes, verdict and hold. Those are the old ones yet.
    awaits_result: bool = False
    stop_error: str | None = None  # why the latest stop failed, until the worker ends
    project: str = ""
    search_text: str = ""  # the text that a search is matched against

    @property
    def running(self) -> bool:
        return self.task["wait"] == "open"

    @property
    def current(self) -> bool:
        """Whether the task is open, or is closed but its worker still runs and holds a slot."""
        return self.task["state"] == "open" or self.running

    @property
    def needs_me(self) -> bool:
        """Whether the task has ended, and is unread, went wrong, is held or has unapplied work."""
        task = self.task
        went_wrong = task["worker"]["state"] != "done" or is_held(task) or has_failed(task)
        return not self.running and (
            task["wait"] == "unseen"
            or (went_wrong and task["state"] == "open")
            or task["unapplied"]
        )

    @property
    def age_ms(self) -> int:
        return int((time.monotonic() - self.received_at) * 1000)

    @property
    def verdict(self) -> str | None:
        return None if self.awaits_result else verdict(self.task["worker"])

    def view(self) -> TaskView:
        return task_view(self.task, linked=self.fresh, age_ms=self.age_ms)

    def history_lines(self) -> list[tuple[str, str]]:
        """The history, as times and lines."""
        lines = [(entry["at"], history_line(entry, for_window)) for entry in self.task["history"]]
        for place, at, worker_id in reversed(self.unanswered):
            lines.insert(place, (at, task_words.STOP_UNANSWERED(id=worker_id)))
        return lines


class TaskModel(QObject):
    changed = Signal(int)  # a task's id
    listed = Signal()  # the set of tasks, or of running tasks, may have changed
    closed = Signal(int)  # the id of a task that was closed from this window
    ended = Signal(int)  # the id of a task whose worker has just ended, once its result is known

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.connection, self.drafts = connection, Drafts(self)
        self.tasks: dict[int, TaskEntry] = {}
        self.listed_states: set[str] = set()  # `open` and `closed`, once their first page is here
        self._running: set[int] = set()
        self._is_loading_page = False
        connection.opened.connect(self._catch_up)
        connection.changed.connect(self._mark_stale)
        connection.notified.connect(self._on_changes)

    def running(self) -> list[Worker]:
        return [self.tasks[task_id].task["worker"] for task_id in sorted(self._running)]

    def load(self, state: str, before: int | None = None, *, only_newest: bool = False) -> None:
        """Fetch every task in `state`, a page at a time, so that a search covers them all."""

        def loaded(page: Tasks) -> None:
            self.listed_states.add(state)
            self.put_page(page["tasks"])
            if only_newest:
                return
            if page["more"]:
                gc.freeze()  # A full collection among thousands of tasks would stall the window.
                self.load(state, page["tasks"][-1]["id"])
            elif state == "open":
                for task_id in [
                    it for it, entry in self.tasks.items() if entry.current and not entry.fresh
                ]:
                    self.fetch(task_id)  # The task was closed while we were disconnected.

        where = {} if before is None else {"before": before}
        self.connection.call(
            self, "task.list", loaded, ignore, state=state, limit=PAGE_SIZE, **where
        )

    def fetch(self, task_id: int) -> None:
        def failed(error: BoxError) -> None:
            if error.kind == "not_found":
                self.tasks.pop(task_id, None)
                self._running.discard(task_id)
                self.listed.emit()

        self.connection.call(self, "task.status", self.put, failed, id=task_id)

    def put_page(self, tasks: list[Task]) -> None:
        self._is_loading_page = True
        for task in tasks:
            self.put(task)
        self._is_loading_page = False
        self.listed.emit()

    def put(self, task: Task, *, is_event: bool = False) -> None:
        entry = self.tasks.get(task["id"])
        running = task["wait"] == "open"
        sort_key = running or is_event, task["worker"]["id"]
        if entry is None:
            entry = self.tasks[task["id"]] = TaskEntry(task, sort_key)
            before = None
        else:
            before = _recency(entry.task)
            if entry.fresh and not is_event and _recency(task) < before:
                return  # A notification has already brought a newer state than this answer's.
            if task["worker"]["id"] != entry.task["worker"]["id"]:
                entry.sort_key = sort_key
        was_running = before is not None and entry.running
        entry.task, entry.project = task, task["project"] or ""
        numbers = (f"#{number}" for number in task["workers"])
        about = (*numbers, task["title"], entry.project, task["worker"]["profile"])
        entry.search_text = " ".join(about).casefold()
        (self._running.add if running else self._running.discard)(task["id"])
        if not running:
            entry.stop_error = None  # The worker has ended, and the history says how.
        too_brief_to_see = (
            is_event and task["wait"] == "unseen" and (before or ())[:2] != _recency(task)[:2]
        )
        if (was_running and not running) or too_brief_to_see:
            self._await_result(entry)
        if task["pruned"] and is_event:
            self.drafts.discard(task)
        self._mark_fresh(entry)
        if not self._is_loading_page:
            self.listed.emit()

    def _await_result(self, entry: TaskEntry) -> None:
        """`task.status` answers only when the result is known."""
        number = entry.task["id"]

        def answered(answer: Task | BoxError) -> None:
            entry.awaits_result = False
            if not isinstance(answer, BoxError):
                self.put(answer)
            if number in self.tasks:
                self.changed.emit(number)
                self.ended.emit(number)

        entry.awaits_result = True
        self.connection.call(self, "task.status", answered, answered, id=number)

    def stop(self, task_id: int) -> None:
        """Stop the task's worker. Until the answer comes, calling this again sends nothing."""
        entry = self.tasks[task_id]
        worker_id = entry.task["worker"]["id"]

        def answered(result: Cancelled) -> None:
            entry.is_stopping = False
            if not result["cancelled"]:
                entry.stop_error = for_window(task_state.WORKER_NOT_RUNNING(id=worker_id))
            self.changed.emit(task_id)
            self.fetch(task_id)

        def failed(error: BoxError) -> None:
            entry.is_stopping = False
            self.note_failed_stop(task_id, worker_id, error)

        if not entry.is_stopping:
            entry.is_stopping, entry.stop_error = True, None
            self.changed.emit(task_id)
            self.connection.call(self, "worker.cancel", answered, failed, id=worker_id, by="gui")

    def note_failed_stop(self, task_id: int, worker_id: int, error: BoxError) -> None:
        entry = self.tasks[task_id]
        entry.stop_error = for_window(error.message)
        if error.kind == "unreachable":
            now = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())
            entry.unanswered.append((len(entry.task["history"]), now, worker_id))
            entry.stop_error = task_words.STOP_UNANSWERED(id=worker_id)
        self.changed.emit(task_id)

    def _mark_fresh(self, entry: TaskEntry) -> None:
        entry.received_at, entry.fresh = time.monotonic(), True
        self.changed.emit(entry.task["id"])

    def _on_changes(self, changes: Changes) -> None:
        for task in changes["tasks"]:
            self.put(task, is_event=True)
        for worker in changes["running"]:
            if (task_id := worker["task"]) is None:
                continue
            entry = self.tasks.get(task_id)
            if entry is None or entry.task["worker"]["id"] < worker["id"]:
                self.fetch(task_id)
            elif entry.running and entry.task["worker"]["id"] == worker["id"]:
                entry.task["worker"] = worker
                self._mark_fresh(entry)
        # If a worker is refused after it got its id, its task is deleted with no notification.
        for task_id in self._running - {worker["task"] for worker in changes["running"]}:
            self.fetch(task_id)

    def _mark_stale(self) -> None:
        if self.connection.state != "up":
            for task_id, entry in self.tasks.items():
                entry.fresh = False
                if entry.running:
                    self.changed.emit(task_id)

    def _catch_up(self) -> None:
        self.connection.call(self, "supervisor.watch", ignore, ignore)
        for task_id in self._running:
            self.fetch(task_id)
        for state in {"open", *self.listed_states}:
            self.load(state)


def _recency(task: Task) -> tuple[int, bool, int]:
    """A value that only grows during a task's life, so it tells which report is newer."""
    return len(task["workers"]), task["wait"] != "open", len(task["history"])
