"""The hosts that a task's worker could not reach, each with a button that admits it."""

from collections.abc import Callable
from functools import partial

from agent_box.text import hosts as words
from agent_box.text.display.results import admittable_hosts
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import ProjectHosts, UpdatedHosts
from agent_box_protocol.objects import Task

from ..model import formats
from ..model.connection import Connection, ignore
from ..widgets import theme
from ..widgets.controls import Button, ElidedLabel, Label, Panel, restyle, set_shown
from ..widgets.layout import as_widget, column, row
from .hosts_form import edit_hosts

ROWS = 3
HOST_CHARS = 48


class BlockedHosts(Panel):
    """The worker chose the names, so each is admitted alone, and is never more than plain text."""

    def __init__(
        self, connection: Connection, task: Task, tell: Callable[[str | None, str], object]
    ) -> None:
        super().__init__("note")
        self._connection, self._task, self._tell = connection, task, tell
        self._listed: list[str] = []
        self._asked_for: object = None
        # A row keeps its host, so that a click cannot land on another that has just been blocked.
        self._shown: list[str] = []
        self.labels = [ElidedLabel() for _ in range(ROWS)]
        self.buttons = [Button(words.ALLOW(), partial(self._allow, it)) for it in range(ROWS)]
        self._rows = [
            as_widget(row((label, 1), button))
            for label, button in zip(self.labels, self.buttons, strict=True)
        ]
        self.more, self.edit = Label(kind="small"), Button(words.EDIT(), self.edit_list, "plain")
        last = row((self.more, 1), self.edit)
        self.setLayout(column(*self._rows, last, gap=theme.TIGHT, margin=(12, 9)))
        restyle(self, tone="warn")
        self.hide()

    def set(self, task: Task) -> None:
        self._task, blocked = task, admittable_hosts(task)
        if blocked and self._asked_for != (asked := (task["worker"]["id"], list(blocked))):
            self._asked_for = asked
            self._connection.call(self, "hosts.list", self._take_list, ignore, id=task["id"])
        waiting = [host for host in blocked if host not in self._listed]
        if not set(waiting) & set(self._shown):
            self._shown = []
        self._shown = list(dict.fromkeys([*self._shown, *waiting]))[:ROWS]
        for place, whole in enumerate(self._rows):
            whole.setVisible(place < len(self._shown))
        for host, label, button in zip(self._shown, self.labels, self.buttons, strict=False):
            # The end of a name says whose it is, so a long one loses its beginning.
            short = host if len(host) <= HOST_CHARS else f"…{host[-HOST_CHARS:]}"
            wording = words.BLOCKED.get(blocked.get(host, ""), words.BLOCKED["host"])
            label.set(wording(host=short))
            button.setEnabled(host in waiting)
            button.setAccessibleName(words.ALLOW_HOST(host=host))
        rest = len(set(waiting) - set(self._shown))
        self.more.setText(words.MORE_BLOCKED(count=rest) if rest else "")
        set_shown(self, bool(waiting), self.parentWidget() or self)

    def edit_list(self) -> None:
        edit_hosts(self, self._connection, self._updated, self._failed, id=self._task["id"])

    def _allow(self, place: int) -> None:
        params = {"id": self._task["id"], "add": [self._shown[place]]}
        self._connection.call(self, "hosts.update", self._updated, self._failed, **params)

    def _take_list(self, found: ProjectHosts) -> None:
        self._listed = found["hosts"]
        self.set(self._task)

    def _updated(self, done: UpdatedHosts) -> None:
        self._take_list(done)
        if warnings := warnings_of(done):
            self._tell(warnings[0], "warn")
        elif done["added"]:
            project = formats.folder(done["project"])
            self._tell(words.ADDED(hosts=", ".join(done["added"]), project=project), "good")
        else:
            self._tell(None, "good")

    def _failed(self, error: BoxError) -> None:
        self._tell(error.message, "bad")
