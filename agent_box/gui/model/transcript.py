"""One worker's events, as the steps that the window lists. No Qt here."""

from binascii import a2b_base64
from dataclasses import dataclass, field

from agent_box.text import gui_review as words
from agent_box.text.display.results import stage_label
from agent_box.text.messages import for_window
from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import Check, Comment, Event

from . import formats

KEPT_OUTPUT_BYTES = 1 << 20
MAX_STEPS = 50_000
MAX_DETAIL_CHARS = 20_000


@dataclass
class TranscriptStep:
    kind: str
    title: str
    detail: str = ""
    tone: str = "muted"
    exit_code: int | None = None
    printed: bytearray = field(default_factory=bytearray)  # by a set-up or a check

    def text(self) -> str:
        return self.detail + self.printed.decode(errors="replace")


@dataclass
class Transcript:
    seq: int = 0
    prompt: str | None = None
    comments: list[Comment] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    steps: list[TranscriptStep] = field(default_factory=list)
    output: bytearray = field(default_factory=bytearray)  # the end of a plain command's output
    is_cut: bool = False
    _calls: dict[str, TranscriptStep] = field(default_factory=dict)
    _printing: TranscriptStep | None = None  # the set-up or check that output now belongs to
    _latest_check: TranscriptStep | None = None

    def add(self, event: Event) -> None:
        self.seq, kind = event["seq"], event["kind"]
        if kind == "started":
            self.prompt = event.get("prompt")
            self.comments = event.get("comments", [])
            self.attachments = event.get("attachments", [])
        elif kind == "output":
            kept = self._printing.printed if self._printing else self.output
            kept += a2b_base64(event["data"])
            if len(kept) > KEPT_OUTPUT_BYTES:
                del kept[:-KEPT_OUTPUT_BYTES]
                self.is_cut = True
        elif len(self.steps) >= MAX_STEPS:
            self.is_cut = True
        elif kind == "action":
            self._add_action(event)
        elif kind in ("text", "thought"):
            label, text = words.SAID if kind == "text" else words.THOUGHT, event["text"]
            self.steps.append(TranscriptStep(label(), text[:400], text[:MAX_DETAIL_CHARS]))
        elif stage := event.get("stage"):
            title = _stage_title(event)
            self.steps.append(
                TranscriptStep(stage_label(stage) or "", title, event.get("prompt", ""), "accent")
            )
            self._printing = self.steps[-1] if stage["name"] in ("setup", "check") else None
        elif event.get("code") == "check" and self._printing:
            # Only the latest check can have passed, and `set_verdict` says whether it did.
            self._latest_check = self._printing
            self._printing.tone = "bad"
            self._printing.title = formats.join_with_dots(self._printing.title, _notice_text(event))
        elif kind == "notice" and event.get("code") != "warning":
            text = _notice_text(event)
            self.steps.append(TranscriptStep("", text[:400], text, "warn"))

    def set_verdict(self, check: Check | None) -> None:
        if check and check["verdict"] in ("passed", "altered") and self._latest_check:
            self._latest_check.tone = "good" if check["passed"] else "warn"

    def _add_action(self, event: Event) -> None:
        action = event["action"]
        if (step := self._calls.get(action["call"])) is None:
            self.steps.append(
                step := self._calls.setdefault(action["call"], TranscriptStep("", ""))
            )
        step.kind, step.title, step.exit_code = (
            action["tool"],
            action["title"],
            action.get("exit_code"),
        )
        step.tone = {"failed": "bad", "running": "accent"}.get(action["status"], "text")
        step.detail = action["title"]
        if "output" in action:
            step.detail = f"$ {action['title']}\n{action['output'] or words.NO_OUTPUT()}"


def _notice_text(event: Event) -> str:
    return for_window(message_at(event, "text"))


def _stage_title(event: Event) -> str:
    """The stage's label stands beside this title, so a set-up or check shows only its command."""
    if event["stage"]["name"] == "agent":
        return ""
    if "message" in event and "command" in event["message"]["args"]:
        return str(event["message"]["args"]["command"])
    return _notice_text(event)
