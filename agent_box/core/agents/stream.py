"""What all conversations share: JSON lines in, events out, and the rules for an outcome."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeVar

from agent_box_protocol.framing import LineSplitter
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


class Ran(NamedTuple):
    """What a shell command printed, and its exit code if the agent tells it."""

    output: str
    exit_code: int | None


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
        self.resumed = Fields(job.resume and dict(job.resume))
        if self.memo and self.memo.pop("taken_over", False):
            self.memo = {"session": job.session}  # Its running totals are out of date.
        self.report: str | None = None
        self.error: str | None = None
        self.finished = False  # the agent ended its latest turn, well or badly
        self.open_calls: dict[str, Action] = {}
        self.resets_at: float | None = None
        self._limited = False
        self._warned: set[str] = set()
        self._acted = False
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
            self.notice(code, line)
            self.warn(
                f"{self.name} printed something that agent-box does not understand; the log has it."
                " Its version may not be the one that was tested: agent-box doctor compares them."
            )

    def feed_stderr(self, data: bytes) -> tuple[bytes, list[EventBody]]:
        for line in self._log.feed(data):
            self.read_log(line[:MAX_NOTICE].decode(errors="replace"))
        return self.routine.sub(b"", data) if self.routine else data, self._take()

    def flush(self) -> list[EventBody]:
        return self._take()

    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        if self.error and self._limited:
            return Outcome(self.report, self.error, limited=True, resets_at=self.resets_at)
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

    def warn(self, text: str) -> None:
        """Add to the worker's warnings, once."""
        if text not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(text)
            self.notice("warning", text)

    def mcp_failed(self, server: str) -> None:
        self.warn(
            f"The MCP server {clip(server, MAX_TITLE)!r} did not start, so {self.name} works"
            " without its tools. Its program, files or host may be out of the sandbox's reach."
        )

    def earlier(self, key: str) -> float | None:
        """A running total as the previous worker left it. Unknown if a person has talked since."""
        return None if self.resumed.raw.get("taken_over") else self.resumed.number(key) or 0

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

    def act(
        self,
        call: str,
        tool: str,
        subject: str,
        status: Status = "running",
        ran: Ran | None = None,
    ) -> None:
        """Report a tool call, if it is new or has changed. `ran` is how a command ended."""
        tool = clip(tool or "tool", MAX_TITLE)
        title = clip(subject.strip(), MAX_TITLE) or tool
        action: Action = {"call": call, "tool": tool, "title": title, "status": status}
        if ran and status != "running":
            output = ran.output.rstrip()
            action["output"] = (
                output if len(output) <= MAX_OUTPUT else "…" + output[1 - MAX_OUTPUT :]
            )
            if ran.exit_code is not None:
                action["exit_code"] = ran.exit_code
            if ran.exit_code:
                action["status"] = "failed"
        if self.open_calls.pop(call, None) != action:
            self._events.append({"kind": "action", "action": action})
        self._acted = True
        if tool in self.delegating:
            self._delegated = True
            self.spent(None, None, None)
        if status == "running":
            self.open_calls[call] = action
            if len(self.open_calls) > MAX_OPEN_CALLS:
                del self.open_calls[next(iter(self.open_calls))]

    def end_call(self, call: str, *, failed: bool, ran: Ran | None = None) -> None:
        if action := self.open_calls.get(call):
            self.act(call, action["tool"], action["title"], "failed" if failed else "done", ran)

    def tool_of(self, call: str) -> str:
        """The tool of a call that is still open."""
        return self.open_calls[call]["tool"] if call in self.open_calls else ""

    def remember(self, session: str) -> None:
        if session:
            self.note(session=session)

    def note(self, **facts: object) -> None:
        """Add what is known to the memo, which starts only with a session."""
        if self.memo or "session" in facts:
            known = {key: value for key, value in facts.items() if value is not None}
            self.memo = (self.memo or {}) | known

    def succeed(self, report: str) -> None:
        """The agent says that its turn ended well. Some say so after their model has failed."""
        self.finished, self.report, self.error = True, report.strip() or None, None
        if self.report or self.job.slash:
            return
        if self._acted:
            self.warn(f"{self.name} ended without a last message, so it may not have finished.")
        else:
            self.fail(
                f"{self.name} ended without saying or doing anything. Its model gave an empty"
                " reply, or failed in a way that it does not report."
            )

    def fail(self, error: str) -> None:
        error = clip(error.strip(), MAX_NOTICE)
        self._limited = False
        self.finished, self.error = True, error or f"{self.name} failed and gave no reason."

    def login_advice(self) -> str:
        return f"Check the profile's key, or log in with: agent-box login {self.job.profile}"

    def fail_login(self, detail: str) -> None:
        detail = clip(detail.strip().rstrip("."), MAX_TITLE)
        self.fail(f"{self.name} could not authenticate ({detail}). {self.login_advice()}")

    def fail_limit(self, detail: str) -> None:
        detail = clip(detail.strip().rstrip("."), MAX_TITLE)
        self.fail(
            f"{self.name} reached a rate limit or usage limit ({detail})."
            " Continue the task once the limit has reset, or use another profile."
        )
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
        self.fail(f"{self.name} has no command /{self.job.command}. It offers {names or 'none'}.")

    def fail_lost(self, doubt: str = "", detail: str = "") -> None:
        doubt += f" ({clip(' '.join(detail.split()), MAX_TITLE)})" if detail else ""
        self.fail(
            f"{self.name} no longer has this conversation{doubt}, so it cannot be continued."
            f" Start a new one with: agent-box run -p {self.job.profile} PROMPT"
        )
