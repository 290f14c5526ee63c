"""What comes along from the user's machine besides programs, as the survey collects it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from .disk import Disk
from .paths import within

# The variable that moves each standard folder, by the folder's usual place in home.
_XDG = {".config": "XDG_CONFIG_HOME", ".cache": "XDG_CACHE_HOME", ".local/share": "XDG_DATA_HOME"}


@dataclass
class UserSetup:
    copies: dict[str, str] = field(default_factory=dict)  # path inside: text with no secret
    caches: dict[str, str] = field(default_factory=dict)  # path inside: the user's folder
    usable_read_only: set[str] = field(default_factory=set)  # among the caches' own folders
    private: list[str] = field(default_factory=list)  # folders outside home that tools write to
    broken_venvs: dict[str, str] = field(default_factory=dict)  # each one's hidden Python
    env: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # the names of settings, never their values
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class UserPaths:
    """Where the user's tools look for their files on the host."""

    home: str  # real
    locations: Mapping[str, str]

    def expand(self, path: str) -> str:
        for prefix in ("~", "$HOME", "${HOME}"):
            if within(path, prefix):
                return os.path.normpath(self.home + path.removeprefix(prefix))
        return path

    def named(self, variable: str | None) -> str | None:
        path = self.expand(self.locations.get(variable or "", ""))
        return os.path.normpath(path) if path.startswith("/") else None

    def usual(self, relative: str) -> str:
        return f"{self.home}/{relative}"

    def find(self, relative: str, variable: str | None = None) -> str:
        """Where the file that is usually at `relative` in home is for this user."""
        if path := self.named(variable):
            return path
        for folder, xdg in _XDG.items():
            if within(relative, folder) and (moved := self.named(xdg)):
                return moved + relative.removeprefix(folder)
        return self.usual(relative)


def read_through_links(disk: Disk, path: str) -> str:
    """For the user's own dotfiles, which are often links. A BOM and CRLF are taken out."""
    return disk.read(disk.follow(path).real).removeprefix("\ufeff").replace("\r\n", "\n")
