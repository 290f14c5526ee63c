"""One file of a diff: its patch, or its images, loaded on another thread."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileDiff

from ...model.background import run_in_background
from ...model.diff_files import DiffSource
from ...model.patch_rows import MAX_ROWS, FilePatch
from ...widgets.controls import MessageBar, set_shown
from ...widgets.layout import column
from .image_pane import ImagePane, Picture, is_image, load_pictures
from .patch_pane import PatchPane

# Makes a patch in which the unchanged lines with these numbers are shown.
MakePatch = Callable[[Collection[int]], FilePatch]


class FileView(QWidget):
    loaded = Signal()

    def __init__(self, pane: PatchPane) -> None:
        super().__init__()
        self.pane, self.images, self.message_bar = pane, ImagePane(), MessageBar()
        self.path: str | None = None
        self._version: object = None
        self._make: MakePatch | None = None
        self._if_empty = ""
        self._unfolded: set[int] = set()
        self._request = 0  # Only the answer to the latest request is shown.
        pane.unfold_asked.connect(self._unfold)
        self.setLayout(column((pane, 1), (self.images, 1), self.message_bar))
        self._turn_to(pane)

    def say(self, message: str, patch: FilePatch | None = None) -> None:
        """Show a message in place of a file."""
        self.path = self._version = self._make = None
        self._unfolded = set()
        self._request += 1
        self.message_bar.show_message(None)
        self._turn_to(self.pane)
        self.pane.set(patch, message)

    def open(self, source: DiffSource, file: FileDiff, unfolded: Collection[int] = ()) -> None:
        path, version = file["path"], (source, file["version"])
        if not file["binary"]:
            self.open_patch(path, version, partial(source.patch, file), words.NO_LINES(), unfolded)
        elif (path, version) != (self.path, self._version):
            self.say(gui.LOADING() if is_image(file) else words.BINARY())
            self.path, self._version = path, version
            if is_image(file):
                self._load(partial(load_pictures, source, file), self._show_images)

    def open_patch(
        self,
        path: str,
        version: object,
        make: MakePatch,
        if_empty: str,
        unfolded: Collection[int] = (),
    ) -> None:
        """The file that is open already keeps its place, and is loaded again only if it changed."""
        if path != self.path:
            self.say(gui.LOADING())
        if version != self._version:
            self.path, self._version, self._make, self._if_empty = path, version, make, if_empty
            self._unfold(unfolded)

    def _unfold(self, numbers: Collection[int]) -> None:
        if self._make:
            self._unfolded = self._unfolded.union(numbers)
            self._load(partial(self._make, self._unfolded), self._show_patch)

    def _load(self, work: Callable[[], Any], show: Callable[[Any], object]) -> None:
        self._request = request = self._request + 1

        def done(result: Any) -> None:
            if request == self._request:
                show(result)
                self.loaded.emit()

        def failed(error: BoxError) -> None:
            if request != self._request:
                return
            if self._unfolded and error.kind == "invalid":  # The file is too large to read whole.
                self._unfolded = set()
                if not self.pane.patch:
                    self._unfold(())
            self._version = None  # The next `open` tries again.
            self.message_bar.show_message(error.message)

        run_in_background(self, work, done, failed)

    def _show_patch(self, patch: FilePatch) -> None:
        self._turn_to(self.pane)
        self.pane.revise(patch, self._if_empty)
        self.message_bar.show_message(
            words.TOO_LONG(count=MAX_ROWS) if patch.is_cut else None, "warn"
        )

    def _show_images(self, pictures: list[Picture]) -> None:
        self.images.set(pictures)
        self._turn_to(self.images)

    def _turn_to(self, part: QWidget) -> None:
        part.show()
        set_shown(self.images if part is self.pane else self.pane, False, part)
        self.setFocusProxy(part)
