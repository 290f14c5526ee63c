"""A task's conversation: each prompt, the steps that followed, and each report."""

from collections.abc import Callable
from contextlib import closing
from threading import Event

from PySide6.QtCore import QModelIndex, QTimer
from PySide6.QtWidgets import QWidget

from agent_box.text import gui, gui_task
from agent_box.text import gui_review as words
from agent_box.text.display.results import check_label, check_verdict, other_error
from agent_box.text.display.task_view import agent_name, state_label
from agent_box.text.landing import progress_lines
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.objects import Task, Worker

from ..model import formats
from ..model.background import run_in_background
from ..model.connection import Connection
from ..model.review import has_diff, is_live
from ..model.transcript import Transcript, TranscriptStep
from ..widgets import theme
from ..widgets.controls import Button, Label, MessageBar, Panel, restyle, set_shown
from ..widgets.layout import ScrollArea, column, row
from ..widgets.markdown import report_pane
from ..widgets.table import ROW_HEIGHT, Cell, Table, TableModel
from ..widgets.text_pane import TextPane
from .outcome import altered_line
from .sent_comments import SentComments

VISIBLE_STEPS = 5
REFRESH_MS = 1500
Rewind = Callable[[dict[str, object]], object]


class ConversationTurn(QWidget):
    """One worker's part of the conversation. Its log is read on another thread."""

    def __init__(self, connection: Connection, worker_id: int, rewind: Rewind) -> None:
        super().__init__()
        self._connection, self.id = connection, worker_id
        self._transcript = Transcript()
        self._gone = gone = Event()
        self.destroyed.connect(lambda: gone.set())
        self.is_loading = self.has_ended = False

        self.prompt, self.output = (
            TextPane(gui.PROMPT_HINT(), "prose"),
            TextPane(words.OUTPUT(), "code"),
        )
        self.unfolded = TextPane(words.STEPS_NAME(), "code")
        self.steps = Table(
            words.STEPS_NAME(),
            TableModel(("", "", ""), _cells),
            ("m" * 9, "", "m" * 5),
            elide_right=True,
        )
        self.steps.horizontalHeader().hide()
        self.steps.selectionModel().currentRowChanged.connect(self._unfold)
        self.who, self.hint = Label(kind="caption"), Label(kind="small")
        self.verdict, self.error, self.warnings, self.message_bar = (
            MessageBar(),
            MessageBar(),
            MessageBar(),
            MessageBar(),
        )
        self.report: QWidget | None = None
        asked = Panel("asked")
        self.comments, self.attached = SentComments(), Label(kind="small", wrap=True)
        said = (
            Label(words.YOU(id=worker_id), "caption"),
            self.prompt,
            self.attached,
            self.comments,
        )
        asked.setLayout(column(*said, gap=4, margin=(14, 10)))
        self._rewind_params: dict[str, object] = {}
        self.rewind = Button("", lambda: rewind(self._rewind_params), "plain")
        restyle(self.rewind, compact="true")
        work = (row(self.who, None, self.rewind), self.steps, self.hint, self.unfolded, self.output)
        self._layout = column(
            asked, *work, self.verdict, self.error, self.warnings, self.message_bar
        )
        self.setLayout(self._layout)
        for part in (self.rewind, self.attached, self.steps, self.hint, self.unfolded, self.output):
            part.hide()

    def offer_rewind(self, task: Task) -> None:
        rewound_to = task["rewound_to"]
        is_here = self.id == (rewound_to or task["workers"][-1])
        self._rewind_params = {"id": self.id, "back": True} if is_here else {"id": self.id}
        self.rewind.set(gui_task.UNREWIND() if is_here else gui_task.REWIND_HERE())
        can_rewind = has_diff(task) and not (is_live(task) or task["pruned"] or task["landed"])
        set_shown(self.rewind, can_rewind and bool(rewound_to or not is_here), self)

    def load(self) -> None:
        if self.is_loading or self.has_ended:
            return
        self.is_loading = True
        client, transcript, gone, number = (
            self._connection.client,
            self._transcript,
            self._gone,
            self.id,
        )

        def read() -> Worker:
            events = client.events(number, after=transcript.seq, follow=False)
            with closing(events):
                while not gone.is_set():
                    try:
                        transcript.add(next(events))
                    except StopIteration as end:
                        worker: Worker = end.value
                        return worker
            raise BoxError("unreachable", "")

        run_in_background(self, read, self._show, self._failed)

    def _failed(self, error: BoxError) -> None:
        self.is_loading, self.has_ended = False, error.kind != "unreachable"
        self.message_bar.show_message(error.message)

    def _show(self, worker: Worker) -> None:
        transcript, is_command = self._transcript, worker["agent_type"] == "command"
        self.is_loading, self.has_ended = False, worker["state"] != "running"
        self.message_bar.show_message(words.OUTPUT_CUT() if transcript.is_cut else None, "warn")
        self.prompt.set(transcript.prompt or worker["title"] or "")
        self.comments.set(transcript.comments)
        names = ", ".join(map(formats.one_line, transcript.attachments))
        self.attached.setText(gui_task.ATTACHED(names=names))
        self.attached.setVisible(bool(names))
        spent = formats.spent(worker["progress"]["usage"])
        self.who.setText(
            formats.join_with_dots(
                agent_name(worker["agent_type"]), state_label(worker["state"]), *spent
            )
        )

        transcript.set_verdict(worker["check"])
        steps = transcript.steps
        if worker["report"] and steps and steps[-1].detail.strip() == worker["report"].strip():
            steps = steps[:-1]
        rows = self.steps.rows
        rows.insert(len(rows.items), steps[len(rows.items) :])
        rows.redraw()
        self.steps.setFixedHeight(min(len(rows.items), VISIBLE_STEPS) * ROW_HEIGHT)
        self.hint.setText(words.STEPS(count=len(rows.items)))
        for part in (self.steps, self.hint):
            part.setVisible(bool(rows.items))
        # A check and a landing are commands too, and what they print is in their steps.
        if is_command and (transcript.output or not (worker["check"] or worker["landing"])):
            self.output.show()
            self.output.set(
                formats.paragraph(transcript.output.decode(errors="replace"), 1 << 21)
                or words.NO_OUTPUT()
            )
        if self.has_ended:
            self._show_ending(worker)

    def _show_ending(self, worker: Worker) -> None:
        if landed := progress_lines(worker):
            self.message_bar.show_messages(landed, "good")
        if check := worker["check"]:
            tone = theme.VERDICT_TONES.get(check_verdict(check), "warn")
            said = [f"{check_label(check)}: {check['command']}"]
            if check["verdict"] == "altered":
                said += [
                    altered_line(check),
                    gui_task.AS_THEY_WERE(),
                    _end(check["original_output"]),
                ]
            elif not check["passed"]:
                said.append(_end(check["output"]))
            self.verdict.show_messages(said, tone)
        self.error.show_message(
            other_error(worker), "muted" if worker["state"] == "cancelled" else "bad"
        )
        self.warnings.show_messages(warnings_of(worker))
        if worker["agent_type"] != "command":
            report = worker["report"]
            self.report = (
                report_pane(gui.REPORT(), report) if report else Label(words.NO_REPORT(), "muted")
            )
            self._layout.insertWidget(self._layout.indexOf(self.verdict), self.report)

    def _unfold(self, index: QModelIndex, _: QModelIndex) -> None:
        if index.isValid():
            text = formats.paragraph(self.steps.rows.items[index.row()].text(), 1 << 21)
            self.unfolded.show()
            self.unfolded.set(text or words.NO_OUTPUT())


