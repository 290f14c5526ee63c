"""The line at the top of a task's page: why its work waits, or where it has landed."""

from collections.abc import Callable

from agent_box.text import gui_task as words
from agent_box.text import review
from agent_box_protocol.messages import message_at, warnings_of
from agent_box_protocol.objects import Check, Landing, Task, Worker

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
        lines, tone = ([], "") if is_live(task) else _outcome(task, visit)
        leads_on = bool(lines) and tone != "good" and leads_to_changes and has_diff(task)
        set_shown(self.see_changes, leads_on, self.parentWidget() or self)
        self.show_messages(lines, tone)

    def _take_visit(self, worker: Worker) -> None:
        self._visit = worker
        self.set(self._task, leads_to_changes=self._leads_to_changes)


def _outcome(task: Task, visit: Worker | None) -> tuple[list[str], str]:
    landing = visit["landing"] if visit else None
    if visit and landing and visit["state"] != "done":
        # The error says how far the landing got. A stopped one has none that does.
        got = landed_line(landing) if landing["commit"] else ""
        return [got, message_at(visit, "error"), *warnings_of(visit)], "bad"
    if landed := task["landed"]:
        if visit and landing:
            return [landed_line(landing), *warnings_of(visit)], "good"
        return [landed_line({**landed, "pushed": False})], "good"
    hold, check = hold_of(task), task["check"]
    if check and task["verdict"] == "failed":
        return [words.FAILED(command=formats.one_line(check["command"], 120)), hold], "bad"
    if check and task["verdict"] == "altered" and task["unapplied"]:
        return [hold or altered_line(check)], "warn"
    return [hold] if hold else [], "warn"


def landed_line(landing: Landing) -> str:
    said = words.LANDED(branch=landing["branch"], commit=(landing["commit"] or "")[:COMMIT_CHARS])
    return f"{said} {landing['url'] or (words.PUSHED() if landing['pushed'] else '')}".strip()


def altered_line(check: Check) -> str:
    names = ", ".join(formats.one_line(it, 80) for it in check["altered"][:NAMED_FILES])
    if (rest := len(check["altered"]) - NAMED_FILES) > 0:
        names = words.AND_MORE(names=names, count=rest)
    return words.ALTERED(files=names)
