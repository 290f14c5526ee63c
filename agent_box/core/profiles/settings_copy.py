"""A task's copy of the settings in a profile. Everything here blocks, and raises `OSError`.

Paths are relative to the profile, and to the folder that holds the task's copy.
"""

import hashlib
import json
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from ..host import beneath
from ..host.paths import within
from .layouts import LAYOUTS
from .profile import Profile

# A folder that is larger than this is shown in place of being copied.
MAX_COPIED_FILES, MAX_COPIED_BYTES = 500, 8 << 20
_CLAUDE_JSON = "dot-claude/.claude.json"


@dataclass
class Settings:
    files: dict[str, os.stat_result] = field(default_factory=dict)  # parents first
    large: list[str] = field(default_factory=list)


def list_settings(profile: Profile) -> Settings:
    layout, found = LAYOUTS[profile.agent_type], Settings()
    for name in profile.agent.state:
        top = f"{profile.directory}/{name}"
        for entry, info in beneath.entries(top):
            if not layout.is_setting(f"{name}/{entry}"):
                continue
            below = dict(islice(beneath.walk(top, entry), MAX_COPIED_FILES + 1))
            size = sum(it.st_size for it in below.values() if not stat.S_ISDIR(it.st_mode))
            is_large = len(below) > MAX_COPIED_FILES or size > MAX_COPIED_BYTES
            if is_large and stat.S_ISDIR(info.st_mode):
                found.large.append(f"{name}/{entry}")
            else:
                found.files |= {f"{name}/{path}": it for path, it in below.items()}
    return found


def refresh(
    profile: Profile,
    state: str,
    files: Mapping[str, os.stat_result],
    texts: Mapping[str, str],
    copied: Mapping[str, str],
    project: str,
) -> dict[str, str]:
    """Copy what has changed in the profile since `copied`, which an earlier call returned.

    The task keeps its own version of every other file. `texts` stand in for the profile's files.
    """
    stamps = {path: _stamp(info) for path, info in files.items()}
    stamps |= {path: hashlib.sha256(os.fsencode(it)).hexdigest() for path, it in texts.items()}
    for path in sorted(copied.keys() - stamps.keys(), reverse=True):
        beneath.remove(state, path)
    for path, stamp in list(stamps.items()):
        if copied.get(path) == stamp and beneath.status(state, path):
            continue
        name, _, inside = path.partition("/")
        source = f"{profile.directory}/{name}"
        try:
            content = os.fsencode(texts[path]) if path in texts else None
            if path == _CLAUDE_JSON and path in files and stat.S_ISREG(files[path].st_mode):
                with beneath.reading(source, inside) as file:
                    content = _for_one_project(content or file.read(), project)
            if content is None:
                beneath.copy(source, f"{state}/{name}", inside, files[path])
            else:
                with beneath.writing(state, path) as file:
                    file.write(content)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            del stamps[path]  # A launch has just removed it, or the user cannot read it either.
    return stamps


def _stamp(info: os.stat_result) -> str:
    if stat.S_ISDIR(info.st_mode):
        return "folder"
    return f"{info.st_ino} {info.st_size} {info.st_mtime_ns} {info.st_ctime_ns}"


def _for_one_project(content: bytes, project: str) -> bytes:
    """Claude Code's own file also has each project's prompts, servers and their keys."""
    with suppress(ValueError, RecursionError, AttributeError):
        state = json.loads(content)
        projects = {}
        for path, entry in state.get("projects", {}).items():
            if within(path, project):
                projects[path] = entry
            elif within(project, path) and entry.get("hasTrustDialogAccepted"):
                projects[path] = {"hasTrustDialogAccepted": True}
        state.pop("githubRepoPaths", None)
        return json.dumps(
            {"hasCompletedOnboarding": True} | state | {"projects": projects}
        ).encode()
    return b"{}"
