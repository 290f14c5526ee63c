"""Workers in a few words, for tables and status lines."""

from __future__ import annotations

from agent_box.text import cli as words
from agent_box.text.display.results import (
    check_label,
    check_verdict,
    cost_label,
    is_held,
    running_stage,
    tells_of_blocked,
    verdict,
    verdict_label,
)
from agent_box.text.display.task_view import agent_name, duration, worker_shows
from agent_box.text.results import HELD
from agent_box.text.tasks import UNKNOWN
from agent_box_protocol.messages import message_at

from .messages import worded_at
from .output import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import Action, FileChange, Todo, Usage, Worker

STATE_STYLES = {
    "running": "cyan",
    "quiet": "yellow",
    "done": "green",
    "failed": "red",
    "cancelled": "yellow",
    "timed_out": "red",
    "interrupted": "red",
}
VERDICT_STYLES: dict[str | None, str] = {
    "passed": "green",
    "failed": "red",
    "altered": "yellow",
    "stale": "yellow",
    "unchecked": "dim",
}
TODO_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}


def who(worker: Worker) -> str:
    """`Claude Code (work)`, or `command`."""
    name = agent_name(worker["agent_type"])
    plain = worker["agent_type"] == "command" and worker["profile"] == "default"
    return name if plain else f"{name} ({worker['profile']})"


def time_used(worker: Worker, age_ms: int = 0) -> str:
    """The time that the worker has used and, while it runs, its time limit."""
    elapsed, limit = worker["elapsed_ms"], worker["timeout_ms"]
    if elapsed is None:
        return UNKNOWN()
    if worker["state"] != "running":
        return duration(elapsed)
    return duration(elapsed + age_ms) + (f" / {duration(limit)}" if limit else "")


def quota(usage: Usage | None) -> str:
    if not usage or (usage["input_tokens"] is None and usage["output_tokens"] is None):
        text = words.TOKENS_UNKNOWN()
    else:
        text = words.TOKENS(
            read=number(usage["input_tokens"]), wrote=number(usage["output_tokens"])
        )
    cost = cost_label(usage["cost_usd"] if usage else None)
    return f"{text} · {cost}" if cost else text


def spent(worker: Worker) -> str:
    text = quota(worker["progress"]["usage"])
    if not (meter := worker["meter"]):
        return text
    from agent_box.text.display.spending import budget_label, source_label
    from agent_box.text.usage import CACHED

    cached = CACHED(count=number(meter["cached_tokens"])) if meter["cached_tokens"] else None
    about = ", ".join(filter(None, [cached, source_label(worker)]))
    return " · ".join(filter(None, [f"{text} ({about})", budget_label(worker)]))


def number(count: int | None) -> str:
    if count is None:
        return UNKNOWN()
    if count < 10_000:
        return str(count)
    return f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:.2f}M"


def latest(worker: Worker, *, beside_warnings: bool = False) -> str | None:
    """The last thing that the worker did or said."""
    progress = worker["progress"]
    if (stage := progress["stage"]) and stage["name"] in ("setup", "check"):
        return progress["text"]  # The agent has ended, so its last action is out of date.
    if stage and stage["name"] == "waiting":
        from agent_box.text.display.spending import limit_label

        return limit_label(worker)
    actions = progress["actions"]
    action = next((a for a in reversed(actions) if a["status"] == "running"), None)
    action = action or (actions[-1] if actions else None)
    doing = action_line(action) if action else None
    is_news = not beside_warnings and not all(it["admitted"] for it in worker.get("blocked") or ())
    if tells_of_blocked(message_at(progress, "notice")) and not is_news:
        return doing or progress["text"] or progress["thought"]
    return worded_at(progress, "notice") or doing or progress["text"] or progress["thought"]


def condition(worker: Worker, *, linked: bool = True, age_ms: int = 0) -> tuple[str, str | None]:
    """`running · check 2 of 3` or `done · check passed · held`, and its style."""
    shows, label = worker_shows(worker, linked=linked, age_ms=age_ms)
    detail = running_stage(worker) or verdict_label(worker)
    kind, own = verdict(worker), worker["check"]
    if kind == "passed" and own and own["passed"] is False:
        # The task passes with another worker's files, after a follow-up or a rewind.
        kind, detail = check_verdict(own), check_label(own)
    held = HELD() if is_held(worker) else None
    is_in_doubt = held or kind in ("failed", "altered", "stale")
    style = "yellow" if is_in_doubt and shows == "done" else STATE_STYLES.get(shows)
    return " · ".join(filter(None, [label, detail, held])), style


def worker_rows(
    workers: list[Worker], *, linked: bool = True, age_ms: int = 0
) -> tuple[list[str], list[list[object]], list[dict[int, str | None]]]:
    """Headers, rows and styles for `print_table`. What a worker is doing goes under its title."""
    rows: list[list[object]] = []
    styles: list[dict[int, str | None]] = []
    for worker in workers:
        label, style = condition(worker, linked=linked, age_ms=age_ms)
        used = time_used(worker, age_ms)
        rows.append([f"#{worker['id']}", label, who(worker), used, worker["title"]])
        styles.append({1: style})
        if worker["state"] == "running" and (doing := latest(worker)):
            step = worker["progress"]["step"]
            rows.append(["", "", "", words.STEP(step=step) if step else "", f"└ {doing}"])
            styles.append({3: "dim", 4: "dim"})
    return headers("id", "state", "agent", "time", "task"), rows, styles


def headers(*names: str) -> list[str]:
    return [words.HEADERS[name]() for name in names]


def headline(worker: Worker, *, linked: bool = True, age_ms: int = 0) -> tuple[str, str | None]:
    """`#7 Claude Code (work) · running · step 3 · 42s / 2h 00m · tokens …`, and its style."""
    label, style = condition(worker, linked=linked, age_ms=age_ms)
    step, code = worker["progress"]["step"], worker["exit_code"]
    parts = [f"#{worker['id']} {who(worker)}", label]
    # An agent's exit code says nothing: one that has given up is often killed, which makes it 137.
    is_program = worker["agent_type"] == "command" or worker["task"] is None
    if worker["state"] in ("done", "failed") and code and is_program:
        parts.append(words.EXIT_CODE(code=code))
    if step and worker["state"] == "running":
        parts.append(words.STEP(step=step))
    parts.append(time_used(worker, age_ms))
    if worker["agent_type"] != "command" or worker["meter"]:
        parts.append(spent(worker))
    return " · ".join(parts), style


def action_line(action: Action) -> str:
    return f"{action['tool']}: {action['title']}" if action["title"] else action["tool"]


def todo_lines(todos: list[Todo]) -> list[str]:
    return [f"{TODO_MARKS.get(todo['status'], '[ ]')} {one_line(todo['text'])}" for todo in todos]


def first_few(items: list[str], most: int) -> list[str]:
    """At most `most` items, and then how many more there are."""
    return items if len(items) <= most else [*items[:most], words.MORE(count=len(items) - most)]


def file_lines(files: list[FileChange]) -> list[str]:
    """A newline in a name is spelled out, so that a name cannot pass for two."""
    labels: dict[str, str] = {change: label() for change, label in words.CHANGES.items()}
    labels = {file["change"]: file["change"] for file in files} | labels
    wide = max(map(len, labels.values()))
    return [f"{labels[file['change']]:<{wide}}  {file_name(file['path'])}" for file in files]


def file_name(path: str) -> str:
    return path.replace("\r", "\\r").replace("\n", "\\n")
