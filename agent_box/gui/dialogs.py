"""The frame of a small form in its own window, and the two simplest of them."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QLayout, QWidget

from agent_box.wording import gui as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ProfileInfo

from . import theme, wsl
from .background import Background
from .folder import FolderField
from .layout import Item, column, row
from .roster import Roster
from .widgets import Button, Label, Note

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


class DeleteForm(Form):
    def __init__(self, parent: QWidget, roster: Roster, name: str) -> None:
        super().__init__(parent)

        def deleted(_: object) -> None:
            roster.reload()
            self.accept()

        self.arrange(
            words.DELETE_TITLE(name=name),
            words.DELETE(),
            lambda: roster.link.call(self, "profile.delete", deleted, self.failed, name=name),
            Label(words.DELETE_WARNING(), wrap=True),
        )
        self.submit.setProperty("kind", "danger")
        self.cancel.setDefault(True)


class LaunchForm(Form):
    def __init__(self, parent: QWidget, roster: Roster, profile: ProfileInfo, resume: bool) -> None:
        super().__init__(parent)
        self._roster, self._name, self._resume = roster, profile["name"], resume
        self.folder = FolderField(remote=bool(roster.link.via))
        self.folder.suggest(profile["latest_cwd"])
        title = (words.RESUME_TITLE if resume else words.LAUNCH_TITLE)(name=self._name)
        self.arrange(title, words.OPEN_TERMINAL(), self._launch, self.folder)

    def _launch(self) -> None:
        name, resume = self._name, self._resume
        if folder := self.folder.text():
            Background(
                self,
                lambda: wsl.launch_profile(name, folder, resume=resume),
                self._launched,
                self.failed,
            )
        else:
            self.refuse(words.NEED_FOLDER())

    def _launched(self, _: int) -> None:
        self._roster.reload()
        self.accept()
