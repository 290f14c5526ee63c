"""Codex, through `codex exec --json`."""

import contextlib
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from .base import Agent, Command, Job, Outcome
from .fields import Fields
from .hosts import claimed, read_config
from .stream import MAX_TITLE, SUBJECT_KEYS, Status, Stream, since, todo

REFUSED = re.compile(r"status 401|(log|sign) in again|Not logged in|Missing environment variable")
SHELL = re.compile(r"\S*sh -l?c ")


def unwrapped(command: str) -> str:
    """A command without the `/bin/bash -lc` that Codex puts around it."""
    if wrapper := SHELL.match(command):
        quoted = command[wrapper.end() :]
        with contextlib.suppress(ValueError):
            # shlex is slow on long input, which would be cut anyway.
            return " ".join(shlex.split(quoted)) if len(quoted) < 2 * MAX_TITLE else quoted
    return command


class CodexStream(Stream):
    name = "Codex"
    delegating = frozenset({"spawn_agent"})

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.tell(job.prompt)
        self._answer = ""
        self._trouble = ""

    def read(self, message: Fields) -> bool:
        match message.text("type"):
            case "thread.started":
                self.remember(message.text("thread_id"))
            case "turn.started":
                self.finished = False
            case "item.started" | "item.updated":
                return self._item(message["item"], "running")
            case "item.completed":
                failed = message["item"].text("status") in ("failed", "declined")
                return self._item(message["item"], "failed" if failed else "done")
            case "error":
                self._error(message.text("message"))
            case "turn.completed":
                self._count(message["usage"])
                self.succeed(self._answer)
            case "turn.failed":
                self._give_up(message["error"].text("message"))
            case _:
                return False
        self.settled = self.finished
        return True

    def _item(self, item: Fields, status: Status) -> bool:
        call = item.text("id")
        match item.text("type"):
            case "agent_message" if status != "running":
                self._answer = item.text("text")
                self.say("text", self._answer)
            case "reasoning" if status != "running":
                self.say("thought", item.text("text"))
            case "agent_message" | "reasoning":
                pass
            case "command_execution":
                self.act(call, "shell", unwrapped(item.text("command")), status)
            case "file_change":
                paths = ", ".join(change.text("path") for change in item.each("changes"))
                self.act(call, "edit", paths, status)
            case "mcp_tool_call" | "collab_tool_call":
                self.act(call, item.text("tool"), item["arguments"].text(*SUBJECT_KEYS), status)
            case "web_search":
                self.act(call, "web_search", item.text("query"), status)
            case "todo_list":
                self.plan(
                    todo(entry.text("text"), "completed" if entry.raw.get("completed") else "")
                    for entry in item.each("items")
                )
            case "error":
                self.notice("warning", item.text("message"))
            case _:
                return False
        return True

    def _error(self, text: str) -> None:
        if not text.startswith("Reconnecting"):
            self._trouble = text  # fatal, unless the turn still ends well
            self.notice("warning", text)
        else:
            self.notice("login" if REFUSED.search(text) else "retry", text)

    def _count(self, usage: Fields) -> None:
        """Codex counts over the whole conversation, so take away what was already reported."""
        tokens_in, tokens_out = usage.count("input_tokens"), usage.count("output_tokens")
        self.spent(
            since(self.resumed.count("input") or 0, tokens_in),
            since(self.resumed.count("output") or 0, tokens_out),
            None,
        )
        self.note(input=tokens_in, output=tokens_out)

    def read_log(self, line: str) -> None:
        if line.startswith("Error: "):  # a failure to start, which stdout does not show
            self._trouble = line.removeprefix("Error: ")

    def _give_up(self, error: str) -> None:
        if "no rollout found" in error:
            self.fail_lost()
        elif REFUSED.search(error):
            self.fail_login(error)
        else:
            self.fail(error)

    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        if not self.finished and self._trouble:
            self._give_up(self._trouble)
        return super().outcome(exit_code, stderr)


class Codex(Agent):
    type = "codex"
    program = "codex"
    install = "npm install -g @openai/codex"
    state = MappingProxyType({"dot-codex": ".codex"})
    settings = (
        *("dot-codex/config.toml", "dot-codex/AGENTS.md"),
        *("dot-codex/prompts", "dot-codex/rules", "dot-codex/skills"),
    )
    resume_args = ("resume", "--last", "--include-non-interactive")

    def env(self, home: str) -> dict[str, str]:
        return {"CODEX_HOME": f"{home}/.codex"}

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "exec", "--json", "--skip-git-repo-check"]
        argv += ["--dangerously-bypass-approvals-and-sandbox"]
        # As settings, not as --disable, which versions without the feature refuse.
        argv += ["-c", "features.unbounded_connection_retries=false"]
        argv += ["-c", "tools.update_plan.enabled=true"]
        if job.model:
            argv += [f"--model={job.model}"]
        resume = ["resume", job.resume["session"]] if job.resume else []
        return Command([*argv, *job.agent_args, *resume, "-"])

    def conversation(self, job: Job) -> CodexStream:
        return CodexStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        # The daemon would copy 400 MB of Codex into the profile, and update itself there.
        argv = [self.program, "-c", "features.daemon_auto_start=false"]
        return Command([*argv, "-c", "check_for_update_on_startup=false", *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "login", "--device-auth"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        config = read_config(directory, "dot-codex/config.toml", tomllib.loads)
        provider = config.text("model_provider") or "openai"
        if provider != "openai":
            return claimed(config["model_providers"][provider].text("base_url"))
        api = claimed(config.text("openai_base_url")) or ["api.openai.com"]
        return [*api, "chatgpt.com", "auth.openai.com"]


AGENT = Codex()
