"""Decides what a sandbox holds. Pure: everything it knows of the host is in `Facts`.

Host paths are mounted at their real paths, and the links that lead to them are recreated, so no
mount point is reached through a symlink.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_box_protocol.errors import BoxError

from ..host.paths import parents, within, within_any
from .spec import Spec
from .survey import Facts, at_real_home

Kind = Literal["read", "write", "view", "cache", "private", "hidden", "link", "text", "copy"]


class Mount(NamedTuple):
    """`source` is a host path, a link's target, or the content of a `text` or `copy`.

    A `text` is read-only; a `copy` is the worker's to change. A `view` is a `spec.View`, and a
    `cache` is a view whose changes end with the sandbox.
    """

    kind: Kind
    path: str
    source: str = ""
    is_file: bool = False
    layers: tuple[str, ...] = ()  # an overlay's upper and work folders

    @property
    def from_host(self) -> bool:
        return self.kind in ("read", "write", "view")

    def host_path(self, path: str) -> str:
        return self.source + path.removeprefix(self.path)


class MountPoint(NamedTuple):
    """A mount point that must be made in a host folder, without following links."""

    folder: str
    relative: str
    is_file: bool


@dataclass(frozen=True)
class Plan:
    argv: list[str]
    cwd: str
    env: Mapping[str, str] = field(repr=False)
    mounts: list[Mount]  # parents first
    mount_points: list[MountPoint]
    share_net: bool
    user_namespaces: bool
    warnings: list[str]


class _Table(dict[str, Mount]):
    def above(self, path: str) -> Mount | None:
        for folder in parents(path):
            if folder in self:
                return self[folder]
        return None

    def shows(self, path: str) -> Mount | None:
        """The mount through which the host's own `path` is seen."""
        mount = self.get(path) or self.above(path)
        return mount if mount and mount.from_host and mount.source == mount.path else None


def plan(spec: Spec, facts: Facts, *, overlays: bool = True) -> Plan:
    """`overlays` says whether caches can have them. Raises `BoxError` for a contradiction."""
    table = _Table()
    replaced = [view.path for view in (spec.stand_in, *spec.views) if view]

    def bind(kind: Kind, path: str) -> None:
        table[path] = Mount(kind, path, path, path in facts.files)

    for path in facts.system:
        bind("read", path)
    for path in ("/dev/shm", "/tmp", facts.home):
        if path != "/":
            table[path] = Mount("private", path)

    if facts.rest_of_repository and not within_any(facts.rest_of_repository, facts.rw):
        bind("read", facts.rest_of_repository)
    for repository in facts.repositories:
        bind("read" if repository.folder in facts.ro else "write", repository.common_dir)
    if spec.stand_in:
        table[spec.stand_in.path] = Mount("write", *spec.stand_in)
    else:
        bind("write", facts.cwd)
    for view in spec.views:
        if not within_any(view.path, facts.in_stand_in):
            layers = (view.upper, view.work) if view.upper and view.work else ()
            table[view.path] = Mount("view", view.path, view.source, layers=layers)
    for path in facts.rw:
        bind("write", path)
    for path in (*facts.ro, *spec.own_ro):
        bind("read", path)
    for inside, source in spec.state.items():
        path = at_real_home(inside, spec, facts.home)
        if table.get(path):
            raise BoxError(
                "invalid",
                f"{path} is where the agent sees its profile, so the host's own cannot be shown "
                "there. Name a folder inside it, or run without the profile.",
            )
        table[path] = Mount("write", path, source)
    for path in facts.toolchains:
        if not table.shows(path) and not within_any(path, (spec.state_root, *replaced)):
            bind("read", path)

    for repository in facts.repositories:
        for path in repository.guarded:
            if (mount := table.shows(path)) and mount.kind == "write" and path not in facts.rw:
                bind("read", path)
        # `git branch -m` renames the branch, and only then fails on the read-only config. It begins
        # by moving the branch's log, so a mount here makes it fail before it changes anything.
        config, logs = table.get(f"{repository.common_dir}/config"), repository.reflogs
        if logs and config and config.kind == "read" and table.shows(logs):
            bind("write", logs)
    for path in facts.rw:
        # Naming a guarded file lifts the guard. Git could not replace it if it were mounted.
        mount = table.above(path)
        shown = mount and mount.kind == "write" and mount.source == mount.path
        if path in facts.files and table[path].kind == "write" and shown:
            del table[path]
    for path in facts.hidden:
        if table.shows(path) and path not in (facts.cwd, *facts.ro, *facts.rw):
            table[path] = Mount("hidden", path, is_file=path in facts.files)
    for inside, text in spec.files.items():
        path = at_real_home(inside, spec, facts.home)
        table[path] = Mount("text", path, text, is_file=True)

    if not table.shows(facts.program_file) and not within_any(facts.program_file, replaced):
        raise BoxError(
            "invalid",
            f"{facts.program.path} is really {facts.program_file}, which the sandbox does not "
            "show. If that is the program you mean, add its folder with --ro.",
        )

    warnings = list(facts.carried.warnings)
    for venv, python in facts.carried.stranded_venvs.items():
        # uv deletes a venv whose Python it cannot find.
        if not table.shows(python):
            if (mount := table.shows(venv)) and mount.kind == "write" and venv not in table:
                bind("read", venv)
            warnings.append(
                f"The venv {venv} will not work: its Python is {python}, which is not in a known "
                "kind of installation. If that is the Python you mean, add its folder with --ro."
            )
    env = facts.carried.env | dict(spec.env)
    if facts.git_mark and not table.shows(facts.git_mark):
        table[facts.git_mark] = Mount("hidden", facts.git_mark)
        # Go would take the mark for a repository, and fail when git cannot read it.
        env["GOFLAGS"] = f"{env.get('GOFLAGS', '')} -buildvcs=false".lstrip()
    points = _pin(table)
    _add_caches(table, spec, facts, overlays)
    _furnish(table, facts)
    hides_under_writable = any(
        mount.kind == "hidden" and (above := table.above(path)) and above.kind == "write"
        for path, mount in table.items()
    )
    return Plan(
        argv=[facts.program.path if facts.program.shadowed else spec.argv[0], *spec.argv[1:]],
        cwd=facts.cwd,
        env=env,
        mounts=[table[path] for path in sorted(table)],
        mount_points=points,
        share_net=spec.net == "host",
        # From a mount namespace of its own, a process can rename what is a mount point in ours.
        # Interactive agents keep them, because their own sandboxes are on.
        user_namespaces=spec.interactive and not hides_under_writable,
        warnings=warnings,
    )


