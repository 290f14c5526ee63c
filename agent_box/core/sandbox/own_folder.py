"""A task's own home and /tmp, which lie in one folder on the host and outlast each sandbox.

A sandbox needs mount points, links and copies of the user's settings in them. bwrap would follow a
worker's links to make those, so they are made here, and cleared away when the sandbox has ended.
Nothing of the task may be running during either, unless `adds` says so. Everything here blocks.
"""

import functools
import json
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from agent_box.text.messages import sandbox as messages
from agent_box_protocol.errors import BoxError

from ..host import beneath
from ..host.paths import within
from .mount_points import MARK_NS
from .plan import HOME, TMP, Furnishing

_RECORD = "furnished.json"


def furnish(
    folder: str, homes: Sequence[str], items: Iterable[Furnishing], *, adds: bool = False
) -> None:
    """`homes` are the spellings of the home's path inside. Raises `BoxError`.

    With `adds`, another sandbox is using the folder, so what was placed for that one stays.
    """
    placed: list[str] = _record(folder).get("placed", []) if adds else []
    path = folder
    try:
        try:
            os.makedirs(folder, 0o700)
        except FileExistsError:
            _take_out(folder, {} if adds else _record(folder))
        try:
            beneath.make_folder(f"{folder}/{HOME}")
            if beneath.make_folder(f"{folder}/{TMP}"):
                os.chmod(f"{folder}/{TMP}", 0o1777)
            for item in items:  # Parents come first.
                path = f"{folder}/{item.path}"
                with beneath.entry_at(folder, item.path) as at:
                    if _place(at, item):
                        placed.append(item.path)
        finally:
            with open(f"{folder}/{_RECORD}", "w") as file:
                file.write(json.dumps({"homes": homes, "placed": placed}))
    except OSError as error:
        message = messages.MOUNT_POINT_NOT_MADE(path=path, reason=error.strerror)
        raise BoxError("sandbox", message) from None


def clear(folder: str) -> None:
    """Leave only what the task itself wrote. If that is nothing, the folder goes too."""
    record = _record(folder)
    _take_out(folder, record)
    is_empty = True
    for name in (HOME, TMP):
        try:
            os.rmdir(f"{folder}/{name}")
        except OSError as error:
            is_empty = is_empty and isinstance(error, FileNotFoundError)
    with suppress(OSError):
        if is_empty:
            with suppress(FileNotFoundError):
                os.unlink(f"{folder}/{_RECORD}")
            os.rmdir(folder)
        elif record.get("placed"):
            with open(f"{folder}/{_RECORD}", "w") as file:
                file.write(json.dumps(record | {"placed": []}))


def is_ours(info: os.stat_result) -> bool:
    """Whether a file or link was put there for a sandbox, and has not been written since."""
    return info.st_mtime_ns == MARK_NS and not stat.S_ISDIR(info.st_mode)


def locate(folder: str, path: str) -> str | None:
    """Where in `folder` the task has something that it sees at `path`, which may begin with `~`."""
    if "\0" in path or ".." in path.split("/"):
        return None
    path = os.path.normpath(path)
    tops = [(it, HOME) for it in ("~", *_record(folder).get("homes", ()))]
    for top, name in (*tops, ("/tmp", TMP), ("/var/tmp", TMP)):
        if within(path, top):
            info = beneath.status(folder, relative := name + path.removeprefix(top))
            return relative if info and not is_ours(info) else None
    return None


def _record(folder: str) -> dict[str, Any]:
    with suppress(OSError, ValueError), open(f"{folder}/{_RECORD}", "rb") as file:
        return dict(json.loads(file.read()))
    return {}


def _place(path: str, item: Furnishing) -> bool:
    """Whether it was made. The task's own version of a link or a copy stays."""
    if item.kind == "folder":
        return beneath.make_folder(path, 0o755)
    with suppress(FileNotFoundError):
        found = os.lstat(path)
        if item.kind != "file" or stat.S_ISREG(found.st_mode):
            return False
        beneath.set_aside(path)
    if item.kind == "link":
        os.symlink(item.content, path)
    else:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb") as file:
            file.write(os.fsencode(item.content))
    os.utime(path, ns=(MARK_NS, MARK_NS), follow_symlinks=False)
    return True


def _take_out(folder: str, record: dict[str, Any]) -> None:
    @functools.cache
    def is_plain_folder(path: str) -> bool:
        if not path:
            return True
        above = os.path.dirname(path)
        return is_plain_folder(above) and stat.S_ISDIR(os.lstat(f"{folder}/{path}").st_mode)

    for path in reversed(record.get("placed", ())):
        with suppress(OSError):
            if is_plain_folder(path):
                os.rmdir(f"{folder}/{path}")
            elif is_plain_folder(os.path.dirname(path)) and is_ours(os.lstat(f"{folder}/{path}")):
                os.unlink(f"{folder}/{path}")
