"""A field for a folder, typed or browsed, and its path as the supervisor knows it."""

import os
import sys
from collections.abc import Callable

from PySide6.QtWidgets import QFileDialog, QWidget

from agent_box.core.windows import to_linux_path
from agent_box.text import gui as words

from ..model.background import Failed, run_in_background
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

    def suggest(self, path: str | None) -> None:
        if not self.entry.isModified():
            self.entry.setText(path or "")

    def resolve(self, done: Callable[[str], object], failed: Failed) -> None:
        path = self.text()
        if self._remote:
            done(path)
        elif sys.platform == "win32":
            run_in_background(self, lambda: to_linux_path(path), done, failed)
        else:
            done(os.path.abspath(os.path.expanduser(path)))

    def _browse(self) -> None:
        def chosen(path: str) -> None:
            self.entry.setText(os.path.normpath(path))
            self.entry.setModified(True)

        dialog = QFileDialog(self, words.FOLDER(), self.text())
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setOption(QFileDialog.Option.ShowDirsOnly)
        dialog.fileSelected.connect(chosen)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
