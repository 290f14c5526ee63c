"""A task's conflicts, file by file with both sides. Nothing is written until each has a choice."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ConflictingFile, ConflictSide

from ..model import formats
from ..model.background import run_in_background
from ..model.conflicts import both_sides, list_conflicts
from ..model.review import has_agent
from ..model.starting import WorkerStarter
from ..model.tasks import TaskEntry, TaskModel
from ..widgets.controls import Button, ElidedLabel, MessageBar, set_tooltip, shortcut
from ..widgets.keys import KEYS
from ..widgets.layout import column, row
from .diff.file_list import FileList, FileRow, beside
from .diff.file_view import FileView
from .diff.patch_pane import PatchPane


class ConflictsView(QWidget):
    found = Signal()  # there are conflicts to show
    not_found = Signal(object)  # there are none; with the error to show in their place, if any
    decided = Signal(object)  # the parameters of an apply that has a choice for each conflict
    left = Signal()

    def __init__(self, task_model: TaskModel, task_entry: TaskEntry) -> None:
        super().__init__()
        self._client, self._task_entry = task_model.connection.client, task_entry
        self._params: dict[str, Any] = {}
        self.choices: dict[str, str] = {}
        self.message_bar = MessageBar()
        self._starter = WorkerStarter(
            self, task_model, lambda _: self.left.emit(), self.message_bar.show_message
        )

        self.files = FileList(words.CONFLICTS(), self._describe)
        self.files.selectionModel().currentRowChanged.connect(self._open)
        self.pane = PatchPane()
        self.pane.arrange(is_split=True, is_wrapped=True)
        self.file_view = FileView(self.pane)
        self.captions = {side: ElidedLabel(kind="strong") for side in words.CONFLICT_SIDES}
        self.ways = {
            way: Button(label(), partial(self._choose, way), "choice")
            for way, label in words.WAYS.items()
        }
        self.for_the_rest = Button(words.FOR_THE_REST(), self._choose_for_the_rest)
        self.ask_agent = Button(words.ASK_THE_AGENT(), self._ask_agent)
        set_tooltip(self.ask_agent, words.ASK_THE_AGENT_TIP())
        self.summary = ElidedLabel(kind="small")
        self.summary.setContentsMargins(6, 0, 0, 0)
        self.back = Button(gui.CANCEL(), self.left.emit)
        self.apply = Button(words.APPLY(), self._apply)
        for key, (way, button) in enumerate(self.ways.items(), 1):
            button.setCheckable(True)
            set_tooltip(button, f"{words.WAY_TIPS[way]()} ({key})")
            shortcut(self, str(key), partial(self._choose_and_go_on, way))
        set_tooltip(self.apply, KEYS["apply"])
        shortcut(self, KEYS["apply"], self.apply.click, in_window=True)
        for name, direction in (("next", 1), ("previous", -1)):
            shortcut(
                self,
                KEYS[name],
                partial(self.pane.step, self.pane.begins_a_change, direction),
                in_window=True,
            )

        heading = ElidedLabel(words.CONFLICTS(), "strong")
        side = column(
            heading, (self.files, 1), row(self.back, None, self.for_the_rest, gap=0), gap=6
        )
        captions = row(*((caption, 1) for caption in self.captions.values()), gap=0)
        both = column(captions, (self.file_view, 1), self.message_bar, gap=6)
        ways = row(*self.ways.values(), self.ask_agent, gap=6)
        buttons = row(ways, (self.summary, 1), self.apply, gap=6)
        self.setFocusProxy(self.files)
        self.setLayout(column((beside(side, both, min_width=220), 1), buttons))

    def load(self, params: dict[str, Any], refusal: BoxError | None) -> None:
        """Find what an apply with `params` conflicts in. `refusal` is that apply's answer."""

        def show(files: list[ConflictingFile]) -> None:
            if not files:
                self.not_found.emit(refusal)
                return
            # A choice was about two sides, and holds only while both are as they were.
            same = {it["path"] for it in files if it in self.files.rows.items}
            self.choices = {path: way for path, way in self.choices.items() if path in same}
            self._params, task = params, self._task_entry.task
            self.ask_agent.setVisible(has_agent(task) and task["state"] == "open")
            self.files.replace(files, 0)
            # The refusal of a first try says no more than this view does.
            self.message_bar.show_message(
                refusal.message if refusal and "choices" in params else None
            )
            self.found.emit()

        run_in_background(
            self, partial(list_conflicts, self._client, params), show, self.not_found.emit
        )

    def _describe(self, file: ConflictingFile) -> FileRow:
        way = self.choices.get(file["path"])
        fact = (words.WAYS[way](), "good") if way else (words.UNDECIDED(), "warn")
        return FileRow([(file["path"], "text")], [fact])

    def _open(self) -> None:
        if file := self.files.current:
            for side, caption in self.captions.items():
                caption.set(
                    formats.join_with_dots(
                        words.CONFLICT_SIDES[side](), *_about(file[side], file["path"])
                    )
                )
            self.file_view.open_patch(
                file["path"], file, partial(both_sides, file), words.NOT_TEXT()
            )
            self._refresh()

    def _refresh(self) -> None:
        file, count = self.files.current, len(self.files.rows.items)
        for way, button in self.ways.items():
            button.setChecked(self.choices.get(file["path"]) == way)
            button.setEnabled(_is_possible(way, file))
        is_decided = len(self.choices) == count
        self.for_the_rest.setEnabled(file["path"] in self.choices and not is_decided)
        self.for_the_rest.setVisible(count > 1)
        self.apply.setEnabled(is_decided)
        self.summary.set(words.DECIDED(done=len(self.choices), count=count))
        self.files.redraw()

    def _choose(self, way: str) -> None:
        self.choices[self.files.current["path"]] = way
        self._refresh()

    def _choose_and_go_on(self, way: str) -> None:
        if _is_possible(way, self.files.current):
            self._choose(way)
            files = enumerate(self.files.rows.items)
            if waiting := [place for place, it in files if it["path"] not in self.choices]:
                self.files.selectRow(waiting[0])

    def _choose_for_the_rest(self) -> None:
        way = self.choices[self.files.current["path"]]
        rest = {it["path"]: way for it in self.files.rows.items if _is_possible(way, it)}
        self.choices = rest | self.choices
        self._refresh()

    def _apply(self) -> None:
        self.decided.emit(self._params | {"choices": self.choices})

    def _ask_agent(self) -> None:
        self.message_bar.show_message(gui.AWAITING(), "muted")
        self._starter.start("task.continue", id=self._task_entry.task["id"], sync=True)


def _is_possible(way: str, file: ConflictingFile) -> bool:
    return way != "markers" or file["mine"]["kind"] == file["task"]["kind"] == "text"


def _about(side: ConflictSide, path: str) -> list[str | None]:
    kind = words.SIDE_KINDS.get(side["kind"])
    size = words.BYTES(size=side["size"]) if side["size"] and side["text"] is None else None
    return [None if side["path"] == path else side["path"], kind() if kind else None, size]
