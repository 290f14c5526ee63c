"""Codex, through `codex exec --json`."""

import contextlib
import json
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from datetime import datetime
from types import MappingProxyType
from zoneinfo import ZoneInfo

from .base import Agent, Command, Job, Outcome
from .fields import Fields
from .hosts import claimed, read_config
from .model_route import Redirect, Route, no_route, values
from .stream import MAX_TITLE, SUBJECT_KEYS, Ran, Status, Stream, since, todo

REFUSED = re.compile(r"status 401|(log|sign) in again|Not logged in|Missing environment variable")
SHELL = re.compile(r"\S*sh -l?c ")
MCP_FAILED = re.compile(r'\S+ +WARN codex_mcp\S* MCP server startup failed server_name="([^"]*)"')
RESET = re.compile(r"again at (?:(\w{3} \d\d?)\w\w(, \d{4}) )?(\d\d?:\d\d [AP]M)")


def reset_time(error: str, timezone: str | None) -> float | None:
    """Codex names the minute by its own clock, and the day only if that is not today."""
    if not (found := RESET.search(error)):
        return None
    try:
        zone = ZoneInfo(timezone.removeprefix(":")) if timezone else None
        day = found[1] + found[2] if found[1] else f"{datetime.now(zone):%b %d, %Y}"
        minute = datetime.strptime(f"{day} {found[3]}", "%b %d, %Y %I:%M %p").replace(tzinfo=zone)
        return minute.timestamp() + 60
    except (ValueError, KeyError, OSError):
        return None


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
    routine = re.compile(rb"^\S+ +WARN codex_mcp::rmcp_client: .*\n", re.MULTILINE)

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
                self.warn(self._trouble)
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
                ran = Ran(item.text("aggregated_output"), item.integer("exit_code"))
                self.act(call, "shell", unwrapped(item.text("command")), status, ran)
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
        elif not REFUSED.search(text):
            self.notice("retry", text)
        elif text.startswith("Reconnecting... 1/"):
            self.notice("login", "The login was refused. Trying again.")

    def _count(self, usage: Fields) -> None:
        """Codex counts over the whole conversation, so take away what was already reported."""
        tokens_in, tokens_out = usage.count("input_tokens"), usage.count("output_tokens")
        shares = since(self.earlier("input"), tokens_in), since(self.earlier("output"), tokens_out)
        share_in, share_out = (None if share is None else int(share) for share in shares)
        self.spent(share_in, share_out, None)
        self.note(input=tokens_in, output=tokens_out)

    def read_log(self, line: str) -> None:
        if found := MCP_FAILED.match(line):
            self.mcp_failed(found[1])
        elif line.startswith("Error: "):  # a failure to start, which stdout does not show
            self._trouble = line.removeprefix("Error: ")

    def _give_up(self, error: str) -> None:
        if "no rollout found" in error:
            self.fail_lost()
        elif REFUSED.search(error):
            self.fail_login(error)
        else:
            self.resets_at = reset_time(error, self.job.timezone)
            self.fail_request(error)

    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        if not self.finished and self._trouble:
            self._give_up(self._trouble)
        return super().outcome(exit_code, stderr)


class Codex(Agent):
    type = "codex"
    program = "codex"
    install = "npm install -g @openai/codex"
    version = "0.177.3"
    state = MappingProxyType({"dot-codex": ".codex", "dot-agents": ".agents"})
    settings = (
        *("dot-codex/config.toml", "dot-codex/AGENTS.md"),
        *("dot-codex/prompts", "dot-codex/rules", "dot-codex/skills", "dot-agents/skills"),
    )
    resume_args = ("resume", "--last", "--include-non-interactive")
    resume_flag = "resume"
    route_files = ("dot-codex/config.toml", "dot-codex/auth.json")

    def env(self, home: str) -> dict[str, str]:
        return {"CODEX_HOME": f"{home}/.codex"}

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "exec", "--skip-git-repo-check"]
        argv += ["--dangerously-bypass-approvals-and-sandbox"]
        # As settings, not as --disable, which versions without the feature refuse.
        argv += ["-c", "features.unbounded_connection_retries=false"]
        argv += ["-c", "tools.update_plan.enabled=true"]
        resume = ["resume", job.session] if job.resume else []
        # An option that takes a list, as `-i FILE…` does, would swallow `resume` and the `-`.
        # So the user's arguments are followed by one of our own options.
        argv += [*job.model_flag, *job.agent_args, "--json", *resume, "-"]
        # Only the log tells of an MCP server that did not start.
        return Command(argv, {"RUST_LOG": "error,codex_mcp::rmcp_client=warn"})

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

    def route(self, directory: str, env: Mapping[str, str]) -> Route:
        config = read_config(directory, "dot-codex/config.toml", tomllib.loads, strict=True)
        login = read_config(directory, "dot-codex/auth.json", json.loads)
        name, keys = config.text("model_provider") or "openai", [login.text("OPENAI_API_KEY")]
        if name == "openai":
            keys += values(("CODEX_API_KEY", "OPENAI_API_KEY"), env)
            by_login = login["tokens"] and not env.get("CODEX_API_KEY")
            usual = (
                "https://chatgpt.com/backend-api/codex" if by_login else "https://api.openai.com/v1"
            )
            url = config.text("openai_base_url") or usual
            return Route(url, () if by_login else keys, config.text("model"), name)
        provider = config["model_providers"][name]
        if not (provider.text("base_url") and re.fullmatch(r"[\w-]+", name)):
            raise no_route("Codex", "its provider has no base_url in config.toml. Give it one")
        keys += [env.get(provider.text("env_key"), ""), provider.text("experimental_bearer_token")]
        for header in ("Authorization", "api-key", "x-api-key"):
            keys.append(provider["http_headers"].text(header).removeprefix("Bearer "))
            keys.append(
                env.get(provider["env_http_headers"].text(header), "").removeprefix("Bearer ")
            )
        return Route(provider.text("base_url"), keys, config.text("model"), name)

    def redirect(self, directory: str, old: Route, new: Route) -> Redirect:
        is_own = old.provider == "openai"
        setting = "openai_base_url" if is_own else f"model_providers.{old.provider}.base_url"
        # The gateway reads the model's name in a request, and cannot in a compressed one.
        args = [
            "-c",
            f"{setting}={json.dumps(new.url)}",
            "-c",
            "features.enable_request_compression=false",
        ]
        return Redirect(args=args, keeps_url_in=self.route_files)


AGENT = Codex()
