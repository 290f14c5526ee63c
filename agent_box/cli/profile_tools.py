"""What the profile commands share. They work on the files here, or through a relay."""

from __future__ import annotations

import os

from ..wording import profiles as words
from .connection import connect, is_remote
from .describe import quota
from .options import add_run_options, add_sandbox_options, options
from .output import note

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
    from .. import profiles
    from ..settings.home import Home

    if verb == "list":
        return {"profiles": profiles.list_profiles(Home())}
    return getattr(profiles, verb)(
        Home(), params if verb in ("create", "update") else params["name"]
    )


def add_name(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the profile")


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--description", metavar="TEXT", help="a note to yourself")
    add_run_options(parser)
    add_sandbox_options(parser, cwd=False)


def given_options(args: Namespace) -> Options:
    if is_remote(args):
        with connect(args) as client:
            found = options(args, client.path)
    else:
        found = options(args, lambda path: os.path.abspath(os.path.expanduser(path)))
    if "allow_hosts" in found:
        found["net"] = "allow"
    return found


def usage(info: ProfileInfo, *, brief: bool) -> str:
    text = quota(info["usage"])
    if not info["usage_partial"]:
        return text
    return (words.AT_LEAST if brief else words.PARTIAL)(usage=text)


def warn(info: ProfileInfo) -> None:
    for warning in info["warnings"]:
        note(warning, "yellow")
