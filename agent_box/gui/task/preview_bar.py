"""The line on a task's page that says where its preview is, or how that ended."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from agent_box.text import gui_task as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Task

from ..model.preview import preview_of
from ..model.tasks import TaskModel
from ..widgets.controls import Button, MessageBar, set_shown
from .command_form import CommandForm

SHOWN_URLS = 4
SHOWN_LINES = 4


class PreviewBar(MessageBar):
    def __init__(self, task_model: TaskModel, task: Task) -> None:
        preview = preview_of(task_model, task["id"])
        visit = Button(
            words.OPEN_PREVIEW(), lambda: QDesktopServices.openUrl(QUrl(preview.urls[0]))
        )
        stop = Button("", preview.stop)
        super().__init__(visit, stop)
        self.preview, self.open_button, self.stop = preview, visit, stop
        self._draft, self._is_remote = task_model.drafts.of(task), bool(task_model.connection.via)
        preview.changed.connect(self.refresh)
        preview.needs_command.connect(self._ask_command)

    def refresh(self) -> None:
        preview, tone = self.preview, "muted"
        if isinstance(preview.end, BoxError):
            said, tone = [preview.end.message], "bad"
        elif preview.end:
            code = preview.end["exit_code"]
            ended = words.PREVIEW_STOPPED() if code is None else words.PREVIEW_EXITED(code=code)
            said = [ended, *preview.notes, *preview.output.splitlines()[-SHOWN_LINES:]]
            tone = "bad" if code else "muted"
        elif preview.urls:
            where = words.PREVIEW_THERE if self._is_remote else words.PREVIEW_AT
            said, tone = [where(urls=", ".join(preview.urls[:SHOWN_URLS])), *preview.notes], "good"
        else:
            said = [words.PREVIEW_STARTING(), *preview.notes] if preview.is_running else []
        page = self.parentWidget() or self
        set_shown(self.open_button, bool(preview.urls) and not self._is_remote, page)
        self.stop.set(words.STOP_PREVIEW() if preview.is_running else words.DISMISS())
        set_shown(self, bool(said), page)
        self.show_messages(said, tone)

    def _ask_command(self) -> None:
        def run(command: str) -> None:
            self._draft.set("preview", command)
            self.preview.start(command)

        earlier = self._draft.get("preview", "")
        CommandForm(
            self.window(), words.PREVIEW_TITLE(), words.PREVIEW_ABOUT(), earlier, run
        ).open()
