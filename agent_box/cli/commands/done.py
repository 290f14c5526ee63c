"""`agent-box done` and `drop`: close tasks, asking first if a worker still runs."""

from __future__ import annotations

import sys

from agent_box.text import cli as words
from agent_box.text import cli_errors as errors
from agent_box.text import cli_tasks
from agent_box.text.display.results import is_held
from agent_box.text.display.task_view import closed_label, closing_question
from agent_box.text.review import UNAPPLIED
from agent_box.text.tasks import ANSWERS, HISTORY
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_id, add_json, worker_ids
from ..connection import connect, listing
from ..rendering.describe import first_few
from ..rendering.output import ask, note, print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box.client import Client
    from agent_box_protocol.objects import Task, Worker

EXAMPLES = """\
examples:
  agent-box done 7 8
  agent-box drop 7 --stop    stop its worker, then close it
  agent-box done --seen      close every task that ended well, was read and holds no work

If a worker still runs, it asks first. A task that is open in a terminal closes only with
--leave-running. Exit code 1: a task stayed open for either reason."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.set_defaults(seen=False, if_running=None)
    add_id(parser, many=True)
    add = parser.add_mutually_exclusive_group().add_argument
    for flag, answer, text in (
        ("--stop", "stop", "if a worker runs, stop it and close"),
        ("--leave-running", "leave", "if a worker runs, close and leave it running"),
    ):
        add(flag, dest="if_running", action="store_const", const=answer, help=text)
    if parser.get_default("command") == "done":
        add("--seen", action="store_true", help="every task that was read, and is finished")
    add_json(parser)


def run(args: Namespace) -> int:
    if args.seen and args.ids:
        raise BoxError("invalid", errors.IDS_WITH_SEEN())
    numbers = [] if args.seen else worker_ids(args.ids)
    outcome = "done" if args.command == "done" else "dropped"
    with connect(args) as client:
        # Looking them all up first means that a wrong id closes nothing.
        found = [client.call("task.status", id=number) for number in numbers]
        left_open: list[int] = []
        if args.seen:
            seen = listing(client, "task.list", "tasks", state="open", wait="seen")[::-1]
            found = [task for task in seen if _is_finished(client, task)]
            left_open = [task["id"] for task in seen if task not in found]
        tasks = []
        for before in {task["id"]: task for task in found}.values():
            tasks.append(task := _close(client, before, outcome, args.if_running))
            if not args.json and task["state"] != "open":
                _print_closed(before, task)
            if task["unapplied"] and task["state"] in UNAPPLIED:
                note(UNAPPLIED[task["state"]](id=task["id"]), "yellow")
    if args.json:
        print_json(tasks[0] if len(args.ids) == 1 else tasks)
    elif not (tasks or left_open):
        say(words.NONE_SEEN())
    if left_open:
        sys.stdout.flush()
        named = ", ".join(first_few([f"#{number}" for number in left_open], 10))
        note(cli_tasks.LEFT_OPEN(ids=named, id=left_open[0]), "yellow")
    return int(any(task["state"] == "open" for task in tasks))


def _is_finished(client: Client, task: Task) -> bool:
    """Whether it ended well, and holds no work that waits for the user."""
    if task["worker"]["state"] != "done" or is_held(task) or task["opened"]:
        return False
    if task["workspace"] == "clone" and not task["pruned"]:
        try:  # Looking at its changes records what a person has edited in it on the host.
            client.call("task.changes", id=task["id"])
        except BoxError as error:
            return bool(error.data.get("removed"))
        task = client.task(task["id"])
    # A scratch folder has nowhere to be applied to.
    has_work = task["unapplied"] and task["workspace"] != "scratch"
    return not has_work and task.get("verdict") != "failed"


def _close(client: Client, task: Task, outcome: str, if_running: str | None) -> Task:
    """The task afterwards. If it is still open, the user has been told why."""
    was_refused = False
    while True:
        # --stop is for workers. It never ends a session in which a person may be typing.
        if task["opened"] and task["state"] == "open" and if_running != "leave":
            note(cli_tasks.OPEN_IN_TERMINAL(id=task["id"], session=task["opened"]), "yellow")
            return task
        try:
            params = {"id": task["id"], "outcome": outcome, "if_running": if_running}
            closed: Task = client.call("task.close", **params)
            return closed
        except BoxError as error:
            if error.kind != "still_running" or if_running or was_refused:
                raise
        was_refused = True
        task = client.task(task["id"])
        # If no worker runs now, it has just ended, or a session holds the task. Try once more.
        if task["wait"] == "open" and not (if_running := _ask(task["worker"])):
            return task


def _ask(worker: Worker) -> str | None:
    note(closing_question(worker), "yellow")
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        note(words.UNANSWERED())
        return None
    choices = {str(number): answer for number, answer in enumerate(ANSWERS, 1)}
    for number, answer in choices.items():
        note(f"  {number}  {ANSWERS[answer]()}")
    while (typed := ask(words.CHOOSE()) or "3") not in choices:
        pass
    if choices[typed] == "back":
        note(words.LEFT_OPEN(id=worker["task"]))
        return None
    return choices[typed]


def _print_closed(before: Task, task: Task) -> None:
    worker = task["worker"]
    if before["wait"] == "open" and worker["state"] == "cancelled":
        say(HISTORY["stopped"](worker=worker["id"]))
    say(words.CLOSED(id=task["id"], outcome=closed_label(task["state"])))
    if worker["state"] == "running":
        say(words.LEFT_RUNNING(id=worker["id"]), "yellow")
    if task["opened"]:
        say(words.LEFT_RUNNING(id=task["opened"]), "yellow")
    sys.stdout.flush()
