"""One task's page. `task_view` decides which state it shows and which actions it offers."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from agent_box.core.settings.run_options import OF_CONTINUE
from agent_box.text import gui as words
from agent_box.text import gui_review, review
from agent_box.text import hosts as host_words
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
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import Opening
from agent_box_protocol.objects import Task

from ..model import formats, terminal
from ..model.background import run_in_background
from ..model.connection import ignore
from ..model.review import has_diff, hold_of, needs_follow_up
from ..model.starting import WorkerStarter, window_env
from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import (
    Button,
    ElidedLabel,
    Label,
    MessageBar,
    Panel,
    TextArea,
    restyle,
    set_shown,
    set_tooltip,
    shortcut,
)
from ..widgets.keys import KEYS
from ..widgets.layout import as_widget, column, row
from ..widgets.option_fields import OptionFields, offered
from .hosts import BlockedHosts
from .tabs import TaskTabs

Asking = Literal["none", "done", "dropped"]
NOT_OFFERED = ("snapshot", "repo", "net", "memory_bytes", "gateway")


class TaskPage(Panel):
    def __init__(self, task_model: TaskModel, task_entry: TaskEntry) -> None:
        super().__init__("card")
        self.task_model, self.task_entry = task_model, task_entry
        self._asking: Asking = "none"
        self._adding, self._closing, self._seen = bool(task_entry.draft), False, 0
        self._is_preparing = False  # the task is about to open in a terminal
        self._worker_starter = WorkerStarter(
            self, task_model, self._followed_up, self._show_message
        )

        self.title, self.about = ElidedLabel(kind="heading"), ElidedLabel(kind="small")
        self.state, self.figures = Label(kind="pill"), ElidedLabel(kind="small")
        self.verdict = Label(kind="pill")
        self.task_tabs = TaskTabs(task_model, task_entry)
        self.message_bar, self.warning_bar = MessageBar(), MessageBar()
        self.blocked = BlockedHosts(task_model.connection, task_entry.task, self._show_message)
        self.see_changes = Button(
            review.OFFERS["diff"](), partial(self.task_tabs.choose, "changes")
        )
        self.apply = Button(gui_review.APPLY(), self.task_tabs.apply_all, "primary")
        self.hold_bar = MessageBar(self.see_changes, self.apply)
        self.task_tabs.turned.connect(self._show_hold)
        self.buttons = {
            "stop": Button("", partial(task_model.stop, task_entry.task["id"]), "danger"),
            "open": Button("", self._take_over),
            "reopen": Button("", self._reopen),
            "continue": Button("", self._follow_up),
            "add": Button("", self._add),
            "done": Button("", partial(self._ask, "done")),
            "drop": Button("", partial(self._ask, "dropped")),
        }
        # Stop has a corner to itself, so that it never moves, and so that a second click cannot
        # land on another button that has taken its place.
        stop, *others = self.buttons.values()
        names = column(self.title, self.about, gap=3)
        header = row((names, 1), gap=theme.APART)
        for pill in (self.state, self.verdict):
            header.addWidget(pill, 0, Qt.AlignmentFlag.AlignVCenter)
        header.addWidget(stop)
        self._footer = as_widget(row((self.figures, 1), *others))
        notes = (self._build_question(), self.blocked, self.message_bar, self.warning_bar)
        middle = (self.hold_bar, (self.task_tabs, 1), *notes)
        parts = (header, *middle, self._build_requirement_form(), self._footer)
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.INSET, 14)))
        for name in ("stop", "add", "done"):
            set_tooltip(self.buttons[name], KEYS[name])
            shortcut(self, KEYS[name], partial(self._press, name), in_window=True)
        for name in ("conversation", "changes"):
            set_tooltip(self.task_tabs.tabs[name], KEYS[name])
            shortcut(self, KEYS[name], partial(self.task_tabs.choose, name), in_window=True)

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

    def _build_requirement_form(self) -> QWidget:
        self.requirement = TextArea(words.REQUIREMENT_HINT(), 76)
        self.send = Button(words.SEND(), self._send_requirement, "primary")
        set_tooltip(self.send, "Ctrl+Enter")
        self._cancel = Button(words.CANCEL(), self._back, "plain")
        self.requirement.setPlainText(self.task_entry.draft)
        self.requirement.textChanged.connect(self._keep_draft)
        # Only a clone falls behind. A private copy begins each follow-up with the user's folder.
        needless = () if self.task_entry.task["workspace"] == "clone" else ("sync",)
        self.options = OptionFields(offered(OF_CONTINUE, but=(*NOT_OFFERED, *needless)), 5)
        self.options.hide()
        more = Button(
            gui_review.MORE_OPTIONS(),
            lambda: self.options.setVisible(self.options.isHidden()),
            "plain",
        )
        self.edit_hosts = Button(host_words.EDIT(), self.blocked.edit_list, "plain")
        if not self.task_entry.task["project"]:
            self.edit_hosts.hide()
        buttons = row(more, self.edit_hosts, None, self._cancel, self.send)
        self._requirement_form = as_widget(column(self.requirement, self.options, buttons))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            shortcut(self._requirement_form, keys, self._send_requirement)
        return self._requirement_form

    def _keep_draft(self) -> None:
        self.task_entry.draft = self.requirement.toPlainText()

    @property
    def asking(self) -> Asking:
        """The outcome, if the page is asking whether to close a task that still runs."""
        return self._asking

    @asking.setter
    def asking(self, outcome: Asking) -> None:
        self._asking = outcome
        self.refresh()

    def refresh(self) -> None:
        task, view = self.task_entry.task, self.task_entry.view()
        worker = task["worker"]
        warning = gui_review.IN_TERMINAL() if task["opened"] else self.task_entry.stop_error
        if task["state"] != "open" and task["unapplied"] and not self.task_entry.running:
            warning = warning or gui_review.UNAPPLIED()
        self.warning_bar.show_message(warning, "warn")
        if (
            task["wait"] == "unseen"
            and worker["agent_type"] != "command"
            and self._seen != worker["id"]
            and self.isVisible()
        ):
            self._seen = worker["id"]
            self.task_model.connection.call(self, "worker.wait", ignore, ignore, id=worker["id"])
        if not self.task_entry.running or task["state"] != "open":
            self._asking = "none"  # The question is about a running task, so it goes.
        asking, adding = self._asking != "none", self._adding and "add" in view.offers
        offers = _offers(task, view.offers)
        where = gui_review.WORKSPACES.get(task["workspace"])
        closed = task_words.CLOSED_AS.get(task["state"])
        command = worker["agent_type"] == "command"
        self.title.set(task["title"])
        self.about.set(
            formats.join_with_dots(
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
        self.setAccessibleName(formats.join_with_dots(self.title.text(), view.label))
        self.figures.set(self._figures())
        self.question.setText(closing_question(worker))
        self.task_tabs.refresh()
        self.blocked.set(task)
        self._show_hold()
        for name, button in self.buttons.items():
            button.set(offers.get(name, ""))
            set_shown(button, name in offers and not asking, self)
        set_shown(self._question, asking, self)
        set_shown(self._requirement_form, adding, self)
        set_shown(self._footer, not (asking or adding), self)

    def _show_hold(self) -> None:
        task = self.task_entry.task
        hold = hold_of(task)
        # The tab of changes has an Apply of its own.
        leads_on = bool(hold) and has_diff(task) and self.task_tabs.chosen != "changes"
        set_shown(self.see_changes, leads_on, self)
        set_shown(self.apply, leads_on and not needs_follow_up(hold), self)
        self.hold_bar.show_message(hold, "warn")

    def _figures(self) -> str:
        task_entry, worker = self.task_entry, self.task_entry.task["worker"]
        if (
            task_entry.is_stopping
            or self._closing
            or self._is_preparing
            or self._worker_starter.busy
        ):
            return words.AWAITING()
        step, elapsed, limit = (
            worker["progress"]["step"],
            worker["elapsed_ms"],
            worker["timeout_ms"],
        )
        used, code = None, worker["exit_code"]
        if elapsed is not None:
            used = duration(
                elapsed + (task_entry.age_ms if task_entry.running and task_entry.fresh else 0)
            )
            if task_entry.running and limit:
                used = words.TIME_OF(used=used, limit=duration(limit))
        return formats.join_with_dots(
            words.STEP(step=step) if step else None,
            *formats.spent(worker["progress"]["usage"]),
            source_label(worker),
            budget_label(worker),
            used,
            words.EXIT_CODE(code=code) if worker["agent_type"] == "command" and code else None,
            limit_label(worker),
        )

    def _show_message(self, problem: str | None, tone: str = "bad") -> None:
        self.message_bar.show_message(problem, tone)
        self.refresh()

    def _failed(self, error: BoxError) -> None:
        self._show_message(error.message)

    def _reopen(self) -> None:
        task_id = self.task_entry.task["id"]
        self.task_model.connection.call(
            self, "task.reopen", self.task_model.put, self._failed, id=task_id, by="gui"
        )

    def _take_over(self) -> None:
        connection, number = self.task_model.connection, self.task_entry.task["id"]
        client, env = connection.client, window_env(connection)
        by_hand = terminal.command_line("open", str(number))

        def prepare() -> tuple[Opening, Callable[[], int]]:
            terminal.require_local_supervisor(by_hand)
            # Ask first, because the terminal would close on a refusal before it could be read.
            # This also makes the task's copy, so its warnings come here and not to the terminal.
            opening: Opening = client.call("task.open", id=number, client_env=env)
            return opening, terminal.open_terminal("open", str(number), by_hand=by_hand).wait

        def prepared(result: tuple[Opening, Callable[[], int]]) -> None:
            opening, wait = result
            self._is_preparing = False
            self.message_bar.show_messages(warnings_of(opening))
            self.refresh()
            run_in_background(self, wait, ignore, ignore)

        def refused(error: BoxError) -> None:
            self._is_preparing = False
            self._failed(error)

        if not self._is_preparing:
            self._is_preparing = True
            self._show_message(None)
            run_in_background(self, prepare, prepared, refused)

    def step_back(self) -> bool:
        """Close the question or the requirement form. Returns whether one of them was open."""
        was_open = self._asking != "none" or self._requirement_form.isVisible()
        self._back()
        return was_open

    def _ask(self, outcome: Asking) -> None:
        if self.task_entry.running:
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
        task_id, worker_id = self.task_entry.task["id"], self.task_entry.task["worker"]["id"]

        def closed(task: Task) -> None:
            self._closing = False
            self.task_model.put(task)
            # The page stays if the task holds unapplied work, so that it can say so.
            if not (task["unapplied"] or self.task_entry.running):
                self.task_model.closed.emit(task_id)

        def failed(error: BoxError) -> None:
            self._closing = False
            self._asking = "none"
            if if_running == "stop":
                self.task_model.note_failed_stop(task_id, worker_id, error)
            else:
                self._show_message(error.message)

        self._closing = True
        self._show_message(None)
        params = {"id": task_id, "outcome": outcome, "if_running": if_running, "by": "gui"}
        self.task_model.connection.call(self, "task.close", closed, failed, **params)

    def _add(self) -> None:
        self._adding = True
        self.refresh()
        self.requirement.setFocus()

    def _send_requirement(self) -> None:
        if not (text := self.requirement.toPlainText()).strip():
            self._show_message(words.NEED_TEXT())
            return
        try:
            self._follow_up(text=text, **self.options.values())
        except BoxError as error:
            self._failed(error)

    def _follow_up(self, **given: object) -> None:
        self.message_bar.show_message(None)
        self._worker_starter.start("task.continue", id=self.task_entry.task["id"], **given)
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
