"""What the profile commands share. They work on the files here, or through a relay."""

from __future__ import annotations

import os

from agent_box_protocol.messages import for_wire

from ..core.settings import run_options
from ..text import profiles as words
from .arguments.run_flags import add_flags, given_options
from .connection import connect, is_remote
from .rendering.describe import quota
from .rendering.messages import worded_warnings
from .rendering.output import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

    from agent_box_protocol.objects import Options, ProfileInfo


def call(args: Namespace, verb: str, **params: Any) -> Any:
    """The result of the method `profile.<verb>`. On this machine that needs no supervisor."""
    params = {name: value for name, value in params.items() if value is not None}
    if is_remote(args):
        with connect(args) as client:
            return client.call(f"profile.{verb}", **params)
    from ..core import profiles
    from ..core.settings.home import Home

    if verb == "list":
        return for_wire({"profiles": profiles.list_profiles(Home())})
    argument = params if verb in ("create", "update") else params["name"]
    return for_wire(getattr(profiles, verb)(Home(), argument))


def add_name(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the profile")


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--description", metavar="TEXT", help="a note to yourself")
    parser.add_argument("--endpoint", metavar="URL", help="its model's base URL; '' unsets it")
    parser.add_argument(
        "--command",
        dest="acp_command",
        metavar="'PROGRAM ARG…'",
        help="for --type acp: what starts the agent's ACP server",
    )
    parser.add_argument(
        "--state",
        action="append",
        metavar="PATH",
        help="for --type acp: a folder in home where the agent keeps its files; repeatable",
    )
    add_flags(parser, run_options.IN_PROFILES.values())


def merged_options(args: Namespace, kept: Options) -> Options:
    """The options that were given, over those that the profile keeps."""
    if is_remote(args):
        with connect(args) as client:
            given = given_options(args, client.path)
    else:
        given = given_options(args, lambda path: os.path.abspath(os.path.expanduser(path)))
    return run_options.merge(kept, given)


def usage(info: ProfileInfo, *, brief: bool) -> str:
    text = quota(info["usage"])
    if not info["usage_partial"]:
        return text
    return (words.AT_LEAST if brief else words.PARTIAL)(usage=text)


def warn(info: ProfileInfo) -> None:
    for warning in worded_warnings(info):
        note(warning, "yellow")
