from __future__ import annotations

import os
import shlex
import shutil

from agent_box.core.agents import AGENT_TYPES, agent_of_profile, canonical_type
from agent_box.text import agents as agent_words
from agent_box.text import cli_errors as errors
from agent_box.text import profiles as words
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

from ..arguments.options import add_json, env_values
from ..connection import is_remote
from ..profile_tools import add_name, add_settings, call, merged_options, warn
from ..rendering.output import note, print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.objects import ProfileInfo


def configure(parser: ArgumentParser) -> None:
    add_name(parser)
    parser.add_argument(
        "--type",
        metavar="|".join(AGENT_TYPES),
        help="the agent; claude also means cc (default: that of --from PROFILE)",
    )
    parser.add_argument(
        "--from",
        dest="copy_from",
        metavar="PROFILE|host",
        help="copy settings, instructions and skills, but no login; host is your own setup",
    )
    add_settings(parser)
    add_json(parser)
    parser.epilog = """\
The variables and options become the profile's defaults for every run.

examples:
  agent-box create work --type cc --from host
  agent-box create cheap --type dsh --env DEEPSEEK_API_KEY --timeout 30m
  agent-box create kimi --type acp --command 'kimi acp' --state ~/.kimi-code"""


def run(args: Namespace) -> int:
    if canonical_type(args.type or "") == "acp" and not (args.acp_command or args.copy_from):
        raise BoxError("invalid", errors.ACP_COMMAND_MISSING())
    info = call(
        args,
        "create",
        name=args.name,
        agent_type=args.type or _type_of_source(args),
        description=args.description,
        copy_from=args.copy_from,
        command=args.acp_command,
        state=args.state,
        endpoint=args.endpoint,
        env=env_values(args.env),
        options=merged_options(args, {}),
        path=None if is_remote(args) else os.environ.get("PATH"),
    )
    if args.json:
        print_json(info)
        return 0
    agent = agent_name(info["agent_type"])
    say(words.CREATED(name=info["name"], agent=agent, directory=info["directory"]))
    warn(info)
    _next_steps(args, info)
    return 0


def _type_of_source(args: Namespace) -> str:
    if args.copy_from in (None, "host"):
        raise BoxError("invalid", errors.TYPE_MISSING(types="|".join(AGENT_TYPES)))
    source = call(args, "show", name=args.copy_from)
    if source["error"]:
        raise BoxError("invalid", message_at(source, "error"))
    return str(source["agent_type"])


def _next_steps(args: Namespace, info: ProfileInfo) -> None:
    name = shlex.quote(info["name"])
    if not is_remote(args):
        agent = agent_of_profile(info)
        if not shutil.which(os.path.expanduser(agent.program)):
            absent = words.NOT_INSTALLED if agent.install else agent_words.NOT_ON_PATH
            note(absent(program=agent.program, install=agent.install), "yellow")
    if info["agent_type"] != "dsh":
        say((words.NEXT_LOGIN_THERE if args.via else words.NEXT_LOGIN)(name=name))
        if info["env"]:
            say(words.KEY_INSTEAD())
    elif "DEEPSEEK_API_KEY" not in info["env"]:
        say(words.NEXT_KEY(name=name))
    say(words.NEXT_RUN(name=name))
