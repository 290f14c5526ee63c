"""`profile.toml`: reading it, and changing it without disturbing the user's comments."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from agent_box.text.messages.agent_setup import ACP_COMMAND_MISSING, COMMAND_ONLY_FOR_ACP
from agent_box.text.messages.profile_file import (
    AGENT_TYPE_MISSING,
    OPTION_OUTSIDE_ITS_SECTION,
    PRICE_MALFORMED,
    PRICE_NAME_UNQUOTED,
    PROFILE_SECTION_EXPECTED,
    PROFILE_TEXT_UNWRITABLE,
    PROFILE_VALUE_WRONG,
    VARIABLE_NAME_MALFORMED,
    VARIABLE_NAMED_AS_OPTION,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ProfileOptions

from ..agents import agent_for
from ..agents.any_acp import state_folders
from ..agents.base import Agent
from ..settings.allowed_hosts import check_base_url
from ..settings.files import replace_file
from ..settings.option_kinds import TEXTS, read_text
from ..settings.run_options import IN_PROFILES, as_stored, with_implied
from ..settings.toml_file import TomlFile

FILE_NAME = "profile.toml"

_PRICE_KEYS = {"input", "output", "cached", "cache_write"}
_TEMPLATE = """\
# agent-box's settings for this profile. The agent never sees this file.
agent_type = ""

[env]
# Variables for the agent, such as ANTHROPIC_BASE_URL = "https://example.com".

