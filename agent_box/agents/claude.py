"""Claude Code, through `claude -p --output-format stream-json`."""

from collections.abc import Mapping, Sequence

from agent_box_protocol.objects import Todo

from .base import Agent, Command, Job
from .fields import Fields
from .stream import SUBJECT_KEYS, Stream, since, total

# The first refusals may only mean that a token is being refreshed. Left alone, Claude Code goes
# on for three minutes, and its one setting for that would also cut short the retries of a 429.
MAX_LOGIN_RETRIES = 3
INPUT_KEYS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeStream(Stream):
    name = "Claude Code"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # A leading space keeps `/context` from running as a command.
        self.tell(" " * job.prompt.startswith("/") + job.prompt)
        self._background: set[str] = set()
        self._todos: dict[str, Todo] = {}
        self._refusals = 0
        self._in: int | None = 0
        self._out: int | None = 0

    def read(self, message: Fields) -> bool:
        match message.text("type"):
            case "system":
                self._system(message)
            case "assistant":
                self._assistant(message)
            case "user":
                self._tool_results(message)
            case "result":
                self._result(message)
            case "tool_progress" | "rate_limit_event" | "stream_event":
                pass
            case _:
                return False
        self.settled = self.finished and not self._background
        return True

    def _system(self, message: Fields) -> None:
        match message.text("subtype"):
            case "init":
                self.finished = False
                self.remember(message.text("session_id"))
            case "api_retry":
                self._retry(message)
            case "task_started":
                self._background.add(message.text("task_id"))
            case "task_notification":
                self._background.discard(message.text("task_id"))

    def _retry(self, message: Fields) -> None:
        status = message.count("error_status")
        cause = f"HTTP {status}" if status else "no answer"
        if message.text("error") != "authentication_failed":
            attempt = message.count("attempt") or 1
            self.notice("retry", f"The model request failed ({cause}). Retry {attempt}.")
            return
        self._refusals += 1
        if self._refusals < MAX_LOGIN_RETRIES:
            self.notice("login", f"The login was refused ({cause}). Trying again.")
        elif not self.finished:
            self.fail_login(cause)

    def _assistant(self, message: Fields) -> None:
        if message.text("error"):
            return  # the result repeats it
        self.finished, self.error, self._refusals = False, None, 0
        for block in message["message"].each("content"):
            match block.text("type"):
                case "text":
                    self.say("text", block.text("text"))
                case "thinking":
                    self.say("thought", block.text("thinking"))
                case "tool_use":
                    tool, given = block.text("name"), block["input"]
                    self.act(block.text("id"), tool, given.text(*SUBJECT_KEYS))
                    if tool == "TodoWrite":
                        self.plan_from(given.each("todos"))

    def _tool_results(self, message: Fields) -> None:
        for block in message["message"].each("content"):
            self.end_call(block.text("tool_use_id"), failed=block.raw.get("is_error") is True)

    def _result(self, message: Fields) -> None:
        self._in = total([self._in, message["usage"].count(*INPUT_KEYS)])
        self._out = total([self._out, message["usage"].count("output_tokens")])
        cost = message.number("total_cost_usd")
        self.spent(self._in, self._out, since(self.resumed.number("cost") or 0.0, cost))
        text = message.text("result") or str(message.raw.get("errors") or "")
        if not (message.raw.get("is_error") or message.text("subtype").startswith("error")):
            self.remember(message.text("session_id"))
            self.note(cost=cost)
            self.succeed(text)
        elif "No conversation found" in text:
            self.fail_lost()
        elif message.count("api_error_status") == 401 or "/login" in text:
            self.fail_login(text)
        else:
            self.fail(text or message.text("subtype"))


class Claude(Agent):
    type = "cc"
    program = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    state = {"dot-claude": ".claude", "dot-agents": ".agents"}
    settings = (
        *("dot-claude/settings.json", "dot-claude/CLAUDE.md", "dot-claude/keybindings.json"),
        *("dot-claude/agents", "dot-claude/commands", "dot-claude/hooks", "dot-claude/rules"),
        *("dot-claude/output-styles", "dot-claude/skills", "dot-agents/skills"),
    )
    resume_args = ("--continue",)

    def env(self, home: str) -> dict[str, str]:
        return {
            "CLAUDE_CONFIG_DIR": f"{home}/.claude",
            "DISABLE_AUTOUPDATER": "1",
            # Claude Code lets root skip its permission prompts only inside a sandbox.
            "IS_SANDBOX": "1",
        }

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "-p", "--output-format", "stream-json", "--verbose"]
        argv += ["--dangerously-skip-permissions"]
        if job.model:
            argv += ["--model", job.model]
        if job.resume:
            argv += ["--resume", job.resume["session"]]
        return Command([*argv, *job.agent_args], {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"})

    def conversation(self, job: Job) -> ClaudeStream:
        return ClaudeStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "auth", "login"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        return ["api.anthropic.com"]


AGENT = Claude()
