"""Closes a task. It asks first if a worker still runs, or if its work is nowhere else."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from agent_box.text import gui_task as words
from agent_box.text import tasks as task_words
from agent_box.text.display.results import is_held
from agent_box.text.display.task_view import closing_question
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Task

from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import Button, Label, Panel, restyle
from ..widgets.layout import column, row


class ClosingQuestion(Panel):
    changed = Signal()

    def __init__(
        self, task_model: TaskModel, entry: TaskEntry, tell: Callable[[str | None], object]
    ) -> None:
        super().__init__("note")
        self._task_model, self._entry, self._tell = task_model, entry, tell
        self.outcome: str | None = None  # `done` or `dropped`, while the question is asked
        self.busy = self._was_running = False
        self.label = Label(wrap=True)
        self.answers = {
            "stop": Button(task_words.ANSWERS["stop"](), partial(self._close, "stop"), "danger"),
            "leave": Button(task_words.ANSWERS["leave"](), partial(self._close, "leave")),
            "close": Button("", partial(self._close, "refuse"), "danger"),
            "back": Button(task_words.ANSWERS["back"](), self.withdraw),
        }
        restyle(self, tone="warn")
        answers = row(*self.answers.values(), None)
        self.setLayout(column(self.label, answers, gap=theme.APART, margin=16))

    def ask(self, outcome: str) -> None:
        """A worker's end is reported before its changes are known, so the task is fetched first."""

        def fetched(task: Task) -> None:
            self.busy = False
            self._task_model.put(task)
            self._ask(outcome)

        def failed(error: BoxError) -> None:
            self.busy = False
            self._tell(error.message)

        if self._entry.running:
            self._ask(outcome)
        elif not self.busy:
            self.busy, number = True, self._entry.task["id"]
            self._task_model.connection.call(self, "task.status", fetched, failed, id=number)

    def _ask(self, outcome: str) -> None:
        task, running = self._entry.task, self._entry.running
        if not (question := closing_question(task["worker"]) if running else _loss(task, outcome)):
            self._close("refuse", outcome)
            return
        self.outcome, self._was_running = outcome, running
        self.label.setText(question)
        self.answers["close"].set(words.CLOSE_ANYWAY[outcome]())
        for name in ("stop", "leave", "close"):
            self.answers[name].setVisible(running != (name == "close"))
        self.changed.emit()
        self.answers["back"].setFocus()

    def is_asked(self) -> bool:
        """A question lapses when the task is no longer as it describes."""
        if self._entry.running != self._was_running or self._entry.task["state"] != "open":
            self.outcome = None
        return self.outcome is not None

    def withdraw(self) -> None:
        self.outcome = None
        self.changed.emit()

    def _close(self, if_running: str, outcome: str | None = None) -> None:
        task_id, worker_id = self._entry.task["id"], self._entry.task["worker"]["id"]

        def closed(task: Task) -> None:
            self.busy = False
            self._task_model.put(task)
            # A worker that was stopped may have left work that the question did not mention.
            if not (self._entry.running or (if_running == "stop" and task["unapplied"])):
                self._task_model.closed.emit(task_id)

        def failed(error: BoxError) -> None:
            self.busy, self.outcome = False, None
            if if_running == "stop":
                self._task_model.note_failed_stop(task_id, worker_id, error)
            else:
                self._tell(error.message)

        if not self.busy:
            self.busy = True
            params = {"outcome": outcome or self.outcome, "if_running": if_running, "by": "gui"}
            self._tell(None)
            self._task_model.connection.call(
                self, "task.close", closed, failed, id=task_id, **params
            )


def _loss(task: Task, outcome: str) -> str | None:
    """What closing the task puts at risk, if anything."""
    if task["pruned"]:
        return None
    if task["workspace"] != "scratch":
        return words.HOLDS_WORK[outcome]() if task["unapplied"] or is_held(task) else None
    if changes := task["changes"]:
        is_empty = not (changes["files"] or changes["ignored"])
    else:  # Without a record of its changes, only the latest worker's files are known.
        is_empty = task["worker"]["files"] == [] and len(task["workers"]) == 1
    return None if is_empty else words.HOLDS_FILES()
