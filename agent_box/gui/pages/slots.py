"""How many of the supervisor's slots are in use."""

from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name

from ..model.tasks import Board
from ..widgets.controls import Label, tip
from ..widgets.icons import Glyph
from ..widgets.layout import row

MOST_PIPS = 8


class Slots(QWidget):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board
        self._pips = [Glyph(side=18) for _ in range(MOST_PIPS)]
        self.label = Label(kind="muted")
        self.setLayout(row(row(*self._pips, gap=0), self.label, gap=4))
        board.listed.connect(self._refresh)
        board.link.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        link, running = self._board.link, self._board.running()
        self.setVisible(link.hello is not None and link.state != "off")
        if link.hello is None:
            return
        limit, up = link.hello["max_running"], link.state == "up"
        phrase = words.SLOTS if up else words.SLOTS_LAST_KNOWN
        self.label.setText(phrase(used=len(running), limit=limit))
        tip(self, "\n".join(f"{agent_name(w['agent_type'])} #{w['id']}" for w in running))
        for place, pip in enumerate(self._pips):
            pip.setVisible(place < limit <= MOST_PIPS)
            pip.set(
                *(
                    ("full", "accent" if up else "warn")
                    if place < len(running)
                    else ("ring", "edge")
                )
            )
