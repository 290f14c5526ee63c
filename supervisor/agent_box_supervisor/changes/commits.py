"""Git's state: a task's commits and new branches arrive, and `undo` takes them off again.

A worker's git settings can run programs, so no sandbox holds both them and the user's repository.
When a worker ends, its new objects are packed into a folder of the task's, and only that pack is
shown to the user's git.
"""

import hashlib
import os
from dataclasses import dataclass, field

from agent_box.text.messages import commits as messages
from agent_box_protocol.errors import BoxError

from ..common.paths import as_text
from .entries import some
from .git.scripts import failure, sections, users_script
from .log import Log, Operation, RefMove, Repository
from .task import TaskChanges
from .unshown import unshown_paths

_PLAN_ARRIVAL = users_script("plan_arrival.sh")
_PLAN_UNDO = users_script("plan_undo.sh")
_MOVE_REF = users_script("move_ref.sh")
_BRANCHES = users_script("branches.sh")


@dataclass
class GitPlan:
    moves: list[RefMove] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_on_other_branch: bool = False


def commits_folder(task_folder: str, repository: bytes) -> str:
    """Holds the task's `pack` and `lfs` files, and the user's `index` as the task found it."""
    return os.path.join(task_folder, "commits", hashlib.sha256(repository).hexdigest()[:12])


def folder_of_repository(log: Log, path: bytes) -> str:
    return os.path.join(log.top, os.fsdecode(path)).rstrip("/")


def ref_name(ref: bytes) -> str:
    return as_text(ref.split(b"/", 2)[-1]) or "HEAD"


def waiting_commit(log: Log, repository: Repository) -> str:
    """The task's latest commit on the branch where it began, if that has yet to arrive."""
    # A submodule's detached HEAD follows its work, whichever branch that was done on.
    is_followed = bool(repository.path and not repository.branch)
    is_there = is_followed or repository.last_branch == repository.branch
    stayed = is_there and not repository.is_rewritten
    place = (repository.path, repository.branch or b"HEAD")
    arrived = (it.source for it in log.arrivals() if (it.repository, it.ref) == place)
    known = (repository.head, *arrived)
    return repository.last_head if stayed and repository.last_head not in known else ""


def waiting_branches(log: Log, repository: Repository) -> dict[bytes, str]:
    branches = repository.new_branches.items()
    return {ref: tip for ref, tip in branches if tip != _arrived(log, repository, ref)}


def has_waiting(log: Log) -> bool:
    """Whether commits wait to arrive. Those that the user took off again do not."""
    latest = [it.kind for it in log.operations if it.moves or it.kind == "work"][-1:]
    if log.applies_at_end and latest in (["undo"], ["undo_last"]):
        return False
    return any(waiting_commit(log, it) or waiting_branches(log, it) for it in log.repositories)


def holds_commits(log: Log) -> bool:
    """Whether the task's own repositories have commits that the user's lack."""
    return has_waiting(log) or any(it.stranded for it in log.repositories)


def landing(log: Log) -> RefMove | None:
    """The move that put all of the task's present work on a branch of the user's."""
    moves = [move for it in _with_present_work(log) for move in it.moves if move.lands]
    return next((move for move in reversed(moves) if move in log.arrivals()), None)


def awaiting_merge(log: Log) -> RefMove | None:
    """The move that put that work on a branch which the user may yet merge by hand."""
    kinds = {it.kind for it in _with_present_work(log)}
    if not (move := landing(log)):
        return log.branched if "branch" in kinds else None
    is_apart = move.is_needed and not move.new_index and log.view.applied != log.view.work
    return move if is_apart else None


def _with_present_work(log: Log) -> list[Operation]:
    """The operations since the work last changed. The user's newer files do not change it."""
    operations = log.lineage()
    for at in range(len(operations) - 1, 0, -1):
        is_changed = operations[at].view.work != operations[at - 1].view.work
        if is_changed and operations[at].kind != "refresh":
            return operations[at + 1 :]
    return operations


def users_branches(task: TaskChanges) -> list[bytes]:
    """What each of the task's repositories has checked out in the user's folder now."""
    folders = [folder_of_repository(task.log, it.path) for it in task.log.repositories]
    done = task.git.in_project(task.log.top, [*_BRANCHES, *folders])
    return done.stdout.split(b"\0")[:-1]


def note_switched_branches(task: TaskChanges) -> None:
    """For a follow-up that gets the user's files as they are now, beside its own history."""
    if holds_commits(task.log):
        for repository, now in zip(task.log.repositories, users_branches(task), strict=False):
            if now != repository.branch and repository.mixed_after is None:
                repository.mixed_after = repository.last_head


def plan_arrival(task: TaskChanges) -> GitPlan:
    """Raises `BoxError` if a commit cannot arrive. The user's repository gains only objects."""
    log, plan = task.log, GitPlan()
    unshown: list[bytes] = []
    # A submodule goes first, because a commit of the repository above it may name its commits.
    for repository in sorted(log.repositories, key=lambda it: it.path, reverse=True):
        source, branches = waiting_commit(log, repository), waiting_branches(log, repository)
        if source and repository.mixed_after not in (None, source):
            branch = ref_name(repository.branch)
            plan.warnings.append(messages.COMMITS_MIX_BRANCHES(branch=branch))
            source = ""
        if source:
            folder = folder_of_repository(log, repository.path)
            packed = commits_folder(task.git.task_folder, repository.path)
            unshown += unshown_paths(task, repository, folder, packed)
            if any(path.startswith(repository.path) for path in unshown):
                source = ""
        if source or branches:
            _plan_repository(task, repository, source, branches, plan)
    if unshown:
        plan.warnings.append(messages.COMMITS_HOLD_MORE(files=some(unshown), task=task.id))
    return plan


