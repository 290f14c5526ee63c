"""The line at the top of a task's page: why its work waits, or where it has landed."""

from collections.abc import Callable

from agent_box.text import gui_task as words
from agent_box.text import review
from agent_box.text.landing import LANDED, progress_lines
from agent_box_protocol.messages import message_at, warnings_of
from agent_box_protocol.objects import Check, Task, Worker

from ..model import formats
from ..model.connection import Connection, ignore
from ..model.review import COMMIT_CHARS, has_diff, hold_of, is_live
from ..widgets.controls import Button, MessageBar, set_shown

NAMED_FILES = 4


class OutcomeBar(MessageBar):
    def __init__(self, connection: Connection, see_changes: Callable[[], object]) -> None:
        see = Button(review.OFFERS["diff"](), see_changes)
        super().__init__(see)
        self.see_changes, self._connection = see, connection
        self._asked_for = 0
        self._visit: Worker | None = None

    def set(self, task: Task, *, leads_to_changes: bool) -> None:
        self._task, self._leads_to_changes = task, leads_to_changes
        latest = task["workers"][-1]
        # A task's `worker` is not a landing or a check that has ended, so that is asked for.
        if latest not in (task["worker"]["id"], self._asked_for):
            self._asked_for = latest
            self._connection.call(self, "worker.status", self._take_visit, ignore, id=latest)
        visit = self._visit if self._visit and self._visit["id"] == latest else None
        lines, tone = (
            ([], "") if is_live(task) else _outcome(task, visit, is_brief=not leads_to_changes)
        )
        leads_on = bool(lines) and tone != "good" and leads_to_changes and has_diff(task)
        set_shown(self.see_changes, leads_on, self.parentWidget() or self)
        self.show_messages(lines, tone)

    def _take_visit(self, worker: Worker) -> None:
        self._visit = worker
        self.set(self._task, leads_to_changes=self._leads_to_changes)


def _outcome(task: Task, visit: Worker | None, *, is_brief: bool) -> tuple[list[str], str]:
    if visit and visit["landing"]:
        said = [*progress_lines(visit), message_at(visit, "error"), *warnings_of(visit)]
        if visit["state"] != "done" or task["landed"]:
            return said, "good" if visit["state"] == "done" else "bad"
    if landed := task["landed"]:
        commit = landed["commit"][:COMMIT_CHARS]
        return [LANDED(task=task["id"], branch=landed["branch"], commit=commit)], "good"
    hold, check = hold_of(task), task["check"]
    if check and task["verdict"] == "failed":
        failed = words.FAILED(command=formats.one_line(check["command"], 120))
        return [failed, *([] if is_brief else _last_lines(check["output"])), hold], "bad"
    if check and task["verdict"] == "altered" and task["unapplied"]:
        said = [words.AS_THEY_WERE(), *_last_lines(check["original_output"])[-1:]]
        return [hold or altered_line(check), " ".join(said) if said[1:] else ""], "warn"
    return [hold] if hold else [], "warn"


def _last_lines(output: str | None) -> list[str]:
    lines = [formats.one_line(it, 120) for it in (output or "").splitlines() if it.strip()]
    return lines[-2:]


def altered_line(check: Check) -> str:
    names = ", ".join(formats.one_line(it, 80) for it in check["altered"][:NAMED_FILES])
    if (rest := len(check["altered"]) - NAMED_FILES) > 0:
        names = words.AND_MORE(names=names, count=rest)
    return words.ALTERED(files=names)
