"""Shows what a rewind would do to the task and to the user's folder, and does it if they agree."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from agent_box.text import gui_review
from agent_box.text import gui_task as words
from agent_box.text.review import UNDO_VERBS
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import Rewound
from agent_box_protocol.objects import FileChange

from ..model import formats
from ..model.connection import Connection
from ..model.review import branch_lines
from ..widgets.controls import Button, Label, MessageBar
from ..widgets.form import WIDTH, FormDialog
from ..widgets.layout import row
from ..widgets.text_pane import TextPane


class RewindForm(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        connection: Connection,
        params: dict[str, Any],
        rewound: Callable[[Rewound], object],
    ) -> None:
        super().__init__(parent)
        self._connection, self._params = connection, {**params, "by": "gui"}
        about = Label(words.REWIND_ABOUT(), "small", wrap=True)
        self.files, self.warnings = TextPane(words.REWIND(), "code"), MessageBar()
        self.keep_both = Button(gui_review.KEEP_BOTH(), self._keep_both)
        for part in (about, self.files):
            part.setFixedWidth(WIDTH)

        def done(result: Rewound) -> None:
            rewound(result)
            self.accept()

        def send() -> None:
            connection.call(self, "task.rewind", done, self.failed, **self._params)

        title = (
            words.UNREWIND_TITLE() if params.get("back") else words.REWIND_TITLE(id=params["id"])
        )
        parts = (about, self.files, self.warnings, row(self.keep_both, None))
        self.arrange(title, words.REWIND(), send, *parts)
        self.default_to_cancel()
        self._plan()

    def _plan(self) -> None:
        for part in (self.files, self.keep_both):
            part.hide()
        self.submit.setEnabled(False)
        self.message_bar.show_message(None)
        self._connection.call(
            self, "task.rewind", self._show, self._not_planned, **self._params, dry_run=True
        )

    def _show(self, plan: Rewound) -> None:
        in_folder = words.IN_FOLDER(folder=formats.folder(plan["folder"]))
        lines = [*_listed(words.IN_TASK(), plan["changed"]), *_listed(in_folder, plan["files"])]
        self.files.show()
        self.files.set("\n".join([*lines, *branch_lines(plan)]) or words.REWINDS_NOTHING())
        self.warnings.show_messages(warnings_of(plan))
        self.submit.setEnabled(True)

    def _not_planned(self, error: BoxError) -> None:
        self.failed(error)
        self.keep_both.setVisible(error.kind == "conflict" and "keep_both" not in self._params)

    def _keep_both(self) -> None:
        self._params["keep_both"] = True
        self.cancel.setFocus()
        self._plan()


def _listed(heading: str, files: list[FileChange]) -> list[str]:
    lines = [f"  {UNDO_VERBS[it['change']]():8} {formats.one_line(it['path'])}" for it in files]
    return [heading, *lines] if lines else []
