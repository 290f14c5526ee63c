"""One sandbox, from its plan to its end."""

import os
import shlex
import stat
from collections.abc import Iterable
from dataclasses import replace

from agent_box.text.messages import sandbox as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Explanation

from .. import linux
from ..host.disk import Disk, identity
from ..host.git_hazards import GitMetadataWatch
from ..host.paths import within, within_any
from ..host.repository import find_repository
from . import bwrap, bwrap_options, overlays, own_folder
from .limits import Limiter
from .mount_points import make_mount_point
from .plan import plan, with_subfolder_pinned
from .seccomp import build_filter
from .shared_mounts import SharedMounts
from .spare_folder import NewFolder
from .spec import Spec
from .survey import survey

MAX_OPTIONS = 8000  # bwrap takes 9000

# In a terminal, Ctrl-C also reaches the outer bwrap, which would die of it. So bwrap ignores it,
# and the agent gets it back. A shell is the init because, unlike bwrap's, it ends with its command
# and takes the rest along; --die-with-parent would tie the launch to the thread that started it.
_IGNORE_KEYS = "trap '' INT QUIT"
_TERMINAL_INIT = (
    # The init dies with the outer bwrap, so a closed terminal leaves no unrecorded agent behind.
    *("/usr/bin/setpriv", "--pdeathsig", "KILL"),
    *("/bin/sh", "-c", '"$@"; exit', "sh"),
    *("/usr/bin/env", "--default-signal=INT,QUIT,PIPE,XFSZ"),
)


