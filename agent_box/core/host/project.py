"""Looks through a project for its venvs and languages, and above it for its instructions."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .caches import languages_of
from .disk import Disk, ResolvedPath
from .paths import parents, within

MAX_FOLDERS = 3000  # the nearest to the top are searched first
MAX_INSTRUCTION_FILES = 100

_NOT_SEARCHED = (".git", "node_modules", "__pycache__", "site-packages", ".agent-box")
_INSTRUCTIONS = (
    *("AGENTS.md", "AGENTS.override.md", "AGENTS.local.md", "agents.md", "AGENT.md", "CONTEXT.md"),
    *("CLAUDE.md", "CLAUDE.local.md", "claude.md", ".claude/CLAUDE.md", "GEMINI.md", "QWEN.md"),
    *("HERMES.md", ".hermes.md", ".cursorrules", ".github/copilot-instructions.md"),
)
_RULE_FOLDERS = (".claude/rules", ".cursor/rules", ".github/instructions")
_PROSE = (".md", ".mdc", ".cursorrules")


class Contents(NamedTuple):
    venvs: tuple[str, ...] = ()
    languages: frozenset[str] = frozenset()


def search(disk: Disk, tops: Sequence[str]) -> Contents:
    venvs, names = [], set[str]()
    pending = deque(
        [tops[0], *(it for it in tops[1:] if os.path.basename(it) not in _NOT_SEARCHED)]
    )
    for _ in range(MAX_FOLDERS):
        if not pending:
            break
        folder = pending.popleft()
        folders, others = disk.split(folder)
        names.update(others)
        venvs += [f"{folder}/{name}" for name in (".venv", "venv") if name in others]
        if "pyvenv.cfg" in others:
            venvs.append(folder)
        # The tag marks build output, such as cargo's `target`. Tox keeps its venvs under one.
        skipped = "pyvenv.cfg" in others or ("CACHEDIR.TAG" in others and "/.tox" not in folder)
        if not skipped or folder in tops:
            pending += [f"{folder}/{name}" for name in folders if name not in _NOT_SEARCHED]
    return Contents(tuple(dict.fromkeys(venvs)), languages_of(names))


def repository_top(disk: Disk, folder: str, homes: Sequence[str]) -> str | None:
    """The top of the repository that `folder` is in. One that holds all of home does not count."""
    for top in (folder, *parents(folder)):
        if any(within(home, top) for home in homes) or disk.mode(top) & 0o1000:  # sticky, as /tmp
            return None
        if disk.is_file(f"{top}/.git") or disk.mode(disk.follow(f"{top}/.git/HEAD").real):
            return top
    return None


def instruction_files(disk: Disk, top: str, cwd: str) -> list[ResolvedPath]:
    """Those from `top` down to the folder above `cwd`, and the files that they import with `@`."""
    folders = [folder for folder in parents(cwd) if within(folder, top)]
    pending = deque(path for folder in folders for path in _candidates(disk, folder))
    found: dict[str, ResolvedPath] = {}
    while pending and len(found) < MAX_INSTRUCTION_FILES:
        path = pending.popleft()
        resolved = disk.follow(path)
        # Whoever wrote the repository chose these names, so they lead only to its own prose.
        is_prose = within(resolved.real, top) and resolved.real.endswith(_PROSE)
        if is_prose and path not in found and disk.is_file(resolved.real):
            found[path] = resolved
            for name in re.findall(r"(?<!\S)@([\w./-]+\.md)\b", disk.read(resolved.real)):
                pending.append(os.path.normpath(os.path.join(os.path.dirname(path), name)))
    return list(found.values())


def _candidates(disk: Disk, folder: str) -> Iterator[str]:
    yield from (f"{folder}/{name}" for name in _INSTRUCTIONS)
    pending = [f"{folder}/{name}" for name in _RULE_FOLDERS]
    while pending:
        folders, others = disk.split(rules := pending.pop())
        yield from (f"{rules}/{name}" for name in others)
        pending += [f"{rules}/{name}" for name in folders]
