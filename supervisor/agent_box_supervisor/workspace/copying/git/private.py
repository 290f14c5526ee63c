"""The repositories in one task's copy: making them, and bringing them up to the user's commits."""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import within
from agent_box.core.profiles.files import remove_tree
from agent_box.core.sandbox import PrivateCopy, Spec
from agent_box.text.messages import copies as messages

from ....changes.commits import commits_folder
from ....changes.git.scripts import failure, users_script, write_list
from ....changes.log import Repository
from ....changes.task import TaskChanges
from ....common.paths import as_text, open_without_links
from ....process.scripts import ScriptResult
from ..layout import CopyFolders, Layout, PrivateRepository, nearest
from . import git_dir, pool, stamps
from .description import Description

_RESET = users_script("reset.sh", __file__)
# A worker may have left pipes in its `.git`, hence the time limit.
_SYNC = ["timeout", "120", *users_script("sync.sh", __file__)]

STASH = b"refs/stash"


def as_the_task_finds(users: Description) -> Repository:
    """The record of a repository in which the task has done nothing yet."""
    return Repository(
        users.path,
        users.branch,
        users.head,
        refs=users.refs,
        sparse=sparse_files(users),
        unmerged={path for path, entry in users.index.items() if entry.is_unmerged},
        last_branch=users.branch,
        last_head=users.head,
    )


def sparse_files(users: Description) -> dict[bytes, str]:
    is_sparse = users.settings.get("core.sparsecheckout", "").lower() in ("true", "yes", "on", "1")
    return {path: it.blob for path, it in users.index.items() if is_sparse and it.is_skipped}


