"""A patch in which a click or Enter begins a comment on the selected lines."""

from functools import cached_property

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QTextCursor
from PySide6.QtWidgets import QWidget

from agent_box.text import gui_review as words

from ...model.comment_places import comment_on, find_rows
from ...model.comments import CommentList, LineComment
from ...model.patch_layout import Card
from ...model.patch_rows import FilePatch
from ...widgets.controls import Button, ElidedLabel, Panel, TextArea, set_tooltip
from ...widgets.key_grab import grab_keys
from ...widgets.keys import KEYS
from ...widgets.layout import column, row
from .patch_painter import card_heading
from .patch_pane import PatchPane


class CommentEditor(Panel):
    finished = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__("card")
        self.setParent(parent)
        self.text, self.where = TextArea(words.COMMENT_HINT(), 60), ElidedLabel(kind="small")
        self.delete = Button(words.DELETE_COMMENT(), self._delete, "plain")
        self.keep = Button(words.KEEP_COMMENT(), self.finished.emit)
        set_tooltip(self.keep, KEYS["send"])
        buttons = row((self.where, 1), self.keep, self.delete, gap=4)
        self.setLayout(column((self.text, 1), buttons, gap=4, margin=6))
        self.setCursor(Qt.CursorShape.ArrowCursor)
        # The mouse's clicks between the controls must not reach the lines underneath.
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        grab_keys(self, dict.fromkeys((KEYS["back"], KEYS["send"]), self.finished.emit))
        self.hide()

    def _delete(self) -> None:
        self.text.clear()
        self.finished.emit()


class CommentingPane(PatchPane):
    """A comment is saved as it is typed. One that is left without text goes away."""

    def __init__(self, comments: CommentList) -> None:
        super().__init__()
        self.comments, self.path = comments, ""
        self._takes_comments = False
        self._edited: LineComment | None = None
        self._rows: dict[LineComment, list[int]] = {}
        comments.drop_empty()
        comments.changed.connect(self._follow_comments)

    @cached_property
    def editor(self) -> CommentEditor:
        editor = CommentEditor(self.viewport())
        editor.text.textChanged.connect(self._keep_text)
        editor.finished.connect(self.finish_comment)
        return editor

    def take_comments(self, takes: bool) -> None:
        self._takes_comments, shape = takes, Qt.CursorShape
        self.viewport().setCursor(shape.PointingHandCursor if takes else shape.ArrowCursor)

    def set(self, patch: FilePatch | None, message: str = "") -> None:
        self.finish_comment()
        super().set(patch, message)

    def revise(self, patch: FilePatch | None, message: str = "") -> None:
        self._rows.clear()
        super().revise(patch, message)

    def cards(self) -> list[Card]:
        if not self.patch:
            return []
        room = QRectF(self.viewport().rect())
        width = self.painter.card_area(room, is_split=self.is_split).width()
        cards = []
        for comment in self.comments.of_file(self.path):
            if comment not in self._rows:
                self._rows[comment] = find_rows(self.patch, comment)
            if comment is self._edited:
                height = self.painter.lines_for(self.editor.sizeHint().height())
            else:
                height = self.painter.card_height(comment, width)
            cards.append(Card(comment, self._rows[comment], height))
        return cards

    def lay_out(self) -> None:
        super().lay_out()
        self._place_editor()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()
        self._place_editor()

    def is_a_comment(self, index: int) -> bool:
        return isinstance(self.shown.items[index], Card)

    def activate(self, *, wholly: bool) -> None:
        if self.fold_at_cursor() is not None or not self._takes_comments:
            super().activate(wholly=wholly)
        elif comment := self._comment_at_cursor():
            self._edit(comment)
        elif comment := comment_on(self.shown.patch, self.path, self.selected_rows()):
            self.comments.add(comment)
            self._edit(comment)

    def finish_comment(self) -> bool:
        """Close the editor. Returns whether it was open."""
        if self._edited is None:
            return False
        self._edited = None
        if self.editor.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()
        self.editor.hide()
        self.comments.drop_empty()
        self.lay_out()
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.hasFocus():
            event.ignore()  # The editor had no use for this key.
        elif event.key() == Qt.Key.Key_Delete and (comment := self._comment_at_cursor()):
            self.comments.remove(comment)
        else:
            super().keyPressEvent(event)

    def draw(self, painter: QPainter, index: int) -> None:
        if not (isinstance(item := self.shown.items[index], Card) and item.comment is self._edited):
            super().draw(painter, index)

    def _comment_at_cursor(self) -> LineComment | None:
        item = self.shown.items[self.current] if self.current == self.anchor >= 0 else None
        return item.comment if isinstance(item, Card) else None

    def _edit(self, comment: LineComment) -> None:
        self._edited = comment
        self.comments.drop_empty(but=comment)
        self.editor.text.setPlainText(comment.text)
        self.editor.text.moveCursor(QTextCursor.MoveOperation.End)
        self.editor.show()
        self.lay_out()
        self.editor.where.set(card_heading(Card(comment, self._rows[comment], 0)))
        self.scroll_to(self.shown.index_of_comment(comment))
        self.editor.text.setFocus()

    def _keep_text(self) -> None:
        if self._edited:
            self._edited.text = self.editor.text.toPlainText()
            self.comments.save()

    def _follow_comments(self) -> None:
        if self._edited in self.comments.items or not self.finish_comment():
            self.lay_out()

    def _place_editor(self) -> None:
        if self._edited and (index := self.shown.index_of_comment(self._edited)) >= 0:
            area = self.painter.card_area(self.area_of(index), is_split=self.is_split)
            self.editor.setGeometry(area.toRect())
