"""A copy's own `.git`, which begins as the user's is, without its objects and its credentials.

A worker may write that folder's config and hooks, which make git run programs. So the top one lies
beside the copy, and is mounted in place only inside a sandbox. What the host has at `work/.git` is
a bare repository with settings of ours, through which `git log` and `git fetch` read the history.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agent_box.core.host.disk import Disk
from agent_box.core.host.user_git import as_config_file, is_carried
from agent_box.core.settings.files import replace_file
from agent_box.core.settings.secrets import without_logins

from .description import Description

# What all the worktrees of a repository share, and what each has of its own.
_COMMON = re.compile(r"packed-refs|refs|reftable|info|hooks|shallow|description|rr-cache")
_OWN = re.compile(
    r"[A-Z_]*HEAD(?<!FETCH_HEAD)|MERGE_[A-Z]+|SQUASH_MSG|BISECT_[A-Z_]+|index|sharedindex\.\w+"
    r"|rebase-merge|rebase-apply|sequencer|info"
)
_REFLOGS = ("logs/refs/heads", "logs/refs/stash")
_URL = re.compile(rb"\w+://\S+")
_ADDRESS = re.compile(r"(remote|submodule)\..+\.(push)?url | branch\..+\.(push)?remote", re.VERBOSE)
_FORMAT = re.compile(
    r"core\.repositoryformatversion|extensions\.(objectformat|refstorage|partialclone)"
)
# These describe the user's own `.git` and its file system.
_LAYOUT = re.compile(
    r"core\.(bare|worktree|ignorecase|sharedrepository|untrackedcache|ignorestat)|lfs\.storage"
)
# The copied files have new inodes and ctimes. Otherwise the first `git status` would read them all.
_OF_A_COPY = [
    *(("core.bare", "false"), ("core.untrackedcache", "false")),
    *(("core.checkstat", "minimal"), ("core.trustctime", "false")),
]
_SHOWN_ON_HOST = ("objects", "refs", "packed-refs", "shallow", "index")


def make_git_dir(
    target: str, users: Description, *, work_tree: str | None, with_secrets: bool
) -> None:
    """`work_tree` is the way from `target` to its files, where that is not simply its parent."""
    assert users.found, "a plain folder has no git folder to copy"
    common, own = users.found.common_dir, users.found.git_dir
    for name in ("objects/info", "objects/pack", "refs/heads", "refs/tags", "info", "hooks"):
        os.makedirs(f"{target}/{name}", exist_ok=True)
    chosen = {f"{common}/{name}": name for name in os.listdir(common) if _COMMON.fullmatch(name)}
    chosen |= {f"{own}/{name}": name for name in os.listdir(own) if _OWN.fullmatch(name)}
    chosen |= {f"{common}/{name}": name for name in _REFLOGS} | {f"{own}/logs/HEAD": "logs/HEAD"}
    if with_secrets:
        chosen[f"{own}/git-crypt"] = "git-crypt"
    for source, name in chosen.items():
        _copy(source, f"{target}/{name}", is_reflog=name.startswith("logs/"))
    settings = [*_carried(users.config), *_OF_A_COPY]
    settings += [("core.worktree", work_tree)] if work_tree else []
    Path(target, "config").write_bytes(os.fsencode(as_config_file(settings)))


def borrow_from(git_dir: str, pool: str) -> None:
    """For a git folder that no worker has had yet."""
    Path(git_dir, "objects/info/alternates").write_bytes(os.fsencode(f"{pool}/objects\n"))


def exclude(git_dir: str, paths: Iterable[bytes]) -> None:
    """Keep `git add -A` from taking these. For a git folder that no worker has had yet."""
    if (rules := as_rules(paths)) and not os.path.islink(file := f"{git_dir}/info/exclude"):
        with open(file, "ab") as out:
            out.write(rules)


def as_rules(paths: Iterable[bytes]) -> bytes:
    """Lines to add to a file of ignore rules."""
    escaped = (re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", it).replace(b"\n", b"?") for it in paths)
    return b"".join(b"\n/%s\n" % it for it in escaped)


def make_stand_in(work: str, git_dir: str, config: Iterable[tuple[str, str]]) -> None:
    os.mkdir(stand_in := f"{work}/.git")
    settings = [*(it for it in config if _FORMAT.fullmatch(it[0])), ("core.bare", "true")]
    Path(stand_in, "config").write_bytes(os.fsencode(as_config_file(settings)))
    for name in _SHOWN_ON_HOST:
        os.symlink(os.path.relpath(f"{git_dir}/{name}", stand_in), f"{stand_in}/{name}")


def show_head(work: str, git_dir: str) -> None:
    """Bring the stand-in's `HEAD` up to date. Git does not take a link for that one."""
    disk, stand_in = Disk(), f"{work}/.git"
    head = disk.read(f"{git_dir}/HEAD", 4096)
    if head and disk.is_dir(stand_in) and head != disk.read(f"{stand_in}/HEAD", 4096):
        replace_file(f"{stand_in}/HEAD", os.fsencode(head))


def _copy(source: str, target: str, *, is_reflog: bool) -> None:
    """No link is followed, and only a hook stays one. What git removes meanwhile is passed over."""
    pending = [(source, target)]
    while pending:
        source, target = pending.pop()
        with suppress(FileNotFoundError, NotADirectoryError):
            mode = os.lstat(source).st_mode
            if stat.S_ISDIR(mode):
                os.makedirs(target, exist_ok=True)
                names = [it for it in os.listdir(source) if not it.endswith((".lock", ".sample"))]
                pending += [(f"{source}/{name}", f"{target}/{name}") for name in names]
            elif stat.S_ISLNK(mode) and "hooks" in target.split("/")[-2:]:
                if os.path.isdir(target):
                    os.rmdir(target)
                os.symlink(os.readlink(source), target)
            elif stat.S_ISREG(mode) and is_reflog:
                # A reflog quotes commands such as `git pull URL`, and the URL may hold a token.
                os.makedirs(os.path.dirname(target), exist_ok=True)
                text = Path(source).read_bytes()
                Path(target).write_bytes(_URL.sub(_without_login, text))
            elif stat.S_ISREG(mode):
                shutil.copy2(source, target, follow_symlinks=False)


def _without_login(url: re.Match[bytes]) -> bytes:
    return os.fsencode(without_logins(os.fsdecode(url[0])))


def _carried(config: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for key, value in config:
        if _ADDRESS.fullmatch(key):
            value = without_logins(value)
        if _FORMAT.fullmatch(key) or (is_carried(key, value) and not _LAYOUT.fullmatch(key)):
            yield key, value
        elif key.startswith("filter."):
            # Without its filter, git would store a file as it is. This makes it fail instead.
            yield f"{key.rpartition('.')[0]}.required", "true"
