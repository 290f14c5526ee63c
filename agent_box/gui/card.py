"""One task. What it shows and offers comes from `task_view`; this only draws and asks."""

from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from agent_box.display.task_view import agent_name, closing_question, duration
from agent_box.wording import gui as words
from agent_box.wording import tasks as task_words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Cancelled
from agent_box_protocol.objects import Task

from . import formats, theme
from .board import Board, Known
from .details import Details
from .layout import column, holder, row
from .starting import Starter
from .widgets import Button, Editor, Label, Line, Note, Panel, restyle, set_shown, shortcut, tip

Asking = Literal["none", "done", "dropped"]


class Card(Panel):
    def __init__(self, board: Board, known: Known) -> None:
        super().__init__("card")
        self.board, self.known = board, known
        self._asking: Asking = "none"
        self._adding = self._stopping = self._closing = self._was_running = False
        self._starter = Starter(self, board, self._followed_up, self._say)

        self.title, self.about = Line(kind="heading"), Line(kind="small")
        self.state, self.figures = Label(kind="pill"), Line(kind="small")
        self.details = Details(board.link, known)
        self.note = Note()
        self.buttons = {
            "stop": Button("", self._stop, "danger"),
            "continue": Button("", self._follow_up),
            "add": Button("", self._add),
            "done": Button("", partial(self._ask, "done")),
            "drop": Button("", partial(self._ask, "dropped")),
        }
        # Stop has a corner to itself: it stays put as the card grows, and no other button takes
        # its place under a second click.
        stop, *others = self.buttons.values()
        names = column(self.title, self.about, gap=3)
        header = row((names, 1), gap=theme.APART)
        header.addWidget(self.state, 0, Qt.AlignmentFlag.AlignVCenter)
        header.addWidget(stop)
        self._footer = holder(row((self.figures, 1), *others))
        parts = (self.details, self._build_question(), self.note, self._build_adder(), self._footer)
        self.setLayout(column(header, *parts, gap=theme.APART, margin=(theme.INSET, 16)))
        shortcut(self, "Escape", self._back)
        self.refresh()

    def _build_question(self) -> QWidget:
        self.question = Label(wrap=True)
        kinds = {"stop": "danger", "leave": "", "back": ""}
        self.answers = {
            name: Button(label(), partial(self._answer, name), kinds[name])
            for name, label in task_words.ANSWERS.items()
        }
        self._question = Panel("note")
        restyle(self._question, tone="warn")
        answers = row(*self.answers.values(), None)
        self._question.setLayout(column(self.question, answers, gap=theme.APART, margin=16))
        return self._question

    def _build_adder(self) -> QWidget:
        self.requirement = Editor(words.REQUIREMENT_HINT(), 76)
        self.send = Button(words.SEND(), self._send_requirement, "primary")
        tip(self.send, "Ctrl+Enter")
        self._cancel = Button(words.CANCEL(), self._back, "plain")
        buttons = row(None, self._cancel, self.send)
        self._adder = holder(column(self.requirement, buttons))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            shortcut(self._adder, keys, self._send_requirement)
        return self._adder

    def stops(self) -> list[QWidget]:
        """What the Tab key visits, in order."""
        stop, *others = self.buttons.values()
        adding = (self.requirement, self._cancel, self.send)
        return [stop, *self.details.stops(), *self.answers.values(), *adding, *others]

    @property
    def asking(self) -> Asking:
        """The outcome that the card is asking about, in place of its contents."""
        return self._asking

    @asking.setter
    def asking(self, outcome: Asking) -> None:
        self._asking = outcome
        self.refresh()

    def refresh(self) -> None:
        task, view = self.known.task, self.known.view()
        worker = task["worker"]
        if self._was_running and not self.known.running:
            self.note.say(None)  # whatever it doubted is now known, and is in the history
        self._was_running = self.known.running
        if not self.known.running or task["state"] != "open":
            self._asking = "none"  # the question is no longer true
        asking, adding = self._asking != "none", self._adding and "add" in view.offers
        closed = task_words.CLOSED_AS.get(task["state"])
        command = worker["agent_type"] == "command"
        self.title.set(task["title"])
        self.about.set(
            formats.dotted(
                f"{agent_name(worker['agent_type'])} #{worker['id']}",
                None if command else worker["profile"],
                formats.folder(task["repository"] or worker["cwd"]),
                task_words.HISTORY["closed"](detail=closed()) if closed else None,
            )
        )
        self.state.setText(view.label)
        restyle(self.state, tone=theme.TONES.get(view.shows, ""))
        self.setAccessibleName(formats.dotted(self.title.text(), view.label))
        self.figures.set(self._figures())
        self.question.setText(closing_question(worker))
        self.details.refresh()
        for name, button in self.buttons.items():
            button.set(view.offers.get(name, ""))
            set_shown(button, name in view.offers and not asking, self)
        set_shown(self._question, asking, self)
        set_shown(self.details, not asking, self)
        set_shown(self._adder, adding, self)
        set_shown(self._footer, not (asking or adding), self)

    def _figures(self) -> str:
        known, worker = self.known, self.known.task["worker"]
        if self._stopping or self._closing or self._starter.busy:
            return words.AWAITING()
        step, elapsed, limit = (
            worker["progress"]["step"],
            worker["elapsed_ms"],
            worker["timeout_ms"],
        )
        used = None
        if elapsed is not None:
            used = duration(elapsed + (known.age_ms if known.running and known.fresh else 0))
            if known.running and limit:
                used = words.TIME_OF(used=used, limit=duration(limit))
        return formats.dotted(
            words.STEP(step=step) if step else None,
            *formats.spent(worker["progress"]["usage"]),
            used,
            words.EXIT_CODE(code=worker["exit_code"]) if worker["exit_code"] else None,
        )

    def _say(self, problem: str | None, tone: str = "bad") -> None:
        self.note.say(problem, tone)
        self.refresh()

    def _stop(self) -> None:
        if self._stopping:
            return
        task_id, worker_id = self.known.task["id"], self.known.task["worker"]["id"]

        def answered(result: Cancelled) -> None:
            self._stopping = False
            self._say(None if result["cancelled"] else result["message"], "warn")
            self.board.fetch(task_id)

        def failed(error: BoxError) -> None:
            self._stopping = False
            self._stop_failed(error, worker_id)

        self._stopping = True
        self._say(None)
        self.board.link.call(self, "worker.cancel", answered, failed, id=worker_id, by="gui")

    def _stop_failed(self, error: BoxError, worker_id: int) -> None:
        if error.kind == "unreachable":
            self.board.note_unanswered_stop(self.known.task["id"], worker_id)
            self._say(task_words.STOP_UNANSWERED(id=worker_id), "warn")
        else:
            self._say(error.message)

    def _ask(self, outcome: Asking) -> None:
        if self.known.running:
            self.asking = outcome
            self.answers["back"].setFocus()
        else:
            self._close(outcome, "refuse")

    def _answer(self, answer: str) -> None:
        if answer == "back":
            self._back()
        else:
            self._close(self._asking, answer)

    def _back(self) -> None:
        self._adding = False
        self.asking = "none"

    def _close(self, outcome: Asking, if_running: str) -> None:
        if self._closing:
            return
        task_id, worker_id = self.known.task["id"], self.known.task["worker"]["id"]

        def closed(task: Task) -> None:
            self._closing = False
            self.board.learn(task)

        def failed(error: BoxError) -> None:
            self._closing = False
            self._asking = "none"
            if if_running == "stop":
                self._stop_failed(error, worker_id)
            else:
                self._say(error.message)

        self._closing = True
        self._say(None)
        params = {"id": task_id, "outcome": outcome, "if_running": if_running, "by": "gui"}
        self.board.link.call(self, "task.close", closed, failed, **params)

    def _add(self) -> None:
        self._adding = True
        self.refresh()
        self.requirement.setFocus()

    def _send_requirement(self) -> None:
        if (text := self.requirement.toPlainText()).strip():
            self._follow_up(text=text)
        else:
            self._say(words.NEED_TEXT())

    def _follow_up(self, **text: str) -> None:
        self.note.say(None)
        self._starter.start("task.continue", id=self.known.task["id"], **text)
        self.refresh()

    def _followed_up(self, _: object) -> None:
        if self._adding:
            self.requirement.clear()
        self._back()
