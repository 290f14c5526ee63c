"""The request from which a sandbox is planned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_box_protocol.objects import Net

from ..proxy.gateway import GatewaySettings
from ..proxy.process import Registry, Renewal
from .shared_mounts import SharedMounts

# How much of the user's machine comes along. `git` is their git settings and the programs on PATH,
# and `everything` adds the other tools' settings, their caches and the project's instructions.
Carry = Literal["nothing", "git", "everything"]


class PrivateCopy(NamedTuple):
    """A copy of the project that is shown in place of the user's folder. Every path is real.

    With a `mask`, the copy is the upper layer of an overlay. Its lower layers are the user's folder
    at `path` and, over that, the mask, whose whiteouts hide all but the `shared` paths. With no
    mask, the copy is bound as it is, and each shared path is bound read-only in its place.
    """

    path: str  # the user's folder; for some old tasks, `source` itself
    source: str  # the copy on the host
    writable: str  # `path`, or a folder below it; as a rule the rest is then read-only
    git_dir: str | None = None  # a host folder that is mounted writable at `path`/.git
    mask: str | None = None
    work: str | None = None  # the overlay's work folder
    shared: Sequence[str] = ()  # absolute paths that show through from the user's folder
    covered: Mapping[str, str] = {}  # with no mask: the text to show for files in `shared`
    subfolder_of: str | None = None  # the repository's top, if all but `path` is left out
    split: Sequence[str] = ()  # with no mask: folders that show only `shared` and `covered` paths
    rest_is_writable: bool = False  # for a set-up or a check, whose changes are never applied

    @property
    def writable_top(self) -> str:
        return self.path if self.rest_is_writable else self.writable


class View(NamedTuple):
    """A folder whose changes go to `upper`. With none, the folder is shown read-only."""

    source: str
    upper: str = ""
    work: str = ""


@dataclass(frozen=True)
class Spec:
    # The fields that a task's workspace decides.
    OF_WORKSPACE = ("cwd", "own_cwd", "own_ro", "copy")

    argv: Sequence[str]
    cwd: str
    state_root: str  # agent-box's own folder, which stays hidden
    env: Mapping[str, str] = field(repr=False)  # has PATH and HOME; may hold secrets
    max_processes: int
    tmp_bytes: int
    own_cwd: bool = False  # cwd is a folder that agent-box made under `state_root`
    state: Mapping[str, str] = field(default_factory=dict)  # path inside: the agent's folder
    views: Mapping[str, View] = field(default_factory=dict)  # by their paths inside `state`
    own_folder: str | None = None  # holds the home and /tmp, which are otherwise in memory
    own_folder_is_new: bool = False  # It is at a passing place, until its task has a number.
    files: Mapping[str, str] = field(default_factory=dict)  # path inside: read-only text
    # Large files that are read-only too, each in parts that the plans of many sandboxes share.
    large_files: Mapping[str, Sequence[bytes]] = field(default_factory=dict, repr=False)
    ro: Sequence[str] = ()
    rw: Sequence[str] = ()
    net: Net = "host"
    allow_hosts: Sequence[str] = ()
    quiet_hosts: Sequence[str] = ()  # The user is not told when one of these is blocked.
    renewal: Renewal | None = None
    registries: Sequence[Registry] = field(default=(), repr=False)  # for the proxy outside
    memory_bytes: int | None = None
    interactive: bool = False
    install: str | None = None  # the command that installs `argv[0]`, should it be missing
    copy: PrivateCopy | None = None  # `cwd` is then a path inside, at or below the copy's
    beside: SharedMounts | None = None  # those of a sandbox of the same task that still runs
    watch_copy: bool = False  # people open the copy on the host, so git's files in it matter
    own_ro: Sequence[str] = ()  # folders under `state_root` to show read-only all the same
    own_rw: Sequence[str] = ()  # and those to show writable
    carry: Carry = "everything"
    locations: Mapping[str, str] = field(default_factory=dict)  # the client's `LOCATION_NAMES`
    umask: int | None = None
    repo: bool = False  # from a subfolder, also show the rest of the repository; not for a `copy`
    gateway: GatewaySettings | None = field(default=None, repr=False)  # for the proxy outside
    warnings: Sequence[str] = ()
