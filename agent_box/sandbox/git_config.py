"""Reads the few git settings that a sandbox needs. Running git would cost more than bwrap does."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from .disk import Disk

_MAX_INCLUDE_DEPTH = 10  # git's own limit
_ENTRY = re.compile(
    r"""[#;].*
    | \[ (?P<section>[\w.-]+) (?:[ \t]+ "(?P<sub>(?:[^"\\\n]|\\.)*)")? \]
    | (?P<key>[A-Za-z][\w-]*) [ \t]* =
      (?P<value>(?: "(?:[^"\\\n]|\\[\s\S])*" | \\[\s\S] | [^"\\#;\n] )*)
    | [\w-]+
    """,
    re.VERBOSE,
)
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": ""}


def entries(text: str) -> Iterator[tuple[str, str]]:
    """Each `section[.subsection].key` with its value, in the file's order."""
    section = ""
    for match in _ENTRY.finditer(text.replace("\r\n", "\n")):
        if match["section"]:
            section = match["section"].lower() + (f".{match['sub']}" if match["sub"] else "")
        elif match["key"]:
            value = re.sub(r'"|\\([\s\S])', _unescape, match["value"].strip())
            yield f"{section}.{match['key'].lower()}", value


def _unescape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[1], match[1] or "")


def identity_file(disk: Disk, home: str, git_dir: str | None) -> str:
    """A `.gitconfig` that holds the user's name and email and nothing else, or ''."""
    settings: dict[str, str] = {}

    def read(path: str, depth: int) -> None:
        folder = os.path.dirname(path)
        for key, value in entries(disk.read(disk.follow(path).real)):
            settings[key] = value
            if depth < _MAX_INCLUDE_DEPTH and _includes(key, home, folder, git_dir):
                read(os.path.join(folder, _expand(value, home)), depth + 1)

    read(f"{home}/.config/git/config", 0)
    read(f"{home}/.gitconfig", 0)
    lines = [
        f'\t{key} = "{_escape(settings[f"user.{key}"])}"\n'
        for key in ("name", "email")
        if f"user.{key}" in settings
    ]
    return "[user]\n" + "".join(lines) if lines else ""


def _escape(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _expand(path: str, home: str) -> str:
    return home + path[1:] if path.startswith("~/") else path


def _includes(key: str, home: str, folder: str, git_dir: str | None) -> bool:
    condition = re.fullmatch(r"includeif\.gitdir(/i)?:(.+)\.path", key)
    if not condition or not git_dir:
        return key == "include.path"
    pattern = _expand(condition[2], home)
    if pattern.startswith("./"):
        pattern = folder + pattern[1:]
    elif not pattern.startswith("/"):
        pattern = "*/" + pattern
    if pattern.endswith("/"):
        pattern += "*"
    if condition[1]:
        return fnmatchcase(git_dir.lower(), pattern.lower())
    return fnmatchcase(git_dir, pattern)
