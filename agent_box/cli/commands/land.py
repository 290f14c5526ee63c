"""`agent-box land`: from a task's work to a checked commit, a push or a pull request."""

from __future__ import annotations

from agent_box.core.settings.run_options import OF_CONTINUE

from ..arguments.options import add_id, add_json, env_values, task_env, worker_id
from ..arguments.run_flags import add_flags, given_options
from ..connection import connect
from ..start import add_detach, start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box land 7                      one commit on the branch that is checked out
  agent-box land 7 -m 'Fix the login'
  agent-box land 7 --onto release --push
  agent-box land 7 --pr                 a new branch and a pull request, through gh or glab

It merges the task with the branch's tip, runs the task's check on the result, and commits only if
that passes, with your identity, signing and hooks. Your uncommitted work stays uncommitted.
Exit code: 0 if all of it happened, and otherwise 1, with a message that says how far it got."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    parser.add_argument(
        "-m",
        "--message",
        metavar="TEXT",
        action="append",
        help="the commit's message (default: the task's first sentence); repeat it for paragraphs",
    )
    parser.add_argument("--onto", metavar="BRANCH", help="land here, not on the current branch")
    then = parser.add_mutually_exclusive_group()
    then.add_argument("--push", action="store_true", help="push the branch; it never forces")
    then.add_argument("--pr", action="store_true", help="push a new branch and open a pull request")
    add_detach(parser)
    add_json(parser)
    add_flags(parser, [o for o in OF_CONTINUE if not o.agent_only and o.scope != "follow_up"])


def run(args: Namespace) -> int:
    number, env = worker_id(args.id), env_values(args.env)
    with connect(args) as client:
        task = client.call("task.status", id=number)
        params = {
            "id": task["id"],
            "message": args.message and "\n\n".join(args.message),
            "onto": args.onto,
            "push": args.push or None,
            "pr": args.pr or None,
            "env": task_env(task) | env,
        }
        params |= given_options(args, client.path)
        return start(args, client, "task.land", params)
