"""The bubblewrap program: where it is, what it can do, and why it fails."""

import functools
import os
import stat
import subprocess
import tempfile
from typing import NamedTuple

from agent_box_protocol.errors import BoxError

_STANDARD_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
_INSTALL = "sudo apt install bubblewrap"


class Bwrap(NamedTuple):
    path: str
    has_size: bool  # --size came with 0.7.0
    has_overlay: bool  # --overlay came with 0.11.0


def find_bwrap() -> Bwrap:
    """Looks every time, so that installing it needs no restart. Raises `BoxError`."""
    folders = [*os.environ.get("PATH", "").split(":"), *_STANDARD_FOLDERS]
    for folder in filter(os.path.isabs, folders):
        path = f"{folder}/bwrap"
        if os.access(path, os.X_OK) and stat.S_ISREG((found := os.stat(path)).st_mode):
            if found.st_mode & stat.S_ISUID:  # a setuid bwrap knows both options but rejects them
                return Bwrap(path, has_size=False, has_overlay=False)
            return _examine(path, found.st_ino, found.st_ctime_ns)
    raise BoxError(
        "sandbox", f"bubblewrap (bwrap) is not installed, and nothing runs without it: {_INSTALL}"
    )


@functools.cache
def _examine(path: str, *_version: int) -> Bwrap:
    """Its own strings tell as well as `--help` does, without starting a process."""
    try:
        with open(path, "rb") as program:
            content = program.read()
    except OSError:
        content = b""
    return Bwrap(path, b"--size\0" in content, b"--overlay-src\0" in content)


@functools.cache
def overlay_works(bwrap: Bwrap, folder: str) -> bool:
    """Whether an overlay can keep its changes below `folder`. Blocks the first time.

    That also depends on the kernel and on the folder's file system, so only trying it tells.
    """
    if not bwrap.has_overlay:
        return False
    with tempfile.TemporaryDirectory(dir=folder, prefix=".overlay-") as top:
        lower, upper, work = layers = [f"{top}/{name}" for name in ("lower", "upper", "work")]
        for layer in (*layers, f"{lower}/old"):
            os.mkdir(layer)
        argv = [bwrap.path, "--unshare-all", "--ro-bind", "/", "/", "--overlay-src", lower]
        argv += ["--overlay", upper, work, lower, "/bin/sh", "-c", 'rmdir "$0" && mkdir "$0"']
        tried = subprocess.run([*argv, f"{lower}/old"], env={}, input=b"", capture_output=True)
    return tried.returncode == 0


def start_failure(stderr: str) -> BoxError:
    """bwrap's own failure to start, in plain words with the way out."""
    said = " ".join(stderr.split())[-500:]
    forbidden = any(
        words in said for words in ("namespace", "uid map", "gid map", "setgroups", "RTM_NEW")
    )
    if os.uname().release.endswith("-Microsoft"):
        advice = (
            "WSL1 cannot run bubblewrap. In Windows, convert the distribution: "
            "wsl --set-version NAME 2"
        )
    elif "RTM_NEW" in said or "uid map: Permission denied" in said:
        advice = (
            "AppArmor is probably denying bubblewrap its user namespace, as Ubuntu 24.04 does. "
            "Load a profile for it: sudo apt install apparmor-profiles && sudo install -m 644 "
            "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
            "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
        )
    elif forbidden:
        advice = (
            "This system does not allow user namespaces. The sysctl user.max_user_namespaces must "
            "be above 0, and kernel.unprivileged_userns_clone, where it exists, 1. "
            "A container must be started with namespaces allowed."
        )
    elif "mount proc" in said:
        advice = (
            "Parts of /proc are masked here, as in most containers. Start the container with "
            "--security-opt systempaths=unconfined."
        )
    elif "Unknown option" in said:
        advice = f"agent-box needs bubblewrap 0.6.1 or newer: {_INSTALL}"
    else:
        advice = "`agent-box doctor` checks the machine, and `run --explain` lists the mounts."
    return BoxError(
        "sandbox", f"The sandbox could not start ({said or 'no reason given'}). {advice}"
    )
