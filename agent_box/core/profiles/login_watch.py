"""Passes a renewed login on the moment it is written, and with it the locks around a renewal.

Each running task has one watch, between its copy and the profile. One task's renewal reaches
another through the profile, as a launch's does.
"""

import os
import select
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .. import linux
from ..host import beneath
from . import logins

_QUIET_SECONDS = 1
_POLL_SECONDS = 0.02  # if the user has no inotify instance left
_REST_SECONDS = 0.001  # A worker that writes without end must not keep the thread busy.
_STALE_LOCK_SECONDS = 60


@contextmanager
def watching(state: str) -> Iterator[None]:
    """For as long as the agent whose folders are in `state` may run. Leaving does not block."""
    stop, stopper = os.pipe()
    try:
        threading.Thread(target=_watch, args=(state, stop), name="login", daemon=True).start()
    except BaseException:
        os.close(stop)
        os.close(stopper)
        raise
    try:
        yield
    finally:
        os.close(stopper)


def _watch(state: str, stop: int) -> None:
    waiting, events, locks = select.poll(), None, dict[str, _Lock]()
    waiting.register(stop, select.POLLIN)
    with suppress(OSError):
        waiting.register(events := linux.inotify_init(), select.POLLIN)
    try:
        while True:
            names = _pass_on(state, events, locks)
            time.sleep(_REST_SECONDS)
            while ready := waiting.poll(1000 * (_QUIET_SECONDS if events else _POLL_SECONDS)):
                if stop in dict(ready):
                    return
                if events and not names.isdisjoint(linux.inotify_names(events)):
                    break
    finally:
        logins.exchange(state)
        for lock in locks.values():
            lock.release()
        for fd in filter(None, (stop, events)):
            os.close(fd)


def _pass_on(state: str, events: int | None, locks: dict[str, "_Lock"]) -> set[str]:
    """Returns the names whose change calls for another pass. An empty one means lost events."""
    _add_watch(events, state, "")
    if not (shared := logins.load(state)):
        return {logins.RECORD, ""}
    paths = (*shared.files, *shared.locks)
    for top in (state, shared.profile):
        for folder in set(map(os.path.dirname, paths)):
            _add_watch(events, *logins.split(top, folder))
    for path in shared.locks:
        locks.setdefault(path, _Lock(state, shared.profile, path))
    # Whoever waits for a lock reads the login next, so the lock must be the last to be passed on.
    released = [lock for lock in locks.values() if not lock.follow()]
    logins.exchange(state)
    for lock in released:
        lock.release()
    return {"", *(name for path in paths for name in path.split("/"))}


def _add_watch(events: int | None, top: str, folder: str) -> None:
    if events:
        with suppress(OSError), beneath.folder_at(top, folder) as at:
            linux.inotify_watch(events, at)


class _Lock:
    """A file or folder that is there while an agent renews. The other side gets a likeness."""

    def __init__(self, state: str, profile: str, path: str) -> None:
        self._sides = (logins.split(state, path), logins.split(profile, path))
        self._holder: int | None = None  # the side whose lock has a likeness on the other
        self._likeness: tuple[int, int] | None = None

    def follow(self) -> bool:
        """Whether the lock is still held."""
        found = [_fresh(*side) for side in self._sides]
        if self._holder is not None and _identity(found[1 - self._holder]) != self._likeness:
            self._holder = None  # The other side has broken the lock.
        if self._holder is None:
            if bool(found[0]) == bool(found[1]):
                return True
            self._holder, self._likeness = (0 if found[0] else 1), None
        if not (held := found[self._holder]):
            return False
        try:
            with beneath.entry_at(*self._sides[1 - self._holder], make=True) as at:
                if not self._likeness:
                    os.mkdir(at, 0o700) if stat.S_ISDIR(held.st_mode) else os.mknod(at)
                # A holder shows that it lives by touching its lock.
                if os.lstat(at).st_mtime_ns != held.st_mtime_ns:
                    os.utime(at, ns=(held.st_mtime_ns,) * 2, follow_symlinks=False)
                self._likeness = _identity(os.lstat(at))
        except OSError:
            self._holder = None
        return True

    def release(self) -> None:
        if self._holder is not None:
            other, self._holder = self._sides[1 - self._holder], None
            if _identity(beneath.status(*other)) == self._likeness:
                beneath.remove(*other)


def _identity(info: os.stat_result | None) -> tuple[int, int] | None:
    """A new folder often gets the number of one that was just removed."""
    return (info.st_ino, info.st_mtime_ns) if info else None


def _fresh(top: str, path: str) -> os.stat_result | None:
    """The lock of an agent that died is removed, as the agent itself would."""
    info = beneath.status(top, path)
    if info and abs(time.time() - info.st_mtime) > _STALE_LOCK_SECONDS:
        beneath.remove(top, path)
        return None
    return info
