"""Hermes, through `hermes acp`."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.agent_errors import AGENT_STOPPED_EARLY
from agent_box.text.messages.agent_notices import NO_ANSWER_FROM_MODEL
from agent_box.text.messages.gateway import ROUTE_HERMES_CONFIG_BROKEN, ROUTE_NEEDS_HERMES_URL
from agent_box_protocol.objects import Action

from .acp import AcpStream
from .acp_updates import content_text
from .base import Agent, Command, Job, Outcome
from .fields import Fields
from .hosts import PROVIDERS, hosts_of_config_url, read_config
from .model_route import ModelRoute, Redirect, expand, no_route, read_dotenv, read_text, values
from .stream import MAX_OPEN_CALLS, CommandResult

BASE_URLS = {
    "anthropic": "https://api.anthropic.com",
    "deepseek": "https://api.deepseek.com/v1",
    "openai-api": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
}
LOOP_LOG = re.compile(r"\S+ \S+ \[\w+\] agent\.conversation_loop: (.*)")
ANSWERED = re.compile(r"API call #\d+: .* in=(\d{1,12}) out=(\d{1,12}) ")
FAILED = re.compile(r"API call failed \(attempt .*? summary=(.*)")
ENDED = re.compile(r"Turn ended.* reason=(\w+)")
GOOD_ENDINGS = ("text_response", "partial_stream_recovery", "fallback_prior_turn_content")
REFUSED = re.compile(r"HTTP 401|No LLM provider configured")
MCP_FAILED = re.compile(
    r"\S+ \S+ \[\w+\] tools\.mcp_tool: Failed to connect to MCP server '([^']*)'"
)
OUTPUT = "- **output:** "
EXIT_CODE = re.compile(r"-?\d{1,9}\b")
# Hermes reports the end of these only if they fail.
QUIET_TOOLS = ("read", "write", "patch")


def parse_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError from error


def command_result(text: str) -> CommandResult:
    """Hermes gives a command's result as a list in Markdown."""
    before, marker, after = text.rpartition("\n- **exit_code:** ")
    if not marker or not (code := EXIT_CODE.match(after)):
        return CommandResult(text, None)
    return CommandResult(before.partition(OUTPUT)[2], int(code[0]))


class HermesStream(AcpStream):
    """Hermes ends a failed turn like any other. Its log on stderr tells what really happened."""

    name = "Hermes"
    subagent_tools = frozenset({"delegate"})
    routine_log_lines = re.compile(rb"^[\d-]{10} [\d:]{8} \[(INFO|WARNING)\] .*\n", re.MULTILINE)

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._in = self._out = 0
        self._pending_error = ""  # It fails the run, unless the model answers after it.
        self._quiet: dict[str, Action] = {}  # calls taken to have ended well

    def read_call(self, update: Fields) -> None:
        call, status = update.text("toolCallId"), update.text("status")
        if update.text("sessionUpdate") == "tool_call":
            self.on_new_output()
            tool, _, subject = update.text("title").partition(": ")
            self.report_call(call, tool.partition(" ")[0], subject or tool)
        elif status == "failed" and (action := self._quiet.pop(call, None)):
            self.report_call(call, action["tool"], action["title"], "failed")
        elif status in ("completed", "failed"):
            shell_result = (
                command_result(content_text(update)) if self.tool_of(call) == "terminal" else None
            )
            self.end_call(call, failed=status == "failed", shell_result=shell_result)

    def on_new_output(self) -> None:
        for call, action in list(self.open_calls.items()):
            if action["tool"] in QUIET_TOOLS:
                self.end_call(call, failed=False)
                self._quiet[call] = action
                if len(self._quiet) > MAX_OPEN_CALLS:
                    del self._quiet[next(iter(self._quiet))]

    def read_log(self, line: str) -> None:
        if found := MCP_FAILED.match(line):
            self.mcp_failed(found[1])
        if not (logged := LOOP_LOG.match(line)):
            return
        if found := ANSWERED.match(logged[1]):
            self._pending_error = ""
            self._in, self._out = self._in + int(found[1]), self._out + int(found[2])
            # A good result holds the final figures, so a late log line must not replace them.
            if not self.finished or self.error:
                self.report_usage(self._in, self._out, None)
        elif found := FAILED.match(logged[1]):
            self._pending_error = found[1]
        elif logged[1].startswith("Retrying API call"):
            self.retrying(self._pending_error or NO_ANSWER_FROM_MODEL())
        elif (found := ENDED.match(logged[1])) and found[1] not in GOOD_ENDINGS:
            self._pending_error = AGENT_STOPPED_EARLY(agent=self.name, reason=found[1])

    def reopened_session(self, result: Fields) -> bool:
        # For a session that it lacks, Hermes silently starts another.
        opened = result["_meta"]["hermes"]["sessionProvenance"].text("acpSessionId")
        return opened in ("", self.resumed.text("session"))

    def end_turn(self, result: Fields, answer: str) -> None:
        self.on_new_output()
        if usage := result["usage"]:
            self.report_usage(usage.count("inputTokens"), usage.count("outputTokens"), None)
            self.succeed(answer)
        elif self.job.slash and not self._pending_error:  # Its commands need no model.
            self.succeed(answer)
        else:
            self.refused("session/prompt", self._pending_error or answer)

    def refused(self, method: str, error: str, status: int | None = None) -> None:
        if REFUSED.match(error):
            self.fail_login(error.partition(". Run `hermes")[0])
        else:
            super().refused(method, error, status)

    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        # The log may have been read after the result.
        if self.finished and self._pending_error:
            self.refused("session/prompt", self._pending_error)
        return super().outcome(exit_code, stderr)


