"""The form for a new task. It is kept as a draft until a worker has started on it."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from agent_box.client.batch import split_jobs
from agent_box.text import gui as words
from agent_box.text import gui_review, gui_task
from agent_box.text import hosts as host_words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import UpdatedHosts

from ..model.batch import BatchRun
from ..model.profiles import ProfileModel
from ..model.starting import WorkerStarter, call_with_env
from ..model.tasks import TaskModel
from ..task.hosts_form import edit_hosts
from ..widgets import theme
from ..widgets.controls import Button, Label, MessageBar, Panel, SegmentedControl, on_send
from ..widgets.layout import column, row
from ..widgets.prompt_field import PromptField
from .task_settings import TaskSettings

TALL, SHORT = 160, 68


class NewTaskForm(Panel):
    closed = Signal()
    started = Signal(list)  # the ids of the new tasks

    def __init__(self, task_model: TaskModel, profile_model: ProfileModel) -> None:
        super().__init__("card")
        self._connection, self._profile_model = task_model.connection, profile_model
        self._worker_starter = WorkerStarter(self, task_model, self._started, self._refused)
        self._sent: tuple[str, list[str]] | None = None
        draft, remote = task_model.drafts.named("new-task"), bool(self._connection.via)
        self.prompt = PromptField(words.PROMPT_HINT(), TALL, draft, remote=remote)
        self.settings = TaskSettings(profile_model, draft)
        self.more_button = Button("", lambda: self._fold(self.settings.folded.isVisible()), "plain")
        self.edit_hosts = Button(host_words.EDIT(), self._edit_hosts, "plain")
        self.message_bar = MessageBar()
        cancel = Button(words.CANCEL(), self.closed.emit, "plain")
        self.start = Button(words.START(), self._start, "primary")
        tools = (self.prompt.attach_button, self.more_button, self.edit_hosts)
        buttons = row(*tools, None, Label(words.START_KEYS(), "small"), cancel, self.start)
        modes = {name: label() for name, label in gui_task.MODES.items()}
        self.mode = SegmentedControl(modes, self._follow_mode)
        heading = row(Label(words.NEW_TASK(), "heading"), None, self.mode)
        parts = (heading, self.prompt, self.settings, self.message_bar, buttons)
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.INSET, 16)))
        on_send(self, self._start)
        self._fold(True)
        self._draft, self.batch = draft, BatchRun(task_model)
        self._batch_files: list[str] = []
        self.batch.finished.connect(lambda: self.prompt.delete_pasted(self._batch_files))
        self.mode.choose("batch" if draft.get("is_batch") else "one")

    def add_jobs(self, prompts: list[str]) -> None:
        self.prompt.entry.setPlainText("\n---\n".join(filter(None, [self.prompt.text(), *prompts])))
        self.mode.choose("batch")

    def _follow_mode(self) -> None:
        is_batch = self.mode.value == "batch"
        self._draft.set("is_batch", is_batch)
        self.prompt.entry.setPlaceholderText(
            gui_task.BATCH_HINT() if is_batch else words.PROMPT_HINT()
        )
        self.settings.set_batch(is_batch)

    def showEvent(self, event: QShowEvent) -> None:
        self.settings.look_at_project()

    def _fold(self, is_folded: bool) -> None:
        for part in (self.settings.folded, self.edit_hosts):
            part.setHidden(is_folded)
        # The options take the prompt's room, so that Start stays in sight.
        self.settings.summary.setVisible(is_folded)
        self.prompt.entry.setFixedHeight(TALL if is_folded else SHORT)
        self.more_button.set(gui_review.MORE_OPTIONS() if is_folded else gui_task.FEWER_OPTIONS())

    def _edit_hosts(self) -> None:
        def saved(done: UpdatedHosts) -> None:
            self.message_bar.show_messages(warnings_of(done))

        def edit(folder: str) -> None:
            edit_hosts(self, self._connection, saved, self._failed, project=folder)

        if self._has_folder():
            self.settings.folder.resolve(edit, self._failed)

    def _has_folder(self) -> bool:
        if not (typed := self.settings.folder.text()):
            self.message_bar.show_message(words.NEED_FOLDER())
            self.settings.folder.entry.setFocus()
        return bool(typed)

    def _start(self) -> None:
        if self._sent is not None:
            return
        try:
            params = self.settings.params()
        except BoxError as error:
            self._fold(False)
            self._failed(error)
            return
        if not (text := self.prompt.text()).strip():
            self.message_bar.show_message(words.NEED_TEXT())
            self.prompt.setFocus()
        elif not self.settings.profile.value():
            self.message_bar.show_message(words.NEED_PROFILE())
        elif params.get("scratch") or self._has_folder():
            self._sent = text, self.prompt.files
            self.message_bar.show_message(None)
            self.start.set(words.STARTING())
            self.prompt.resolve(lambda attached: self._find_folder(params | attached), self._failed)

    def _find_folder(self, params: dict[str, Any]) -> None:
        if params.get("scratch"):
            self._send(params)
        else:
            self.settings.folder.resolve(
                lambda cwd: self._send(params | {"cwd": cwd}), self._failed
            )

    def _send(self, params: dict[str, Any]) -> None:
        assert self._sent
        if self.mode.value == "batch":
            self._start_batch(*self._sent, params)
            return
        method = "worker.run_each" if "profiles" in params else "worker.run"
        self._worker_starter.start(method, prompt=self._sent[0], **params)

    def _start_batch(self, text: str, files: list[str], params: dict[str, Any]) -> None:
        """The first job is tried out first, so that a mistake is shown here, beside the text."""
        if self.batch.is_running:
            self._refused(gui_task.BATCH_IS_RUNNING())
            return
        try:
            prompts = split_jobs(text)
        except BoxError as error:
            self._failed(error)
            return

        def start(_: object) -> None:
            self._batch_files = files
            self.batch.start(prompts, params | {"client_env": env})
            self.prompt.remove_sent(text, files, are_needed=True)
            self._reset()
            self.closed.emit()

        job = params | {"prompt": prompts[0]}
        env = call_with_env(self._connection, self, "worker.explain", start, self._failed, **job)

    def _reset(self) -> None:
        self.mode.choose("one")
        self.settings.reset()
        self._fold(True)
        self._refused(None)
        self._profile_model.reload()

    def _started(self, answer: Any) -> None:
        assert self._sent
        self.prompt.remove_sent(*self._sent)
        self._reset()
        self.started.emit([worker["task"] for worker in answer.get("workers", [answer])])

    def _failed(self, error: BoxError) -> None:
        self._refused(error.message)

    def _refused(self, problem: str | None) -> None:
        self._sent = None
        self.start.set(words.START())
        self.message_bar.show_message(problem)
