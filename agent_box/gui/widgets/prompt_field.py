"""A prompt and the files that are pasted, dropped or chosen to go with it, kept as a draft."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QGridLayout, QWidget

from agent_box.text import gui_task as words
from agent_box.text.messages import desktop

from ..model import formats
from ..model.background import Failed
from ..model.drafts import Draft
from ..model.paths import resolve_paths
from . import theme
from .controls import Button, MessageBar, TextArea, restyle, set_tooltip
from .layout import as_widget, column, row

CHIPS_ACROSS, CHIP_WIDTH = 4, 120


class _Entry(TextArea):
    """Qt sends both a paste and a drop through these two methods."""

    def __init__(self, hint: str, height: int, attach: Callable[[QMimeData], object]) -> None:
        super().__init__(hint, height)
        self._attach = attach

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return _is_attachment(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if _is_attachment(source):
            self._attach(source)
        else:
            super().insertFromMimeData(source)


class PromptField(QWidget):
    """The form must also lay out `attach_button`."""

    changed = Signal()

    def __init__(self, hint: str, height: int, draft: Draft, *, remote: bool) -> None:
        super().__init__()
        self._draft, self._remote = draft, remote
        self.entry, self.message_bar = _Entry(hint, height, self._take), MessageBar()
        self.entry.setPlainText(draft.get("prompt", ""))
        self.entry.textChanged.connect(self._keep_text)
        self.attach_button = Button(words.ATTACH(), self._browse, "plain")
        set_tooltip(self.attach_button, words.ATTACH_HINT())
        self.chips: list[Button] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(theme.TIGHT)
        self._chip_area = as_widget(row(self._grid, None))
        self.setLayout(column(self.entry, self._chip_area, self.message_bar, gap=6))
        self.setFocusProxy(self.entry)
        self._set_files(self.files)

    def text(self) -> str:
        return self.entry.toPlainText()

    @property
    def files(self) -> list[str]:
        return list(self._draft.get("attach", []))

    def resolve(self, done: Callable[[dict[str, list[str]]], object], failed: Failed) -> None:
        """`done` gets the request's parameters for the attachments."""
        resolve_paths(self, self.files, lambda it: done({"attach": it} if it else {}), failed)

    def remove_sent(self, text: str, files: list[str], *, are_needed: bool = False) -> None:
        """Whatever was written or attached while the request was under way stays.

        If the files `are_needed` for longer, the caller calls `delete_pasted` afterwards.
        """
        if self.text() == text:
            self.entry.clear()
        self._set_files([it for it in self.files if it not in files])
        if not are_needed:
            self.delete_pasted(files)

    def delete_pasted(self, files: list[str]) -> None:
        """Only a pasted image is ours to delete."""
        for path in map(Path, files):
            if path.parent == self._draft.folder:
                with suppress(OSError):
                    path.unlink()

    def _keep_text(self) -> None:
        self._draft.set("prompt", self.text())
        self.changed.emit()

    def _take(self, source: QMimeData) -> None:
        if files := _local_files(source):
            self._add(files)
        elif not self._refuses():
            self._add_image(QImage(source.imageData()))

    def _refuses(self) -> bool:
        self.message_bar.show_message(
            desktop.NO_ATTACHMENTS_THROUGH_RELAY() if self._remote else None
        )
        return self._remote

    def _add_image(self, image: QImage) -> None:
        names = (self._draft.folder / f"pasted-{number}.png" for number in count(1))
        path = next(it for it in names if not it.exists())
        try:
            self._draft.make_folder()
            is_saved = image.save(str(path))
        except OSError:
            is_saved = False
        if is_saved:
            self._add([str(path)])
        else:
            self.message_bar.show_message(desktop.IMAGE_NOT_SAVED(path=path))

    def _add(self, paths: list[str]) -> None:
        if not self._refuses():
            self._set_files(list(dict.fromkeys([*self.files, *paths])))

    def _remove(self, path: str) -> None:
        self.delete_pasted([path])
        if any(chip.hasFocus() for chip in self.chips):
            self.entry.setFocus()
        self._set_files([it for it in self.files if it != path])

    def _set_files(self, paths: list[str]) -> None:
        self._draft.set("attach", paths)
        for chip in self.chips:
            chip.hide()
            chip.deleteLater()
        self.chips, before = [], self.entry
        for place, path in enumerate(paths):
            name = formats.one_line(os.path.basename(path))
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, CHIP_WIDTH)
            self.chips.append(chip := Button(f"{short}  ×", partial(self._remove, path)))
            restyle(chip, compact="true")
            chip.setAccessibleName(words.DETACH(name=name))
            set_tooltip(chip, words.DETACH(name=name))
            self._grid.addWidget(chip, *divmod(place, CHIPS_ACROSS))
        for chip in reversed(self.chips):
            QWidget.setTabOrder(before, chip)
        self._chip_area.setVisible(bool(paths))
        self.changed.emit()

    def _browse(self) -> None:
        if not self._refuses():
            dialog = QFileDialog(self, words.ATTACH())
            dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
            dialog.filesSelected.connect(self._add)
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()


def _local_files(source: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in source.urls() if url.isLocalFile()]


def _is_attachment(source: QMimeData) -> bool:
    """A spreadsheet offers a picture of the text that was copied, and a browser an image's URL."""
    text = source.text().strip()
    is_image = source.hasImage() and (not text or text.startswith(("http://", "https://", "data:")))
    return is_image or bool(_local_files(source))
