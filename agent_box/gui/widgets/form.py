"""The frame of a small form in its own window."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QLayout

from agent_box.text import gui as words
from agent_box_protocol.errors import BoxError

from . import theme
from .controls import Button, Label, MessageBar
from .layout import Item, column, row

WIDTH = 500


class FormDialog(QDialog):
    """A dialog that stays open, and keeps what was typed, until its request has succeeded."""

    def arrange(self, title: str, verb: str, send: Callable[[], None], *parts: Item) -> None:
        self._send, self._waiting = send, False
        self.message_bar = MessageBar()
        self.cancel = Button(words.CANCEL(), self.reject, "plain")
        self.submit = Button(verb, self._submit, "primary")
        heading = Label(title, "heading", wrap=True)
        heading.setFixedWidth(WIDTH)
        buttons = row(None, self.cancel, self.submit)
        layout = column(heading, *parts, self.message_bar, buttons, gap=14, margin=theme.INSET)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.submit.setDefault(True)
        self.setWindowTitle(title)
        self.finished.connect(self.deleteLater)

    def default_to_cancel(self) -> None:
        """Make Enter and Space press Cancel, for an action that destroys data or opens a URL."""
        self.submit.setDefault(False)
        self.cancel.setDefault(True)
        self.cancel.setFocus()

    def _submit(self) -> None:
        if not self._waiting:
            self._waiting = True
            self.message_bar.show_message(words.AWAITING(), "muted")
            self._send()

    def refuse(self, problem: str) -> None:
        self._waiting = False
        self.message_bar.show_message(problem)

    def failed(self, error: BoxError) -> None:
        self.refuse(error.message)
