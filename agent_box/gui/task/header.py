"""The top of a task's page, and the figures at its foot."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text import gui_review
from agent_box.text import tasks as task_words
from agent_box.text.display.results import running_stage, verdict_label
from agent_box.text.display.spending import budget_label, limit_label, source_label
from agent_box.text.display.task_view import agent_name, duration

from ..model import formats
from ..model.tasks import TaskEntry
from ..widgets import theme
from ..widgets.controls import Button, ElidedLabel, Label, restyle, set_shown, set_tooltip, shortcut
from ..widgets.keys import KEYS
from ..widgets.layout import column, row


class TaskHeader(QWidget):
    """Stop has the corner to itself, so that no other button can take its place."""

    def __init__(self, stop: Callable[[], object]) -> None:
        super().__init__()
        self.title, self.about = ElidedLabel(kind="heading"), ElidedLabel(kind="small")
        self.state, self.verdict = Label(kind="pill"), Label(kind="pill")
        self.stop = Button("", stop, "danger")
        set_tooltip(self.stop, KEYS["stop"])
        shortcut(self.stop, KEYS["stop"], self.stop.click, in_window=True)
        layout = row((column(self.title, self.about, gap=3), 1), gap=theme.APART)
        for pill in (self.state, self.verdict):
            layout.addWidget(pill, 0, Qt.AlignmentFlag.AlignVCenter)
        layout.addWidget(self.stop)
        self.setLayout(layout)

    def set(self, entry: TaskEntry, *, can_stop: bool) -> None:
        task, worker, view = entry.task, entry.task["worker"], entry.view()
        where = gui_review.WORKSPACES.get(task["workspace"])
        closed = task_words.CLOSED_AS.get(task["state"])
        self.title.set(task["title"])
        self.about.set(
            formats.join_with_dots(
                f"{agent_name(worker['agent_type'])} #{worker['id']}",
                None if worker["agent_type"] == "command" else worker["profile"],
                task["options"].get("model"),
                formats.folder(task["repository"] or worker["cwd"]),
                where() if where else None,
                task_words.HISTORY["closed"](detail=closed()) if closed else None,
            )
        )
        self.state.setText(view.label)
        restyle(self.state, tone=theme.TONES.get(view.shows, ""))
        self.verdict.setText(
            running_stage(worker) or (entry.verdict and verdict_label(worker)) or ""
        )
        self.verdict.setVisible(bool(self.verdict.text()))
        restyle(self.verdict, tone=theme.VERDICT_TONES.get(entry.verdict or "", ""))
        self.stop.set(view.offers.get("stop", ""))
        set_shown(self.stop, can_stop and "stop" in view.offers, self.parentWidget() or self)


def figures(entry: TaskEntry) -> str:
    """What the latest worker has used."""
    worker = entry.task["worker"]
    step, elapsed, limit = worker["progress"]["step"], worker["elapsed_ms"], worker["timeout_ms"]
    used, code = None, worker["exit_code"]
    if elapsed is not None:
        used = duration(elapsed + (entry.age_ms if entry.running and entry.fresh else 0))
        if entry.running and limit:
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
