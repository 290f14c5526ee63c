"""A running worker's latest words, actions and to-dos."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text.display.results import tells_of_blocked
from agent_box_protocol.messages import message_at, warnings_of
from agent_box_protocol.objects import Worker

from ..model import formats
from ..widgets import theme
from ..widgets.controls import ElidedLabel, Label, MessageBar, restyle
from ..widgets.icons import Icon
from ..widgets.layout import as_widget, column, row

ROWS = 5
MARKS = {
    "running": ("dot", "accent"),
    "done": ("check", "muted"),
    "failed": ("cross", "bad"),
    "pending": ("ring", "edge"),
    "in_progress": ("target", "accent"),
    "completed": ("check", "good"),
}


class Checklist(QWidget):
    """A caption over a few lines with icons. The lines change often, so widgets are reused."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = Label(kind="caption")
        self._rows: list[tuple[QWidget, Icon, ElidedLabel]] = []
        self._lines = column(gap=5)
        self.setLayout(column(self.caption, self._lines, None, gap=6))

    def set(self, caption: str, items: Sequence[tuple[str, str]], *, live: bool) -> None:
        self.caption.setText(caption)
        self.setVisible(bool(items))
        while len(self._rows) < len(items):
            icon, line = Icon(), ElidedLabel()
            self._rows.append((as_widget(row(icon, (line, 1))), icon, line))
            self._lines.addWidget(self._rows[-1][0])
        for place, (whole, icon, line) in enumerate(self._rows):
            whole.setVisible(place < len(items))
            if place < len(items):
                status, text = items[place]
                name, tone = MARKS.get(status, MARKS["pending"])
                icon.set(name, "warn" if tone == "accent" and not live else tone)
                line.set(text)
                line.setAccessibleDescription(words.MARKS.get(status, words.MARKS["pending"])())
                restyle(line, kind="muted" if name == "check" else "")


class ProgressView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.notice = MessageBar()
        self.text = Label(wrap=True)
        self.thought = Label(kind="thought", wrap=True)
        self.recent, self.todos = Checklist(), Checklist()
        lists = row((self.recent, 1), (self.todos, 1), gap=theme.MARGIN, margin=(0, theme.TIGHT))
        self.setLayout(column(self.notice, self.text, self.thought, lists, None, gap=theme.APART))

    def set(self, worker: Worker, *, live: bool) -> None:
        progress, command = worker["progress"], worker["agent_type"] == "command"
        notice = message_at(progress, "notice")  # A blocked host is among the warnings too.
        self.notice.show_messages(
            [*warnings_of(worker), "" if tells_of_blocked(notice) else notice]
        )
        actions, todos = progress["actions"], progress["todos"]
        text, thought = progress["text"], progress["thought"]
        if text or thought or actions or todos or progress["notice"]:
            restyle(self.text, kind="mono" if command else "")
        else:
            text = words.NOTHING_YET()
            restyle(self.text, kind="muted")
        for label, said in ((self.text, text), (self.thought, thought)):
            label.setText(formats.one_line(said or "", 280))
            label.setVisible(bool(said))

        recent = [
            (a["status"], formats.join_with_dots(a["tool"], a["title"])) for a in actions[-ROWS:]
        ]
        self.recent.set(words.ACTIONS(), recent, live=live)
        left = [place for place, todo in enumerate(todos) if todo["status"] != "completed"]
        first = max(0, min(left[0] - 1 if left else len(todos), len(todos) - ROWS))
        self.todos.set(
            words.TODOS(done=len(todos) - len(left), count=len(todos)),
            [(todo["status"], todo["text"]) for todo in todos[first : first + ROWS]],
            live=live,
        )
