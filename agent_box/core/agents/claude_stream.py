"""Reading Claude Code's `stream-json`.

One run can hold several turns, each with its own `init` and `result`: background commands and
subagents start a new turn when they end.
"""

import re

from agent_box.text.messages.agent_notices import (
    AGENT_REFUSED_TOOL,
    LOGIN_RETRYING_WITH_CAUSE,
    NO_ANSWER_FROM_MODEL,
)
from agent_box_protocol.objects import Todo

from .base import Job
from .fields import Fields
from .stream import MAX_TITLE, SUBJECT_KEYS, CommandResult, Stream, clip, increase, todo, total

# The first refusals may only mean that a token is being refreshed. Left alone, Claude Code goes
# on for three minutes, and its one setting for that would also cut short the retries of a 429.
MAX_LOGIN_RETRIES = 3
MAX_TODOS = 200
INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
MODEL_INPUT = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
EXIT_CODE = re.compile(r"Exit code (-?\d{1,9})\n?")


def command_result(block: Fields, details: Fields) -> CommandResult:
    text = block.text("content") or "\n".join(part.text("text") for part in block.each("content"))
    if block.raw.get("is_error") is True:
        found = EXIT_CODE.match(text)
        return (
            CommandResult(text[found.end() :], int(found[1]))
            if found
            else CommandResult(text, None)
        )
    if "stdout" not in details.raw:
        return CommandResult(text, None)
    # Claude Code counts some other codes as success too, such as grep's 1, and does not say which.
    doubt = any(
        map(details.raw.get, ("returnCodeInterpretation", "backgroundTaskId", "interrupted"))
    )
    return CommandResult(
        f"{details.text('stdout')}\n{details.text('stderr')}", None if doubt else 0
    )


class ClaudeStream(Stream):
    name = "Claude Code"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # A leading space keeps `/context` from running as a command.
        looks_like_command = job.prompt.startswith("/") and not job.slash
        prompt = f" {job.prompt}" if looks_like_command else job.prompt
        # Claude Code reads a file that is mentioned so, and scales an image down if it must.
        self.send_prompt("\n".join([prompt, *(f'@"{image.path}"' for image in job.images)]))
        self._counter = UsageCounter(self.previous_total("cost"))
        self._background: set[str] = set()
        self._refusals = 0
        self._refused = False
        self._todo_changes: dict[str, Fields] = {}  # Each waits here until its call has succeeded.
        earlier = self.resumed["todos"]
        self._todos: dict[str, Todo] = {
            key: todo(earlier[key].text("text"), earlier[key].text("status")) for key in earlier.raw
        }

    def read(self, message: Fields) -> bool:
        match message.text("type"):
            case "system":
                self._system(message)
            case "assistant":
                self._assistant(message)
            case "user":
                self._tool_results(message)
            case "stream_event":
                if self._counter.stream(message["event"]):
                    self.report_usage(*self._counter.figures())
            case "result":
                self._counter.result(message)
                self.report_usage(*self._counter.figures())
                self._result(message)
            case "rate_limit_event":
                limit = message["rate_limit_info"]
                reached = limit.text("status") == "rejected"
                self.resets_at = limit.number("resetsAt") if reached else None
            case "tool_progress":
                pass
            case _:
                return False
        self.settled = self.finished and not self._background
        return True

    def _system(self, message: Fields) -> None:
        match message.text("subtype"):
            case "init":
                self.finished = False
                self.remember_session(message.text("session_id"))
                for server in message.each("mcp_servers"):
                    if server.text("status") in ("failed", "needs-auth"):
                        self.mcp_failed(server.text("name"))
            case "api_retry":
                self._retry(message)
            case "background_tasks_changed":
                self._background = {task.text("task_id") for task in message.each("tasks")}
            case "task_started":
                self._background.add(message.text("task_id"))
            case "task_notification":
                self._background.discard(message.text("task_id"))
            case "permission_denied":
                tool = clip(message.text("tool_name"), MAX_TITLE)
                self.notice("warning", AGENT_REFUSED_TOOL(agent=self.name, tool=tool))

    def _retry(self, message: Fields) -> None:
        status = message.count("error_status")
        cause = f"HTTP {status}" if status else NO_ANSWER_FROM_MODEL()
        if message.text("error") != "authentication_failed":
            self.retrying(cause, message.count("attempt"))
            return
        self._refusals += 1
        if self._refusals < MAX_LOGIN_RETRIES:
            self.notice("login", LOGIN_RETRYING_WITH_CAUSE(cause=cause))
        elif not self.finished:
            self.fail_login(cause)

    def _assistant(self, message: Fields) -> None:
        if error := message.text("error"):
            self._refused = error == "authentication_failed"
            return  # the result repeats its text
        if message.text("parent_tool_use_id"):
            self._counter.subagent_started()
            self.report_usage(*self._counter.figures())
        else:
            self.finished, self.error, self._refusals = False, None, 0
        for block in message["message"].each("content"):
            match block.text("type"):
                case "text":
                    self.report_text("text", block.text("text"))
                case "thinking":
                    self.report_text("thought", block.text("thinking"))
                case "tool_use":
                    call, tool, given = block.text("id"), block.text("name"), block["input"]
                    self.report_call(call, tool, given.text(*SUBJECT_KEYS))
                    if tool == "TodoWrite":
                        self.report_todo_entries(given.each("todos"))
                    elif tool in ("TaskCreate", "TaskUpdate"):
                        self._todo_changes[call] = given

    def _tool_results(self, message: Fields) -> None:
        for block in message["message"].each("content"):
            call, failed = block.text("tool_use_id"), block.raw.get("is_error") is True
            is_command = self.tool_of(call) == "Bash"
            shell_result = command_result(block, message["tool_use_result"]) if is_command else None
            self.end_call(call, failed=failed, shell_result=shell_result)
            if (change := self._todo_changes.pop(call, None)) and not failed:
                created = message["tool_use_result"]["task"].text("id")
                self._change_todo(change.text("taskId") or created, change)

    def _change_todo(self, key: str, change: Fields) -> None:
        old = Fields(self._todos.get(key))
        text = change.text("subject") or old.text("text")
        if change.text("status") == "deleted":
            self._todos.pop(key, None)
        elif key and text and (old or len(self._todos) < MAX_TODOS):
            self._todos[key] = todo(text, change.text("status") or old.text("status"))
        self.report_todos(self._todos.values())
        # In a follow-up, the agent gives only their ids.
        self.update_resume_state(todos=dict(self._todos))

    def _result(self, message: Fields) -> None:
        text = message.text("result") or "\n".join(message.texts("errors"))
        if not (message.raw.get("is_error") or message.text("subtype").startswith("error")):
            self.remember_session(message.text("session_id"))
            self.succeed(text)
        elif text.startswith("No conversation found"):
            self.fail_lost()
        elif self._refused:
            self.fail_login(text)
        else:
            self.fail_request(text, message.count("api_error_status"))
        self.update_resume_state(cost=message.number("total_cost_usd") or None)


