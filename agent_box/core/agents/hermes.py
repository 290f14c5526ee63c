"""Hermes, through `hermes acp`."""

import json
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.agent_errors import AGENT_STOPPED_EARLY
from agent_box.text.messages.agent_notices import NO_ANSWER_FROM_MODEL
from agent_box.text.messages.gateway import ROUTE_NEEDS_HERMES_URL, ROUTE_SIGNED_BY_CLOUD
from agent_box_protocol.objects import Action

from .acp import AcpStream
from .acp_updates import content_text
from .base import Agent, Command, Job, Outcome
from .clouds import bedrock_hosts
from .fields import Fields
from .hosts import hosts_of_config_url, read_config
from .model_route import ModelRoute, expand, no_route, read_dotenv, values
from .providers import PROVIDERS, Provider, hosts_of_provider, other_routes
from .stream import MAX_OPEN_CALLS, CommandResult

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
    catalogs = ("models.dev", "hermes-agent.nousresearch.com")
    quiet_hosts = ("openrouter.ai",)  # It asks for that list of models, whatever its provider.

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
        usual = hosts_of_provider("openrouter" if provider in ("", "auto") else provider)
        if provider == "bedrock":
            usual = bedrock_hosts(read_dotenv(directory, "dot-hermes/.env"), env)
        return list(dict.fromkeys([*hosts_of_config_url(model.text("base_url"), env), *usual]))

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        config = read_config(directory, "dot-hermes/config.yaml", parse_yaml, strict=True)
        logins = read_config(directory, "dot-hermes/auth.json", json.loads)
        env = {**env, **read_dotenv(directory, "dot-hermes/.env")}
        pool, chosen = logins["credential_pool"], config["model"]
        name = chosen.text("provider")
        if name in ("", "auto"):
            found = [route.provider for route in other_routes([], env)]
            usual = "openrouter" if {"openrouter", "openai"} & {*found} or not found else found[0]
            name = "custom" if chosen.text("base_url") and not found else usual
        listed = config["providers"]
        entries = [Fields({**listed[it].raw, "name": it}) for it in listed.raw]
        entries += [*config.each("custom_providers"), config["fallback_model"]]
        entries += config.each("fallback_providers")
        entries += [config["auxiliary"][task] for task in config["auxiliary"].raw]
        own = [_route("", it, env, pool) for it in entries if it.text("base_url", "api", "url")]
        own += [_route(it, Fields(None), env, pool) for it in pool.raw if it in PROVIDERS]
        main = _route(name, chosen, env, pool)
        if not main.url:  # It may name one of the user's own entries.
            main = next((it for it in own if it.provider == name.removeprefix("custom:")), main)
        routes = [main, *(it for it in own if it is not main and any(it.keys))]
        routes += other_routes(routes, env)
        # `--model` may name a provider too.
        asked = model.partition(":")[0]
        return sorted(routes, key=lambda route: not (asked and route.provider == asked))

    def priced_model(self, model: str) -> str:
        provider, _, name = model.partition(":")
        return name if name and provider in PROVIDERS else model


def _route(name: str, entry: Fields, env: Mapping[str, str], pool: Fields) -> ModelRoute:
    """`entry` is a part of config.yaml that describes the provider `name`, or one of its own."""
    known = PROVIDERS.get(name, Provider("", ["OPENAI_API_KEY"] if name == "custom" else []))
    moved = [variable.replace("_API_KEY", "_BASE_URL") for variable in known.variables]
    written = expand(entry.text("base_url", "api", "url"), env)
    url = written or next(iter(values([it for it in moved if it.endswith("URL")], env)), known.url)
    if not url:
        return no_route(ROUTE_SIGNED_BY_CLOUD() if name == "bedrock" else ROUTE_NEEDS_HERMES_URL())
    variables = [entry.text("key_env", "api_key_env"), *known.variables]
    if name and name not in PROVIDERS:
        variables.append(f"{name.partition('-')[0].upper()}_API_KEY")
    keys = [expand(entry.text("api_key"), env), *values(variables, env)]
    keys += [it.text("access_token") for it in pool.each(name) if it.text("auth_type") == "api_key"]
    is_login = not any(keys) and (bool(hosts_of_provider(name)) or name.endswith("-oauth"))
    return ModelRoute(url, keys, entry.text("default"), name or entry.text("name"), is_login)


AGENT = Hermes()
