"""A field for a folder, typed or browsed, and its path as the supervisor knows it."""

import os
from collections.abc import Callable

from PySide6.QtWidgets import QFileDialog, QWidget

from agent_box.text import gui as words

from ..model.background import Failed
from ..model.paths import resolve_paths
from .controls import Button, TextField, captioned
from .layout import row


class FolderField(QWidget):
    def __init__(self, *, remote: bool) -> None:
        super().__init__()
        self._remote = remote
        self.entry = TextField(words.FOLDER_HINT())
        browse = Button(words.BROWSE(), self._browse)
        self.setLayout(row(captioned(words.FOLDER(), self.entry, browse)))
        if remote:
            browse.hide()  # this machine's folders are not the supervisor's

    def text(self) -> str:
        """Without the quotes that Explorer's "Copy as path" adds."""
        return self.entry.text().strip().strip('"')

    def enter(self, path: str) -> None:
        """Put in a path as if the user had typed it."""
        self.entry.selectAll()
        self.entry.insert(path)

    def suggest(self, path: str | None) -> None:
        if not self.entry.isModified() and self.entry.text() != (path or ""):
            self.entry.setText(path or "")

    def resolve(self, done: Callable[[str], object], failed: Failed) -> None:
        if self._remote:
            done(self.text())
        else:
            resolve_paths(self, [self.text()], lambda paths: done(paths[0]), failed)

    def _browse(self) -> None:
        def chosen(path: str) -> None:
            self.enter(os.path.normpath(path))

        dialog = QFileDialog(self, words.FOLDER(), self.text())
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setOption(QFileDialog.Option.ShowDirsOnly)
        dialog.fileSelected.connect(chosen)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