class ConversationView(ScrollArea):
    def __init__(self, connection: Connection, rewind: Rewind) -> None:
        self._list = column(None, gap=theme.INSET)
        self._list.setContentsMargins(0, 0, theme.NEAR, 0)
        super().__init__(self._list)
        self._connection, self._rewind = connection, rewind
        self.turns: dict[int, ConversationTurn] = {}
        self._wanted: list[int] = []
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._load_next)
        self._follows_the_end = True
        bar = self.verticalScrollBar()
        bar.actionTriggered.connect(self._stop_following)
        bar.rangeChanged.connect(self._scroll_to_latest)

    def set(self, task: Task) -> None:
        is_news = task["workers"] != self._wanted or task["wait"] != "open"
        self._follows_the_end |= task["workers"] != self._wanted
        self._wanted, self._task = task["workers"], task
        for turn in self.turns.values():
            turn.offer_rewind(task)
        if is_news or not self._timer.isActive():
            self._timer.start(0)

    def _stop_following(self) -> None:
        self._follows_the_end = False

    def _scroll_to_latest(self) -> None:
        if self._follows_the_end and self._wanted and (last := self.turns.get(self._wanted[-1])):
            self.verticalScrollBar().setValue(last.y())

    def _load_next(self) -> None:
        """Load one worker at a time, the latest first, and only while this view is visible."""
        unread = [it for it in self._wanted if it not in self.turns or not self.turns[it].has_ended]
        if not (unread and self.isVisible()):
            return
        missing = [number for number in unread if number not in self.turns]
        if not any(turn.is_loading for turn in self.turns.values()):
            if missing:
                number = missing[-1]
                self.turns[number] = turn = ConversationTurn(self._connection, number, self._rewind)
                turn.offer_rewind(self._task)
                turn.steps.pressed.connect(self._stop_following)
                self._list.insertWidget(sorted(self.turns).index(number), turn)
            self.turns[(missing or unread)[-1]].load()
        self._timer.start(20 if missing else REFRESH_MS)


def _end(output: str | None) -> str:
    return "\n".join((output or "").splitlines()[-6:])[-800:]


def _cells(step: TranscriptStep) -> list[Cell]:
    code = "" if step.exit_code is None else gui.EXIT_CODE(code=step.exit_code)
    return [
        (step.kind, "muted"),
        (step.title, step.tone),
        (code, "bad" if step.exit_code else "muted"),
    ]
