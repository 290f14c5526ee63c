"""An image before and after a change."""

from typing import NamedTuple

from PySide6.QtCore import QBuffer, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QBrush, QImage, QImageReader, QPainter, QPaintEvent

from agent_box.text import gui_review as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileDiff

from ...model import formats
from ...model.diff_files import DiffSource
from ...widgets import theme
from ...widgets.controls import Panel

# A worker wrote these files, so only the common decoders see them. SVG could load other files.
FORMATS = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "bmp": "bmp"}
MAX_PIXELS = 40_000_000
KEPT_SIDE = 1600
MIN_SIDE = 64  # An icon is enlarged to about this.


class Picture(NamedTuple):
    caption: str
    image: QImage  # null if there is none to show


def is_image(file: FileDiff) -> bool:
    return file["binary"] and file["path"].rpartition(".")[2].lower() in FORMATS


def load_pictures(source: DiffSource, file: FileDiff) -> list[Picture]:
    """Decoding is slow, so do not call this on the window's thread."""
    lacking = {"added": "old", "deleted": "new"}.get(file["change"])
    pictures = []
    for side, name in words.SIDES.items():
        try:
            about, image = (
                (words.NO_FILE(), QImage()) if side == lacking else _decode(source.read(file, side))
            )
        except BoxError as error:
            if error.kind != "invalid":
                raise
            about, image = error.message, QImage()
        pictures.append(Picture(formats.join_with_dots(name(), about), image))
    return pictures


def _decode(data: bytes) -> tuple[str, QImage]:
    buffer = QBuffer()
    buffer.setData(data)
    buffer.open(QBuffer.OpenModeFlag.ReadOnly)
    for name in dict.fromkeys(FORMATS.values()):
        buffer.seek(0)
        reader = QImageReader(buffer, name.encode())
        reader.setAutoDetectImageFormat(False)
        if reader.canRead() and 0 < (size := reader.size()).width() * size.height() <= MAX_PIXELS:
            if max(size.width(), size.height()) > KEPT_SIDE:
                kept = size.scaled(KEPT_SIDE, KEPT_SIDE, Qt.AspectRatioMode.KeepAspectRatio)
                reader.setScaledSize(kept.expandedTo(QSize(1, 1)))
            if not (image := reader.read()).isNull():
                return words.IMAGE(width=size.width(), height=size.height(), size=len(data)), image
    return words.NO_IMAGE(), QImage()


class ImagePane(Panel):
    def __init__(self) -> None:
        super().__init__("patch")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.pictures: list[Picture] = []

    def set(self, pictures: list[Picture]) -> None:
        self.pictures = pictures
        self.setAccessibleName("; ".join(picture.caption for picture in pictures))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        width, gap = self.width() / 2, theme.APART
        with QPainter(self) as painter:
            for side, (caption, image) in enumerate(self.pictures):
                area = QRectF(side * width, 0, width, self.height()).adjusted(gap, gap, -gap, -gap)
                painter.setPen(theme.colour(("bad", "good")[side]))
                used = painter.drawText(area, int(Qt.TextFlag.TextWordWrap), caption) or area
                area.setTop(used.bottom() + theme.NEAR)
                if not image.isNull():
                    _draw(painter, area, image)


def _draw(painter: QPainter, area: QRectF, image: QImage) -> None:
    size = QSizeF(image.size()) * max(MIN_SIDE // max(image.width(), image.height()), 1)
    if size.width() > area.width() or size.height() > area.height():
        size.scale(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
    frame = QRectF(area.topLeft(), size)
    painter.fillRect(frame, QBrush(theme.colour("edge"), Qt.BrushStyle.Dense4Pattern))
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, size.width() < image.width())
    painter.drawImage(frame, image)
