"""Gemini CLI, through `gemini --acp`. Its own JSON stream loses its end after a long output."""

import json
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.agent_notices import UNNAMED_MCP_SERVER_FAILED
from agent_box.text.messages.gateway import ROUTE_SIGNED_BY_CLOUD

from .acp import AcpStream
from .acp_updates import SHELL
from .base import Agent, Command, Job
from .clouds import vertex_hosts
from .fields import Fields
from .hosts import hosts_of_user_url, parse_jsonc, read_config
from .model_route import ModelRoute, first, is_on, no_route, read_dotenv, values

API_HOST, LOGIN_HOST = "generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com"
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
    quiet_hosts = ("play.googleapis.com",)

    def env(self, home: str) -> dict[str, str]:
        # There is no browser in the sandbox, so a login shows its link and asks for the code.
        return {"NO_BROWSER": "true"}

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "--acp", "--approval-mode=yolo", *job.model_flag, *job.agent_args]
        if job.attachments_folder:  # Its file tools refuse every path outside the project.
            argv.append(f"--include-directories={job.attachments_folder}")
        env = {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            # Otherwise it starts itself a second time, at a cost of 150 MB and several seconds.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        return Command(argv, env)

    def conversation(self, job: Job) -> GeminiStream:
        return GeminiStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return self.interactive([])  # It asks how to log in when it starts.

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        places = env, read_dotenv(directory, "dot-gemini/.env")
        if _auth_type(directory, *places) == "vertex-ai":
            own = hosts_of_user_url(env.get("GOOGLE_VERTEX_BASE_URL", ""))
            return [*own, *vertex_hosts(*places)]
        usual = [API_HOST, LOGIN_HOST, "oauth2.googleapis.com"]
        return hosts_of_user_url(env.get(self.url_variable, "")) or usual

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        places = env, read_dotenv(directory, "dot-gemini/.env")
        keys, model = values(["GEMINI_API_KEY"], *places), env.get("GEMINI_MODEL", "")
        url = first([self.url_variable], *places)
        by_key = ModelRoute(url or f"https://{API_HOST}", keys, model)
        kind = _auth_type(directory, *places)
        if kind == "vertex-ai":
            main = no_route(ROUTE_SIGNED_BY_CLOUD())
        elif kind in ("oauth-personal", "compute-default-credentials") or not (keys or url):
            main = ModelRoute(f"https://{LOGIN_HOST}", (), model, is_login=True)
        else:
            return [by_key]
        return [main, by_key] if keys else [main]

    def priced_model(self, model: str) -> str:
        return model if model.startswith("gemini-") else ""  # The others are aliases.


def _auth_type(directory: str, *places: Mapping[str, str]) -> str:
    """What the settings have chosen wins over every variable."""
    settings = read_config(directory, "dot-gemini/settings.json", parse_jsonc)
    if chosen := settings["security"]["auth"].text("selectedType"):
        return chosen
    if is_on(first(["GOOGLE_GENAI_USE_GCA"], *places)):
        return "oauth-personal"
    return "vertex-ai" if is_on(first(["GOOGLE_GENAI_USE_VERTEXAI"], *places)) else ""


AGENT = Gemini()
