"""The hosts that `agent-box allow` has admitted for each project. Everything here blocks.

A list is a file in agent-box's home with one host a line, so no worker can write it.
"""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from agent_box.text.messages import project_hosts as messages
from agent_box_protocol.errors import BoxError

from ..host.disk import Disk
from ..host.project import repository_top
from ..host.repository import find_repository
from ..settings.allowed_hosts import LOOPBACK, Target, loopback_addresses, parse_rule
from ..settings.files import replace_file
from ..settings.home import Home, storage_error
from ..settings.host_presets import expand

NETS = ("standard", "public")  # the networks that a project's list adds to
MAX_HOSTS = 200


def project_at(folder: str) -> str:
    """The folder whose list holds in `folder`: its repository's main work tree, or else itself."""
    disk, folder = Disk(), os.path.realpath(folder)
    top = repository_top(disk, folder, [os.path.realpath(os.path.expanduser("~"))]) or folder
    # A worker may have written a `.git` file, so it counts only if the repository points back.
    found = find_repository(disk, top) if disk.is_file(f"{top}/.git") else None
    if found and found.git_dir != found.common_dir:
        return found.common_dir.removesuffix("/.git")
    return top


def as_listed(patterns: Iterable[str]) -> list[str]:
    """`patterns` in the one way that a list writes them. Raises `BoxError` for a useless one."""
    return list(dict.fromkeys(it for pattern in patterns for it in _spellings(pattern)))


def _spellings(pattern: str) -> list[str]:
    if (preset := pattern.strip().lower()).startswith("@"):
        expand([pattern])
        return [preset]
    host, port, subdomains = parse_rule(pattern)
    if loopback_addresses(host) and not subdomains:
        if port is None:
            raise BoxError("invalid", messages.LOCALHOST_NEEDS_PORT(host=pattern.strip()))
        return [str(Target(it, port)) for it in ([host] if host in LOOPBACK else LOOPBACK)]
    return ["*." * subdomains + str(Target(host, port) if port else host)]


def read(home: Home, project: str) -> list[str]:
    """Raises `BoxError`. A line that is no host, as after an edit by hand, admits nothing."""
    path, hosts = _path(home, project), list[str]()
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            lines = file.readlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        message = messages.LIST_UNREADABLE(path=path, reason=error.strerror)
        raise BoxError("storage", message) from None
    for line in lines:
        with suppress(BoxError):
            hosts += _spellings(line)
    return list(dict.fromkeys(hosts))[:MAX_HOSTS]


def write(home: Home, project: str, hosts: Sequence[str]) -> None:
    """Raises `BoxError`."""
    if len(hosts) > MAX_HOSTS:
        raise BoxError("invalid", messages.LIST_TOO_LONG(most=MAX_HOSTS))
    path = _path(home, project)
    lines = [f"# The hosts that `agent-box allow` has admitted for {project!r}.", *hosts, ""]
    try:
        if hosts:
            os.makedirs(home.allowed_hosts, 0o700, exist_ok=True)
            replace_file(path, "\n".join(lines).encode())
        elif os.path.lexists(path):
            os.unlink(path)
    except OSError as error:
        raise storage_error(path, error) from None


def added_to(hosts: Iterable[str], net: str, home: Home, project: str | None) -> list[str]:
    """A sandbox's own `hosts`, and those of its project if its network takes them."""
    listed = read(home, project) if project and net in NETS else []
    return list(dict.fromkeys([*hosts, *expand(listed)]))


def _path(home: Home, project: str) -> str:
    name = hashlib.sha256(os.fsencode(project)).hexdigest()[:32]
    return os.path.join(home.allowed_hosts, f"{name}.txt")
