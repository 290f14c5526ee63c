"""The files that a clone's `.git` begins with, and the stand-in for it on the host. It all blocks.

A worker may write its clone's config and hooks, which make git run programs. So its `.git` lies
beside the clone and is mounted in place only inside a sandbox. What the host has at `work/.git` is
a bare repository with settings of ours, through which `git log` and `git fetch` read the history.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from agent_box.core.host.disk import Disk
from agent_box.core.host.user_git import as_config_file, is_carried
from agent_box.core.settings.files import replace_file
from agent_box.core.settings.redact import without_logins

from .original import Original

_ADDRESS = re.compile(r"(remote|submodule)\..+\.(push)?url | branch\..+\.(push)?remote", re.VERBOSE)
# These describe the user's own `.git` and its file system.
_LAYOUT = re.compile(
    r"""core\.(repositoryformatversion|bare|worktree|filemode|symlinks|ignorecase|splitindex
    | sharedrepository|untrackedcache|ignorestat) | lfs\.storage""",
    re.VERBOSE,
)
_SHOWN_ON_HOST = ("objects", "refs", "packed-refs", "shallow", "index")


def write_record(record: str, original: Original, pool: str, branch: str | None) -> None:
    """Make `record` a repository with the original's refs and settings, and the pool's history."""
    settings = [*_format(original.head), ("core.bare", "false"), *_carried(original.config)]
    files = {
        "HEAD": [f"ref: {branch}" if branch else original.head],
        "packed-refs": [f"{ref.object} {ref.name}" for ref in original.refs if not ref.target],
        "objects/info/alternates": [f"{pool}/objects"],
        **{ref.name: [f"ref: {ref.target}"] for ref in original.refs if ref.target},
        **({"shallow": original.shallow} if original.shallow else {}),
    }
    for name in ("info", "objects/pack", "refs/heads", "refs/tags"):
        os.makedirs(f"{record}/{name}")
    texts = {name: lines(content) for name, content in files.items()}
    write_files(record, texts | {"config": as_config_file(settings)})


def move_out(clone: str, git_dir: str, head: str) -> None:
    """Move the `.git` of a new clone to `git_dir`, and leave the stand-in."""
    stand_in = f"{clone}/.git"
    os.rename(stand_in, git_dir)
    write_files(stand_in, {"config": as_config_file([*_format(head), ("core.bare", "true")])})
    for name in _SHOWN_ON_HOST:
        os.symlink(os.path.relpath(f"{git_dir}/{name}", stand_in), f"{stand_in}/{name}")
    show_head(clone, git_dir)


def show_head(clone: str, git_dir: str) -> None:
    """Bring the stand-in's `HEAD` up to date. Git does not take a link for that one."""
    disk, stand_in = Disk(), f"{clone}/.git"
    head = disk.read(f"{git_dir}/HEAD", 4096)
    if head and disk.is_dir(stand_in) and head != disk.read(f"{stand_in}/HEAD", 4096):
        replace_file(f"{stand_in}/HEAD", os.fsencode(head))


def lines(items: Iterable[str], end: str = "\n") -> str:
    return "".join(item + end for item in items)


def write_files(folder: str, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(text))


def _format(head: str) -> list[tuple[str, str]]:
    sha256 = [("extensions.objectformat", "sha256")] if len(head) == 64 else []
    return [("core.repositoryformatversion", "1" if sha256 else "0"), *sha256]


def _carried(config: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for key, value in config:
        if _ADDRESS.fullmatch(key):
            value = without_logins(value)
        if key == "extensions.partialclone" or (
            is_carried(key, value) and not _LAYOUT.fullmatch(key)
        ):
            yield key, value
        elif key.startswith("filter."):
            # Without its filter, git would store a file as it is. This makes it fail instead.
            yield f"{key.rpartition('.')[0]}.required", "true"
