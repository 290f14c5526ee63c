"""One file's patch, with a cursor. Only the visible lines are coloured and drawn."""

import re
from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QWidget

from agent_box.text import gui_review as words

from ...model.patch_layout import Card, PatchLayout
from ...model.patch_rows import CONTEXT_LINES, MAX_ROWS, FilePatch, cells
from ...widgets import theme
from ...widgets.key_grab import keys_of
from ...widgets.keys import KEYS
from .patch_painter import SELECTED_ALPHA, TONES, PatchPainter, wash

UNFOLDED_LINES = 20
MIN_COLUMNS = 4
COLOURED_AHEAD = 10
_NOTHING = FilePatch("", b"")

# Whether the cursor should stop at an item, which is given by its index.
Stop = Callable[[int], bool]


class PatchPane(QAbstractScrollArea):
    unfold_asked = Signal(object)  # the numbers of lines in the new file

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(words.PATCH())
        self.setProperty("kind", "patch")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # A bar that came and went would change the width, and so the wrapped lines, without end.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setCornerWidget(QWidget())  # The style would draw a box between the two bars.
        self.painter = PatchPainter(QApplication.font())
        self.patch: FilePatch | None = None
        self.shown = PatchLayout(_NOTHING, is_split=False)
        self.is_split = self.is_wrapped = False
        self.message = ""
        # The selection runs from the item at `anchor` to the one at `current`, the cursor.
        self.current = self.anchor = -1
        self.side = 1  # the column that the cursor is in when there are two
        self._is_pressed = False
        self._colourer = QTimer(self)
        self._colourer.setSingleShot(True)
        self._colourer.timeout.connect(self._colour_more)

    def set(self, patch: FilePatch | None, message: str = "") -> None:
        self.shown, self.current, self.anchor = PatchLayout(_NOTHING, is_split=False), -1, -1
        self.revise(patch, message)
        self.horizontalScrollBar().setValue(0)

    def revise(self, patch: FilePatch | None, message: str = "") -> None:
        """Show another version of the file's patch, and keep the reader's place in it."""
        self.patch, self.message = patch, message
        self.painter.digits = len(str(max(patch.last_number if patch else 0, 100)))
        self.lay_out()

    def arrange(self, *, is_split: bool, is_wrapped: bool) -> None:
        self.is_split, self.is_wrapped = is_split, is_wrapped
        self.lay_out()

    def seek(self, pattern: re.Pattern[str] | None) -> None:
        self.painter.sought = pattern
        self.viewport().update()

    def cards(self) -> list[Card]:
        return []

    def lay_out(self) -> None:
        """The cursor stays where it is on the screen, or else the first line does."""
        old, bar = self.shown, self.verticalScrollBar()
        is_in_sight = (
            self.current >= 0 and 0 <= old.tops[self.current] - bar.value() < self.visible_lines()
        )
        held = self.current if is_in_sight else old.index_at(bar.value())
        offset = old.tops[held] - bar.value()
        columns = max(self._columns() - 1, MIN_COLUMNS) if self.is_wrapped else 0
        self.shown = new = PatchLayout(
            self.patch or _NOTHING, is_split=self.is_split, columns=columns, cards=self.cards()
        )
        self.current, self.anchor = (new.index_like(old, it) for it in (self.current, self.anchor))
        if min(self.current, self.anchor) < 0:
            self.anchor = self.current
        was_at_the_top = bar.value() == 0 and not is_in_sight
        self._set_ranges()
        found = new.index_like(old, held)
        if was_at_the_top or found >= 0:
            bar.setValue(0 if was_at_the_top else new.tops[found] - offset)
        self.viewport().update()

    def visible_lines(self) -> int:
        return self.viewport().height() // self.painter.line

    def area_of(self, index: int) -> QRectF:
        top, end = self.shown.tops[index : index + 2]
        line, first = self.painter.line, self.verticalScrollBar().value()
        return QRectF(0, (top - first) * line, self.viewport().width(), (end - top) * line)

    def move_to(self, index: int, *, extend: bool = False, margin: int = 0) -> None:
        """Put the cursor on an item, and bring that into sight with `margin` lines around it."""
        if not self.shown.items:
            return
        self.current = min(max(index, 0), len(self.shown.items) - 1)
        if not extend or self.anchor < 0:
            self.anchor = self.current
        self.scroll_to(self.current, margin)
        texts = [self.shown.patch.texts[place] for place in self.shown.rows(self.current)]
        self.setAccessibleDescription(texts[-1] if texts else "")
        self.viewport().update()

    def scroll_to(self, index: int, margin: int = 0) -> None:
        top, end = self.shown.tops[index : index + 2]
        bar = self.verticalScrollBar()
        bar.setValue(min(max(bar.value(), end + margin - self.visible_lines()), top - margin))

    def step(self, stop: Stop, direction: int, *, from_the_edge: bool = False) -> bool:
        """Go to the next stop, or with -1 to the one before. False if there is none."""
        count = len(self.shown.items)
        start = (-1 if direction > 0 else count) if from_the_edge else self.current
        ahead = range(start + direction, count if direction > 0 else -1, direction)
        if (found := next(filter(stop, ahead), None)) is None:
            return False
        self.move_to(found)
        self.verticalScrollBar().setValue(self.shown.tops[found] - CONTEXT_LINES)
        self._scroll_to_match()
        return True

    def begins_a_change(self, index: int) -> bool:
        def is_change(at: int) -> bool:
            return any(self.shown.patch.marks[place] in TONES for place in self.shown.rows(at))

        if not is_change(index):
            return False
        above = next((at for at in range(index - 1, -1, -1) if self.shown.sides(at)), None)
        return above is None or not is_change(above)

    def has_a_match(self, index: int) -> bool:
        return self._match(index) is not None

    def selected_rows(self) -> list[int]:
        """Side by side, these are the rows in the cursor's column."""
        first, last = sorted((self.anchor, self.current))
        columns = list(filter(None, map(self.shown.sides, range(first, last + 1))))
        own = [sides[self.side if self.is_split else 0] for sides in columns]
        if all(place is None for place in own):
            own = [sides[1 - self.side] for sides in columns]
        return [place for place in own if place is not None]

    def activate(self, *, wholly: bool) -> None:
        """What a click or Enter does. A fold opens `wholly`, or by some lines at each change."""
        if (place := self.fold_at_cursor()) is None:
            return
        patch = self.shown.patch
        fold = patch.folds[place]
        if wholly:
            self.unfold_asked.emit(fold or range(fold.start, fold.start + MAX_ROWS))
        else:
            start = range(fold.start, fold.start + UNFOLDED_LINES) if place else ()
            end = fold[-UNFOLDED_LINES:] if place < len(patch.marks) - 1 else ()
            self.unfold_asked.emit([it for it in (*start, *end) if it in fold or not fold])

    def fold_at_cursor(self) -> int | None:
        rows = self.shown.rows(self.current) if self.current == self.anchor >= 0 else []
        return next((place for place in rows if place in self.shown.patch.folds), None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page, count = self.visible_lines() - 1, len(self.shown.items)
        keys = keys_of(event)
        key, with_shift = keys.removeprefix("Shift+"), keys.startswith("Shift+")
        steps = {"Up": -1, "Down": 1, "PgUp": -page, "PgDown": page, "Home": -count, "End": count}
        if event.matches(QKeySequence.StandardKey.Copy) and self.patch:
            QApplication.clipboard().setText(self.patch.text)
        elif step := steps.get(key):
            top = self.shown.index_at(self.verticalScrollBar().value())
            start = self.current if self.current >= 0 else top - (step == 1)
            self.move_to(start + step, extend=with_shift, margin=1)
        elif key == KEYS["comment"] and self.current >= 0:
            self.activate(wholly=with_shift)
        elif self.is_split and key == ("Left" if self.side else "Right"):
            self.side = 1 - self.side
            self.viewport().update()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._index_under(event)
        self._is_pressed = event.button() == Qt.MouseButton.LeftButton and index < len(
            self.shown.items
        )
        if self._is_pressed:
            self.side = int(event.position().x() > self.viewport().width() / 2)
            is_fold = any(place in self.shown.patch.folds for place in self.shown.rows(index))
            with_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.move_to(index, extend=with_shift and not is_fold)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_pressed:
            self.move_to(self._index_under(event), extend=True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_pressed and self.current >= 0:
            self.activate(wholly=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        self._is_pressed = False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the second click, because the first may have moved the lines."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width() and (
            self.is_wrapped or self.shown.cards
        ):
            self.lay_out()
        else:
            self._set_ranges()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painter.scrolled = self.horizontalScrollBar().value()
        self._colourer.start(1)
        with QPainter(self.viewport()) as painter:
            if not self.shown.patch.marks:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.message)
            for index in self._in_sight():
                self.draw(painter, index)

    def draw(self, painter: QPainter, index: int) -> None:
        shown, area = self.shown, self.area_of(index)
        if isinstance(card := shown.items[index], Card):
            area = self.painter.card_area(area, is_split=self.is_split)
            self.painter.draw_card(painter, area, card, is_current=index == self.current)
            return
        sides, cell = shown.sides(index), area
        if (fold := sides[0]) is not None and fold in shown.patch.folds:
            self.painter.draw_fold(painter, shown, area, fold)
        else:
            width = area.width() / len(sides)
            areas = [
                QRectF(width * it, area.top(), width, area.height()) for it in range(len(sides))
            ]
            for side, place in enumerate(sides):
                if place is None:
                    painter.fillRect(areas[side], theme.colour("well"))
                else:
                    self.painter.draw_row(painter, shown, areas[side], place, side)
            cell = areas[self.side if self.is_split else 0]
        if min(self.anchor, self.current) <= index <= max(self.anchor, self.current):
            painter.fillRect(cell, wash("accent", SELECTED_ALPHA))
            painter.fillRect(
                QRectF(cell.left(), cell.top(), 3, cell.height()), theme.colour("accent")
            )

    def _in_sight(self, margin: int = 0) -> range:
        shown, first = self.shown, self.verticalScrollBar().value()
        end = shown.index_at(first + self.visible_lines() + margin) + 1
        return range(shown.index_at(max(first - margin, 0)), min(end, len(shown.items)))

    def _colour_more(self) -> None:
        """Colouring is slow, so it goes a block at a time between paints, and a little ahead."""
        indexes = (*self._in_sight(), *self._in_sight(COLOURED_AHEAD))
        if self.shown.patch.colour_more(it for index in indexes for it in self.shown.rows(index)):
            self.viewport().update()

    def _index_under(self, event: QMouseEvent) -> int:
        line = int(event.position().y() // self.painter.line)
        return self.shown.index_at(max(self.verticalScrollBar().value() + line, 0))

    def _match(self, index: int) -> re.Match[str] | None:
        patch, sought = self.shown.patch, self.painter.sought
        for place in self.shown.rows(index):
            if sought and place not in patch.folds and (found := sought.search(patch.texts[place])):
                return found
        return None

    def _scroll_to_match(self) -> None:
        if found := self._match(self.current):
            end = cells(found.string[: found.end()])
            self.horizontalScrollBar().setValue(
                0 if end <= self._columns() else end - self._columns() // 2
            )

    def _columns(self) -> int:
        """How many characters of a row are in sight."""
        width = self.viewport().width() / (2 if self.is_split else 1)
        return int((width - self.painter.gutter(is_split=self.is_split) - 4) / self.painter.char)

    def _set_ranges(self) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, max(self.shown.tops[-1] - self.visible_lines(), 0))
        bar.setPageStep(self.visible_lines())
        bar.setEnabled(bar.maximum() > 0)
        hidden = 0 if self.is_wrapped else self.shown.patch.widest - self._columns()
        self.horizontalScrollBar().setRange(0, max(hidden, 0))
        self.horizontalScrollBar().setPageStep(self._columns())
