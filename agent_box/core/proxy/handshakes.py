"""The proxy's side of a worker's TLS handshake."""

import asyncio
import json
import socket
import ssl
from asyncio.subprocess import PIPE

from .. import linux
from ..settings.allowed_hosts import Host
from .authority import Authority
from .connections import READ_BYTES
from .process import COMMAND

MAX_HELLO_BYTES = 64 * 1024
KEPT_CONTEXTS = 100


class Contexts:
    """A server's context for each host, with a certificate from the sandbox's authority."""

    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self._made: dict[Host, ssl.SSLContext] = {}
        # A run of blocked hosts must not keep an admitted one waiting.
        self._turns = {True: asyncio.Lock(), False: asyncio.Lock()}

    async def of(self, host: Host, *, is_admitted: bool) -> ssl.SSLContext:
        """Raises `OSError`."""
        if host not in self._made:
            async with self._turns[is_admitted]:
                if host not in self._made:
                    self._made[host] = await self._make(host)
                    if len(self._made) > KEPT_CONTEXTS:
                        del self._made[next(iter(self._made))]
        return self._made[host]

    async def _make(self, host: Host) -> ssl.SSLContext:
        # The child inherits the archive from which this process imports, if there is one.
        command = (*COMMAND[:-1], f"{COMMAND[-1]}.certificates")
        child = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, close_fds=False
        )
        issued, _ = await child.communicate(json.dumps([str(host), self._authority]).encode())
        return _context_with(issued)


def _context_with(issued: bytes) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    # Python reads a key only from a file.
    with open(linux.memfd_create("agent-box-certificate"), "wb", buffering=0) as file:
        file.write(issued)
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context


async def read_hello(client: socket.socket) -> tuple[bytes, str | None]:
    """The start of a TLS handshake, and the server's name in it."""
    names: list[str | None] = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = lambda _connection, name, _context: names.append(name)
    incoming, hello = ssl.MemoryBIO(), b""
    handshake = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True)
    while not names and len(hello) < MAX_HELLO_BYTES:
        if not (data := await asyncio.get_running_loop().sock_recv(client, READ_BYTES)):
            raise ConnectionError
        hello += data
        incoming.write(data)
        try:
            handshake.do_handshake()
        except ssl.SSLWantReadError:
            continue
        except ssl.SSLError:
            break  # With no certificate, the handshake ends here in any case.
    return hello, names[0] and names[0].lower() if names else None
