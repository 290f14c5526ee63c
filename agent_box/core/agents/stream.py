"""What all conversations share: JSON lines in, events out, and the rules for an outcome."""

import json
import re
import shlex
from abc import abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeVar

from agent_box.text.messages import agent_errors, agent_notices
from agent_box.text.messages.common import QUOTED
from agent_box_protocol.framing import LineSplitter
from agent_box_protocol.messages import Message
from agent_box_protocol.objects import Action, EventBody, Todo, Usage

from .base import Conversation, Job, Outcome
from .fields import Fields

MAX_TITLE = 500
MAX_NOTICE = 4000
MAX_OUTPUT = 4000  # characters kept from the end of a command's output
MAX_WARNINGS = 20
MAX_LOG_LINE_BYTES = 1 << 16
MAX_OPEN_CALLS = 1000
STDERR_LINES = 5
SUBJECT_KEYS = (
    *("command", "file_path", "filePath", "notebook_path", "pattern", "path", "url", "query"),
    *("subject", "description", "skill"),
)
# Many agents pass on the provider's words, but not always its HTTP status.
REFUSED = re.compile(
    r"(?<![:.\w])401\b|unauthori[sz]ed|authenticat|(invalid|incorrect|missing|no) (x-)?api.key"
    r"|api.key (is )?(not valid|invalid|missing|expired)",
    re.IGNORECASE,
)
LIMITED = re.compile(
    r"(?<![:.\w])429\b|(rate|usage).limit|too many requests|quota|resource.exhausted", re.IGNORECASE
)

Number = TypeVar("Number", int, float)
Status = Literal["running", "done", "failed"]


class CommandResult(NamedTuple):
    """What a shell command printed, and its exit code if the agent tells it."""

    output: str
    exit_code: int | None


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def as_message(text: str) -> str:
    """A message of ours unchanged, and an agent's own text as a quotation of bounded size."""
    return text if isinstance(text, Message) else QUOTED(text=clip(text.strip(), MAX_NOTICE))


def as_detail(text: str) -> str:
    """Text that is short enough to stand in brackets within one of our sentences."""
    return text if isinstance(text, Message) else clip(text.strip().rstrip("."), MAX_TITLE)


def total(figures: Iterable[Number | None]) -> Number | None:
    """A sum, which is unknown if any part is."""
    parts = list(figures)
    return None if None in parts else sum(part for part in parts if part is not None)


