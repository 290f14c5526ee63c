"""What a sandbox with a proxy sees in place of the user's network settings. It blocks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from ..host.disk import Disk, DiskCache
from ..host.own_settings import certificates_in
from ..proxy import RESOLVER_ADDRESS
from ..proxy.gateway import proxy_variables
from ..sandbox import Spec
from ..settings.allowed_hosts import parse_address
from ..settings.client_env import CA_NAMES, PROXY_NAMES
from .java_trust import JavaStore, find_stores, with_authorities

_OWN_BUNDLE = "/run/agent-box/certificates.pem"  # where the system has none to stand in for
# Node adds these to its own, and would start more slowly with the whole bundle.
_ADDED = "/run/agent-box/added-certificates.pem"
# A variable for git would overrule a repository's own `http.sslCAInfo`, and `git -c`.
_GIT_SYSTEM = "/run/agent-box/gitconfig"
# These programs bring authorities of their own, and read the system's only when they are told to.
_BUNDLE_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NIX_SSL_CERT_FILE"),
    *("CARGO_HTTP_CAINFO", "PIP_CERT", "DENO_CERT", "HEX_CACERTS_PATH"),
)
_SYSTEM_BUNDLES = (
    *("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"),
    *("/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"),
)
_END = "-----END CERTIFICATE-----\n"
_JAVA_BUILDS = ("pom.xml", "gradlew", "build.gradle", "build.gradle.kts", "build.sbt", "deps.edn")
_JAVA_PROGRAM = re.compile(r"java|gradle|mvn|sbt|kotlin|scala|clojure|bazel")


class _Machine(NamedTuple):
    bundle_path: str | None
    bundle: bytes
    users: str  # the certificates that the user's variables name
    java_stores: dict[str, JavaStore]
    name_service: dict[str, str]


_cache = DiskCache[_Machine](size=4)


def as_seen_inside(spec: Spec, certificate: str) -> Spec:
    """`certificate` is that of the authority with which the proxy answers for a host."""
    is_private = spec.net != "host"
    if not (is_private or spec.gateway):
        return spec
    named = tuple(sorted({spec.env[name] for name in CA_NAMES if name in spec.env}))
    key = (named, spec.env["PATH"], spec.locations.get("JAVA_HOME"), _may_run_java(spec))
    machine = _cache.get(key, partial(_look, *key))
    from_settings = sorted({it.get("certificates", "") for it in spec.registries})
    users, beyond_system = _users_authorities(machine.bundle, machine.users, *from_settings)
    bundle = machine.bundle_path or _OWN_BUNDLE
    added, files = certificate + beyond_system, dict[str, str]()
    large_files = {_ADDED: [certificate.encode(), users], bundle: [added.encode(), machine.bundle]}
    env = {name: value for name, value in spec.env.items() if name.lower() not in PROXY_NAMES}
    env |= dict.fromkeys(_BUNDLE_VARIABLES, bundle) | {"NODE_EXTRA_CA_CERTS": _ADDED}
    if "GIT_SSL_CAINFO" in env:
        env["GIT_SSL_CAINFO"] = bundle
    if is_private:
        files |= machine.name_service
        files[_GIT_SYSTEM] = (
            f"[include]\npath = /etc/gitconfig\n[http]\nsslCAInfo = {bundle}\nproxy =\n"
        )
        env.setdefault("GIT_CONFIG_SYSTEM", _GIT_SYSTEM)
        for path, store in machine.java_stores.items():
            large_files[path] = with_authorities(store, added)
    env |= proxy_variables(spec.gateway) if spec.gateway else {}
    return replace(spec, env=env, files={**spec.files, **files}, large_files=large_files)


@lru_cache(maxsize=4)
def _users_authorities(system: bytes, *texts: str) -> tuple[bytes, str]:
    """The certificates in `texts`, each once, and those among them that `system` lacks.

    A setting often names the system's whole bundle, so the plans of all sandboxes share the result.
    """
    blocks = dict.fromkeys(it + _END for text in texts for it in text.split(_END)[:-1])
    known = {it + _END for it in system.decode().split(_END)}
    return "".join(blocks).encode(), "".join(it for it in blocks if it not in known)


def _may_run_java(spec: Spec) -> bool:
    """Java's store would slow the start of every plain command."""
    has_build = any(os.path.exists(f"{spec.cwd}/{name}") for name in _JAVA_BUILDS)
    return bool(spec.state or has_build or any(map(_JAVA_PROGRAM.search, spec.argv)))


def _look(
    named: tuple[str, ...], search: str, java_home: str | None, has_java: bool, disk: Disk
) -> _Machine:
    def read(path: str) -> str:
        return disk.read(disk.follow(path).real, 8 << 20) if path.startswith("/") else ""

    system = [real for it in _SYSTEM_BUNDLES if disk.is_file(real := disk.follow(it).real)]
    users = (it for it in named if disk.follow(it).real not in system)
    # Without resolv.conf, programs ask this address anyway.
    texts = {
        "/etc/resolv.conf": f"nameserver {RESOLVER_ADDRESS[0]}\n",
        "/etc/hosts": "".join(_own_hosts(read("/etc/hosts"))),
    }
    places = {disk.follow(path).real: text for path, text in texts.items()}
    bundle = certificates_in(read(system[0])) if system else ""
    return _Machine(
        bundle_path=system[0] if system else None,
        bundle=bundle.encode(),
        users="".join(certificates_in(read(it)) for it in users),
        java_stores=find_stores(disk, search, java_home, bundle) if has_java else {},
        name_service={path: text for path, text in places.items() if disk.is_file(path)},
    )


def _own_hosts(text: str) -> Iterator[str]:
    """The lines for loopback. Any other name must go to the resolver, to be known by that name."""
    for line in text.splitlines(keepends=True):
        with suppress(ValueError, IndexError):
            if parse_address(line.split()[0]).is_loopback:
                yield line
