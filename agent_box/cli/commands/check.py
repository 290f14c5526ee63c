"""`agent-box check`: judge a task's files as they are now, with no agent."""

from __future__ import annotations

from agent_box.core.settings.run_options import OF_CONTINUE
from agent_box.text import cli_errors as errors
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
  agent-box check 7                 run its check again, as after an edit of yours
  agent-box check 7 'make lint'     judge it by this shell command instead
  agent-box check 7 -- pytest -x

The result becomes the task's verdict, and nothing is applied.
Exit code: 0 passed, 1 failed, 3 altered (it passes only with the task's changes to the tests)."""


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [options] ID [CMD]"
    parser.epilog = EXAMPLES
    parser.unrecognized_advice = "Put the command in quotes, or after --."
    parser.set_defaults(after_dashes=[])
    add_id(parser)
    parser.add_argument("judge", nargs="?", metavar="CMD", help="default: the task's check")
    add_detach(parser)
    add_json(parser)
    usable = (it for it in OF_CONTINUE if not it.agent_only and it.scope != "follow_up")
    add_flags(parser, [option for option in usable if option.name != "check"])


def run(args: Namespace) -> int:
    number, env, command = worker_id(args.id), env_values(args.env), args.judge
    if args.after_dashes:
        import shlex

        if command is not None:
            raise BoxError("invalid", errors.TWO_CHECKS())
        command = shlex.join(args.after_dashes)
    with connect(args) as client:
        task = client.call("task.status", id=number)
        params = {"id": task["id"], "command": command, "env": task_env(task) | env}
        return start(args, client, "task.check", params | given_options(args, client.path))
