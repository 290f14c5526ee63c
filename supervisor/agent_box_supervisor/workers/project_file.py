"""`.agent-box.toml`: a project's own set-up and check. Everything here blocks.

It is read once, before a task's first worker starts, so no worker can rewrite its own exam.
"""

import os
import stat
from contextlib import suppress

import msgspec

from agent_box.core.host.paths import parents
from agent_box.core.settings.run_options import TABLE
from agent_box.core.settings.toml_file import TomlFile
from agent_box_protocol.errors import BoxError

NAME = ".agent-box.toml"
MAX_BYTES = 64 * 1024


class ProjectCommands(msgspec.Struct, frozen=True):
    setup: str | None = None
    check: str | None = None


def project_top(folder: str) -> str:
    """The top of the repository that `folder` is in, or else `folder` itself."""
    tops = (top for top in (folder, *parents(folder)) if os.path.lexists(f"{top}/.git"))
    return next(tops, folder)


def read(top: str) -> ProjectCommands:
    """Raises `BoxError`, naming the line of a mistake."""
    path = os.path.join(top, NAME)
    try:
        info = os.lstat(path)
    except FileNotFoundError:
        return ProjectCommands()
    # A worker may have left it, so it must not lead to another file or block the reader.
    if not stat.S_ISREG(info.st_mode):
        raise BoxError("invalid", f"{path} is a link or a folder. Put a plain file there.")
    if info.st_size > MAX_BYTES:
        message = f"{path} is over {MAX_BYTES >> 10} KiB. Move long commands into a script."
        raise BoxError("invalid", message)
    file = TomlFile(path)
    options = {name for option in TABLE for name in (option.name, option.flag, option.key)}
    for key in file.data:
        if key in options and key not in ProjectCommands.__struct_fields__:
            cause = f"{key} cannot be set by a project, only setup and check."
            raise file.mistake(key, f"{cause} Give it with the run, or in a profile.")
    for key, value in file.data.items():
        if isinstance(value, str) and "\0" in value:
            raise file.mistake(key, f"{key} holds a NUL byte. Remove it.")
    return file.convert(file.data, ProjectCommands)


class Watch:
    """Notices a worker changing the file, which would judge the next task differently."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(project_top(folder), NAME)
        self._before = self._content()

    def warnings(self) -> list[str]:
        if self._content() == self._before:
            return []
        return [
            f"{NAME} changed during the run. This task keeps the check that it began with, but "
            "a new task would use the changed file: look at it first."
        ]

    def _content(self) -> bytes | int | None:
        """The kind of file stands in for the content of one that is not plain."""
        with suppress(OSError):
            if not stat.S_ISREG(mode := os.lstat(self._path).st_mode):
                return mode
            with open(os.open(self._path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read(MAX_BYTES + 1)
        return None
