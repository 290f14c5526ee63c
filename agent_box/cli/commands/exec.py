"""`agent-box exec`: a plain command in a task's folder and sandbox."""

from __future__ import annotations

import os

from agent_box.core.settings.run_options import OF_CONTINUE
from agent_box.text import cli_errors as errors
from agent_box.text.cli_shell import EXEC_HAS_NO_TERMINAL
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_id, add_json, env_values, task_env, worker_id
from ..arguments.run_flags import add_flags, given_options
from ..connection import connect
from ..start import add_detach, start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from ..arguments.parser import Parser

EXAMPLES = """\
examples:
  agent-box exec 7 -- pytest -x       try its work, in its copy or clone
  agent-box exec last -- git log -3
  agent-box exec 7 --net host -- sh -c 'npm ci && npm test'

No agent is involved, and the task's report and conversation stay as they are.
What the command changes is applied or held, as a follow-up's changes are.
Options hold for this command alone. Exit code: the command's own."""
SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish")


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [options] ID -- CMD [ARG ...]"
    parser.epilog = EXAMPLES
    parser.unrecognized_advice = "Put -- before the command."
    parser.set_defaults(after_dashes=[])
    add_id(parser)
    add_detach(parser)
    add_json(parser)
    add_flags(parser, [o for o in OF_CONTINUE if not o.agent_only and o.scope != "follow_up"])


def run(args: Namespace) -> int:
    number, env = worker_id(args.id), env_values(args.env)
    if not args.after_dashes:
        raise BoxError("invalid", errors.COMMAND_MISSING(id=number))
    program, *arguments = args.after_dashes
    shell = os.path.basename(program)
    if shell in SHELLS and set(arguments) <= {"-i", "-l", "--login"} and os.isatty(0):
        raise BoxError("invalid", EXEC_HAS_NO_TERMINAL(shell=shell, id=number))
    with connect(args) as client:
        task = client.call("task.status", id=number)
        params = {"id": task["id"], "argv": args.after_dashes, "env": task_env(task) | env}
        return start(args, client, "task.exec", params | given_options(args, client.path))