def increase(before: Number | None, now: Number | None) -> Number | None:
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
    subagent_tools: frozenset[str] = frozenset()  # tools whose subagents' usage goes unreported
    routine_log_lines: re.Pattern[bytes] | None = None  # lines of stderr that are not worth showing

    def __init__(self, job: Job) -> None:
        self.job = job
        self.quoted_profile = shlex.quote(job.profile)  # for the commands that errors suggest
        self.outbox = bytearray()
        self.input_complete = False
        self.settled = False
        self.resume_state = dict(job.resume) if job.resume else None
        self.resumed = Fields(job.resume and dict(job.resume))
        if self.resume_state and self.resume_state.pop("taken_over", False):
            self.resume_state = {"session": job.session}  # Its running totals are out of date.
        self.report: str | None = None
        self.error: str | None = None
        self.finished = False  # the agent ended its latest turn, well or badly
        self.open_calls: dict[str, Action] = {}
        self.resets_at: float | None = None
        self._limited = False
        self._warned: set[str] = set()
        self._called_a_tool = False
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
            self._not_understood("unparsed", line)
        elif not self.read(message):
            self._not_understood("unknown_event", line)
        return self._take()

    def _not_understood(self, code: str, line: str) -> None:
        if line.strip():
            self._events.append(
                {"kind": "notice", "code": code, "text": clip(line.strip(), MAX_NOTICE)}
            )
            self.warn(agent_notices.AGENT_OUTPUT_NOT_UNDERSTOOD(agent=self.name))

    def feed_stderr(self, data: bytes) -> tuple[bytes, list[EventBody]]:
        for line in self._log.feed(data):
            self.read_log(line[:MAX_NOTICE].decode(errors="replace"))
        return self.routine_log_lines.sub(
            b"", data
        ) if self.routine_log_lines else data, self._take()

    def flush(self) -> list[EventBody]:
        return self._take()

    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        if self.error and self._limited:
            return Outcome(self.report, self.error, limited=True, resets_at=self.resets_at)
        if self.error or self.finished:
            return Outcome(self.report, self.error)
        return Outcome(self.report, self._unfinished_error(exit_code, stderr))

    def _unfinished_error(self, exit_code: int | None, stderr: str) -> str:
        output = clip("\n".join(stderr.strip().splitlines()[-STDERR_LINES:]), MAX_NOTICE)
        if exit_code is None:
            if output:
                return agent_errors.AGENT_STOPPED_WITH_OUTPUT(agent=self.name, output=output)
            return agent_errors.AGENT_STOPPED_UNFINISHED(agent=self.name)
        if output:
            return agent_errors.AGENT_EXITED_WITH_OUTPUT(
                agent=self.name, code=exit_code, output=output
            )
        return agent_errors.AGENT_EXITED_UNFINISHED(agent=self.name, code=exit_code)

    def _take(self) -> list[EventBody]:
        events, self._events = self._events, []
        return events

    def send_prompt(self, prompt: str) -> None:
        """Give the prompt as the whole of stdin."""
        self.outbox += prompt.encode(errors="replace")
        self.input_complete = True

    def report_text(self, kind: Literal["text", "thought"], text: str) -> None:
        if text.strip():
            self._events.append({"kind": kind, "text": text})

    def notice(self, code: str, text: str) -> None:
        if text.strip():
            self._events.append({"kind": "notice", "code": code, "text": as_message(text)})

    def warn(self, text: str) -> None:
        """Add to the worker's warnings, once."""
        if text not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(text)
            self.notice("warning", text)

    def mcp_failed(self, server: str) -> None:
        self.warn(
            agent_notices.AGENT_MCP_SERVER_FAILED(server=clip(server, MAX_TITLE), agent=self.name)
        )

    def previous_total(self, key: str) -> float | None:
        """A running total as the previous worker left it. Unknown once a person took over."""
        return None if self.resumed.raw.get("taken_over") else self.resumed.number(key) or 0

    def retrying(self, cause: str, attempt: int | None = None) -> None:
        cause = clip(cause, MAX_TITLE)
        if attempt:
            self.notice(
                "retry", agent_notices.MODEL_REQUEST_RETRY_NUMBER(cause=cause, attempt=attempt)
            )
        else:
            self.notice("retry", agent_notices.MODEL_REQUEST_RETRYING(cause=cause))

    def report_todos(self, todos: Iterable[Todo]) -> None:
        self._events.append({"kind": "todos", "todos": list(todos)})

    def report_todo_entries(self, entries: list[Fields]) -> None:
        """Report a to-do list of the common `{content, status}` shape."""
        kept = (entry for entry in entries if entry.text("status") != "cancelled")
        self.report_todos(todo(entry.text("content"), entry.text("status")) for entry in kept)

    def report_usage(
        self, tokens_in: int | None, tokens_out: int | None, cost: float | None
    ) -> None:
        """Report this worker's totals, if they have changed."""
        if self._delegated:
            tokens_in = tokens_out = cost = None
        cost = None if cost is None else round(cost, 9)
        usage: Usage = {"input_tokens": tokens_in, "output_tokens": tokens_out, "cost_usd": cost}
        if usage != self._usage:
            self._usage = usage
            self._events.append({"kind": "usage", "usage": usage})

    def report_call(
        self,
        call: str,
        tool: str,
        subject: str,
        status: Status = "running",
        shell_result: CommandResult | None = None,
    ) -> None:
        """Report a tool call if it is new or changed. Only a command has a `shell_result`."""
        tool = clip(tool or "tool", MAX_TITLE)
        title = clip(subject.strip(), MAX_TITLE) or tool
        action: Action = {"call": call, "tool": tool, "title": title, "status": status}
        if shell_result and status != "running":
            output = shell_result.output.rstrip()
            action["output"] = (
                output if len(output) <= MAX_OUTPUT else "…" + output[1 - MAX_OUTPUT :]
            )
            if shell_result.exit_code is not None:
                action["exit_code"] = shell_result.exit_code
            if shell_result.exit_code:
                action["status"] = "failed"
        if self.open_calls.pop(call, None) != action:
            self._events.append({"kind": "action", "action": action})
        self._called_a_tool = True
        if tool in self.subagent_tools:
            self._delegated = True
            self.report_usage(None, None, None)
        if status == "running":
            self.open_calls[call] = action
            if len(self.open_calls) > MAX_OPEN_CALLS:
                del self.open_calls[next(iter(self.open_calls))]

    def end_call(
        self, call: str, *, failed: bool, shell_result: CommandResult | None = None
    ) -> None:
        if action := self.open_calls.get(call):
            self.report_call(
                call, action["tool"], action["title"], "failed" if failed else "done", shell_result
            )

    def tool_of(self, call: str) -> str:
        """The tool of a call that is still open."""
        return self.open_calls[call]["tool"] if call in self.open_calls else ""

    def remember_session(self, session: str) -> None:
        if session:
            self.update_resume_state(session=session)

    def update_resume_state(self, **facts: object) -> None:
        """Add facts to `resume_state`. They are dropped until the agent has named its session."""
        if self.resume_state or "session" in facts:
            known = {key: value for key, value in facts.items() if value is not None}
            self.resume_state = (self.resume_state or {}) | known

    def succeed(self, report: str) -> None:
        """The agent says that its turn ended well. Some say so after their model has failed."""
        self.finished, self.report, self.error = True, report.strip() or None, None
        if self.report or self.job.slash:
            return
        if self._called_a_tool:
            self.warn(agent_notices.AGENT_LEFT_NO_MESSAGE(agent=self.name))
        else:
            self.fail(agent_errors.AGENT_DID_NOTHING(agent=self.name))

    def fail(self, error: str) -> None:
        self._limited, self.finished = False, True
        self.error = (
            as_message(error)
            if error.strip()
            else agent_errors.AGENT_GAVE_NO_REASON(agent=self.name)
        )

    def login_error(self, detail: str) -> str:
        return agent_errors.AGENT_LOGIN_FAILED(
            agent=self.name, detail=detail, profile=self.quoted_profile
        )

    def fail_login(self, detail: str) -> None:
        self.fail(self.login_error(as_detail(detail)))

    def fail_limit(self, detail: str) -> None:
        self.fail(agent_errors.AGENT_RATE_LIMITED(agent=self.name, detail=as_detail(detail)))
        self._limited = True

    def fail_request(self, error: str, status: int | None = None) -> None:
        """A request to the model failed for good. Its HTTP status decides, or else its words."""
        if status == 401 or (status in (None, 400) and REFUSED.search(error)):
            self.fail_login(error)
        elif status == 429 or (status is None and LIMITED.search(error)):
            self.fail_limit(error)
        else:
            self.fail(error)

    def fail_command(self, offered: Iterable[str]) -> None:
        names = clip(", ".join(f"/{name}" for name in sorted(offered)), 2 * MAX_TITLE)
        asked = {"agent": self.name, "command": self.job.command}
        if names:
            self.fail(agent_errors.UNKNOWN_SLASH_COMMAND(**asked, offered=names))
        else:
            self.fail(agent_errors.NO_SLASH_COMMANDS_OFFERED(**asked))

    def fail_lost(self, detail: str = "") -> None:
        """The conversation to continue is gone. With a `detail`, it may only be unreadable."""
        whose = {"agent": self.name, "profile": self.quoted_profile}
        if not detail:
            self.fail(agent_errors.CONVERSATION_LOST(**whose))
            return
        if not isinstance(detail, Message):
            detail = clip(" ".join(detail.split()), MAX_TITLE)
        self.fail(agent_errors.CONVERSATION_NOT_OPENED(**whose, detail=detail))
