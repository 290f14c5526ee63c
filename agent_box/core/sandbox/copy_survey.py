"""Gathers the facts about a private copy that planning its mounts needs."""

import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent_box.text.messages import mounts as messages
from agent_box_protocol.errors import BoxError

from ..host.disk import Disk, Sources
from ..host.paths import within, within_any
from ..host.repository import claimed_git_dirs
from .spec import PrivateCopy


@dataclass(frozen=True)
class CopySurvey:
    named: Sequence[str] = ()  # the paths in `ro` and `rw` that cover a part of the copy
    shared: Sequence[str] = ()  # those that can still be shown
    covered: Mapping[str, str] = field(default_factory=dict)  # those that are still there
    split: Sequence[str] = ()  # those that can still be shown
    below_writable: tuple[str, ...] = ()  # the lower layers of the writable folder, topmost first
    present: frozenset[str] = frozenset()  # the `named` paths that need no new mount point
    users_git_dirs: Sequence[str] = ()  # to stay read-only, whatever folder above is writable


def own_sources(copy: PrivateCopy) -> Sources:
    """The host folders that the copy is made of, by their paths inside."""
    layers = (copy.source, copy.mask, copy.path) if copy.mask else (copy.source,)
    sources: Sources = {copy.path: layers}
    if copy.git_dir:
        sources[f"{copy.path}/.git"] = (copy.git_dir,)
    return sources


def survey_copy(host: Disk, copy: PrivateCopy, extra: Sequence[str], state_root: str) -> CopySurvey:
    """`extra` are the real paths of `ro` and `rw`. Raises `BoxError`."""
    inside = host.moved(own_sources(copy))
    if not within(copy.writable, copy.path) or not _is_plain(inside, copy.writable, stat.S_IFDIR):
        problem = messages.CWD_LEAVES_COPY(cwd=copy.writable)
        raise BoxError("invalid", messages.CWD_REFUSED(problem=problem))
    named = [path for path in extra if within(path, copy.path)]
    shared = [path for path in copy.shared if not within_any(path, (*named, state_root))]
    covered = {}
    split = [it for it in copy.split if not within_any(it, named) and _can_bind(host, inside, it)]
    if not copy.mask:
        shared = [
            path
            for path in shared
            if not within(copy.writable, path) and _can_bind(host, inside, path)
        ]
        covered = {
            path: text
            for path, text in copy.covered.items()
            if within_any(path, (*shared, *split))
            and not within_any(path, named)
            and _is_plain(host, path, stat.S_IFREG)
        }
    # The `.git` of a copy that is shown at its own place is the worker's, and names nothing.
    is_users = not within(copy.path, state_root)
    upper = copy.source + copy.writable_top.removeprefix(copy.path)
    return CopySurvey(
        named=named,
        shared=shared,
        covered=covered,
        split=split,
        below_writable=tuple(it for it in inside.layers(copy.writable_top) if it != upper),
        present=frozenset(it for it in named if _is_plain(inside, it, stat.S_IFMT(host.mode(it)))),
        users_git_dirs=claimed_git_dirs(host, copy.subfolder_of or copy.path) if is_users else (),
    )


def all_sources(copy: PrivateCopy, found: CopySurvey) -> Sources:
    """`own_sources`, and the user's own paths that are mounted over them."""
    bound = [*found.named, *(() if copy.mask else found.shared)]
    own = {path: it for path, it in own_sources(copy).items() if not within_any(path, found.named)}
    return own | {path: (path,) for path in bound}


def _is_plain(disk: Disk, path: str, kind: int) -> bool:
    """Whether `path` is of this kind, and no link leads to it."""
    return not disk.follow(path).links and stat.S_IFMT(disk.mode(path)) == kind


def _can_bind(host: Disk, inside: Disk, path: str) -> bool:
    """The user may have removed a shared path, and a worker may have put a link in its place."""
    kind = stat.S_IFDIR if host.is_dir(path) else stat.S_IFREG
    is_free = not inside.follow(path).links and stat.S_IFMT(inside.mode(path)) in (0, kind)
    return is_free and _is_plain(host, path, kind)