@dataclass
class PrivateGit:
    task: TaskChanges
    folders: CopyFolders
    layout: Layout
    keep_going: Callable[[], None]

    def run(self, argv: Sequence[str], *scratch: str | Path, as_user: bool) -> ScriptResult:
        """Run a script in the copy, with no overlay: a worker may have that mounted."""
        folders, layout, inside = self.folders, self.layout, self.layout.inside
        own_git = folders.git if b"" in layout.repositories else None
        copy = PrivateCopy(inside, folders.work, inside, own_git)

        def shape(spec: Spec) -> Spec:
            pools = [it for it in layout.pools if os.path.isdir(it)]
            return replace(spec, copy=copy, own_cwd=True, own_ro=[*spec.own_ro, *pools])

        writable = list(map(str, scratch))
        return self.task.git.call(argv, cwd=inside, rw=writable, as_user=as_user, shape=shape)

    def inside(self, path: bytes) -> str:
        return os.path.join(self.layout.inside, os.fsdecode(path)).rstrip("/")

    def make(
        self, users: Mapping[bytes, Description], secrets: Collection[bytes], *, with_secrets: bool
    ) -> None:
        """Give the copy a new git folder for each of the user's repositories."""
        folders, layout = self.folders, self.layout
        remove_tree(folders.git)
        layout.repositories, layout.pools = {}, []
        for path, found in sorted(users.items()):
            if not self._has_folder(path):
                continue  # The task has removed it, or put a link in its place.
            if path and os.path.lexists(left := f"{folders.work}/{os.fsdecode(path)}.git"):
                remove_tree(left)  # A worker made it before the user made theirs.
            place = self._place_of(found, users)
            layout.repositories[path] = PrivateRepository(
                place, found.head, found.refs, found.stashes
            )
            target, is_apart = folders.on_host(place, layout), place != path + b".git"
            work_tree = (
                os.fsdecode(os.path.relpath(b"/" + path, b"/" + place)) if is_apart else None
            )
            # Refs are copied before the objects are linked, so every ref finds its objects.
            git_dir.make_git_dir(target, found, work_tree=work_tree, with_secrets=with_secrets)
            git_dir.borrow_from(target, self._join_pool(found))
            if is_apart:
                pointer = b"gitdir: %s\n" % os.path.relpath(b"/" + place, b"/" + path)
                Path(folders.work, os.fsdecode(path), ".git").write_bytes(pointer)
            own = [it for it in secrets if nearest(it, users) == path and not found.is_ignored(it)]
            git_dir.exclude(target, (it.removeprefix(path) for it in (*found.environments, *own)))
            remove_tree(commits := commits_folder(self.task.git.task_folder, path))
            os.makedirs(commits)
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{target}/index", f"{commits}/index")
        self.mark_as_read()

    def mark_as_read(self) -> None:
        for path, repository in self.layout.repositories.items():
            repository.stamp, repository.settings = self.stamp(path), self.settings(path)

    def settings(self, path: bytes) -> dict[str, int]:
        """The stamp of the repository's `config` and of each of its hooks."""
        return stamps.of_settings(self._git_dir(path))

    def stamp(self, path: bytes) -> int:
        """It changes whenever the repository's refs, index or settings do."""
        return stamps.of_repository(self._git_dir(path))

    def is_merging(self, path: bytes) -> bool:
        return stamps.is_merging(self._git_dir(path))

    def reset(self, users: Mapping[bytes, Description]) -> list[str]:
        """Take what the user has not committed out of a new copy. Returns warnings."""
        layout = self.layout
        warnings: list[str] = []
        for repository in self.task.log.repositories.copy():
            path, found = repository.path, users[repository.path]
            parent = nearest(path[:-1], layout.repositories) if path else None
            own_git = f"{self.folders.work}/{os.fsdecode(path)}.git"
            if path and not (self._has_folder(path) and os.path.lexists(own_git)):
                self._forget(repository)  # It was untracked in the repository above it.
                continue
            if any(it.endswith(b".gitignore") for it in found.uncommitted):
                # The reset may remove a file's ignore rule, and the worker would then commit it.
                ignored = (it for it in found.status if found.is_ignored(it))
                git_dir.exclude(self._git_dir(path), (it.removeprefix(path) for it in ignored))
            with self.task.git.scratch() as scratch:
                (scratch / "excludes").write_bytes(found.rules.excludes)
                above = "" if parent is None else self.inside(parent)
                argv = [*_RESET, self.inside(path), above, f"{scratch}/excludes"]
                done = self.run(argv, scratch, as_user=True)
            if done.exit_code and not path:
                raise failure(self.task.log.top, done.stderr)
            if done.exit_code:
                warnings.append(messages.SUBMODULE_IS_AS_YOURS(path=as_text(path)))
            else:
                self._start_at(repository, done.stdout.decode().strip())
        return warnings

    def borrow(self, users: Mapping[bytes, Description]) -> dict[bytes, str]:
        """Give the pools the user's new objects, and return the pool of each repository."""
        pools = {path: self._join_pool(found) for path, found in users.items() if found.found}
        if pools:
            self.folders.save_layout(self.layout)
        return pools

    def catch_up(self, conflicts: Collection[bytes], users: Mapping[bytes, Description]) -> None:
        """Bring each history up to the commit that the log names, and mark `conflicts` there.

        `users` gives the pools their new objects. It may be empty if that was done before.
        """
        layout = self.layout
        pools = self.borrow(users)
        for repository in self.task.log.repositories:
            path = repository.path
            if not (private := layout.repositories.get(path)):
                continue
            own = [
                it.removeprefix(path)
                for it in conflicts
                if nearest(it, layout.repositories) == path
            ]
            if not own and (private.head, private.refs) == (repository.head, repository.refs):
                continue
            found = users.get(path)
            shallow = (
                Disk().read(f"{found.found.common_dir}/shallow") if found and found.found else ""
            )
            with self.task.git.scratch() as lists:
                borrowed = [pools[path]] if path in pools else layout.pools
                write_list(
                    lists / "alternates", (os.fsencode(f"{it}/objects") for it in borrowed), b"\n"
                )
                write_list(lists / "refs", _moved_refs(private.refs, repository.refs), b"\n")
                write_list(lists / "conflicts", own)
                (lists / "shallow").write_text(shallow)
                argv = [*_SYNC, self.inside(path), private.head, repository.head, str(lists)]
                # A worker may have wrecked its repository. Its files go on all the same.
                self.run(argv, lists, as_user=True)
            private.head, private.refs = repository.head, repository.refs

    def _git_dir(self, path: bytes) -> str:
        return self.folders.on_host(self.layout.repositories[path].git_dir, self.layout)

    def _has_folder(self, path: bytes) -> bool:
        names = f"{self.folders.work}/{os.fsdecode(path)}".split("/")
        with suppress(OSError), open_without_links(names) as fd:
            return stat.S_ISDIR(os.fstat(fd).st_mode)
        return False

    def _start_at(self, repository: Repository, commit: str) -> None:
        private = self.layout.repositories[repository.path]
        if commit != repository.head:
            repository.branch = repository.last_branch = b""
        repository.head = repository.last_head = private.head = commit
        repository.refs = private.refs = {n: it for n, it in repository.refs.items() if n != STASH}
        repository.unmerged = set()
        Path(commits_folder(self.task.git.task_folder, repository.path), "index").unlink(
            missing_ok=True
        )

    def _forget(self, repository: Repository) -> None:
        self.task.log.repositories.remove(repository)
        del self.layout.repositories[repository.path], self.layout.rules[repository.path]

    def _join_pool(self, users: Description) -> str:
        assert users.found, "a plain folder has no objects"
        common = users.found.common_dir
        lfs = os.path.normpath(os.path.join(common, users.settings.get("lfs.storage", "lfs")))
        joined = pool.join(self.task.home, self.task.id, common, lfs, self.keep_going)
        if joined not in self.layout.pools:
            self.layout.pools.append(joined)
        return joined

    def _place_of(self, found: Description, users: Mapping[bytes, Description]) -> bytes:
        """A submodule's git folder lies in that of the repository above it, as the user's does."""
        own = found.found.git_dir if found.found else ""
        for path, private in self.layout.repositories.items():
            above = users[path].found
            if above and within(own, f"{above.git_dir}/modules"):
                return private.git_dir + os.fsencode(own.removeprefix(above.git_dir))
        return found.path + b".git"


def _moved_refs(old: Mapping[bytes, str], new: Mapping[bytes, str]) -> list[bytes]:
    moved = (ref for ref in new if new[ref] != old.get(ref) and ref != STASH)
    return [b"%s %s %s" % (ref, new[ref].encode(), old.get(ref, "").encode()) for ref in moved]
