"""The bubblewrap program: where it is, what it can do, and why it fails."""

import functools
import os
import stat
from typing import NamedTuple

from agent_box.text.messages import sandbox as messages
from agent_box_protocol.errors import BoxError

_STANDARD_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
_LOAD_APPARMOR_PROFILE = (
    "sudo apt install apparmor-profiles && sudo install -m 644 "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


class Bwrap(NamedTuple):
    path: str
    has_size: bool  # --size came with 0.7.0
    has_overlay: bool  # --overlay came with 0.11.0
    is_setuid: bool = False


def find_bwrap() -> Bwrap:
    """Searches on every call, so installing bwrap needs no restart. Raises `BoxError`."""
    folders = [*os.environ.get("PATH", "").split(":"), *_STANDARD_FOLDERS]
    for folder in filter(os.path.isabs, folders):
        path = f"{folder}/bwrap"
        if os.access(path, os.X_OK) and stat.S_ISREG((found := os.stat(path)).st_mode):
            if found.st_mode & stat.S_ISUID:  # a setuid bwrap knows both options but rejects them
                return Bwrap(path, has_size=False, has_overlay=False, is_setuid=True)
            return _examine(path, found.st_ino, found.st_ctime_ns)
    raise BoxError("sandbox", messages.BWRAP_MISSING())


@functools.cache
def _examine(path: str, *_version: int) -> Bwrap:
    """Looks for the options in the binary's strings, which is faster than running `--help`."""
    try:
        with open(path, "rb") as program:
            content = program.read()
    except OSError:
        content = b""
    return Bwrap(path, b"--size\0" in content, b"--overlay-src\0" in content)


def start_failure(stderr: str) -> BoxError:
    """bwrap's own failure to start, in plain words with the way out."""
    output = " ".join(stderr.split())[-500:]
    forbidden = any(
        words in output for words in ("namespace", "uid map", "gid map", "setgroups", "RTM_NEW")
    )
    if os.uname().release.endswith("-Microsoft"):
        advice = messages.CONVERT_WSL1()
    elif "RTM_NEW" in output or "uid map: Permission denied" in output:
        advice = messages.LOAD_APPARMOR_PROFILE(command=_LOAD_APPARMOR_PROFILE)
    elif forbidden:
        advice = messages.ALLOW_USER_NAMESPACES()
    elif "mount proc" in output:
        advice = messages.UNMASK_PROC(option="--security-opt systempaths=unconfined")
    elif "Unknown option" in output:
        advice = messages.UPGRADE_BWRAP()
    else:
        advice = messages.CHECK_THE_MACHINE()
    output = output or messages.BWRAP_GAVE_NO_REASON()
    return BoxError("sandbox", messages.SANDBOX_START_FAILED(output=output, advice=advice))
