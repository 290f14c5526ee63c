"""Reads the settings that are the user's own, with their secrets, and none that a worker wrote."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from agent_box_protocol.errors import BoxError

from ..settings.client_env import FOR_REGISTRIES
from ..settings.toml_file import PastLimitsError, refuse_past_limits
from .disk import Disk
from .git_config import entries
from .paths import parents, within_any
from .settings_formats import Format, Tree
from .tool_settings import SettingsFile
from .user_setup import UserPaths, read_through_links

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")
_VARIABLE = re.compile(r"\$\{(\w+)(?:\?|:?-([^}]*))?\}")


def certificates_in(text: str) -> str:
    """Only the certificates, because a user's file may also hold a key."""
    return "".join(f"{block}\n" for block in _CERTIFICATE.findall(text))


class OwnSettings:
    def __init__(self, disk: Disk, env: Mapping[str, str], writable: Sequence[str]) -> None:
        """`writable` are the folders that a worker may write. Their repositories count too."""
        self._disk = disk
        self.env = dict(env) | {
            name.removeprefix(FOR_REGISTRIES): value
            for name, value in env.items()
            if name.startswith(FOR_REGISTRIES)
        }
        self.user = UserPaths(disk.follow(env["HOME"]).real, env)
        folders = [disk.follow(self.user.expand(it)).real for it in writable]
        homes = (self.user.home, *parents(self.user.home))
        above = {it for folder in folders for it in parents(folder) if it not in homes}
        self._writable = [*folders, *(it for it in above if disk.mode(f"{it}/.git"))]

    def text(self, path: str) -> str:
        if not (path := self.user.expand(path)).startswith("/"):
            return ""
        real, links = self._disk.follow(path)
        if any(within_any(it, self._writable) for it in (real, *(link.path for link in links))):
            return ""
        return read_through_links(self._disk, path)

    def tree_at(self, path: str, format: Format) -> Tree:
        """Empty if it cannot be read. `ToolSettings` warns of that."""
        with suppress(ValueError, RecursionError, PastLimitsError, BoxError):
            if text := self.text(path):
                refuse_past_limits(tree := format.read(text))
                return tree
        return {}

    def tree(self, file: SettingsFile) -> Tree:
        return self.tree_at(self.user.find(file.usual, file.variable), file.format)

    def git(self) -> Iterator[tuple[str, str]]:
        """Git's settings, with those of every file that the user's own files include."""
        user = self.user
        own = [user.find(".config/git/config"), user.usual(".gitconfig")]
        chosen = user.named("GIT_CONFIG_GLOBAL")
        for path in ("/etc/gitconfig", *([chosen] if chosen else own)):
            for key, value in entries(self.text(path)):
                if key.startswith("include") and key.endswith(".path"):
                    included = os.path.join(os.path.dirname(path), user.expand(value))
                    yield from entries(self.text(included))
                yield key, value

    def word(self, value: Any) -> str:
        """A setting's text, unquoted and with `${NAME}` filled in. Empty if one is not set."""
        if not isinstance(value, str):
            return ""
        text = value.strip().strip("\"'")
        if any(not self.env.get(it[1]) and it[2] is None for it in _VARIABLE.finditer(text)):
            return ""
        return _VARIABLE.sub(lambda it: self.env.get(it[1]) or it[2], text)

    def certificates(self, *settings: Any) -> str:
        """Each setting names a file of certificates, or holds some itself."""
        words = [self.word(it).replace("\\n", "\n") for it in settings]
        texts = (it if "\n" in it else self.text(it) for it in words if it)
        # Several tools often name one large bundle, which each project's settings then share.
        return sys.intern("".join(map(certificates_in, texts)))
