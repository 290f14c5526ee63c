"""The dialogs that put a task on a branch, and that undo it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text import gui_review
from agent_box.text.review import UNDO_VERBS
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import Applied, Undone

from ..model import formats
from ..model.connection import Connection
from ..model.review import branch_lines
from ..widgets.controls import Label, MessageBar, TextField, captioned
from ..widgets.form import WIDTH, FormDialog
from ..widgets.text_pane import TextPane


class BranchForm(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        connection: Connection,
        params: dict[str, Any],
        made: Callable[[Applied], object],
    ) -> None:
        super().__init__(parent)
        self.name = TextField()
        self.name.setText(f"task-{params['id']}")
        self.name.selectAll()

        def done(result: Applied) -> None:
            made(result)
            self.accept()

        def send() -> None:
            connection.call(
                self,
                "task.apply",
                done,
                self.failed,
                **params,
                branch=self.name.text().strip() or " ",
            )

        self.arrange(
            gui_review.TO_BRANCH(),
            gui_review.APPLY(),
            send,
            captioned(gui_review.BRANCH_NAME(), self.name),
        )
        self.name.setFocus()


class UndoForm(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        connection: Connection,
        params: dict[str, Any],
        plan: Undone,
        undone: Callable[[Undone], object],
    ) -> None:
        super().__init__(parent)
        self.files, warnings = TextPane(words.TABS["files"](), "code"), MessageBar()
        self.files.setFixedWidth(WIDTH)
        lines = (
            f"{UNDO_VERBS[it['change']]():8} {formats.one_line(it['path'])}" for it in plan["files"]
        )
        self.files.set("\n".join(lines))
        moves = "\n".join(branch_lines(plan))
        self.branches = Label(formats.paragraph(moves, 1500), wrap=True)
        self.branches.setFixedWidth(WIDTH)

        def done(result: Undone) -> None:
            undone(result)
            self.accept()

        question = gui_review.UNDO_LAST_TITLE if params.get("last") else gui_review.UNDO_TITLE
        title = question(folder=formats.folder(plan["folder"]))
        send = partial(connection.call, self, "task.undo", done, self.failed, **params)
        self.arrange(title, gui_review.UNDO(), send, self.files, self.branches, warnings)
        self.files.setVisible(bool(plan["files"]))
        self.branches.setVisible(bool(moves))
        warnings.show_messages(warnings_of(plan))
        self.default_to_cancel()
