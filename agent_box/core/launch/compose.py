"""Joins a profile, a client's settings and a request into one sandbox's `Spec`."""

import os
import re
from collections.abc import Mapping

from agent_box.text.messages.launch import UMASK_MALFORMED, VARIABLE_HOLDS_NUL
from agent_box.text.messages.profile_file import VARIABLE_NAME_MALFORMED
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Options

from ..agents.base import Command
from ..host.login_env import login_env
from ..host.registries import users_registries
from ..profiles import Profile, prepare_state
from ..proxy.process import Renewal
from ..sandbox.spec import Carry, Spec
from ..settings import host_presets
from ..settings.client_env import LOCATION_NAMES, PROXY_NAMES, UMASK, client_env
from ..settings.config import Config
from ..settings.home import Home
from ..settings.registry import Registry
from .model_access import model_access


def user_home(client: Mapping[str, str]) -> str:
    return client.get("HOME") or os.path.expanduser("~")


def check_variables(env: Mapping[str, str]) -> None:
    for name, value in env.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise BoxError("invalid", VARIABLE_NAME_MALFORMED(name=repr(name.partition("=")[0])))
        if "\0" in value:
            raise BoxError("invalid", VARIABLE_HOLDS_NUL(name=name))


def _terminal_env(client: Mapping[str, str], usual_path: str | None) -> dict[str, str]:
    """A client on another machine sends no PATH, and then the login shell here fills the gaps."""
    given = client_env(client) | {"HOME": user_home(client)}
    if given.get("PATH"):
        return given
    login = dict(login_env())
    if any(name.lower() in PROXY_NAMES for name in given):
        login = {name: value for name, value in login.items() if name.lower() not in PROXY_NAMES}
    return login | given | {"PATH": usual_path or login["PATH"]}


def client_umask(client: Mapping[str, str]) -> int | None:
    if UMASK not in client:
        return None
    if not re.fullmatch(r"0?[0-7]{1,3}", client[UMASK]):
        raise BoxError("invalid", UMASK_MALFORMED(name=UMASK, value=repr(client[UMASK])))
    return int(client[UMASK], 8)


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
    usual_path: str | None = None,
    own_cwd: bool = False,
    interactive: bool = False,
    carry: Carry = "everything",
    of_task: bool = False,
) -> Spec:
    """Describe the sandbox for `command`. This blocks, and raises `BoxError`.

    `options` already include the profile's. The variables come from `client`, the profile and
    `env`, and never from this process. An interactive sandbox `of_task` has a worker's defaults.
    """
    check_variables(env)
    given = _terminal_env(client, profile.path if profile else usual_path)
    built = {name: value for name, value in given.items() if name not in LOCATION_NAMES}
    state: Mapping[str, str] = {}
    is_worker = of_task or not interactive
    net = options.get("net", "standard" if is_worker else "host")
    hosts = [] if net in ("host", "none") else host_presets.expand(options.get("allow_hosts", []))
    install, access, renewal = None, None, None
    files = dict(command.files)
    if profile is None:
        built |= {**command.env, **env}
    else:
        agent = profile.agent
        state = prepare_state(profile, built["HOME"])
        built |= {**agent.env(built["HOME"]), **command.env, **profile.env, **env}
        access = model_access(profile, built, options | {"net": net}, is_worker=is_worker)
        if command.if_no_model and not access.model:
            raise BoxError("invalid", command.if_no_model)
        built, hosts = access.env, [*access.hosts, *hosts]
        for path, text in access.files.items():
            folder, _, name = path.partition("/")
            files[f"{built['HOME']}/{agent.state[folder]}/{name}"] = text
        if renewal_hosts := agent.renewal_hosts(built):
            renewal = Renewal(hosts=renewal_hosts, lock=next(iter(state.values())))
        if command.argv[0] == agent.program:
            install = agent.install
    catalogs = profile.agent.catalogs if profile else ()
    registries = [Registry(url=f"https://{host}/", authorization=None) for host in catalogs]
    if net not in ("host", "none"):
        registries += users_registries({**given, **client}, [cwd, *options.get("rw", [])])
    return Spec(
        argv=command.argv,
        cwd=cwd,
        state_root=home.root,
        env=built,
        max_processes=config.max_processes,
        tmp_bytes=config.max_tmp_bytes,
        own_cwd=own_cwd,
        state=state,
        files=files,
        ro=options.get("ro", []),
        rw=options.get("rw", []),
        net=net,
        allow_hosts=hosts,
        quiet_hosts=[*profile.agent.quiet_hosts, *catalogs] if profile else (),
        renewal=renewal,
        registries=[] if net in ("host", "none") else registries,
        memory_bytes=options.get("memory_bytes"),
        interactive=interactive,
        install=install,
        carry=carry,
        locations={name: value for name, value in given.items() if name in LOCATION_NAMES}
        | {name: value for name, value in env.items() if name in LOCATION_NAMES},
        umask=client_umask(client),
        repo=options.get("repo", False),
        gateway=access.gateway if access else None,
        warnings=access.warnings if access else (),
    )
