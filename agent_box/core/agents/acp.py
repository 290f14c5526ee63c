"""The client's side of the Agent Client Protocol, version 1, for one prompt.

It asks one thing at a time: initialize, a new or earlier session, the model if one was chosen,
the prompt. The answer to the prompt ends the turn, and closing stdin then ends the agent.
"""

import json

from agent_box_protocol.errors import METHOD_NOT_FOUND

from .acp_updates import AcpUpdates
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
        self._ask("initialize", protocolVersion=VERSION, clientCapabilities={})

    def end_turn(self, result: Fields, answer: str) -> None:
        """Succeed or fail, given a prompt's result that says `end_turn`."""
        # Agents differ on whether these figures include earlier turns.
        if (usage := result["usage"]) and not self.resumed:
            self.spent(usage.count("inputTokens"), usage.count("outputTokens"), self.cost)
        self.succeed(answer)

    def found(self, result: Fields) -> bool:
        """Whether the agent, which says that it has reopened the session, really found it."""
        return True

    def refused(self, method: str, error: str, status: int | None = None) -> None:
        """The agent has answered `method` with an error."""
        if (
            method in OPENINGS
            and self.resumed
            and not (REFUSED.search(error) or LIMITED.search(error))
        ):
            self.fail_lost(" or could not open it", error)  # no error code tells these apart
        elif method.startswith("session/set_"):
            self.fail(f"{self.name} refused the model {self.job.model!r}: {error}")
        else:
            self.fail_request(error, status)

    def read(self, message: Fields) -> bool:
        method = message.text("method")
        if method == "session/update":
            return self._update(message["params"]["update"])
        if method and isinstance(request := message.raw.get("id"), int | str):
            self._reply(request, method, message["params"])
        elif not method and self._awaited and message.raw.get("id") == self._asked:
            self.release()
            self._advance(message)
            self.said_all = self.settled = self.finished
        else:
            # The protocol leaves these to extensions, and tells clients to ignore them.
            return method.startswith(("_", "$/"))
        return True

    def out_of_patience(self) -> None:
        super().out_of_patience()
        self.fail_command(self._commands)
        self.said_all = self.settled = True

    def _update(self, update: Fields) -> bool:
        if update.text("sessionUpdate") == "available_commands_update":
            self._commands = [command.text("name") for command in update.each("availableCommands")]
            if self.patience:
                self._prompt()
            return True
        # Anything before the prompt is a replay of the history.
        return self._awaited != "session/prompt" or self.read_update(update)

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
            option.text("kind"): option.text("optionId")
            for option in reversed(params.each("options"))  # so that the first of a kind wins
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
            self._read_error(method, error)
        elif method == "initialize":
            self._open_session(result)
        elif method in OPENINGS:
            self._session = self._session or result.text("sessionId")
            if not self._session:
                self.fail(f"{self.name} opened a session and did not name it.")
            elif self.resumed and not self.found(result):
                self.fail_lost()
            else:
                self._choose_model(result)
        elif method != "session/prompt":
            self._prompt()
        elif (reason := result.text("stopReason")) == "end_turn":
            self.end_turn(result, self.answer)
        else:
            self.report = self.answer.strip() or None
            self.fail(f"{self.name} stopped early ({reason or 'no reason given'}).")

    def _read_error(self, method: str, error: Fields) -> None:
        text = error["data"].text("details") or error.text("data") or error.text("message")
        text, code = text.removeprefix("Internal error: "), error.integer("code") or 0
        if code == AUTH_REQUIRED:
            self.fail_login(text)
        else:
            self.refused(method, text, code if 400 <= code < 600 else None)

    def _open_session(self, hello: Fields) -> None:
        able, where = hello["agentCapabilities"], {"cwd": self.job.cwd, "mcpServers": []}
        if (version := hello.integer("protocolVersion")) not in (None, VERSION):
            self.fail(f"{self.name} speaks version {version} of ACP, and agent-box {VERSION}.")
        elif not self._session:
            self._ask("session/new", **where)
        elif isinstance(able["sessionCapabilities"].raw.get("resume"), dict):
            self._ask("session/resume", sessionId=self._session, **where)
        elif able.raw.get("loadSession") is True:
            self._ask("session/load", sessionId=self._session, **where)
        else:
            self.fail(
                f"{self.name} cannot reopen a conversation, so it takes no follow-up or retry."
                f" Start a new one with: agent-box run -p {self.job.profile} PROMPT"
            )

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
        else:  # the way of agents that are older than config options
            self._ask("session/set_model", sessionId=self._session, modelId=model)

    def _prompt(self) -> None:
        text = self.job.prompt
        if self.job.slash and self.job.command not in self._commands:
            # An agent would hand an unknown command to its model. Its list may still be coming.
            self.patience = COMMAND_LIST_SECONDS
            return
        self.patience = None
        self.remember(self._session)
        if not self.job.slash and text.lstrip().startswith(("/", "$")):
            # Agents trim the prompt, then run `/word` as a command. A zero-width space stays.
            text = f"\u200b{text}"
        self._ask(
            "session/prompt", sessionId=self._session, prompt=[{"type": "text", "text": text}]
        )
