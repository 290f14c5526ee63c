"""The pool: hard links to a repository's objects and LFS files, which its copies borrow read-only.

The user's `git gc` removes only its own links, so it cannot take anything from a task. Where links
are impossible, as from a Windows drive, the files are copied, once for all of a project's tasks.
"""

import hashlib
import os
import re
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_box.core.settings.home import Home

from ....common.paths import open_without_links
from ...trash import discarding

_HEX = re.compile(r"[0-9a-f]{2,64}")
_PACK = re.compile(r"[\w-]+\.(pack|promisor|rev|idx)")
TRIES = 3

_lock = threading.RLock()


class Pool(NamedTuple):
    path: str
    folder: str  # the user's repository; empty if that is unknown
    tasks: frozenset[int]  # those that still use it


def join(home: Home, task: int, common_dir: str, lfs: str, keep_going: Callable[[], None]) -> str:
    """A pool with all that the repository has now. It lasts until the folder of `task` is gone."""
    name = hashlib.sha256(os.fsencode(common_dir)).hexdigest()[:16]
    with _lock:
        os.makedirs(home.pools, 0o700, exist_ok=True)
        pools = sorted(Path(home.pools).glob(f"{name}-*"), key=lambda it: int(it.name[17:]))
        packs = set(_names(f"{common_dir}/objects/pack", _PACK))
        # After a `git gc` a new pool begins, so that the replaced packs go with their last task.
        if not pools or not packs.issuperset(_names(f"{pools[-1]}/history/objects/pack", _PACK)):
            pools.append(Path(home.pools, f"{name}-{int(pools[-1].name[17:]) + 1 if pools else 0}"))
        pool = pools[-1] / "history"
        (pool / "objects/pack").mkdir(parents=True, exist_ok=True)
        (pools[-1] / f"task-{task}").touch()
        (pools[-1] / "of").write_bytes(os.fsencode(common_dir.removesuffix("/.git")))
    for _ in range(TRIES):
        # Git packs loose objects before it removes them, so in this order none is missed.
        is_whole = _bring_folders(f"{common_dir}/objects", f"{pool}/objects", 1, keep_going)
        if _bring(f"{common_dir}/objects/pack", f"{pool}/objects/pack", _PACK) and is_whole:
            break
    _bring_folders(f"{lfs}/objects", f"{pool}/lfs/objects", 2, keep_going)
    return str(pool)


def listed(home: Home) -> list[Pool]:
    found = []
    with _lock:
        for pool in sorted(Path(home.pools).glob("*")):
            folder = ""
            with suppress(OSError):
                folder = os.fsdecode((pool / "of").read_bytes())
            joined = (int(mark.name.removeprefix("task-")) for mark in pool.glob("task-*"))
            tasks = frozenset(task for task in joined if os.path.isdir(home.worker(task)))
            found.append(Pool(str(pool), folder, tasks))
    return found


def drop_unused(home: Home) -> list[str]:
    """Returns the paths of the pools that went."""
    with discarding(home) as set_aside, _lock:
        unused = [pool.path for pool in listed(home) if not pool.tasks]
        for path in unused:
            set_aside(path)
    return unused


def _bring_folders(source: str, target: str, depth: int, keep_going: Callable[[], None]) -> bool:
    if not depth:
        keep_going()
        return _bring(source, target, _HEX)
    folders = [name for name in _names(source, _HEX) if len(name) == 2]
    brought = [
        _bring_folders(f"{source}/{it}", f"{target}/{it}", depth - 1, keep_going) for it in folders
    ]
    return all(brought)


def _bring(source: str, target: str, pattern: re.Pattern[str]) -> bool:
    """False if a file went away meanwhile. Git takes a pack for whole once its index is there."""
    missing = set(_names(source, pattern)).difference(_names(target, pattern))
    if not missing:
        return True
    os.makedirs(target, exist_ok=True)
    try:
        with open_without_links(source.split("/")) as folder:
            for name in sorted(missing, key=lambda name: name.endswith(".idx")):
                _link_or_copy(folder, name, f"{target}/{name}")
    except FileNotFoundError:
        return False
    return True


def _link_or_copy(folder: int, name: str, target: str) -> None:
    with suppress(FileExistsError):
        try:
            os.link(name, target, src_dir_fd=folder, follow_symlinks=False)
        except (FileNotFoundError, FileExistsError):
            raise
        except OSError:
            fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            partial = f"{target}.{threading.get_ident()}.part"
            with open(fd, "rb") as original, open(partial, "wb") as copy:
                shutil.copyfileobj(original, copy)
            os.rename(partial, target)


def _names(folder: str, pattern: re.Pattern[str]) -> list[str]:
    with suppress(OSError):
        return list(filter(pattern.fullmatch, os.listdir(folder)))
    return []
