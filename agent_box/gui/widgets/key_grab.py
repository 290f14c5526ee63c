"""Keys that mean something else in one part of the window than in the rest."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

Actions = Mapping[str, Callable[[], object]]


def grab_keys(widget: QWidget, actions: Actions) -> None:
    """While the focus is in `widget`, these keys run their actions and no shortcut.

    A second `QShortcut` would not do, because Qt runs neither of two that have the same keys.
    """
    widget.installEventFilter(_KeyGrab(widget, actions))


def keys_of(event: QKeyEvent) -> str:
    """The keys as `KEYS` spells them. Both Enter keys are the same."""
    keys = QKeySequence(event.keyCombination()).toString()
    return keys.replace("Num+", "").replace("Return", "Enter")


class _KeyGrab(QObject):
    def __init__(self, parent: QWidget, actions: Actions) -> None:
        super().__init__(parent)
        self._actions = actions

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress
        if not (isinstance(event, QKeyEvent) and event.type() in kinds):
            return False
        if not (action := self._actions.get(keys_of(event))):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            action()
        return True
