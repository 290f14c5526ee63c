"""What agents have spent: a chart by day, and a table by profile, project or model."""

from datetime import date, datetime, time, timedelta

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box.text.display.results import cost_label
from agent_box.text.tasks import UNKNOWN
from agent_box_protocol.usage import UsageRow, UsageRows, tokens

from ..model import formats
from ..model.connection import Connection
from ..widgets import theme
from ..widgets.controls import Label, MessageBar, Panel, SegmentedControl
from ..widgets.layout import column, row
from ..widgets.table import Cell, Table, TableModel

AXIS_WIDTH, AXIS_HEIGHT, LABEL_WIDTH = 56, 22, 70


class Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(190)
        self.setAccessibleName(words.BY_DAY())
        self.days: dict[date, int] = {}

    def set(self, days: dict[date, int]) -> None:
        self.days = days
        self.setAccessibleDescription(", ".join(f"{day} {n}" for day, n in days.items() if n))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        plot = QRectF(self.rect()).adjusted(AXIS_WIDTH, 10, 0, -AXIS_HEIGHT)
        most, align = max(self.days.values(), default=0) or 2, Qt.AlignmentFlag
        width = plot.width() / (len(self.days) or 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for share in (0, 0.5, 1):
                level = plot.bottom() - share * plot.height()
                painter.fillRect(QRectF(plot.left(), level, plot.width(), 1), theme.colour("line"))
                painter.setPen(theme.colour("muted"))
                label = QRectF(0, level - 10, AXIS_WIDTH - 8, 20)
                painter.drawText(
                    label, align.AlignRight | align.AlignVCenter, formats.rounded(int(most * share))
                )
            every = int(LABEL_WIDTH // width) + 1
            for place, (day, count) in enumerate(self.days.items()):
                left = plot.left() + place * width
                height = max(count / most * plot.height(), 2) if count else 0
                bar = QRectF(left + width * 0.18, plot.bottom() - height, width * 0.64, height)
                painter.fillRect(bar, theme.colour("accent"))
                if (len(self.days) - place) % every == (every // 2 + 1) % every:
                    label = QRectF(left + width / 2 - 40, plot.bottom() + 4, 80, AXIS_HEIGHT - 4)
                    painter.drawText(label, align.AlignCenter, f"{day:%m-%d}")


class UsagePage(QWidget):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self.period = SegmentedControl({k: it() for k, it in words.PERIODS.items()}, self.refresh)
        self.group = SegmentedControl({k: it() for k, it in words.GROUPS.items()}, self.refresh)
        self.chart, self.total, self.message_bar = Chart(), Label(kind="muted"), MessageBar()
        headings = [heading() for heading in words.USAGE_COLUMNS]
        self.table = Table(
            gui.PAGES["usage"](), TableModel(headings, _cells), ("", *["Tokens out"] * 5)
        )
        above, below = Panel("card"), Panel("card")
        caption = row(Label(words.BY_DAY(), "caption"), None, self.total)
        above.setLayout(column(caption, self.chart, margin=(theme.INSET, 14)))
        below.setLayout(column(row(self.group, None), self.table, gap=0, margin=6))
        header = row(Label(gui.PAGES["usage"](), "title"), self.period, None, gap=theme.INSET)
        parts = (
            header,
            self.message_bar,
            above,
            (below, 1),
            Label(words.ESTIMATE(), "small", wrap=True),
        )
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.MARGIN, 16)))
        connection.opened.connect(lambda: self.refresh() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        days = [date.today() - timedelta(back) for back in reversed(range(int(self.period.value)))]
        since_ms = int((datetime.now() - datetime.combine(days[0], time())).total_seconds() * 1000)

        def chart(found: UsageRows) -> None:
            by_day = {row["key"]: tokens(row) for row in found["rows"]}
            self.chart.set({day: by_day.get(day.isoformat(), 0) for day in days})
            cost = sum(row["cost_usd"] or 0 for row in found["rows"])
            total = gui.TOKENS(count=formats.rounded(sum(by_day.values())))
            total = formats.join_with_dots(total, cost_label(cost or None))
            lacks = any(row["partial"] or row["unknown"] for row in found["rows"])
            self.total.setText(gui.AT_LEAST(spent=total) if lacks else total)

        def table(found: UsageRows) -> None:
            self.message_bar.show_message(None)
            self.table.rows.replace(found["rows"])

        for by, show in (("day", chart), (self.group.value, table)):
            self._connection.call(
                self,
                "usage.list",
                show,
                lambda error: self.message_bar.show_message(error.message),
                by=by,
                since_ms=since_ms,
            )


def _cells(row: UsageRow) -> list[Cell]:
    def figure(key: str, text: str | None) -> Cell:
        if not text:
            return UNKNOWN(), "muted"
        return f"≥{text}" if key in row["partial"] else text, "text"

    asked, answered = row["input_tokens"], row["output_tokens"]
    return [
        (row["key"] or UNKNOWN(), "text"),
        (str(row["workers"]), "text"),
        (str(row["unknown"]), "warn" if row["unknown"] else "muted"),
        figure("input_tokens", None if asked is None else formats.rounded(asked)),
        figure("output_tokens", None if answered is None else formats.rounded(answered)),
        figure("cost_usd", cost_label(row["cost_usd"])),
    ]
