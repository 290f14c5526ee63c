"""The branch that a landing goes to, as it is at one moment."""

import os
from dataclasses import dataclass

from agent_box.text.messages import commits
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ..commits import ref_name
from ..git.scripts import failure, sections, users_script
from ..task import TaskChanges
from ..users_folder import users_folder
from .git_trees import top_repository

_TARGET = users_script("target.sh", __file__)


@dataclass(frozen=True)
class Target:
    ref: bytes  # empty if no branch was named and none is checked out
    tip: str  # empty for a branch that has no commit, or does not exist
    empty_tree: str
    is_checked_out: bool  # in the task's project
    is_checked_out_elsewhere: bool
    is_merging: bool
    locks: list[str]  # the files by which another git holds it, or the index
    index: str  # the tree of the user's index, if the branch is checked out
    branches: list[str]  # all of the user's, with the newest commit first
    is_new: bool = False  # It is yet to be made, from `tip`.

    @property
    def name(self) -> str:
        return ref_name(self.ref)

    def refuse_if_missing(self) -> None:
        if not self.ref:
            raise BoxError("invalid", messages.NO_BRANCH_CHECKED_OUT())
        if not (self.tip or self.is_checked_out):
            raise BoxError("not_found", messages.NO_SUCH_BRANCH(branch=self.name))

    def refuse_if_in_use(self) -> None:
        if self.is_merging:
            raise BoxError("conflict", messages.BRANCH_IS_MERGING(branch=self.name))
        if self.locks:
            raise BoxError("conflict", messages.REPOSITORY_IS_LOCKED(file=self.locks[0]))
        if self.is_checked_out_elsewhere:
            raise BoxError("conflict", messages.CHECKED_OUT_ELSEWHERE(branch=self.name))


def look_at(task: TaskChanges, branch: str | None) -> Target:
    """With no `branch`, the one that is checked out. Raises `BoxError`."""
    top_repository(task)
    name = branch or ""
    bad_name = BoxError("invalid", commits.BAD_BRANCH_NAME(name=name.replace("\0", "\\0")))
    if "\0" in name or name.startswith("-") or name == "HEAD":
        raise bad_name
    with users_folder(task):
        done = task.git.in_project(task.log.top, [*_TARGET, name], writable=True)
    if done.exit_code:
        raise bad_name if done.exit_code == 3 else failure(task.log.top, done.stderr)
    said = sections(done.stdout)
    ref, tip, empty, index = (b"".join(said[it]) for it in ("ref", "tip", "empty", "index"))
    is_checked_out = said["current"] == [ref]
    return Target(
        ref,
        tip.decode(),
        empty.decode(),
        is_checked_out,
        is_checked_out_elsewhere=bool(said["elsewhere"]),
        is_merging=bool(said["merging"]) or (is_checked_out and not index),
        locks=[os.fsdecode(it) for it in said["lock"]],
        index=index.decode(),
        branches=[os.fsdecode(it) for it in said["branches"]],
    )
