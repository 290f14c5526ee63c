"""The buttons that say how a patch is shown, and that step through its changes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui_review as words

from ...widgets import icons, theme
from ...widgets.controls import Button, SegmentedControl, set_tooltip, shortcut
from ...widgets.keys import KEYS
from ...widgets.layout import row
from .patch_pane import PatchPane


class IconButton(Button):
    def __init__(self, icon: str, name: str, action: Callable[[], object]) -> None:
        super().__init__("", action, "plain")
        self._icon = icon
        self.setAccessibleName(name)
        self.setFixedWidth(32)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area = QRectF(self.width() / 2 - 8, self.height() / 2 - 8, 16, 16)
        with QPainter(self) as painter:
            icons.draw(painter, self._icon, area, theme.colour("muted"))


class DiffTools(QWidget):
    def __init__(self, panes: list[PatchPane], step: Callable[[int], object]) -> None:
        """`step` goes to the next change with 1, and to the previous one with -1."""
        super().__init__()
        self._panes = panes
        self.look = SegmentedControl({k: it() for k, it in words.LAYOUTS.items()}, self._arrange)
        self.wrap = Button(words.WRAP(), self._arrange, "plain")
        self.wrap.setCheckable(True)
        self.buttons = {
            "wrap": self.wrap,
            "previous": IconButton("chevron-up", words.SHORTCUTS["previous"](), partial(step, -1)),
            "next": IconButton("chevron", words.SHORTCUTS["next"](), partial(step, 1)),
        }
        for name, button in self.buttons.items():
            set_tooltip(button, f"{words.SHORTCUTS[name]()} ({KEYS[name]})")
            shortcut(self, KEYS[name], button.click, in_window=True)
        for button in (*self.look.buttons.values(), *self.buttons.values()):
            button.setProperty("compact", True)
        layout = row(self.look, *self.buttons.values(), gap=2)
        layout.insertSpacing(1, theme.NEAR)
        layout.setContentsMargins(0, 0, 0, theme.TIGHT)
        self.setLayout(layout)

    def _arrange(self) -> None:
        for pane in self._panes:
            pane.arrange(is_split=self.look.value == "split", is_wrapped=self.wrap.isChecked())
