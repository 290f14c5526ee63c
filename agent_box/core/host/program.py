"""Finds a program as the sandbox's shell will, and reads which programs a script starts."""

import functools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from agent_box.text.messages import programs as messages
from agent_box_protocol.errors import BoxError

from .disk import Disk
from .paths import within, within_any

HEAD_BYTES = 4096


class FoundProgram(NamedTuple):
    path: str
    shadowed: bool  # a Windows program of the same name comes first on PATH


@functools.cache
def _windows_drives() -> list[str]:
    with open("/proc/self/mounts", errors="surrogateescape") as table:
        return [line.split()[1] for line in table if "drvfs" in line]


def on_windows_drive(path: str) -> bool:
    return bool(re.match(r"/mnt/[a-z](/|$)", path)) or within_any(path, _windows_drives())


def find_program(
    disk: Disk, name: str, search: Sequence[str], cwd: str, install: str | None = None
) -> FoundProgram:
    """Search `search` for `name`. Raises a `BoxError` that lists the places searched."""
    passed_over = []
    shadowed = False
    for folder in [""] if "/" in name else search:
        path = os.path.join(cwd, folder, name)
        # Asking Windows about a file takes milliseconds, so those wait until nothing else is found.
        if "/" not in name and on_windows_drive(path) and not within(path, cwd):
            shadowed = True
            continue
        real = disk.follow(path).real
        if not disk.is_file(real):
            continue
        linked_away = "/" not in name and on_windows_drive(real) and not within(real, cwd)
        if linked_away or disk.read(real, 2) == "MZ":
            shadowed = True
            passed_over.append(messages.PROGRAM_IS_FOR_WINDOWS(path=path))
        elif not disk.is_executable(real):
            passed_over.append(messages.PROGRAM_NOT_EXECUTABLE(path=path))
        else:
            return FoundProgram(path, shadowed)

    if "/" not in name:
        shims = [os.path.join(folder, name) for folder in search if on_windows_drive(folder)]
        passed_over += [
            messages.PROGRAM_BELONGS_TO_WINDOWS(path=shim) for shim in filter(os.path.isfile, shims)
        ]
    advice = passed_over[:1] or [messages.PUT_PROGRAM_ON_PATH()]
    if install:
        advice.append(messages.PROGRAM_INSTALL_COMMAND(command=install))
    if "/" in name:
        path = os.path.normpath(os.path.join(cwd, name))
        message = messages.NO_PROGRAM_AT_PATH(name=name, path=path, advice=advice)
    else:
        message = messages.NO_PROGRAM_ON_PATH(name=name, folders=":".join(search), advice=advice)
    raise BoxError("not_found", message, program=name)


def interpreter(head: str) -> str | None:
    """The path, or the name given to `env`, on a script's first line."""
    words = head[2:].partition("\n")[0].split() if head.startswith("#!") else []
    if words and os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    return words[0] if words else None


def exec_targets(head: str, home: str) -> list[str]:
    """The absolute paths that a wrapper script execs, as pip's and Hermes's launchers do."""
    if not head.startswith("#!"):
        return []
    text = re.sub(r"\$HOME\b|\$\{HOME\}|~(?=/)", lambda _: home, head)
    found = re.findall(r"""\bexec'? +(?:"(/[^"\n]+)"|'(/[^'\n]+)'|(/\S+))""", text)
    return ["".join(groups) for groups in found]
