"""Reading the `session/update` messages of the Agent Client Protocol: what an agent is doing."""

from typing import Literal

from agent_box_protocol.objects import EventBody

from .base import Job
from .fields import Fields
from .stream import SUBJECT_KEYS, CommandResult, Status, Stream, increase

MAX_MESSAGE = 1 << 20  # characters of one message, beyond which it counts as a new one
STATUSES: dict[str, Status] = {"completed": "done", "failed": "failed"}
SHELL = "shell"
SILENT_UPDATES = (
    *("config_option_update", "current_mode_update", "session_info_update", "user_message_chunk"),
    # An agent sends these only to a client that has asked for them, and we do not ask.
    *("plan_update", "plan_removed", "notice", "compaction_update", "compaction_summary_chunk"),
    *("subagent_update", "session_message", "session_message_chunk"),
)


def content_text(update: Fields) -> str:
    """The text that a tool call's update carries."""
    texts = (part["content"].text("text") for part in update.each("content"))
    return "\n".join(filter(None, texts))


class AcpUpdates(Stream):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.cost: float | None = None  # this worker's share
        self._kind: Literal["text", "thought"] = "text"
        self._pending_text: list[str] = []  # deltas not yet reported
        self._answer: list[str] = []  # the deltas of the latest message
        self._size = 0

    @property
    def answer(self) -> str:
        """What the agent has said since its last tool call."""
        return "".join(self._answer)

    def read_update(self, update: Fields) -> bool:
        """Act on one update. False if it is of an unknown kind."""
        match update.text("sessionUpdate"):
            case "agent_message_chunk":
                self._add_text("text", update["content"].text("text"))
            case "agent_thought_chunk":
                self._add_text("thought", update["content"].text("text"))
            case "tool_call":
                self.end_message()
                self.read_call(update)
            case "tool_call_update":
                self.read_call(update)
            case "plan":
                self.report_todo_entries(update.each("entries"))
            case "usage_update":
                self._read_cost(update["cost"])
            case kind:
                return kind in SILENT_UPDATES
        return True

    def read_call(self, update: Fields) -> None:
        """Act on a `tool_call`, or on a `tool_call_update`, which holds only what has changed."""
        call = update.text("toolCallId")
        known = Fields(self.open_calls.get(call))
        if not known and update.text("sessionUpdate") != "tool_call":
            return
        tool = known.text("tool") or self.tool_name(update)
        subject = update["rawInput"].text(*SUBJECT_KEYS) or known.text("title")
        shell_result = self.command_result(update) if tool in (SHELL, "bash") else None
        status = STATUSES.get(update.text("status"), "running")
        self.report_call(call, tool, subject or update.text("title"), status, shell_result)

    def tool_name(self, update: Fields) -> str:
        return SHELL if update.text("kind") == "execute" else update.text("name", "kind")

    def command_result(self, update: Fields) -> CommandResult:
        """The protocol has no place for the exit code of a command that the agent runs itself."""
        return CommandResult(content_text(update) or update.text("rawOutput"), None)

    def on_new_output(self) -> None:
        """The agent has begun to speak again."""

    def flush(self) -> list[EventBody]:
        self.report_pending_text()
        return super().flush()

    def report_pending_text(self) -> None:
        """Report the deltas that were held back."""
        self.report_text(self._kind, "".join(self._pending_text).strip("\n"))
        self._pending_text.clear()

    def end_message(self) -> None:
        self.report_pending_text()
        self._answer.clear()
        self._size = 0

    def _read_cost(self, cost: Fields) -> None:
        # It counts over the whole conversation. Zero means that the model has no prices.
        if (amount := cost.number("amount")) and cost.text("currency") == "USD":
            self.cost = increase(self.previous_total("cost"), amount)
            self.report_usage(None, None, self.cost)
            self.update_resume_state(cost=amount)

    def _add_text(self, kind: Literal["text", "thought"], delta: str) -> None:
        if not delta:
            return
        if not self._pending_text:
            self.on_new_output()
        if self._size > MAX_MESSAGE:
            self.end_message()
        if kind != self._kind:
            self.report_pending_text()
        self._kind = kind
        self._size += len(delta)
        self._pending_text.append(delta)
        if kind == "text":
            self._answer.append(delta)
