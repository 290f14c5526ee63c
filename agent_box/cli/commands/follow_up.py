"""`agent-box continue`: a follow-up in the same conversation and directory."""

from __future__ import annotations

import os

from ...settings.run_options import OF_CONTINUE
from ..connection import connect
from ..options import add_id, add_json, env_values, worker_id
from ..run_flags import add_flags, given_options
from ..start import add_detach, prompt_text, start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box continue 7                    carry on, as after a cancel or a time limit
  agent-box continue 7 "also add a test"  add a requirement

It keeps the task's options unless you give others, and reads its --env variables again from here.
New orders cannot reach a running worker: wait for it, or cancel it first."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    parser.add_argument("text", nargs="?", metavar="TEXT", help="what else; - reads it from stdin")
    add_detach(parser)
    add_json(parser)
    add_flags(parser, OF_CONTINUE)


def run(args: Namespace) -> int:
    number, env = worker_id(args.id), env_values(args.env)
    text = args.text and prompt_text(args.text)
    with connect(args) as client:
        names = client.call("task.status", id=number)["env_names"]
        env = {name: os.environ[name] for name in names if name in os.environ} | env
        params = {"id": number, "text": text, "env": env, **given_options(args, client.path)}
        return start(args, client, "task.continue", params)
