"""The comments that a follow-up carried, each under the lines that it is about."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from agent_box.text import gui_review as words
from agent_box_protocol.objects import Comment

from ..model import formats
from ..model.comment_places import MAX_QUOTED_LINES
from ..model.patch_rows import shown
from ..widgets import theme
from ..widgets.controls import ElidedLabel, Label, Panel
from ..widgets.layout import column
from ..widgets.text_pane import TextPane

MAX_SHOWN_CHARS = 20_000
CARDS_AT_ONCE = 5  # Making a hundred in one go would stall the window.


class SentComments(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cards: list[Panel] = []
        self._comments: Sequence[Comment] = ()
        self._feeder = QTimer(self)
        self._feeder.timeout.connect(self._feed)
        self._list = column()
        self.setLayout(self._list)
        self.hide()

    def set(self, comments: Sequence[Comment]) -> None:
        """A worker's comments never change, so those that are shown already stay."""
        self._comments = comments
        self.setVisible(bool(comments))
        self._feeder.start(1)
        self._feed()

    def _feed(self) -> None:
        for comment in self._comments[len(self.cards) :][:CARDS_AT_ONCE]:
            self.cards.append(card := _card(comment))
            self._list.addWidget(card)
        if len(self.cards) >= len(self._comments):
            self._feeder.stop()


def lines_label(line: int, end_line: int, side: str) -> str:
    label = words.LINE(line=line) if line == end_line else words.LINE_RANGE(line=line, end=end_line)
    return words.AS_IT_WAS(lines=label) if side == "old" else label


def _card(comment: Comment) -> Panel:
    line = comment["line"]
    lines = lines_label(line, comment.get("end_line", line), comment.get("side", "new"))
    where = ElidedLabel(formats.join_with_dots(comment["path"], lines), "caption")
    text = Label(formats.paragraph(comment["text"], MAX_SHOWN_CHARS), wrap=True)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    card, quote = Panel("card"), TextPane(lines, "code")
    quoted = comment.get("quote", "").split("\n")[:MAX_QUOTED_LINES]
    quote.set("\n".join(f"{number:>4}  {shown(it)}" for number, it in enumerate(quoted, line)))
    quote.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Tab need not stop at each of a hundred.
    card.setLayout(column(where, quote, text, gap=6, margin=(theme.APART, theme.NEAR)))
    return card
