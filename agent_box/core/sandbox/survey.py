"""Gathers the facts about the host that planning a sandbox needs."""

import functools
import os
import pwd
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent_box_protocol.errors import BoxError

from ..host.caches import ALL_LANGUAGES, languages_of
from ..host.carried import Carried, User
from ..host.disk import Disk, Link, Memory, Route, identity
from ..host.machine import Machine
from ..host.paths import within, within_any
from ..host.program import Found, find_program
from ..host.project import instruction_files, repository_top
from ..host.repository import Repository, find_repository
from ..host.toolchains import Toolchains
from ..settings.client_env import CA_NAMES
from .bwrap import find_bwrap
from .spec import Spec

_SYSTEM = ("/usr", "/etc", "/opt", "/nix/store", "/sys/devices/system/cpu")
_MERGED = ("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")  # usually links into /usr
_NAME_SERVICE = ("/etc/resolv.conf", "/etc/hosts")
_WSL_DOORS = ("/run/WSL", "/mnt/wslg")  # interop sockets, and a second view of the root
_MAX_COMMAND_CHARS = 4096


@dataclass(frozen=True)
class Facts:
    """Every path is real: none of its parts is a symlink."""

    home: str
    cwd: str
    program: Found
    program_file: str
    system: Sequence[str] = ()
    toolchains: Sequence[str] = ()
    links: Sequence[Link] = ()  # to recreate, so that paths lead where they do on the host
    ro: Sequence[str] = ()
    rw: Sequence[str] = ()
    in_stand_in: Sequence[str] = ()  # those of `ro` and `rw` that cover a part of the stand-in
    hidden: Sequence[str] = ()
    repositories: Sequence[Repository] = ()
    rest_of_repository: str | None = None  # its top, to be read-only around the working directory
    git_mark: str | None = None  # for an empty `.git`, by which agents find their instructions
    carried: Carried = field(default_factory=Carried)
    files: frozenset[str] = frozenset()  # those of the paths above that are not folders
    inodes: Mapping[str, tuple[int, int, int] | None] = field(default_factory=dict)


_known = Memory[Facts]()


def survey(spec: Spec) -> Facts:
    """Raises `BoxError` for a bad directory or path, or a missing program."""
    # An agent may turn to any language, and it takes far longer to start than a mount does.
    words = set(re.findall(r"\w+", " ".join(spec.argv)[:_MAX_COMMAND_CHARS]))
    languages = ALL_LANGUAGES if spec.state else languages_of(words)
    variables = tuple(spec.env.get(name) for name in ("HOME", "PATH", *CA_NAMES))
    paths = (tuple(spec.ro), tuple(spec.rw), tuple(spec.state), tuple(spec.views), *spec.own_ro)
    switches = (spec.own_cwd, spec.own_git, spec.carry, spec.repo, spec.net == "host")
    place = (spec.cwd, spec.stand_in, spec.state_root, tuple(spec.locations.items()))
    key = (spec.argv[0], languages, place, switches, variables, paths)
    return _known.get(key, lambda disk: _look(disk, spec, languages))


def at_real_home(path: str, spec: Spec, home: str) -> str:
    """A path inside the sandbox, spelt without the links that `$HOME` may pass through."""
    path, written = os.path.normpath(path), os.path.normpath(spec.env["HOME"])
    if not within(path, written):
        return path
    return os.path.normpath(f"{home.rstrip('/')}/{path.removeprefix(written).lstrip('/')}")


