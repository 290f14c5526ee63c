"""Events as people read them: a command's bytes as written, an agent's steps as lines."""

from __future__ import annotations

import codecs

from agent_box.client.bulk import output_bytes
from agent_box.text import cli as words
from agent_box.text import cli_review, cli_tasks
from agent_box.text.display.results import CHECK_FAILED_CODES, CHECK_PASSED_CODES, stage_label
from agent_box.text.display.task_view import unknown_event_line
from agent_box.text.messages import for_terminal
from agent_box.text.tasks import STATES

from .describe import action_line, todo_lines
from .folding import CHECK_LINES, LINE_CELLS, FoldedOutput, folded
from .messages import worded_at
from .output import fit, note, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO, Literal

    from agent_box_protocol.objects import Action, Event, Worker

    Show = Callable[[str, str | None], None]
    Detail = Literal["brief", "folded", "full"]

HEAD_LINES, TAIL_LINES = 2, 3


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
        elif "stage" in event:
            if event["stage"]["name"] != "agent":
                note(stage_line(event), "bold")
        elif event.get("code") == "check":
            note(worded_at(event, "text"), check_style(event))
        elif event.get("code") == "warning":
            note(words.WARNING(text=worded_at(event, "text")), "yellow")
        elif event["kind"] == "notice":
            note(f"agent-box: {worded_at(event, 'text')}", "yellow")
        elif unknown := unknown_event_line(event, for_terminal):
            note(f"agent-box: {unknown}", "dim")


