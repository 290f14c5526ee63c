"""Comments on the lines of a task's diff. They are kept with its drafts until they are sent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QObject, Signal

from agent_box_protocol.objects import Comment

from .drafts import Draft
from .tasks import TaskModel


@dataclass(eq=False)
class LineComment:
    path: str
    side: Literal["new", "old"]
    line: int
    end_line: int
    quote: str  # its first lines, as they were when it was written
    text: str = ""


class CommentList(QObject):
    changed = Signal()  # the number of comments may be another

    def __init__(self, parent: QObject, draft: Draft) -> None:
        super().__init__(parent)
        self._draft = draft
        self.items: list[LineComment] = []  # One that has just been begun has no text yet.
        with suppress(TypeError):  # Damaged drafts count as none.
            self.items = [LineComment(**it) for it in draft.get("comments", [])]
        self._count = len(self)

    def __len__(self) -> int:
        return len(self._written())

    def of_file(self, path: str) -> list[LineComment]:
        return [it for it in self.items if it.path == path]

    def add(self, comment: LineComment) -> None:
        self.items.append(comment)
        self.save()

    def remove(self, comment: LineComment) -> None:
        self.items = [it for it in self.items if it is not comment]
        self.save()

    def drop_empty(self, but: LineComment | None = None) -> None:
        self.items = [it for it in self.items if it.text.strip() or it is but]

    def to_send(self) -> list[Comment]:
        return [
            _on_the_wire(it) for it in sorted(self._written(), key=lambda it: (it.path, it.line))
        ]

    def remove_sent(self, sent: Sequence[Comment]) -> None:
        """A comment that was written or edited while the others were on their way stays."""
        gone = {(it["path"], it["text"]) for it in sent}
        self.items = [it for it in self.items if (it.path, it.text.strip()) not in gone]
        self.save()

    def save(self) -> None:
        """Call this after changing a comment."""
        self._draft.set("comments", [vars(it) for it in self._written()])
        if self._count != len(self):
            self._count = len(self)
            self.changed.emit()

    def _written(self) -> list[LineComment]:
        return [it for it in self.items if it.text.strip()]


def comments_of(task_model: TaskModel, task_id: int) -> CommentList:
    """Every caller gets the same list for one task."""
    draft = task_model.drafts.of(task_model.tasks[task_id].task)
    if (found := task_model.findChild(CommentList, draft.folder.name)) is None:
        found = CommentList(task_model, draft)
        found.setObjectName(draft.folder.name)
    return found


def _on_the_wire(comment: LineComment) -> Comment:
    return Comment(
        path=comment.path,
        side=comment.side,
        line=comment.line,
        end_line=comment.end_line,
        quote=comment.quote,
        text=comment.text.strip(),
    )
