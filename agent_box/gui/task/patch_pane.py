"""Draws one file's patch. Only the visible lines are laid out and coloured."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFontMetricsF,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from agent_box.text import gui_review as words

from ..model.patch_rows import FilePatch
from ..widgets import theme

CONTEXT_LINES = 3
BACKGROUNDS = {"+": "good_wash", "-": "bad_wash", "@": "accent_wash"}
MARKS = {"+": "good", "-": "bad"}


class PatchPane(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(words.PATCH())
        self.setProperty("kind", "patch")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._font = theme.mono_font()
        self._metrics = QFontMetricsF(self._font)
        self._line = round(self._metrics.height()) + 3
        self._char = self._metrics.horizontalAdvance("0")
        self.patch: FilePatch | None = None
        self.is_split = False
        self.message = ""
        self.current = -1  # the line of the change that was last stepped to

    def set(self, patch: FilePatch | None, message: str = "") -> None:
        self.patch, self.message, self.current = patch, message, -1
        self._measure()
        self.verticalScrollBar().setValue(0)
        self.horizontalScrollBar().setValue(0)

    def revise(self, patch: FilePatch, message: str) -> None:
        """Show a newer version of the file's patch, scrolled as far as the old one was."""
        if not (self.patch and self.patch.text == patch.text):
            self.patch, self.message, self.current = patch, message, -1
            self._measure()

    def split(self, is_split: bool) -> None:
        self.is_split = is_split
        self.set(self.patch, self.message)

    def step(self, direction: int) -> bool:
        """Go to the next change, or with -1 the one before. False if there is none."""
        count = self._count()
        start = self.current
        for line in range(start + direction, count if direction > 0 else -1, direction):
            if self._is_change(line) and not (line and self._is_change(line - 1)):
                self.current = line
                self.verticalScrollBar().setValue(line - CONTEXT_LINES)
                self.viewport().update()
                return True
        return False

    def step_from_the_end(self) -> None:
        self.current = self._count()
        if not self.step(-1):
            self.current = -1

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and self.patch:
            QApplication.clipboard().setText(self.patch.text)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.viewport().rect())
        with QPainter(self.viewport()) as painter:
            if not self._count():
                painter.setPen(theme.colour("muted"))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.message)
            painter.setFont(self._font)
            first = self.verticalScrollBar().value()
            for line in range(first, min(first + self._visible_lines() + 1, self._count())):
                sides = self._sides(line)
                width, top = area.width() / len(sides), (line - first) * self._line
                for side, place in enumerate(sides):
                    self._draw(painter, QRectF(side * width, top, width, self._line), place, side)
                if line == self.current:
                    painter.fillRect(QRectF(0, top, 3, self._line), theme.colour("accent"))

    def _draw(self, painter: QPainter, cell: QRectF, place: int | None, side: int) -> None:
        if place is None or not self.patch:
            painter.fillRect(cell, theme.colour("well"))
            return
        row, base = self.patch.rows[place], cell.top() + self._metrics.ascent() + 1.5
        if row.mark in BACKGROUNDS:
            painter.fillRect(cell, theme.colour(BACKGROUNDS[row.mark]))
        numbers = [(row.old, row.new)[side]] if self.is_split else [row.old, row.new]
        gutter = " ".join(f"{number or '':>{self._digits}}" for number in numbers)
        painter.setPen(theme.colour("muted"))
        painter.drawText(QPointF(cell.left() + self._char, base), gutter)
        left = cell.left() + self._char * (len(gutter) + 2)
        if row.mark in MARKS:
            painter.setPen(theme.colour(MARKS[row.mark]))
            painter.drawText(QPointF(left, base), row.mark)
        left += self._char * 2
        painter.setClipRect(QRectF(left, cell.top(), cell.right() - left - 4, cell.height()))
        left -= self.horizontalScrollBar().value() * self._char
        for text, tone in [(row.text, "muted")] if row.mark == "@" else self.patch.spans(place):
            if left < cell.right():
                painter.setPen(theme.colour(tone))
                painter.drawText(QPointF(left, base), text)
                left += self._metrics.horizontalAdvance(text)
        painter.setClipping(False)

    def _count(self) -> int:
        return len(self.patch.pairs if self.is_split else self.patch.rows) if self.patch else 0

    def _sides(self, line: int) -> tuple[int | None, ...]:
        return self.patch.pairs[line] if self.patch and self.is_split else (line,)

    def _is_change(self, line: int) -> bool:
        rows = self.patch.rows if self.patch else []
        return any(place is not None and rows[place].mark in MARKS for place in self._sides(line))

    def _visible_lines(self) -> int:
        return self.viewport().height() // self._line

    def _measure(self) -> None:
        last = self.patch.rows[-3:] if self.patch else []
        self._digits = len(str(max((max(row.old, row.new) for row in last), default=0) + 99))
        self.verticalScrollBar().setRange(0, max(self._count() - self._visible_lines(), 0))
        self.verticalScrollBar().setPageStep(self._visible_lines())
        room = (
            int(self.viewport().width() / (2 if self.is_split else 1) / self._char)
            - 2 * self._digits
            - 6
        )
        self.horizontalScrollBar().setRange(
            0, max((self.patch.widest if self.patch else 0) - room, 0)
        )
        self.viewport().update()
