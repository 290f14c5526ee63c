"""Makes sockets in a sandbox's network, for a process that otherwise stays on the host's.

A network namespace belongs to a thread, and a socket stays in the one where it was made. So one
thread joins the sandbox's, and does nothing but make sockets.
"""

import ctypes
import fcntl
import os
import socket
from concurrent.futures import ThreadPoolExecutor

from ..settings.allowed_hosts import Address, Target, parse_address

_NS_GET_USERNS = 0xB701


class Namespace:
    def __init__(self, pid: int) -> None:
        """Call this before the process has any other thread. Raises `OSError`."""
        with open(f"/proc/{pid}/ns/net", "rb") as network:
            # Joining takes privileges, which a user has in a user namespace that they created.
            with open(fcntl.ioctl(network, _NS_GET_USERNS), "rb") as owner:
                if not os.path.samestat(os.fstat(owner.fileno()), os.stat("/proc/self/ns/user")):
                    _join(owner.fileno())
            self._thread = ThreadPoolExecutor(max_workers=1)
            self._thread.submit(_join, network.fileno()).result()

    def new_socket(self, address: Address) -> socket.socket:
        return self._thread.submit(new_socket, address).result()

    def listen(self, where: Target) -> socket.socket:
        listener = self.new_socket(parse_address(str(where.host)))
        listener.bind((str(where.host), where.port))
        listener.listen(1024)
        return listener


def new_socket(address: Address) -> socket.socket:
    made = socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    made.setblocking(False)
    return made


def _join(fd: int) -> None:
    # os.setns needs Python 3.12.
    if ctypes.CDLL(None, use_errno=True).setns(fd, 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
