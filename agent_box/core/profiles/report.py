"""Profiles as clients see them: with their usage, and without their secrets."""

import os
from collections.abc import Sequence

from agent_box.text.messages.profiles import PROFILE_KEEPS_NO_STATE, PROFILE_USAGE_UNKNOWN
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ProfileInfo, Usage

from .. import database
from ..settings.home import Home
from .profile import load, locate, names
from .state import broken_links

MASK = "********"

# Plain commands are left out: they use no model, so their lack of figures makes no sum partial.
_USAGE = """
    SELECT count(*) AS workers,
           sum(input_tokens) AS input_tokens, count(input_tokens) AS with_input_tokens,
           sum(output_tokens) AS output_tokens, count(output_tokens) AS with_output_tokens,
           sum(cost_usd) AS cost_usd, count(cost_usd) AS with_cost_usd
    FROM sessions JOIN workers USING (id) WHERE profile = ? AND agent_type != 'command'
"""


def list_profiles(home: Home) -> list[ProfileInfo]:
    """Every profile, by name. A broken one carries its `error`."""
    return _describe_all(home, names(home))


def show(home: Home, name: str) -> ProfileInfo:
    """A broken profile carries its `error`."""
    locate(home, name)
    return _describe_all(home, [name])[0]


def _describe_all(home: Home, wanted: Sequence[str]) -> list[ProfileInfo]:
    infos = [_describe(home, name) for name in wanted]
    if not infos:
        return []
    try:
        with database.opened(home) as db:
            for info in infos:
                sums = db.execute(_USAGE, (info["name"],)).fetchone()
                info["latest_cwd"] = database.latest_cwd(db, info["name"])
                info["usage"] = Usage(
                    input_tokens=sums["input_tokens"],
                    output_tokens=sums["output_tokens"],
                    cost_usd=sums["cost_usd"],
                )
                info["usage_partial"] = [
                    key for key in info["usage"] if 0 < sums[f"with_{key}"] < sums["workers"]
                ]
    except BoxError as error:
        for info in infos:
            info["warnings"].append(PROFILE_USAGE_UNKNOWN(cause=error.message))
    return infos


def _describe(home: Home, name: str) -> ProfileInfo:
    info = ProfileInfo(
        name=name,
        agent_type=None,
        endpoint=None,
        description=None,
        directory=os.path.join(home.profiles, name),
        env={},
        options={},
        latest_cwd=None,
        usage=Usage(input_tokens=None, output_tokens=None, cost_usd=None),
        usage_partial=[],
        warnings=[],
        error=None,
    )
    try:
        profile = load(home, name)
    except BoxError as error:
        info["error"] = error.message
        return info
    info["agent_type"] = profile.agent_type
    if profile.command is not None:
        info["command"], info["state"] = profile.command, list(profile.state)
    info["endpoint"] = profile.endpoint
    info["description"] = profile.description or None
    info["env"] = dict.fromkeys(profile.env, MASK)
    info["options"] = profile.options
    info["warnings"] = broken_links(profile)
    if profile.agent_type == "acp" and not profile.state:
        info["warnings"].append(PROFILE_KEEPS_NO_STATE())
    return info
