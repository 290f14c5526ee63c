"""Gives a task its copy: at its start, and for a default task again at each follow-up."""

import os
import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from agent_box.core.host.paths import prefix_in
from agent_box.text.messages import copies as messages
from agent_box_protocol.errors import BoxError

from ...changes.commits import holds_commits
from ...changes.entries import folders_above, some
from ...changes.log import EMPTY, Operation, Tree, View
from ...changes.rebasing import onto_folder
from ...changes.users_folder import identity_of
from ...common.paths import as_text
from . import around, kept, warm
from .check_out import check_out, write_files
from .covering import keep_secrets_out
from .dependencies import MARKS
from .fill import Filler
from .git import git_dir
from .git.description import Description, Purpose, describe
from .git.inspection import Inspection
from .git.private import as_the_task_finds, sparse_files
from .layout import nearest
from .manifest import Kind, Manifest, this_boot
from .source import Source
from .task_copy import TaskCopy


@dataclass
class Prepared:
    """Paths start at the task's folder."""

    warnings: list[str] = field(default_factory=list)
    merged: list[bytes] = field(default_factory=list)  # what the user's newer commits changed
    conflicts: list[bytes] = field(default_factory=list)


def make_default(copy: TaskCopy, *, with_repository: bool, with_secrets: bool) -> Prepared:
    """The user's folder as it is now."""
    log = copy.task.log
    users, warnings = copy.describe_top()
    prefix = copy.task.prefix
    is_ignored = any(map(users.is_ignored, folders_above(prefix)))
    if prefix and (is_ignored or not users.found):
        # Whoever starts a task inside an ignored folder means its files to count.
        copy.layout.inside = log.top = log.folder
        users, _ = copy.describe_top()
    elif not with_repository:
        copy.layout.shown = prefix
    source, tree = copy.snapshot(users, with_secrets=with_secrets)
    _start_log(copy, tree)
    around.follow_user(copy, source.manifest)
    manifest = fill(copy, source, warnings)
    warnings += cover_secrets(copy, source)
    make_repositories(copy, source, with_secrets=with_secrets)
    copy.save(manifest)
    return Prepared(warnings)


def refresh_default(
    copy: TaskCopy, *, with_secrets: bool, with_markers: bool, to_judge: bool
) -> Prepared:
    """The user's folder as it is now, plus whatever the task still holds."""
    task, log = copy.task, copy.task.log
    kept.put_away(copy)
    users, warnings = copy.describe_top()
    touched = task.changes().keys() | task.trees.compare(task.view.applied, task.view.files).keys()
    source, tree = copy.snapshot(users, with_secrets=with_secrets, also_read=touched)
    keeps_git = holds_commits(log) and bool(copy.layout.repositories)
    conflicts = onto_folder(task, tree, with_markers=with_markers, to_judge=to_judge)
    by_set_up = around.follow_user(copy, source.manifest)
    manifest = fill(copy, source, warnings)
    kept.bring_back(copy, with_gits=keeps_git)
    copy.layout.has_overlay = bool(copy.layout.shared) and copy.can_overlay
    warnings += cover_secrets(copy, source)
    write_files(copy, by_set_up)
    if by_set_up or copy.layout.kept or task.view.files != tree:
        manifest = check_out(copy, manifest)
    if keeps_git:
        _follow_users_commits(copy, source)
    else:
        make_repositories(copy, source, with_secrets=with_secrets)
    unresolved = [task.prefix + path for path in log.conflicts]
    copy.git.catch_up(unresolved, source.repositories if keeps_git else {})
    copy.save(manifest)
    if conflicts and not with_markers:
        return Prepared([*warnings, messages.STILL_CONFLICTS_WITH_YOURS(files=some(conflicts))])
    return Prepared(warnings, conflicts=sorted(log.conflicts) if with_markers else [])


def make_clone(
    copy: TaskCopy, users: Description, subfolder: str, *, uncommitted: bool, with_secrets: bool
) -> Prepared:
    """The user's last commit with their ignored files, or if `uncommitted` their whole folder."""
    task = copy.task
    warnings: list[str] = []
    purpose: Purpose = "as_it_is" if uncommitted else "at_head"
    source, tree = copy.snapshot(users, with_secrets=with_secrets, purpose=purpose)
    large = [] if uncommitted else list(source.manifest.special(Kind.LARGE))
    for path in large:
        source.manifest.forget(path)  # Git checks out those that it tracks.
    manifest = fill(copy, source, warnings)
    warnings += cover_secrets(copy, source)
    make_repositories(copy, source, with_secrets=with_secrets)
    git_dir.make_stand_in(copy.folders.work, copy.folders.git, users.config)
    found = source.repositories.values()
    if not uncommitted and (large or any(map(_differs_from_head, found))):
        warnings += copy.git.reset(source.repositories)
        inspection = Inspection(copy.git)
        inspection.read_repositories()
        manifest = copy.scan(manifest, inspection).manifest
        tree = copy.tree_of(manifest)
        if not _secret_files(copy, source).issuperset(task.log.uncommitted):
            warnings.append(messages.UNCOMMITTED_LEFT_OUT(folder=task.log.top))
        task.log.uncommitted = []
    below = os.fsencode(subfolder)
    if below and not ((entry := task.trees.get(tree, below)) and entry.is_folder):
        raise BoxError(
            "invalid", messages.SUBFOLDER_NOT_COMMITTED(path=subfolder, top=task.log.top)
        )
    git_dir.show_head(copy.folders.work, copy.folders.git)
    _start_log(copy, tree)
    copy.save(manifest)
    return Prepared(warnings)


