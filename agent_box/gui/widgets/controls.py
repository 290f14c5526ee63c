"""The controls that every page is made of.

Qt guesses whether a label or tooltip is HTML. These controls never let it guess, because an agent
writes some of the text. No other module may make a `QLabel` or set a tooltip itself.
"""

import html
import time
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import (
    QCursor,
    QHideEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QShortcut,
)
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLabel,
    QLineEdit,
    QListView,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from agent_box.text.messages import for_window

from ..model import formats
from . import icons, theme
from .layout import column, row

SETTLE_SECONDS = 1.0
# These kinds of button only lead somewhere. Any other may stop, cost or destroy something.
HARMLESS_KINDS = ("nav", "tab", "plain")


def restyle(widget: QWidget, **properties: str) -> None:
    for name, value in properties.items():
        if widget.property(name) != value:
            widget.setProperty(name, value)
            if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
                widget.style().unpolish(widget)
                widget.style().polish(widget)
                widget.update()


def set_shown(part: QWidget, shown: bool, fallback: QWidget) -> None:
    """If `part` is hidden while it has the focus, `fallback` gets it, not the next button."""
    focus = part.window().focusWidget()
    if not shown and focus and (focus is part or part.isAncestorOf(focus)):
        fallback.setFocus()
    part.setVisible(shown)


def set_tooltip(widget: QWidget, text: str) -> None:
    widget.setToolTip(text and f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>")


def shortcut(
    widget: QWidget, keys: str, action: Callable[[], object], *, in_window: bool = False
) -> None:
    """`keys` run `action` while `widget` has the focus, or with `in_window`, while it shows."""
    made = QShortcut(QKeySequence(keys), widget)
    made.setAutoRepeat(False)
    if not in_window:
        made.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    made.activated.connect(action)


def on_send(widget: QWidget, action: Callable[[], object]) -> None:
    """Ctrl+Enter runs `action`, with either Enter key."""
    for keys in ("Ctrl+Return", "Ctrl+Enter"):
        shortcut(widget, keys, action)


class Label(QLabel):
    def __init__(self, text: str = "", kind: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)
        self.setWordWrap(wrap)
        if wrap:  # one long word must not widen the window
            self.setMinimumWidth(1)
        self.setText(text)


class ElidedLabel(Label):
    """One line that takes the room there is and ends in an ellipsis; the tooltip has the rest."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__("", kind)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set(text)

    def set(self, text: str) -> None:
        text = formats.one_line(text)
        if text != self.text():
            self.setText(text)
            set_tooltip(self, text)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)


class Button(QPushButton):
    """A button that appears, moves or changes its text under the pointer takes no click at first.

    The user aimed that click at whatever was there before.
    """

    def __init__(self, text: str, action: Callable[[], object], kind: str = "") -> None:
        super().__init__()
        self._seen_as: object = None  # its place and text when it was last drawn
        self._settled_at = 0.0
        self.set(text)
        self.setProperty("kind", kind)
        self.setAutoDefault(True)  # Enter presses it, as Space does
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click draws no focus ring
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: action())

    def set(self, text: str) -> None:
        self.setText(text.replace("&", "&&"))

    def is_settling(self) -> bool:
        if self._seen_as != (
            now := (self.mapTo(self.window(), self.rect().topLeft()), self.text())
        ):
            self._seen_as = now
            is_under_pointer = self.rect().contains(self.mapFromGlobal(QCursor.pos()))
            if is_under_pointer and self.property("kind") not in HARMLESS_KINDS:
                self._settled_at = time.monotonic() + SETTLE_SECONDS
        return time.monotonic() < self._settled_at

    def paintEvent(self, event: QPaintEvent) -> None:
        self.is_settling()
        super().paintEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._seen_as = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.is_settling():
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore a double click. By its second click, another button may have moved here."""


class Dropdown(QComboBox):
    def __init__(self, options: dict[str, str] | None = None) -> None:
        super().__init__()
        self.setView(QListView())
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.set_options(options or {})

    def set_options(self, options: dict[str, str]) -> None:
        """Set the values and their labels. The chosen value is kept, and no signal is sent."""
        chosen = self.value()
        self.blockSignals(True)
        self.clear()
        for value, label in options.items():
            self.addItem(label, value)
            self.setItemData(self.count() - 1, QSize(0, 28), Qt.ItemDataRole.SizeHintRole)
        self.choose(chosen)
        self.blockSignals(False)

    def value(self) -> str:
        return self.currentData() or ""

    def choose(self, value: str) -> None:
        self.setCurrentIndex(max(self.findData(value), 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        look = QStyleOptionComboBox()
        self.initStyleOption(look)
        room = self.width() - 36
        look.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room
        )
        area = QRectF(self.width() - 24, self.height() / 2 - 8, 16, 16)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, look)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, look)
            icons.draw(painter, "chevron", area, theme.colour("muted"))


