"""Memory, process and temporary-file limits: by cgroup where possible, else by rlimit."""

import contextlib
import os
import re
import resource
import signal
from typing import Literal, NamedTuple

from agent_box.text.messages import sandbox as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Limits

from . import cgroups
from .spec import Spec

MIN_MEMORY_BYTES = 4 << 20  # below this, bwrap itself may not start

_BWRAP_PROCESSES = 2
_PID_MAX = 4 << 20
_NO_MEMORY = r"MemoryError|Cannot allocate memory|out of memory|bad_alloc|memory exhausted"
# Bun, V8 and Rust end so when an allocation is refused, often without saying why.
_ABORTED = (128 + signal.SIGABRT, 128 + signal.SIGTRAP)
_NO_FORK = (
    r"can(no|')t (fork|start new thread)|BlockingIOError: \[Errno 11\]"
    r"|(fork|spawn|thread).{0,200}(Resource temporarily unavailable|EAGAIN)"
)


class Mechanisms(NamedTuple):
    memory_by: Literal["cgroup", "rlimit"]
    processes_by: Literal["cgroup", "rlimit"] | None


def limit_mechanisms() -> Mechanisms:
    """What would enforce the limits of a sandbox that this process starts. Changes nothing."""
    parents = cgroups.delegated()
    return Mechanisms(
        "cgroup" if "memory" in parents else "rlimit",
        "cgroup" if "pids" in parents else _process_rlimit(),
    )


def _process_rlimit() -> Literal["rlimit"] | None:
    return None if os.getuid() == 0 else "rlimit"  # RLIMIT_NPROC does not bind root


class Limiter:
    def __init__(self, spec: Spec, bounds_tmp: bool) -> None:
        if spec.memory_bytes is not None and spec.memory_bytes < MIN_MEMORY_BYTES:
            size, least = _size(spec.memory_bytes), _size(MIN_MEMORY_BYTES)
            raise BoxError("invalid", messages.MEMORY_LIMIT_TOO_SMALL(size=size, least=least))
        memory_by, processes_by = limit_mechanisms()
        self.limits = Limits(
            memory_bytes=spec.memory_bytes,
            memory_by=memory_by if spec.memory_bytes else None,
            processes=spec.max_processes if processes_by else None,
            processes_by=processes_by,
            tmp_bytes=spec.tmp_bytes if bounds_tmp else None,
        )
        self._group = cgroups.SandboxCgroups()
        self._temporary: dict[str, int] = {}

    def make_cgroups(self) -> list[str]:
        """Returns the files by which a process joins the new cgroups.

        If the kernel refuses a cgroup, `limits` falls back to an rlimit.
        """
        limits, parents = self.limits, cgroups.delegated()
        if limits["processes"] and limits["processes_by"] == "cgroup":
            try:
                amount = min(limits["processes"] + _BWRAP_PROCESSES, _PID_MAX)
                self._group.limit("pids", parents["pids"], amount)
            except OSError:
                limits["processes_by"] = _process_rlimit()
                limits["processes"] = limits["processes"] if limits["processes_by"] else None
        if limits["memory_bytes"] and limits["memory_by"] == "cgroup":
            try:
                self._group.limit("memory", parents["memory"], limits["memory_bytes"])
            except OSError:
                limits["memory_by"] = "rlimit"
        return self._group.join_files()

    def prelude(self) -> str:
        """Shell commands that set the rlimits.

        They run inside the sandbox, because outside it the cap counts all the user's processes.
        """
        limits, script = self.limits, ""
        if limits["processes"] and limits["processes_by"] == "rlimit":
            count = limits["processes"] = _allowed(resource.RLIMIT_NPROC, limits["processes"])
            script += f"ulimit -u {count} 2>/dev/null || ulimit -p {count} || exit; "  # bash, dash
        if limits["memory_bytes"] and limits["memory_by"] == "rlimit":
            # RLIMIT_AS would also count address space that Node only reserves.
            size = limits["memory_bytes"] = _allowed(resource.RLIMIT_DATA, limits["memory_bytes"])
            script += f"ulimit -d {size // 1024} || exit; "
        return script

    def keep_open(self, root: str, folder: str) -> None:
        """Keep a private folder past the sandbox's end, to see whether it filled up."""
        if self.limits["tmp_bytes"]:
            with contextlib.suppress(OSError):
                self._temporary[folder] = os.open(root + folder, os.O_PATH)

    def hit(self, exit_code: int | None, stderr: str) -> str | None:
        """A message about the limit that the command ran into, if there is evidence of one.

        The kernel counts a cgroup's refusals. For an rlimit the only evidence is `stderr`, the end
        of what a failed command printed.
        """
        limits = self.limits
        memory, processes, tmp = limits["memory_bytes"], limits["processes"], limits["tmp_bytes"]
        if memory and limits["memory_by"] == "cgroup":
            if self._group.was_hit("memory"):
                return messages.OUT_OF_MEMORY(size=_size(memory))
        elif memory and re.search(_NO_MEMORY, stderr, re.IGNORECASE):
            return messages.PROBABLY_OUT_OF_MEMORY(size=_size(memory))
        if processes and limits["processes_by"] == "cgroup":
            if self._group.was_hit("pids"):
                return messages.OUT_OF_PROCESSES(count=processes)
        elif processes and re.search(_NO_FORK, stderr, re.IGNORECASE):
            return messages.PROBABLY_OUT_OF_PROCESSES(count=processes)
        for folder, fd in self._temporary.items():
            if tmp and os.fstatvfs(fd).f_bavail == 0:
                return messages.PRIVATE_FOLDER_FULL(folder=folder, size=_size(tmp))
        if memory and limits["memory_by"] == "rlimit" and exit_code in _ABORTED:
            return messages.ABORTED_UNDER_MEMORY_LIMIT(size=_size(memory))
        return None

    def close(self) -> None:
        while self._temporary:
            os.close(self._temporary.popitem()[1])
        self._group.remove()


def _allowed(which: int, wanted: int) -> int:
    hard = resource.getrlimit(which)[1]
    return wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)


def _size(count: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if count >> shift:
            return f"{count / (1 << shift):.4g} {unit}"
    return f"{count} B"
