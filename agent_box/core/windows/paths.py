"""Windows paths as WSL sees them."""

from __future__ import annotations

import ntpath
import os
import re

from agent_box.text.messages import wsl
from agent_box_protocol.errors import BoxError

from .wsl_exe import chosen_distro, distributions, exec_command, output_of

_INSIDE_WSL = re.compile(r"\\\\(?:wsl\$|wsl\.localhost)\\([^\\]+)(.*)", re.IGNORECASE | re.DOTALL)


def to_linux_path(path: str, distro: str | None = None) -> str:
    """`path` inside the distribution. A Linux path (`/…`, `~/…`) is returned as it is.

    Raises `BoxError`: `invalid` for a place that the distribution cannot see.
    """
    if re.match(r"/(?!/)|~(/|$)", path):
        return path
    full = ntpath.abspath(path)
    full = re.sub(r"^\\\\\?\\UNC(?=\\)", r"\\", full).removeprefix("\\\\?\\")
    if inside := _INSIDE_WSL.fullmatch(full):
        owner, rest = inside.groups()
        ours = chosen_distro(distro) or next(iter(distributions()), "none")
        if owner.lower() != ours.lower():
            raise BoxError("invalid", wsl.FOLDER_IN_OTHER_DISTRO(path=full, owner=owner, ours=ours))
        return rest.replace("\\", "/") or "/"
    # Only WSL knows where a drive is mounted: `automount.root` and /etc/fstab both move it.
    try:
        answer = output_of(exec_command(["wslpath", "-u", full], distro))
    except BoxError as error:
        if error.kind != "invalid":
            raise
        raise BoxError("invalid", wsl.DRIVE_NOT_MOUNTED(path=full)) from None
    return os.fsdecode(answer).removesuffix("\n")