def _pin(table: _Table) -> list[MountPoint]:
    """Mount each writable folder above a mount on itself, since a mount point cannot be renamed.

    Returns the mount points that the survey has not seen on the host.
    """
    points = []
    for path in sorted(table):
        mount, above = table[path], table.above(path)
        if not above or not above.from_host:
            continue
        if above.source != above.path or mount.kind == "text" or mount.source not in ("", path):
            folder = above.layers[0] if above.layers else above.source
            points.append(MountPoint(folder, path[len(above.path) + 1 :], mount.is_file))
        # A view guards nothing, and git cannot move a file from one mount to another.
        if above.kind == "write" and mount.kind != "view":
            for folder in parents(path):
                if folder == above.path:
                    break
                table[folder] = Mount("write", folder, above.host_path(folder))
    return points


def _add_caches(table: _Table, spec: Spec, facts: Facts, overlays: bool) -> None:
    for path in facts.carried.private:
        if path not in table and table.above(path) is None:
            table[path] = Mount("private", path)
    private = (spec.state_root, facts.cwd, *facts.rw, *facts.hidden)
    for path, source in facts.carried.caches.items():
        above = table.above(path)
        covers_itself = above and above.kind == "read" and above.source == above.path
        has_room = above is None or above.kind == "private" or (covers_itself and source == path)
        overlaps = any(within(it, source) or within(source, it) for it in private)
        if path in table or overlaps or not has_room:
            continue
        if overlays:
            table[path] = Mount("cache", path, source)
        elif spec.net == "none" and source in facts.carried.usable_read_only:
            # With a network, an empty cache serves better: the tool can fill it.
            table[path] = Mount("read", path, source)


def _furnish(table: _Table, facts: Facts) -> None:
    """Add links and small files, wherever that does not write to the host."""
    extras = [Mount("link", *link) for link in (*facts.links, ("/var/tmp", "/tmp"))]
    extras += [Mount("copy", *copy, is_file=True) for copy in facts.carried.copies.items()]
    taken = {folder for path in table for folder in (path, *parents(path))}
    for extra in extras:
        above = table.above(extra.path)
        if extra.path not in taken and (above is None or above.kind == "private"):
            table[extra.path] = extra
            taken.update((extra.path, *parents(extra.path)))
