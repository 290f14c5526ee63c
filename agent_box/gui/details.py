"""The middle of a card: a strip of tabs over one view, which is built when it is chosen."""

from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QWidget

from agent_box.wording import gui as words

from . import formats, theme
from .board import Known
from .layout import column, row
from .link import Link
from .progress import ProgressView
from .results import DiffView, FilesView, ReportView, Result
from .table import Table
from .text_pane import TextPane
from .widgets import Button, rule

RESULTS = {"report": ReportView, "files": FilesView, "diff": DiffView}


class Details(QWidget):
    def __init__(self, link: Link, known: Known) -> None:
        super().__init__()
        self._link, self._known = link, known
        self.tabs = {
            name: Button(label(), partial(self.choose, name), "tab")
            for name, label in words.TABS.items()
        }
        for tab in self.tabs.values():
            tab.setCheckable(True)
        self.chosen = ""
        self.views: dict[str, QWidget] = {}
        self._phase: tuple[int, bool] | None = None
        strip = column(row(*self.tabs.values(), None, gap=18), rule(), gap=0)
        self._layout = column(strip, gap=theme.APART)
        self.setLayout(self._layout)

    def stops(self) -> list[QWidget]:
        """What the Tab key visits, in order."""
        parts = [part for view in self.views.values() for part in (view, *view.children())]
        controls = [part for part in parts if isinstance(part, TextPane | Table | Button)]
        return [*self.tabs.values(), *controls]

    def choose(self, name: str) -> None:
        self.chosen = name
        self.refresh()

    def refresh(self) -> None:
        known, task = self._known, self._known.task
        worker = task["worker"]
        if self._phase != (phase := (worker["id"], known.running)):
            self._phase = phase
            self._start_over()
        if self.chosen not in self.views:
            self.views[self.chosen] = self._build()
            self._layout.addWidget(self.views[self.chosen])
            for first, second in pairwise(self.stops()):
                QWidget.setTabOrder(first, second)
        for name, tab in self.tabs.items():
            tab.setChecked(name == self.chosen)
        for name, view in self.views.items():
            view.setVisible(name == self.chosen)

        view = self.views[self.chosen]
        if isinstance(view, ProgressView):
            view.set(worker, live=known.view().shows == "running")
        elif isinstance(view, Result):
            view.refresh()
        elif isinstance(view, TextPane):
            view.set("\n".join(f"{formats.moment(at)}  {line}" for at, line in known.story()))

    def _start_over(self) -> None:
        task = self._known.task
        names = ["progress"] if self._known.running else ["report", "files"]
        if task["repository"] and not self._known.running:
            names.append("diff")
        for name, tab in self.tabs.items():
            tab.setVisible(name in (*names, "history"))
        files, label = task["worker"]["files"], words.TABS["files"]()
        counted = files and not task["worker"]["abridged"]
        self.tabs["files"].set(f"{label} {len(files or ())}" if counted else label)
        for view in self.views.values():
            view.hide()
            view.deleteLater()
        self.views = {}
        if self.chosen != "history":
            self.chosen = names[0]

    def _build(self) -> QWidget:
        if self.chosen == "progress":
            return ProgressView()
        if self.chosen == "history":
            return TextPane(words.TABS["history"](), "code")
        return RESULTS[self.chosen](self._link, self._known.task)
