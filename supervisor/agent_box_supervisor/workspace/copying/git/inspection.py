"""What a worker did in its copy's repositories, and which of its new files git ignores."""

import os
import shutil
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from agent_box.core.profiles.files import remove_tree
from agent_box.text.messages import commits as messages

from ....changes.commits import commits_folder, ref_name
from ....changes.entries import Entry, some
from ....changes.git.scripts import failure, plain_script, sections, write_list
from ....changes.log import Repository
from ....common.paths import as_text
from ..layout import nearest
from .description import IndexEntry, mode_by_index, parse_index
from .private import STASH, PrivateGit

MAX_NAMED = 10

_INSPECT = plain_script("inspect.sh", __file__)
_CHECK_IGNORE = plain_script("check_ignore.sh", __file__)


@dataclass
class Inspection:
    """Gives a scan git's view of the copy. Paths start at the copy's top."""

    git: PrivateGit
    # The index of each repository that the worker has used, by paths from that repository.
    indexes: dict[bytes, dict[bytes, IndexEntry]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def read_repositories(self) -> None:
        """Bring the log's repositories up to date, and pack their new commits."""
        for repository in self.git.task.log.repositories:
            private = self.git.layout.repositories.get(repository.path)
            if private and (stamp := self.git.stamp(repository.path)) != private.stamp:
                self._read(repository, [*private.stashes, *filter(None, [private.head])])
                before, now = private.settings, self.git.settings(repository.path)
                private.stamp, private.settings = stamp, now
                if changed := {name for name, _ in before.items() ^ now.items()}:
                    paths = [repository.path + b".git/" + os.fsencode(name) for name in changed]
                    self.warnings.append(messages.HOOKS_OR_CONFIG_CHANGED(files=some(paths)))

    def ignored(self, paths: list[bytes]) -> Collection[bytes]:
        rules, by_repository = self.git.layout.rules, defaultdict(list)
        for path in paths:
            by_repository[nearest(path, rules) or b""].append(path)
        found: set[bytes] = set()
        for top, asked in by_repository.items():
            with self.git.task.git.scratch() as folder:
                # The leading `./` keeps git from reading a name such as `:x` as a pattern.
                write_list(folder / "paths", (b"./" + path.removeprefix(top) for path in asked))
                (folder / "excludes").write_bytes(rules[top].excludes)
                case = "true" if rules[top].ignores_case else "false"
                argv = [*_CHECK_IGNORE, self.git.inside(top), str(folder), case]
                done = self.git.run(argv, folder, as_user=False)
            if done.exit_code:  # Half an answer would put ignored files into the diff.
                raise failure(self.git.inside(top), done.stderr)
            found.update(top + path[2:] for path in done.stdout.split(b"\0")[:-1])
        return found

    def is_forced(self, path: bytes) -> bool:
        return self._entry(path) is not None

    def tree_mode(self, path: bytes, mode: int, old: Entry | None) -> int:
        rules = self.git.layout.rules
        if rules[nearest(path, rules) or b""].trusts_modes:
            return mode
        if (entry := self._entry(path)) is None and old and old.mode >> 12 == mode >> 12:
            return old.mode
        return mode_by_index(mode, entry)

    def is_left_out(self, path: bytes) -> bool:
        """Whether the worker's sparse checkout leaves a file out, which is then not deleted."""
        entry = self._entry(path)
        return entry is not None and entry.is_skipped

    def _entry(self, path: bytes) -> IndexEntry | None:
        top = nearest(path, self.indexes)
        return None if top is None else self.indexes[top].get(path.removeprefix(top))

    def _read(self, repository: Repository, also_known: list[str]) -> None:
        git, path = self.git, repository.path
        commits = commits_folder(git.task.git.task_folder, path)
        with git.task.git.scratch() as out:
            refs = repository.refs.items()
            write_list(out / "refs", (b"%s %s" % (tip.encode(), ref) for ref, tip in refs), b"\n")
            known = {*repository.refs.values(), *also_known}
            write_list(out / "known", (commit.encode() for commit in known), b"\n")
            argv = [*_INSPECT, git.inside(path), os.fsdecode(repository.branch), repository.head]
            done = git.run([*argv, str(out)], out, as_user=False)
            if done.exit_code:
                # The commits that were packed after an earlier worker still arrive.
                self.warnings.append(messages.REPOSITORY_IS_WRECKED(path=as_text(path + b".git")))
                return
            os.makedirs(commits, exist_ok=True)
            remove_tree(f"{commits}/lfs")
            for name in ("pack", "lfs"):
                with suppress(FileNotFoundError):
                    shutil.move(out / name, f"{commits}/{name}")
        try:
            self._record(repository, sections(done.stdout))
        except ValueError:
            self.warnings.append(messages.REPOSITORY_IS_WRECKED(path=as_text(path + b".git")))

    def _record(self, repository: Repository, said: dict[str, list[bytes]]) -> None:
        index = self.indexes[repository.path] = parse_index(said["index"])
        pairs = (record.split(b" ", 1) for record in said["refs"])
        refs, users = {ref: _commit(tip) for tip, ref in pairs}, repository.refs
        repository.last_head = "".join(map(_commit, said["head"]))
        repository.last_branch = b"".join(said["branch"])
        repository.is_rewritten = bool(said["rewritten"])
        repository.upstream = list(map(_commit, said["upstream"]))
        repository.committed = said["committed"]
        repository.stranded = {ref: refs[ref] for ref in said["stranded"] if ref in refs}
        repository.new_branches = {
            ref: tip
            for ref, tip in refs.items()
            if ref.startswith(b"refs/heads/") and ref not in users and ref != repository.branch
        }
        unmerged = {path for path, entry in index.items() if entry.is_unmerged}
        repository.left_unmerged = unmerged - repository.unmerged
        repository.removed_unseen = sorted(repository.sparse.keys() - index.keys()) if index else []
        self.warnings += _never_arrives(repository, refs)[:MAX_NAMED]


def _commit(text: bytes) -> str:
    """A worker's git said this, and it goes on to be an argument of the user's git."""
    if len(bytes.fromhex(commit := text.decode())) not in (20, 32) or not commit.isalnum():
        raise ValueError(commit)
    return commit


def _never_arrives(repository: Repository, refs: dict[bytes, str]) -> list[str]:
    """A warning for each change to the repository that stays in the task."""
    users = repository.refs
    warnings: list[str] = []
    stayed = repository.last_branch == repository.branch
    if repository.is_rewritten and stayed:
        warnings.append(messages.HISTORY_WAS_REWRITTEN(branch=ref_name(repository.branch)))
    for ref in sorted(users.keys() | refs.keys()):
        is_own = ref in repository.new_branches or (ref == repository.branch and stayed)
        if users.get(ref) == refs.get(ref) or is_own or ref.startswith(b"refs/remotes/"):
            continue
        if ref == STASH:
            is_new = ref in repository.stranded
            warnings.append(
                messages.WORK_LEFT_IN_STASH() if is_new else messages.STASH_WAS_DROPPED()
            )
        elif ref not in refs:
            warnings.append(messages.REF_WAS_DELETED(name=ref_name(ref)))
        else:
            warnings.append(messages.REF_WAS_MOVED(name=ref_name(ref), commit=refs[ref][:12]))
    return warnings
