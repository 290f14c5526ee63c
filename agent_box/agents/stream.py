"""What all conversations share: JSON lines in, events out, and the rules for an outcome."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable
from typing import Literal, TypeVar

from agent_box_protocol.framing import LineSplitter
from agent_box_protocol.objects import Action, EventBody, Todo, Usage

from .base import Conversation, Job, Outcome
from .fields import Fields

MAX_TITLE = 500
MAX_NOTICE = 4000
MAX_LOG_LINE_BYTES = 1 << 16
MAX_OPEN_CALLS = 1000
STDERR_LINES = 5
SUBJECT_KEYS = (
    *("command", "file_path", "filePath", "notebook_path", "pattern", "path", "url", "query"),
    *("subject", "description", "skill"),
)

Number = TypeVar("Number", int, float)
Status = Literal["running", "done", "failed"]


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def total(figures: Iterable[Number | None]) -> Number | None:
    """A sum, which is unknown if any part is."""
    parts = list(figures)
    return None if None in parts else sum(part for part in parts if part is not None)


def since(before: Number | None, now: Number | None) -> Number | None:
    """How far a running total has moved. Unknown if it was reset."""
    return None if before is None or now is None or now < before else now - before


def todo(text: str, status: str) -> Todo:
    text = clip(text, MAX_TITLE)
    if status == "in_progress":
        return {"text": text, "status": "in_progress"}
    return {"text": text, "status": "completed" if status == "completed" else "pending"}


class Stream(Conversation):
    """A conversation with an agent that prints one JSON object a line."""

    name: str  # the agent, as people call it
    delegating: frozenset[str] = frozenset()  # tools whose subagents' usage goes unreported
    routine: re.Pattern[bytes] | None = None  # lines of stderr that are not worth showing

    def __init__(self, job: Job) -> None:
        self.job = job
        self.outbox = bytearray()
        self.said_all = False
        self.settled = False
        self.memo = dict(job.resume) if job.resume else None
        self.resumed = Fields(self.memo)
        self.report: str | None = None
        self.error: str | None = None
        self.finished = False  # the agent ended its latest turn, well or badly
        self.open_calls: dict[str, Action] = {}
        self._delegated = False
        self._log = LineSplitter(MAX_LOG_LINE_BYTES)
        self._events: list[EventBody] = []
        self._usage: Usage = {"input_tokens": None, "output_tokens": None, "cost_usd": None}

    @abstractmethod
    def read(self, message: Fields) -> bool:
        """Act on one message. False if it is of an unknown kind."""

    def read_log(self, line: str) -> None:
        """Act on one line of stderr."""

    def feed(self, line: str) -> list[EventBody]:
        try:
            message = Fields(json.loads(line))
        except (ValueError, RecursionError):
            message = Fields(None)
        if not message:
            self.notice("unparsed", line)
        elif not self.read(message):
            self.notice("unknown_event", line)
        return self._take()

    def feed_stderr(self, data: bytes) -> tuple[bytes, list[EventBody]]:
        for line in self._log.feed(data):
            self.read_log(line[:MAX_NOTICE].decode(errors="replace"))
        return self.routine.sub(b"", data) if self.routine else data, self._take()

    def flush(self) -> list[EventBody]:
        return self._take()

    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        if self.error or self.finished:
            return Outcome(self.report, self.error)
        how = "was stopped" if exit_code is None else f"exited with code {exit_code}"
        said = clip("\n".join(stderr.strip().splitlines()[-STDERR_LINES:]), MAX_NOTICE)
        error = f"{self.name} {how} before it finished"
        return Outcome(self.report, f"{error}: {said}" if said else f"{error}.")

    def _take(self) -> list[EventBody]:
        events, self._events = self._events, []
        return events

    def tell(self, prompt: str) -> None:
        """Give the prompt as the whole of stdin."""
        self.outbox += prompt.encode(errors="replace")
        self.said_all = True

    def say(self, kind: Literal["text", "thought"], text: str) -> None:
        if text.strip():
            self._events.append({"kind": kind, "text": text})

    def notice(self, code: str, text: str) -> None:
        if text := text.strip():
            self._events.append({"kind": "notice", "code": code, "text": clip(text, MAX_NOTICE)})

    def retrying(self, cause: str, attempt: int | None = None) -> None:
        what = f"Retry {attempt}" if attempt else "Retrying"
        self.notice("retry", f"The model request failed ({clip(cause, MAX_TITLE)}). {what}.")

    def plan(self, todos: Iterable[Todo]) -> None:
        self._events.append({"kind": "todos", "todos": list(todos)})

    def plan_from(self, entries: list[Fields]) -> None:
        """Report a to-do list of the common `{content, status}` shape."""
        kept = (entry for entry in entries if entry.text("status") != "cancelled")
        self.plan(todo(entry.text("content"), entry.text("status")) for entry in kept)

    def spent(self, tokens_in: int | None, tokens_out: int | None, cost: float | None) -> None:
        """Report this worker's totals, if they have changed."""
        if self._delegated:
            tokens_in = tokens_out = cost = None
        cost = None if cost is None else round(cost, 9)
        usage: Usage = {"input_tokens": tokens_in, "output_tokens": tokens_out, "cost_usd": cost}
        if usage != self._usage:
            self._usage = usage
            self._events.append({"kind": "usage", "usage": usage})

    def act(self, call: str, tool: str, subject: str, status: Status = "running") -> None:
        """Report a tool call, if it is new or has changed."""
        tool = clip(tool or "tool", MAX_TITLE)
        title = clip(subject.strip(), MAX_TITLE) or tool
        action: Action = {"call": call, "tool": tool, "title": title, "status": status}
        if self.open_calls.pop(call, None) != action:
            self._events.append({"kind": "action", "action": action})
        if tool in self.delegating:
            self._delegated = True
            self.spent(None, None, None)
        if status == "running":
            self.open_calls[call] = action
            if len(self.open_calls) > MAX_OPEN_CALLS:
                del self.open_calls[next(iter(self.open_calls))]

    def end_call(self, call: str, *, failed: bool) -> None:
        if action := self.open_calls.get(call):
            self.act(call, action["tool"], action["title"], "failed" if failed else "done")

    def remember(self, session: str) -> None:
        if session:
            self.note(session=session)

    def note(self, **facts: object) -> None:
        """Add what is known to the memo, which starts only with a session."""
        if self.memo or "session" in facts:
            known = {key: value for key, value in facts.items() if value is not None}
            self.memo = (self.memo or {}) | known

    def succeed(self, report: str) -> None:
        self.finished, self.report, self.error = True, report.strip() or None, None

    def fail(self, error: str) -> None:
        error = clip(error.strip(), MAX_NOTICE)
        self.finished, self.error = True, error or f"{self.name} failed and gave no reason."

    def login_advice(self) -> str:
        return f"Check the profile's key, or log in with: agent-box login {self.job.profile}"

    def fail_login(self, detail: str) -> None:
        detail = clip(detail.strip().rstrip("."), MAX_TITLE)
        error = f"{self.name} could not authenticate ({detail}). {self.login_advice()}"
        self.fail(error)
        self.notice("login", error)

    def fail_lost(self, doubt: str = "") -> None:
        self.fail(
            f"{self.name} no longer has this conversation{doubt}, so it cannot be continued."
            f" Start a new one with: agent-box run -p {self.job.profile} PROMPT"
        )
