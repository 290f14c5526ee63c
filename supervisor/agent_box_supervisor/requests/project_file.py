"""`.agent-box.toml`: a project's own set-up and check. Everything here blocks.

The file is read once, before a task's first worker starts, so that no worker can change the check
that judges it.
"""

import os
import stat
from contextlib import suppress

import msgspec

from agent_box.core.host.paths import parents
from agent_box.core.settings.home import Home
from agent_box.core.settings.run_options import TABLE
from agent_box.core.settings.toml_file import TomlFile
from agent_box.text.messages import check
from agent_box_protocol.errors import BoxError

from ..store.rows import TaskSettings, project_of
from ..workspace.way_to_top import way_to_top

NAME = ".agent-box.toml"
MAX_BYTES = 64 * 1024


class ProjectCommands(msgspec.Struct, frozen=True):
    setup: str | None = None
    check: str | None = None
    preview: str | None = None
    tests: list[str] = []

    def after(self, way_to_top: str) -> "ProjectCommands":
        """The commands are written for the project's top, wherever a task works."""
        setup, check, preview = (
            way_to_top + it if it and it.strip() else it
            for it in (self.setup, self.check, self.preview)
        )
        return ProjectCommands(setup, check, preview, self.tests)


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
    # A worker may have written the file. A link could lead anywhere, and a FIFO would block.
    if not stat.S_ISREG(info.st_mode):
        raise BoxError("invalid", check.PROJECT_FILE_NOT_PLAIN(path=path))
    if info.st_size > MAX_BYTES:
        raise BoxError("invalid", check.PROJECT_FILE_TOO_LARGE(path=path, kib=MAX_BYTES >> 10))
    file = TomlFile(path)
    options = {name for option in TABLE for name in (option.name, option.flag, option.key)}
    for key in file.data:
        if key in options and key not in ProjectCommands.__struct_fields__:
            raise file.mistake(key, check.PROJECT_FILE_SETS_OPTION(key=key))
    for key, value in file.data.items():
        if isinstance(value, str) and "\0" in value:
            raise file.mistake(key, check.PROJECT_FILE_HOLDS_NUL(key=key))
    found = file.convert(file.data, ProjectCommands)
    if wrong := [it for it in found.tests if it.startswith("!") or not it.strip("/ ")]:
        raise file.mistake("tests", check.TEST_PATTERN_MALFORMED(pattern=repr(wrong[0])))
    return found


def read_for_task(home: Home, settings: TaskSettings, task: int | None) -> ProjectCommands:
    """The commands as they are run from the task's folder. Raises `BoxError`."""
    top = project_of(settings)
    return read(top).after(way_to_top(home, settings, task)) if top else ProjectCommands()


class ProjectFileMonitor:
    """Notices a worker changing the file, which would judge the next task differently."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(project_top(folder), NAME)
        self._before = self._content()

    def warnings(self) -> list[str]:
        return [] if self._content() == self._before else [check.PROJECT_FILE_CHANGED(file=NAME)]

    def _content(self) -> bytes | int | None:
        """The file's bytes, its mode if it is not a plain file, or None if it cannot be read."""
        with suppress(OSError):
            if not stat.S_ISREG(mode := os.lstat(self._path).st_mode):
                return mode
            with open(os.open(self._path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read(MAX_BYTES + 1)
        return None
