"""Changes as a patch, or as counts of lines. Git compares them in a repository made for that."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agent_box_protocol.objects import FileDiff

from ..common.paths import as_text
from .entries import Changes, Entry, as_git, split
from .git.scripts import Git, plain_script
from .store import Store

# Git holds several copies of a file in memory to compare it. A larger one is called binary unread.
MAX_COMPARED_BYTES = 64 * 1024 * 1024
MAX_COUNTED_BYTES = 16 * 1024 * 1024

_DIFF = plain_script("diff.sh")
_KINDS = {b"A": "added", b"D": "deleted", b"R": "renamed"}


def write_patch(
    store: Store, changes: Changes, git: Git, out_path: str, first: Sequence[str] = ()
) -> list[bytes]:
    """Returns the files that the patch only names, because they are too large or were not read.

    It begins with the files `first`.
    """
    named = {
        path: change
        for path, change in changes.items()
        if change.is_shown
        and any(_is_opaque(entry, MAX_COMPARED_BYTES) for entry in (change.old, change.new))
    }
    whole = {path: change for path, change in changes.items() if path not in named}
    with git.scratch() as folder:
        # Each line of git's order file is a glob pattern.
        patterns = (re.sub(r"[\\*?[#]", r"\\\g<0>", path).replace("\n", "?") for path in first)
        (folder / "order").write_bytes("".join(f"{it}\n" for it in patterns).encode())
        options = ["-p", "--binary", "--abbrev=12", "-Oorder"]
        os.replace(_diff(store, whole, git, folder, options), out_path)
    if named:
        with git.scratch() as folder, open(out_path, "ab") as out:
            out.write(_diff(store, named, git, folder, ["-p", "--abbrev=12"]).read_bytes())
    return list(named)


def count_lines(store: Store, changes: Changes, git: Git) -> list[FileDiff]:
    with git.scratch() as folder:
        out = _diff(store, changes, git, folder, ["-z", "--raw", "--numstat"], MAX_COUNTED_BYTES)
        fields = iter(out.read_bytes().split(b"\0")[:-1])
    files: list[FileDiff] = []
    counted = iter(files)
    for field in fields:
        if field.startswith(b":"):
            kind = _KINDS.get(field.split()[-1][:1], "changed")
            old = as_text(next(fields)) if kind == "renamed" else None
            file = {"path": as_text(next(fields)), "old_path": old, "change": kind}
            files.append(file | {"altered": False})  # type: ignore[arg-type]
            continue
        added, removed, path = field.split(b"\t", 2)
        if not path:  # The two names of a renamed file follow.
            next(fields), next(fields)
        found = next(counted)
        found["binary"] = binary = added == b"-"
        found["added"], found["removed"] = (None, None) if binary else (int(added), int(removed))
    return files


def _diff(
    store: Store,
    changes: Changes,
    git: Git,
    folder: Path,
    options: list[str],
    max_bytes: int = MAX_COMPARED_BYTES,
) -> Path:
    changes = {path: change for path, change in changes.items() if change.is_shown}
    if not changes:
        (folder / "out").touch()
        return folder / "out"
    objects = _Objects(store, folder / "objects", max_bytes)
    old = objects.tree((path, change.old) for path, change in changes.items())
    new = objects.tree((path, change.new) for path, change in changes.items())
    git.in_scratch(folder, [*_DIFF, *options, old.hex(), new.hex()])
    return folder / "out"


def _is_opaque(entry: Entry | None, max_bytes: int) -> bool:
    return entry is not None and (entry.is_unread or entry.size > max_bytes)


class _Objects:
    """Writes git's loose objects. Its index would refuse names such as `.GIT`; a tree does not."""

    def __init__(self, store: Store, folder: Path, max_bytes: int) -> None:
        self._store = store
        self._folder = folder
        self._max_bytes = max_bytes
        self._written: set[bytes] = set()

    def tree(self, entries: Iterable[tuple[bytes, Entry | None]]) -> bytes:
        # Git sorts a folder as if its name ended with a slash, so that is how they are keyed.
        rows: dict[bytes, dict[bytes, bytes]] = {b"": {}}
        for path, entry in entries:
            if entry and (found := as_git(entry)):
                folder, name = split(path)
                row = b"%s %s\0%s" % (found[0], name, self._blob(entry))
                while folder not in rows:
                    rows[folder] = {}
                    folder = split(folder[:-1])[0]
                rows[split(path)[0]][name] = row
        for folder in sorted(rows, key=len, reverse=True):
            tree = self._small(b"tree", b"".join(row for _, row in sorted(rows[folder].items())))
            parent, name = split(folder[:-1])
            rows[parent][name + b"/"] = b"40000 %s\0%s" % (name, tree)
        return tree

    def _blob(self, entry: Entry) -> bytes:
        if _is_opaque(entry, self._max_bytes):
            return self._small(b"blob", b"\0" + entry.blob)
        self._write(entry.blob, b"blob %d\0" % entry.size, self._store.read(entry.blob))
        return entry.blob

    def _small(self, kind: bytes, data: bytes) -> bytes:
        header = b"%s %d\0" % (kind, len(data))
        name = hashlib.sha1(header + data, usedforsecurity=False).digest()
        self._write(name, header, iter([data]))
        return name

    def _write(self, name: bytes, header: bytes, parts: Iterator[bytes]) -> None:
        if name in self._written:
            return
        self._written.add(name)
        (folder := self._folder / name[:1].hex()).mkdir(parents=True, exist_ok=True)
        packer = zlib.compressobj(0)
        with open(folder / name[1:].hex(), "wb") as file:
            file.write(packer.compress(header))
            file.writelines(map(packer.compress, parts))
            file.write(packer.flush())
