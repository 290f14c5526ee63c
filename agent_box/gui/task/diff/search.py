"""The search through all the files of a diff."""

from PySide6.QtCore import QTimer, Signal

from agent_box.text import gui_review as words
from agent_box.text.messages import for_window
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileDiff

from ...model.background import run_in_background
from ...model.diff_files import DiffSource
from ...model.diff_search import count_matches, lines_by_file, pattern_of
from ...widgets.controls import ElidedLabel, TextField, set_tooltip
from ...widgets.keys import KEYS

TYPING_MS = 200


class DiffSearch(TextField):
    """`result` says how many lines match. The owner puts it into its layout."""

    counted = Signal(bool)  # true if the text is new, and false if only the diff is

    def __init__(self) -> None:
        super().__init__(words.SEARCH())
        self.setAccessibleName(words.SEARCH_DIFF())
        set_tooltip(self, KEYS["search"])
        self.result = ElidedLabel(kind="small")
        self.result.hide()
        self.counts: dict[str, int] = {}  # the matching lines, by file
        self._diff: tuple[DiffSource, list[FileDiff]] | None = None
        self._lines: dict[str, list[str]] | None = None
        self._counted_text = ""
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._count)
        self.textChanged.connect(lambda text: self._timer.start(TYPING_MS if text else 0))

    @property
    def is_counted(self) -> bool:
        return self._counted_text == self.text()

    def set_diff(self, source: DiffSource, files: list[FileDiff]) -> None:
        if self._diff != (source, files):
            self._diff, self._lines = (source, files), None
            if self.text():
                self._count()

    def _count(self) -> None:
        diff, known, text = self._diff, self._lines, self.text()

        def count() -> tuple[dict[str, list[str]] | None, dict[str, int]]:
            if not (diff and (pattern := pattern_of(text))):
                return known, {}
            source, files = diff
            lines = known or lines_by_file(source.client.diff(source.task, last=source.last), files)
            return lines, count_matches(lines, pattern)

        def counted(found: tuple[dict[str, list[str]] | None, dict[str, int]]) -> None:
            if diff is self._diff and text == self.text():
                is_new, self._counted_text = text != self._counted_text, text
                self._lines, self.counts = found
                total = words.MATCHES(lines=sum(self.counts.values()), files=len(self.counts))
                self._say((total if self.counts else words.NO_MATCHES()) if text else "")
                self.counted.emit(is_new)

        def failed(error: BoxError) -> None:
            self._say(for_window(error.message))

        run_in_background(self, count, counted, failed)

    def _say(self, text: str) -> None:
        self.result.set(text)
        self.result.setVisible(bool(text))