class Hermes(Agent):
    type = "hermes"
    program = "hermes"
    install = "pipx install 'hermes-agent[acp]'"
    version = "0.19.0"
    state = MappingProxyType({"dot-hermes": ".hermes"})
    settings = ("dot-hermes/config.yaml", "dot-hermes/SOUL.md", "dot-hermes/skills")
    resume_args = ("--continue",)
    takes_slash = True
    resume_flag = "--resume"
    route_files = ("dot-hermes/config.yaml", "dot-hermes/.env", "dot-hermes/auth.json")

    def env(self, home: str) -> dict[str, str]:
        return {"HERMES_HOME": f"{home}/.hermes"}

    def headless(self, job: Job, home: str) -> Command:
        env = {"HERMES_YOLO_MODE": "1", "HERMES_ACCEPT_HOOKS": "1"}
        return Command([self.program, "acp", *job.agent_args], env)

    def conversation(self, job: Job) -> HermesStream:
        return HermesStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "model", "--no-browser"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        model = read_config(directory, "dot-hermes/config.yaml", parse_yaml)["model"]
        provider = model.text("provider")
        usual = PROVIDERS.get("openrouter" if provider in ("", "auto") else provider, [])
        return list(dict.fromkeys([*hosts_of_config_url(model.text("base_url"), env), *usual]))

    def route(self, directory: str, env: Mapping[str, str]) -> ModelRoute:
        model = read_config(directory, "dot-hermes/config.yaml", parse_yaml, strict=True)["model"]
        saved = read_dotenv(directory, "dot-hermes/.env")
        name = "openrouter" if model.text("provider") in ("", "auto") else model.text("provider")
        url = expand(model.text("base_url"), {**env, **saved}) or BASE_URLS.get(name)
        variable = (
            "OPENAI_API_KEY" if name == "custom" else f"{name.partition('-')[0].upper()}_API_KEY"
        )
        keys = [expand(model.text("api_key"), {**env, **saved}), *values([variable], saved, env)]
        if not url or not (any(keys) or name in ("custom", "openrouter")):
            raise no_route("Hermes", ROUTE_NEEDS_HERMES_URL())
        return ModelRoute(url, keys, model.text("default"), name)

    def redirect(self, directory: str, old: ModelRoute, new: ModelRoute) -> Redirect:
        """Use a custom provider: Hermes sends a named provider's key only to that one's host."""
        import yaml

        try:
            config = dict(Fields(yaml.safe_load(read_text(directory, self.route_files[0]))).raw)
        except yaml.YAMLError:
            raise no_route("Hermes", ROUTE_HERMES_CONFIG_BROKEN()) from None
        model = dict(Fields(config.get("model")).raw or {"default": config.get("model") or ""})
        model |= {"provider": "custom", "base_url": new.url}
        model["api_key"] = next(filter(None, new.keys), "")
        if old.provider == "anthropic":
            model["api_mode"] = "anthropic_messages"
        return Redirect(files={self.route_files[0]: yaml.safe_dump(config | {"model": model})})


AGENT = Hermes()
