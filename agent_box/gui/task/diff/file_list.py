"""A list of files, each with a line of facts under its name."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QBoxLayout, QLayout, QStyledItemDelegate, QStyleOptionViewItem

from agent_box.text import gui_review as words

from ...model import formats
from ...widgets import icons, theme
from ...widgets.controls import set_tooltip
from ...widgets.keys import KEYS
from ...widgets.layout import as_widget, row
from ...widgets.table import Cell, Index, Table, TableModel

MAX_WIDTH = 310
LINE_HEIGHT, PADDING, MARK_WIDTH = 17, 5, 32


class FileRow(NamedTuple):
    """What the list shows of one file. A mark that is None is not offered."""

    names: list[Cell]  # a line each
    facts: list[Cell]
    is_ticked: bool | None = None
    is_viewed: bool | None = None


class FileList(Table):
    """Its items are whatever `describe` takes."""

    mark_clicked = Signal(str)  # `tick` or `viewed`, of the current file

    def __init__(self, name: str, describe: Callable[[Any], FileRow]) -> None:
        super().__init__(
            name, TableModel(("",), lambda it: [(_as_text(describe(it)), "text")]), ("",)
        )
        self.describe = describe
        self.horizontalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_height(1))
        self.setItemDelegate(_FileDelegate(self))

    @property
    def current(self) -> Any:
        place = self.currentIndex().row()
        return self.rows.items[place] if place >= 0 else None

    def replace(self, items: list[Any], current: int) -> None:
        """The list stays where it was scrolled to."""
        scrolled = self.verticalScrollBar().value()
        self.rows.replace(items)
        for place, item in enumerate(items):
            if item.get("old_path"):
                self.setRowHeight(place, _height(2))
        self.selectRow(current)
        self.verticalScrollBar().setValue(scrolled)

    def redraw(self) -> None:
        self.rows.redraw()
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        is_on_current = self.indexAt(point) == self.currentIndex()
        if (
            event.button() == Qt.MouseButton.LeftButton
            and is_on_current
            and (mark := self._mark_at(point))
        ):
            self.mark_clicked.emit(mark)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            mark = self._mark_at(event.pos())
            tip = (
                f"{words.SHORTCUTS[mark]()} ({KEYS[mark]})"
                if mark
                else self.indexAt(event.pos()).data()
            )
            set_tooltip(self, tip or "")
            event.ignore()  # The event goes on to the list itself, which shows the tip.
            return False
        return super().viewportEvent(event)

    def _mark_at(self, point: QPoint) -> str | None:
        if (place := self.indexAt(point).row()) < 0:
            return None
        file = self.describe(self.rows.items[place])
        if point.x() < MARK_WIDTH and file.is_ticked is not None:
            return "tick"
        if point.x() > self.viewport().width() - MARK_WIDTH and file.is_viewed is not None:
            return "viewed"
        return None


def beside(files: QLayout, patch: QLayout, min_width: int) -> QBoxLayout:
    """The column with the list of files, which gives way in a narrow window, and the patch's."""
    side = as_widget(files)
    side.setMinimumWidth(min_width)
    side.setMaximumWidth(MAX_WIDTH)
    return row((side, 1), (patch, 2), gap=theme.APART)


class _FileDelegate(QStyledItemDelegate):
    def __init__(self, files: FileList) -> None:
        super().__init__(files)
        self._files = files

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        """The row's text is for screen readers. The style draws only the background."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        files = self._files
        file, area = files.describe(files.rows.items[index.row()]), files.visualRect(index)
        left = theme.NEAR if file.is_ticked is None else MARK_WIDTH
        right = theme.NEAR if file.is_viewed is None else MARK_WIDTH
        line = QRect(left, area.top() + PADDING, area.width() - left - right, LINE_HEIGHT)
        painter.save()
        for text, tone in file.names:
            _write(
                painter,
                line,
                [(text, "muted" if file.is_viewed else tone)],
                files.font(),
                Qt.TextElideMode.ElideLeft,
            )
            line.translate(0, LINE_HEIGHT)
        small = QFont(files.font())
        small.setPointSizeF(small.pointSizeF() * 0.9)
        _write(painter, line, file.facts, small, Qt.TextElideMode.ElideRight)
        icon = QRectF(theme.NEAR, area.center().y() - 8, 16, 16)
        if file.is_ticked is not None:
            icons.draw(
                painter,
                "ticked" if file.is_ticked else "unticked",
                icon,
                theme.colour("accent" if file.is_ticked else "muted"),
            )
        if file.is_viewed is not None:
            icon.moveRight(area.right() - theme.NEAR)
            icons.draw(
                painter,
                "check" if file.is_viewed else "eye",
                icon,
                theme.colour("good" if file.is_viewed else "muted"),
            )
        painter.restore()


def _write(
    painter: QPainter, line: QRect, cells: Sequence[Cell], font: QFont, elide: Qt.TextElideMode
) -> None:
    metrics, rest = QFontMetrics(font), QRect(line)
    painter.setFont(font)
    for number, (text, tone) in enumerate(cells):
        for part, colour in [(" · " if number else "", "muted"), (formats.one_line(text), tone)]:
            if rest.width() > 0:
                painter.setPen(theme.colour(colour))
                shown = metrics.elidedText(part, elide, rest.width())
                painter.drawText(rest, int(Qt.AlignmentFlag.AlignVCenter), shown)
                rest.setLeft(rest.left() + metrics.horizontalAdvance(part))


def _height(names: int) -> int:
    return (names + 1) * LINE_HEIGHT + 2 * PADDING + 1


def _as_text(file: FileRow) -> str:
    marks = (words.TICKED() if file.is_ticked else None, words.VIEWED() if file.is_viewed else None)
    names = " ".join(text for text, _ in file.names)
    return formats.join_with_dots(names, *(text for text, _ in file.facts), *marks)
