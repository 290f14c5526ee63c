"""Every picture, drawn from paths on a 16-unit grid so that it is sharp at any scale."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from . import theme

Polyline = tuple[float, ...]

_BOX = (2.5, 2.5, 13.5, 2.5, 13.5, 13.5, 2.5, 13.5, 2.5, 2.5)
LINES: dict[str, list[Polyline]] = {
    "check": [(3.5, 8.5, 6.5, 11.5, 12.5, 4.5)],
    "cross": [(4.5, 4.5, 11.5, 11.5), (11.5, 4.5, 4.5, 11.5)],
    "chevron": [(4.5, 6.5, 8, 10, 11.5, 6.5)],
    "chevron-up": [(4.5, 10, 8, 6.5, 11.5, 10)],
    "unfold": [(5, 6, 8, 3, 11, 6), (5, 10, 8, 13, 11, 10)],
    "unticked": [_BOX],
    "ticked": [_BOX, (5.3, 8.2, 7.3, 10.2, 10.8, 5.8)],
    "eye": [(1.5, 8, 4, 5, 8, 3.7, 12, 5, 14.5, 8, 12, 11, 8, 12.3, 4, 11, 1.5, 8)],
    "alert": [(8, 4.8, 8, 8.4), (8, 11, 8, 11.1)],
    "sessions": [(8, 4.5, 8, 8, 10.5, 9.5)],
    "tasks": [
        (1.5, 4.5, 3, 6, 5.5, 3),
        (8.5, 4.5, 14.5, 4.5),
        (1.5, 11.5, 3, 13, 5.5, 10),
        (8.5, 11.5, 14.5, 11.5),
    ],
    "usage": [(3, 14, 3, 8), (8, 14, 8, 2), (13, 14, 13, 5.5)],
    "disk": [
        (4, 3, 12, 3, 14.5, 8.5, 14.5, 13, 1.5, 13, 1.5, 8.5, 4, 3),
        (1.5, 8.5, 14.5, 8.5),
        (4.2, 10.8, 4.3, 10.8),
    ],
    "settings": [
        (1.5, 4.5, 14.5, 4.5),
        (5.5, 2.5, 5.5, 6.5),
        (1.5, 11.5, 14.5, 11.5),
        (10.5, 9.5, 10.5, 13.5),
    ],
    "profiles": [
        (8, 1.5, 14, 4.7, 14, 11.3, 8, 14.5, 2, 11.3, 2, 4.7, 8, 1.5),
        (2, 4.7, 8, 8, 14, 4.7),
        (8, 8, 8, 14.5),
    ],
}
RINGS = {"ring": 4.5, "target": 4.5, "alert": 6.5, "sessions": 6.5}
DOTS = {"eye": 1.8, "dot": 3.5, "target": 2.0, "full": 5.2}


def draw(painter: QPainter, name: str, area: QRectF, colour: QColor) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(area.topLeft())
    painter.scale(area.width() / 16, area.height() / 16)
    pen = QPen(colour, 1.4)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line in LINES.get(name, []):
        painter.drawPolyline([QPointF(x, y) for x, y in zip(line[::2], line[1::2], strict=True)])
    if name in RINGS:
        painter.drawEllipse(QPointF(8, 8), RINGS[name], RINGS[name])
    if name in DOTS:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(8, 8), DOTS[name], DOTS[name])
    painter.restore()


def draw_logo(painter: QPainter, side: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.LIGHT.accent))
    painter.drawRoundedRect(QRectF(0, 0, side, side), side * 0.24, side * 0.24)
    inside = QRectF(side * 0.16, side * 0.16, side * 0.68, side * 0.68)
    draw(painter, "profiles", inside, QColor(theme.LIGHT.on_accent))


def app_icon() -> QIcon:
    icon = QIcon()
    for side in (16, 24, 32, 48, 64, 256):
        pixmap = QPixmap(side, side)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            draw_logo(painter, side)
        icon.addPixmap(pixmap)
    return icon


class Icon(QWidget):
    def __init__(self, name: str = "", tone: str = "muted", side: int = 16) -> None:
        super().__init__()
        self.setFixedSize(side, side)
        self._look = name, tone

    def set(self, name: str, tone: str) -> None:
        if self._look != (name, tone):
            self._look = name, tone
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        name, tone = self._look
        with QPainter(self) as painter:
            if name == "logo":
                draw_logo(painter, self.width())
            else:
                draw(painter, name, QRectF(self.rect()), theme.colour(tone))
