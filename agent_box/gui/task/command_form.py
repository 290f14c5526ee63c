"""Asks for a shell command that the project does not name: a check, or a preview's server."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from agent_box.text import gui_task as words

from ..widgets.controls import Label, TextField, captioned
from ..widgets.form import WIDTH, FormDialog


class CommandForm(FormDialog):
    def __init__(
        self, parent: QWidget, title: str, about: str, suggested: str, run: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self.command, explained = TextField(), Label(about, "small", wrap=True)
        self.command.setText(suggested)
        explained.setFixedWidth(WIDTH)

        def send() -> None:
            if command := self.command.text().strip():
                self.accept()
                run(command)
            else:
                self.refuse(words.NEED_COMMAND())

        self.arrange(title, words.RUN(), send, captioned(words.COMMAND(), self.command), explained)
        self.command.setFocus()