[options]
# Defaults for every run: timeout = "10m", memory = "2G", model, agent_args, ro, rw,
# net = "none", "allow", "standard", "public" or "host", allow_hosts, and worktree = true.
# allow_hosts adds to the standard network only if net = "standard" is written too.
"""


@dataclass(frozen=True)
class ProfileSettings:
    agent_type: str
    description: str | None = None
    path: str | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    options: ProfileOptions = field(default_factory=ProfileOptions)
    command: str | None = None
    state: Sequence[str] = ()
    endpoint: str | None = None
    gateway_keys: Sequence[str] = field(default=(), repr=False)  # `held_keys` in the file
    prices: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # `write` ignores them


def agent_of(agent_type: str, command: str | None, state: Sequence[str]) -> Agent:
    """The agent that these settings describe. Raises `BoxError` if they do not fit its type."""
    agent = agent_for(agent_type, command, state)
    if agent.type == "acp" and command is None:
        raise BoxError("invalid", ACP_COMMAND_MISSING())
    if agent.type != "acp" and (command is not None or state):
        raise BoxError("invalid", COMMAND_ONLY_FOR_ACP(agent_type=agent.type))
    return agent


def read(directory: str) -> ProfileSettings | None:
    """None if the profile has no such file."""
    written = _read_as_written(directory)
    if written is None:
        return None
    return replace(written, options=cast(ProfileOptions, with_implied(as_stored(written.options))))


def _read_as_written(directory: str) -> ProfileSettings | None:
    try:
        file = TomlFile(os.path.join(directory, FILE_NAME))
    except FileNotFoundError:
        return None

    def checked(key: str, value: object, parse: Callable[[Any], Any]) -> Any:
        try:
            return parse(value)
        except BoxError as error:
            raise file.mistake(key, PROFILE_VALUE_WRONG(key=key, cause=error.message)) from None

    for table in (file.data, checked("env", file.data.get("env", {}), _table)):
        if key := next((key for key in table if key in IN_PROFILES), None):
            raise file.mistake(key, OPTION_OUTSIDE_ITS_SECTION(key=key))
    file.refuse_unknown(file.data, _TOP)
    if "agent_type" not in file.data:
        raise file.mistake("agent_type", AGENT_TYPE_MISSING())
    top = {key: checked(key, value, _TOP[key]) for key, value in file.data.items()}
    file.refuse_unknown(top.get("options", {}), IN_PROFILES)
    options = {
        IN_PROFILES[key].name: checked(key, value, IN_PROFILES[key].kind.read)
        for key, value in top.get("options", {}).items()
    }
    env = {
        name: checked(name, (name, value), lambda pair: _variable(*pair))
        for name, value in top.get("env", {}).items()
    }
    kind, command, state = top["agent_type"], top.get("command"), top.get("state", ())
    blamed = next(key for key in ("command", "state", "agent_type") if key in top)
    checked(blamed, None, lambda _: agent_of(kind, command, state))
    prices = {name: checked(name, price, _price) for name, price in top.get("prices", {}).items()}
    plain = ProfileSettings(
        kind, top.get("description"), top.get("path"), env, cast(ProfileOptions, options)
    )
    gateway = {
        "endpoint": top.get("endpoint"),
        "gateway_keys": top.get("held_keys", ()),
        "prices": prices,
    }
    return replace(plain, command=command, state=state, **gateway)


def write(directory: str, new: ProfileSettings) -> None:
    """Make the file say `new`, touching only the lines whose meaning changes."""
    import tomlkit

    options = new.options.copy()
    if options.get("allow_hosts"):
        options.setdefault("net", "standard")  # With no mode, the file would mean `allow`.
    wanted: dict[str, dict[str, Any]] = {
        "": _spell_top(new),
        "env": {name: _variable(name, value) for name, value in new.env.items()},
        "options": _file_values(options),
    }
    for key, value in wanted["options"].items():
        IN_PROFILES[key].kind.read(value)
    path = os.path.realpath(os.path.join(directory, FILE_NAME))
    old = _read_as_written(directory)
    document = tomlkit.parse(TomlFile(path).text if old else _TEMPLATE)
    old = old or ProfileSettings("")
    present: dict[str, Mapping[str, Any]] = {
        "": _spell_top(old),
        "env": old.env,
        "options": _file_values(old.options),
    }
    for section, values in wanted.items():
        for key in {**present[section], **values}:
            if values.get(key) != present[section].get(key):
                table = document.setdefault(section, tomlkit.table()) if section else document
                if values.get(key) is None:
                    table.pop(key, None)
                else:
                    table[key] = values[key]
    try:
        content = tomlkit.dumps(document).encode()
        tomllib.loads(content.decode())
    except (UnicodeEncodeError, tomllib.TOMLDecodeError):
        raise BoxError("invalid", PROFILE_TEXT_UNWRITABLE(file=FILE_NAME)) from None
    replace_file(path, content)


def _spell_top(settings: ProfileSettings) -> dict[str, Any]:
    plain = {
        key: getattr(settings, key)
        for key in ("agent_type", "description", "path", "command", "endpoint")
    }
    return plain | {
        "state": [f"~/{path}" for path in settings.state] or None,
        "held_keys": list(settings.gateway_keys) or None,
    }


def _file_values(options: ProfileOptions) -> dict[str, Any]:
    """Options as the file has them."""
    given = cast(dict[str, Any], options)
    return {key: o.kind.spell(given[o.name]) for key, o in IN_PROFILES.items() if o.name in given}


def _variable(name: str, value: object) -> str:
    """No message here quotes the value, which may be a secret."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise BoxError("invalid", VARIABLE_NAME_MALFORMED(name=repr(name.partition("=")[0])))
    if name in IN_PROFILES:
        raise BoxError("invalid", VARIABLE_NAMED_AS_OPTION(name=name))
    return str(value).lower() if isinstance(value, int) else read_text(value)


def _price(value: object) -> dict[str, float]:
    price = value if isinstance(value, dict) else {}
    fits = all(type(it) in (int, float) and 0 <= it < 10**6 for it in price.values())
    if not (fits and {"input", "output"} <= price.keys() <= _PRICE_KEYS):
        is_dotted = any(isinstance(it, dict) for it in price.values())
        how = PRICE_MALFORMED()
        raise BoxError("invalid", PRICE_NAME_UNQUOTED(how=how) if is_dotted else how)
    return price


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BoxError("invalid", PROFILE_SECTION_EXPECTED())
    return value


_TOP: dict[str, Callable[[Any], Any]] = {
    "agent_type": lambda value: agent_for(read_text(value)).type,
    "description": read_text,
    "path": read_text,
    "command": read_text,
    "state": lambda value: list(state_folders(TEXTS.read(value)).values()),
    "endpoint": lambda value: check_base_url(read_text(value)),
    "held_keys": TEXTS.read,
    "prices": _table,
    "env": _table,
    "options": _table,
}
