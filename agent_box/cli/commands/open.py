"""`agent-box open`: take a task's conversation over, in the agent's own terminal interface."""

from __future__ import annotations

import sys

from agent_box.core.settings.run_options import OF_LAUNCH
from agent_box.text import cli_tasks as words

from ..arguments.options import add_id, env_values, task_env, worker_id
from ..arguments.run_flags import add_flags, given_options
from ..rendering.ending import print_after_visit
from ..rendering.messages import note_warning
from ..rendering.output import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.methods import Opening

EXAMPLES = """\
examples:
  agent-box open last

The agent starts in the task's copy or clone, with the task's sandbox and conversation. What you
do there is part of the task's diff, and `agent-box continue` goes on from it. When you leave, the
changes are applied or held, as a follow-up's are."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_flags(parser, OF_LAUNCH)


def run(args: Namespace) -> int:
    given = worker_id(args.id)
    if sys.platform == "win32":
        from ..through_wsl import hand_over

        return hand_over(args, [str(given)])
    from agent_box.client import Client
    from agent_box.core.launch.child import fork_and_wait
    from agent_box.core.launch.interactive import take_over
    from agent_box.core.settings.home import Home

    with Client(home=(home := Home()).root, by="cli") as client:
        task = client.task(given)

        def ask(**params: object) -> Opening:
            opening: Opening = client.call("task.open", id=task["id"], by="cli", **params)
            if "session" in params:
                note(words.TAKING_OVER(id=task["id"]), "dim")
            return opening

        env = task_env(task) | env_values(args.env)
        options = given_options(args)
        if task["workspace"] == "copy":
            client.close()  # The child must not share this process's link.
            if (code := fork_and_wait()) is not None:
                print_after_visit(task, client.task(task["id"]))
                return code
        return take_over(home, task, ask, options, env, note_warning)