class AgentSteps(Printer):
    """`detail` is `brief` (only a failed command's output), `folded` or `full`.

    With `under_live_view`, the agent's latest text is held until the next event. It may turn out
    to be the report, which is printed separately.
    """

    def __init__(self, show: Show, detail: Detail, *, under_live_view: bool = False) -> None:
        self._show = show
        self._detail = detail
        self._under_live_view = under_live_view
        self._held_text: str | None = None
        self._calls: dict[str, tuple[int, str]] = {}
        self._latest_call: str | None = None
        self._is_retrying = False
        self._has_folded = False
        self._stage_output: FoldedOutput | None = None  # of the set-up or check that runs now
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def event(self, event: Event) -> None:
        kind = event["kind"]
        # Warnings come after the report, which must still be held when the worker ends.
        if kind in ("text", "thought", "action", "notice") and event.get("code") != "warning":
            self._show_held_text(cut="stage" in event)
            self._is_retrying = self._is_retrying and kind == "notice"
        if kind == "started":
            self._prompt(event)
        elif kind == "text" and self._under_live_view:
            self._held_text = event["text"]
        elif kind == "text":
            self._line(event["text"].strip(), None)
        elif kind == "thought":
            self._line(f"~ {self._short(event['text'])}", "dim")
        elif kind == "action":
            self._action(event["action"])
        elif kind == "todos" and not self._under_live_view:
            for line in todo_lines(event["todos"]):
                self._line(f"  {line}", "dim")
        elif kind == "notice":
            self._notice(event)
        elif kind == "output":
            self._output(output_bytes(event["data"]))
        elif unknown := unknown_event_line(event, for_terminal):
            self._show_held_text()
            self._line(f"! {unknown}", "dim")

    def finish(self, worker: Worker) -> None:
        self._end_stage()
        if (self._held_text or "").strip() != (worker["report"] or "").strip():
            self._show_held_text()
        if self._has_folded and self._detail == "folded":
            note(cli_tasks.FULL_HINT(id=worker["id"]), "dim")

    def _line(self, text: str, style: str | None) -> None:
        self._latest_call = None
        self._show(text, style)

    def _short(self, text: str) -> str:
        return text.strip() if self._detail == "full" else fit(one_line(text), LINE_CELLS)

    def _show_held_text(self, *, cut: bool = False) -> None:
        """Text that comes just before a check is `cut`, because the report repeats it."""
        if self._held_text:
            self._line(self._short(self._held_text) if cut else self._held_text.strip(), None)
        self._held_text = None

    def _quote(self, mark: str, text: str) -> None:
        if self._detail == "full":
            lines = text.rstrip().split("\n") if text.strip() else []
        else:
            lines, is_cut = folded(text, head=HEAD_LINES, tail=TAIL_LINES)
            self._has_folded |= is_cut
        for line in lines:
            self._line(mark + line.removesuffix("\r"), "dim")

    def _prompt(self, event: Event) -> None:
        if "prompt" in event and self._detail != "brief":
            self._quote("> ", event["prompt"])
            for it in event.get("comments", ()):
                self._quote("> ", f"{it['path']}:{it['line']}: {it['text']}")
            if names := event.get("attachments"):
                self._quote("> ", cli_review.ATTACHED(names=", ".join(names)))

    def _notice(self, event: Event) -> None:
        code, text = event.get("code"), worded_at(event, "text")
        if "stage" in event:
            self._end_stage()
            self._line(stage_line(event), "bold")
            if self._detail == "full":
                self._prompt(event)
            elif event["stage"]["name"] in ("setup", "check"):
                self._stage_output = FoldedOutput(head=0, tail=CHECK_LINES)
        elif code == "check":
            self._end_stage()
            self._line(text, check_style(event))
        elif code == "warning":
            self._line(words.WARNING(text=text), "yellow")
        elif code == "retry" and self._is_retrying and self._detail == "brief":
            pass  # An agent may retry a dozen times. The live view shows the latest.
        else:
            self._is_retrying = self._is_retrying or code == "retry"
            self._line(f"! {text}", "dim" if code in ("unparsed", "unknown_event") else "yellow")

    def _output(self, data: bytes) -> None:
        if self._stage_output:
            self._stage_output.add_bytes(data)
            return
        for line in self._decoder.decode(data).splitlines():
            if line.strip():
                self._line(f"| {line}", "dim")

    def _end_stage(self) -> None:
        if self._stage_output:
            lines, is_cut = self._stage_output.take()
            self._has_folded |= is_cut
            for line in lines:
                self._line(f"| {line}", "dim")
        self._stage_output = None

    def _action(self, action: Action) -> None:
        call, code = action["call"], action.get("exit_code")
        step, shown = self._calls.get(call, (len(self._calls) + 1, ""))
        line = f"[{step}] {self._short(action_line(action))}"
        self._calls[call] = step, line
        failed = action["status"] == "failed" or bool(code)
        has_result = code is not None or bool(action.get("output"))
        shows_result = has_result and (failed or self._detail != "brief")
        # Calls can overlap, so a result that does not follow its own line repeats that line.
        if line != shown or ((failed or shows_result) and self._latest_call != call):
            self._line(line, "cyan")
            self._latest_call = call
        if shows_result:
            self._quote("    | ", action.get("output") or "")
        if code is not None and shows_result:
            self._line(f"    {words.EXIT_CODE(code=code)}", "red" if failed else "dim")
        elif failed:
            self._line(f"    {STATES['failed']()}", "red")


def stage_line(event: Event) -> str:
    """`== check 2 of 3: make test`."""
    # A wait's own text says until when. A log from before 0.3.0 has nothing but the text.
    if event["stage"]["name"] == "waiting" or "message" not in event:
        return f"== {one_line(worded_at(event, 'text'))}"
    label, command = stage_label(event["stage"]), event["message"]["args"].get("command")
    return f"== {label}: {one_line(command)}" if command else f"== {label}"


def check_style(event: Event) -> str | None:
    """The colour of a check's verdict. In a log from before 0.3.0 it has no code, and no colour."""
    if "message" not in event:
        return None
    if (code := event["message"]["code"]) in CHECK_FAILED_CODES:
        return "red"
    return "green" if code in CHECK_PASSED_CODES else "yellow"
