"""Keys that mean something else in one part of the window than in the rest."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QKeyCombination, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

Actions = Mapping[str, Callable[[], object]]


def grab_keys(widget: QWidget, actions: Actions) -> None:
    """While the focus is in `widget`, these keys run their actions and no shortcut.

    A second `QShortcut` would not do, because Qt runs neither of two that have the same keys.
    """
    widget.installEventFilter(_KeyGrab(widget, actions))


class _KeyGrab(QObject):
    def __init__(self, parent: QWidget, actions: Actions) -> None:
        super().__init__(parent)
        self._actions = actions

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress
        if not (isinstance(event, QKeyEvent) and event.type() in kinds):
            return False
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        keys = QKeySequence(QKeyCombination(held, Qt.Key(event.key()))).toString()
        if not (action := self._actions.get(keys.replace("Return", "Enter"))):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            action()
        return True
