from __future__ import annotations

import os
import shlex

from agent_box.core.settings.run_options import IN_PROFILES
from agent_box.text import cli_errors as errors
from agent_box.text import profiles as words
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_json, env_values
from ..connection import is_remote
from ..profile_tools import add_name, add_settings, call, merged_options, warn
from ..rendering.messages import worded_at
from ..rendering.output import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

_NAMES = {option.flag: option.name for option in IN_PROFILES.values()}


def configure(parser: ArgumentParser) -> None:
    add_name(parser)
    add = parser.add_argument
    add("--unset", action="append", default=[], metavar="K", help="remove a variable")
    add(
        "--clear",
        action="append",
        default=[],
        choices=_NAMES,
        metavar="OPTION",
        help=f"remove a default: {', '.join(_NAMES)}",
    )
    add("--path", help="the PATH for runs that bring none, such as those from Windows")
    add("--accept-endpoint", action="store_true", help="trust where the agent's config now points")
    add_settings(parser)
    add_json(parser)
    parser.epilog = """\
With no option, this opens profile.toml in $VISUAL or $EDITOR, and checks it afterwards.
--ro, --rw, --allow-host and --state add to what the profile has.

examples:
  agent-box edit work --env ANTHROPIC_API_KEY    save the value that it has here
  agent-box edit work --timeout 30m --clear model"""


def run(args: Namespace) -> int:
    env, options = env_values(args.env), merged_options(args, {})
    texts = {"description": args.description, "path": args.path, "command": args.acp_command}
    texts |= {"endpoint": args.endpoint, "accept_endpoint": args.accept_endpoint or None}
    if env or options or args.unset or args.clear or args.state or set(texts.values()) != {None}:
        info = _usable_profile(args)
        for name in args.unset:
            if name not in info["env"]:
                known = ", ".join(info["env"]) or errors.NO_VARIABLES()
                message = errors.NO_SUCH_VARIABLE(profile=args.name, name=name, known=known)
                raise BoxError("invalid", message)
        info = call(
            args,
            "update",
            name=args.name,
            env=dict.fromkeys(args.unset) | env,
            options=_changed_options(args, info["options"]) if options or args.clear else None,
            state=args.state and [*info.get("state", []), *args.state],
            **texts,
        )
    else:
        _open_editor(args)
        info = _usable_profile(args)
    if args.json:
        print_json(info)
    else:
        say(words.SAVED(name=args.name))
        warn(info)
    return 0


def _usable_profile(args: Namespace) -> Any:
    info = call(args, "show", name=args.name)
    if info["error"]:
        cause, name = worded_at(info, "error"), shlex.quote(args.name)
        raise BoxError("invalid", errors.PROFILE_NEEDS_EDITOR(cause=cause, name=name))
    return info


def _changed_options(args: Namespace, old: dict[str, Any]) -> Any:
    kept: Any = {name: old[name] for name in old if name not in map(_NAMES.get, args.clear)}
    return merged_options(args, kept)


def _open_editor(args: Namespace) -> None:
    if is_remote(args):
        raise BoxError("invalid", errors.NO_REMOTE_EDITOR())
    from agent_box.core.profiles import editable_file
    from agent_box.core.settings.home import Home

    from .. import editor

    if not editor.can_open():
        raise BoxError("invalid", errors.NO_TERMINAL_FOR_EDITOR())
    path = editable_file(Home(), args.name)
    try:
        editor.edit(path)
    finally:
        if os.path.exists(path):
            os.chmod(path, 0o600)  # An editor that saves by rename may have made it readable.
