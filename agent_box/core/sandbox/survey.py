"""Gathers the facts about the host that planning a sandbox needs."""

import contextlib
import functools
import os
import pwd
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from agent_box.text.messages import mounts as messages
from agent_box_protocol.errors import BoxError

from ..host.caches import ALL_LANGUAGES, languages_of
from ..host.disk import Disk, DiskCache, ResolvedPath, Symlink, identity
from ..host.paths import within, within_any
from ..host.program import FoundProgram, find_program
from ..host.project import instruction_files, repository_top
from ..host.repository import Repository, find_repository, worktree_pointers
from ..host.setup_collector import SetupCollector
from ..host.toolchains import Toolchains
from ..host.user_setup import UserPaths, UserSetup
from ..settings.client_env import CA_NAMES
from .bwrap import find_bwrap
from .copy_survey import CopySurvey, all_sources, own_sources, survey_copy
from .spec import Spec

_SYSTEM = ("/usr", "/etc", "/opt", "/nix/store", "/sys/devices/system/cpu")
_MERGED = ("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")  # usually links into /usr
_NAME_SERVICE = ("/etc/resolv.conf", "/etc/hosts")
_WSL_INTEROP = ("/run/WSL", "/mnt/wslg")  # interop sockets, and a second view of the root
_NOT_SHELLS = ("nologin", "false")  # what accounts with no login have in place of a shell
_MAX_COMMAND_CHARS = 4096


@dataclass(frozen=True)
class HostSurvey:
    """What the planner knows of the host. Every path is real: none of its parts is a symlink."""

    home: str
    cwd: str
    program: FoundProgram
    program_file: str
    shells: Sequence[tuple[str, str]] = ()  # for `$SHELL`, best first: as written, and real
    system: Sequence[str] = ()
    toolchains: Sequence[str] = ()
    links: Sequence[Symlink] = ()  # to recreate, so that paths lead where they do on the host
    ro: Sequence[str] = ()
    rw: Sequence[str] = ()
    copy: CopySurvey = field(default_factory=CopySurvey)
    hidden: Sequence[str] = ()
    repositories: Sequence[Repository] = ()
    rest_of_repository: str | None = None  # its top, to be read-only around the working directory
    git_marker: str | None = None  # for an empty `.git`, by which agents find their instructions
    setup: UserSetup = field(default_factory=UserSetup)
    files: frozenset[str] = frozenset()  # those of the paths above that are not folders
    inodes: Mapping[str, tuple[int, int, int] | None] = field(default_factory=dict)


_cache = DiskCache[HostSurvey]()


def survey(spec: Spec) -> HostSurvey:
    """Raises `BoxError` for a bad directory or path, or a missing program."""
    # An agent gets every language's caches: it may use any, and the mounts add little to its start.
    words = set(re.findall(r"\w+", " ".join(spec.argv)[:_MAX_COMMAND_CHARS]))
    languages = ALL_LANGUAGES if spec.state else languages_of(words)
    variables = tuple(spec.env.get(name) for name in ("HOME", "PATH", "SHELL", *CA_NAMES))
    paths = (tuple(spec.ro), tuple(spec.rw), tuple(spec.state), tuple(spec.own_rw), *spec.own_ro)
    switches = (spec.own_cwd, spec.carry, spec.repo, spec.net == "host")
    place = (spec.cwd, repr(spec.copy), spec.state_root, tuple(spec.locations.items()))
    key = (spec.argv[0], languages, place, switches, variables, paths)
    return _cache.get(key, lambda disk: _survey_host(disk, spec, languages))


def at_real_home(path: str, spec: Spec, home: str) -> str:
    """A path inside the sandbox, spelt without the links that `$HOME` may pass through."""
    path, written = os.path.normpath(path), os.path.normpath(spec.env["HOME"])
    if not within(path, written):
        return path
    return os.path.normpath(f"{home.rstrip('/')}/{path.removeprefix(written).lstrip('/')}")


