"""Notices git metadata that a worker left for the host's git to obey later."""

import errno
import os
import time
from collections.abc import Iterator, Sequence

from agent_box.text.messages import user_setup as messages

from .disk import Disk, lstat
from .repository import SENSITIVE, Repository, git_dirs

SEARCH_SECONDS = 5
MAX_WARNINGS = 20

_CLOCK_REALTIME_COARSE = 5  # the clock that stamps files


class GitMetadataWatch:
    """Known repositories are compared with a snapshot. Others are judged by their change times,
    which a worker cannot set, because walking the tree beforehand would delay every start."""

    def __init__(
        self, folders: Sequence[str], repositories: Sequence[Repository], hidden: Sequence[str]
    ) -> None:
        self._folders = folders
        self._hidden = hidden
        self._known = {repository.common_dir for repository in repositories}
        self._began = time.time_ns()
        self._before = self._snapshot()

    def start(self) -> None:
        """Call just before the worker may write. File times can lag the exact clock by a tick."""
        self._began = min(self._began, time.clock_gettime_ns(_CLOCK_REALTIME_COARSE))

    def warnings(self) -> list[str]:
        after = self._snapshot()
        changed = {path for path, mark in after.items() if self._before.get(path) != mark}
        notes: list[str] = []
        for entry in self._entries(notes):
            if entry not in after and entry not in self._known and self._touched(entry):
                changed.add(entry)
        changed |= {path for path in self._known if not Disk().is_dir(path)}
        if len(changed) > MAX_WARNINGS:
            notes.append(messages.MORE_GIT_FILES_CHANGED(count=len(changed) - MAX_WARNINGS))
        return [
            messages.GIT_FILE_CHANGED(path=_shown(path)) for path in sorted(changed)[:MAX_WARNINGS]
        ] + notes[-MAX_WARNINGS:]

    def _snapshot(self) -> dict[str, tuple[int, int]]:
        disk = Disk()
        paths = [path for known in self._known for path in _sensitive(disk, known)]
        paths += [f"{top}/.git" for top in self._folders if not disk.is_dir(f"{top}/.git")]
        found = {path: disk.lstat(path) for path in paths}
        return {path: (it.st_ino, it.st_ctime_ns) for path, it in found.items() if it}

    def _entries(self, notes: list[str]) -> Iterator[str]:
        """Each `.git` and bare repository. `notes` gets what could not be searched."""
        deadline = time.monotonic() + SEARCH_SECONDS
        pending = list(self._folders)
        while pending:
            if time.monotonic() > deadline:
                notes.append(messages.GIT_FILE_SEARCH_TIMED_OUT(seconds=SEARCH_SECONDS))
                return
            folder = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    for entry in listing:
                        # Git on a Windows drive takes .GIT for .git.
                        if entry.name.lower() == ".git":
                            yield entry.path
                        elif entry.is_dir(follow_symlinks=False):
                            if entry.path not in self._hidden:
                                pending.append(entry.path)
                        elif entry.name == "HEAD":
                            yield from filter(lstat, (f"{folder}/config", f"{folder}/commondir"))
            except OSError as error:
                if error.errno == errno.ENAMETOOLONG or self._recent(folder):
                    where = _shown(folder)[:300]
                    notes.append(messages.GIT_FILE_SEARCH_FAILED(path=where, reason=error.strerror))

    def _touched(self, entry: str) -> bool:
        disk = Disk()
        if not disk.is_dir(entry):
            return self._recent(entry)
        # A commit touches .git too, but only making or moving it also touches its parent.
        arrived = self._recent(entry) and self._recent(os.path.dirname(entry))
        return arrived or any(map(self._recent, _sensitive(disk, entry)))

    def _recent(self, path: str) -> bool:
        found = lstat(path)
        return found is not None and found.st_ctime_ns >= self._began


def _sensitive(disk: Disk, git_dir: str) -> Iterator[str]:
    for owner in git_dirs(disk, git_dir):
        hooks = f"{owner}/hooks"
        # What `git worktree add` writes is harmless, and the user may run it at any time.
        usual = os.path.dirname(owner) == f"{git_dir}/worktrees" and (
            disk.read(f"{owner}/commondir") == "../..\n"
        )
        skipped = ("hooks", "commondir") if usual else ("hooks",)
        yield from (f"{owner}/{name}" for name in SENSITIVE if name not in skipped)
        yield from (f"{hooks}/{name}" for name in disk.names(hooks) if not name.endswith(".sample"))
        if disk.is_link(hooks):
            yield hooks


def _shown(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
