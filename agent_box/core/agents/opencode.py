"""OpenCode, through `opencode acp`. Its own JSON stream reports a tool only once it has ended."""

import re
import secrets
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType

from agent_box.text.messages.agent_notices import MODEL_REQUEST_FAILED
from agent_box.text.messages.gateway import (
    OPENCODE_NEEDS_MODEL,
    ROUTE_NEEDS_OPENCODE_URL,
    ROUTE_SIGNED_BY_CLOUD,
)

from .acp import AcpStream
from .base import Agent, Command, Job
from .clouds import bedrock_hosts, vertex_hosts
from .fields import Fields
from .hosts import hosts_of_config_url, parse_jsonc, read_config
from .model_route import ModelRoute, expand, first, no_route, values
from .providers import PROVIDERS, Provider, hosts_of_provider, other_routes
from .stream import REFUSED, CommandResult

CLOUDS = {
    "amazon-bedrock": bedrock_hosts,
    "google-vertex": vertex_hosts,
    "google-vertex-anthropic": vertex_hosts,
}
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
    catalogs = ("models.opencode.ai",)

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
        # With no model, OpenCode sends the project to a hosted one. A conversation has its own.
        refusal = OPENCODE_NEEDS_MODEL(name=job.profile, quoted=shlex.quote(job.profile))
        argv = [self.program, "acp", *job.agent_args]
        return Command(argv, env, if_no_model="" if job.resume else refusal)

    def conversation(self, job: Job) -> OpenCodeStream:
        return OpenCodeStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "auth", "login"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        configs, logins = self._read(directory, env, strict=False)
        hosts = []
        for name in _providers(configs, logins, _model(configs)) or ["opencode"]:
            options = [config["provider"][name]["options"].raw for config in configs]
            if name in CLOUDS:
                hosts += CLOUDS[name]({"AWS_REGION": first(["region"], *options)}, env)
            url = first(["baseURL"], *options)
            hosts += hosts_of_config_url(url, env) if url else hosts_of_provider(name)
        return list(dict.fromkeys(hosts))

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        configs, logins = self._read(directory, env, strict=True)
        model = model or _model(configs)
        routes = [_route(it, configs, logins, env) for it in _providers(configs, logins, model)]
        routes += other_routes(routes, env)
        main, *others = routes or [_route("opencode", configs, logins, env)]
        return [replace(main, model=model), *others]

    def _read(
        self, directory: str, env: Mapping[str, str], *, strict: bool
    ) -> tuple[list[Fields], Fields]:
        """Its configs, of which the first wins, and its logins."""
        *configs, logins = (
            read_config(directory, path, parse_jsonc, strict=strict) for path in self.route_files
        )
        if inline := env.get("OPENCODE_CONFIG_CONTENT"):
            with suppress(ValueError):
                configs.append(Fields(parse_jsonc(inline)))
        return configs[::-1], logins

    def priced_model(self, model: str) -> str:
        return model.partition("/")[2]


def _model(configs: list[Fields]) -> str:
    return first(
        ["model"], *(it.raw for it in configs), *(it["agent"]["build"].raw for it in configs)
    )


def _providers(configs: list[Fields], logins: Fields, model: str) -> list[str]:
    """Those that the profile names, with `model`'s first."""
    names = [*logins.raw, *(name for config in configs for name in config["provider"].raw)]
    return list(dict.fromkeys(filter(None, [model.partition("/")[0], *names])))


def _route(name: str, configs: list[Fields], logins: Fields, env: Mapping[str, str]) -> ModelRoute:
    known = PROVIDERS.get(name, Provider("", [f"{name.upper()}_API_KEY"]))
    entries = [config["provider"][name] for config in configs]
    options = [entry["options"].raw for entry in entries]
    written = first(["baseURL"], *options) or first(["api"], *(it.raw for it in entries))
    resource = first(["resourceName"], *options) or env.get("AZURE_RESOURCE_NAME")
    if name == "azure" and resource:
        known = known._replace(url=f"https://{resource}.openai.azure.com/openai")
    url = expand(written, env) or known.url
    if name in CLOUDS or not url:
        why = ROUTE_SIGNED_BY_CLOUD() if name in CLOUDS else ROUTE_NEEDS_OPENCODE_URL(provider=name)
        return no_route(why)
    if logins[name].text("type") == "oauth":
        url = PROVIDERS["openai-codex"].url if name == "openai" else url
        return ModelRoute(url, provider=name, is_login=True)
    keys = [expand(key, env) for key in values(["apiKey"], *options)]
    keys = [key for key in keys if not key.startswith("{file:")]
    keys += [logins[name].text("key"), *values(known.variables, env)]
    return ModelRoute(url, keys, provider=name, is_login=not known.variables and not any(keys))


AGENT = OpenCode()
