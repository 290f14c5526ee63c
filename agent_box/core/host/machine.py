"""Collects what makes a sandbox behave like the user's own machine."""

import contextlib
import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from agent_box_protocol.errors import BoxError

from . import project
from .caches import carry_caches
from .carried import Carried, User, read_through_links
from .disk import Disk, Link, Memory
from .git_config import entries
from .git_settings import Answer, ask_git
from .paths import within
from .program import find_program
from .tool_settings import ToolSettings
from .toolchains import Toolchains
from .user_git import carry_git
from .version_managers import carry_version_managers

_PROFILE = Path(__file__).with_name("profile.sh").read_text()
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")

_contents = Memory[project.Contents](size=4)


class Machine:
    """Each `add_` method adds to `carried`, and to `tools` the files that it needs to be shown."""

    def __init__(self, disk: Disk, user: User, tools: Toolchains, *, keep_proxy: bool) -> None:
        """Without `keep_proxy`, proxies are left out: they would be used in place of ours."""
        self.carried = Carried()
        self._disk = disk
        self._user = user
        self._tools = tools
        self._keep_proxy = keep_proxy

    def add_git(
        self, folder: str, git_dirs: Sequence[str], search: Sequence[str], bwrap: str
    ) -> None:
        """The settings that apply in the host's `folder`. `search` holds no worker's folder."""
        answer = Answer()
        with contextlib.suppress(BoxError):  # A machine without git needs no settings for it.
            git = find_program(self._disk, "git", (*_SYSTEM_PATH, *search), "/").path
            answer = self._disk.ask(partial(ask_git, bwrap, git, self._user, folder))
        local = [key for it in git_dirs for key, _ in entries(self._disk.read(f"{it}/config"))]
        carry_git(answer, local, self._user, self._tools, self.carried, keep_proxy=self._keep_proxy)
        named = {it.key: it.value for it in answer.settings}.get("core.excludesfile")
        path = self._user.expand(named) if named else self._user.find(".config/git/ignore")
        if path.startswith("/"):
            self.carried.ignore_rules = read_through_links(self._disk, path)

    def add_tools(self, top: str, sources: Mapping[str, str], languages: frozenset[str]) -> None:
        """For the project at `top`, in which `sources` are mounted. It may show more languages."""
        contents = self._disk.ask(partial(_search, top, sources))
        for venv in contents.venvs:
            self._tools.add_venv(venv)
        user, tools, carried = self._user, self._tools, self.carried
        carry_version_managers(user, tools, carried)
        for venv in filter(self._disk.is_dir, contents.venvs):
            if python := tools.lacks_python(venv):
                carried.stranded_venvs[venv] = python
        settings = ToolSettings(self._disk, user, tools, carried, keep_proxy=self._keep_proxy)
        settings.collect(top)
        carry_caches(languages | contents.languages, top, user, settings, tools, carried)
        settings.write()

    def add_login_path(self, path: str) -> None:
        for name in (".profile", ".zprofile"):
            text = f"given_path={shlex.quote(path)}\n{_PROFILE}"
            self.carried.copies[self._user.usual(name)] = text

    def settle(self, links: Collection[Link]) -> Carried:
        """`carried`, with each path moved to where the sandbox's `links` will lead it."""

        def placed(path: str) -> str:
            for link in self._disk.follow(path).links:
                if link in links and within(path, link.path):
                    target = os.path.join(os.path.dirname(link.path), link.target)
                    path = os.path.normpath(target + path.removeprefix(link.path))
            return path

        carried = self.carried
        carried.copies = {placed(path): text for path, text in carried.copies.items()}
        carried.caches = {placed(path): source for path, source in carried.caches.items()}
        carried.private = list(map(placed, carried.private))
        carried.left_out = list(dict.fromkeys(carried.left_out))
        return carried


def _search(top: str, sources: Mapping[str, str]) -> project.Contents:
    tops = list(dict.fromkeys((top, *sources)))
    key = (top, *sources.items())
    return _contents.get(key, lambda disk: project.search(disk.moved(sources), tops))
