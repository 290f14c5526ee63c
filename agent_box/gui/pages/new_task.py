"""The form for a new task. Its text stays until a worker has started on it."""

from typing import Any

from PySide6.QtCore import Signal

from agent_box.core.settings.run_options import OF_RUN
from agent_box.text import gui as words
from agent_box.text import gui_review
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.errors import BoxError

from ..model import formats
from ..model.profiles import Roster
from ..model.starting import Starter
from ..model.tasks import Board
from ..widgets import theme
from ..widgets.controls import Button, Choice, Editor, Label, Note, Panel, field, shortcut
from ..widgets.folder_field import FolderField
from ..widgets.layout import column, row
from ..widgets.option_fields import OptionFields, offered

IN_SIGHT = ("check", "retry", "model", "max_cost")


class Composer(Panel):
    closed = Signal()
    started = Signal(list)  # the ids of the new tasks

    def __init__(self, board: Board, roster: Roster) -> None:
        super().__init__("card")
        self._board, self._roster = board, roster
        self._starter = Starter(self, board, self._started, self._refused)
        self._sent: str | None = None
        self.prompt = Editor(words.PROMPT_HINT(), 104)
        self.profile = Choice()
        self.place = Choice({name: label() for name, label in words.PLACES.items()})
        self.folder = FolderField(remote=bool(board.link.via))
        self.options, self.rival = OptionFields(IN_SIGHT, 4), Choice()
        self.more = OptionFields(offered(OF_RUN, but=(*IN_SIGHT, "scratch", "worktree")), 4)
        self.more.hide()
        self.unfold = Button(
            gui_review.MORE_OPTIONS(), lambda: self.more.setVisible(self.more.isHidden()), "plain"
        )
        self.note = Note()
        self.start = Button(words.START(), self._start, "primary")
        settings = row(
            (field(words.PROFILE(), self.profile), 3),
            (self.folder, 5),
            (field(words.WORK_IN(), self.place), 3),
            (field(gui_review.COMPARE_WITH(), self.rival), 3),
            gap=theme.APART,
        )
        cancel = Button(words.CANCEL(), self.closed.emit, "plain")
        buttons = row(self.unfold, None, Label(words.START_KEYS(), "small"), cancel, self.start)
        heading = Label(words.NEW_TASK(), "heading")
        parts = (heading, self.prompt, settings, self.options, self.more, self.note, buttons)
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.INSET, 16)))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            shortcut(self, keys, self._start)
        self.rival.activated.connect(self._keep_rivals_apart)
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
        names = [name for name, profile in self._roster.profiles.items() if profile["agent_type"]]
        self.rival.offer({"": gui_review.NOBODY(), **{name: name for name in names}})
        if first and (hello := self._board.link.hello):
            self.profile.choose(hello["default_profile"] or "")
        self._suggest_folder()

    def _keep_rivals_apart(self) -> None:
        if self.rival.value() and self.place.value() == "folder":
            self.place.choose("worktree")

    def _suggest_folder(self) -> None:
        profile = self._roster.profiles.get(self.profile.value())
        self.folder.suggest(profile["latest_cwd"] if profile else None)

    def _start(self) -> None:
        if self._sent is not None:
            return
        prompt, place = self.prompt.toPlainText(), self.place.value()
        try:
            params = {"prompt": prompt, **self.options.values(), **self.more.values()}
        except BoxError as error:
            self.note.say(error.message)
            return
        profile, rival = self.profile.value(), self.rival.value()
        params |= {"profiles": [profile, rival]} if rival else {"profile": profile}
        method = "worker.run_each" if rival else "worker.run"
        if not prompt.strip():
            self.note.say(words.NEED_TEXT())
            self.prompt.setFocus()
        elif not profile:
            self.note.say(words.NEED_PROFILE())
        elif place != "scratch" and not self.folder.text():
            self.note.say(words.NEED_FOLDER())
            self.folder.entry.setFocus()
        else:
            self._sent = prompt
            self.note.say(None)
            self.start.set(words.STARTING())
            if place == "scratch":
                self._starter.start(method, **params, scratch=True)
                return
            clone = place == "worktree"
            self.folder.resolve(
                lambda cwd: self._starter.start(method, **params, cwd=cwd, worktree=clone),
                lambda error: self._refused(error.message),
            )

    def _started(self, answer: Any) -> None:
        if self.prompt.toPlainText() == self._sent:
            self.prompt.clear()
        self.folder.entry.setModified(False)
        self._refused(None)
        self._roster.reload()
        self.started.emit([worker["task"] for worker in answer.get("workers", [answer])])

    def _refused(self, problem: str | None) -> None:
        self._sent = None
        self.start.set(words.START())
        self.note.say(problem)
