"""The request from which a sandbox is planned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_box_protocol.objects import Net

from ..proxy.gateway import GatewaySettings

# How much of the user's machine comes along. `git` is their git settings and the programs on PATH,
# and `everything` adds the other tools' settings, their caches and the project's instructions.
Carry = Literal["nothing", "git", "everything"]


class StandIn(NamedTuple):
    """A folder of agent-box's own, shown writable in place of the user's folder at `path`."""

    path: str  # real: none of its parts is a symlink
    source: str


class View(NamedTuple):
    """A writable folder at `path`, whose changes never reach the user's own files.

    With `upper` and `work` it is an overlay on `source`, which needs `Bwrap.has_overlay`. Without
    them `source` is a copy that the caller made, and is written directly.
    """

    path: str
    source: str
    upper: str | None = None
    work: str | None = None


@dataclass(frozen=True)
class Spec:
    # The fields that a task's workspace decides.
    OF_WORKSPACE = ("cwd", "own_cwd", "own_git", "own_ro", "stand_in", "views")

    argv: Sequence[str]
    cwd: str
    state_root: str  # agent-box's own folder, which stays hidden
    env: Mapping[str, str] = field(repr=False)  # has PATH and HOME; may hold secrets
    max_processes: int
    tmp_bytes: int
    own_cwd: bool = False  # cwd is a folder that agent-box made under `state_root`
    state: Mapping[str, str] = field(default_factory=dict)  # path inside: the profile's folder
    files: Mapping[str, str] = field(default_factory=dict)  # path inside: read-only text
    ro: Sequence[str] = ()
    rw: Sequence[str] = ()
    net: Net = "host"
    allow_hosts: Sequence[str] = ()
    memory_bytes: int | None = None
    interactive: bool = False
    install: str | None = None  # the command that installs `argv[0]`, should it be missing
    stand_in: StandIn | None = None  # `cwd` is then a path inside, at or below the stand-in's
    views: Sequence[View] = ()
    own_ro: Sequence[str] = ()  # folders under `state_root` to show read-only all the same
    own_git: bool = False  # the repository is a clone, so its config and hooks are writable
    carry: Carry = "everything"
    locations: Mapping[str, str] = field(default_factory=dict)  # the client's `LOCATION_NAMES`
    umask: int | None = None
    repo: bool = False  # from a subfolder, also show the rest of the repository
    gateway: GatewaySettings | None = field(default=None, repr=False)  # for the proxy outside
    warnings: Sequence[str] = ()
