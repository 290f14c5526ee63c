"""Joins a profile, a client's settings and a request into one sandbox's `Spec`."""

import os
import re
from collections.abc import Mapping

from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Options

from ..agents import agent_for
from ..agents.base import Command
from ..profiles import Profile, prepare_state
from ..sandbox.login_path import login_path
from ..sandbox.spec import Carry, Spec
from ..settings.client_env import client_env
from ..settings.config import Config
from ..settings.home import Home


def user_home(client: Mapping[str, str]) -> str:
    return client.get("HOME") or os.path.expanduser("~")


def check_variables(env: Mapping[str, str]) -> None:
    for name, value in env.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            message = "A variable's name takes letters, digits and _, and starts with no digit."
            raise BoxError("invalid", f"{name.partition('=')[0]!r} is not a name. {message}")
        if "\0" in value:
            raise BoxError("invalid", f"The value of {name} holds a NUL byte. Remove it.")


def compose(
    home: Home,
    config: Config,
    command: Command,
    *,
    cwd: str,
    profile: Profile | None,
    options: Options,
    client: Mapping[str, str],
    env: Mapping[str, str],
    own_cwd: bool = False,
    interactive: bool = False,
    carry: Carry = "everything",
) -> Spec:
    """Blocks. `options` already include the profile's. Our own variables play no part."""
    check_variables(env)
    built = client_env(client) | {"HOME": user_home(client)}
    if not built.get("PATH"):
        built["PATH"] = (profile and profile.path) or login_path()
    state: Mapping[str, str] = {}
    net, hosts = options.get("net", "host"), options.get("allow_hosts", [])
    install = None
    if profile is None:
        built |= {**command.env, **env}
    else:
        agent = agent_for(profile.agent_type)
        state = prepare_state(profile, built["HOME"])
        built |= {**agent.env(built["HOME"]), **command.env, **profile.env, **env}
        if command.argv[0] == agent.program:
            install = agent.install
        if net == "allow":
            hosts = [*agent.endpoints(profile.directory, built), *hosts]
    return Spec(
        argv=command.argv,
        cwd=cwd,
        state_root=home.root,
        env=built,
        max_processes=config.max_processes,
        tmp_bytes=config.max_tmp_bytes,
        own_cwd=own_cwd,
        state=state,
        files=command.files,
        ro=options.get("ro", []),
        rw=options.get("rw", []),
        net=net,
        allow_hosts=hosts if net == "allow" else [],
        memory_bytes=options.get("memory_bytes"),
        interactive=interactive,
        install=install,
        carry=carry,
    )
