"""The commands that most likely come next, with which a result ends."""

from __future__ import annotations

import sys

from agent_box.text import cli as words
from agent_box.text.cli_tasks import CHECK_OFFER, NEXT_STEPS
from agent_box.text.display.check_offer import line_to_set
from agent_box.text.display.next_steps import next_steps

from .output import note, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box.text.display.next_steps import NextStep
    from agent_box_protocol.objects import Task


def command_for(step: NextStep, task: Task) -> str:
    """What to type, without the leading `agent-box`."""
    worker = task["worker"]["id"]
    of_worker = {"watch": f"logs {worker} -f", "stop": f"cancel {worker}", "logs": f"logs {worker}"}
    return of_worker.get(step, f"{step} {task['id']}")


def print_check_offer(task: Task) -> None:
    if task.get("suggested_check") and task["applied"] and not task["verdict"]:
        sys.stdout.flush()
        note(CHECK_OFFER(line=line_to_set(task)), "yellow")


def print_next_steps(task: Task, *, without: NextStep | None = None) -> None:
    """A hold whose own advice begins with the same command needs no more words."""
    steps = {it: f"agent-box {command_for(it, task)}" for it in next_steps(task) if it != without}
    if not steps or next(iter(steps.values())) in (task.get("held") or ""):
        return
    rows = [["", command, NEXT_STEPS[step]()] for step, command in steps.items()]
    rows[0][0] = words.LABELS["next"]()
    sys.stdout.flush()
    for cells in table(None, rows):
        note("".join(cells).rstrip())
