"""The sidebar: a button for each page, the running workers, and the state of the connection."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent

from agent_box.text import gui as words

from .model.tasks import TaskModel
from .pages.running_strip import RunningStrip
from .widgets import icons, theme
from .widgets.controls import Button, ElidedLabel, Label, Panel, set_tooltip
from .widgets.layout import ScrollArea, column, row

WIDTH = 184
CONNECTION_TONES = {"connecting": "edge", "up": "good", "lost": "warn", "off": "edge"}


class NavButton(Button):
    def __init__(self, page: str, action: Callable[[], object]) -> None:
        super().__init__(words.PAGES[page](), action, "nav")
        self.setCheckable(True)
        self._page, self.count = page, 0

    def set_count(self, count: int) -> None:
        self.count = count
        self.setAccessibleDescription(str(count or ""))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        tone = theme.colour("accent" if self.isChecked() else "muted")
        with QPainter(self) as painter:
            icons.draw(painter, self._page, QRectF(12, self.height() / 2 - 8, 16, 16), tone)
            if self.count:
                painter.setPen(theme.colour("muted"))
                right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(self.rect().adjusted(0, 0, -12, 0), right, str(self.count))


class Sidebar(Panel):
    def __init__(
        self, task_model: TaskModel, go: Callable[[str], object], open_task: Callable[[int], object]
    ) -> None:
        super().__init__("side")
        self.setFixedWidth(WIDTH)
        self._connection = connection = task_model.connection
        self.running = RunningStrip(task_model, open_task)
        self.buttons = {page: NavButton(page, partial(go, page)) for page in words.PAGES}
        for number, button in enumerate(self.buttons.values(), 1):
            set_tooltip(button, f"Ctrl+{number}")
        self._status_icon, self.status = icons.Icon(), ElidedLabel(kind="small")
        name = row(icons.Icon("logo", side=24), Label("agent-box", "heading"), None, margin=(8, 14))
        status = row(self._status_icon, (self.status, 1), gap=4, margin=(8, 6))
        running = ScrollArea(column(self.running, None, margin=(0, theme.APART)))
        self.setLayout(column(name, *self.buttons.values(), (running, 1), status, gap=2, margin=10))
        connection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._status_icon.set("dot", CONNECTION_TONES[self._connection.state])
        self.status.set(words.CONNECTION_STATES[self._connection.state]())
