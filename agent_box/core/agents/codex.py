"""Codex, through `codex exec --json`."""

import contextlib
import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from types import MappingProxyType
from zoneinfo import ZoneInfo

from agent_box.text.messages.agent_notices import LOGIN_RETRYING
from agent_box.text.messages.gateway import ROUTE_NEEDS_CODEX_URL, ROUTE_SIGNED_BY_CLOUD

from ..settings.toml_file import parse_toml
from .base import Agent, Command, Job, Outcome
from .clouds import bedrock_hosts
from .fields import Fields
from .hosts import hosts_of_config_url, hosts_of_user_url, read_config
from .model_route import ModelRoute, no_route, values
from .providers import PROVIDERS
from .stream import MAX_TITLE, SUBJECT_KEYS, CommandResult, Status, Stream, increase, todo

REFUSED = re.compile(r"status 401|(log|sign) in again|Not logged in|Missing environment variable")
SHELL = re.compile(r"\S*sh -l?c ")
MCP_FAILED = re.compile(r'\S+ +WARN codex_mcp\S* MCP server startup failed server_name="([^"]*)"')
RESET = re.compile(r"again at (?:(\w{3} \d\d?)\w\w(, \d{4}) )?(\d\d?:\d\d [AP]M)")
CHATGPT = PROVIDERS["openai-codex"].url
LOCAL_PORTS = {"ollama": "11434", "lmstudio": "1234"}  # of the providers that Codex has built in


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
    subagent_tools = frozenset({"spawn_agent"})
    routine_log_lines = re.compile(rb"^\S+ +WARN codex_mcp::rmcp_client: .*\n", re.MULTILINE)

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.send_prompt(job.prompt)
        self._answer = ""
        self._pending_error = ""

    def read(self, message: Fields) -> bool:
        match message.text("type"):
            case "thread.started":
                self.remember_session(message.text("thread_id"))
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
                self.warn(self._pending_error)
                self.succeed(self._answer)
            case "turn.failed":
                self._fail_with(message["error"].text("message"))
            case _:
                return False
        self.settled = self.finished
        return True

    def _item(self, item: Fields, status: Status) -> bool:
        call = item.text("id")
        match item.text("type"):
            case "agent_message" if status != "running":
                self._answer = item.text("text")
                self.report_text("text", self._answer)
            case "reasoning" if status != "running":
                self.report_text("thought", item.text("text"))
            case "agent_message" | "reasoning":
                pass
            case "command_execution":
                shell_result = CommandResult(
                    item.text("aggregated_output"), item.integer("exit_code")
                )
                self.report_call(
                    call, "shell", unwrapped(item.text("command")), status, shell_result
                )
            case "file_change":
                paths = ", ".join(change.text("path") for change in item.each("changes"))
                self.report_call(call, "edit", paths, status)
            case "mcp_tool_call" | "collab_tool_call":
                self.report_call(
                    call, item.text("tool"), item["arguments"].text(*SUBJECT_KEYS), status
                )
            case "web_search":
                self.report_call(call, "web_search", item.text("query"), status)
            case "todo_list":
                self.report_todos(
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
            self._pending_error = text  # fatal, unless the turn still ends well
        elif not REFUSED.search(text):
            self.notice("retry", text)
        elif text.startswith("Reconnecting... 1/"):
            self.notice("login", LOGIN_RETRYING())

    def _count(self, usage: Fields) -> None:
        """Codex counts over the whole conversation, so take away what was already reported."""
        tokens_in, tokens_out = usage.count("input_tokens"), usage.count("output_tokens")
        shares = (
            increase(self.previous_total("input"), tokens_in),
            increase(self.previous_total("output"), tokens_out),
        )
        share_in, share_out = (None if share is None else int(share) for share in shares)
        self.report_usage(share_in, share_out, None)
        self.update_resume_state(input=tokens_in, output=tokens_out)

    def read_log(self, line: str) -> None:
        if found := MCP_FAILED.match(line):
            self.mcp_failed(found[1])
        elif line.startswith("Error: "):  # a failure to start, which stdout does not show
            self._pending_error = line.removeprefix("Error: ")

    def _fail_with(self, error: str) -> None:
        if "no rollout found" in error:
            self.fail_lost()
        elif REFUSED.search(error):
            self.fail_login(error)
        else:
            self.resets_at = reset_time(error, self.job.timezone)
            self.fail_request(error)

    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        if not self.finished and self._pending_error:
            self._fail_with(self._pending_error)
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
    takes_images_inline = False
    route_files = ("dot-codex/config.toml", "dot-codex/auth.json")
    quiet_hosts = ("ab.chatgpt.com", "chatgpt.com")

    def env(self, home: str) -> dict[str, str]:
        return {"CODEX_HOME": f"{home}/.codex"}

    def headless(self, job: Job, home: str) -> Command:
        argv = [self.program, "exec", "--skip-git-repo-check"]
        argv += ["--dangerously-bypass-approvals-and-sandbox"]
        # Use -c in place of --disable, because a version without the feature refuses --disable.
        argv += ["-c", "features.unbounded_connection_retries=false"]
        argv += ["-c", "tools.update_plan.enabled=true"]
        resume = ["resume", job.session] if job.resume else []
        # An option that takes a list, as `-i FILE…` does, would swallow `resume` and the `-`.
        # So the user's arguments are followed by one of our own options.
        argv += [*job.model_flag, *job.agent_args, "--json", *resume, "-"]
        argv += [f"--image={image.path}" for image in job.images]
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
        config = read_config(directory, "dot-codex/config.toml", parse_toml)
        provider = config.text("model_provider") or "openai"
        own = config["model_providers"][provider]
        if provider == "amazon-bedrock":
            return bedrock_hosts({"AWS_REGION": own["aws"].text("region")}, env)
        if provider != "openai":
            renewal = ["auth.openai.com"] if own.raw.get("requires_openai_auth") else []
            return [*hosts_of_config_url(own.text("base_url")), *renewal]
        api = hosts_of_config_url(config.text("openai_base_url")) or ["api.openai.com"]
        return [*api, "chatgpt.com", "auth.openai.com"]

    def renewal_hosts(self, env: Mapping[str, str]) -> list[str]:
        moved = env.get("CODEX_REFRESH_TOKEN_URL_OVERRIDE")
        return hosts_of_user_url(moved) if moved else ["auth.openai.com"]

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        config = read_config(directory, "dot-codex/config.toml", parse_toml, strict=True)
        login = read_config(directory, "dot-codex/auth.json", json.loads)
        name, model = config.text("model_provider") or "openai", config.text("model")
        own_url = config.text("openai_base_url")
        keys = values(("CODEX_API_KEY", "OPENAI_API_KEY"), env, login.raw)
        by_key = ModelRoute(own_url or PROVIDERS["openai"].url, keys, model)
        if name == "openai" and keys and (env.get("CODEX_API_KEY") or not login["tokens"]):
            # Its list of models is with ChatGPT, for a key too.
            return [by_key] if own_url else [by_key, replace(by_key, url=CHATGPT)]
        if name == "openai":
            main = ModelRoute(own_url or CHATGPT, (), model, is_login=True)
        else:
            main = _route_of_provider(name, config, env, keys)
        others = [key for key in keys if key not in main.keys]
        return [main, replace(by_key, keys=others)] if others else [main]


def _route_of_provider(
    name: str, config: Fields, env: Mapping[str, str], openai_keys: list[str]
) -> ModelRoute:
    provider, model = config["model_providers"][name], config.text("model")
    if name in LOCAL_PORTS:
        usual = f"http://localhost:{env.get('CODEX_OSS_PORT') or LOCAL_PORTS[name]}/v1"
        return ModelRoute(env.get("CODEX_OSS_BASE_URL") or usual, (), model)
    if not provider.text("base_url"):
        is_cloud = name == "amazon-bedrock"
        return no_route(ROUTE_SIGNED_BY_CLOUD() if is_cloud else ROUTE_NEEDS_CODEX_URL())
    keys = [env.get(provider.text("env_key"), ""), provider.text("experimental_bearer_token")]
    for header in ("Authorization", "api-key", "x-api-key"):
        variable = provider["env_http_headers"].text(header)
        given = provider["http_headers"].text(header), env.get(variable, "")
        keys += [value.removeprefix("Bearer ") for value in given]
    if uses_openai_auth := bool(provider.raw.get("requires_openai_auth")):
        keys += openai_keys
    is_login = uses_openai_auth and not any(keys)
    return ModelRoute(provider.text("base_url"), keys, model, is_login=is_login)


AGENT = Codex()
