"""Copies an agent's settings, instructions and skills into a new profile, but never its login.

Two profiles with one refresh token would log each other out. The user's own dotfiles are often
links, and are copied as content. A link in a profile may be a worker's, and is never followed.
"""

import errno
import os
import shutil
import stat
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field

from agent_box.text.messages import Wording
from agent_box.text.messages import profile_copy as messages
from agent_box_protocol.errors import BoxError

from ..agents.base import Agent
from ..settings.home import Home
from ..settings.secrets import names_key_file
from .profile import load
from .secret_removal import remove_secrets, without_secrets
from .settings import ProfileSettings

HOST = "host"
MAX_BYTES = 512 * 1024**2
_MAX_SETTINGS_BYTES = 4 * 1024**2
_MAX_DEPTH = 40
_LOGIN_FILES = {".env", ".git", ".credentials.json", ".credentials.yaml", "auth.json"}


def copy_setup(
    home: Home, source: str, agent: Agent, draft: str
) -> tuple[ProfileSettings, list[str]]:
    """Fill the folder `draft`. Returns the settings to start from, and what was left out."""
    copier = _Copier(follow=source == HOST)
    if source == HOST:
        base, folders = ProfileSettings(agent.type), _host_folders(agent)
    else:
        other = load(home, source)
        if other.agent_type != agent.type:
            message = messages.COPY_FROM_OTHER_AGENT(
                source=source, source_type=other.agent_type, wanted_type=agent.type
            )
            raise BoxError("invalid", message)
        env, options = dict(other.env), deepcopy(other.options)
        if secrets := remove_secrets(env) + remove_secrets(options):
            copier.left_out.append(messages.PROFILE_KEYS_LEFT_OUT(profile=source, keys=secrets))
        base = ProfileSettings(agent.type, None, other.path, env, options, endpoint=other.endpoint)
        folders = {folder: os.path.join(other.directory, folder) for folder in agent.state}
    for entry in agent.settings:
        folder, *inside = entry.split("/")
        copier.copy_entry(folders[folder], inside, os.path.join(draft, entry))
    if source == HOST and not copier.copied and not copier.left_out:
        copier.left_out.append(messages.NOTHING_TO_COPY(folders=list(folders.values())))
    return base, copier.left_out


def _host_folders(agent: Agent) -> dict[str, str]:
    """Where the user's own agent keeps each folder, also if a variable has moved it."""
    user_home = os.path.expanduser("~")
    moved = {usual: os.environ.get(name) for name, usual in agent.env(user_home).items()}
    folders = {}
    for folder, inside in agent.state.items():
        usual = os.path.join(user_home, inside)
        if inside.startswith(".config/") and (config := os.environ.get("XDG_CONFIG_HOME")):
            usual = os.path.join(config, inside.removeprefix(".config/"))
        folders[folder] = moved.get(usual) or usual
    return folders


@dataclass
class _Copier:
    """Walks by descriptor, so that a running worker cannot swap a link in midway."""

    follow: bool
    copied: int = 0  # bytes, counting a block for each entry
    left_out: list[str] = field(default_factory=list)

    def copy_entry(self, root: str, inside: list[str], target: str) -> None:
        with ExitStack() as stack:
            # The root is a mount point in the sandbox, so only the user can have made it a link.
            found = self._open(stack, None, root, root)
            for name in inside:
                root = os.path.join(root, name)
                found = None if found is None else self._open(stack, found, name, root)
            if found is not None:
                os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
                self._copy(found, root, target, ())

    def _open(self, stack: ExitStack, parent: int | None, name: str, path: str) -> int | None:
        guard = 0 if self.follow or parent is None else os.O_NOFOLLOW
        try:
            descriptor = os.open(name, os.O_RDONLY | os.O_NONBLOCK | guard, dir_fd=parent)
        except OSError as error:
            if error.errno == errno.ELOOP and guard:
                self._skip(path, messages.LINK_NOT_COPIED)
            elif error.errno != errno.ENOENT:
                self._skip(path, messages.UNREADABLE_NOT_COPIED, reason=error.strerror)
            elif os.path.islink(path):
                self._skip(path, messages.BROKEN_LINK_NOT_COPIED)
            return None
        stack.callback(os.close, descriptor)
        return descriptor

    def _copy(self, source: int, path: str, target: str, above: tuple[object, ...]) -> None:
        about = os.fstat(source)
        self.copied += 4096 + about.st_size
        if self.copied > MAX_BYTES:
            message = messages.TOO_MUCH_TO_COPY(mib=MAX_BYTES >> 20, path=repr(path))
            raise BoxError("invalid", message)
        here = (about.st_dev, about.st_ino)
        if stat.S_ISREG(about.st_mode):
            self._copy_file(source, about, path, target, is_settings=not above)
        elif not stat.S_ISDIR(about.st_mode):
            self._skip(path, messages.SPECIAL_FILE_NOT_COPIED)
        elif here in above or len(above) >= _MAX_DEPTH:
            self._skip(path, messages.LOOP_NOT_COPIED)
        else:
            os.makedirs(target, 0o700, exist_ok=True)
            for name in sorted(os.listdir(source)):
                inner = os.path.join(path, name)
                with ExitStack() as stack:
                    if name in _LOGIN_FILES or names_key_file(name):
                        self._skip(inner, messages.LOGIN_NOT_COPIED)
                    elif (child := self._open(stack, source, name, inner)) is not None:
                        self._copy(child, inner, os.path.join(target, name), (*above, here))

    def _copy_file(
        self, source: int, about: os.stat_result, path: str, target: str, *, is_settings: bool
    ) -> None:
        with open(source, "rb", closefd=False) as file:
            content = b""
            if is_settings:
                if about.st_size > _MAX_SETTINGS_BYTES:
                    return self._skip(path, messages.LARGE_SETTINGS_NOT_COPIED)
                try:
                    content, secrets = without_secrets(target, file.read(_MAX_SETTINGS_BYTES))
                except (ValueError, RecursionError):
                    return self._skip(path, messages.BROKEN_SETTINGS_NOT_COPIED)
                if secrets:
                    self.left_out.append(messages.FILE_KEYS_LEFT_OUT(path=repr(path), keys=secrets))
            with open(target, "wb") as copy:
                os.fchmod(copy.fileno(), 0o600 | about.st_mode & 0o100)
                if is_settings:
                    copy.write(content)
                else:
                    shutil.copyfileobj(file, copy)
        return None

    def _skip(self, path: str, wording: Wording, **args: object) -> None:
        warning = wording(path=repr(path), **args)
        if warning not in self.left_out:
            self.left_out.append(warning)
