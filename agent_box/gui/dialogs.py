"""The frame of a small form in its own window, and the simple ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QDialog, QLayout, QWidget

from agent_box.wording import desk
from agent_box.wording import gui as words
from agent_box.wording.review import UNDO_VERBS
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Applied, Undone
from agent_box_protocol.objects import ProfileInfo

from . import formats, theme, wsl
from .background import Background
from .folder import FolderField
from .layout import Item, column, row
from .link import Link
from .roster import Roster
from .text_pane import TextPane
from .widgets import Button, Entry, Label, Note, field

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
        self.ask_first()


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


class BranchForm(Form):
    def __init__(
        self, parent: QWidget, link: Link, params: dict[str, Any], made: Callable[[Applied], object]
    ) -> None:
        super().__init__(parent)
        self.name = Entry()
        self.name.setText(f"task-{params['id']}")
        self.name.selectAll()

        def done(result: Applied) -> None:
            made(result)
            self.accept()

        def send() -> None:
            link.call(
                self,
                "task.apply",
                done,
                self.failed,
                **params,
                branch=self.name.text().strip() or " ",
            )

        self.arrange(desk.TO_BRANCH(), desk.APPLY(), send, field(desk.BRANCH_NAME(), self.name))
        self.name.setFocus()


class UndoForm(Form):
    def __init__(
        self,
        parent: QWidget,
        link: Link,
        params: dict[str, Any],
        plan: Undone,
        undone: Callable[[Undone], object],
    ) -> None:
        super().__init__(parent)
        self.files, warnings = TextPane(words.TABS["files"](), "code"), Note()
        self.files.setFixedWidth(WIDTH)
        lines = (
            f"{UNDO_VERBS[it['change']]():8} {formats.one_line(it['path'])}" for it in plan["files"]
        )
        self.files.set("\n".join(lines))

        def done(result: Undone) -> None:
            undone(result)
            self.accept()

        title = desk.UNDO_TITLE(folder=formats.folder(plan["folder"]))
        send = partial(link.call, self, "task.undo", done, self.failed, **params)
        self.arrange(title, desk.UNDO(), send, self.files, warnings)
        warnings.say_each(plan["warnings"])
        self.ask_first()
