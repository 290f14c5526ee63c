"""The box in which a follow-up is written. The unsent comments on the task's lines go with it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent_box.core.settings.run_options import OF_CONTINUE
from agent_box.text import gui as words
from agent_box.text import gui_review, gui_task
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Comment

from ..model import formats
from ..model.comments import comments_of
from ..model.starting import WorkerStarter
from ..model.tasks import TaskEntry, TaskModel
from ..model.usual_options import usual_options
from ..widgets.controls import Button, ElidedLabel, set_tooltip
from ..widgets.keys import KEYS
from ..widgets.layout import column, row
from ..widgets.option_fields import OptionFields, offered
from ..widgets.prompt_field import PromptField

NOT_OFFERED = ("snapshot", "repo", "net", "memory_bytes", "gateway")
Sent = tuple[str, list[str], list[Comment]]  # a text, its attachments and the comments


class FollowUpBox(QWidget):
    closed = Signal()  # it was sent, or put aside

    def __init__(
        self, task_model: TaskModel, entry: TaskEntry, tell: Callable[[str | None], object]
    ) -> None:
        super().__init__()
        self._task_model, self._entry, self._tell = task_model, entry, tell
        self._draft = task_model.drafts.of(entry.task)
        self.comments = comments_of(task_model, entry.task["id"])
        self.starter = WorkerStarter(self, task_model, self._started, tell)
        self._sent: Sent | None = None

        remote = bool(task_model.connection.via)
        self.prompt = PromptField(words.REQUIREMENT_HINT(), 68, self._draft, remote=remote)
        needless = () if entry.task["workspace"] in ("copy", "clone") else ("sync",)
        self.options = OptionFields(offered(OF_CONTINUE, but=(*NOT_OFFERED, *needless)), 4)
        self.options.set_typed(self._draft.get("options", {}))
        self.options.changed.connect(self._keep_options)
        self.more_button = Button(gui_review.MORE_OPTIONS(), self._fold, "plain")
        self.summary = ElidedLabel(kind="small")
        self.send_button = Button(words.SEND(), self.send, "primary")
        set_tooltip(self.send_button, KEYS["send"])
        cancel = Button(words.CANCEL(), self.closed.emit, "plain")
        tools = (self.prompt.attach_button, self.more_button, (self.summary, 1))
        self.setLayout(column(self.prompt, self.options, row(*tools, cancel, self.send_button)))
        self.options.hide()

    @property
    def has_draft(self) -> bool:
        return bool(self.prompt.text() or self.prompt.files or self.options.typed())

    def refresh(self) -> None:
        hello, stored = self._task_model.connection.hello, self._entry.task["options"]
        self.options.show_usual(usual_options(hello, stored, "task", {}))
        self._summarise()

    def _summarise(self) -> None:
        count = len(self.comments)
        comments = gui_task.WITH_COMMENTS(count=count) if count else None
        self.summary.set(formats.join_with_dots(comments, *self.options.summary(only_typed=True)))

    def _keep_options(self) -> None:
        self._draft.set("options", self.options.typed())
        self._summarise()

    def _fold(self) -> None:
        self.options.setVisible(self.options.isHidden())
        is_folded = self.options.isHidden()
        self.more_button.set(gui_review.MORE_OPTIONS() if is_folded else gui_task.FEWER_OPTIONS())

    def send(self) -> None:
        """Send all that the box holds, with the comments."""
        text, files, comments = self.prompt.text(), self.prompt.files, self.comments.to_send()
        if not (text.strip() or files or comments):
            self._tell(words.NEED_TEXT())
            return
        try:
            params = {"text": text, **self.options.values()}
        except BoxError as error:
            self._tell(error.message)
            return

        def start(attached: dict[str, list[str]]) -> None:
            given = params | attached | ({"comments": comments} if comments else {})
            self._start(given, (text, files, comments))

        self.prompt.resolve(start, lambda error: self._tell(error.message))

    def send_only(self, text: str) -> None:
        """Start a follow-up that leaves the draft and the comments as they are."""
        self._start({"text": text}, None)

    def _start(self, params: dict[str, Any], sent: Sent | None) -> None:
        if not self.starter.busy:
            self._sent = sent
            self.starter.start("task.continue", id=self._entry.task["id"], **params)
            if self.starter.busy:
                self._tell(None)

    def _started(self, _: object) -> None:
        if self._sent:
            text, files, comments = self._sent
            self.prompt.remove_sent(text, files)
            self.comments.remove_sent(comments)
            self.options.set_typed({})  # The task has taken them over.
        self.closed.emit()