def make_scratch(copy: TaskCopy) -> None:
    """The record of a folder that is still empty."""
    copy.layout.rules = {b"": describe(copy.task.git, copy.folders.work, b"", "plain").rules}
    _start_log(copy, EMPTY)
    copy.save(Manifest(boot=this_boot()))


def _differs_from_head(users: Description) -> bool:
    unwatched = (it.tag != b"H" for it in users.index.values())
    return bool(users.uncommitted or users.stashes or (any(unwatched) and not sparse_files(users)))


def _start_log(copy: TaskCopy, tree: Tree) -> None:
    log = copy.task.log
    log.identity = identity_of(log.folder)
    log.operations.append(Operation("start", View(tree, tree, tree, tree)))


def fill(copy: TaskCopy, source: Source, warnings: list[str]) -> Manifest:
    """Fill a warm copy or a new one, and note in the log and the layout what it lacks."""
    task, log, layout, wanted = copy.task, copy.task.log, copy.layout, source.manifest
    layout.since_ns = time.time_ns()
    present = warm.take(task.home, log.top, copy.folders)
    manifest = Filler(log.top, copy.folders.work, task.store, copy.keep_going).fill(wanted, present)

    layout.shared = {p: kind for kind in (Kind.LARGE, Kind.SHARED) for p in wanted.special(kind)}
    layout.has_overlay = bool(layout.shared) and copy.can_overlay
    top = os.fsencode(log.top)
    layout.caches = {
        path
        for path in layout.shared
        if any(os.path.lexists(os.path.join(top, path, mark)) for mark in MARKS)
    }
    found = source.repositories.values()
    included = (path for it in found for path in it.included)
    layout.included = {
        it for it in included if not layout.shared.keys().isdisjoint(folders_above(it))
    }
    layout.rules = {path: it.rules for path, it in source.repositories.items()}
    for path in wanted.special(Kind.SECRET):
        # It stays out of the store even if one worker removes it and the next puts it back.
        above = nearest(path, layout.rules) or b""
        rules = layout.rules[above]
        excludes = rules.excludes + git_dir.as_rules([path.removeprefix(above)])
        layout.rules[above] = replace(rules, excludes=excludes)
    log.uncommitted = [path for it in found for path in it.uncommitted]
    log.hook_folders = [path for it in found for path in _hook_folders(log.top, it)]

    if layout.shared and not layout.has_overlay:
        warnings.append(messages.LARGE_PATHS_READ_ONLY(files=some(layout.shared)))
    if source.unreadable:
        warnings.append(messages.NOT_COPIED(files=some(source.unreadable)))
    return manifest


def cover_secrets(copy: TaskCopy, source: Source) -> list[str]:
    others = set(source.manifest.special(Kind.MASKED, Kind.HIDDEN))
    return keep_secrets_out(copy, others, with_secrets=source.with_secrets)


def _secret_files(copy: TaskCopy, source: Source) -> set[bytes]:
    """With their secrets or without."""
    return copy.task.log.secrets.union(source.manifest.special(Kind.SECRET))


def make_repositories(copy: TaskCopy, source: Source, *, with_secrets: bool) -> None:
    log = copy.task.log
    users = {path: it for path, it in source.repositories.items() if it.found}
    log.repositories = [as_the_task_finds(users[path]) for path in sorted(users)]
    if copy.layout.shown and log.applies_at_end and b"" in users:
        del users[b""]
        log.repositories[0].is_left_out = True
    copy.git.make(users, _secret_files(copy, source), with_secrets=with_secrets)


def _follow_users_commits(copy: TaskCopy, source: Source) -> None:
    for repository in copy.task.log.repositories:
        path, users = repository.path, source.repositories.get(repository.path)
        if (
            users
            and users.found
            and path in copy.layout.repositories
            and not copy.git.is_merging(path)
        ):
            is_there = users.branch == repository.branch
            repository.head = (
                users.head if is_there else users.refs.get(repository.branch, repository.head)
            )
            # A branch of the task's that has arrived is still the task's to move.
            repository.refs = {
                n: it for n, it in users.refs.items() if n not in repository.new_branches
            }


def _hook_folders(top: str, users: Description) -> list[bytes]:
    """The folders in the project from which git runs hooks, also through a link at `.git/hooks`."""
    if not users.found:
        return []
    named = users.settings.get("core.hookspath") or f"{users.found.common_dir}/hooks"
    folder = os.path.join(top, as_text(users.path), os.path.expanduser(named))
    paths = {os.path.realpath(folder)}
    if os.path.isdir(folder):
        paths |= {os.path.realpath(it.path) for it in os.scandir(folder) if it.is_symlink()}
    return [prefix_in(top, path)[:-1] for path in paths if path.startswith(f"{top}/")]
