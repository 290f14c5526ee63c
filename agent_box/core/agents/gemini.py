"""Gemini CLI, through `gemini --acp`. Its own JSON stream loses its end after a long output."""

import json
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.agent_notices import UNNAMED_MCP_SERVER_FAILED
from agent_box.text.messages.gateway import ROUTE_NEEDS_GEMINI_KEY

from .acp import AcpStream
from .acp_updates import SHELL
from .base import Agent, Command, Job
from .fields import Fields
from .hosts import PROVIDERS, hosts_of_user_url
from .model_route import ModelRoute, no_route, read_dotenv, values

DEFAULTS = "/tmp/agent-box-gemini.json"
RETRY = re.compile(r"Attempt (\d{1,9}) failed(?: with|:)? (.*?)\.? Retrying")


class GeminiStream(AcpStream):
    name = "Gemini CLI"
    model_by_flag = True
    subagent_tools = frozenset({"invoke_agent"})
    routine_log_lines = re.compile(
        rb"^(YOLO mode is enabled|Ripgrep is not available|\[STARTUP\]"
        rb"|MCP issues|Attempt \d| +at ).*\n",
        re.MULTILINE,
    )

    def tool_name(self, update: Fields) -> str:
        name, named, _ = update.text("toolCallId").partition("__")
        tool = super().tool_name(update)
        return name if named and tool != SHELL else tool

    def read_update(self, update: Fields) -> bool:
        if update.text("sessionUpdate") == "agent_thought_chunk":
            # A thought comes as `**subject**` and a line of text, even if it has no subject.
            text = update["content"].text("text").removeprefix("****\n")
            update = Fields({**update.raw, "content": {"text": f"{text}\n"}})
        return super().read_update(update)

    def read_log(self, line: str) -> None:
        if found := RETRY.match(line):
            self.retrying(found[2], int(found[1]))
        elif line.startswith("MCP issues detected"):
            self.warn(UNNAMED_MCP_SERVER_FAILED(agent=self.name))

    def end_turn(self, result: Fields, answer: str) -> None:
        usage = result["usage"]
        self.report_usage(
            usage.count("inputTokens"), usage.count("outputTokens", "thoughtTokens"), None
        )
        self.succeed(answer)

    def refused(self, method: str, error: str, status: int | None = None) -> None:
        try:  # The error may be the whole body of the provider's answer.
            error = Fields(json.loads(error))["error"].text("message") or error
        except (ValueError, RecursionError):
            status = None if status == 500 else status  # Gemini CLI says 500 for no status.
        super().refused(method, error, status)


class Gemini(Agent):
    type = "gemini"
    program = "gemini"
    install = "npm install -g @google/gemini-cli"
    version = "0.72.0"
    state = MappingProxyType({"dot-gemini": ".gemini", "dot-agents": ".agents"})
    settings = (
        *("dot-gemini/settings.json", "dot-gemini/GEMINI.md", "dot-gemini/agents"),
        *("dot-gemini/commands", "dot-gemini/policies", "dot-gemini/skills", "dot-agents/skills"),
    )
    resume_args = ("--resume", "latest")
    resume_flag = "--resume"
    takes_slash = True
    route_files = ("dot-gemini/.env",)
    url_variable = "GOOGLE_GEMINI_BASE_URL"

    def env(self, home: str) -> dict[str, str]:
        # There is no browser in the sandbox, so a login shows its link and asks for the code.
        return {"NO_BROWSER": "true"}

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "--acp", "--approval-mode=yolo", *job.model_flag, *job.agent_args]
        env = {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            # Otherwise it starts itself a second time, at a cost of 150 MB and several seconds.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        return Command(argv, env)

    def conversation(self, job: Job) -> GeminiStream:
        return GeminiStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        files = {DEFAULTS: json.dumps({"general": {"enableAutoUpdate": False}})}
        return Command([self.program, *args], {"GEMINI_CLI_SYSTEM_DEFAULTS_PATH": DEFAULTS}, files)

    def login(self, profile: str) -> Command:
        return self.interactive([])  # It asks how to log in when it starts.

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        account = ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"]
        return hosts_of_user_url(env.get("GOOGLE_GEMINI_BASE_URL", "")) or [
            *PROVIDERS["gemini"],
            *account,
        ]

    def route(self, directory: str, env: Mapping[str, str]) -> ModelRoute:
        places = env, read_dotenv(directory, "dot-gemini/.env")
        if not (keys := values(["GEMINI_API_KEY"], *places)):
            raise no_route("Gemini CLI", ROUTE_NEEDS_GEMINI_KEY())
        url = [*values([self.url_variable], *places), f"https://{PROVIDERS['gemini'][0]}"][0]
        return ModelRoute(url, keys, env.get("GEMINI_MODEL", ""))

    def priced_model(self, model: str) -> str:
        return model if model.startswith("gemini-") else ""  # The others are aliases.


AGENT = Gemini()