def _look(host: Disk, spec: Spec, languages: frozenset[str]) -> Facts:
    if not os.path.isabs(spec.env["HOME"]):
        raise BoxError("invalid", f"HOME is {spec.env['HOME']!r}. Set it to an absolute path.")
    disk = _as_seen_inside(host, spec)
    home = host.follow(spec.env["HOME"])
    homes = list(dict.fromkeys((home.real, *_account_home())))
    cwd = _working_directory(disk, spec, homes)
    ro, rw = _extra_paths(host, spec, cwd)
    top = spec.stand_in.path if spec.stand_in else cwd.real
    in_stand_in = [it.real for it in (*ro, *rw) if spec.stand_in and within(it.real, top)]
    sources = _sources(spec) | {path: path for path in in_stand_in}
    disk = disk.moved(sources)
    writable = [top, *(route.real for route in rw)]
    system = [path for path in (*_SYSTEM, *_MERGED) if disk.is_dir(path)]

    search = spec.env["PATH"].split(":")
    program = find_program(disk, spec.argv[0], search, cwd.real, spec.install)
    state = [at_real_home(path, spec, home.real) for path in spec.state]
    tools = Toolchains(
        disk,
        search=search,
        cwd=cwd.real,
        homes=homes,
        system=system,
        writable=writable,
        state=state,
    )
    if spec.carry != "nothing":
        tools.add_search_path()
    tools.add_program(program.path)
    certificates = [path for name in CA_NAMES for path in spec.env.get(name, "").split(":")]
    for path in filter(os.path.isabs, (*_NAME_SERVICE, *certificates)):
        tools.add_data(path)

    # A clone's `.git` is the worker's to replace, so it cannot vouch for metadata elsewhere.
    clones = (top, spec.state_root) if spec.own_git or spec.stand_in else ()
    shared = [folder for folder in writable if not within_any(folder, clones)]
    project_top = top if spec.stand_in or spec.own_cwd else repository_top(host, top, homes)
    if spec.repo and not project_top:
        message = f"--repo needs a git repository, and {spec.cwd} is not in one. Leave it out."
        raise BoxError("invalid", message)
    above = project_top if project_top != top else None
    rest = above if spec.repo else None
    repositories = [
        it for folder in (*shared, rest) if folder and (it := find_repository(host, folder))
    ]

    machine = Machine(disk, User(home.real, spec.locations), tools, keep_proxy=spec.net == "host")
    git_mark = None
    if spec.carry != "nothing":
        git_dirs = [f"{top}/.git", *(it.common_dir for it in repositories)]
        trusted = [it for it in search if it.startswith("/") and not within_any(it, writable)]
        machine.add_git(project_top or top, git_dirs, trusted, find_bwrap().path)
    if spec.carry == "everything":
        machine.add_tools(rest or top, sources, languages)
        machine.add_login_path(spec.env["PATH"])
        if above and not rest and not within_any(above, (it.real for it in (*ro, *rw))):
            machine.carried.warnings.append(
                f"Git will not work here, as this is a subfolder of {above}. Add --repo for that."
            )
            for route in instruction_files(disk, above, top):
                tools.links.update(route.links)
                tools.paths.add(route.real)
                git_mark = f"{above}/.git" if spec.state else None
    guarded = [path for repository in repositories for path in repository.guarded]
    secrets = [spec.state_root, f"{home.real}/.agent-box", *_WSL_DOORS, *tools.secrets]
    if os.geteuid() == 0:
        secrets += _roots_secrets(disk)
    hidden = [real for path in secrets if disk.mode(real := disk.follow(path).real)]
    routes = [home, cwd, *ro, *rw, *map(disk.follow, _MERGED)]
    links = tools.links.union(*(route.links for route in routes))
    asked = [
        *writable,
        *filter(None, [rest]),
        *(route.real for route in ro),
        *(it.common_dir for it in repositories),
    ]
    reflogs = filter(None, (repository.reflogs for repository in repositories))
    mounted = (*asked, *tools.paths, *guarded, *reflogs, *hidden)
    return Facts(
        home=home.real,
        cwd=cwd.real,
        program=program,
        program_file=disk.follow(program.path).real,
        system=system,
        toolchains=sorted(tools.paths),
        links=sorted(links),
        ro=[route.real for route in ro],
        rw=writable[1:],
        in_stand_in=in_stand_in,
        hidden=hidden,
        repositories=repositories,
        rest_of_repository=rest,
        git_mark=git_mark,
        carried=machine.settle(links),
        files=frozenset(path for path in mounted if disk.mode(path) and not disk.is_dir(path)),
        inodes={path: identity(disk.lstat(path)) for path in asked if disk.is_dir(path)},
    )