def _survey_host(host: Disk, spec: Spec, languages: frozenset[str]) -> HostSurvey:
    if not os.path.isabs(spec.env["HOME"]):
        raise BoxError("invalid", messages.HOME_NOT_ABSOLUTE(value=repr(spec.env["HOME"])))
    disk = _as_seen_inside(host, spec)
    home = host.follow(spec.env["HOME"])
    homes = list(dict.fromkeys((home.real, *_account_home())))
    cwd = _working_directory(disk, spec, homes)
    ro, rw = _extra_paths(host, spec, cwd)
    top = spec.copy.path if spec.copy else cwd.real
    copy, sources = CopySurvey(), {}
    if spec.copy:
        extra = [it.real for it in (*ro, *rw)]
        copy = survey_copy(host, spec.copy, extra, host.follow(spec.state_root).real)
        sources = all_sources(spec.copy, copy)
    disk = host.moved(sources)
    writable = [top, *(resolved.real for resolved in rw)]
    system = [path for path in (*_SYSTEM, *_MERGED) if disk.is_dir(path)]

    search = spec.env["PATH"].split(":")
    program = find_program(disk, spec.argv[0], search, cwd.real, spec.install)
    state = [at_real_home(path, spec, home.real) for path in spec.state]
    toolchains = Toolchains(
        disk,
        search=search,
        cwd=cwd.real,
        homes=homes,
        system=system,
        writable=writable,
        state=state,
    )
    if spec.carry != "nothing":
        toolchains.add_search_path()
    toolchains.add_program(program.path)
    shells = _shells(disk, spec, search, cwd.real)
    if shells and spec.carry != "nothing":
        toolchains.add_helper(shells[0])
    certificates = [path for name in CA_NAMES for path in spec.env.get(name, "").split(":")]
    for path in filter(os.path.isabs, (*_NAME_SERVICE, *certificates)):
        toolchains.add_data(path)

    project_top = _project_top(host, spec, top, homes)
    above = project_top if project_top != top else None
    rest = above if spec.repo and not spec.copy else None
    # A copy's `.git` is the worker's to replace, so it cannot vouch for metadata elsewhere. Nor may
    # another worktree in `rw` bring the user's repository back in.
    private = (top, spec.state_root, *copy.users_git_dirs) if spec.copy else ()
    repositories = [
        it
        for folder in (*writable, rest)
        if folder and not within_any(folder, private)
        if (it := find_repository(host, folder)) and not within_any(it.common_dir, private)
    ]

    collector = SetupCollector(
        disk, UserPaths(home.real, spec.locations), toolchains, keep_proxy=spec.net == "host"
    )
    git_marker = None
    if spec.carry != "nothing":
        git_dirs = [f"{top}/.git", *(it.common_dir for it in repositories)]
        trusted = [it for it in search if it.startswith("/") and not within_any(it, writable)]
        collector.add_git(project_top or top, spec.cwd, git_dirs, trusted, find_bwrap().path)
    if spec.carry == "everything":
        collector.add_tool_setup(rest or top, sources, languages)
        collector.add_login_path(spec.env["PATH"])
        if above and not rest and not within_any(above, (it.real for it in (*ro, *rw))):
            no_git = messages.REPOSITORY_LEFT_OUT if spec.copy else messages.NO_GIT_IN_SUBFOLDER
            collector.setup.warnings.append(no_git(top=above))
            for resolved in instruction_files(disk, above, top):
                toolchains.links.update(resolved.links)
                toolchains.paths.add(resolved.real)
                git_marker = f"{above}/.git" if spec.state else None
    guarded = [path for repository in repositories for path in repository.guarded]
    secrets = [spec.state_root, f"{home.real}/.agent-box", *_WSL_INTEROP, *toolchains.secrets]
    if os.geteuid() == 0:
        secrets += _root_only_files(disk)
    hidden = [real for path in secrets if disk.mode(real := disk.follow(path).real)]
    resolved_paths = [home, cwd, *ro, *rw, *map(disk.follow, _MERGED)]
    links = toolchains.links.union(*(resolved.links for resolved in resolved_paths))
    links.update(link for it in repositories for link in _worktree_markers(host, it))
    asked = [
        # An overlay has inodes of its own, which cannot be known before it is mounted.
        *(writable[1:] if spec.copy and spec.copy.mask else writable),
        *(path for path in copy.shared if path in sources),
        *filter(None, [rest]),
        *(resolved.real for resolved in ro),
        *(it.common_dir for it in repositories),
    ]
    reflogs = filter(None, (repository.reflogs for repository in repositories))
    mounted = (*asked, *toolchains.paths, *guarded, *reflogs, *hidden, *copy.users_git_dirs)
    return HostSurvey(
        home=home.real,
        cwd=cwd.real,
        program=program,
        program_file=disk.follow(program.path).real,
        shells=[(path, disk.follow(path).real) for path in shells],
        system=system,
        toolchains=sorted(toolchains.paths),
        links=sorted(links),
        ro=[resolved.real for resolved in ro],
        rw=writable[1:],
        copy=copy,
        hidden=hidden,
        repositories=repositories,
        rest_of_repository=rest,
        git_marker=git_marker,
        setup=collector.finish(links),
        files=frozenset(path for path in mounted if disk.mode(path) and not disk.is_dir(path)),
        inodes={path: identity(disk.lstat(path)) for path in asked if disk.is_dir(path)},
    )


