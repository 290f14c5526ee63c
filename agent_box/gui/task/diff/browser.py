"""A diff's files beside the open one, with the reader's ticks, marks, comments and search."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui, review
from agent_box.text import gui_review as words
from agent_box_protocol.objects import FileDiff

from ...model.comments import CommentList
from ...model.diff_files import DiffSource
from ...model.diff_search import pattern_of
from ...model.drafts import Draft
from ...model.patch_rows import FilePatch
from ...widgets.controls import shortcut
from ...widgets.key_grab import grab_keys, keys_of
from ...widgets.keys import KEYS
from ...widgets.layout import column, row
from ...widgets.table import Cell
from .commenting_pane import CommentingPane
from .file_list import FileList, FileRow, beside
from .file_view import FileView
from .patch_pane import Stop
from .search import DiffSearch
from .tools import DiffTools

TONES = {"added": "good", "deleted": "bad"}


class DiffBrowser(QWidget):
    """The owner places `tools`, and may add to the columns `left` and `right`."""

    ticks_changed = Signal()

    def __init__(self, comments: CommentList, draft: Draft, beside_search: QWidget) -> None:
        super().__init__()
        self._comments, self._draft = comments, draft
        self.ticked: set[str] = set()
        # A mark names a version of a file, so it clears by itself when the file changes.
        self._viewed: set[str] = set(draft.get("viewed", []))
        self._source: DiffSource | None = None
        self._listed: list[FileDiff] = []
        self._if_empty = ""
        self._after_load: Callable[[], object] | None = None

        self.files = FileList(gui.TABS["files"](), self._describe)
        self.search, self.pane = DiffSearch(), CommentingPane(comments)
        self.file_view = FileView(self.pane)
        self.tools = DiffTools([self.pane], self._step_to_change)
        above = row(beside_search, (self.search, 1))
        self.left = column(above, self.search.result, (self.files, 1), gap=6)
        self.right = column((self.file_view, 1))
        self.setLayout(beside(self.left, self.right, min_width=290))
        self.setFocusProxy(self.files)

        self.files.selectionModel().currentRowChanged.connect(self._open)
        self.files.mark_clicked.connect(lambda it: self._tick() if it == "tick" else self._view())
        self.file_view.loaded.connect(self._loaded)
        self.search.textChanged.connect(lambda text: self.pane.seek(pattern_of(text)))
        self.search.counted.connect(self._counted)
        comments.changed.connect(self._comments_changed)
        self._bind_keys()

    def _bind_keys(self) -> None:
        self._marks = {KEYS["tick"]: self._tick, KEYS["viewed"]: self._view_and_go_on}
        for name, step in (("match", self._step_to_match), ("comment", self._step_to_comment)):
            shortcut(self, KEYS[f"next_{name}"], partial(step, 1), in_window=True)
            shortcut(self, f"Shift+{KEYS[f'next_{name}']}", partial(step, -1), in_window=True)
        grab_keys(self.files, {KEYS["open"]: self._enter_patch, **self._marks})
        grab_keys(
            self.search,
            {
                "Enter": partial(self._step_to_match, 1),
                "Shift+Enter": partial(self._step_to_match, -1),
                KEYS["back"]: self._leave_search,
            },
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A file is marked from its patch too. A shortcut would take Space from the buttons."""
        if (mark := self._marks.get(keys_of(event))) and not event.isAutoRepeat():
            mark()
        else:
            super().keyPressEvent(event)

    def show_files(self, source: DiffSource, files: list[FileDiff], if_empty: str) -> None:
        """The open file stays open, at the same line."""
        self._source, self._listed, self._if_empty = source, files, if_empty
        paths = [file["path"] for file in files]
        self.ticked.intersection_update(paths)
        self.search.set_diff(source, files)
        # A comment must stay in reach even after a later run has taken back the change to its file.
        commented = {it.path for it in self._comments.items if not source.last}
        files = [*files, *map(_unchanged, sorted(commented.difference(paths)))]
        if files != self.files.rows.items:
            places = (at for at, file in enumerate(files) if file["path"] == self.pane.path)
            self.files.replace(files, next(places, 0))
        self._open()

    def untick_all(self) -> None:
        self.ticked.clear()
        self.files.redraw()
        self.ticks_changed.emit()

    def focus_search(self) -> None:
        self.search.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self.search.selectAll()

    def step_back(self) -> bool:
        """Close a comment's editor, or else end the search. Returns whether there was either."""
        if self.pane.finish_comment():
            return True
        had_text = bool(self.search.text())
        self.search.clear()
        return had_text

    def _describe(self, file: FileDiff) -> FileRow:
        path = file["path"]
        count = sum(1 for it in self._comments.of_file(path) if it.text.strip())
        matches = self.search.counts.get(path)
        facts: list[Cell | None] = [
            (lines_of(file), "muted"),
            (words.ALTERED(), "warn") if file["altered"] else None,
            (words.IS_APPLIED(), "good") if file["applied"] else None,
            (words.COMMENTS[count > 1](count=count), "accent") if count else None,
            (words.FOUND(count=matches), "warn") if matches else None,
        ]
        names = [(path, TONES.get(file["change"], "text"))]
        if file["old_path"]:
            names.insert(0, (f"{file['old_path']} →", "muted"))
        marks = (path in self.ticked, _mark(file) in self._viewed) if file["version"] else ()
        return FileRow(names, list(filter(None, facts)), *marks)

    def _open(self) -> None:
        if not ((file := self.files.current) and self._source):
            self.file_view.say(self._if_empty)
            return
        if (path := file["path"]) != self.pane.path:
            self.file_view.say(gui.LOADING())
            self.pane.path, self._after_load = path, None
        if not file["version"]:
            if self.file_view.path or not self.pane.patch:
                self.file_view.say(words.NO_LONGER_CHANGED(), FilePatch(path, b""))
            return
        mine = [it for it in self._comments.of_file(path) if it.side == "new"]
        commented = {line for it in mine for line in range(it.line, it.end_line + 1)}
        self.file_view.open(self._source, file, commented)

    def _loaded(self) -> None:
        after_load, self._after_load = self._after_load, None
        if after_load:
            after_load()

    def _comments_changed(self) -> None:
        self.files.redraw()
        if self._source and not self._comments.items:
            self.show_files(self._source, self._listed, self._if_empty)

    def _enter_patch(self) -> None:
        self.file_view.setFocus(Qt.FocusReason.ShortcutFocusReason)
        if self.pane.current < 0:
            self.pane.step(self.pane.begins_a_change, 1)

    def _leave_search(self) -> None:
        self.search.clear()
        self._enter_patch()

    def _tick(self) -> None:
        if (file := self.files.current) and file["version"]:
            self.ticked ^= {file["path"]}
            self.files.redraw()
            self.ticks_changed.emit()

    def _view(self) -> None:
        if (file := self.files.current) and file["version"]:
            self._viewed ^= {_mark(file)}
            self._draft.set("viewed", sorted(self._viewed))
            self.files.redraw()

    def _view_and_go_on(self) -> None:
        self._view()
        if self.files.current and _mark(self.files.current) in self._viewed:
            place = self._next_file(lambda file: _mark(file) not in self._viewed, 1, wraps=True)
            if place is not None:
                self.files.selectRow(place)

    def _counted(self, is_new: bool) -> None:
        self.files.redraw()
        is_on_a_match = self.pane.current >= 0 and self.pane.has_a_match(self.pane.current)
        if is_new and self.search.counts and not is_on_a_match:
            self._step_to_match(1)

    def _step_to_change(self, direction: int) -> None:
        self.pane.finish_comment()
        self._step(self.pane.begins_a_change, lambda _: True, direction, wraps=False)
        self.file_view.setFocus()

    def _step_to_match(self, direction: int) -> None:
        if not self.search.text():
            self.focus_search()
        elif self.search.is_counted:  # Otherwise the count will lead to the first match.
            self._step(
                self.pane.has_a_match, lambda it: it["path"] in self.search.counts, direction
            )

    def _step_to_comment(self, direction: int) -> None:
        self.pane.finish_comment()
        self._step(self.pane.is_a_comment, lambda it: self._comments.of_file(it["path"]), direction)
        self.file_view.setFocus()

    def _step(
        self, stop: Stop, may_have: Callable[[FileDiff], object], direction: int, wraps: bool = True
    ) -> None:
        """Go to the next stop (1) or the previous one (-1), in another file if need be."""
        if self.pane.step(stop, direction):
            return
        if (place := self._next_file(may_have, direction, wraps=wraps)) is not None:
            self.files.selectRow(place)
            step = partial(self.pane.step, stop, direction, from_the_edge=True)
            if self.pane.patch:
                step()
            else:
                self._after_load = step

    def _next_file(
        self, wanted: Callable[[FileDiff], object], direction: int, *, wraps: bool
    ) -> int | None:
        files, here = self.files.rows.items, self.files.currentIndex().row()
        ahead = (here + direction * distance for distance in range(1, len(files) + 1))
        places = (it % len(files) for it in ahead if wraps or 0 <= it < len(files))
        return next((place for place in places if wanted(files[place])), None)


def lines_of(file: FileDiff) -> str:
    return review.BINARY() if file["binary"] else f"+{file['added']} -{file['removed']}"


def _mark(file: FileDiff) -> str:
    return f"{file['version']} {file['path']}"


def _unchanged(path: str) -> FileDiff:
    """A file that is not in the diff. Only these have no version."""
    return FileDiff(
        path=path, old_path=None, change="changed", added=0, removed=0, binary=False,
        altered=False, applied=False, version="",
    )  # fmt: skip
