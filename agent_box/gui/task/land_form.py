"""The form that commits a task onto a branch, and pushes it or opens a pull request."""

from PySide6.QtWidgets import QWidget

from agent_box.text import gui_task as words
from agent_box_protocol.methods import LandingPlan
from agent_box_protocol.objects import Task

from ..model import formats
from ..model.actions import check_command
from ..model.starting import WorkerStarter
from ..model.tasks import TaskModel
from ..widgets import theme
from ..widgets.controls import Dropdown, Label, MessageBar, TextArea, captioned, on_send
from ..widgets.form import WIDTH, FormDialog
from ..widgets.layout import row
from .outcome import altered_line


class LandForm(FormDialog):
    def __init__(
        self, parent: QWidget, task_model: TaskModel, task: Task, plan: LandingPlan
    ) -> None:
        super().__init__(parent)
        self._task_id, draft = task["id"], task_model.drafts.of(task)
        self._starter = WorkerStarter(self, task_model, lambda _: self.accept(), self.refuse)
        # The message stays a draft after it is sent, because the landing may still fail.
        self.message = TextArea(words.MESSAGE(), 120)
        self.message.setPlainText(draft.get("landing", plan["message"]))
        self.message.textChanged.connect(lambda: draft.set("landing", self.message.toPlainText()))
        names = filter(None, (plan["branch"], *plan["branches"]))
        self.branch = Dropdown({name: name for name in names})
        can = {"commit": True, "push": plan["remote"], "pr": plan["forge"]}
        self.reach = Dropdown(
            {name: it(remote=plan["remote"]) for name, it in words.REACH.items() if can[name]}
        )
        command = formats.one_line(check_command(task), 200)
        said = words.LANDS_CHECKED(command=command) if command else words.LANDS_UNCHECKED()
        about, warning = Label(said, "small", wrap=True), MessageBar()
        about.setFixedWidth(WIDTH)
        choices = (
            (captioned(words.BRANCH(), self.branch), 1),
            (captioned(words.THEN(), self.reach), 1),
        )
        self.arrange(
            words.LAND_TITLE(id=task["id"]),
            words.LAND(),
            self._land,
            captioned(words.MESSAGE(), self.message),
            row(*choices, gap=theme.APART),
            about,
            warning,
        )
        if task["check"] and task["verdict"] == "altered":
            warning.show_message(altered_line(task["check"]), "warn")
        on_send(self, self.submit.click)
        self.message.setFocus()

    def _land(self) -> None:
        if not (message := self.message.toPlainText()).strip():
            self.refuse(words.NEED_MESSAGE())
            return
        params: dict[str, object] = {"id": self._task_id, "message": message}
        if self.branch.value():
            params["onto"] = self.branch.value()
        if self.reach.value() != "commit":
            params[self.reach.value()] = True
        self._starter.start("task.land", **params)
