"""The cards, under the slots in use and the form for a new task."""

from itertools import pairwise

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from agent_box.wording import gui as words

from . import theme
from .board import PAGE, Board, Known
from .card import Card
from .composer import Composer
from .layout import Page, column, row
from .roster import Roster
from .slots import Slots
from .widgets import Button, Empty, Label, Switch, tip


class TasksPage(Page):
    def __init__(self, board: Board, roster: Roster) -> None:
        super().__init__()
        self._board, self._roster = board, roster
        self.cards: dict[int, Card] = {}
        self._most = PAGE
        self.filter = Switch({k: label() for k, label in words.FILTERS.items()}, self._filtered)
        self.slots = Slots(board)
        self.new = Button(words.NEW_TASK(), self.compose, "primary")
        tip(self.new, "Ctrl+N")
        self.composer = Composer(board, roster)
        self.empty = Empty("tasks")
        self.more = Button(words.SHOW_MORE(), self._show_more, "plain")
        self._list = column(gap=theme.APART)
        title = Label(words.PAGES["tasks"](), "title")
        self.arrange(
            row(title, self.filter, None, self.slots, self.new, gap=theme.INSET),
            column(self.composer, self._list, self.empty, self.more, None, gap=theme.APART),
        )
        for part in (self.composer, self.empty, self.more):
            part.hide()

        self._arranger = QTimer(self)
        self._arranger.setSingleShot(True)
        self._arranger.timeout.connect(self._arrange_cards)
        self._clock = QTimer(self)
        self._clock.timeout.connect(self._tick)
        self._clock.start(1000)
        self.composer.closed.connect(self._close_composer)
        board.listed.connect(self._rearrange)
        board.changed.connect(self._refresh_card)

    def compose(self, profile: str = "") -> None:
        self._roster.reload()
        if profile:
            self.composer.profile.choose(profile)
        self.composer.show()
        self.composer.prompt.setFocus()
        self.new.setEnabled(False)
        self.filter.choose("open")
        self.scroller.verticalScrollBar().setValue(0)

    def _close_composer(self) -> None:
        self.setFocus()
        self.composer.hide()
        self.composer.note.say(None)
        self.new.setEnabled(True)
        self._rearrange()

    def _filtered(self) -> None:
        self._most = PAGE
        if self.filter.value not in self._board.cursors:
            self._board.load(self.filter.value)
        self._rearrange()

    def _show_more(self) -> None:
        self._most += PAGE
        if before := self._board.cursors.get(self.filter.value):
            self._board.load(self.filter.value, before)
        self._rearrange()

    def _rearrange(self) -> None:
        if not self._arranger.isActive():
            self._arranger.start(0)

    def _wanted(self) -> tuple[list[Known], bool]:
        """The tasks to show, in order, and whether there are more. One that runs is never cut."""
        current = self.filter.value == "open"
        matching = [known for known in self._board.tasks.values() if known.current == current]
        matching.sort(key=lambda known: known.rank, reverse=True)
        wanted = [k for place, k in enumerate(matching) if place < self._most or k.running]
        unlisted = self._board.cursors.get(self.filter.value) is not None
        return wanted, unlisted or len(wanted) < len(matching)

    def _arrange_cards(self) -> None:
        """Builds one card a turn of the event loop, so that a long list never stalls the window."""
        wanted, more = self._wanted()
        ids = [known.task["id"] for known in wanted]
        for task_id in self.cards.keys() - ids:
            card = self.cards.pop(task_id)
            if card.hasFocus() or card.isAncestorOf(self.window().focusWidget() or self):
                self.setFocus()  # or a held key would go on to close the next task
            card.hide()
            self._list.removeWidget(card)
            card.deleteLater()
        if missing := [known for known in wanted if known.task["id"] not in self.cards]:
            self.cards[missing[0].task["id"]] = Card(self._board, missing[0])
            self._arranger.start(5)
        for place, card in enumerate(self.cards[i] for i in ids if i in self.cards):
            if self._list.indexOf(card) != place:
                self._list.removeWidget(card)
                self._list.insertWidget(place, card)
        if not missing:
            self._order_tabs([self.cards[task_id] for task_id in ids])
        self.more.setVisible(more and not missing)
        listed = self.filter.value in self._board.cursors
        self.empty.setVisible(listed and not wanted and self.composer.isHidden())
        self.empty.say(*(phrase() for phrase in words.NO_TASKS[self.filter.value]))

    def _order_tabs(self, cards: list[Card]) -> None:
        # Qt's own order is that of creation, but the newest card is at the top.
        stops = [self.composer.start, *(s for card in cards for s in card.stops()), self.more]
        for first, second in pairwise(stops):
            QWidget.setTabOrder(first, second)

    def _refresh_card(self, task_id: int) -> None:
        if card := self.cards.get(task_id):
            card.refresh()

    def _tick(self) -> None:
        for card in self.cards.values():
            if card.known.running:
                card.refresh()
