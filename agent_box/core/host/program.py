"""Finds a program as the sandbox's shell will, and reads what it hands over to."""

import functools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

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
    """Raises `BoxError` saying where it looked."""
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
            passed_over.append(f" {path} is a Windows program: install the Linux one.")
        elif not disk.is_executable(real):
            passed_over.append(f" {path} is not executable: chmod +x it.")
        else:
            return FoundProgram(path, shadowed)

    if "/" in name:
        where = f"Looked at {os.path.normpath(os.path.join(cwd, name))}."
    else:
        where = f"Looked in {':'.join(search)}."
        shims = [os.path.join(folder, name) for folder in search if on_windows_drive(folder)]
        passed_over += [
            f" {shim} belongs to Windows: install the Linux one."
            for shim in filter(os.path.isfile, shims)
        ]
    advice = passed_over[0] if passed_over else " Install it, or put its folder on PATH."
    if install:
        advice += f" To install it: {install}"
    raise BoxError("not_found", f"No such program: {name}. {where}{advice}", program=name)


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