class TextField(QLineEdit):
    def __init__(self, hint: str = "", *, secret: bool = False) -> None:
        super().__init__()
        self.setPlaceholderText(hint)
        self.setMaxLength(2**20)  # Qt's default would silently cut a long paste
        if secret:
            self.setEchoMode(QLineEdit.EchoMode.Password)


class TextArea(QPlainTextEdit):
    def __init__(self, hint: str, height: int) -> None:
        super().__init__()
        self.setPlaceholderText(hint)
        self.setAccessibleName(hint)
        self.setTabChangesFocus(True)
        self.setFixedHeight(height)


class Panel(QFrame):
    def __init__(self, kind: str = "") -> None:
        super().__init__()
        self.setProperty("kind", kind)


class MessageBar(Panel):
    """An error, warning or notice on a tinted background. It is hidden while it has no text."""

    def __init__(self, *beside: QWidget) -> None:
        super().__init__("note")
        self._icon = icons.Icon()
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row(self._icon, (self.label, 1), *beside, gap=10, margin=(12, 9)))
        self.hide()

    def show_message(self, text: str | None, tone: str = "bad") -> None:
        """A message with a code gets the window's wording. Other text is shown as it is."""
        self.label.setText(formats.paragraph(for_window(text or ""), 1500))
        self._icon.set("check" if tone == "good" else "alert", tone)
        restyle(self, tone=tone)
        self.setVisible(bool(text))

    def show_messages(self, texts: Sequence[str], tone: str = "warn") -> None:
        self.show_message("\n".join(map(for_window, filter(None, texts))), tone)


def divider() -> Panel:
    line = Panel("rule")
    line.setFixedHeight(1)
    return line


def captioned(
    caption: str, control: QWidget, *beside: QWidget, note: QWidget | None = None
) -> Panel:
    """`control` under its caption, which is also its name for a screen reader."""
    control.setAccessibleName(caption)
    panel = Panel()
    above = row(Label(caption, "caption"), (note, 1) if note else None)
    panel.setLayout(column(above, row((control, 1), *beside), gap=5))
    return panel


class SegmentedControl(QWidget):
    """A few exclusive choices, all visible at once."""

    def __init__(self, options: dict[str, str], changed: Callable[[], object]) -> None:
        super().__init__()
        self._changed = changed
        self.value = next(iter(options))
        self.buttons = {
            value: Button(label, partial(self.choose, value), "plain")
            for value, label in options.items()
        }
        for value, button in self.buttons.items():
            button.setCheckable(True)
            button.setChecked(value == self.value)
        self.setLayout(row(*self.buttons.values(), gap=2))

    def choose(self, value: str) -> None:
        self.value = value
        for name, button in self.buttons.items():
            button.setChecked(name == value)
        self._changed()


class EmptyState(QWidget):
    """What a page says when it has nothing to list."""

    def __init__(self, icon: str) -> None:
        super().__init__()
        self.heading, self.advice = Label(kind="heading"), Label(kind="muted", wrap=True)
        for label in (self.heading, self.advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        picture = row(None, icons.Icon(icon, "edge", 40), None, margin=(0, 8))
        self.setLayout(column(picture, self.heading, self.advice, gap=6, margin=(40, 110)))

    def set(self, heading: str, advice: str) -> None:
        self.heading.setText(heading)
        self.advice.setText(advice)
