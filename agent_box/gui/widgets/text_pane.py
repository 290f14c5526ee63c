"""Read-only text of any length, as tall as it needs up to a limit."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

# Qt lays out a whole insertion, and a whole line, at once. These bound what either can cost.
SLICE_CHARS = 16_000
SLICE_LINES = 400
LINE_CHARS = 4000
TALLEST = 320


class TextPane(QPlainTextEdit):
    def __init__(self, name: str, kind: str) -> None:
        super().__init__()
        self.setProperty("kind", kind)
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self._text, self._fed = "", 0
        self._feeder = QTimer(self)
        self._feeder.timeout.connect(self._feed)
        self._fit()

    def set(self, text: str) -> None:
        if text != self._text:
            self._text, self._fed = text, 0
            self.clear()
            self._feeder.start(1)
            self._feed()

    def _feed(self) -> None:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        piece = self._text[self._fed : self._fed + SLICE_CHARS]
        lines = piece.split("\n", SLICE_LINES)
        if len(lines) > SLICE_LINES or (len(piece) == SLICE_CHARS and len(lines) > 1):
            lines[-1] = ""  # the rest waits for the next slice
        elif len(piece) == SLICE_CHARS:
            lines.append("")
            self._fed -= 1
        self._fed += len("\n".join(lines))
        folded = (
            line[at : at + LINE_CHARS]
            for line in lines
            for at in range(0, len(line) or 1, LINE_CHARS)
        )
        cursor.insertText("\n".join(folded))
        if self._fed >= len(self._text):
            self._feeder.stop()
        if self.height() < TALLEST or self._fed <= SLICE_CHARS:
            self._fit()

    def _fit(self) -> None:
        margins = self.contentsMargins()
        height = margins.top() + margins.bottom() + 2.0
        block = self.document().firstBlock()
        while block.isValid() and height < TALLEST:
            height += self.blockBoundingRect(block).height()
            block = block.next()
        self.setFixedHeight(min(int(height) + 1, TALLEST))
        policy = Qt.ScrollBarPolicy
        # A bar that came and went would change the width, and so the height, without end.
        tall = height >= TALLEST
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if tall else policy.ScrollBarAlwaysOff
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()
