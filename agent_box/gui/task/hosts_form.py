"""Shows and edits the hosts that are admitted for a project."""

import re
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import hosts as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import ProjectHosts, UpdatedHosts

from ..model import formats
from ..model.connection import Connection
from ..widgets.controls import Label, TextArea
from ..widgets.form import WIDTH, FormDialog

Saved = Callable[[UpdatedHosts], object]


class HostsForm(FormDialog):
    def __init__(
        self, parent: QWidget, connection: Connection, found: ProjectHosts, saved: Saved
    ) -> None:
        super().__init__(parent)
        self.hosts, about = TextArea(words.FIELD_HINT(), 160), Label(words.ABOUT(), wrap=True)
        self.hosts.setPlainText("\n".join(found["hosts"]))
        about.setFixedWidth(WIDTH)

        def done(result: UpdatedHosts) -> None:
            saved(result)
            self.accept()

        def send() -> None:
            # Only the difference is sent, so that a host which was added elsewhere meanwhile stays.
            typed = re.findall(r"[^\s,，]+", self.hosts.toPlainText())
            change = {
                "add": [it for it in typed if it not in found["hosts"]],
                "remove": [it for it in found["hosts"] if it not in typed],
            }
            project = found["project"]
            connection.call(self, "hosts.update", done, self.failed, project=project, **change)

        title = words.TITLE(project=formats.folder(found["project"]))
        self.arrange(title, gui.SAVE(), send, about, self.hosts)
        self.hosts.setFocus()


def edit_hosts(
    parent: QWidget,
    connection: Connection,
    saved: Saved,
    failed: Callable[[BoxError], None],
    **where: object,
) -> None:
    """Open the form for the `project` or the task's `id` in `where`, once its list has come."""

    def show(found: ProjectHosts) -> None:
        HostsForm(parent.window(), connection, found, saved).open()

    connection.call(parent, "hosts.list", show, failed, **where)