def _worktree_markers(host: Disk, repository: Repository) -> Iterator[Symlink]:
    """Links that stand for the `.git` files of the repository's worktrees, where none is shown.

    `git worktree prune` and `git gc` delete the index and HEAD of a worktree whose `.git` file is
    missing. Git only asks whether that name exists. Since a marker is no valid `.git` file, git
    also refuses to remove or move the worktree.
    """
    for pointer in worktree_pointers(host, repository.common_dir):
        yield from pointer.links
        yield Symlink(pointer.real, "/dev/null")


def _shells(disk: Disk, spec: Spec, search: Sequence[str], cwd: str) -> list[str]:
    """The user's `$SHELL` if it is a Linux program, and then bash as a substitute."""
    if "SHELL" not in spec.env:
        return []
    found = []
    for name in (spec.env["SHELL"], "/bin/bash"):
        if os.path.basename(name) not in _NOT_SHELLS:
            with contextlib.suppress(BoxError):
                found.append(find_program(disk, name, search, cwd).path)
    return found


def _project_top(host: Disk, spec: Spec, top: str, homes: Sequence[str]) -> str | None:
    """The top of the repository that the worker is in. Raises `BoxError` if `repo` needs one."""
    if copy := spec.copy:
        above = copy.subfolder_of
        found = above if above and not any(within(home, above) for home in homes) else top
        is_in_repository = bool(copy.git_dir or repository_top(host, top, homes))
    else:
        found = top if spec.own_cwd else repository_top(host, top, homes) or ""
        is_in_repository = bool(found)
    if spec.repo and not is_in_repository:
        raise BoxError("invalid", messages.REPO_OPTION_NEEDS_REPOSITORY(cwd=spec.cwd))
    return found or None


def _as_seen_inside(host: Disk, spec: Spec) -> Disk:
    sources = own_sources(spec.copy) if spec.copy else {}
    layers = [layer for layers in sources.values() for layer in layers]
    for source in (*layers, *spec.own_ro, *spec.own_rw):
        if not host.is_dir(source) or host.follow(source).links:
            raise BoxError("sandbox", messages.MOUNT_SOURCE_MISSING(path=source))
    return host.moved(sources)


def _root_only_files(disk: Disk) -> list[str]:
    """Secrets in /etc that a worker running as root could read, since their owner needs no
    capability."""
    secrets = ["/etc/shadow", "/etc/shadow-"]
    if any(name.endswith("_key") for name in disk.names("/etc/ssh")):
        secrets.append("/etc/ssh")
    if disk.names("/etc/ssl/private"):
        secrets.append("/etc/ssl/private")
    return secrets


