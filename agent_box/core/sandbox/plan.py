"""Decides what a sandbox holds. Pure: everything it knows of the host is in `HostSurvey`.

Host paths are mounted at their real paths, and the links that lead to them are recreated, so no
mount point is reached through a symlink.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from agent_box.text.messages import mounts as messages
from agent_box_protocol.errors import BoxError

from ..host.paths import parents, within, within_any
from .overlays import Overlay
from .spec import PrivateCopy, Spec
from .survey import HostSurvey, at_real_home

HOME, TMP = "home", "tmp"  # in a task's own folder

Kind = Literal[
    "read",
    "write",
    "project",
    "project_read",
    "own",
    "cache",
    "private",
    "hidden",
    "link",
    "text",
    "copy",
]


class Mount(NamedTuple):
    """`source` is a host path, a link's target, or the content of a `text` or `copy`.

    A `text` is read-only; a `copy` is the worker's to change. A `project` is the writable part of a
    `PrivateCopy`, and `project_read` is the rest. `own` is a writable folder of agent-box's. A
    `cache` is a view of the user's folder whose changes end with the sandbox. A `private` folder
    is in memory, unless it has a `source`.
    """

    kind: Kind
    path: str
    source: str = ""
    is_file: bool = False
    overlay: Overlay | None = None

    @property
    def is_of_project(self) -> bool:
        return self.kind in ("project", "project_read")

    @property
    def from_host(self) -> bool:
        return self.kind in ("read", "write", "project", "project_read", "own")

    def host_path(self, path: str) -> str:
        return self.source + path.removeprefix(self.path)


class MountPoint(NamedTuple):
    """A mount point that must be made in a host folder, without following links."""

    folder: str
    relative: str
    is_file: bool


class Furnishing(NamedTuple):
    """What must be in a task's own folder before bwrap starts. A `file` is a mount point."""

    path: str  # relative to that folder
    kind: Literal["folder", "file", "link", "copy"]
    content: str = ""


@dataclass(frozen=True)
class Plan:
    argv: list[str]
    cwd: str
    env: Mapping[str, str] = field(repr=False)
    mounts: list[Mount]  # parents first
    mount_points: list[MountPoint]
    furnishings: Mapping[str, Furnishing]  # by their paths inside, parents first
    share_net: bool
    user_namespaces: bool
    warnings: list[str]


class _MountTable(dict[str, Mount]):
    def above(self, path: str) -> Mount | None:
        for folder in parents(path):
            if folder in self:
                return self[folder]
        return None

    def shows(self, path: str) -> Mount | None:
        """The mount through which the host's own `path` is seen."""
        mount = self.get(path) or self.above(path)
        return mount if mount and mount.from_host and mount.source == mount.path else None


