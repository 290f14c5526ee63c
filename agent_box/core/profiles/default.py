"""The profile for a run that names none, and what to tell a person who has none yet."""

import shutil

from agent_box_protocol.errors import BoxError

from ..agents import AGENT_TYPES, agent_for
from ..agents.base import Agent
from ..settings.config import Config
from ..settings.home import Home
from .profile import names

MAX_NAMED = 10
FIRST_NAME = "work"


def default_name(home: Home, config: Config) -> str | None:
    """`default_profile` if it is set, or else the only profile that there is."""
    if config.default_profile:
        return config.default_profile
    found = names(home)
    return found[0] if len(found) == 1 else None


def no_default(home: Home, path: str | None) -> BoxError:
    """The refusal of a prompt with no profile. Agents are looked for on `path`."""
    if found := names(home):
        listed = ", ".join(found[:MAX_NAMED]) + ", …" * (len(found) > MAX_NAMED)
        message = (
            f"There are several profiles: {listed}. Name one with -p, or set default_profile in "
            f"{home.config}. To run a command, put -- before it."
        )
        return BoxError("invalid", message, reason="several_profiles", profiles=found[:MAX_NAMED])
    agents = [agent for agent in map(agent_for, AGENT_TYPES) if agent.program]
    installed = [agent for agent in agents if shutil.which(agent.program, path=path)]
    if not installed:
        programs = ", ".join(agent.program for agent in agents)
        lines = [
            f"There is no profile yet, and no agent is installed (looked for {programs}). "
            "For Claude Code:",
            f"  {agents[0].install} && {_first_steps(agents[0])}",
        ]
    else:
        first, *others = installed
        lines = [f"There is no profile yet. {first.program} is installed, so make one for it:"]
        lines.append(f"  {_first_steps(first)}")
        if others:
            choices = ", ".join(f"{agent.program} (--type {agent.type})" for agent in others)
            lines.append(f"Also installed: {choices}.")
    lines.append("To run a command, put -- before it.")
    types = [agent.type for agent in installed]
    return BoxError("invalid", "\n".join(lines), reason="no_profile", installed=types)


def _first_steps(agent: Agent) -> str:
    create = f"agent-box create {FIRST_NAME} --type {agent.type}"
    try:
        agent.login(FIRST_NAME)
    except BoxError:
        return create  # It takes a key instead, and `create` says how to give one.
    return f"{create} && agent-box login {FIRST_NAME}"
