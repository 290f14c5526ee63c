"""GitHub Copilot CLI, through `copilot --acp`."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.gateway import ROUTE_NEEDS_COPILOT_URL

from .acp import AcpStream
from .acp_updates import content_text
from .base import Agent, Command, Job
from .fields import Fields
from .hosts import hosts_of_user_url
from .model_route import ModelRoute, no_route, values
from .providers import hosts_of_provider
from .stream import CommandResult

# Copilot sends its own remarks as if the model had said them, each in a chunk of its own.
REMARK = re.compile(r"(Info|Warning|Error): (\S.*)", re.DOTALL)
EXIT_LINE = re.compile(r"<shellId: [^>\n]*>\s*\Z")


class CopilotStream(AcpStream):
    """Copilot ends a failed turn like any other. Only its last remark tells what happened."""

    name = "Copilot CLI"
    model_by_flag = True
    subagent_tools = frozenset({"task"})

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._pending_error = ""  # It fails the run, unless more output follows it.

    def read_update(self, update: Fields) -> bool:
        kind, text = update.text("sessionUpdate"), update["content"].text("text")
        remark = REMARK.match(text) if kind == "agent_message_chunk" else None
        if remark and remark[1] == "Error":
            self._pending_error = remark[2]
        elif remark and remark[1] == "Warning":
            self.warn(remark[2])
        elif remark and "Retrying" in text:
            self.end_message()  # The model will say it all again.
            self.notice("retry", remark[2])
        else:
            if self._pending_error and (text or kind == "tool_call"):
                self.warn(self._pending_error)
                self._pending_error = ""
            return super().read_update(update)
        return True

    def tool_name(self, update: Fields) -> str:
        return "task" if update["rawInput"].text("agent_type") else super().tool_name(update)

    def command_result(self, update: Fields) -> CommandResult:
        ends = [part for part in update["rawOutput"].each("contents") if "exitCode" in part.raw]
        output = EXIT_LINE.sub("", content_text(update))
        return CommandResult(output, ends[-1].integer("exitCode") if ends else None)

    def end_turn(self, result: Fields, answer: str) -> None:
        usage = result["usage"]
        self.report_usage(usage.count("inputTokens"), usage.count("outputTokens"), None)
        if self._pending_error:
            self.fail_request(" ".join(self._pending_error.split()))
        else:
            self.succeed(answer)


class Copilot(Agent):
    type = "copilot"
    program = "copilot"
    install = "npm install -g @github/copilot"
    version = "1.0.102"
    state = MappingProxyType({"dot-copilot": ".copilot", "dot-agents": ".agents"})
    settings = (
        *(
            "dot-copilot/settings.json",
            "dot-copilot/mcp-config.json",
            "dot-copilot/lsp-config.json",
        ),
        *("dot-copilot/copilot-instructions.md", "dot-copilot/instructions", "dot-copilot/agents"),
        *("dot-copilot/hooks", "dot-copilot/skills", "dot-agents/skills"),
    )
    resume_args = ("--continue",)
    resume_flag = "--resume"
    takes_slash = True
    url_variable = "COPILOT_PROVIDER_BASE_URL"
    quiet_hosts = tuple(
        f"telemetry.{plan}.githubcopilot.com" for plan in ("individual", "business", "enterprise")
    )

    def env(self, home: str) -> dict[str, str]:
        return {
            "COPILOT_HOME": f"{home}/.copilot",
            "COPILOT_AUTO_UPDATE": "false",
            # Without a cache that lasts, each run unpacks 235 MB of itself into memory.
            "COPILOT_PKG_CACHE_HOME": f"{home}/.copilot/cache",
        }

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "--acp", "--allow-all", "--no-ask-user", *job.model_flag]
        # Exactly this value also makes it trust the folder, and so load the project's settings.
        env = {"COPILOT_ALLOW_ALL": "true"}
        return Command([*argv, *job.agent_args], env)

    def conversation(self, job: Job) -> CopilotStream:
        return CopilotStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "login", "--device-code"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        return hosts_of_user_url(env.get(self.url_variable, "")) or hosts_of_provider("copilot")

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        if not (url := env.get(self.url_variable)):
            return [no_route(ROUTE_NEEDS_COPILOT_URL())]
        keys = values(("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"), env)
        return [ModelRoute(url, keys, env.get("COPILOT_MODEL", ""))]


AGENT = Copilot()
