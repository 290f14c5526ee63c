"""What git says of the repository around a task's folder: its tracked files and its refs."""

import hashlib
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from agent_box.core.host.disk import lstat
from agent_box_protocol.errors import BoxError

from ...process.scripts import ScriptResult
from ..git_scripts import git_script
from .entries import GitState, folders_above

_LISTING = git_script("snapshots/listing.sh")
_ANCESTRY = git_script("snapshots/ancestry.sh")
_WATCHED = ("HEAD", "index", "packed-refs", "reftable", "objects", "objects/pack", "refs")
MAX_ANCESTRIES = 200

# Runs a script in a sandbox that shows the repository, with the folder as its first argument.
RunGit = Callable[[Sequence[str], Sequence[str]], ScriptResult]


@dataclass
class RepositoryReader:
    """Git is asked only when one of its files has changed, or an ignored path might be tracked."""

    git_dirs: Sequence[str]  # on the host; none if the folder is in no repository
    run: RunGit
    _read: dict[bytes, tuple[GitState, Collection[bytes]]] = field(default_factory=dict)

    def state(self, known: GitState) -> GitState:
        if not self.git_dirs:
            return GitState()
        if (stamp := self._stamp()) == known.stamp:
            return known
        state = self._listing(b"")[0]
        state.stamp = stamp
        return state

    def tracked(self, repository: bytes) -> Collection[bytes]:
        """With the folders that hold them. `repository` is a nested one, or empty for the main."""
        return self._listing(repository)[1] if repository or self.git_dirs else ()

    def ancestors(self, pairs: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
        """The pairs whose first commit is in the history of the second."""
        asked = [f"{old}:{new}" for old, new in pairs][:MAX_ANCESTRIES]
        said = self._ask(_ANCESTRY, asked).decode(errors="replace").split() if asked else []
        return {(old, new) for old, new in pairs if f"{old}:{new}" in said}

    def _listing(self, repository: bytes) -> tuple[GitState, Collection[bytes]]:
        if repository not in self._read:
            self._read[repository] = _parse(self._ask(_LISTING, [os.fsdecode(repository)]))
        return self._read[repository]

    def _ask(self, script: Sequence[str], arguments: Sequence[str]) -> bytes:
        """A worker may have wrecked the repository, and its files must be kept all the same."""
        try:
            return self.run(script, arguments).stdout
        except BoxError:
            return b""

    def _stamp(self) -> int:
        paths = [f"{git_dir}/{name}" for git_dir in self.git_dirs for name in _WATCHED]
        for git_dir in self.git_dirs:
            for kind in ("heads", "tags"):
                for folder, _, names in os.walk(f"{git_dir}/refs/{kind}"):
                    paths += [folder, *(f"{folder}/{name}" for name in names)]
        found = map(lstat, paths)
        return hash(tuple((it.st_ino, it.st_size, it.st_ctime_ns) if it else () for it in found))


def _parse(listing: bytes) -> tuple[GitState, Collection[bytes]]:
    sections = dict(part.lstrip(b"\0").partition(b"\0")[::2] for part in listing.split(b"\0\0"))
    files = sections.get(b"tracked", b"")
    state = GitState(tracked=hashlib.sha256(files).digest()[:12])
    if b"sound" in sections:
        refs = (line.partition(b" ") for line in sections[b"refs"].split(b"\n") if line)
        state.refs = {name: commit.decode(errors="replace") for commit, _, name in refs}
        state.branch = sections[b"branch"].strip()
        state.head = sections[b"head"].strip().decode(errors="replace")
    for record in filter(None, sections.get(b"sparse", b"").split(b"\0")):
        fields, _, path = record.partition(b"\t")
        state.sparse[path] = fields.split()[2].decode()
    paths = set(files.split(b"\0"))
    folders = {path.rpartition(b"/")[0] for path in paths}
    return state, paths.union(folders, *map(folders_above, folders))
