"""Reading the `session/update` messages of the Agent Client Protocol: what an agent is doing."""

from typing import Literal

from agent_box_protocol.objects import EventBody

from .base import Job
from .fields import Fields
from .stream import SUBJECT_KEYS, Ran, Status, Stream, since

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
        self._held: list[str] = []  # deltas not yet reported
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
                self._hold("text", update["content"].text("text"))
            case "agent_thought_chunk":
                self._hold("thought", update["content"].text("text"))
            case "tool_call":
                self.end_message()
                self.read_call(update)
            case "tool_call_update":
                self.read_call(update)
            case "plan":
                self.plan_from(update.each("entries"))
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
        ran = self.command_result(update) if tool in (SHELL, "bash") else None
        status = STATUSES.get(update.text("status"), "running")
        self.act(call, tool, subject or update.text("title"), status, ran)

    def tool_name(self, update: Fields) -> str:
        return SHELL if update.text("kind") == "execute" else update.text("name", "kind")

    def command_result(self, update: Fields) -> Ran:
        """The protocol has no place for the exit code of a command that the agent runs itself."""
        return Ran(content_text(update) or update.text("rawOutput"), None)

    def moved_on(self) -> None:
        """The agent has begun to speak again."""

    def flush(self) -> list[EventBody]:
        self.release()
        return super().flush()

    def release(self) -> None:
        """Report the deltas that were held back."""
        self.say(self._kind, "".join(self._held).strip("\n"))
        self._held.clear()

    def end_message(self) -> None:
        self.release()
        self._answer.clear()
        self._size = 0

    def _read_cost(self, cost: Fields) -> None:
        # It counts over the whole conversation. Zero means that the model has no prices.
        if (amount := cost.number("amount")) and cost.text("currency") == "USD":
            self.cost = since(self.earlier("cost"), amount)
            self.spent(None, None, self.cost)
            self.note(cost=amount)

    def _hold(self, kind: Literal["text", "thought"], delta: str) -> None:
        if not delta:
            return
        if not self._held:
            self.moved_on()
        if self._size > MAX_MESSAGE:
            self.end_message()
        if kind != self._kind:
            self.release()
        self._kind = kind
        self._size += len(delta)
        self._held.append(delta)
        if kind == "text":
            self._answer.append(delta)
