"""Finds what a failed command named that the user has and the sandbox lacks. It blocks.

The output is untrusted. What it names is only looked up: no file is opened, and nothing is dialled.
"""

import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from ..settings.secrets import names_key_file
from .disk import Disk
from .paths import within, within_any

MAX_NAMES = 200
MAX_LINE = 2000
_MISSING = re.compile(
    r"no such file|enoent|not found|(?:not|n't) (?:exist|find|open|access|connect|load|stat|read)"
    r"|unable to (?:open|find|connect|access|read)|filenotfound|nosuchfile|没有那个文件",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"refused|(?:failed to|not|n't|unable to) connect|拒绝连接", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^'"`‘’“”]+)['"`’”]""")
_WORD = re.compile(r"""[^\s'"`‘’“”:,;=()<>\[\]]+""")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PORT = re.compile(
    r"""(?:\blocalhost|\b127\.0\.0\.1|::1)[\]'")]*(?::|,? port[ =]|, )(\d{1,5})\b""", re.ASCII
)
# A worker can print any path, so the advice must never be a way to talk the user out of a login.
_CREDENTIALS = re.compile(
    r"secret|credential|passw|shadow|keyring|keychain|keystore|wallet|cookies|kubeconfig|^id_"
    r"|(?:^|[._-])(?:tokens?|auth|keys?|ssh|gnupg|gpg|aws|netrc|env|pem|p12|pfx|kdbx|private)"
    r"(?:$|[._-])|^appdata$",
    re.IGNORECASE,
)
# Tools keep their logins in hidden folders, so only these hidden names are ever advised.
_HARMLESS_HIDDEN = re.compile(r"\.(?:cache|local|venv|s\.PGSQL\.\d+)")
# Each of these sockets signs with the user's keys, or runs programs outside the sandbox.
_WAYS_OUT = re.compile(
    r"docker|podman|containerd|crio|lxd|incus|libvirt|snapd|systemd|dbus|/bus$|agent|tmux|screen"
    r"|wayland|X11|vscode|emacs|nvim|^/run/(?:user|WSL)/"
)
_NEVER = ("/proc", "/sys", "/dev", "/run/WSL", "/mnt/wsl", "/mnt/wslg")


class Missed(NamedTuple):
    kind: Literal["path", "link", "socket"]
    named: str  # as the output has it
    path: str  # what to admit


def missed_paths(
    output: str, cwd: str, home: str, state_root: str, is_shown: Callable[[str], bool]
) -> Iterator[Missed]:
    disk = Disk()
    real_home, state_root = disk.follow(home).real, disk.follow(state_root).real
    for named in _names(output):
        whole = os.path.join(cwd, home + named[1:] if named.startswith("~/") else named)
        real, links = disk.follow(whole)
        mode = disk.mode(real)
        is_socket = stat.S_ISSOCK(mode)
        if not (is_socket or stat.S_ISREG(mode) or stat.S_ISDIR(mode)) or is_shown(real):
            continue
        is_too_wide = real.count("/") < 2 or any(
            within(it, real) for it in (real_home, state_root, cwd)
        )
        if is_too_wide or within_any(real, (*_NEVER, state_root)):
            continue
        spellings = (real, *(link.path for link in links if not is_shown(link.path)))
        if any(_may_hold_credentials(it, cwd) for it in spellings):
            continue
        if is_socket and any(map(_WAYS_OUT.search, (_beyond(it, cwd) for it in spellings))):
            continue
        if any(_CREDENTIALS.search(name) for name in disk.names(real)):
            continue
        # A link that the sandbox shows needs its target, by the name that the link has for it.
        path, kind = os.path.normpath(whole), "path"
        for link in links:
            if is_shown(link.path) and within(path, link.path):
                target = os.path.join(os.path.dirname(link.path), link.target)
                path, kind = os.path.normpath(target + path.removeprefix(link.path)), "link"
        if disk.follow(path).real != real:
            path = real
        yield Missed("socket" if is_socket else "link" if kind == "link" else "path", named, path)


def missed_ports(output: str) -> Iterator[tuple[str, int]]:
    """The address and port of each refused connection that one of the user's servers would take."""
    ports = {int(port) for line in _lines(output, _REFUSED) for port in _PORT.findall(line)}
    listening = _listening() if ports else {}
    return ((listening[port], port) for port in sorted(ports) if port in listening)


def _lines(output: str, sign: re.Pattern[str]) -> list[str]:
    lines = (line[:MAX_LINE] for line in _COLOUR.sub("", output).splitlines())
    return [line for line in lines if sign.search(line)]


def _names(output: str) -> list[str]:
    """Whatever may be a path on the lines that say something is missing, the latest line first."""
    found: list[str] = []
    for line in reversed(_lines(output, _MISSING)):
        # `cat: /data/my file: No such file` quotes nothing.
        found += _QUOTED.findall(line) + line.split(": ")[1:-1]
        found += [word.rstrip(".?!") for word in _WORD.findall(line)]
    names = (re.sub("^//+", "/", name) for name in found if name and name.isprintable())
    return list(dict.fromkeys(names))[:MAX_NAMES]


def _beyond(path: str, cwd: str) -> str:
    """`path` without the folders that it shares with the project, whose names say nothing of it."""
    shared = os.path.commonpath((path, cwd))
    return path if shared == "/" else path.removeprefix(shared)


def _may_hold_credentials(path: str, cwd: str) -> bool:
    path = _beyond(path, cwd)
    if "/.local/share" in path or "/.local/state" in path or path.endswith(("/.local", "/.cache")):
        return True
    return any(
        _CREDENTIALS.search(name)
        or names_key_file(name)
        or (name.startswith(".") and not _HARMLESS_HIDDEN.fullmatch(name))
        for name in path.split("/")
    )


def _listening() -> dict[int, str]:
    """For each port that is open on the user's loopback, the address that reaches it."""
    found = {}
    addresses = {
        "tcp6": {"0" * 24 + "01000000": "[::1]", "0" * 32: "127.0.0.1"},
        "tcp": {"0100007F": "127.0.0.1", "00000000": "127.0.0.1"},
    }
    for table, known in addresses.items():
        with suppress(OSError), open(f"/proc/net/{table}") as rows:
            for _, local, _, state, *_ in map(str.split, rows):
                address, _, port = local.partition(":")
                if state == "0A" and address in known:
                    found[int(port, 16)] = known[address]
    return found