def _plan_repository(
    task: TaskChanges,
    repository: Repository,
    source: str,
    branches: dict[bytes, str],
    plan: GitPlan,
) -> None:
    log, ref = task.log, repository.branch or b"HEAD"
    folder = folder_of_repository(log, repository.path)
    packed = commits_folder(task.git.task_folder, repository.path)
    argv = [*_PLAN_ARRIVAL, folder, packed, os.fsdecode(ref), repository.head, source]
    argv += [_arrived(log, repository, ref), "yes" if repository.upstream else ""]
    argv += [word for name, tip in branches.items() for word in (os.fsdecode(name), tip)]
    done = task.git.in_project(log.top, argv, packed, writable=True)
    said = sections(done.stdout)
    if done.exit_code == 3:
        paths = [repository.path + path for path in said["conflicts"]]
        message = messages.COMMITS_CONFLICT(task=task.id, files=some(paths), folder=folder)
        raise BoxError("conflict", message, files=[as_text(path) for path in paths[:20]])
    if done.exit_code == 4:
        raise BoxError("conflict", messages.USER_IS_MERGING(folder=folder), files=[])
    if done.exit_code:
        raise failure(folder, done.stderr)

    for record in said["branches"]:
        name, *fields = record.split(b" ")
        tip, unpushed, theirs = (field.decode() for field in fields)
        if theirs in ("", tip, _arrived(log, repository, name)) and name != ref:
            plan.moves.append(RefMove(repository.path, name, theirs, tip, tip, int(unpushed)))
        elif theirs != tip:
            plan.warnings.append(messages.BRANCH_NAME_TAKEN(branch=ref_name(name)))
    if said["switched"]:
        plan.warnings.append(messages.COMMITS_STAY(branch=ref_name(ref)))
    for record in said["move"]:
        old, new, unpushed, *indexes = record.decode().split(",")
        before, after = indexes or ("", "")
        plan.moves.append(
            RefMove(repository.path, ref, old, new, source, int(unpushed), before, after)
        )


def plan_undo(task: TaskChanges, arrivals: list[RefMove]) -> GitPlan:
    """Which of `arrivals` can be taken back."""
    log, plan = task.log, GitPlan()
    for repository in log.repositories:
        moves = [it for it in arrivals[::-1] if it.repository == repository.path and it.is_needed]
        if repository.path and not moves:
            continue
        argv = [*_PLAN_UNDO, folder_of_repository(log, repository.path)]
        for move in moves:
            is_new_branch = not (move.old or move.new_index)
            argv += [
                os.fsdecode(move.ref),
                repository.head if is_new_branch else move.old,
                move.new,
            ]
        done = task.git.in_project(log.top, argv)
        if done.exit_code:
            continue  # Files can be undone in a repository that git can no longer read.
        said = sections(done.stdout)
        current = said["branch"][0] if said["branch"] else b""
        plan.is_on_other_branch |= not repository.path and current != repository.branch
        _plan_moves_back(moves, said["refs"], current or b"HEAD", plan)
    return plan


def _plan_moves_back(
    moves: list[RefMove], records: list[bytes], current: bytes, plan: GitPlan
) -> None:
    tips: dict[bytes, str] = {}
    for move, record in zip(moves, records, strict=True):
        tip, unpushed, checkouts = record.decode().split(",")
        tip = tips.setdefault(move.ref, tip)
        # The files of a branch that is checked out go back with it. Any other must be unused.
        is_free = move.ref == current if move.new_index else checkouts == "0"
        if tip == move.new and int(unpushed) >= move.unpushed and is_free:
            tips[move.ref] = move.old
            back = (move.new, move.old, "", 0, move.new_index, move.old_index)
            plan.moves.append(RefMove(move.repository, move.ref, *back))
        elif tip:
            kept = messages.COMMIT_IS_KEPT(commit=move.new[:12], branch=ref_name(move.ref))
            plan.warnings.append(kept)


def move_refs(task: TaskChanges) -> list[str]:
    """Make the latest operation's moves, once its files are written. Returns warnings.

    A move that fails is taken out of that operation, so that it can be made again later.
    """
    log = task.log
    warnings: list[str] = []
    moves = log.operations[-1].moves
    for move in [it for it in moves if it.is_needed]:
        argv = [*_MOVE_REF, folder_of_repository(log, move.repository), os.fsdecode(move.ref)]
        # The repository above a submodule names the task's own commit, also if that was replayed.
        kept = move.source if move.repository and move.source != move.new else ""
        argv += [move.old, move.new, move.old_index, move.new_index, kept]
        done = task.git.in_project(log.top, argv, writable=True)
        if done.exit_code:
            moves.remove(move)
            said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
            reason = messages.REF_MOVED_MEANWHILE() if done.exit_code == 3 else said
            warnings.append(messages.REF_NOT_MOVED(branch=ref_name(move.ref), reason=reason))
    log.unfinished = None
    task.save()
    return warnings


def _arrived(log: Log, repository: Repository, ref: bytes) -> str:
    moves = (it for it in log.arrivals() if (it.repository, it.ref) == (repository.path, ref))
    return ["", *(move.source for move in moves)][-1]
