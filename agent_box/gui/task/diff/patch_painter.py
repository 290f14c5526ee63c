"""Draws one row of a patch, a fold, or a comment."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from agent_box.text import gui_review as words

from ...model import formats
from ...model.changed_words import Stretch
from ...model.comments import LineComment
from ...model.patch_layout import Card, PatchLayout
from ...model.patch_rows import Span
from ...widgets import icons, theme
from ..sent_comments import lines_label

TONES = {"+": "good", "-": "bad"}
WORD_ALPHA, SELECTED_ALPHA = 52, 26
MATCH = QColor(255, 196, 0, 105)  # a highlighter's yellow, which reads on both looks
CARD_MARGIN, CARD_PADDING, CARD_WIDTH = 4, 8, 680
MAX_CARD_CHARS = 1500
_WRAPPED = int(Qt.TextFlag.TextWordWrap)


def wash(tone: str, alpha: int) -> QColor:
    colour = theme.colour(tone)
    colour.setAlpha(alpha)
    return colour


class PatchPainter:
    def __init__(self, prose: QFont) -> None:
        self._code, self._prose = theme.mono_font(), prose
        self._metrics, self._prose_metrics = QFontMetricsF(self._code), QFontMetricsF(prose)
        self.line = round(self._metrics.height()) + 3
        self.char = self._metrics.horizontalAdvance("0")
        self.scrolled = 0  # how many columns of text are out of sight on the left
        self.sought: re.Pattern[str] | None = None
        self.digits = 3  # of the highest line number

    def gutter(self, *, is_split: bool) -> float:
        """The width of the line numbers and the mark."""
        return self.char * ((self.digits + 1) * (1 if is_split else 2) + 3)

    def draw_row(
        self, painter: QPainter, layout: PatchLayout, cell: QRectF, place: int, side: int
    ) -> None:
        patch, base = layout.patch, cell.top() + self._metrics.ascent() + 1.5
        tone, left = (
            TONES.get(patch.marks[place]),
            cell.left() + self.gutter(is_split=layout.is_split),
        )
        painter.setFont(self._code)
        if tone:
            painter.fillRect(cell, theme.colour(f"{tone}_wash"))
            painter.setPen(theme.colour(tone))
            painter.drawText(QPointF(left - 2 * self.char, base), patch.marks[place])
        numbers = [it[place] or "" for it in patch.numbers.values()]
        shown = [numbers[side]] if layout.is_split else numbers
        painter.setPen(theme.colour("muted"))
        painter.drawText(
            QPointF(cell.left() + self.char, base),
            " ".join(f"{number:>{self.digits}}" for number in shown),
        )
        painter.setClipRect(QRectF(left, cell.top(), cell.right() - left - 4, cell.height()))
        text = patch.texts[place]
        marked = [(it, wash(tone, WORD_ALPHA)) for it in patch.words(place)] if tone else []
        if self.sought:
            marked += [(it.span(), MATCH) for it in self.sought.finditer(text)]
        left -= self.scrolled * self.char
        for number, piece in enumerate(layout.pieces(text)):
            top = cell.top() + number * self.line
            area = QRectF(left, top, cell.right() - left, self.line)
            self._mark(painter, area, text, piece, marked)
            self._write(painter, area, patch.spans(place), piece)
        painter.setClipping(False)

    def _mark(
        self,
        painter: QPainter,
        area: QRectF,
        text: str,
        piece: Stretch,
        marked: list[tuple[Stretch, QColor]],
    ) -> None:
        for stretch, colour in marked:
            start, end = max(stretch[0], piece[0]), min(stretch[1], piece[1])
            if start < end:
                left = self._metrics.horizontalAdvance(text[piece[0] : start])
                if left < area.width():
                    width = self._metrics.horizontalAdvance(text[start:end])
                    painter.fillRect(
                        QRectF(area.left() + left, area.top(), width, self.line), colour
                    )

    def _write(
        self, painter: QPainter, area: QRectF, spans: Sequence[Span], piece: Stretch
    ) -> None:
        left, base, at = area.left(), area.top() + self._metrics.ascent() + 1.5, 0
        for text, tone in spans:
            part = text[max(piece[0] - at, 0) : max(piece[1] - at, 0)]
            at += len(text)
            if part and left < area.right():
                painter.setPen(theme.colour(tone))
                painter.drawText(QPointF(left, base), part)
                left += self._metrics.horizontalAdvance(part)

    def draw_fold(self, painter: QPainter, layout: PatchLayout, area: QRectF, place: int) -> None:
        count, gutter = len(layout.patch.folds[place]), self.gutter(is_split=layout.is_split)
        painter.fillRect(area, theme.colour("accent_wash"))
        icon = QRectF(gutter / 2 - 8, area.center().y() - 8, 16, 16)
        icons.draw(painter, "unfold", icon, theme.colour("accent"))
        label = words.FOLDED(count=count) if count else words.FOLDED_REST()
        painter.setFont(self._code)
        painter.setPen(theme.colour("muted"))
        painter.drawText(
            QPointF(gutter, area.top() + self._metrics.ascent() + 1.5),
            formats.join_with_dots(label, layout.patch.texts[place]),
        )

    def card_area(self, area: QRectF, *, is_split: bool) -> QRectF:
        """Where a comment's card lies, in the room that its item has."""
        left = self.gutter(is_split=is_split) - CARD_PADDING
        width = min(area.width() - left - CARD_PADDING, CARD_WIDTH)
        return QRectF(left, area.top() + CARD_MARGIN, width, area.height() - 2 * CARD_MARGIN)

    def lines_for(self, pixels: float) -> int:
        """How many lines a card of this height takes."""
        return int(-(-(pixels + 2 * CARD_MARGIN) // self.line))

    def card_height(self, comment: LineComment, width: float) -> int:
        room = QRectF(0, 0, width - 2 * CARD_PADDING, 0)
        text = self._prose_metrics.boundingRect(room, _WRAPPED, _card_text(comment))
        return self.lines_for(text.height() + self._prose_metrics.height() + CARD_PADDING)

    def draw_card(self, painter: QPainter, area: QRectF, card: Card, *, is_current: bool) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.colour("accent" if is_current else "edge"))
        painter.setBrush(theme.colour("well"))
        painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        inside, text = area.adjusted(CARD_PADDING, 0, -CARD_PADDING, 0), _card_text(card.comment)
        height = self._prose_metrics.boundingRect(inside, _WRAPPED, text).height()
        inside.setTop(area.top() + (area.height() - height - self._prose_metrics.height()) / 2)
        painter.setFont(self._prose)
        painter.setPen(theme.colour("accent" if card.places else "warn"))
        where = self._prose_metrics.elidedText(
            card_heading(card), Qt.TextElideMode.ElideRight, inside.width()
        )
        painter.drawText(inside, 0, where)
        painter.setPen(theme.colour("text"))
        painter.drawText(inside.adjusted(0, self._prose_metrics.height(), 0, 0), _WRAPPED, text)


def card_heading(card: Card) -> str:
    comment = card.comment
    lines = lines_label(comment.line, comment.end_line, comment.side)
    if card.places:
        return formats.join_with_dots(lines, words.NOT_SENT())
    return words.LINES_ARE_GONE(lines=lines, quote=formats.one_line(comment.quote))


def _card_text(comment: LineComment) -> str:
    return formats.paragraph(comment.text, MAX_CARD_CHARS)
