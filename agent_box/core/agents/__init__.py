"""The agents that agent-box can drive. Each adapter is imported when it is first asked for."""

from __future__ import annotations

from importlib import import_module

from agent_box.text.messages.agent_setup import UNKNOWN_AGENT_TYPE
from agent_box_protocol.errors import BoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from agent_box_protocol.objects import ProfileInfo

    from .base import Agent

_MODULES = {
    "cc": "claude",
    "codex": "codex",
    "opencode": "opencode",
    "hermes": "hermes",
    "dsh": "dsh",
    "gemini": "gemini",
    "qwen": "qwen",
    "copilot": "copilot",
    "acp": "any_acp",
}
AGENT_TYPES = tuple(_MODULES)


def canonical_type(name: str) -> str:
    """The usual spelling of an agent type. `agent_for` says whether it exists."""
    name = name.strip().lower()
    return "cc" if name == "claude" else name


def agent_for(agent_type: str, command: str | None = None, state: Sequence[str] = ()) -> Agent:
    """The adapter for a type in any spelling. Raises `BoxError` for an unknown one.

    The type `acp` has no program or folders but those of a profile: see `Profile.agent`.
    """
    module = _MODULES.get(canonical_type(agent_type))
    if module is None:
        raise BoxError("invalid", UNKNOWN_AGENT_TYPE(name=repr(agent_type), known=AGENT_TYPES))
    adapter = import_module(f"{__name__}.{module}")
    agent: Agent = adapter.AnyAcp(command, state) if module == "any_acp" else adapter.AGENT
    return agent


def agent_of_profile(info: ProfileInfo) -> Agent:
    """The adapter of a profile, as a client sees it."""
    return agent_for(str(info["agent_type"]), info.get("command"), info.get("state", ()))
