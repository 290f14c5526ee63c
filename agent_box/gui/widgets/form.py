"""The frame of a small form in its own window."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QLayout

from agent_box.text import gui as words
from agent_box_protocol.errors import BoxError

from . import theme
from .controls import Button, Label, Note
from .layout import Item, column, row

WIDTH = 500


class Form(QDialog):
    """It stays open, with what was typed, until its request has succeeded."""

    def arrange(self, title: str, verb: str, send: Callable[[], None], *parts: Item) -> None:
        self._send, self._waiting = send, False
        self.note = Note()
        self.cancel = Button(words.CANCEL(), self.reject, "plain")
        self.submit = Button(verb, self._submit, "primary")
        heading = Label(title, "heading", wrap=True)
        heading.setFixedWidth(WIDTH)
        buttons = row(None, self.cancel, self.submit)
        layout = column(heading, *parts, self.note, buttons, gap=14, margin=theme.INSET)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.submit.setDefault(True)
        self.setWindowTitle(title)
        self.finished.connect(self.deleteLater)

    def ask_first(self) -> None:
        """For what destroys or reaches outside: a stray Enter or Space presses Cancel."""
        self.submit.setDefault(False)
        self.cancel.setDefault(True)
        self.cancel.setFocus()

    def _submit(self) -> None:
        if not self._waiting:
            self._waiting = True
            self.note.say(words.AWAITING(), "muted")
            self._send()

    def refuse(self, problem: str) -> None:
        self._waiting = False
        self.note.say(problem)

    def failed(self, error: BoxError) -> None:
        self.refuse(error.message)
