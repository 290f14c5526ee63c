"""Throwaway views of the user's caches: all of their content, and writes that go nowhere."""

import functools
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from .bwrap import Bwrap

# `bwrap` is its own --tmp-overlay, and `script` is overlay.sh. Some systems allow neither.
Method = Literal["bwrap", "script"]

_SCRIPT = Path(__file__).with_name("overlay.sh").read_text()
_UNSHARE = ("/usr/bin/unshare", "--map-root-user", "--mount", "/bin/sh", "-ec", _SCRIPT, "sh")
# Any folder will do for the script's own tmpfs, if it always exists and no sandbox shows it.
_STAGE = "/sys/kernel"


@functools.lru_cache(maxsize=64)
def method_for(bwrap: Bwrap, sources: tuple[str, ...]) -> Method | None:
    """How `sources` can be overlaid here, if at all. Blocks the first time.

    The kernel, its security policy and each file system can refuse, so this tries the method.
    """
    argv = [bwrap.path, "--unshare-all", "--ro-bind", "/", "/"]
    method: Method = "bwrap" if bwrap.has_overlay else "script"
    if method == "bwrap":
        argv += [word for it in sources for word in ("--overlay-src", it, "--tmp-overlay", it)]
    else:
        argv[:0] = script_prefix(sources, 1 << 20)
    try:
        tried = subprocess.run(
            [*argv, "/bin/sh", "-c", ":"], env={}, input=b"", capture_output=True
        )
    except OSError:
        return None
    return None if tried.returncode else method


def script_prefix(sources: Sequence[str], max_bytes: int) -> list[str]:
    """What goes before bwrap's command. bwrap then needs `script_options`."""
    return [*_UNSHARE, _STAGE, str(max_bytes), *sources, "--"]


def script_options() -> list[str]:
    """Options that give the worker the user's ids back, since the script runs as a mapped root."""
    return ["--unshare-user", "--uid", str(os.getuid()), "--gid", str(os.getgid())]


def staged(number: int) -> str:
    return f"{_STAGE}/{number}/view"
