"""What a sandbox with a proxy sees in place of the user's network settings. It blocks."""

import os
import ssl
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..proxy import RESOLVER_ADDRESS
from ..proxy.gateway import proxy_variables
from ..sandbox import Spec
from ..settings.allowed_hosts import parse_address
from ..settings.client_env import CA_NAMES, PROXY_NAMES

BUNDLE = "/run/agent-box/certificates.pem"
# These programs bring authorities of their own, and read the system's only when they are told to.
_BUNDLE_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "PIP_CERT", "DENO_CERT", "HEX_CACERTS_PATH"),
)
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def as_seen_inside(spec: Spec, certificate: str) -> Spec:
    """`certificate` is that of the authority with which the proxy answers for a host."""
    is_private = spec.net != "host"
    if not (is_private or spec.gateway):
        return spec
    system = [os.path.realpath(path) for path in _SYSTEM_BUNDLES if os.path.isfile(path)]
    users = {spec.env[name] for name in CA_NAMES if name in spec.env}.difference(_SYSTEM_BUNDLES)
    bundle = "\n".join([certificate, *map(_certificates_in, [*system[:1], *sorted(users)])])
    files = dict.fromkeys([BUNDLE, *system], bundle)
    # Without resolv.conf, programs ask this address anyway.
    if is_private and os.path.exists("/etc/resolv.conf"):
        files[os.path.realpath("/etc/resolv.conf")] = f"nameserver {RESOLVER_ADDRESS[0]}\n"
    if is_private and os.path.exists("/etc/hosts"):
        files[os.path.realpath("/etc/hosts")] = "".join(_own_hosts())
    env = {name: value for name, value in spec.env.items() if name.lower() not in PROXY_NAMES}
    env |= dict.fromkeys(_BUNDLE_VARIABLES, BUNDLE)
    env |= proxy_variables(spec.gateway) if spec.gateway else {}
    return replace(spec, env=env, files={**spec.files, **files})


def _certificates_in(path: str) -> str:
    """Only the certificates, because a user's file may also hold a key."""
    with suppress(OSError):
        if os.path.isfile(path):
            blocks = Path(path).read_text(errors="replace").split(ssl.PEM_HEADER)[1:]
            inner = (block.partition(ssl.PEM_FOOTER)[0] for block in blocks)
            return "\n".join(f"{ssl.PEM_HEADER}{it}{ssl.PEM_FOOTER}" for it in inner) + "\n"
    return ""


def _own_hosts() -> Iterator[str]:
    """The lines for loopback. Any other name must go to the resolver, to be known by that name."""
    for line in Path("/etc/hosts").read_text(errors="replace").splitlines(keepends=True):
        with suppress(ValueError, IndexError):
            if parse_address(line.split()[0]).is_loopback:
                yield line
