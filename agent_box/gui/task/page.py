"""One task, filling the page. What it shows and offers comes from `task_view`."""

from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from agent_box.core.settings.run_options import OF_CONTINUE
from agent_box.text import gui as words
from agent_box.text import gui_review
from agent_box.text import tasks as task_words
from agent_box.text.display.results import running_stage, verdict, verdict_label
from agent_box.text.display.spending import budget_label, limit_label, source_label
from agent_box.text.display.task_view import (
    WITHOUT_TERMINAL,
    agent_name,
    closing_question,
    duration,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Task

from ..model import formats, terminal
from ..model.background import Background
from ..model.connection import ignore
from ..model.starting import Starter
from ..model.tasks import Board, Known
from ..widgets import theme
from ..widgets.controls import (
    Button,
    Editor,
    Label,
    Line,
    Note,
    Panel,
    restyle,
    set_shown,
    shortcut,
    tip,
)
from ..widgets.keys import KEYS
from ..widgets.layout import column, holder, row
from ..widgets.option_fields import OptionFields, offered
from .tabs import Details

Asking = Literal["none", "done", "dropped"]
LEFT_AS_THEY_ARE = ("snapshot", "repo", "net", "memory_bytes", "gateway")


class Card(Panel):
    def __init__(self, board: Board, known: Known) -> None:
        super().__init__("card")
        self.board, self.known = board, known
        self._asking: Asking = "none"
        self._adding, self._closing, self._seen = bool(known.draft), False, 0
        self._starter = Starter(self, board, self._followed_up, self._say)

        self.title, self.about = Line(kind="heading"), Line(kind="small")
        self.state, self.figures = Label(kind="pill"), Line(kind="small")
        self.verdict = Label(kind="pill")
        self.details = Details(board, known)
        self.note, self.trouble = Note(), Note()
        self.buttons = {
            "stop": Button("", partial(board.stop, known.task["id"]), "danger"),
            "open": Button("", self._take_over),
            "reopen": Button("", self._reopen),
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
        for pill in (self.state, self.verdict):
            header.addWidget(pill, 0, Qt.AlignmentFlag.AlignVCenter)
        header.addWidget(stop)
        self._footer = holder(row((self.figures, 1), *others))
        notes = (self._build_question(), self.note, self.trouble)
        parts = (header, (self.details, 1), *notes, self._build_adder(), self._footer)
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.INSET, 14)))
        for name in ("stop", "add", "done"):
            tip(self.buttons[name], KEYS[name])
            shortcut(self, KEYS[name], partial(self._press, name), in_window=True)
        for name in ("conversation", "changes"):
            tip(self.details.tabs[name], KEYS[name])
            shortcut(self, KEYS[name], partial(self.details.choose, name), in_window=True)

    def _press(self, name: str) -> None:
        if self.buttons[name].isVisible():
            self.buttons[name].click()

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
        self.requirement.setPlainText(self.known.draft)
        self.requirement.textChanged.connect(self._keep_draft)
        self.options = OptionFields(offered(OF_CONTINUE, but=LEFT_AS_THEY_ARE), 5)
        self.options.hide()
        more = Button(
            gui_review.MORE_OPTIONS(),
            lambda: self.options.setVisible(self.options.isHidden()),
            "plain",
        )
        buttons = row(more, None, self._cancel, self.send)
        self._adder = holder(column(self.requirement, self.options, buttons))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            shortcut(self._adder, keys, self._send_requirement)
        return self._adder

    def _keep_draft(self) -> None:
        self.known.draft = self.requirement.toPlainText()

    @property
    def asking(self) -> Asking:
        """The outcome that the card is asking about."""
        return self._asking

    @asking.setter
    def asking(self, outcome: Asking) -> None:
        self._asking = outcome
        self.refresh()

    def refresh(self) -> None:
        task, view = self.known.task, self.known.view()
        worker = task["worker"]
        self.trouble.say(
            gui_review.IN_TERMINAL() if task["opened"] else self.known.stop_trouble, "warn"
        )
        if (
            task["wait"] == "unseen"
            and worker["agent_type"] != "command"
            and self._seen != worker["id"]
            and self.isVisible()
        ):
            self._seen = worker["id"]
            self.board.link.call(self, "worker.wait", ignore, ignore, id=worker["id"])
        if not self.known.running or task["state"] != "open":
            self._asking = "none"  # the question is no longer true
        asking, adding = self._asking != "none", self._adding and "add" in view.offers
        offers = _offers(task, view.offers)
        where = gui_review.WORKSPACES.get(task["workspace"])
        closed = task_words.CLOSED_AS.get(task["state"])
        command = worker["agent_type"] == "command"
        self.title.set(task["title"])
        self.about.set(
            formats.dotted(
                f"{agent_name(worker['agent_type'])} #{worker['id']}",
                None if command else worker["profile"],
                task["options"].get("model"),
                formats.folder(task["repository"] or worker["cwd"]),
                where() if where else None,
                task_words.HISTORY["closed"](detail=closed()) if closed else None,
            )
        )
        self.state.setText(view.label)
        restyle(self.state, tone=theme.TONES.get(view.shows, ""))
        self.verdict.setText(running_stage(worker) or verdict_label(worker) or "")
        self.verdict.setVisible(bool(self.verdict.text()))
        restyle(self.verdict, tone=theme.VERDICT_TONES.get(verdict(worker) or "", ""))
        self.setAccessibleName(formats.dotted(self.title.text(), view.label))
        self.figures.set(self._figures())
        self.question.setText(closing_question(worker))
        self.details.refresh()
        for name, button in self.buttons.items():
            button.set(offers.get(name, ""))
            set_shown(button, name in offers and not asking, self)
        set_shown(self._question, asking, self)
        set_shown(self._adder, adding, self)
        set_shown(self._footer, not (asking or adding), self)

    def _figures(self) -> str:
        known, worker = self.known, self.known.task["worker"]
        if known.is_stopping or self._closing or self._starter.busy:
            return words.AWAITING()
        step, elapsed, limit = (
            worker["progress"]["step"],
            worker["elapsed_ms"],
            worker["timeout_ms"],
        )
        used, code = None, worker["exit_code"]
        if elapsed is not None:
            used = duration(elapsed + (known.age_ms if known.running and known.fresh else 0))
            if known.running and limit:
                used = words.TIME_OF(used=used, limit=duration(limit))
        return formats.dotted(
            words.STEP(step=step) if step else None,
            *formats.spent(worker["progress"]["usage"]),
            source_label(worker),
            budget_label(worker),
            used,
            words.EXIT_CODE(code=code) if worker["agent_type"] == "command" and code else None,
            limit_label(worker),
        )

    def _say(self, problem: str | None, tone: str = "bad") -> None:
        self.note.say(problem, tone)
        self.refresh()

    def _failed(self, error: BoxError) -> None:
        self._say(error.message)

    def _reopen(self) -> None:
        task_id = self.known.task["id"]
        self.board.link.call(
            self, "task.reopen", self.board.learn, self._failed, id=task_id, by="gui"
        )

    def _take_over(self) -> None:
        client, number = self.board.link.client, self.known.task["id"]

        def work() -> None:
            by_hand = terminal.command_line("open", str(number))
            terminal.require_local_supervisor(by_hand)
            # Ask first, because the terminal would close on a refusal before it could be read.
            client.call("task.open", id=number)
            terminal.open_terminal("open", str(number), by_hand=by_hand).wait()

        Background(self, work, ignore, self._failed)

    def step_back(self) -> bool:
        """Leave a question or a requirement, if one is open."""
        was_open = self._asking != "none" or self._adder.isVisible()
        self._back()
        return was_open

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
            if task["unapplied"]:
                self._say(gui_review.UNAPPLIED(), "warn")
            elif not self.known.running:
                self.board.closed.emit(task_id)

        def failed(error: BoxError) -> None:
            self._closing = False
            self._asking = "none"
            if if_running == "stop":
                self.board.note_failed_stop(task_id, worker_id, error)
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
        if not (text := self.requirement.toPlainText()).strip():
            self._say(words.NEED_TEXT())
            return
        try:
            self._follow_up(text=text, **self.options.values())
        except BoxError as error:
            self._failed(error)

    def _follow_up(self, **given: object) -> None:
        self.note.say(None)
        self._starter.start("task.continue", id=self.known.task["id"], **given)
        self.refresh()

    def _followed_up(self, _: object) -> None:
        if self._adding:
            self.requirement.clear()
        self._back()


def _offers(task: Task, usual: dict[str, str]) -> dict[str, str]:
    if task["opened"]:
        return {}
    can_open = "continue" in usual and task["worker"]["agent_type"] not in WITHOUT_TERMINAL
    more = {"open": gui_review.TAKE_OVER()} if can_open else {}
    return (
        usual
        | more
        | ({"reopen": gui_review.REOPEN()} if task["state"] != "open" and not usual else {})
    )
