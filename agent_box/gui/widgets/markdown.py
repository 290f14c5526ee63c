"""A report as Markdown. It loads nothing, shows HTML as text, and opens a link only when asked."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QResizeEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser, QWidget

from agent_box.text import gui_review as words

from ..model import formats
from .controls import Label
from .form import FormDialog
from .text_pane import TextPane

# Qt lays a document out at once, so a longer one is shown as plain text, a slice at a time.
MAX_CHARS = 20_000


def report_pane(name: str, text: str) -> "Markdown | TextPane":
    pane = Markdown(name) if len(text) <= MAX_CHARS else TextPane(name, "prose")
    pane.set(text)
    return pane


class Markdown(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.setTabChangesFocus(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(22)
        self.anchorClicked.connect(lambda url: offer_url(self.window(), url))

    def set(self, text: str) -> None:
        feature, document = QTextDocument.MarkdownFeature, self.document()
        dialect = feature.MarkdownDialectGitHub | feature.MarkdownNoHTML
        document.setMarkdown(formats.paragraph(text, MAX_CHARS), dialect)
        block = document.firstBlock()
        while block.isValid():
            # Qt would let a line of code run out of sight.
            if (look := block.blockFormat()).nonBreakableLines():
                look.setNonBreakableLines(False)
                QTextCursor(block).setBlockFormat(look)
            block = block.next()
        self._fit()

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Return a blank image. If this returned nothing, Qt would read the named file itself."""
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(int(self.document().size().height()) + 6)


def offer_url(parent: QWidget, url: QUrl) -> None:
    if url.scheme() in ("http", "https"):
        OpenUrlForm(parent, url).open()


class OpenUrlForm(FormDialog):
    def __init__(self, parent: QWidget, url: QUrl) -> None:
        super().__init__(parent)

        def go() -> None:
            QDesktopServices.openUrl(url)
            self.accept()

        # The URL is shown encoded, so that a look-alike host name is easy to spot.
        shown = bytes(url.toEncoded().data()).decode()
        self.arrange(
            words.LINK_TITLE(), words.OPEN_LINK(), go, Label(shown[:600], "mono", wrap=True)
        )
        self.default_to_cancel()
