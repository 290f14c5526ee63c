"""A mount namespace from which several sandboxes of one task start, so that they can run at once.

Two overlays must not have the same upper layer. So the project's is mounted here once, and each
sandbox binds it.

The rest of the host is read-only here. Before 0.12, bwrap follows links when it makes a mount
point, and a process of the task that is running could plant one while the next sandbox is built.
"""

import errno
import os
import select
import subprocess
from collections.abc import Iterable, Mapping, Sequence

from ..host.paths import within, within_any
from . import overlays
from .bwrap import Bwrap
from .overlays import Overlay

# Any folder will do, if it always exists, no sandbox shows it, and overlay.sh does not cover it.
_STAGE = "/sys/dev"
_NAMESPACES = {"user": "--user", "mnt": "--mount"}
_MAKING_SECONDS = 30

_tried: set[Bwrap] = set()


class SharedMounts:
    """Making and closing one blocks. It has no process: two descriptors keep it."""

    def __init__(
        self, bwrap: Bwrap, layered: Mapping[str, Overlay], writable: Iterable[str], tmp_bytes: int
    ) -> None:
        """`layered` has the overlays by their paths inside. Raises `OSError` if it is refused."""
        self._staged = staged = {path: f"{_STAGE}/{number}" for number, path in enumerate(layered)}
        self.prefix = ["/usr/bin/nsenter", "--preserve-credentials"]  # what goes before bwrap
        self._descriptors: list[int] = []
        mounting = overlays.mounting(bwrap, {staged[it]: layered[it] for it in layered}, tmp_bytes)
        argv = [*mounting.prefix, bwrap.path, "--unshare-user", *mounting.options]
        argv += ["--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"]
        argv += [word for path in _outermost(writable) for word in ("--bind", path, path)]
        argv += ["--tmpfs", _STAGE, *(word for it in mounting.mounts.values() for word in it)]
        try:
            self._hold([*argv, "/bin/sh", "-c", "echo $$; read -r _"])
            _try_once(bwrap, self.prefix)
        except OSError:
            self.close()
            raise

    def binds(self, is_writable: Mapping[str, bool]) -> dict[str, list[str]]:
        """The options that take each of these folders from the overlay that holds it, if any."""
        found = {}
        for path in is_writable:
            if top := max((it for it in self._staged if within(path, it)), key=len, default=None):
                option = "--bind" if is_writable[path] else "--ro-bind"
                found[path] = [option, self._staged[top] + path.removeprefix(top), path]
        return found

    def close(self) -> None:
        """An overlay is unmounted once no sandbox has it either."""
        while self._descriptors:
            os.close(self._descriptors.pop())

    def _hold(self, argv: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env={}) as maker:
            assert maker.stdout
            if not select.select([maker.stdout], [], [], _MAKING_SECONDS)[0]:
                maker.kill()  # A drive that hangs must not keep a worker from being stopped.
                raise TimeoutError(errno.ETIMEDOUT, os.strerror(errno.ETIMEDOUT))
            if not (pid := maker.stdout.readline()):
                raise OSError(maker.communicate()[1].decode(errors="replace").strip())
            for name, option in _NAMESPACES.items():
                self._descriptors.append(os.open(f"/proc/{int(pid)}/ns/{name}", os.O_RDONLY))
                self.prefix.append(f"{option}=/proc/{os.getpid()}/fd/{self._descriptors[-1]}")


def _try_once(bwrap: Bwrap, prefix: Sequence[str]) -> None:
    """Raises `OSError` if the system's policy lets no sandbox start from such a namespace."""
    if bwrap not in _tried:
        argv = [*prefix, bwrap.path, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc"]
        tried = subprocess.run([*argv, "/bin/true"], env={}, input=b"", capture_output=True)
        if tried.returncode:
            raise OSError(tried.stderr.decode(errors="replace").strip())
        _tried.add(bwrap)


def _outermost(paths: Iterable[str]) -> list[str]:
    found: list[str] = []
    for path in sorted(map(os.path.realpath, paths)):
        if not within_any(path, found):
            found.append(path)
    return found
