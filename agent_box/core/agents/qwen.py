"""Qwen Code, through `qwen --acp`."""

import json
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.gateway import ROUTE_SIGNED_BY_CLOUD

from .acp import AcpStream
from .acp_updates import SHELL, content_text
from .base import Agent, Command, Job
from .clouds import vertex_hosts
from .fields import Fields
from .hosts import hosts_of_config_url, hosts_of_user_url, parse_jsonc, read_config
from .model_route import ModelRoute, expand, first, no_route, read_dotenv, values
from .providers import PROVIDERS
from .stream import CommandResult, total

DEFAULTS = "/tmp/agent-box-qwen.json"
NO_UPDATES = {"general": {"enableAutoUpdate": False}}
MCP_FAILED = re.compile(r"Warning: MCP server\(s\) failed to start: (.*?)\. Continuing")
BASE_URLS = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL")
# For each protocol, the provider that Qwen Code uses if it is given no URL.
USUAL = {"openai": "alibaba-cn", "anthropic": "anthropic", "gemini": "gemini"}
LOGIN_HOSTS = ("portal.qwen.ai", "chat.qwen.ai")


class QwenStream(AcpStream):
    name = "Qwen Code"
    model_by_flag = True
    subagent_tools = frozenset({"agent"})
    routine_log_lines = re.compile(
        rb"^(\[perf\] |Warning: MCP server).*\n|^Error handling request \{\n(?:[ }].*\n)*",
        re.MULTILINE,
    )

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._in: int | None = 0
        self._out: int | None = 0

    def read_update(self, update: Fields) -> bool:
        if usage := update["_meta"]["usage"]:
            self._in = total([self._in, usage.count("inputTokens")])
            self._out = total([self._out, usage.count("outputTokens")])
            self.report_usage(self._in, self._out, None)
        return super().read_update(update)

    def tool_name(self, update: Fields) -> str:
        tool = update["_meta"].text("toolName") or super().tool_name(update)
        return SHELL if tool == "run_shell_command" else tool

    def command_result(self, update: Fields) -> CommandResult:
        if result := update["rawOutput"]:
            return CommandResult(result.text("output"), result.integer("exitCode"))
        return CommandResult(content_text(update), None)

    def read_log(self, line: str) -> None:
        if found := MCP_FAILED.match(line):
            for server in found[1].split(", "):
                self.mcp_failed(server)


class Qwen(Agent):
    type = "qwen"
    program = "qwen"
    # Without @latest, npm on an older Node.js silently installs an old version of Qwen Code.
    install = "npm install -g @qwen-code/qwen-code@latest"
    version = "0.24.4"
    state = MappingProxyType({"dot-qwen": ".qwen", "dot-agents": ".agents"})
    settings = (
        *("dot-qwen/settings.json", "dot-qwen/QWEN.md", "dot-qwen/output-language.md"),
        *("dot-qwen/agents", "dot-qwen/commands", "dot-qwen/rules", "dot-qwen/skills"),
        "dot-agents/skills",
    )
    resume_args = ("--continue",)
    resume_flag = "--resume"
    takes_slash = True
    route_files = ("dot-qwen/settings.json", "dot-qwen/.env")
    url_variable = "OPENAI_BASE_URL"
    quiet_hosts = ("*.rum.aliyuncs.com",)

    def env(self, home: str) -> dict[str, str]:
        return {"QWEN_HOME": f"{home}/.qwen"}

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "--acp", "--approval-mode=yolo", *job.model_flag, *job.agent_args]
        # A guess at the user's next prompt costs a request, and nobody would see it.
        defaults = NO_UPDATES | {"ui": {"enableFollowupSuggestions": False}}
        env = {"QWEN_CODE_SYSTEM_DEFAULTS_PATH": DEFAULTS, "QWEN_CODE_NO_RELAUNCH": "true"}
        return Command(argv, env, {DEFAULTS: json.dumps(defaults)})

    def conversation(self, job: Job) -> QwenStream:
        return QwenStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        env = {"QWEN_CODE_SYSTEM_DEFAULTS_PATH": DEFAULTS}
        return Command([self.program, *args], env, {DEFAULTS: json.dumps(NO_UPDATES)})

    def login(self, profile: str) -> Command:
        return self.interactive([])  # It asks how to log in when it starts, and on /auth.

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        settings = read_config(directory, "dot-qwen/settings.json", parse_jsonc)
        providers = settings["modelProviders"]
        models = [model for protocol in providers.raw for model in providers.each(protocol)]
        hosts = [host for name in BASE_URLS for host in hosts_of_user_url(env.get(name, ""))]
        for entry in (settings["security"]["auth"], *models):
            hosts += hosts_of_config_url(entry.text("baseUrl"), env)
        of_kind = {"qwen-oauth": LOGIN_HOSTS, "vertex-ai": vertex_hosts(env)}
        hosts += of_kind.get(settings["security"]["auth"].text("selectedType"), ())
        return list(dict.fromkeys(hosts)) or ["dashscope.aliyuncs.com"]

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        settings = read_config(directory, "dot-qwen/settings.json", parse_jsonc, strict=True)
        places = env, read_dotenv(directory, "dot-qwen/.env"), settings["env"].raw
        login, providers = settings["security"]["auth"], settings["modelProviders"]
        model = model or first(["OPENAI_MODEL"], *places) or settings["model"].text("name")
        chosen = login.text("selectedType") or next(
            (kind for kind in USUAL if first([f"{kind.upper()}_API_KEY"], *places)), "openai"
        )

        def route(kind: str, entry: Fields) -> ModelRoute:
            prefix, saved = kind.upper(), login if kind == chosen else Fields(None)
            url = entry.text("baseUrl") or first([f"{prefix}_BASE_URL"], *places)
            url = expand(url or saved.text("baseUrl"), env) or PROVIDERS[USUAL[kind]].url
            keys = values([entry.text("envKey") or f"{prefix}_API_KEY"], *places)
            keys += [] if entry.text("envKey") else [expand(saved.text("apiKey"), env)]
            return ModelRoute(url, keys, entry.text("id") or model)

        listed = [route(kind, entry) for kind in USUAL for entry in providers.each(kind)]
        if chosen == "qwen-oauth":
            main = ModelRoute(f"https://{LOGIN_HOSTS[0]}/v1", (), model, is_login=True)
        elif chosen not in USUAL:
            main = no_route(ROUTE_SIGNED_BY_CLOUD())
        else:
            main = next((it for it in listed if it.model == model), route(chosen, Fields(None)))
        routes = [main, *(it for it in listed if it is not main)]
        taken = {"", *(key for it in routes for key in it.keys)}
        plain = (route(kind, Fields(None)) for kind in USUAL)
        return [*routes, *(it for it in plain if not taken.issuperset(it.keys))]


AGENT = Qwen()
