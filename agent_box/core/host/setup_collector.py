"""Collects what makes a sandbox behave like the user's own machine."""

import contextlib
import os
import shlex
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from agent_box_protocol.errors import BoxError

from . import project
from .caches import add_caches
from .disk import Disk, DiskCache, Sources, Symlink
from .git_config import entries
from .git_settings import GitSettings, ask_git
from .paths import within
from .program import find_program
from .tool_settings import ToolSettings
from .toolchains import Toolchains
from .user_git import add_git_settings
from .user_setup import UserPaths, UserSetup
from .version_managers import add_version_managers

_PROFILE = Path(__file__).with_name("profile.sh").read_text()
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")

_contents = DiskCache[project.Contents](size=4)


class SetupCollector:
    """Each `add_` method adds to `setup`, and tells `toolchains` which files must be shown."""

    def __init__(
        self, disk: Disk, user: UserPaths, toolchains: Toolchains, *, keep_proxy: bool
    ) -> None:
        """Without `keep_proxy`, proxies are left out: they would be used in place of ours."""
        self.setup = UserSetup()
        self._disk = disk
        self._user = user
        self._toolchains = toolchains
        self._keep_proxy = keep_proxy

    def add_git(
        self, folder: str, cwd: str, git_dirs: Sequence[str], search: Sequence[str], bwrap: str
    ) -> None:
        """Add the git settings that apply in the host's `folder`, which the user reached as `cwd`.

        Git is looked for in `search`, which must hold no folder that a worker can write.
        """
        result = GitSettings()
        with contextlib.suppress(BoxError):  # A machine without git needs no settings for it.
            git = find_program(self._disk, "git", (*_SYSTEM_PATH, *search), "/").path
            result = self._disk.ask(partial(ask_git, bwrap, git, self._user, folder, cwd))
        local = [key for it in git_dirs for key, _ in entries(self._disk.read(f"{it}/config"))]
        add_git_settings(
            result, local, self._user, self._toolchains, self.setup, keep_proxy=self._keep_proxy
        )

    def add_tool_setup(self, top: str, sources: Sources, languages: frozenset[str]) -> None:
        """Add venvs, version managers, settings and caches for the project at `top`.

        `sources` are the folders mounted in the project. Caches come for `languages`, and for the
        languages that the project's files show.
        """
        contents = self._disk.ask(partial(_search, top, sources))
        for venv in contents.venvs:
            self._toolchains.add_venv(venv)
        user, toolchains, setup = self._user, self._toolchains, self.setup
        add_version_managers(user, toolchains, setup)
        for venv in filter(self._disk.is_dir, contents.venvs):
            if python := toolchains.lacks_python(venv):
                setup.broken_venvs[venv] = python
        settings = ToolSettings(self._disk, user, toolchains, setup, keep_proxy=self._keep_proxy)
        settings.collect(top)
        add_caches(languages | contents.languages, top, user, settings, toolchains, setup)
        settings.write()

    def add_login_path(self, path: str) -> None:
        for name in (".profile", ".zprofile"):
            text = f"given_path={shlex.quote(path)}\n{_PROFILE}"
            self.setup.copies[self._user.usual(name)] = text

    def finish(self, links: Collection[Symlink]) -> UserSetup:
        """`setup`, with each path moved to where the sandbox's `links` will lead it."""

        def placed(path: str) -> str:
            for link in self._disk.follow(path).links:
                if link in links and within(path, link.path):
                    target = os.path.join(os.path.dirname(link.path), link.target)
                    path = os.path.normpath(target + path.removeprefix(link.path))
            return path

        setup = self.setup
        setup.copies = {placed(path): text for path, text in setup.copies.items()}
        setup.caches = {placed(path): source for path, source in setup.caches.items()}
        setup.private = list(map(placed, setup.private))
        setup.left_out = list(dict.fromkeys(setup.left_out))
        return setup


def _search(top: str, sources: Sources) -> project.Contents:
    tops = list(dict.fromkeys((top, *sources)))
    key = (top, *sources.items())
    return _contents.get(key, lambda disk: project.search(disk.moved(sources), tops))