def _sources(spec: Spec) -> dict[str, str]:
    return {it.path: it.source for it in (spec.stand_in, *spec.views) if it}


def _as_seen_inside(host: Disk, spec: Spec) -> Disk:
    sources = _sources(spec)
    for source in (*sources.values(), *spec.own_ro):
        if not host.is_dir(source) or host.follow(source).links:
            message = f"{source} is missing, or is reached through a link. Look at it first."
            raise BoxError("sandbox", message)
    return host.moved(sources)


def _roots_secrets(disk: Disk) -> list[str]:
    """Root owns these, so it needs no capability to read them."""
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


def _working_directory(disk: Disk, spec: Spec, homes: Sequence[str]) -> Route:
    if not os.path.isabs(spec.cwd):
        raise BoxError("invalid", f"The working directory {spec.cwd!r} must be an absolute path.")
    route = disk.follow(spec.cwd)
    if spec.own_cwd and not spec.stand_in:
        return route
    top = spec.stand_in.path if spec.stand_in else route.real
    if not disk.is_dir(route.real):
        problem = "is not a folder" if disk.mode(route.real) else "does not exist"
    elif not within(route.real, top):
        problem = "leads out of the clone through a link"
    elif any(within(home, top) for home in homes):
        problem = "would give the worker your whole home folder"
    elif within(route.real, disk.follow(spec.state_root).real):
        problem = "is part of agent-box's own state"
    elif _kernel_or_runtime(route.real):
        problem = "belongs to the running system"
    else:
        return route
    raise BoxError(
        "invalid",
        f"The working directory {spec.cwd} {problem}. "
        "Name a project's folder with --cwd, or use --scratch for an empty one.",
    )


def _extra_paths(disk: Disk, spec: Spec, cwd: Route) -> tuple[list[Route], list[Route]]:
    def locate(path: str) -> Route:
        expanded = spec.env["HOME"] + path[1:] if path.partition("/")[0] == "~" else path
        return disk.follow(os.path.join(cwd.real, expanded))

    ro, rw = [locate(path) for path in spec.ro], [locate(path) for path in spec.rw]
    writable = [spec.stand_in.path if spec.stand_in else cwd.real, *(it.real for it in rw)]
    state_root = disk.follow(spec.state_root).real

    def problem(route: Route) -> str | None:
        if any(
            within(link.path, folder) and not within(route.real, folder)
            for link in route.links
            for folder in writable
        ):
            return (
                f"it leads to {route.real} through a link that a worker could have made. "
                "If you mean that path, name it"
            )
        if route is cwd:
            return None
        if spec.stand_in and route.real == spec.stand_in.path:
            return "the worker's clone is at that path. Leave it out, or name a folder inside it"
        if not disk.mode(route.real) or disk.is_link(route.real):
            return "there is no such file or folder. Check the path"
        # A worker started in a subfolder of its clone, workers/N/work, gets all of the clone.
        own = within(cwd.real, route.real) and route.real.removeprefix(state_root).count("/") >= 3
        if within(route.real, state_root) and not own:
            return "agent-box's own state is never shown to a worker. Copy what it needs"
        if _kernel_or_runtime(route.real):
            return "that would open the whole system to the worker. Name something narrower"
        return None

    asked = [f"--cwd {spec.cwd}", *(f"--ro {p}" for p in spec.ro), *(f"--rw {p}" for p in spec.rw)]
    for option, route in zip(asked, (cwd, *ro, *rw), strict=True):
        if found := problem(route):
            raise BoxError("invalid", f"{option}: {found}.")
    return ro, rw


def _kernel_or_runtime(path: str) -> bool:
    if path.startswith("/dev/shm/"):
        return False
    return path in ("/", "/run") or within_any(path, ("/proc", "/sys", "/dev", *_WSL_DOORS))
