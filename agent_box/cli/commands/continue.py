"""`agent-box continue`: a follow-up in the same conversation and directory."""

from __future__ import annotations

import os
import sys

from agent_box.core.settings.run_options import OF_CONTINUE
from agent_box.text import cli_errors as errors
from agent_box.text import cli_tasks as words
from agent_box.text.display.results import is_held, verdict
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_id, add_json, env_values, task_env, worker_id
from ..arguments.run_flags import add_flags, given_options
from ..connection import chunks, connect
from ..rendering.output import ask, note
from ..start import add_detach, prompt_text, start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from typing import Any

    from agent_box.client import Client
    from agent_box_protocol.objects import Comment, Task

    from ..arguments.parser import Parser

EXAMPLES = """\
examples:
  agent-box continue 7                    carry on, as after a cancel or a time limit
  agent-box continue 7 "also add a test"  add a requirement
  agent-box continue 7 --review           type comments into the diff, in $EDITOR
  agent-box continue 7 --comment 'src/app.py:12: use the constant'
  agent-box continue 7 --attach shot.png "the button is cut off"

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
    parser.add_argument(
        "--comment",
        action="append",
        default=[],
        metavar="PATH:LINE: TEXT",
        help="comment on a line of the task's files, or on FIRST-LAST; repeatable",
    )
    parser.add_argument(
        "--review",
        action="store_true",
        help="open the diff in $EDITOR, and send what you type there",
    )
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
    comments = list(map(_comment, args.comment))
    with connect(args) as client:
        task = client.call("task.status", id=number)
        params = {"id": task["id"], "text": text, "env": task_env(task) | env}
        params |= given_options(args, client.path)
        if comments:
            params |= {"comments": [_known(it, client) for it in comments], "cwd": client.path(".")}
        if args.review:
            return _review(args, client, task, params)
        return start(args, client, "task.continue", params, was_held=is_held(task))


def _comment(argument: str) -> Comment:
    """A column may follow the line, as compilers and editors write it."""
    import re

    from agent_box.text.messages.comments import COMMENT_MALFORMED

    number = "([1-9][0-9]{0,8})"
    found = re.fullmatch(f"(?s)(.+?):{number}(?:-{number}|:[0-9]+(?=:))?[:：\\s](.*)", argument)
    if not found:
        raise BoxError("invalid", COMMENT_MALFORMED(text=repr(argument)))
    comment: Comment = {"path": found[1], "line": int(found[2]), "text": found[4].strip()}
    if found[3]:
        comment["end_line"] = int(found[3])
    return comment


def _known(comment: Comment, client: Client) -> Comment:
    """With its path as the supervisor knows it."""
    path = comment["path"]
    is_whole = os.path.isabs(path) or path[1:2] == ":"
    return {**comment, "path": client.path(path) if is_whole else path.replace(os.sep, "/")}


def _review(args: Namespace, client: Client, task: Task, params: dict[str, Any]) -> int:
    """The draft stays on the disk until the agent has finished its turn, or is left to run."""
    from agent_box.text import cli_review

    from .. import editor
    from ..reviewing.draft import Draft
    from ..reviewing.sheet import sheet_of

    if not editor.can_open():
        raise BoxError("invalid", cli_review.NO_EDITOR())
    draft = Draft(task["id"], args.via)
    patch = b"".join(chunks(client, "task.diff", id=task["id"]))
    if not (patch or draft.remarks()):
        raise BoxError("invalid", cli_review.NOTHING_TO_REVIEW(id=task["id"]))
    draft.prepare(sheet_of(task["id"], patch))
    try:
        editor.edit(str(draft.path))
        if not (remarks := draft.remarks()):
            note(cli_review.NOTHING_TYPED())
            return 1
        general = [params["text"], *(it.as_text() for it in remarks if not it.place.line)]
        on_lines = [it.as_comment() for it in remarks if it.place.line]
        params["text"] = "\n\n".join(filter(None, general))
        params["comments"] = [*params.get("comments", ()), *on_lines]
        code = start(args, client, "task.continue", params, was_held=is_held(task))
        worker = client.task(task["id"])["worker"]
        if args.detach or worker["state"] == "done" or verdict(worker) == "failed":
            draft.remove()
        return code
    finally:
        if draft.remarks():
            note(cli_review.DRAFT_KEPT(path=draft.path, id=task["id"]), "yellow")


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
