"""Tells whether a worker has used a git folder, without running git.

Any part of such a folder's path may be a link of the worker's, and none is followed.
"""

import os
import stat
import zlib
from contextlib import suppress

from ....common.paths import open_without_links
from ...listing import read_start, stamp

MAX_CONFIG_BYTES = 1024 * 1024

_WATCHED = ("HEAD", "index", "packed-refs", "reftable", "objects", "refs")
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def of_settings(git_dir: str) -> dict[str, int]:
    found = {f"hooks/{name}": info for name, info in _entries(f"{git_dir}/hooks").items()}
    for name, info in _entries(git_dir).items():
        if name == "config" or (name == "hooks" and not stat.S_ISDIR(info.st_mode)):
            found[name] = info
    stamps = {name: stamp(info) for name, info in found.items()}
    # Git writes its config anew also when nothing in it changes.
    with suppress(OSError), open_without_links(git_dir.split("/")) as fd:
        stamps["config"] = zlib.crc32(read_start(fd, b"config", MAX_CONFIG_BYTES))
    return stamps


def of_repository(git_dir: str) -> int:
    found = [info for name, info in _entries(git_dir).items() if name in _WATCHED]
    pending = [f"{git_dir}/refs", f"{git_dir}/objects/pack"]
    while pending:
        for name, info in _entries(folder := pending.pop()).items():
            found.append(info)
            if stat.S_ISDIR(info.st_mode) and f"{folder}/{name}" != f"{git_dir}/refs/remotes":
                pending.append(f"{folder}/{name}")
    marks = sorted((it.st_ino, it.st_size, it.st_ctime_ns) for it in found)
    return hash((*marks, *sorted(of_settings(git_dir).values())))


def is_merging(git_dir: str) -> bool:
    return not _entries(git_dir).keys().isdisjoint(_IN_PROGRESS)


def _entries(folder: str) -> dict[str, os.stat_result]:
    found = {}
    with suppress(OSError), open_without_links(folder.split("/")) as fd:
        for name in os.listdir(f"/proc/self/fd/{fd}"):
            with suppress(FileNotFoundError):
                found[name] = os.lstat(name, dir_fd=fd)
    return found
