"""The foot of a task's page: its one next step, a few actions beside it, and a menu of the rest."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QWidget

from agent_box.text import gui_task as words

from ..model.actions import Actions
from ..widgets.controls import Button, ElidedLabel, set_shown, set_tooltip, shortcut
from ..widgets.keys import KEYS
from ..widgets.layout import row

BESIDE = ("check", "land", "add")
WITH_KEYS = ("add", "land", "done")
STARTS_A_GROUP = ("preview", "done")


class ActionBar(QWidget):
    def __init__(self, page: QWidget, act: Callable[[str], object]) -> None:
        super().__init__()
        self._page, self._act = page, act
        self.offered = Actions({}, None, [])
        self.figures = ElidedLabel(kind="small")
        self.more = Button(f"{words.MORE()} ▾", self._open_menu, "plain")
        self.buttons = {name: Button("", partial(self.press, name)) for name in BESIDE}
        self.next = Button("", lambda: self.press(self.offered.next or ""), "primary")
        self.menu = QMenu(self)
        self.setLayout(row((self.figures, 1), self.more, *self.buttons.values(), self.next))
        for name, button in {"menu": self.more, "step": self.next}.items():
            set_tooltip(button, KEYS[name])
            shortcut(self, KEYS[name], button.click, in_window=True)
        for name in WITH_KEYS:
            shortcut(self, KEYS[name], partial(self.press, name), in_window=True)
            if name in self.buttons:
                set_tooltip(self.buttons[name], KEYS[name])

    def set(self, actions: Actions) -> None:
        if actions.next != self.offered.next and self.next.hasFocus():
            self._page.setFocus()  # Another press of the key must not take another step.
        self.offered = actions
        for name, button in self.buttons.items():
            button.set(actions.labels.get(name, ""))
            set_shown(button, name in actions.beside, self._page)
        self.next.set(actions.labels.get(actions.next or "", ""))
        set_shown(self.next, actions.next is not None, self._page)
        set_shown(self.more, bool(self._in_menu()), self._page)

    def press(self, name: str) -> None:
        if name in self.offered.labels:
            self._act(name)

    def _in_menu(self) -> list[str]:
        return [
            it for it in self.offered.labels if it not in (self.offered.next, *self.offered.beside)
        ]

    def _open_menu(self) -> None:
        """The menu is filled only now, so that no entry moves while it is open."""
        self.menu.clear()
        for name in self._in_menu():
            if name in STARTS_A_GROUP:
                self.menu.addSeparator()
            keys = f"\t{KEYS[name]}" if name in WITH_KEYS else ""
            entry = self.menu.addAction(self.offered.labels[name] + keys)
            entry.setData(name)
            entry.triggered.connect(lambda _=False, name=name: self.press(name))
        if self._in_menu():
            self.menu.popup(self.more.mapToGlobal(QPoint(0, -self.menu.sizeHint().height() - 4)))
