"""The client's side of the Agent Client Protocol, for one prompt.

It asks one thing at a time: initialize, a new or resumed session, the model if one was chosen,
the prompt. The answer to the prompt ends the turn, and closing stdin then ends the agent.
"""

import json
from abc import abstractmethod
from typing import Literal

from agent_box_protocol.errors import METHOD_NOT_FOUND
from agent_box_protocol.objects import EventBody

from .base import Job
from .fields import Fields
from .stream import Stream

AUTH_REQUIRED = -32000
MAX_MESSAGE = 1 << 20  # characters of one message, beyond which it counts as a new one
SILENT_UPDATES = (
    *("available_commands_update", "config_option_update", "current_mode_update"),
    *("session_info_update", "user_message_chunk"),
)


def content_text(update: Fields) -> str:
    """The text that a tool call's update carries."""
    return "\n".join(
        filter(None, (part["content"].text("text") for part in update.each("content")))
    )


class AcpStream(Stream):
    """Subclasses read what the protocol leaves to each agent: tool calls, usage and failure."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._session = self.resumed.text("session")
        self._asked = 0
        self._awaited = ""  # the method whose answer is due
        self._kind: Literal["text", "thought"] = "text"
        self._held: list[str] = []  # deltas not yet reported
        self._answer: list[str] = []  # the deltas of the latest message
        self._size = 0
        self._ask("initialize", protocolVersion=1, clientCapabilities={})

    @abstractmethod
    def read_call(self, update: Fields) -> None:
        """Act on a `tool_call` or `tool_call_update`."""

    @abstractmethod
    def end_turn(self, result: Fields, answer: str) -> None:
        """Succeed or fail, given a prompt's result that says `end_turn`."""

    def read_usage(self, update: Fields) -> None:
        """Act on a `usage_update`."""

    def moved_on(self) -> None:
        """The agent has begun to speak again."""

    def found(self, result: Fields) -> bool:
        """Whether a successful `session/resume` really found the session."""
        return True

    def refused(self, method: str, error: str) -> None:
        self.fail_request(error)

    def read(self, message: Fields) -> bool:
        method = message.text("method")
        if method == "session/update":
            # Anything earlier is a replay of the history.
            return self._awaited != "session/prompt" or self._update(message["params"]["update"])
        if method and isinstance(request := message.raw.get("id"), int | str):
            self._reply(request, method, message["params"])
        elif not method and self._awaited and message.raw.get("id") == self._asked:
            self._release()
            self._advance(message)
            self.said_all = self.settled = self.finished
        else:
            return False
        return True

    def flush(self) -> list[EventBody]:
        self._release()
        return super().flush()

    def _send(self, **message: object) -> None:
        if not self.said_all:
            self.outbox += json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"

    def _ask(self, method: str, **params: object) -> None:
        self._asked += 1
        self._awaited = method
        self._send(id=self._asked, method=method, params=params)

    def _reply(self, request: int | str, method: str, params: Fields) -> None:
        if method != "session/request_permission":
            self._send(id=request, error={"code": METHOD_NOT_FOUND, "message": "Not supported"})
            return
        options = {
            option.text("kind"): option.text("optionId") for option in params.each("options")
        }
        # Once: "always" would be written into the profile, and loosen interactive use too.
        choice = options.get("allow_once") or options.get("allow_always")
        outcome = (
            {"outcome": "selected", "optionId": choice} if choice else {"outcome": "cancelled"}
        )
        self._send(id=request, result={"outcome": outcome})

    def _advance(self, reply: Fields) -> None:
        method, self._awaited = self._awaited, ""
        result = reply["result"]
        if error := reply["error"]:
            text = error["data"].text("details") or error.text("message")
            text = text.removeprefix("Internal error: ")
            if error.raw.get("code") == AUTH_REQUIRED:
                self.fail_login(text)
            else:
                self.refused(method, text)
        elif method == "initialize":
            known = {"sessionId": self._session} if self._session else {}
            opening = "session/resume" if known else "session/new"
            self._ask(opening, cwd=self.job.cwd, mcpServers=[], **known)
        elif method == "session/resume" and not self.found(result):
            self.fail_lost()
        elif method != "session/prompt":
            self._session = self._session or result.text("sessionId")
            self._begin(choose_model=method != "session/set_model")
        elif (reason := result.text("stopReason")) == "end_turn":
            self.end_turn(result, "".join(self._answer))
        else:
            self.report = "".join(self._answer).strip() or None
            self.fail(f"{self.name} stopped early ({reason or 'no reason given'}).")

    def _begin(self, *, choose_model: bool) -> None:
        if choose_model and self.job.model:
            self._ask("session/set_model", sessionId=self._session, modelId=self.job.model)
            return
        self.remember(self._session)
        # These agents trim the prompt, then run `/word` as a command. A zero-width space stays.
        text = "\u200b" * self.job.prompt.lstrip().startswith("/") + self.job.prompt
        self._ask(
            "session/prompt", sessionId=self._session, prompt=[{"type": "text", "text": text}]
        )

    def _update(self, update: Fields) -> bool:
        match update.text("sessionUpdate"):
            case "agent_message_chunk":
                self._hold("text", update["content"].text("text"))
            case "agent_thought_chunk":
                self._hold("thought", update["content"].text("text"))
            case "tool_call":
                self._end_message()
                self.read_call(update)
            case "tool_call_update":
                self.read_call(update)
            case "plan":
                self.plan_from(update.each("entries"))
            case "usage_update":
                self.read_usage(update)
            case kind:
                return kind in SILENT_UPDATES
        return True

    def _hold(self, kind: Literal["text", "thought"], delta: str) -> None:
        if not delta:
            return
        if not self._held:
            self.moved_on()
        if self._size > MAX_MESSAGE:
            self._end_message()
        if kind != self._kind:
            self._release()
        self._kind = kind
        self._size += len(delta)
        self._held.append(delta)
        if kind == "text":
            self._answer.append(delta)

    def _release(self) -> None:
        self.say(self._kind, "".join(self._held).strip("\n"))
        self._held.clear()

    def _end_message(self) -> None:
        self._release()
        self._answer.clear()
        self._size = 0
