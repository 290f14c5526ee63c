"""Opens the connection to a host that is admitted.

A name is resolved only then, since a query would carry data out. It is resolved once, and the
connection goes to an address that was checked.
"""

import asyncio
import os
import socket
import ssl
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from urllib.parse import urlsplit

from agent_box_protocol.errors import BoxError

from ..settings.allowed_hosts import (
    LOOPBACK,
    Address,
    Host,
    Target,
    is_public,
    loopback_addresses,
    parse_address,
)
from ..settings.client_env import CA_NAMES
from ..settings.registry import Registry
from .connections import READ_BYTES, TcpConnection
from .peer import Refusal, Unreachable
from .policy import Policy
from .reports import Notices
from .tunnels import ask_for_tunnel
from .upstream import Upstream, Upstreams

CONNECT_SECONDS = 30
# The shorter wait applies where there is a fallback: another address to try, or the user's proxy.
ATTEMPT_SECONDS = 3


class Router:
    """Its methods raise `Refusal`."""

    def __init__(self, policy: Policy, env: Mapping[str, str], notices: Notices) -> None:
        self._policy = policy
        self._env = env
        self._upstreams = Upstreams(env)
        self._notices = notices
        self._unresolved: set[Host] = set()

    def users_proxy(self, target: Target, *, secure: bool) -> Upstream | None:
        if loopback_addresses(target.host):
            return None
        tools = next((it["proxy"] for it in self._ways_to(target) if "proxy" in it), None)
        try:
            return self._upstreams.choose(target, secure=secure, tools=tools)
        except BoxError as error:
            self._notices.warn(error.message)
            raise Refusal(502, "The user's own proxy setting cannot be used.") from None

    async def for_requests(self, target: Target, *, secure: bool) -> TcpConnection:
        """If the result has an `upstream`, requests must name their whole URL."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                if not secure:
                    upstream = self.users_proxy(target, secure=False)
                    connection = await self._open(target, upstream)
                    is_socks = upstream and upstream.socks
                    return await ask_for_tunnel(connection, target) if is_socks else connection
                connection, ways = await self.tunnel(target), self._ways_to(target)
                trust = _trust_in_all() if any("unverified" in it for it in ways) else self._trust
                is_localhost = any(urlsplit(it["url"]).hostname == "localhost" for it in ways)
                name = "localhost" if is_localhost else str(target.host)
                await connection.writer.start_tls(trust, server_hostname=name)
                return connection
        except OSError as error:
            raise Unreachable(target, _reason(error)) from None

    async def tunnel(self, target: Target, *, tries_direct: bool = False) -> TcpConnection:
        """A connection for any protocol. `tries_direct` is for those that use no web proxy."""
        upstream = self.users_proxy(target, secure=True)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                if upstream and tries_direct:
                    with suppress(OSError):
                        return await asyncio.wait_for(self._open(target, None), ATTEMPT_SECONDS)
                connection = await self._open(target, upstream)
                return await ask_for_tunnel(connection, target) if upstream else connection
        except OSError as error:
            raise Unreachable(target, _reason(error)) from None

    async def is_local(self, target: Target) -> bool:
        """Whether an admitted host has an address that is not public."""
        with suppress(OSError):
            return not all(map(_is_remote, await self._resolve(target)))
        return False

    def _ways_to(self, target: Target) -> Sequence[Registry]:
        return self._policy.ways.get(target, ())

    async def _open(self, target: Target, upstream: Upstream | None) -> TcpConnection:
        if upstream is None:
            return await _connect(await self._resolve(target), target.port)
        # Behind a proxy, this machine often cannot resolve public names at all.
        if target.host not in self._unresolved:
            try:
                await asyncio.wait_for(self._resolve(target), ATTEMPT_SECONDS)
            except OSError:
                self._unresolved.add(target.host)
        tls = self._trust if upstream.tls else None
        try:
            streams = await asyncio.open_connection(
                upstream.host, upstream.port, ssl=tls, limit=READ_BYTES
            )
        except OSError as error:
            raise Unreachable(target, f"your own proxy failed ({_reason(error)})") from None
        return TcpConnection(*streams, upstream)

    async def _resolve(self, target: Target) -> Sequence[Address]:
        policy, (host, port) = self._policy, target
        if host in LOOPBACK:
            # Inside, both addresses accept, so a program never tries the one that has a server.
            others = (it for it in LOOPBACK if it != host and policy.access(Target(it, port)))
            return [parse_address(str(host)), *others]
        if isinstance(host, str):
            loop = asyncio.get_running_loop()
            answers = await loop.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            addresses = [parse_address(str(answer[4][0]).partition("%")[0]) for answer in answers]
            usable = policy.usable(target, addresses)
        else:
            usable = addresses = [host]
        if policy.needs_public_address(target) and not self._ways_to(target):
            usable = [
                it for it in usable if _is_remote(it) or policy.listed.lists(Target(it, port))
            ]
        if not usable:
            raise self._notices.private_address(target, addresses[0])
        return usable

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        """The system's authorities, and those that the user's variables and settings add."""
        context = ssl.create_default_context()
        # Many companies' own authorities fail the strict checks that Python 3.13 turned on.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        for path in {path for name in CA_NAMES for path in self._env.get(name, "").split(":")}:
            with suppress(OSError):
                context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
        ways = (way for found in self._policy.ways.values() for way in found)
        for text in {way["certificates"] for way in ways if "certificates" in way}:
            with suppress(OSError, ValueError):
                context.load_verify_locations(cadata=text)
        return context


def _trust_in_all() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _is_remote(address: Address) -> bool:
    """This machine may have a public address, at which all its services answer."""
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.bind((str(address), 0))
        return False
    return is_public(address)


async def _connect(addresses: Sequence[Address], port: int) -> TcpConnection:
    async def attempt(address: Address) -> TcpConnection:
        streams = await asyncio.open_connection(str(address), port, limit=READ_BYTES)
        return TcpConnection(*streams)

    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(attempt(address), ATTEMPT_SECONDS)
    return await attempt(addresses[-1])


def _reason(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, socket.gaierror):
        return "its name was not found"
    return "timed out" if isinstance(error, TimeoutError) else error.strerror or "no connection"
