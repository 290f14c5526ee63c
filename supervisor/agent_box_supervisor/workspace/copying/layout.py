"""Where the parts of one task's copy lie, and the little that is needed to show it to a sandbox.

workers/ID/work      the copy, which a sandbox shows at the project's own path
workers/ID/git       the copy's `.git`, which is mounted in place only inside a sandbox
workers/ID/manifest  the copy's stamps; the copy counts only while this file is there
workers/ID/layout    this module's `Layout`
workers/ID/mask      the overlay's middle layer, and `overlay`, its work folder
workers/ID/kept      the ignored paths that the task changed, while it has no copy
workers/ID/commits   the task's commits, packed for the user's repository
workers/ID/checkpoints   `git` and `commits` as they were at earlier moments
"""

import os
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from agent_box.core.settings.files import replace_file

from .manifest import Kind, Manifest


class IgnoreRules(Struct):
    """What git needs besides the `.gitignore` files. A worker cannot change these."""

    excludes: bytes = b""
    ignores_case: bool = False
    trusts_modes: bool = True


class PrivateRepository(Struct):
    git_dir: bytes  # from the copy's top, as a sandbox sees it
    head: str  # the user's commit that it was last brought up to
    refs: dict[bytes, str]
    stashes: list[str] = []
    stamp: int = 0  # of its files when it was last read
    settings: dict[str, int] = {}  # the stamp of its `config` and of each hook at that time


class Layout(Struct):
    """Paths start at the copy's top, and a repository's has a closing slash."""

    inside: str  # where a sandbox shows the copy's top
    shown: bytes = b""  # If the rest of the repository is left out, the one subfolder that is not.
    has_overlay: bool = False
    shared: dict[bytes, Kind] = {}  # what shows through from the user's folder
    caches: set[bytes] = set()  # those of them that are environments or caches by their marks
    covered: dict[bytes, bytes | None] = {}  # the secret files in them, masked or else hidden
    included: set[bytes] = set()  # what `.worktreeinclude` names in them
    rules: dict[bytes, IgnoreRules] = {}  # for the top, and each repository below it
    repositories: dict[bytes, PrivateRepository] = {}
    pools: list[str] = []
    kept: dict[bytes, bool] = {}  # each ignored path that the task changed, and if it is shared
    removed: set[bytes] = set()  # what it removed at or below those that are not shared
    since_ns: int = 0  # when the user's folder was last copied


def nearest(path: bytes, folders: Iterable[bytes]) -> bytes | None:
    """The deepest of `folders` that holds `path`."""
    return max((it for it in folders if path.startswith(it)), key=len, default=None)


class CopyFolders:
    def __init__(self, task_folder: str) -> None:
        self.work, self.git, self.mask, self.overlay, self.kept = (
            os.path.join(task_folder, name) for name in ("work", "git", "mask", "overlay", "kept")
        )
        self.manifest = os.path.join(task_folder, "manifest")
        self.layout = os.path.join(task_folder, "layout")

    @property
    def has_copy(self) -> bool:
        return os.path.exists(self.manifest)

    def on_host(self, git_dir: bytes, layout: Layout) -> str:
        """Where a `PrivateRepository.git_dir` really lies."""
        first, _, rest = os.fsdecode(git_dir).partition("/")
        if first == ".git" and b"" in layout.repositories:
            return os.path.join(self.git, rest).rstrip("/")
        return os.path.join(self.work, os.fsdecode(git_dir))

    def load_layout(self) -> Layout:
        with open(self.layout, "rb") as file:
            return msgspec.msgpack.decode(file.read(), type=Layout)

    def save_layout(self, layout: Layout) -> None:
        replace_file(self.layout, msgspec.msgpack.encode(layout))

    def load_manifest(self) -> Manifest:
        with open(self.manifest, "rb") as file:
            return msgspec.msgpack.decode(file.read(), type=Manifest)

    def save_manifest(self, manifest: Manifest) -> None:
        replace_file(self.manifest, msgspec.msgpack.encode(manifest))
