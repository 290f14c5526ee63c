"""A plain table that draws only the rows in sight."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from ..model import formats
from . import theme

Index = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()
Cell = tuple[str, str]  # its text, and the name of its colour
ROW_HEIGHT = 32
MIN_STRETCH_WIDTH = 190


class TableModel(QAbstractTableModel):
    """`cells` describes an item as it comes into sight; `fetch_more` runs at the list's end."""

    def __init__(self, headings: Sequence[str], cells: Callable[[Any], Sequence[Cell]]) -> None:
        super().__init__()
        self.items: list[Any] = []
        self.fetch_more: Callable[[], object] | None = None
        self._headings, self._cells = headings, cells
        self._cell_cache: dict[int, Sequence[Cell]] = {}

    def replace(self, items: list[Any]) -> None:
        self.beginResetModel()
        self.items, self._cell_cache, self.fetch_more = items, {}, None
        self.endResetModel()

    def insert(self, place: int, items: list[Any]) -> None:
        if items:
            self.beginInsertRows(TOP, place, place + len(items) - 1)
            self.items[place:place] = items
            self._cell_cache = {}
            self.endInsertRows()

    def revise(self, place: int, item: Any) -> None:
        if self.items[place] != item:
            self.items[place] = item
            self._cell_cache.pop(place, None)
            self.dataChanged.emit(self.index(place, 0), self.index(place, len(self._headings) - 1))

    def redraw(self) -> None:
        """The items are the same, but may have changed."""
        if self._cell_cache:
            self._cell_cache = {}
            self.dataChanged.emit(
                self.index(0, 0), self.index(len(self.items) - 1, len(self._headings) - 1)
            )

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.items)

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self._headings)

    def canFetchMore(self, parent: Index) -> bool:
        return self.fetch_more is not None

    def fetchMore(self, parent: Index) -> None:
        if ask := self.fetch_more:
            self.fetch_more = None
            ask()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return self._headings[section] if across and role == _TEXT else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (_TEXT, _COLOUR):
            return None
        place = index.row()
        if place not in self._cell_cache:
            self._cell_cache[place] = self._cells(self.items[place])
        text, tone = self._cell_cache[place][index.column()]
        return formats.one_line(text) if role == _TEXT else theme.colour(tone)


_TEXT, _COLOUR = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ForegroundRole)


class Table(QTableView):
    """`samples` holds the widest text of each column; the one with none takes the room left.

    If that room is too small, the `spare` columns are hidden, in their order.
    """

    def __init__(
        self,
        name: str,
        rows: TableModel,
        samples: Sequence[str],
        spare: Sequence[int] = (),
        *,
        elide_right: bool = False,
    ) -> None:
        super().__init__()
        self.rows, self._spare = rows, spare
        self._widths = [self.fontMetrics().horizontalAdvance(s) + 28 if s else 0 for s in samples]
        rows.setParent(self)
        self.setModel(rows)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(
            Qt.TextElideMode.ElideRight if elide_right else Qt.TextElideMode.ElideLeft
        )
        self.modifiers = Qt.KeyboardModifier.NoModifier  # those held at the last click
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        for place, width in enumerate(self._widths):
            if width:
                header.resizeSection(place, width)
            else:
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.modifiers = event.modifiers()
        super().mousePressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.width() - sum(self._widths)
        for place in self._spare:
            self.setColumnHidden(place, room < MIN_STRETCH_WIDTH)
            room += self._widths[place]
        super().resizeEvent(event)
