"""What git says of one of the user's repositories, or of a plain folder's ignore rules.

An earlier worker may have written that repository's settings, so git reads it in a sandbox.
"""

import os
import stat
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import within
from agent_box.core.host.repository import Repository, find_repository
from agent_box.text.messages import copies as messages
from agent_box_protocol.errors import BoxError

from ....changes.entries import split
from ....changes.git.scripts import Git, failure, sections, users_script
from ..dependencies import USUALLY_IGNORED
from ..layout import IgnoreRules

_DESCRIBE = users_script("describe.sh", __file__)
_FALSE = ("false", "no", "off", "0", "")

Purpose = Literal["plain", "as_it_is", "at_head"]


class IndexEntry(NamedTuple):
    """One line of `git ls-files -sv`."""

    tag: bytes
    mode: bytes
    blob: str
    is_unmerged: bool

    @property
    def is_skipped(self) -> bool:
        return self.tag.upper() == b"S"


class UnreadableRepository(BoxError):
    """Git fails in a folder that has a `.git`."""


@dataclass
class Description:
    """Paths start at the copy's top, but for those of `index`, which start at `path`."""

    path: bytes  # with a closing slash; empty for the top
    found: Repository | None  # None for a plain folder
    rules: IgnoreRules
    head: str = ""
    branch: bytes = b""
    refs: dict[bytes, str] = field(default_factory=dict)
    stashes: list[str] = field(default_factory=list)
    config: list[tuple[str, str]] = field(default_factory=list)  # its own, secrets included
    settings: dict[str, str] = field(default_factory=dict)  # from every scope
    index: dict[bytes, IndexEntry] = field(default_factory=dict)  # only the unusual entries
    status: dict[bytes, bytes] = field(default_factory=dict)  # the two letters of `git status`
    environments: list[bytes] = field(default_factory=list)  # which no rule of the user's names
    included: set[bytes] = field(default_factory=set)  # by `.worktreeinclude`
    is_unlocked: bool = False  # with git-crypt

    def __post_init__(self) -> None:
        self._by_folder: dict[bytes, list[tuple[bytes, bytes]]] = defaultdict(list)
        modes = {} if self.rules.trusts_modes else self.index
        for said in (
            {path: letters for path, letters in self.status.items() if letters in (b"!!", b"??")},
            dict.fromkeys(sorted(self.included), b"included"),
            {self.path + path: entry.mode for path, entry in modes.items()},
        ):
            for path, what in said.items():
                self._by_folder[split(path)[0]].append((split(path)[1], what))

    def about(self, folder: bytes) -> object:
        """All that it says of the names in one folder."""
        return self.rules.trusts_modes, self._by_folder.get(folder)

    def is_ignored(self, path: bytes) -> bool:
        return self.status.get(path) == b"!!"

    def is_untracked(self, path: bytes) -> bool:
        return self.status.get(path) == b"??"

    def is_included(self, path: bytes) -> bool:
        return path in self.included

    @property
    def uncommitted(self) -> list[bytes]:
        return [path for path, letters in self.status.items() if letters != b"!!"]

    def tree_mode(self, path: bytes, mode: int) -> int:
        if self.rules.trusts_modes:
            return mode
        return mode_by_index(mode, self.index.get(path.removeprefix(self.path)))


def mode_by_index(mode: int, entry: IndexEntry | None) -> int:
    """For a drive that keeps no modes, where git takes them from its index."""
    if stat.S_ISLNK(mode):
        return mode
    runs = stat.S_ISDIR(mode) or (entry is not None and entry.mode == b"100755")
    return stat.S_IFMT(mode) | (0o755 if runs else 0o644)


def parse_index(records: list[bytes]) -> dict[bytes, IndexEntry]:
    entries = {}
    for record in records:
        fields, _, path = record.partition(b"\t")
        tag, mode, blob, stage = fields.split(b" ")
        entries[path] = IndexEntry(tag, mode, blob.decode(), stage != b"0")
    return entries


def describe(git: Git, top: str, path: bytes, purpose: Purpose) -> Description:
    """The repository at `path` in the project at `top`. Raises `BoxError`."""
    folder = os.path.join(top, os.fsdecode(path)).rstrip("/")
    found = None if purpose == "plain" else find_repository(Disk(), folder)
    if purpose != "plain" and (not found or within(found.common_dir, git.runner.home.root)):
        raise UnreadableRepository("invalid", messages.NOT_A_USABLE_REPOSITORY(folder=folder))
    elsewhere = [found.common_dir] if found and not within(found.common_dir, top) else []
    argv = [*_DESCRIBE, folder, purpose, USUALLY_IGNORED.decode()]
    done = git.in_project(top, argv, also_read=elsewhere)
    if done.exit_code == 7:
        raise BoxError("invalid", messages.WORKTREEINCLUDE_IS_NOT_TEXT(folder=folder))
    if done.exit_code == 5:
        raise UnreadableRepository("invalid", messages.HEAD_COMMIT_IS_MISSING(folder=folder))
    if done.exit_code:
        reason = failure(folder, done.stderr).message
        raise UnreadableRepository("invalid", reason)
    return _parse(path, found, sections(done.stdout))


def _parse(path: bytes, found: Repository | None, said: dict[str, list[bytes]]) -> Description:
    scoped = [
        (os.fsdecode(scope), *_setting(os.fsdecode(entry)))
        for scope, entry in zip(said["config"][::2], said["config"][1::2], strict=True)
    ]
    config = [(key, value) for scope, key, value in scoped if scope in ("local", "worktree")]
    if said["crlf"]:
        config.append(("core.autocrlf", "true"))
    settings = {key: value for scope, key, value in scoped if scope != "command"}
    rules = IgnoreRules(
        excludes=b"".join(said["excludes"]),
        ignores_case=settings.get("core.ignorecase", "false").lower() not in _FALSE,
        trusts_modes=settings.get("core.filemode", "true").lower() not in _FALSE,
    )
    # A file that was only removed from the index is listed twice, and its second line counts.
    status = {path + record[3:].rstrip(b"/"): record[:2] for record in said["status"]}
    refs = (record.decode(errors="surrogateescape").split(" ", 1) for record in said["refs"])
    return Description(
        path,
        found,
        rules,
        head=b"".join(said["head"]).decode(),
        branch=b"".join(said["branch"]),
        refs={os.fsencode(name): commit for commit, name in refs},
        stashes=[commit.decode() for commit in said["stashes"]],
        config=config,
        settings=settings,
        index=parse_index(said["index"]),
        status=status,
        environments=[path + it for it in said["environments"]],
        included={path + it for it in said["included"]},
        is_unlocked=bool(said["crypt"]),
    )


def _setting(entry: str) -> tuple[str, str]:
    key, has_value, value = entry.partition("\n")
    return key, value if has_value else "true"