class UsageCounter:
    """A worker's usage: what results have confirmed, plus the answers streamed since."""

    def __init__(self, earlier_cost: float | None) -> None:
        self._earlier_cost = earlier_cost
        self._confirmed: tuple[int | None, int | None, float | None] = (0, 0, 0.0)
        self._streamed: tuple[int | None, int | None] | None = None
        self._asked: int | None = None

    def figures(self) -> tuple[int | None, int | None, float | None]:
        if self._streamed is None:
            return self._confirmed
        (old_in, old_out, _), (new_in, new_out) = self._confirmed, self._streamed
        return total([old_in, new_in]), total([old_out, new_out]), None

    def subagent_started(self) -> None:
        """A subagent is at work. Its tokens appear only in the next result."""
        self._streamed = (None, None)

    def stream(self, event: Fields) -> bool:
        """True if an answer has ended, and with it the figures have moved."""
        if event.text("type") == "message_start":
            self._asked = event["message"]["usage"].count(*INPUT)
        if event.text("type") != "message_delta":
            return False
        usage, (old_in, old_out) = event["usage"], self._streamed or (0, 0)
        asked = max(self._asked or 0, usage.count(*INPUT) or 0) or None
        self._streamed = total([old_in, asked]), total([old_out, usage.count("output_tokens")])
        return True

    def result(self, result: Fields) -> None:
        old_in, old_out, old_cost = self._confirmed
        self._streamed = None
        if "model_usage_since_last_result" in result.raw:
            models = result["model_usage_since_last_result"].values()
            self._confirmed = (
                total([old_in, *(model.count(*MODEL_INPUT) for model in models)]),
                total([old_out, *(model.count("outputTokens") for model in models)]),
                total([old_cost, *(model.number("costUSD") for model in models)]),
            )
        else:  # older versions give this turn's tokens, and the whole conversation's cost
            self._confirmed = (
                total([old_in, result["usage"].count(*INPUT)]),
                total([old_out, result["usage"].count("output_tokens")]),
                increase(self._earlier_cost, result.number("total_cost_usd")),
            )
