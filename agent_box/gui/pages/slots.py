"""How many of the supervisor's slots are in use."""

from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name

from ..model.tasks import TaskModel
from ..widgets.controls import Label, set_tooltip
from ..widgets.icons import Icon
from ..widgets.layout import row

MAX_DOTS = 8


class SlotUsage(QWidget):
    def __init__(self, task_model: TaskModel) -> None:
        super().__init__()
        self._task_model = task_model
        self._dots = [Icon(side=18) for _ in range(MAX_DOTS)]
        self.label = Label(kind="muted")
        self.setLayout(row(row(*self._dots, gap=0), self.label, gap=4))
        task_model.listed.connect(self._refresh)
        task_model.connection.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        connection, running = self._task_model.connection, self._task_model.running()
        self.setVisible(connection.hello is not None and connection.state != "off")
        if connection.hello is None:
            return
        limit, up = connection.hello["max_running"], connection.state == "up"
        phrase = words.SLOTS if up else words.SLOTS_LAST_KNOWN
        self.label.setText(phrase(used=len(running), limit=limit))
        set_tooltip(self, "\n".join(f"{agent_name(w['agent_type'])} #{w['id']}" for w in running))
        for place, dot in enumerate(self._dots):
            dot.setVisible(place < limit <= MAX_DOTS)
            if place < len(running):
                dot.set("full", "accent" if up else "warn")
            else:
                dot.set("ring", "edge")
