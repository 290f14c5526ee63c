"""What a sandbox is asked to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent_box_protocol.objects import Net


@dataclass(frozen=True)
class Spec:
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
