"""Creating, changing and deleting profiles."""

import os
import shlex
import tempfile

from agent_box.text.messages.profiles import (
    ACP_SETUP_NOT_COPIED,
    PROFILE_EXISTS,
    PROFILE_IN_USE,
    PROFILE_NAME_RESERVED,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import ProfileCreateParams, ProfileUpdateParams
from agent_box_protocol.objects import ProfileInfo

from .. import database
from ..agents import canonical_type
from ..agents.base import Agent
from ..database.schema import transaction
from ..settings.allowed_hosts import check_base_url
from ..settings.home import Home
from . import old_launcher, settings
from .copying import HOST, copy_setup
from .files import locked, remove_tree
from .gateway_switch import write_with_keys
from .profile import check_name, load, locate
from .report import show
from .settings import ProfileSettings


def create(home: Home, params: ProfileCreateParams) -> ProfileInfo:
    """The profile appears whole or not at all. Its `warnings` say what `copy_from` left out."""
    name = params["name"]
    check_name(name)
    if name == HOST:
        raise BoxError("invalid", PROFILE_NAME_RESERVED(name=HOST))
    kind, command, state = params["agent_type"], params.get("command"), params.get("state", ())
    if canonical_type(kind) == "acp" and params.get("copy_from", HOST) != HOST:
        source = load(home, params["copy_from"])
        command, state = command or source.command, state or list(source.state)
    agent = settings.agent_of(kind, command, state)
    if agent.type == "acp" and params.get("copy_from") == HOST:
        raise BoxError("invalid", ACP_SETUP_NOT_COPIED())
    directory = os.path.join(home.profiles, name)
    home.ensure()
    Home(home.profiles).ensure()
    with locked(home.profiles):
        if os.path.lexists(directory):
            raise BoxError("conflict", PROFILE_EXISTS(name=name, quoted=shlex.quote(name)))
        with tempfile.TemporaryDirectory(dir=home.profiles, prefix=".new-") as staging:
            draft = os.path.join(staging, "profile")
            for folder in ("", *agent.state):
                os.mkdir(os.path.join(draft, folder), 0o700)
            base, left_out = ProfileSettings(agent.type), list[str]()
            if "copy_from" in params:
                base, left_out = copy_setup(home, params["copy_from"], agent, draft)
            new = ProfileSettings(
                agent.type,
                params.get("description") or None,
                params.get("path") or base.path,
                {**base.env, **params.get("env", {})},
                base.options | params.get("options", {}),
                command,
                _own_folders(agent),
                _endpoint(params.get("endpoint", base.endpoint)),
            )
            settings.write(draft, new)
            os.rename(draft, directory)
    info = show(home, name)
    info["warnings"][:0] = left_out
    return info


def update(home: Home, params: ProfileUpdateParams) -> ProfileInfo:
    """A profile of the earlier launcher gains a `profile.toml`, and keeps its own files."""
    name = params["name"]
    with locked(locate(home, name)):
        old = load(home, name)
        env = {**old.env, **params.get("env", {})}
        command = params.get("command", old.command)
        agent = settings.agent_of(old.agent_type, command, params.get("state", old.state))
        new = ProfileSettings(
            old.agent_type,
            params.get("description", old.description) or None,
            params.get("path", old.path) or None,
            {key: value for key, value in env.items() if value is not None},
            command=command,
            state=_own_folders(agent),
            endpoint=_endpoint(params.get("endpoint", old.endpoint)),
            gateway_keys=old.gateway_keys,
            options=params.get("options", old.options),
        )
        notices = write_with_keys(old, new, accepts=params.get("accept_endpoint", False))
    info = show(home, name)
    info["warnings"][:0] = notices
    return info


def _endpoint(url: str | None) -> str | None:
    return check_base_url(url) if url else None


def _own_folders(agent: Agent) -> list[str]:
    """The folders that `profile.toml` names. An adapter knows its own."""
    return list(agent.state.values()) if agent.type == "acp" else []


def editable_file(home: Home, name: str) -> str:
    """The path of the profile's `profile.toml`, which is written first if there is none."""
    directory = locate(home, name)
    path = os.path.join(directory, settings.FILE_NAME)
    with locked(directory):
        if not os.path.exists(path):
            try:
                known = old_launcher.read(home, name, directory)
            except BoxError:
                known = ProfileSettings("")  # The type is unknown, so the user must write it in.
            settings.write(directory, known)
    return path


def delete(home: Home, name: str) -> None:
    """Remove the profile with its login and conversations. Its sessions stay in the history."""
    directory = locate(home, name)
    # In a transaction, so that no session starts between the check and the rename.
    with locked(home.profiles), database.opened(home) as db, transaction(db):
        if running := database.running_sessions(db, home, name):
            ids = [str(session_id) for session_id in running]
            message = PROFILE_IN_USE(
                name=name, sessions=[f"#{it}" for it in ids], ids=" ".join(ids)
            )
            raise BoxError("conflict", message, running=running)
        trash = tempfile.mkdtemp(dir=home.profiles, prefix=".deleted-")
        os.rename(directory, os.path.join(trash, "profile"))
    remove_tree(trash)
