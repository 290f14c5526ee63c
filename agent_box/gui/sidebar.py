"""The way between pages, and the state of the link."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent

from agent_box.text import gui as words

from .model.connection import Link
from .widgets import icons, theme
from .widgets.controls import Button, Label, Line, Panel, tip
from .widgets.layout import column, row

WIDTH = 184
LINK_TONES = {"connecting": "edge", "up": "good", "lost": "warn", "off": "edge"}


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
    def __init__(self, link: Link, go: Callable[[str], object]) -> None:
        super().__init__("side")
        self.setFixedWidth(WIDTH)
        self._link = link
        self.buttons = {page: NavButton(page, partial(go, page)) for page in words.PAGES}
        for number, button in enumerate(self.buttons.values(), 1):
            tip(button, f"Ctrl+{number}")
        self._light, self.status = icons.Glyph(), Line(kind="small")
        name = row(
            icons.Glyph("logo", side=24), Label("agent-box", "heading"), None, margin=(8, 14)
        )
        status = row(self._light, (self.status, 1), gap=4, margin=(8, 6))
        self.setLayout(column(name, *self.buttons.values(), None, status, gap=2, margin=10))
        link.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._light.set("dot", LINK_TONES[self._link.state])
        self.status.set(words.LINK_STATES[self._link.state]())
