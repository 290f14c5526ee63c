"""The form for a new task. Its text stays until a worker has started on it."""

from PySide6.QtCore import Signal

from agent_box.display.task_view import agent_name
from agent_box.wording import gui as words

from . import formats, theme
from .board import Board
from .folder import FolderField
from .layout import column, row
from .roster import Roster
from .starting import Starter
from .widgets import Button, Choice, Editor, Label, Note, Panel, field, shortcut


class Composer(Panel):
    closed = Signal()

    def __init__(self, board: Board, roster: Roster) -> None:
        super().__init__("card")
        self._board, self._roster = board, roster
        self._starter = Starter(self, board, self._started, self._refused)
        self._sent: str | None = None
        self.prompt = Editor(words.PROMPT_HINT(), 104)
        self.profile = Choice()
        self.place = Choice({name: label() for name, label in words.PLACES.items()})
        self.folder = FolderField(remote=bool(board.link.via))
        self.note = Note()
        self.start = Button(words.START(), self._start, "primary")
        settings = row(
            (field(words.PROFILE(), self.profile), 3),
            (self.folder, 5),
            (field(words.WORK_IN(), self.place), 3),
            gap=theme.APART,
        )
        cancel = Button(words.CANCEL(), self.closed.emit, "plain")
        buttons = row(Label(words.START_KEYS(), "small"), None, cancel, self.start)
        heading = Label(words.NEW_TASK(), "heading")
        parts = (heading, self.prompt, settings, self.note, buttons)
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.INSET, 16)))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            shortcut(self, keys, self._start)
        shortcut(self, "Escape", self.closed.emit)
        self.profile.currentIndexChanged.connect(self._suggest_folder)
        self.place.currentIndexChanged.connect(
            lambda: self.folder.setEnabled(self.place.value() != "scratch")
        )
        roster.changed.connect(self._offer_profiles)

    def _offer_profiles(self) -> None:
        first = not self.profile.count()
        self.profile.offer(
            {
                name: formats.dotted(name, agent_name(profile["agent_type"]))
                for name, profile in self._roster.profiles.items()
                if profile["agent_type"]
            }
        )
        if first and (hello := self._board.link.hello):
            self.profile.choose(hello["default_profile"] or "")
        self._suggest_folder()

    def _suggest_folder(self) -> None:
        profile = self._roster.profiles.get(self.profile.value())
        self.folder.suggest(profile["latest_cwd"] if profile else None)

    def _start(self) -> None:
        if self._sent is not None:
            return
        prompt, place = self.prompt.toPlainText(), self.place.value()
        params = {"profile": self.profile.value(), "prompt": prompt}
        if not prompt.strip():
            self.note.say(words.NEED_TEXT())
            self.prompt.setFocus()
        elif not params["profile"]:
            self.note.say(words.NEED_PROFILE())
        elif place != "scratch" and not self.folder.text():
            self.note.say(words.NEED_FOLDER())
            self.folder.entry.setFocus()
        else:
            self._sent = prompt
            self.note.say(None)
            self.start.set(words.STARTING())
            if place == "scratch":
                self._starter.start("worker.run", **params, scratch=True)
                return
            clone = place == "worktree"
            self.folder.resolve(
                lambda cwd: self._starter.start("worker.run", **params, cwd=cwd, worktree=clone),
                lambda error: self._refused(error.message),
            )

    def _started(self, _: object) -> None:
        if self.prompt.toPlainText() == self._sent:
            self.prompt.clear()
        self.folder.entry.setModified(False)
        self._refused(None)
        self._roster.reload()
        self.closed.emit()

    def _refused(self, problem: str | None) -> None:
        self._sent = None
        self.start.set(words.START())
        self.note.say(problem)