class Sandbox:
    """Constructing it blocks, and changes nothing on the host until `command` is called.

    Raises `BoxError`: `invalid` for a bad directory or path, `not_found` for a missing program,
    `sandbox` if there is no bwrap.
    """

    def __init__(self, spec: Spec) -> None:
        if not spec.argv or not spec.argv[0]:
            raise BoxError("invalid", messages.SANDBOX_COMMAND_EMPTY())
        texts = (
            *spec.argv,
            spec.cwd,
            *spec.ro,
            *spec.rw,
            *spec.env,
            *spec.env.values(),
            *spec.locations.values(),
        )
        if any("\0" in text for text in texts):
            raise BoxError("invalid", messages.SANDBOX_NUL_BYTE())
        self._bwrap = bwrap.find_bwrap()
        try:
            self._host = survey(spec)
        except BoxError as error:
            if error.kind != "not_found" or not _is_tasks_program(spec):
                raise
            self._host = survey(spec := replace(spec, argv=["/usr/bin/env", *spec.argv]))
        self._spec = spec
        self._plan = plan(spec, self._host)
        caches = tuple(mount.source for mount in self._plan.mounts if mount.kind == "cache")
        if caches and not overlays.can_overlay_caches(self._bwrap, caches):
            self._plan = plan(spec, self._host, overlays=False)
        self.warnings = [*spec.warnings, *self._plan.warnings]
        self._private = [mount.path for mount in self._plan.mounts if mount.kind == "private"]
        self._in_memory = [
            it.path for it in self._plan.mounts if it.kind == "private" and not it.source
        ]
        self._limiter = Limiter(spec, self._bwrap.has_size and bool(self._in_memory))
        self._furnished: str | None = None  # the task's own folder, while it holds things of ours
        self._new_folder: NewFolder | None = None
        self._viewed: dict[str, tuple[int, int] | None] = {}
        self._watch: GitMetadataWatch | None = None
        self._descriptors: list[int] = []
        self._shared = spec.beside
        self.limits = self._limiter.limits
        self.home = spec.env["HOME"]

    def share(self, also_writable: Iterable[str]) -> SharedMounts:
        """Call before `command`, so that other sandboxes of the task can start `beside` this one.

        They can write what this one can, and `also_writable`. Blocks, and raises `OSError`.
        """
        for point in self._plan.mount_points:
            make_mount_point(point)
        project = (it for it in self._plan.mounts if it.is_of_project)
        layered = {it.path: it.overlay for it in project if it.overlay}
        own = os.path.dirname(self._spec.own_folder or "")
        writable = filter(os.path.exists, [*self.written_on_host, own, *also_writable])
        self._shared = SharedMounts(self._bwrap, layered, writable, self._spec.tmp_bytes)
        return self._shared

    def command(self, script: str, status_fd: int) -> tuple[list[str], list[int]]:
        """The argv to spawn, and the descriptors that it must inherit. `close` closes ours.

        Inside, `script` runs in `/bin/sh` with the command as `"$@"`. Spawn it with an almost
        empty environment, because a worker can read the environment of the sandbox's init.
        """
        if folder := self._spec.own_folder:
            self._furnished = None if self._spec.beside else folder  # The first one clears it.
            homes = [self._host.home, os.path.normpath(self.home)]
            items = list(self._plan.furnishings.values())
            if self._spec.own_folder_is_new:
                self._new_folder = NewFolder(folder, homes, items)
                self._new_folder.furnish()
            else:
                own_folder.furnish(folder, homes, items, adds=bool(self._spec.beside))
        self._viewed = {it.source: _folder_stamp(it.source) for it in self._spec.views.values()}
        for point in self._plan.mount_points:
            make_mount_point(point)
        size = self._spec.tmp_bytes if self._bwrap.has_size else None
        planned, shared = self._plan, self._shared
        if shared and self._spec.copy:
            planned = with_subfolder_pinned(planned, self._spec.copy)
        project = {it.path: it.kind == "project" for it in planned.mounts if it.is_of_project}
        bound, entering = (shared.binds(project), shared.prefix) if shared else ({}, [])
        unbound = (mount for mount in planned.mounts if mount.path not in bound)
        layered = {mount.path: mount.overlay for mount in unbound if mount.overlay}
        mounting = overlays.mounting(self._bwrap, layered, self._spec.tmp_bytes)
        words = bwrap_options.options(
            planned, size, self._descriptor, mounting.mounts | bound, self._spec.large_files
        )
        words += mounting.options
        if len(words) + len(self._plan.argv) > MAX_OPTIONS:
            raise BoxError("invalid", messages.TOO_MANY_BWRAP_OPTIONS(most=MAX_OPTIONS))
        if rules := build_filter(os.uname().machine, self._plan.user_namespaces):
            words += ["--seccomp", self._descriptor(rules)]
        words += ["--json-status-fd", str(status_fd)]

        # Joining the cgroup before bwrap starts leaves no process of the sandbox outside it.
        before = [f"echo 0 >{shlex.quote(join_file)}" for join_file in self._limiter.make_cgroups()]
        if self._spec.umask is not None:
            script = f"umask {self._spec.umask:03o}; {script}"
        inside = ["/bin/sh", "-c", self._limiter.prelude() + script, "sh", *self._plan.argv]
        if self._spec.interactive:
            words.append("--as-pid-1")
            before.append(_IGNORE_KEYS)
            inside[:0] = _TERMINAL_INIT
        else:
            words += ["--new-session", "--die-with-parent"]
            self._watch = self._watch_git()
        arguments = self._descriptor(os.fsencode("\0".join(words) + "\0"))
        argv = [*entering, *mounting.prefix, self._bwrap.path, "--args", arguments, "--", *inside]
        if before:
            argv[:0] = ["/bin/sh", "-c", " && ".join([*before, 'exec "$@"']), "sh"]
        return argv, [*self._descriptors, status_fd]

    def verify_mounts(self, init_pid: int) -> None:
        """Check the mounts while the sandbox waits to run its command. Raises `BoxError`.

        Another worker could have swapped a folder for a link between the survey and the mount.
        """
        if self._watch:
            self._watch.start()
        for path, stamp in self._viewed.items():
            if not stamp or stamp != _folder_stamp(path):
                raise BoxError("sandbox", messages.REPLACED_WHILE_STARTING(path=path))
        root = f"/proc/{init_pid}/root"
        for path, surveyed in self._host.inodes.items():
            try:
                mounted = identity(os.lstat(root + path))
            except (PermissionError, FileNotFoundError):
                if not os.access(root, os.X_OK):
                    return  # We cannot look into the init if bwrap is setuid, or if it has died.
                mounted = None
            if mounted != surveyed:
                raise BoxError("sandbox", messages.REPLACED_WHILE_STARTING(path=path))
        for folder in self._in_memory:
            self._limiter.keep_open(root, folder)

    def move_own_folder(self, to: str) -> None:
        """For a task that got its number while the sandbox was built. The mounts follow."""
        if self._furnished and self._furnished != to:
            os.makedirs(os.path.dirname(to), 0o700, exist_ok=True)
            os.rename(self._furnished, to)
            self._furnished = to

    def limit_hit(self, exit_code: int | None, stderr_tail: str) -> str | None:
        """The limit that the worker ran into, if there is evidence. Call before `close`."""
        return self._limiter.hit(exit_code, "" if exit_code == 0 else stderr_tail)

    def git_warnings(self) -> list[str]:
        """Warnings about git metadata that changed during the run. Blocks."""
        return self._watch.warnings() if self._watch else []

    @property
    def written_on_host(self) -> list[str]:
        """The host's folders and files that the worker can write."""
        return [it.source for it in self._plan.mounts if it.kind in ("write", "project", "own")]

    def shows(self, path: str) -> bool:
        """Whether the plan puts something of its own choosing at `path`, or hides it on purpose."""
        for mount in reversed(self._plan.mounts):
            if path == mount.path or (within(path, mount.path) and mount.kind != "link"):
                return mount.kind != "private"
        return False

    def is_own(self, path: str) -> bool:
        """Whether `path` is the task's alone: no mount lies in it, and the user has none such."""
        mounts = self._plan.mounts
        above = next((it for it in reversed(mounts) if within(path, it.path)), None)
        if not above or any(within(it.path, path) for it in mounts):
            return False
        if above.kind == "project":
            return not os.path.lexists(path)
        is_scratch = above.kind == "write" and above.path == self._plan.cwd and self._spec.own_cwd
        return is_scratch or (above.kind == "private" and bool(above.source))

    def explain(self) -> Explanation:
        def paths(*kinds: str) -> list[str]:
            return [mount.path for mount in self._plan.mounts if mount.kind in kinds]

        writable = [it for it in self._plan.mounts if it.kind in ("write", "project", "own")]
        write = [mount.path for mount in writable]
        return Explanation(
            argv=self._plan.argv,
            cwd=self._plan.cwd,
            read=paths("read", "project_read", "text"),
            write=[
                mount.path
                for index, mount in enumerate(writable)
                if mount.path in (self._plan.cwd, *self._host.copy.named)
                or mount.kind == "project"
                or not within_any(mount.path, write[:index])
            ],
            private=self._private,
            views=[*self._host.copy.shared, *paths("cache")],
            copies=paths("copy"),
            left_out=list(self._host.setup.left_out),
            warnings=self.warnings,
            net=self._spec.net,
            allow_hosts=list(self._spec.allow_hosts),
            env_names=sorted(self._plan.env),
            limits=self.limits,
        )

    def close(self) -> None:
        """Call once no process is left. Safe to repeat."""
        while self._descriptors:
            os.close(self._descriptors.pop())
        self._limiter.close()
        if folder := self._furnished:
            self._furnished = None
            if not (self._new_folder and self._new_folder.take_back(folder)):
                own_folder.clear(folder)

    def _watch_git(self) -> GitMetadataWatch:
        spec, host = self._spec, self._host
        writable, repositories = list(host.rw), list(host.repositories)
        if not spec.copy:
            writable.insert(0, host.cwd)
        else:
            if spec.watch_copy:
                writable.insert(0, spec.copy.source)
            repositories += filter(None, (find_repository(Disk(), top) for top in writable))
        return GitMetadataWatch(writable, repositories, host.hidden)

    def _descriptor(self, *parts: bytes) -> str:
        fd = linux.memfd_create("agent-box")
        self._descriptors.append(fd)
        os.pwritev(fd, parts, 0)
        return str(fd)


def _is_tasks_program(spec: Spec) -> bool:
    """Whether the program lies in the task's own home or /tmp, where the survey does not look."""
    program, folder = spec.argv[0], spec.own_folder
    if not folder or "=" in program or not os.path.isdir(folder):
        return False
    search = [""] if "/" in program else spec.env["PATH"].split(":")
    return any(own_folder.locate(folder, os.path.join(it, program)) for it in search)


def _folder_stamp(path: str) -> tuple[int, int] | None:
    """A folder that was swapped for a link and back again has a new ctime."""
    try:
        info = os.lstat(path)
    except OSError:
        return None
    return (info.st_ino, info.st_ctime_ns) if stat.S_ISDIR(info.st_mode) else None
