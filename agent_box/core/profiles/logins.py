"""Keeps the login in a task's copy the same as the profile's, whichever of them is renewed.

A record beside the copy says what each login was when the two last agreed. It is on disk, so a
renewal that a killed supervisor missed still arrives. Everything here blocks.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from agent_box_protocol.errors import BoxError

from ..host import beneath
from .files import locked
from .layouts import LAYOUTS
from .profile import Profile
from .tokens import LoginFile, digest, is_renewal

RECORD = "logins.json"
_MAX_BYTES, _MAX_SPENT = 1 << 20, 50


class Shared(msgspec.Struct):
    """Paths are relative to the profile, and to the folder that holds the task's copy."""

    profile: str
    files: dict[str, dict[str, str]]  # the digest of each login, by its file and its place there
    locks: list[str]
    spent: list[str] = []  # the digests of the latest logins that were replaced


def split(top: str, path: str) -> tuple[str, str]:
    """One of the agent's folders, which the user may have made a link, and the path in it."""
    name, _, inside = path.partition("/")
    return f"{top}/{name}", inside


def share(profile: Profile, state: str, paths: Iterable[str]) -> None:
    """Call with the profile locked, when these login files have just been copied to `state`."""
    layout, files = LAYOUTS[profile.agent_type], {}
    for path in paths:
        ours, theirs = _read(state, path).logins, _read(profile.directory, path).logins
        # Where the two differ from the start, the task has a stand-in for a key.
        files[path] = {it: digest(ours[it]) for it in ours if ours[it] == theirs.get(it)}
    locks = {
        f"{path.partition('/')[0]}/{lock.partition('/')[2].format(stem=Path(path).stem)}"
        for path in files
        for lock in layout.locks
    }
    if files:
        _save(state, Shared(profile.directory, files, sorted(locks)))
        for path in layout.lock_files:
            with suppress(OSError):
                _share_lock_file(profile.directory, state, path)


def load(state: str) -> Shared | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(Path(state, RECORD).read_bytes(), type=Shared)
    return None


def exchange(state: str) -> bool:
    """Pass on what either side has renewed. False if that has to be tried again."""
    try:
        if (shared := load(state)) and os.path.isdir(shared.profile):
            with locked(shared.profile):
                _exchange(state)
    except BoxError:
        return False
    return True


def withdraw(state: str) -> None:
    """Take the login out of a task that no longer runs, once the profile has its renewals."""
    if exchange(state) and (shared := load(state)):
        beneath.remove(state, RECORD)
        for path in (*shared.files, *shared.locks):
            beneath.remove(state, path)


def _exchange(state: str) -> None:
    if not (shared := load(state)):
        return
    for path, agreed in shared.files.items():
        task, profile, before = _read(state, path), _read(shared.profile, path), agreed.copy()
        ours, theirs, outdated = task.logins, profile.logins, set()
        for place in agreed.keys() & ours.keys() & theirs.keys():
            if ours[place] == theirs[place]:
                latest = ours[place]
            elif (
                digest(theirs[place]) == agreed[place]
                # An agent may save what it had read before the new tokens arrived.
                and digest(ours[place]) not in shared.spent
                and is_renewal(theirs[place], ours[place])
            ):
                profile.renew(place, latest := ours[place])
                outdated.add(shared.profile)
            else:
                task.renew(place, latest := theirs[place])
                outdated.add(state)
            if digest(latest) != agreed[place]:
                shared.spent = [*shared.spent[-_MAX_SPENT:], agreed[place]]
                agreed[place] = digest(latest)
        if shared.profile in outdated:
            with beneath.writing(*split(shared.profile, path)) as file:
                file.write(profile.content())
                file.flush()
                os.fsync(file.fileno())
        if state in outdated:
            with beneath.writing(state, path) as file:
                file.write(task.content())
        if agreed != before:
            _save(state, shared)


def _read(top: str, path: str) -> LoginFile:
    """A file that is missing, or half written, holds no login."""
    with suppress(OSError), beneath.reading(*split(top, path)) as file:
        return LoginFile(file.read(_MAX_BYTES))
    return LoginFile(b"")


def _save(state: str, shared: Shared) -> None:
    with beneath.writing(state, RECORD) as file:
        file.write(msgspec.json.encode(shared))


def _share_lock_file(profile: str, state: str, path: str) -> None:
    """A hard link makes it the same lock. Whatever was written into it is dropped."""
    with beneath.entry_at(*split(profile, path)) as theirs, beneath.entry_at(state, path) as ours:
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK
        os.close(os.open(theirs, flags, 0o600))
        beneath.remove(state, path)
        os.link(theirs, ours, follow_symlinks=False)
