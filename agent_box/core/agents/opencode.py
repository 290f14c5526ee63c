"""OpenCode, through `opencode acp`. Its own JSON stream reports a tool only once it has ended."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.agent_notices import MODEL_REQUEST_FAILED
from agent_box.text.messages.gateway import ROUTE_NEEDS_OPENCODE_MODEL

from .acp import AcpStream
from .base import Agent, Command, Job
from .fields import Fields
from .hosts import PROVIDERS, hosts_of_config_url, parse_jsonc, read_config
from .model_route import ModelRoute, Redirect, expand, no_route, values
from .stream import REFUSED, CommandResult

BASE_URLS = {
    "anthropic": "https://api.anthropic.com/v1",
    "deepseek": "https://api.deepseek.com",
    "google": "https://generativelanguage.googleapis.com/v1beta",
    "openai": "https://api.openai.com/v1",
    "opencode": "https://opencode.ai/zen/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "xai": "https://api.x.ai/v1",
}
GOOGLE_KEYS = ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY")
MCP_FAILED = re.compile(r'timestamp=.* message="server unavailable" key="?(.*?)"? type=')
STREAM_ERROR = re.compile(
    r'timestamp=.* message="stream error" .* small=false .*error\.error="(.*)"'
)


class OpenCodeStream(AcpStream):
    name = "OpenCode"
    subagent_tools = frozenset({"task"})
    routine_log_lines = re.compile(
        rb"^timestamp=\S+ (level=WARN "
        rb'|\S+ \S+ message=("stream error"|"Failed to fetch models|process )).*\n',
        re.MULTILINE,
    )

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._used_tools = False

    def read_call(self, update: Fields) -> None:
        self._used_tools = True
        super().read_call(update)
        if todos := update["rawOutput"]["metadata"].each("todos"):
            self.report_todo_entries(todos)

    def tool_name(self, update: Fields) -> str:
        return update.text("title")  # The first title is the tool's name.

    def command_result(self, update: Fields) -> CommandResult:
        result = update["rawOutput"]
        output = result.text("output", "error").removeprefix("(no output)")
        return CommandResult(output, result["metadata"].integer("exit"))

    def read_log(self, line: str) -> None:
        if found := MCP_FAILED.match(line):
            self.mcp_failed(found[1])
        # The log does not say whether OpenCode will try again.
        if (found := STREAM_ERROR.match(line)) and not REFUSED.search(found[1]):
            cause = found[1].removeprefix("AI_APICallError: ")
            self.notice("retry", MODEL_REQUEST_FAILED(cause=cause))

    def end_turn(self, result: Fields, answer: str) -> None:
        # OpenCode gives the last step's figures. They are the total only if no tool ran before it.
        if not self._used_tools:
            usage = result["usage"]
            tokens_in = usage.count("inputTokens", "cachedReadTokens", "cachedWriteTokens")
            self.report_usage(tokens_in, usage.count("outputTokens", "thoughtTokens"), self.cost)
        self.succeed(answer)


class OpenCode(Agent):
    type = "opencode"
    program = "opencode"
    install = "npm install -g opencode-ai"
    version = "1.19.5"
    state = MappingProxyType(
        {
            "dot-opencode": ".config/opencode",
            "dot-opencode-data": ".local/share/opencode",
            "dot-opencode-state": ".local/state/opencode",
        }
    )
    settings = tuple(
        f"dot-opencode/{name}"
        for name in (
            *("opencode.json", "opencode.jsonc", "tui.json", "AGENTS.md"),
            *("agent", "agents", "command", "commands", "skill", "skills", "themes"),
        )
    )
    resume_args = ("--continue",)
    takes_slash = True
    resume_flag = "--session"
    route_files = (
        *(
            "dot-opencode/opencode.json",
            "dot-opencode/opencode.jsonc",
            "dot-opencode-data/auth.json",
        ),
    )
    starts_alone = True  # It creates and migrates its database with no lock.

    def env(self, home: str) -> dict[str, str]:
        return {"OPENCODE_DISABLE_AUTOUPDATE": "1"}

    def headless(self, job: Job, home: str) -> Command:
        env = {
            "OPENCODE_PERMISSION": '{"*":"allow"}',
            # Only the log tells of retries, and of an MCP server that did not start.
            "OPENCODE_PRINT_LOGS": "1",
            "OPENCODE_LOG_LEVEL": "WARN",
            # `opencode acp` also listens on loopback, which the host and other workers share.
            "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(),
        }
        return Command([self.program, "acp", *job.agent_args], env)

    def conversation(self, job: Job) -> OpenCodeStream:
        return OpenCodeStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "auth", "login"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        names = list(read_config(directory, "dot-opencode-data/auth.json", json.loads).raw)
        urls: dict[str, str] = {}
        for file in ("opencode.json", "opencode.jsonc"):
            config = read_config(directory, f"dot-opencode/{file}", parse_jsonc)
            names += [config.text("model").partition("/")[0], *config["provider"].raw]
            for name in config["provider"].raw:
                if url := config["provider"][name]["options"].text("baseURL"):
                    urls[name] = url
        hosts = []
        for name in [name for name in names if name] or ["opencode"]:
            hosts += (
                hosts_of_config_url(urls[name], env) if name in urls else PROVIDERS.get(name, [])
            )
        return list(dict.fromkeys(hosts))

    def route(self, directory: str, env: Mapping[str, str]) -> ModelRoute:
        *configs, logins = (
            read_config(directory, path, parse_jsonc, strict=True) for path in self.route_files
        )
        chosen = "".join(values(["model"], *(config.raw for config in reversed(configs)))[:1])
        names = {*logins.raw, *(name for config in configs for name in config["provider"].raw)}
        names = names or {name for name in BASE_URLS if f"{name.upper()}_API_KEY" in env}
        name = chosen.partition("/")[0] or (names.pop() if len(names) == 1 else "")
        options = [config["provider"][name]["options"].raw for config in reversed(configs)]
        url = expand("".join(values(["baseURL"], *options)[:1]), env) or BASE_URLS.get(name)
        if not url or logins[name].text("type") == "oauth":
            raise no_route("OpenCode", ROUTE_NEEDS_OPENCODE_MODEL())
        keys = [expand(key, env) for key in values(["apiKey"], *options)]
        variables = (f"{name.upper()}_API_KEY", *(GOOGLE_KEYS if name == "google" else ()))
        return ModelRoute(
            url, [*keys, logins[name].text("key"), *values(variables, env)], chosen, name
        )

    def redirect(self, directory: str, old: ModelRoute, new: ModelRoute) -> Redirect:
        # Other providers are disabled, because their requests would bypass the gateway.
        provider = {old.provider: {"options": {"baseURL": new.url}}}
        config = json.dumps({"provider": provider, "enabled_providers": [old.provider]})
        return Redirect({"OPENCODE_CONFIG_CONTENT": config}, keeps_url_in=self.route_files)

    def priced_model(self, model: str) -> str:
        return model.partition("/")[2]


AGENT = OpenCode()
