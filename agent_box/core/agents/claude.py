"""Claude Code, through `claude -p --output-format stream-json`."""

import json
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.gateway import ROUTE_SIGNED_BY_CLOUD

from .base import Agent, Command, Job
from .claude_stream import ClaudeStream
from .clouds import bedrock_hosts, foundry_hosts, vertex_hosts
from .hosts import hosts_of_config_url, hosts_of_user_url, read_config
from .model_route import ModelRoute, first, is_on, no_route, values
from .providers import PROVIDERS, hosts_of_provider

MODEL_ALIASES = ("default", "best", "opusplan", "opus", "sonnet", "haiku", "fable")
CLOUDS = {"BEDROCK": bedrock_hosts, "VERTEX": vertex_hosts, "FOUNDRY": foundry_hosts}
LOGIN_TOKEN = "sk-ant-oat"


def cloud_of(*places: Mapping[str, object]) -> str | None:
    return next((it for it in CLOUDS if is_on(first([f"CLAUDE_CODE_USE_{it}"], *places))), None)


class Claude(Agent):
    type = "cc"
    program = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    version = "2.1.358"
    state = MappingProxyType({"dot-claude": ".claude", "dot-agents": ".agents"})
    settings = (
        *("dot-claude/settings.json", "dot-claude/CLAUDE.md", "dot-claude/keybindings.json"),
        *("dot-claude/agents", "dot-claude/commands", "dot-claude/hooks", "dot-claude/rules"),
        *("dot-claude/output-styles", "dot-claude/skills", "dot-agents/skills"),
    )
    resume_args = ("--continue",)
    takes_slash = True
    takes_images_inline = False
    resume_flag = "--resume"
    route_files = ("dot-claude/settings.json",)
    url_variable = "ANTHROPIC_BASE_URL"
    quiet_hosts = (
        *("http-intake.logs.us5.datadoghq.com", "browser-intake-us5-datadoghq.com"),
        # The last is asked for its flags even when the model is elsewhere.
        *("downloads.claude.ai", "api.anthropic.com"),
    )

    def env(self, home: str) -> dict[str, str]:
        return {
            "CLAUDE_CONFIG_DIR": f"{home}/.claude",
            "DISABLE_AUTOUPDATER": "1",
            # Claude Code lets root skip its permission prompts only inside a sandbox.
            "IS_SANDBOX": "1",
        }

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "-p", "--output-format", "stream-json", "--verbose"]
        argv += ["--include-partial-messages", "--dangerously-skip-permissions"]
        if job.model:
            argv += ["--model", job.model]
        if job.resume:
            argv += ["--resume", job.session]
        env = {
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
            # Save the prompt before acting on it, so that an early cancel can be continued.
            "CLAUDE_CODE_EAGER_FLUSH": "1",
            # Otherwise it stops background work after a while, and still reports success.
            "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "0",
        }
        return Command([*argv, *job.agent_args], env)

    def conversation(self, job: Job) -> ClaudeStream:
        return ClaudeStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "auth", "login"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        settings = read_config(directory, "dot-claude/settings.json", json.loads)
        cloud = cloud_of(settings["env"].raw, env)
        variable = f"ANTHROPIC_{cloud}_BASE_URL" if cloud else self.url_variable
        hosts = hosts_of_user_url(env.get(variable, ""))
        hosts += hosts_of_config_url(settings["env"].text(variable))
        if cloud:
            return [*hosts, *CLOUDS[cloud](settings["env"].raw, env)]
        return hosts or hosts_of_provider("anthropic")

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        settings = read_config(directory, "dot-claude/settings.json", json.loads, strict=True)
        places = settings["env"].raw, env
        url = first([self.url_variable], *places) or PROVIDERS["anthropic"].url
        keys = values(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), *places)
        keys = [key for key in keys if not key.startswith(LOGIN_TOKEN)]
        is_login = not (keys or settings.text("apiKeyHelper"))
        route = ModelRoute(url, keys, first(["ANTHROPIC_MODEL"], *places), is_login=is_login)
        if cloud_of(*places):
            return [no_route(ROUTE_SIGNED_BY_CLOUD()), *([route] if keys else [])]
        return [route]

    def priced_model(self, model: str) -> str:
        name = model.partition("[")[0]
        return "" if name in MODEL_ALIASES else name


AGENT = Claude()
