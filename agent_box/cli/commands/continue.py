"""`agent-box continue`: a follow-up in the same conversation and directory."""

from __future__ import annotations

import sys

from agent_box.core.settings.run_options import OF_CONTINUE
from agent_box.text import cli_errors as errors
from agent_box.text import cli_tasks as words
from agent_box.text.display.results import is_held
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_id, add_json, env_values, task_env, worker_id
from ..arguments.run_flags import add_flags, given_options
from ..connection import connect
from ..rendering.output import ask, note
from ..start import add_detach, prompt_text, start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from ..arguments.parser import Parser

EXAMPLES = """\
examples:
  agent-box continue 7                    carry on, as after a cancel or a time limit
  agent-box continue 7 "also add a test"  add a requirement

It keeps the task's options unless you give others, and reads its --env variables again from here.
It begins with your folder as it is now, plus whatever the task still holds.
New orders cannot reach a running worker: wait for it, or cancel it first.
To run a command in the task's folder, with no agent, use `agent-box exec`."""


def configure(parser: Parser) -> None:
    parser.epilog = EXAMPLES
    parser.unrecognized_advice = "Put the text in quotes. To run a command, use `agent-box exec`."
    parser.set_defaults(after_dashes=[])
    add_id(parser)
    parser.add_argument("text", nargs="?", metavar="TEXT", help="what else; - reads it from stdin")
    add_detach(parser)
    add_json(parser)
    add_flags(parser, OF_CONTINUE)


def run(args: Namespace) -> int:
    if args.id is None and args.after_dashes:
        args.id = args.after_dashes.pop(0)
    number, env = worker_id(args.id), env_values(args.env)
    if args.after_dashes and not _is_meant_as_prompt(args, number):
        note(words.NOT_SENT())
        return 1
    text = args.after_dashes[0] if args.after_dashes else args.text
    text = text and prompt_text(text)
    with connect(args) as client:
        task = client.call("task.status", id=number)
        params = {"id": task["id"], "text": text, "env": task_env(task) | env}
        params |= given_options(args, client.path)
        return start(args, client, "task.continue", params, was_held=is_held(task))


def _is_meant_as_prompt(args: Namespace, number: int | str) -> bool:
    """After `run`, what follows `--` is a command. Here it is a prompt, which costs money."""
    import shlex

    command = f"agent-box exec {number} -- {shlex.join(args.after_dashes)}"
    if args.text or len(args.after_dashes) > 1:
        raise BoxError("invalid", errors.SEVERAL_PROMPTS(command=command))
    if args.after_dashes[0].startswith("-"):
        return True  # No command starts with a dash, and such a prompt needs the `--`.
    note(words.PROMPT_NOT_COMMAND(command=command), "yellow")
    is_attended = sys.stdin.isatty() and sys.stderr.isatty()
    return not is_attended or ask(words.SEND_PROMPT()) in ("y", "yes")
