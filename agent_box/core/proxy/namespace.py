"""Makes listening sockets in a sandbox's network, for a process that stays on the host's.

A socket belongs for good to the network where it was made. Only a process with one thread may join
the sandbox's, so a forked child does that, hands its sockets back and exits.
"""

import ctypes
import errno
import fcntl
import os
import pickle
import socket
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from ..settings.allowed_hosts import LOOPBACK, AllowList, Target, parse_address
from . import PROXY_ADDRESS, RESOLVER_ADDRESS, routing
from .listening import listeners

_NS_GET_USERNS = 0xB701
_MAX_SOCKETS = 250  # One message can carry no more.
_MAX_JOB_BYTES = 100_000
# A worker cannot listen on these itself, so listening there takes nothing from it.
_USUAL_PORTS = (22, 80, 443)

_libc = ctypes.CDLL(None, use_errno=True)


class NetworkJoiner:
    """The forked child, for one job. A fork is slow, so it may be made before the sandbox is."""

    def __init__(self) -> None:
        self._link, childs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with childs, warnings.catch_warnings():
            # The child takes no lock that another thread could hold: it only makes system calls.
            warnings.simplefilter("ignore", DeprecationWarning)
            if not (child := os.fork()):
                try:
                    self._link.close()
                    _do_job(childs)
                finally:
                    os._exit(0)
        threading.Thread(target=os.waitpid, args=(child, 0), daemon=True).start()

    def make_inside(
        self, pid: int, make: Callable[[], Iterable[socket.socket]]
    ) -> list[socket.socket]:
        """The sockets that `make` yields in the network of the process `pid`. Raises `OSError`."""
        with self._link:
            self._link.send(pickle.dumps((pid, make)))
            answer, descriptors, _, _ = socket.recv_fds(self._link, 1, _MAX_SOCKETS)
        if code := answer[0] if answer else errno.EIO:
            raise OSError(code, os.strerror(code))
        listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]
        for listener in listeners:
            listener.set_inheritable(False)
            listener.setblocking(False)
        return listeners

    def close(self) -> None:
        """Ends a child that was given no job."""
        self._link.close()


def open_network(
    pid: int, hosts: AllowList, joiner: NetworkJoiner | None = None
) -> list[socket.socket]:
    """Set up the network of the process `pid`, and return its listeners. Raises `OSError`."""
    # These are worked out here, where the user's own ports can be seen.
    places = {it: places_for(hosts, redirects=it) for it in (True, False)}
    return (joiner or NetworkJoiner()).make_inside(pid, partial(_set_up, places))


def _set_up(places: dict[bool, set[Target]]) -> Iterator[socket.socket]:
    resolver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    resolver.bind(RESOLVER_ADDRESS)
    yield resolver
    redirects = True
    try:
        routing.redirect_to(PROXY_ADDRESS[1])
    except OSError:
        redirects = False
    routing.route_everything_to_loopback(is_redirected=redirects)
    if redirects:
        yield _listen(*PROXY_ADDRESS)
    yield from _listen_where_free(places[redirects])


def places_for(hosts: AllowList, *, redirects: bool) -> set[Target]:
    """Where the proxy needs a listener inside, besides the one that nftables `redirects` to."""
    places = hosts.loopback_ports()
    if whole := [rule.host for rule in hosts.rules if rule.host in LOOPBACK and not rule.port]:
        ports = {it.port for it in listeners("self")} - {PROXY_ADDRESS[1]}
        places.update(Target(host, port) for host in whole for port in ports)
    if not redirects:
        # Only the ports that have a listener of their own then lead out.
        remote = (rule.port for rule in hosts.rules if rule.port and rule.host not in LOOPBACK)
        ports = {*_USUAL_PORTS, *remote}
        places = {it for it in places if it.port not in ports}
        places.update(Target(parse_address("0.0.0.0"), port) for port in ports)
    return places


def listen_inside(pid: int, places: Iterable[Target]) -> list[socket.socket]:
    """Listeners for those of `places` that the worker does not use itself. Raises `OSError`."""
    return NetworkJoiner().make_inside(pid, partial(_listen_where_free, list(places)))


def _listen_where_free(places: Iterable[Target]) -> Iterator[socket.socket]:
    for place in places:
        with suppress(OSError):  # There is also no ::1 where IPv6 is off.
            yield _listen(str(place.host), place.port)


def _listen(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1)  # It answers for any address.
    listener.bind((host, port))
    listener.listen(1024)
    return listener


def _do_job(parent: socket.socket) -> None:
    """Answers with an error number, which is 0 if the sockets come with it."""
    if job := parent.recv(_MAX_JOB_BYTES):
        pid, make = pickle.loads(job)
        try:
            _join_network(pid)
            made = list(make())[:_MAX_SOCKETS]
            socket.send_fds(parent, [b"\0"], [it.fileno() for it in made])
        except OSError as error:
            parent.send(bytes([error.errno or errno.EIO]))


def socket_maker(pid: int) -> Callable[[int], socket.socket]:
    """Gives TCP sockets of a family in the network of `pid`. That function raises `OSError`.

    A child stays in that network to make them, and ends with this process.
    """
    ours, childs = socket.socketpair()
    if not os.fork():
        try:
            ours.close()
            _join_network(pid)
            while family := childs.recv(1):
                try:
                    with socket.socket(family[0]) as made:
                        socket.send_fds(childs, [b"\0"], [made.fileno()])
                except OSError:
                    childs.send(b"\0")
        finally:
            os._exit(0)
    childs.close()

    def make(family: int) -> socket.socket:
        ours.send(bytes([family]))
        if not (descriptors := socket.recv_fds(ours, 1, 1)[1]):
            raise OSError(errno.EAFNOSUPPORT, os.strerror(errno.EAFNOSUPPORT))
        return socket.socket(fileno=descriptors[0])

    return make


def _join_network(pid: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    # Joining takes privileges, which a user has in a user namespace that they created.
    owner = fcntl.ioctl(network, _NS_GET_USERNS)
    is_ours = os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user"))
    for namespace in (network,) if is_ours else (owner, network):
        if _libc.setns(namespace, 0):  # os.setns needs Python 3.12.
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
