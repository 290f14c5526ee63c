"""A task's work, with everything that belongs to its check as it was."""

import os
import posixpath
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from ..entries import Change, Entry, file_of, folders_above
from ..log import EMPTY, Tree
from ..task import TaskChanges
from . import inline_tests, manifests, names
from .build_files import with_new_sources
from .reach import MAKEFILES, Reach

MAX_TEXT_BYTES = 256 * 1024  # A larger script or manifest is never taken apart.
MAX_SOURCE_BYTES = 2 * 1024 * 1024  # A larger source file with tests in it goes back whole.


def read_text(task: TaskChanges, entry: Entry | None, most: int = MAX_TEXT_BYTES) -> str | None:
    if not entry or entry.is_unread or not stat.S_ISREG(entry.mode) or entry.size > most:
        return None
    data = b"".join(task.store.read(entry.blob))
    return os.fsdecode(data).removeprefix("\ufeff").replace("\r\n", "\n")


def from_top(task: TaskChanges, path: bytes) -> str:
    return os.fsdecode(task.prefix + path)


@dataclass
class Originals:
    """
    before: the tree whose tests count.
    after: the tree to be judged.
    cwd: where the check runs, from the task's folder.
    patterns: the project's own, which start at its top.

    A path that is a `str` starts there too, because a check may run above the task's folder.
    """

    task: TaskChanges
    before: Tree
    after: Tree
    command: str
    cwd: str = ""
    patterns: Sequence[str] = ()

    def restore(self) -> tuple[Tree, list[bytes]]:
        """The tree, and the paths in it that could have earned `after` a pass.

        New tests are taken out too, because they may need helpers that the originals lack. On
        their own, they cannot make an old test pass.
        """
        versions: dict[bytes, Entry | None] = {}
        suspects = []
        for name, change in self._changes.items():
            path = from_top(self.task, name)
            if (version := self._version(path, change)) != change.new:
                versions[name] = version
                suspects += [] if self._is_only_a_new_test(path, change) else [name]
        # A changed file is a likelier cause than a new one, which may be only a compiled test.
        suspects.sort(key=lambda it: (not self._changes[it].old, it))
        return self.task.trees.update(self.after, versions), suspects

    def belongs(self, path: str) -> bool:
        """Whether the whole file is the check's."""
        return (
            names.is_test(path)
            or names.is_settings(path, self.reach.words)
            or self._replaces_runner(path)
            or names.matches(self.patterns, path)
        )

    def _replaces_runner(self, path: str) -> bool:
        """Python imports from the folder where it is started."""
        from_each = (path.removeprefix(f"{it}/") for it in ("", *self.reach.folders))
        return any(map(names.replaces_runner, from_each))

    @cached_property
    def _all_changes(self) -> dict[bytes, Change]:
        return self.task.trees.compare(self.before, self.after)

    @cached_property
    def _changes(self) -> dict[bytes, Change]:
        changes = self._all_changes.items()
        return {
            p: it for p, it in changes if it.is_shown or from_top(self.task, p) in self.reach.goals
        }

    @cached_property
    def reach(self) -> Reach:
        changed = {
            it for path in self._all_changes for it in folders_above(self.task.prefix + path)
        }
        reach = Reach(
            lambda path: read_text(self.task, self._original(path)),
            lambda path: not path or bool((it := self._original(path)) and it.is_folder),
            self.task.log.top,
            sorted(map(os.fsdecode, changed)),
        )
        reach.follow(self.command, from_top(self.task, os.fsencode(self.cwd)).rstrip("/"))
        return reach

    @cached_property
    def _had_tests(self) -> bool:
        trees, folder = self.task.trees, from_top(self.task, b"")
        runs_around = any(not f"{it}/".startswith(folder) for it in self.reach.folders)
        others = trees.files(self.task.log.users_top if runs_around else EMPTY)
        paths = chain(
            (from_top(self.task, path) for path, _ in trees.files(self.before)),
            (os.fsdecode(path) for path, _ in others),
        )
        return any(map(self.belongs, paths))

    def _original(self, path: str) -> Entry | None:
        whole, prefix = os.fsencode(path), self.task.prefix
        tree = self.before if whole.startswith(prefix) else self.task.log.users_top
        return self.task.trees.get(tree, whole.removeprefix(prefix)) if path else None

    def _version(self, path: str, change: Change) -> Entry | None:
        """What the second run finds at `path`."""
        reach, name = self.reach, posixpath.basename(path)
        if not file_of(change.old) and self._is_asked_for(path, change):
            return change.new
        is_script = path in reach.own or names.is_build_file(path, reach.words)
        is_manifest = bool(manifests.NAMES.fullmatch(name)) and not self.belongs(path)
        if not (is_script or is_manifest):
            # make takes a new file with a target's name to mean that there is nothing to do.
            is_goal = path in reach.goals and not change.old
            if is_goal or self.belongs(path):
                return change.old
            return self._with_inline_tests(path, change)
        old, new = read_text(self.task, change.old), read_text(self.task, change.new)
        if new is None or (old is None and (change.old or not is_manifest)):
            return change.old
        if is_manifest:
            text = manifests.with_original_tests(name, old or "", new, reach)
        else:
            removed = [os.fsdecode(it) for it, c in self._changes.items() if not c.new]
            text = with_new_sources(old or "", new, removed)
        if text == new and (is_manifest or _mode(change.old) == _mode(change.new)):
            return change.new
        if text == (old or ""):
            return change.old
        return self._holding(text, change.old or change.new)

    def _with_inline_tests(self, path: str, change: Change) -> Entry | None:
        if not (path.endswith(inline_tests.SUFFIXES) and change.old and file_of(change.new)):
            return change.new
        old = read_text(self.task, change.old, change.old.size)
        if old is None or not inline_tests.has_tests(path, old):
            return change.new
        new = read_text(self.task, change.new, MAX_SOURCE_BYTES)
        if new is None or change.old.size > MAX_SOURCE_BYTES:
            return change.old
        text = inline_tests.with_original_tests(path, old, new)
        return change.new if text == new else self._holding(text, change.new)

    def _holding(self, text: str, model: Entry | None) -> Entry:
        data = os.fsencode(text)
        assert model
        return replace(model, blob=self.task.store.put(data), size=len(data))

    def _is_asked_for(self, path: str, change: Change) -> bool:
        """Whether a new file is needed for there to be anything to run."""
        reach, (folder, name) = self.reach, posixpath.split(path)
        inside = os.fsencode(path).removeprefix(self.task.prefix)
        above = (from_top(self.task, it) for it in folders_above(inside))
        new = [it for it in (path, *above) if not self._original(it)]
        if self._replaces_runner(path) or name == ".npmrc" or path in reach.goals:
            return False
        if not reach.paths.isdisjoint(new):
            return True
        if path.endswith(".rs") and "src/" in path:
            return True  # The crate's own source names this module.
        if any(map(self._is_package, new[1:])):
            return not self._reaches_other_tests(change)
        if name in MAKEFILES:
            return not any(self._original(posixpath.join(folder, it)) for it in MAKEFILES)
        is_manifest = manifests.NAMES.fullmatch(name) and not manifests.tools_run(reach)
        is_for_tests = is_manifest or names.is_test(path) or names.is_settings(path, ())
        return bool(is_for_tests) and not reach.own and not self._had_tests

    def _is_package(self, folder: str) -> bool:
        trees, below = self.task.trees, os.fsencode(f"{folder}/").removeprefix(self.task.prefix)
        listing = trees.listing(trees.below(self.after, below))
        return any(manifests.NAMES.fullmatch(os.fsdecode(name)) for name in listing)

    def _is_only_a_new_test(self, path: str, change: Change) -> bool:
        return (
            not change.old
            and names.is_test_case(path)
            and not names.is_settings(path, self.reach.words)
            and not self._reaches_other_tests(change)
        )

    def _reaches_other_tests(self, change: Change) -> bool:
        text = read_text(self.task, change.new)
        return text is None or names.reaches_other_tests(os.fsencode(text))


def _mode(entry: Entry | None) -> int:
    return entry.mode & stat.S_IXUSR if entry else 0
