"""Mounts overlays: for a private copy of the project, and for throwaway views of caches.

bwrap mounts them itself since 0.11. For an older one, overlay.sh mounts them first, and bwrap
binds the result. Some systems allow neither.
"""

import functools
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_box_protocol.errors import BoxError

from ..host.layers import make_whiteout
from ..host.paths import within
from .bwrap import Bwrap, find_bwrap

_SCRIPT = Path(__file__).with_name("overlay.sh").read_text()
_UNSHARE = ("/usr/bin/unshare", "--map-root-user", "--mount", "/bin/sh", "-ec", _SCRIPT, "sh")
# Any folder will do for the script's own tmpfs, if it always exists and no sandbox shows it.
_STAGE = "/sys/kernel"
_SCRIPT_DESCRIPTORS = [f"/proc/self/fd/{number}" for number in range(3, 8)]
_TRIAL_SECONDS = 30
_TRIAL = """
cd "$1"; rmdir "$2"; mkdir "$2"; shift 2
for hidden; do if [ -e "./$hidden" ] || [ -L "./$hidden" ]; then exit 1; fi; done
"""


class Overlay(NamedTuple):
    """With no `upper`, its changes end with the sandbox, unless it is `read_only`."""

    lower: tuple[str, ...]  # at most three, the topmost first
    upper: str = ""
    work: str = ""
    read_only: bool = False


class Mounting(NamedTuple):
    """How one command of bwrap's gets its overlays."""

    prefix: list[str]  # what goes before bwrap
    options: list[str]  # for bwrap, in any place
    mounts: dict[str, list[str]]  # bwrap's options for the overlay at each path


def mounting(bwrap: Bwrap, overlays: Mapping[str, Overlay], tmp_bytes: int) -> Mounting:
    """`overlays` are given by their paths inside the sandbox."""
    if bwrap.has_overlay or not overlays:
        return Mounting([], [], {path: [*_bwrap_words(it), path] for path, it in overlays.items()})
    prefix, mounts = [*_UNSHARE, _STAGE, str(tmp_bytes)], {}
    for number, (path, overlay) in enumerate(overlays.items()):
        prefix += _script_words(overlay, number)
        bind = "--ro-bind" if overlay.read_only else "--bind"
        mounts[path] = [bind, f"{_STAGE}/{number}/view", path]
    # The script runs as a mapped root, so bwrap must give the worker the user's ids back.
    ids = ["--unshare-user", "--uid", str(os.getuid()), "--gid", str(os.getgid())]
    return Mounting([*prefix, "--"], ids, mounts)


def _bwrap_words(overlay: Overlay) -> list[str]:
    words = [word for layer in reversed(overlay.lower) for word in ("--overlay-src", layer)]
    if overlay.upper:
        return [*words, "--overlay", overlay.upper, overlay.work]
    return [*words, "--ro-overlay" if overlay.read_only else "--tmp-overlay"]


def _script_words(overlay: Overlay, number: int) -> list[str]:
    upper, work, *lower = _SCRIPT_DESCRIPTORS
    options = "lowerdir=" + ":".join(lower[: len(overlay.lower)])
    if overlay.upper:
        options += f",upperdir={upper},workdir={work}"
    elif not overlay.read_only:
        options += f",upperdir={number}/upper,workdir={number}/work"
    unused = ["/"] * (len(lower) - len(overlay.lower))
    return [options, overlay.upper or "/", overlay.work or "/", *overlay.lower, *unused]


@functools.lru_cache(maxsize=64)
def can_overlay_caches(bwrap: Bwrap, sources: tuple[str, ...]) -> bool:
    """Blocks the first time. The kernel, its security policy and each file system can refuse."""
    return _works(bwrap, {source: Overlay((source,)) for source in sources}, ":")


def can_overlay(top: str, scratch_parent: str) -> bool:
    """Whether a private copy below `scratch_parent` can be an overlay on the folder `top`.

    Blocks, because it tries one. It changes nothing in `top`.
    """
    try:
        bwrap = find_bwrap()
        if bwrap.is_setuid or within(os.path.realpath(scratch_parent), os.path.realpath(top)):
            return False
        with tempfile.TemporaryDirectory(dir=scratch_parent, prefix=".overlay-") as trial:
            mask, upper, work, view = (f"{trial}/{it}" for it in ("mask", "upper", "work", "view"))
            remade = os.path.basename(trial)
            for folder in (mask, upper, work, view, f"{mask}/{remade}"):
                os.mkdir(folder)
            hidden = _hide_one_name(top, mask)
            return _works(
                bwrap, {view: Overlay((mask, top), upper, work)}, _TRIAL, [view, remade, *hidden]
            )
    except (OSError, BoxError):
        return False


def _hide_one_name(top: str, mask: str) -> list[str]:
    """Hide one of the names in `top`. Returns the spellings by which it must not be found.

    A whiteout hides one spelling. On a drive that ignores letter case, `.ENV` would still open the
    user's `.env`, so such a drive cannot be masked.
    """
    names = set(os.listdir(top))
    with_case = (it for it in names if it.isascii() and it.swapcase() not in names)
    name = next(with_case, None) or min(names, default="absent")
    make_whiteout(f"{mask}/{name}")
    return [name] if name.swapcase() in names else [name, name.swapcase()]


def _works(
    bwrap: Bwrap, overlays: Mapping[str, Overlay], script: str, arguments: Sequence[str] = ()
) -> bool:
    prefix, options, mounts = mounting(bwrap, overlays, 1 << 20)
    argv = [*prefix, bwrap.path, "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"]
    argv += [*options, *(word for words in mounts.values() for word in words)]
    try:
        tried = subprocess.run(
            [*argv, "/bin/sh", "-ec", script, "sh", *arguments],
            env={},
            input=b"",
            capture_output=True,
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return tried.returncode == 0
