"""The profile for a run that names none, and what to tell a person who has none yet."""

import shutil

from agent_box.text.messages.common import some_of
from agent_box.text.messages.profiles import (
    NO_PROFILE_AND_NO_AGENT,
    NO_PROFILE_FOR_AGENT,
    NO_PROFILE_FOR_AGENTS,
    SEVERAL_PROFILES,
)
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
        message = SEVERAL_PROFILES(names=some_of(found, MAX_NAMED), config=home.config)
        return BoxError("invalid", message, reason="several_profiles", profiles=found[:MAX_NAMED])
    agents = [agent for agent in map(agent_for, AGENT_TYPES) if agent.program]
    installed = [agent for agent in agents if shutil.which(agent.program, path=path)]
    if not installed:
        message = NO_PROFILE_AND_NO_AGENT(
            programs=[agent.program for agent in agents],
            install=agents[0].install,
            steps=_first_steps(agents[0]),
        )
    else:
        first, steps = installed[0].program, _first_steps(installed[0])
        if others := [f"{agent.program} (--type {agent.type})" for agent in installed[1:]]:
            message = NO_PROFILE_FOR_AGENTS(program=first, steps=steps, others=others)
        else:
            message = NO_PROFILE_FOR_AGENT(program=first, steps=steps)
    types = [agent.type for agent in installed]
    return BoxError("invalid", message, reason="no_profile", installed=types)


def _first_steps(agent: Agent) -> str:
    create = f"agent-box create {FIRST_NAME} --type {agent.type}"
    try:
        agent.login(FIRST_NAME)
    except BoxError:
        return create  # This agent takes a key instead, and `create` says how to give one.
    return f"{create} && agent-box login {FIRST_NAME}"
