"""Events as people read them: a command's bytes as written, an agent's steps as lines."""

from __future__ import annotations

import codecs

from ..client.bulk import output_bytes
from ..display.task_view import unknown_event_line
from ..wording import cli as words
from .describe import action_line, todo_lines
from .output import fit, note, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

    from agent_box_protocol.objects import Action, Event, Worker

    Show = Callable[[str, str | None], None]

LINE_CELLS = 300


class Printer:
    def event(self, event: Event) -> None:
        raise NotImplementedError

    def finish(self, worker: Worker) -> None:
        """No more events will come."""


class CommandOutput(Printer):
    def __init__(self, stdout: BinaryIO, stderr: BinaryIO) -> None:
        self._streams = {"stdout": stdout, "stderr": stderr}

    def event(self, event: Event) -> None:
        if event["kind"] == "output":
            stream = self._streams[event["stream"]]
            stream.write(output_bytes(event["data"]))
            stream.flush()
        elif event.get("code") == "warning":
            note(words.WARNING(text=event["text"]), "yellow")
        elif event["kind"] == "notice":
            note(f"agent-box: {event['text']}", "yellow")
        elif unknown := unknown_event_line(event):
            note(f"agent-box: {unknown}", "dim")


class AgentSteps(Printer):
    """With `under_live_view`, the last words wait for the next event: they may be the report."""

    def __init__(self, show: Show, *, under_live_view: bool = False) -> None:
        self._show = show
        self._under_live_view = under_live_view
        self._held: str | None = None
        self._calls: dict[str, tuple[int, str]] = {}
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def event(self, event: Event) -> None:
        kind = event["kind"]
        if kind in ("text", "thought", "action", "notice"):
            self._release()
        if kind == "text" and self._under_live_view:
            self._held = event["text"]
        elif kind == "text":
            self._show(event["text"].strip(), None)
        elif kind == "thought":
            self._show(f"~ {fit(one_line(event['text']), LINE_CELLS)}", "dim")
        elif kind == "action":
            self._action(event["action"])
        elif kind == "todos" and not self._under_live_view:
            for line in todo_lines(event["todos"]):
                self._show(f"  {line}", "dim")
        elif event.get("code") == "warning":
            self._show(words.WARNING(text=event["text"]), "yellow")
        elif kind == "notice":
            minor = event.get("code") in ("unparsed", "unknown_event")
            self._show(f"! {event['text']}", "dim" if minor else "yellow")
        elif kind == "output":
            for line in self._decoder.decode(output_bytes(event["data"])).splitlines():
                if line.strip():
                    self._show(f"| {line}", "dim")
        elif unknown := unknown_event_line(event):
            self._release()
            self._show(f"! {unknown}", "dim")

    def finish(self, worker: Worker) -> None:
        if (self._held or "").strip() != (worker["report"] or "").strip():
            self._release()

    def _release(self) -> None:
        if self._held:
            self._show(self._held.strip(), None)
        self._held = None

    def _action(self, action: Action) -> None:
        step, shown = self._calls.get(action["call"], (len(self._calls) + 1, ""))
        line = f"[{step}] {fit(one_line(action_line(action)), LINE_CELLS)}"
        self._calls[action["call"]] = step, line
        if action["status"] == "failed":
            self._show(words.ACTION_FAILED(action=line), "red")
        elif line != shown:
            self._show(line, "cyan")
