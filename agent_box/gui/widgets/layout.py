"""Rows, columns and the frame of a page, written as expressions."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLayout, QScrollArea, QWidget

from . import theme

# A pair carries a stretch factor; None is empty space that stretches.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margin = int | tuple[int, int]

READABLE_WIDTH = 920


def row(*items: Item, gap: int = theme.NEAR, margin: Margin = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, gap, margin)


def column(*items: Item, gap: int = theme.NEAR, margin: Margin = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, gap, margin)


def as_widget(layout: QLayout) -> QWidget:
    """`layout` as a widget, so that it can be hidden whole."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _box(
    direction: QBoxLayout.Direction, items: tuple[Item, ...], gap: int, edge: Margin
) -> QBoxLayout:
    box = QBoxLayout(direction)
    across, down = (edge, edge) if isinstance(edge, int) else edge
    box.setContentsMargins(across, down, across, down)
    box.setSpacing(gap)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch)
        else:
            box.addWidget(part, stretch)
    return box


class ScrollArea(QScrollArea):
    """`body`, scrolling up and down only."""

    def __init__(self, body: QLayout) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(inside := as_widget(body))
        for part in (inside, self.viewport()):
            part.setAutoFillBackground(False)


class ScrollingPage(QWidget):
    """A header that stays put over a body that scrolls, both kept to a readable width."""

    def arrange(self, header: QLayout, body: QLayout) -> None:
        self._header, self._body = header, body
        self.scroll_area = ScrollArea(body)
        self.scroll_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.scroll_area.verticalScrollBar()
        # The bar keeps its room while it is idle, so that nothing shifts when the page grows.
        bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
        bar.setEnabled(False)
        self.setLayout(column(header, (self.scroll_area, 1), gap=0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = max(theme.MARGIN, (self.width() - READABLE_WIDTH) // 2)
        bar = self.scroll_area.verticalScrollBar().sizeHint().width()
        self._header.setContentsMargins(side, theme.INSET, side, theme.APART)
        self._body.setContentsMargins(side, 0, side - bar, theme.INSET)
