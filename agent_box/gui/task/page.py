"""One task's page. `task_actions` decides what it offers, and this module carries that out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QUrl

from agent_box.text import gui as words
from agent_box.text import gui_review, gui_task
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import LandingPlan, ProjectInfo, Rewound

from ..model import formats
from ..model.actions import check_command, task_actions
from ..model.connection import ignore
from ..model.starting import WorkerStarter, window_env
from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import MessageBar, Panel, on_send, set_shown, set_tooltip, shortcut
from ..widgets.keys import KEYS
from ..widgets.layout import column
from ..widgets.markdown import offer_url
from .action_bar import ActionBar
from .changes import ChangesView
from .closing import ClosingQuestion
from .command_form import CommandForm
from .follow_up import FollowUpBox
from .header import TaskHeader, figures
from .hosts import BlockedHosts
from .land_form import LandForm
from .outcome import OutcomeBar
from .preview_bar import PreviewBar
from .rewind_form import RewindForm
from .tabs import TaskTabs
from .terminals import TerminalOpener


class TaskPage(Panel):
    def __init__(self, task_model: TaskModel, task_entry: TaskEntry) -> None:
        super().__init__("card")
        self.task_model, self.task_entry = task_model, task_entry
        self._connection, task = task_model.connection, task_entry.task
        self._id, self._seen = task["id"], 0
        self._is_repository = task["workspace"] == "clone"
        self._is_planning = False  # A landing's form is about to open.
        self._judged: object = None  # the latest verdict that the page has turned to
        self._starter = WorkerStarter(self, task_model, lambda _: self.refresh(), self._tell)
        self._terminal = TerminalOpener(self, self._connection, self._id, self._tell_all)

        self.header = TaskHeader(partial(task_model.stop, self._id))
        self.outcome_bar = OutcomeBar(self._connection, lambda: self.task_tabs.choose("changes"))
        self.task_tabs = TaskTabs(task_model, task_entry)
        self.question = ClosingQuestion(task_model, task_entry, self._tell)
        self.blocked = BlockedHosts(self._connection, task, self._tell)
        self.preview_bar = PreviewBar(task_model, task)
        self.message_bar, self.warning_bar = MessageBar(), MessageBar()
        self.follow_up = FollowUpBox(task_model, task_entry, self._tell)
        self.action_bar = ActionBar(self, lambda name: self._actions()[name]())
        self._is_writing = self.follow_up.has_draft
        notes = (self.question, self.blocked, self.preview_bar, self.message_bar, self.warning_bar)
        parts = (self.header, self.outcome_bar, (self.task_tabs, 1), *notes)
        foot = (self.follow_up, self.action_bar)
        self.setLayout(column(*parts, *foot, gap=theme.APART, margin=(theme.INSET, 14)))

        for changed in (
            self.task_tabs.turned,
            self.question.changed,
            self.follow_up.comments.changed,
        ):
            changed.connect(self.refresh)
        self.follow_up.closed.connect(partial(self._set_writing, False))
        self.task_tabs.rewind_asked.connect(self._rewind)
        on_send(self, self._send)
        for name in ("conversation", "changes"):
            set_tooltip(self.task_tabs.tabs[name], KEYS[name])
            shortcut(self, KEYS[name], partial(self.task_tabs.choose, name), in_window=True)
        if task["workspace"] == "copy":
            self._connection.call(
                self, "project.show", self._take_project, ignore, project=task["project"]
            )

    def _actions(self) -> dict[str, Callable[[], object]]:
        send_only = self.follow_up.send_only
        return {
            "send_comments": self._send_comments,
            "send_failure": lambda: send_only(gui_task.MEND_THE_FAILURE()),
            "continue": partial(send_only, ""),
            "add": partial(self._set_writing, True),
            "resolve": self._resolve,
            "check": self._check,
            "apply": self.task_tabs.apply_all,
            "land": self._land,
            "pull_request": self._open_pull_request,
            "preview": self.preview_bar.preview.start,
            "shell": partial(self._terminal.open, "shell"),
            "open": partial(self._terminal.open, "open"),
            "hosts": self.blocked.edit_list,
            "done": partial(self.question.ask, "done"),
            "drop": partial(self.question.ask, "dropped"),
            "reopen": self._reopen,
            "leave": partial(self.task_model.closed.emit, self._id),
        }

    @property
    def changes_in_sight(self) -> ChangesView | None:
        view = self.task_tabs.views.get(self.task_tabs.chosen)
        return view if isinstance(view, ChangesView) and view.isVisible() else None

    def refresh(self) -> None:
        entry, task = self.task_entry, self.task_entry.task
        comments = len(self.follow_up.comments)
        actions = task_actions(task, comments=comments, is_repository=self._is_repository)
        if entry.awaits_result:
            actions = replace(actions, next=None, beside=[])
        is_asking = self.question.is_asked()
        is_writing = self._is_writing and "add" in actions.labels and not is_asking
        self._mark_seen()
        self.header.set(entry, can_stop=not is_asking)
        self.setAccessibleName(formats.join_with_dots(self.header.title.text(), entry.view().label))
        self.task_tabs.refresh()
        self._turn_to_altered_files()
        is_reviewing = self.task_tabs.chosen == "changes"
        self.outcome_bar.set(task, leads_to_changes=not is_reviewing)
        if entry.awaits_result or (is_reviewing and is_writing):  # Then the diff needs the room.
            self.outcome_bar.hide()
        self.blocked.set(task)
        self.preview_bar.refresh()
        warning = gui_review.IN_TERMINAL() if task["opened"] else entry.stop_error
        if task["state"] != "open" and task["unapplied"] and not entry.running:
            warning = warning or gui_review.UNAPPLIED()
        self.warning_bar.show_message(warning, "warn")
        self.follow_up.refresh()
        self.action_bar.set(actions)
        self.action_bar.figures.set(words.AWAITING() if self._awaits_answer() else figures(entry))
        set_shown(self.question, is_asking, self)
        set_shown(self.follow_up, is_writing, self)
        set_shown(self.action_bar, not (is_asking or is_writing), self)

    def step_back(self) -> bool:
        """Close whatever is open on the page. Returns whether anything was."""
        changes, is_typing = self.changes_in_sight, self.follow_up.prompt.hasFocus()
        if self.question.is_asked():
            self.question.withdraw()
        elif not is_typing and changes and changes.step_back():
            pass
        elif self.follow_up.isVisible():
            self._set_writing(False)
        else:
            return False
        return True

    def _awaits_answer(self) -> bool:
        parts = (self._starter, self.follow_up.starter, self._terminal, self.question)
        return self.task_entry.is_stopping or self._is_planning or any(it.busy for it in parts)

    def _mark_seen(self) -> None:
        task, worker = self.task_entry.task, self.task_entry.task["worker"]
        is_news = task["wait"] == "unseen" and self._seen != worker["id"]
        if is_news and worker["agent_type"] != "command" and self.isVisible():
            self._seen = worker["id"]
            self._connection.call(self, "worker.wait", ignore, ignore, id=worker["id"])

    def _turn_to_altered_files(self) -> None:
        """They come first among the changes. Each such verdict turns the page only once."""
        task = self.task_entry.task
        is_altered = self.task_entry.verdict == "altered"
        if is_altered and task["unapplied"] and self._judged != task["workers"]:
            self._judged = task["workers"]
            self.task_tabs.choose("changes")

    def _take_project(self, project: ProjectInfo) -> None:
        self._is_repository = project["is_repository"]
        self.refresh()

    def _tell(self, problem: str | None, tone: str = "bad") -> None:
        self._tell_all([problem or ""], tone)

    def _tell_all(self, texts: Sequence[str], tone: str) -> None:
        self.message_bar.show_messages(texts, tone)
        self.refresh()

    def _failed(self, error: BoxError) -> None:
        self._is_planning = False
        self._tell(error.message)

    def _set_writing(self, is_writing: bool) -> None:
        self._is_writing = is_writing
        self.refresh()
        if is_writing:
            self.follow_up.prompt.setFocus()

    def _send(self) -> None:
        if self.follow_up.isVisible():
            self.follow_up.send()
        elif self.action_bar.isVisible():
            self.action_bar.press("send_comments")

    def _send_comments(self) -> None:
        """A follow-up that was put aside would go with them, so it is shown first."""
        if self.follow_up.has_draft:
            self._set_writing(True)
        else:
            self.follow_up.send()

    def _resolve(self) -> None:
        self.task_tabs.choose("changes")
        if changes := self.changes_in_sight:
            changes.show_conflicts()

    def _rewind(self, params: dict[str, object]) -> None:
        def rewound(result: Rewound) -> None:
            warnings = warnings_of(result)
            said = [gui_task.REWOUND(id=result["worker"]), *warnings]
            self._tell_all(said, "warn" if warnings else "good")
            self.task_model.fetch(self._id)

        RewindForm(self, self._connection, params, rewound).open()

    def _check(self) -> None:
        def run(command: str) -> None:
            self.message_bar.show_message(None)
            given = {} if task["options"].get("check", "").strip() else {"command": command}
            self._starter.start("task.check", id=self._id, **given)
            self.refresh()

        task = self.task_entry.task
        if command := check_command(task):
            run(command)
        else:
            title, about = gui_task.CHECK_TITLE(), gui_task.CHECK_ABOUT()
            CommandForm(self, title, about, task["suggested_check"] or "", run).open()

    def _land(self) -> None:
        def planned(plan: LandingPlan) -> None:
            self._is_planning = False
            self.refresh()
            LandForm(self, self.task_model, self.task_entry.task, plan).open()

        if not self._is_planning:
            self._is_planning = True
            self._tell(None)
            params = {"id": self._id, "client_env": window_env(self._connection, commits=True)}
            self._connection.call(self, "task.landing_plan", planned, self._failed, **params)

    def _open_pull_request(self) -> None:
        if landed := self.task_entry.task["landed"]:
            offer_url(self.window(), QUrl(landed["url"] or ""))

    def _reopen(self) -> None:
        self._connection.call(
            self, "task.reopen", self.task_model.put, self._failed, id=self._id, by="gui"
        )
