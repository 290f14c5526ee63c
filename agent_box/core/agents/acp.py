"""The client's side of the Agent Client Protocol, version 1, for one prompt.

The client sends one request at a time: initialize, open a new or earlier session, choose the model
if one was given, and prompt. The answer to the prompt ends the turn. Closing stdin ends the agent.
"""

import json
import os
from base64 import b64encode

from agent_box.text.messages.agent_errors import (
    ACP_SESSION_UNNAMED,
    ACP_VERSION_DIFFERS,
    AGENT_CANNOT_RESUME,
    AGENT_REFUSED_MODEL,
    AGENT_STOPPED_EARLY,
    NO_REASON_GIVEN,
)
from agent_box.text.messages.attachments import IMAGES_NOT_SEEN, IMAGES_TOO_LARGE
from agent_box_protocol.errors import METHOD_NOT_FOUND

from .acp_updates import AcpUpdates
from .attachments import MAX_INLINE_BYTES, MAX_INLINE_TOTAL_BYTES
from .base import Job
from .fields import Fields
from .stream import LIMITED, REFUSED

VERSION = 1
AUTH_REQUIRED = -32000
COMMAND_LIST_SECONDS = 15
OPENINGS = ("session/new", "session/resume", "session/load")


class AcpStream(AcpUpdates):
    """Reads any agent by the protocol alone. Subclasses add what is known of one agent."""

    model_by_flag = False  # the agent was told its model on its command line

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._session = job.session
        self._asked = 0
        self._awaited = ""  # the method whose answer is due
        self._commands: list[str] = []  # the slash commands that the agent offers
        self._takes_images = False
        self._ask("initialize", protocolVersion=VERSION, clientCapabilities={})

    def end_turn(self, result: Fields, answer: str) -> None:
        """Succeed or fail, given a prompt's result that says `end_turn`."""
        # Agents differ on whether these figures include earlier turns.
        if (usage := result["usage"]) and not self.resumed:
            self.report_usage(usage.count("inputTokens"), usage.count("outputTokens"), self.cost)
        self.succeed(answer)

    def reopened_session(self, result: Fields) -> bool:
        """Whether the agent, which says that it has reopened the session, really found it."""
        return True

    def refused(self, method: str, error: str, status: int | None = None) -> None:
        """The agent has answered `method` with an error."""
        if (
            method in OPENINGS
            and self.resumed
            and not (REFUSED.search(error) or LIMITED.search(error))
        ):
            # No error code tells a missing conversation from one that could not be opened.
            self.fail_lost(error or NO_REASON_GIVEN())
        elif method.startswith("session/set_"):
            self.fail(AGENT_REFUSED_MODEL(agent=self.name, model=self.job.model, error=error))
        else:
            self.fail_request(error, status)

    def read(self, message: Fields) -> bool:
        method = message.text("method")
        if method == "session/update":
            return self._update(message["params"]["update"])
        if method and isinstance(request := message.raw.get("id"), int | str):
            self._reply(request, method, message["params"])
        elif not method and self._awaited and message.raw.get("id") == self._asked:
            self.report_pending_text()
            self._advance(message)
            self.input_complete = self.settled = self.finished
        else:
            # The protocol leaves these to extensions, and tells clients to ignore them.
            return method.startswith(("_", "$/"))
        return True

    def on_idle_timeout(self) -> None:
        super().on_idle_timeout()
        self.fail_command(self._commands)
        self.input_complete = self.settled = True

    def _update(self, update: Fields) -> bool:
        if update.text("sessionUpdate") == "available_commands_update":
            self._commands = [command.text("name") for command in update.each("availableCommands")]
            if self.idle_timeout:
                self._prompt()
            return True
        # Anything before the prompt is a replay of the history.
        return self._awaited != "session/prompt" or self.read_update(update)

    def _send(self, **message: object) -> None:
        if not self.input_complete:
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
            option.text("kind"): option.text("optionId")
            for option in reversed(params.each("options"))  # so that the first of a kind wins
        }
        # Prefer "once": the agent saves "always" in the profile, where it loosens launches too.
        choice = options.get("allow_once") or options.get("allow_always")
        outcome = (
            {"outcome": "selected", "optionId": choice} if choice else {"outcome": "cancelled"}
        )
        self._send(id=request, result={"outcome": outcome})

    def _advance(self, reply: Fields) -> None:
        method, self._awaited = self._awaited, ""
        result = reply["result"]
        if error := reply["error"]:
            self._read_error(method, error)
        elif method == "initialize":
            self._open_session(result)
        elif method in OPENINGS:
            self._session = self._session or result.text("sessionId")
            if not self._session:
                self.fail(ACP_SESSION_UNNAMED(agent=self.name))
            elif self.resumed and not self.reopened_session(result):
                self.fail_lost()
            else:
                self._choose_model(result)
        elif method != "session/prompt":
            self._prompt()
        elif (reason := result.text("stopReason")) == "end_turn":
            self.end_turn(result, self.answer)
        else:
            self.report = self.answer.strip() or None
            self.fail(AGENT_STOPPED_EARLY(agent=self.name, reason=reason or NO_REASON_GIVEN()))

    def _read_error(self, method: str, error: Fields) -> None:
        text = error["data"].text("details") or error.text("data") or error.text("message")
        text, code = text.removeprefix("Internal error: "), error.integer("code") or 0
        if code == AUTH_REQUIRED:
            self.fail_login(text)
        else:
            self.refused(method, text, code if 400 <= code < 600 else None)

    def _open_session(self, hello: Fields) -> None:
        able, where = hello["agentCapabilities"], {"cwd": self.job.cwd, "mcpServers": []}
        self._takes_images = able["promptCapabilities"].raw.get("image") is True
        if (version := hello.integer("protocolVersion")) not in (None, VERSION):
            self.fail(ACP_VERSION_DIFFERS(agent=self.name, theirs=version, ours=VERSION))
        elif not self._session:
            self._ask("session/new", **where)
        elif isinstance(able["sessionCapabilities"].raw.get("resume"), dict):
            self._ask("session/resume", sessionId=self._session, **where)
        elif able.raw.get("loadSession") is True:
            self._ask("session/load", sessionId=self._session, **where)
        else:
            self.fail(AGENT_CANNOT_RESUME(agent=self.name, profile=self.quoted_profile))

    def _choose_model(self, session: Fields) -> None:
        model = self.job.model
        menus = [menu for menu in session.each("configOptions") if menu.text("category") == "model"]
        if not model or self.model_by_flag:
            self._prompt()
        elif menus:
            groups = [menus[0], *menus[0].each("options")]
            choices = [choice for group in groups for choice in group.each("options")]
            values = {c.text(key): c.text("value") for key in ("name", "value") for c in choices}
            chosen = {"configId": menus[0].text("id"), "value": values.get(model) or model}
            self._ask("session/set_config_option", sessionId=self._session, **chosen)
        else:  # Agents that are older than config options have this method instead.
            self._ask("session/set_model", sessionId=self._session, modelId=model)

    def _prompt(self) -> None:
        text = self.job.prompt
        if self.job.slash and self.job.command not in self._commands:
            # An agent would hand an unknown command to its model as text. The agent's list of
            # commands may still be coming, so wait for it.
            self.idle_timeout = COMMAND_LIST_SECONDS
            return
        self.idle_timeout = None
        self.remember_session(self._session)
        if not self.job.slash and text.lstrip().startswith(("/", "$")):
            # Agents trim the prompt, then run `/word` as a command. A zero-width space is not
            # trimmed, so it keeps the prompt from being taken for a command.
            text = f"\u200b{text}"
        blocks = [{"type": "text", "text": text}, *self._image_blocks()]
        self._ask("session/prompt", sessionId=self._session, prompt=blocks)

    def _image_blocks(self) -> list[dict[str, object]]:
        """The user is warned of each image that the agent will know only by its path."""
        blocks: list[dict[str, object]] = []
        left_out = []
        for image in self.job.images:
            if self._takes_images and image.data:
                data = b64encode(image.data).decode()
                blocks.append({"type": "image", "mimeType": image.media_type, "data": data})
            else:
                left_out.append(os.path.basename(image.path))
        if left_out and self._takes_images:
            most = {"each": MAX_INLINE_BYTES / 1e6, "total": MAX_INLINE_TOTAL_BYTES // 10**6}
            self.warn(IMAGES_TOO_LARGE(agent=self.name, files=left_out, **most))
        elif left_out:
            self.warn(IMAGES_NOT_SEEN(agent=self.name, files=left_out))
        return blocks
