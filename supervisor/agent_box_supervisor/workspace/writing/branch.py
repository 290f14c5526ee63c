"""`apply --branch`: the task's work as a new branch in the user's repository.

A worker's git settings can run programs, so no sandbox holds both them and the user's repository.
The clone's commits are first packed into a folder of ours, and git checks that pack as it would one
from a stranger.
"""

import os
import stat
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_box.core.host.paths import prefix_in
from agent_box_protocol.errors import BoxError

from ...process.scripts import ScriptResult
from ..cloning.original import Project
from ..git_scripts import failure, git_script, users_git_script
from ..snapshots.clone import CloneTracker, digest
from ..snapshots.entries import VISIBLE, Changes, Entry, folders_above, shown, some
from ..snapshots.merging import file_of
from ..snapshots.tracker import Tracker
from .commit import users_folder
from .writer import exists

_TIPS = git_script("writing/tips.sh")
_PACK = git_script("writing/pack.sh")
_BRANCH = users_git_script("writing/branch.sh")
_REFUSALS = {
    3: ("invalid", "{name!r} is not a name that git allows for a branch. Choose another."),
    4: (
        "conflict",
        "There is a branch {name} already, which is left as it is. Choose another name.",
    ),
    5: ("conflict", "Your repository no longer has the commit that the task began from."),
}

# Runs a script where the worker's own git ran, with one more folder to write.
InClone = Callable[[Sequence[str], str], ScriptResult]


class Branched(NamedTuple):
    commit: str | None  # None if there was nothing to put on a branch
    files: list[str]
    warnings: list[str]


def make_branch(
    tracker: Tracker,
    changes: Changes,
    project: Project,
    name: str,
    message: str,
    *,
    whole: bool,
    in_clone: InClone | None,
) -> Branched:
    """`changes` are all of the task's if `whole`. Otherwise the worker's commits stay behind."""
    ledger, bench, warnings = tracker.ledger, tracker.bench, []
    files = {path: file_of(change.new) for path, change in changes.items() if change.is_shown}
    named = sorted(map(shown, files))
    parent = ledger.last_head if whole and not in_clone else ledger.first_head
    with users_folder(ledger) as top, bench.folder() as folder:
        if in_clone and whole:
            assert isinstance(tracker, CloneTracker)
            tips = bench.call(_TIPS, cwd=project.top, ro=project.readable, kept_bytes=2**26)
            (folder / "tips").write_bytes(tips.stdout)
            (packed := folder / "packed").mkdir()
            if in_clone([*_PACK, str(folder), ledger.first_head], str(folder)).exit_code:
                warnings.append("Git cannot read the clone's commits, so all is in one new commit.")
            else:
                parent = _read(packed / "head").decode(errors="replace").strip()
                # A file that a commit changed may since have been put back.
                for path in _read(packed / "paths").split(b"\0")[:-1]:
                    entry = tracker.latest(path)
                    if not tracker.left_out(path) and (not entry or _is_plain(entry)):
                        files.setdefault(path, entry)
            files |= dict.fromkeys(tracker.removed_unseen())
        if not parent:
            raise BoxError("invalid", "The task began at no known commit. Leave --branch out.")
        if not files and parent == ledger.first_head:
            return Branched(None, [], [])
        nested = [p for p in files if any(exists(top, it + b"/.git") for it in folders_above(p))]
        if nested:
            warnings.append(f"These are in a submodule, so not on the branch: {some(nested)}.")
        prefix = prefix_in(project.top, ledger.project)
        _lay_out(tracker, {prefix + p: files[p] for p in files.keys() - nested}, folder / "ours")
        found = {p: file_of(changes[p].old) if p in changes else it for p, it in files.items()}
        found = {p: it for p, it in found.items() if files[p] and it and p not in nested}
        _lay_out(tracker, {prefix + path: it for path, it in found.items()}, folder / "found")
        argv = [*_BRANCH, name, parent, str(folder), message, ledger.first_head or parent]
        done = bench.call(argv, cwd=project.top, ro=[str(folder)], as_user=True)
    if refusal := _REFUSALS.get(done.exit_code):
        raise BoxError(refusal[0], refusal[1].format(name=name))
    if done.exit_code:
        raise failure(f"Could not make the branch {name}", done.stderr)
    lines = done.stderr.decode(errors="replace").splitlines()
    warnings += [f"Git allows no such name. {it}" for it in lines if it.startswith("Ignoring path")]
    if whole and not warnings:
        ledger.branched = digest(changes)
        tracker.save()
    commit, *own = done.stdout.split(b"\0")[:-1]
    if own:
        warnings.append(f"The branch also holds what you had not committed in {some(own)}.")
    if isinstance(tracker, CloneTracker):
        warnings += tracker.warn_of_markers()
    return Branched(commit.decode(), named, warnings)


def _is_plain(entry: Entry) -> bool:
    return entry.kept == VISIBLE and not entry.is_folder


def _read(path: Path) -> bytes:
    """The worker's git may have left a link or a pipe in its place."""
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read() or b""


def _lay_out(tracker: Tracker, files: dict[bytes, Entry | None], folder: Path) -> None:
    (folder / "files").mkdir(parents=True)
    for name, present in (("add", True), ("remove", False)):
        paths = (path + b"\0" for path, entry in files.items() if bool(entry) == present)
        (folder / name).write_bytes(b"".join(paths))
    for path, entry in files.items():
        if entry:
            (target := folder / "files" / os.fsdecode(path)).parent.mkdir(
                parents=True, exist_ok=True
            )
            parts = tracker.store.read(entry.blob)
            if stat.S_ISLNK(entry.mode):
                os.symlink(b"".join(parts), target)
                continue
            with open(target, "wb") as file:
                file.writelines(parts)
            target.chmod(0o700 if entry.mode & stat.S_IXUSR else 0o600)