@functools.cache
def _account_home() -> tuple[str, ...]:
    """The account's own home stays private when `$HOME` names another folder."""
    try:
        return (os.path.realpath(pwd.getpwuid(os.geteuid()).pw_dir),)
    except KeyError:
        return ()


def _working_directory(disk: Disk, spec: Spec, homes: Sequence[str]) -> ResolvedPath:
    if not os.path.isabs(spec.cwd):
        raise BoxError("invalid", messages.CWD_NOT_ABSOLUTE(cwd=repr(spec.cwd)))
    resolved = disk.follow(spec.cwd)
    if spec.own_cwd and not spec.copy:
        return resolved
    state_root = disk.follow(spec.state_root).real
    top = spec.copy.path if spec.copy else resolved.real
    if not disk.is_dir(resolved.real):
        problem = (
            messages.CWD_NOT_A_FOLDER if disk.mode(resolved.real) else messages.CWD_DOES_NOT_EXIST
        )
    elif not within(resolved.real, top):
        problem = messages.CWD_LEAVES_COPY
    elif any(within(home, top) for home in homes):
        problem = messages.CWD_HOLDS_HOME
    elif within(resolved.real, state_root) and not (spec.own_cwd and within(top, state_root)):
        problem = messages.CWD_IN_OWN_STATE
    elif _kernel_or_runtime(resolved.real):
        problem = messages.CWD_IN_SYSTEM
    else:
        return resolved
    raise BoxError("invalid", messages.CWD_REFUSED(problem=problem(cwd=spec.cwd)))


def _extra_paths(
    disk: Disk, spec: Spec, cwd: ResolvedPath
) -> tuple[list[ResolvedPath], list[ResolvedPath]]:
    def locate(path: str) -> ResolvedPath:
        expanded = spec.env["HOME"] + path[1:] if path.partition("/")[0] == "~" else path
        return disk.follow(os.path.join(cwd.real, expanded))

    ro, rw = [locate(path) for path in spec.ro], [locate(path) for path in spec.rw]
    writable = [spec.copy.path if spec.copy else cwd.real, *(it.real for it in rw)]
    state_root = disk.follow(spec.state_root).real

    def problem(resolved: ResolvedPath) -> str | None:
        if any(
            within(link.path, folder) and not within(resolved.real, folder)
            for link in resolved.links
            for folder in writable
        ):
            return messages.PATH_THROUGH_WORKERS_LINK(real=resolved.real)
        if resolved is cwd:
            return None
        if (
            (copy := spec.copy)
            and within(copy.writable, resolved.real)
            and within(resolved.real, copy.path)
        ):
            return messages.PATH_IS_THE_COPY()
        if not disk.mode(resolved.real) or disk.is_link(resolved.real):
            return messages.PATH_TO_SHOW_MISSING()
        # A worker started in a subfolder of its clone, workers/N/work, gets all of the clone.
        own = (
            within(cwd.real, resolved.real)
            and resolved.real.removeprefix(state_root).count("/") >= 3
        )
        if within(resolved.real, state_root) and not own:
            return messages.PATH_IN_OWN_STATE()
        if _kernel_or_runtime(resolved.real):
            return messages.PATH_OPENS_SYSTEM()
        return None

    asked = [
        (messages.CWD_PATH_REFUSED, spec.cwd),
        *((messages.RO_PATH_REFUSED, path) for path in spec.ro),
        *((messages.RW_PATH_REFUSED, path) for path in spec.rw),
    ]
    for (refusal, path), resolved in zip(asked, (cwd, *ro, *rw), strict=True):
        if found := problem(resolved):
            raise BoxError("invalid", refusal(path=path, problem=found))
    return ro, rw


def _kernel_or_runtime(path: str) -> bool:
    if path.startswith("/dev/shm/"):
        return False
    return path in ("/", "/run") or within_any(path, ("/proc", "/sys", "/dev", *_WSL_INTEROP))
