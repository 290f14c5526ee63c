"""One sandbox, from its plan to its end."""

import contextlib
import os
import shlex
import stat

from agent_box.text.messages import sandbox as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Explanation

from .. import linux
from ..host.disk import Disk, identity
from ..host.git_hazards import GitMetadataWatch
from ..host.paths import within_any
from ..host.repository import find_repository
from . import bwrap, bwrap_options, overlays
from .limits import Limiter
from .plan import MountPoint, plan
from .seccomp import build_filter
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
        self._spec = spec
        self._bwrap = bwrap.find_bwrap()
        self._host = survey(spec)
        self._plan = plan(spec, self._host)
        caches = tuple(mount.source for mount in self._plan.mounts if mount.kind == "cache")
        method = overlays.method_for(self._bwrap, caches) if caches else "bwrap"
        if method is None:
            self._plan = plan(spec, self._host, overlays=False)
        self._staged = caches if method == "script" else ()
        self.warnings = [*spec.warnings, *self._plan.warnings]
        self._private = [mount.path for mount in self._plan.mounts if mount.kind == "private"]
        self._limiter = Limiter(spec, self._bwrap.has_size and "/tmp" in self._private)
        self._watch: GitMetadataWatch | None = None
        self._descriptors: list[int] = []
        self.limits = self._limiter.limits
        self.home = spec.env["HOME"]
        self.users_ignore_rules = self._host.setup.ignore_rules

    def command(self, script: str, status_fd: int) -> tuple[list[str], list[int]]:
        """The argv to spawn, and the descriptors that it must inherit. `close` closes ours.

        Inside, `script` runs in `/bin/sh` with the command as `"$@"`. Spawn it with an almost
        empty environment, because a worker can read the environment of the sandbox's init.
        """
        for point in self._plan.mount_points:
            _make_mount_point(point)
        size = self._spec.tmp_bytes if self._bwrap.has_size else None
        staged = {source: overlays.staged(number) for number, source in enumerate(self._staged)}
        words = bwrap_options.options(self._plan, size, self._descriptor, staged)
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
        if staged:
            words += overlays.script_options()
        arguments = self._descriptor(os.fsencode("\0".join(words) + "\0"))
        argv = [self._bwrap.path, "--args", arguments, "--", *inside]
        if staged:
            argv[:0] = overlays.script_prefix(self._staged, self._spec.tmp_bytes)
        if before:
            argv[:0] = ["/bin/sh", "-c", " && ".join([*before, 'exec "$@"']), "sh"]
        return argv, [*self._descriptors, status_fd]

    def admit(self, init_pid: int) -> None:
        """Check the mounts while the sandbox waits to run its command. Raises `BoxError`.

        Another worker could have swapped a folder for a link between the survey and the mount.
        """
        if self._watch:
            self._watch.start()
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
        for folder in self._private:
            self._limiter.keep_open(root, folder)

    def limit_hit(self, exit_code: int | None, stderr_tail: str) -> str | None:
        """The limit that the worker ran into, if there is evidence. Call before `close`."""
        return self._limiter.hit(exit_code, "" if exit_code == 0 else stderr_tail)

    def planted(self) -> list[str]:
        """Warnings about git metadata that changed during the run. Blocks."""
        return self._watch.warnings() if self._watch else []

    def explain(self) -> Explanation:
        def paths(*kinds: str) -> list[str]:
            return [mount.path for mount in self._plan.mounts if mount.kind in kinds]

        write = paths("write")
        return Explanation(
            argv=self._plan.argv,
            cwd=self._plan.cwd,
            read=paths("read", "text"),
            write=[
                mount.path
                for index, mount in enumerate(m for m in self._plan.mounts if m.kind == "write")
                if mount.path == self._plan.cwd or not within_any(mount.path, write[:index])
            ],
            private=self._private,
            views=paths("view", "cache"),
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

    def _watch_git(self) -> GitMetadataWatch:
        spec, host = self._spec, self._host
        writable = [spec.stand_in.source if spec.stand_in else host.cwd, *host.rw]
        repositories = list(host.repositories)
        if spec.stand_in or spec.own_git:
            repositories += filter(None, (find_repository(Disk(), top) for top in writable))
        return GitMetadataWatch(writable, repositories, host.hidden)

    def _descriptor(self, content: bytes) -> str:
        fd = linux.memfd_create("agent-box")
        self._descriptors.append(fd)
        os.pwrite(fd, content, 0)
        return str(fd)


def _make_mount_point(point: MountPoint) -> None:
    """Before 0.12, bwrap would follow a worker's link here and create the path on the host."""
    names = point.relative.split("/")
    path = point.folder
    try:
        with contextlib.ExitStack() as stack:
            fd = os.open(path, os.O_PATH)
            stack.callback(os.close, fd)
            for depth, name in enumerate(names, 1):
                path = f"{path}/{name}"
                wanted = stat.S_IFREG if point.is_file and depth == len(names) else stat.S_IFDIR
                with contextlib.suppress(FileExistsError):
                    if wanted == stat.S_IFDIR:
                        os.mkdir(name, 0o700, dir_fd=fd)
                    else:
                        os.mknod(name, wanted | 0o600, dir_fd=fd)
                fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=fd)
                stack.callback(os.close, fd)
                if stat.S_IFMT(os.fstat(fd).st_mode) != wanted:
                    raise BoxError("invalid", messages.MOUNT_POINT_BLOCKED(path=path))
    except OSError as error:
        message = messages.MOUNT_POINT_NOT_MADE(path=path, reason=error.strerror)
        raise BoxError("sandbox", message) from None
