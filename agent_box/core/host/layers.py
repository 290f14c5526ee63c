"""The marks by which one layer of an overlay hides the layers below it."""

import os
import stat

OPAQUE = "user.overlay.opaque"  # on a folder that was removed and made again


def is_whiteout(found: os.stat_result) -> bool:
    return stat.S_ISCHR(found.st_mode) and found.st_rdev == 0


def make_whiteout(path: str) -> None:
    os.mknod(path, stat.S_IFCHR, 0)


def is_opaque(folder: str) -> bool:
    try:
        return os.getxattr(folder, OPAQUE, follow_symlinks=False) == b"y"
    except OSError:
        return False
