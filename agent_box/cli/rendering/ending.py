"""How a worker's end is told: its report, a summary and an exit code."""

from __future__ import annotations

import contextlib
import sys

from agent_box.text import cli as words
from agent_box.text.display.results import blocked_warning, has_failed, is_held, other_error
from agent_box.text.messages import for_terminal
from agent_box.text.tasks import STOP_UNANSWERED
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at, warnings_of

from .describe import file_name, first_few, headline
from .output import note, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from agent_box.client import Client
    from agent_box_protocol.methods import Cancelled
    from agent_box_protocol.objects import Task, Worker

SUMMARY_FILES = 10
EXIT_CODES = {"done": 0, "timed_out": 124, "cancelled": 137, "interrupted": 137}
EXIT_HELD = 3


def exit_code(worker: Worker) -> int:
    is_landing = bool(worker.get("landing"))  # A person may land altered work.
    if worker["state"] == "done" and not is_landing and (is_held(worker) or is_altered(worker)):
        return EXIT_HELD
    own = worker["exit_code"] if worker["agent_type"] == "command" else None
    return EXIT_CODES.get(worker["state"], own or 1)


def is_altered(worker: Worker) -> bool:
    return (check := worker["check"]) is not None and check.get("verdict") == "altered"


def print_check(worker: Worker) -> None:
    if check := worker["check"]:
        from .verdicts import check_lines

        for line in check_lines(check, is_stale=worker.get("verdict") == "stale"):
            note(*line)


def print_report(worker: Worker) -> None:
    if worker.get("landing"):
        from agent_box.text.landing import progress_lines

        for step in progress_lines(worker):
            say(step)
        sys.stdout.flush()
    if worker["report"] and worker["agent_type"] != "command":
        say(worker["report"].rstrip("\n"))
        sys.stdout.flush()
        if worker["abridged"]:
            note(words.ABRIDGED(id=worker["id"]), "yellow")


def print_summary(
    worker: Worker, *, warned: Collection[str] = (), saw_output: bool = False
) -> None:
    """With `saw_output` its events were just shown, and with them what its check printed."""
    note(*headline(worker))
    if error := other_error(worker):
        note(for_terminal(error), "red")
    if worker["limit_resets_at"]:
        from agent_box.text.display.spending import limit_label

        note(limit_label(worker) or "", "yellow")
    if changes := worker["changes"]:
        from .diffstat import diffstat_lines

        if changes["files"] or changes["ignored"]:
            for line in diffstat_lines((worker["diffstat"] or [])[:SUMMARY_FILES], changes):
                note(line, "dim")
    elif worker["files"]:
        names = [file_name(file["path"]) for file in worker["files"]]
        note(words.FILES_CHANGED(files=", ".join(first_few(names, 5))), "dim")
    if is_altered(worker):
        from .verdicts import altered_lines

        for text, style in altered_lines(worker["check"], with_output=not saw_output):
            note(text, style)
    print_warnings(worker, warned)
    print_hold(worker)
    print_follow_up(worker["follow_up"])


def print_hold(holder: Worker | Task) -> None:
    if is_held(holder):
        note(for_terminal(message_at(holder, "held")), "yellow")


def print_review_hint(task: Task) -> None:
    """Say where the task's changes are, unless the reason for a hold has, and what comes next."""
    from agent_box.text.review import HINTS

    from .next_steps import print_check_offer, print_next_steps

    is_applied = task["workspace"] == "copy" and task["applied"] in ("all", "some")
    is_waiting = task["workspace"] == "clone" and task["unapplied"] and not has_failed(task)
    if (is_applied or is_waiting) and not is_held(task):
        note(HINTS[task["workspace"]](id=task["id"]), "dim")
    print_check_offer(task)
    print_next_steps(task)


def print_after_visit(before: Task, task: Task) -> None:
    """Say what has become of the changes, once a person has left the task's terminal."""
    if task["history"] == before["history"]:
        return  # The session never began, and an error has said why.
    print_hold(task)
    if task["changes"] and task["changes"]["files"]:
        print_review_hint(task)


def shown_as_events(worker: Worker) -> list[str]:
    """The warnings that its events have told already, and that its ending need not repeat.

    Blocked hosts were told one by one, and an agent's steps have long pushed them out of sight.
    """
    blocked = worker.get("blocked") or []
    is_told = worker["agent_type"] == "command" and [it["admitted"] for it in blocked] == [False]
    return [it for it in worker["warnings"] if is_told or it != blocked_warning(worker)]


def print_warnings(worker: Worker, warned: Collection[str] = ()) -> None:
    """`warned` holds the wire's English for the warnings that have been printed already."""
    for warning in warnings_of(worker):
        if warning not in warned:
            note(words.WARNING(text=for_terminal(warning)), "yellow")


def print_follow_up(follow_up: int | None) -> None:
    if follow_up:
        note(words.FOLLOW_UP_RUNNING(id=follow_up), "yellow")


def stop(client: Client, number: int) -> Cancelled:
    try:
        return client.cancel(number)
    except BoxError as error:
        if error.data.get("sent"):
            note(STOP_UNANSWERED(id=number), "red")
        raise


def mark_seen(client: Client, worker: Worker) -> None:
    """Take a printed result out of the inbox. If the supervisor has gone, it stays there."""
    sys.stdout.flush()
    with _if_reachable(client):
        client.wait(worker["id"])


def print_way_on(client: Client, worker: Worker, *, was_held: bool = False) -> None:
    """End a result with where its work is and what comes next, unless the supervisor has gone."""
    task: Task | None = None
    with _if_reachable(client):
        task = client.call("task.status", id=worker["id"]) if worker["task"] else None
    if task:
        if was_held and not is_held(task) and task["applied"] == "all":
            note(words.HOLD_RELEASED())
        if not is_held(worker) and task["wait"] != "open":  # Another worker's changes are held.
            print_hold(task)
        print_review_hint(task)


@contextlib.contextmanager
def _if_reachable(client: Client) -> Iterator[None]:
    usual, client.on_link = client.on_link, None
    with contextlib.suppress(BoxError):
        yield
    client.on_link = usual
