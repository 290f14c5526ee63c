"""Makes a cgroup for each sandbox below this process's own, if that one is delegated to us."""

import contextlib
import functools
import itertools
import os
import re
import time
from typing import Literal, NamedTuple

Controller = Literal["pids", "memory"]

_SERVICE = "agent-box.service"  # has Delegate=yes
_LEAF = "supervisor"


class Cgroup(NamedTuple):
    folder: str
    unified: bool  # cgroup v2


@functools.cache
def delegated() -> dict[Controller, Cgroup]:
    """For each controller, the cgroup below which we may make others. This only reads."""
    return find_parents(_read("/proc/self/cgroup"), _read("/proc/self/mountinfo"))


def find_parents(membership: str, mountinfo: str) -> dict[Controller, Cgroup]:
    own = dict(line.split(":", 2)[1:] for line in membership.splitlines())
    found: dict[Controller, Cgroup] = {}
    mounts = re.findall(r"^(?:\S+ ){3}(\S+) (\S+) .* - cgroup(2?) \S+ (\S+)$", mountinfo, re.M)
    for (root, point, unified, options), name in itertools.product(mounts, ("pids", "memory")):
        controller: Controller = "pids" if name == "pids" else "memory"
        path = own.get("" if unified else name)
        if path is None or not path.startswith(root):
            continue
        folder = os.path.normpath(f"{point}/{path.removeprefix(root)}")
        if unified:
            # Under a user's systemd every unit's cgroup is writable, delegated or not.
            folder = folder.removesuffix(f"/{_LEAF}")
            offered = _read(f"{folder}/cgroup.controllers").split()
            ours = os.path.basename(folder) == _SERVICE and name in offered
        else:
            ours = name in options.split(",")
        if ours and os.access(folder, os.W_OK):
            found[controller] = Cgroup(folder, bool(unified))
    return found


class SandboxCgroups:
    """One sandbox's cgroups: a folder for each hierarchy."""

    def __init__(self) -> None:
        self._name = f"agent-box-{_owner()}-{time.monotonic_ns()}"
        self._limited: dict[Controller, Cgroup] = {}
        self._folders: set[str] = set()

    def limit(self, controller: Controller, parent: Cgroup, amount: int) -> None:
        """Raises `OSError` if the kernel refuses."""
        _prepare(parent, controller)
        folder = f"{parent.folder}/{self._name}"
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder)
        self._folders.add(folder)
        if controller == "pids":
            _write(f"{folder}/pids.max", amount)
        else:
            _write(f"{folder}/memory.{'max' if parent.unified else 'limit_in_bytes'}", amount)
            # Swap would turn the limit into a slowdown. Without swap accounting there is no file.
            with contextlib.suppress(FileNotFoundError):
                if parent.unified:
                    _write(f"{folder}/memory.swap.max", 0)
                else:
                    _write(f"{folder}/memory.memsw.limit_in_bytes", amount)
        self._limited[controller] = Cgroup(folder, parent.unified)

    def join_files(self) -> list[str]:
        """The files to which a single-threaded process writes 0 to join.

        Through `tasks` a thread moves itself at once; `cgroup.procs` waits out an RCU grace period.
        """
        own = set(self._limited.values())
        return [f"{folder}/{'cgroup.procs' if unified else 'tasks'}" for folder, unified in own]

    def was_hit(self, controller: Controller) -> bool:
        folder, unified = self._limited[controller]
        if controller == "pids":
            return bool(re.search(r"^max [1-9]", _read(f"{folder}/pids.events"), re.M))
        events = _read(f"{folder}/memory.{'events' if unified else 'oom_control'}")
        return bool(re.search(r"^oom_kill [1-9]", events, re.M))

    def remove(self) -> None:
        while self._folders:
            with contextlib.suppress(OSError):
                os.rmdir(self._folders.pop())


def _owner() -> str:
    return f"{os.stat('/proc/self/ns/pid').st_ino}-{os.getpid()}"


@functools.cache
def _prepare(parent: Cgroup, controller: Controller) -> None:
    # Remove the cgroups of owners that have ended. A launch replaces itself by exec and a
    # supervisor can be killed, so neither always cleans up.
    namespace = _owner().partition("-")[0]
    for name in os.listdir(parent.folder):
        left = re.fullmatch(rf"agent-box-{namespace}-(\d+)-\d+", name)
        if left and not os.path.exists(f"/proc/{left[1]}"):
            with contextlib.suppress(OSError):
                os.rmdir(f"{parent.folder}/{name}")
    if parent.unified:
        # A v2 cgroup may hand controllers down only when it holds no process itself.
        os.makedirs(f"{parent.folder}/{_LEAF}", exist_ok=True)
        for pid in _read(f"{parent.folder}/cgroup.procs").split():
            with contextlib.suppress(ProcessLookupError):
                _write(f"{parent.folder}/{_LEAF}/cgroup.procs", pid)
        _write(f"{parent.folder}/cgroup.subtree_control", f"+{controller}")


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _write(path: str, value: object) -> None:
    fd = os.open(path, os.O_WRONLY)
    try:
        os.write(fd, str(value).encode())
    finally:
        os.close(fd)
