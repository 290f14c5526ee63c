"""DeepSeek Harness, through `dsh --profile headless --json`."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from agent_box.text.messages.agent_errors import AGENT_STOPPED_EARLY, DSH_KEY_REFUSED, NO_API_KEY
from agent_box.text.messages.agent_setup import DSH_HAS_NO_LOGIN, DSH_HAS_NO_TERMINAL
from agent_box_protocol.errors import BoxError

from .base import Agent, Command, Job
from .fields import Fields
from .hosts import hosts_of_user_url
from .model_route import ModelRoute, read_dotenv, values
from .stream import SUBJECT_KEYS, CommandResult, Stream, total

BASE_URL = "https://api.deepseek.com/anthropic"
PATCH = "/tmp/agent-box-dsh.yml"
# dsh's own stream leaves its retries out, so that they look like a hang.
PLUGIN = "/tmp/agent-box-dsh.mjs"
PLUGIN_SOURCE = """\
export function apply(ctx) {
  ctx.on("session/event", (_, { type, data }) => {
    if (type === "llm/retry") process.stdout.write(JSON.stringify({ ...data, type }) + "\\n");
  });
}
"""
EXIT_CODE = re.compile(r"\[exit code: (\d{1,9})\]")


def command_result(message: Fields) -> CommandResult:
    """dsh adds a last line in brackets to a command that did anything but exit with 0."""
    text = message.text("result").rstrip()
    before, _, last = text.rpartition("\n")
    if found := EXIT_CODE.fullmatch(last):
        return CommandResult(before.removeprefix("(no output)"), int(found[1]))
    doubt = message.raw.get("truncated") or message.text("status") != "completed"
    doubt = doubt or last.startswith("[") or text.startswith("started background job")
    return CommandResult(text.removeprefix("(no output)"), None if doubt else 0)


class DshStream(Stream):
    name = "dsh"
    subagent_tools = frozenset({"subagent", "subagent_fork", "workflow"})

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # Its headless profile takes only text, and its model looks at an image through this tool.
        asked = (f"Look at {image.path} with read_image first." for image in job.images)
        self.send_prompt("\n".join([job.prompt, *asked]))
        self._in: int | None = 0
        self._out: int | None = 0
        self._answered = False  # the model has answered in this step

    def login_error(self, detail: str) -> str:
        return DSH_KEY_REFUSED(detail=detail, profile=self.quoted_profile)

    def read(self, message: Fields) -> bool:
        match message.text("type"):
            case "session":
                self.remember_session(message.text("sessionId"))
            case "status":
                self._status(message)
            case "text" | "thinking" as kind:
                self._answered = True
                self.report_text("text" if kind == "text" else "thought", message.text("text"))
            case "tool_call":
                self._answered = True
                tool, arguments = message.text("tool"), message["input"]
                self.report_call(message.text("callId"), tool, arguments.text(*SUBJECT_KEYS))
                if tool == "todo_write":
                    self.report_todo_entries(arguments.each("todos"))
            case "tool_result":
                call = message.text("callId")
                shell_result = command_result(message) if self.tool_of(call) == "bash" else None
                self.end_call(
                    call, failed=message.text("status") == "error", shell_result=shell_result
                )
            case "llm/retry":
                self.retrying(message["failure"].text("message"), message.count("retry"))
            case "error":
                self._error(message.text("message"))
                self.settled = True
            case "final":
                # `turn_end` is too early: a subagent's result starts another turn.
                if not self.error:
                    self.succeed(message.text("text"))
                self.settled = True
            case _:
                return False
        return True

    def _status(self, message: Fields) -> None:
        match message.text("phase"):
            case "turn_start":
                self.finished, self.error = False, None
            case "step_end" if self._answered or message["usage"]:
                self._answered = False
                usage = message["usage"]
                tokens_in = usage.count("inputTokens", "cacheReadTokens", "cacheWriteTokens")
                self._in = total([self._in, tokens_in])
                self._out = total([self._out, usage.count("outputTokens")])
                self.report_usage(self._in, self._out, None)
            case "turn_end" if (kind := message["reason"].text("kind")) != "completed":
                error = message["reason"]["error"]
                if error.text("code") == "MISSING_CREDENTIAL":
                    self.fail_login(NO_API_KEY())
                elif error.text("code") in ("AUTH", "INVALID_CREDENTIAL"):
                    self.fail_login(error.text("message"))
                else:
                    stopped = AGENT_STOPPED_EARLY(agent=self.name, reason=kind)
                    self.fail_request(error.text("message") or stopped, error.count("status"))

    def _error(self, text: str) -> None:
        if self.resumed and "does not exist" in text:
            self.fail_lost()
        else:
            self.fail(text)


class Dsh(Agent):
    type = "dsh"
    program = "dsh"
    install = "pipx install --pip-args=--pre deepseek-harness-runtime-bin"
    version = "0.2.1-rc.2"
    state = MappingProxyType({"dot-dsh": ".dsh"})
    settings = ("dot-dsh/AGENTS.md", "dot-dsh/skills", "dot-dsh/profiles/headless/cordis.patch.yml")
    resume_args = ()
    takes_images_inline = False
    route_files = ("dot-dsh/.env",)
    url_variable = "DEEPSEEK_BASE_URL"

    def env(self, home: str) -> dict[str, str]:
        # Without a cache that lasts, each run unpacks 83 MB of libraries into memory.
        return {"DSH_HOME": f"{home}/.dsh", "PKG_NATIVE_CACHE_PATH": f"{home}/.dsh/cache"}

    def headless(self, job: Job, home: str) -> Command:
        patch: list[dict[str, object]] = [
            {"id": "session-log-deepseek", "disabled": True},
            {"id": "plugin-package-inventory-deepseek", "disabled": True},
            {"insert": [{"id": "agent-box-retries", "name": PLUGIN}]},
        ]
        if job.model:
            provider, _, model = job.model.partition(":")
            if not model:
                provider, model = "deepseek-official", job.model
            config = {"provider": provider, "model": model}
            patch.append({"id": "agent-default-model", "config": config})
        # The launcher's options, a user's --patch among them, must come before the app's.
        argv = [self.program, "--profile", "headless", "--patch", PATCH, *job.agent_args, "--json"]
        if job.resume:
            argv += ["--session-id", job.session]
        env = {"DSH_PERMISSION_MODE": "danger-full-access"}
        return Command(argv, env, {PATCH: json.dumps(patch), PLUGIN: PLUGIN_SOURCE})

    def conversation(self, job: Job) -> DshStream:
        return DshStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        raise BoxError("invalid", DSH_HAS_NO_TERMINAL())

    def login(self, profile: str) -> Command:
        raise BoxError("invalid", DSH_HAS_NO_LOGIN(profile=shlex.quote(profile)))

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        return hosts_of_user_url(env.get("DEEPSEEK_BASE_URL", "")) or ["api.deepseek.com"]

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        keys = values(["DEEPSEEK_API_KEY"], env, read_dotenv(directory, "dot-dsh/.env"))
        return [ModelRoute(env.get(self.url_variable) or BASE_URL, keys)]

    def priced_model(self, model: str) -> str:
        return model.rpartition(":")[2]


AGENT = Dsh()
