"""Finds the path through symlinks by which the user's git settings know a project.

Git matches `includeIf "gitdir:…"` against a repository's real path, and against the path in `$PWD`.
It does not resolve the links in a pattern, so a pattern with a link needs the right `$PWD`.
"""

import os
import re
from collections.abc import Iterable, Iterator

from .disk import Disk
from .paths import parents, within
from .user_setup import UserPaths

_CONDITION = re.compile(r"includeif\.gitdir(?P<any_case>/i)?:(?P<pattern>.+)\.path")


def linked_spellings(
    disk: Disk, user: UserPaths, project: str, cwd: str, keys: Iterable[str]
) -> list[str]:
    """Other paths to the real path `project`: by the links that the user took to reach it, and by
    those in the patterns among the settings' `keys`."""
    spellings = []
    for path in filter(None, (cwd, user.named("PWD"), *_pattern_folders(disk, user, keys))):
        for folder in (path, *parents(path)):
            real, links = disk.follow(folder)
            if links and within(project, real):
                spellings.append(os.path.normpath(f"{folder}/{os.path.relpath(project, real)}"))
                break
    return [it for it in dict.fromkeys(spellings) if disk.follow(it).real == project]


def _pattern_folders(disk: Disk, user: UserPaths, keys: Iterable[str]) -> Iterator[str]:
    """The part of each absolute `gitdir` pattern that comes before its first wildcard."""
    for condition in filter(None, map(_CONDITION.fullmatch, keys)):
        pattern = user.expand(condition["pattern"])
        if not pattern.startswith("/"):
            continue
        folder = ""
        for name in filter(None, pattern.split("/")):
            if re.search(r"[*?[]", name):
                break
            if condition["any_case"] and not disk.mode(disk.follow(f"{folder}/{name}").real):
                names = disk.names(disk.follow(folder).real)
                folder += "/" + next((it for it in names if it.lower() == name.lower()), name)
            else:
                folder += f"/{name}"
        yield folder