def plan(spec: Spec, host: HostSurvey, *, overlays: bool = True) -> Plan:
    """`overlays` says whether caches can have them. Raises `BoxError` for a contradiction."""
    table = _MountTable()
    replaced = [spec.copy.path] if spec.copy else []

    def bind(kind: Kind, path: str) -> None:
        table[path] = Mount(kind, path, path, path in host.files)

    for path in host.system:
        bind("read", path)
    for path in ("/dev/shm", "/tmp", host.home):
        if path != "/":
            table[path] = Mount("private", path)
    if spec.own_folder:
        for path, name in (("/tmp", TMP), (host.home, HOME)):
            if path in table:
                table[path] = Mount("private", path, f"{spec.own_folder}/{name}")

    if host.rest_of_repository and not within_any(host.rest_of_repository, host.rw):
        bind("read", host.rest_of_repository)
    for repository in host.repositories:
        bind("read" if repository.folder in host.ro else "write", repository.common_dir)
    if spec.copy:
        _add_private_copy(table, spec.copy, host)
    else:
        bind("write", host.cwd)
    for path in spec.own_rw:
        table[path] = Mount("own", path, path)
    for path in host.rw:
        bind("write", path)
    for path in (*host.ro, *spec.own_ro):
        bind("read", path)
    for inside, source in spec.state.items():
        path = at_real_home(inside, spec, host.home)
        if table.get(path):
            raise BoxError("invalid", messages.PROFILE_FOLDER_TAKEN(path=path))
        table[path] = Mount("write", path, source)
    for inside, (source, upper, work) in spec.views.items():
        path = at_real_home(inside, spec, host.home)
        overlaid = Mount("own", path, upper, overlay=Overlay((source,), upper, work))
        table.setdefault(path, overlaid if upper else Mount("read", path, source))
    for path in host.toolchains:
        if not table.shows(path) and not within_any(path, (spec.state_root, *replaced)):
            bind("read", path)

    for path in host.copy.users_git_dirs:
        if (mount := table.shows(path)) and mount.kind == "write" and path not in host.rw:
            bind("read", path)
    for repository in host.repositories:
        for path in repository.guarded:
            if (mount := table.shows(path)) and mount.kind == "write" and path not in host.rw:
                bind("read", path)
        # `git branch -m` renames the branch, and only then fails on the read-only config. It begins
        # by moving the branch's log, so a mount here makes it fail before it changes anything.
        config, logs = table.get(f"{repository.common_dir}/config"), repository.reflogs
        shown = table.shows(logs) if logs else None
        if logs and config and config.kind == "read" and shown and shown.kind == "write":
            bind("write", logs)
    for path in host.rw:
        # A guarded file that the user names as writable gets no mount of its own. Git replaces
        # files by renaming, which fails on a mount point.
        mount = table.above(path)
        is_shown = mount and mount.kind == "write" and mount.source == mount.path
        if path in host.files and table[path].kind == "write" and is_shown:
            del table[path]
    for path in host.hidden:
        if table.shows(path) and path not in (host.cwd, *host.ro, *host.rw):
            table[path] = Mount("hidden", path, is_file=path in host.files)
    for inside, text in spec.files.items():
        path = at_real_home(inside, spec, host.home)
        table[path] = Mount("text", path, text, is_file=True)
    table.update({path: Mount("text", path, is_file=True) for path in spec.large_files})

    if not table.shows(host.program_file) and not within_any(host.program_file, replaced):
        message = messages.PROGRAM_NOT_SHOWN(program=host.program.path, real=host.program_file)
        raise BoxError("invalid", message)

    warnings = list(host.setup.warnings)
    for venv, python in host.setup.broken_venvs.items():
        # uv deletes a venv whose Python it cannot find, so such a venv is made read-only.
        if not table.shows(python):
            if (mount := table.shows(venv)) and mount.kind == "write" and venv not in table:
                bind("read", venv)
            warnings.append(messages.VENV_PYTHON_NOT_SHOWN(venv=venv, python=python))
    env = host.setup.env | dict(spec.env)
    if "SHELL" in env:
        # Agents run their commands in `$SHELL`, so it must name a shell that exists inside.
        env["SHELL"] = next((path for path, real in host.shells if table.shows(real)), "/bin/sh")
    if host.git_marker and not table.shows(host.git_marker):
        table[host.git_marker] = Mount("hidden", host.git_marker)
        # Go would take the marker for a repository, and fail when git cannot read it.
        env["GOFLAGS"] = f"{env.get('GOFLAGS', '')} -buildvcs=false".lstrip()
    if spec.copy and spec.copy.mask and spec.copy.writable_top != spec.copy.path:
        # The subfolder is on another device than the overlay around it, and git would stop there.
        env["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"
    points = _mount_points(table, host)
    _pin_parents(table)
    _add_caches(table, spec, host, overlays)
    _add_links_and_copies(table, host)
    hides_under_writable = any(
        (mount.kind == "hidden" or path in (*replaced, *host.copy.users_git_dirs))
        and (above := table.above(path))
        and above.kind == "write"
        for path, mount in table.items()
    )
    return Plan(
        argv=[host.program.path if host.program.shadowed else spec.argv[0], *spec.argv[1:]],
        cwd=host.cwd,
        env=env,
        mounts=[table[path] for path in sorted(table)],
        mount_points=points,
        furnishings=_furnishings(table),
        share_net=spec.net == "host",
        # From a mount namespace of its own, a process can rename what is a mount point in ours.
        # Interactive agents keep them, because their own sandboxes are on.
        user_namespaces=spec.interactive and not hides_under_writable,
        warnings=warnings,
    )


def _add_private_copy(table: _MountTable, copy: PrivateCopy, host: HostSurvey) -> None:
    found, writable = host.copy, copy.writable_top
    if writable != copy.path:
        layers = Overlay((copy.source, copy.mask, copy.path), read_only=True) if copy.mask else None
        table[copy.path] = Mount("project_read", copy.path, copy.source, overlay=layers)
    upper = copy.source + writable.removeprefix(copy.path)
    layers = Overlay(found.below_writable, upper, copy.work or "") if found.below_writable else None
    table[writable] = Mount("project", writable, upper, overlay=layers)
    if copy.git_dir:
        table[f"{copy.path}/.git"] = Mount("own", f"{copy.path}/.git", copy.git_dir)
    if not copy.mask:
        for path in found.split:
            table[path] = Mount("hidden", path)
        for path in found.shared:
            table[path] = Mount("read", path, path, path in host.files)
        for path, text in found.covered.items():
            table[path] = Mount("text", path, text, is_file=True)


def _mount_points(table: _MountTable, host: HostSurvey) -> list[MountPoint]:
    """The mount points that the survey has not seen on the host."""
    points = []
    for path in sorted(table):
        mount, above = table[path], table.above(path)
        if not above or not above.from_host or path in host.copy.present:
            continue
        is_in_users_folder = above.source == above.path
        if is_in_users_folder and (mount.is_of_project or path in host.copy.covered):
            continue
        if not is_in_users_folder or mount.kind == "text" or mount.source not in ("", path):
            points.append(MountPoint(above.source, path[len(above.path) + 1 :], mount.is_file))
    return points


def _furnishings(table: _MountTable) -> dict[str, Furnishing]:
    found: dict[str, Furnishing] = {}
    for path, mount in table.items():
        above = table.above(path)
        if not (above and above.kind == "private" and above.source):
            continue
        top, start = above.source.rpartition("/")[2], len(above.path)
        if mount.kind in ("link", "copy"):
            kind: Literal["link", "copy"] = "link" if mount.kind == "link" else "copy"
            found[path] = Furnishing(top + path[start:], kind, mount.source)
        else:
            found[path] = Furnishing(top + path[start:], "file" if mount.is_file else "folder")
        for folder in parents(path):
            if folder == above.path:
                break
            found[folder] = Furnishing(top + folder[start:], "folder")
    return dict(sorted(found.items()))


def _pin_parents(table: _MountTable) -> None:
    """Mount each writable folder above a mount on itself, since a mount point cannot be renamed.

    A private copy needs no such guard, and git could not move a file from one mount to another.
    """
    for path in sorted(table):
        above = table.above(path)
        if above and above.kind == "write" and table[path].kind != "own":
            for folder in parents(path):
                if folder == above.path:
                    break
                table[folder] = Mount("write", folder, above.host_path(folder))


def with_subfolder_pinned(plan: Plan, copy: PrivateCopy) -> Plan:
    """Make a mount point of each folder on the way to `copy.writable`, so that none can be renamed.

    A server that put a link there would choose what the task's next sandbox mounts.
    """
    way = {it for it in (copy.writable, *parents(copy.writable)) if within(it, copy.writable_top)}
    way -= {mount.path for mount in plan.mounts}
    pins = [Mount("project", it, copy.source + it.removeprefix(copy.path)) for it in way]
    return replace(plan, mounts=sorted([*plan.mounts, *pins], key=lambda mount: mount.path))


def _add_caches(table: _MountTable, spec: Spec, host: HostSurvey, overlays: bool) -> None:
    for path in host.setup.private:
        if path not in table and table.above(path) is None:
            table[path] = Mount("private", path)
    private = (spec.state_root, spec.copy.path if spec.copy else host.cwd, *host.rw, *host.hidden)
    for path, source in host.setup.caches.items():
        above = table.above(path)
        covers_itself = above and above.kind == "read" and above.source == above.path
        has_room = above is None or above.kind == "private" or (covers_itself and source == path)
        overlaps = any(within(it, source) or within(source, it) for it in private)
        if path in table or overlaps or not has_room:
            continue
        if overlays:
            table[path] = Mount("cache", path, source, overlay=Overlay((source,)))
        elif spec.net == "none" and source in host.setup.usable_read_only:
            # With a network, an empty cache serves better: the tool can fill it.
            table[path] = Mount("read", path, source)


def _add_links_and_copies(table: _MountTable, host: HostSurvey) -> None:
    """Add links and small files, wherever that does not write to the host."""
    extras = [Mount("link", *link) for link in (*host.links, ("/var/tmp", "/tmp"))]
    extras += [Mount("copy", *copy, is_file=True) for copy in host.setup.copies.items()]
    taken = {folder for path in table for folder in (path, *parents(path))}
    for extra in extras:
        above = table.above(extra.path)
        if extra.path not in taken and (above is None or above.kind == "private"):
            table[extra.path] = extra
            taken.update((extra.path, *parents(extra.path)))
