"""Which TCP ports are open in the network of a process."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

_LISTENING = "0A"


class Listener(NamedTuple):
    address: IPv4Address | IPv6Address
    port: int
    inode: int


def listeners(pid: int | str) -> Iterator[Listener]:
    """None at all if the process has ended."""
    for table in ("tcp", "tcp6"):
        with suppress(OSError), open(f"/proc/{pid}/net/{table}") as lines:
            next(lines, None)
            for row in map(str.split, lines):
                if row[3] != _LISTENING:
                    break  # The kernel lists the listeners first, and there may be many others.
                host, _, port = row[1].partition(":")
                words = [int(host[at : at + 8], 16) for at in range(0, len(host), 8)]
                packed = struct.pack(f"={len(words)}I", *words)
                yield Listener(ip_address(packed), int(port, 16), int(row[9]))


def socket_counts(pid: int) -> list[str]:
    """How many TCP sockets that network has. This is far quicker than `listeners`."""
    counts = []
    for table in ("sockstat", "sockstat6"):
        with suppress(OSError), open(f"/proc/{pid}/net/{table}") as lines:
            counts += [line.split()[2] for line in lines if line.startswith("TCP")]
    return counts


def processes_inside(init_pid: int) -> list[str]:
    """The folder in /proc of each process in a sandbox, oldest first. The init is left out."""
    proc = f"/proc/{init_pid}/root/proc"
    with suppress(OSError):
        return [f"{proc}/{pid}" for pid in os.listdir(proc) if pid.isdecimal() and pid != "1"]
    return []


def open_files(process: str) -> Iterator[tuple[str, str]]:
    """Each descriptor of one of `processes_inside`: its link in /proc, and where that leads."""
    with suppress(OSError):
        for number in os.listdir(f"{process}/fd"):
            with suppress(OSError):
                yield (link := f"{process}/fd/{number}"), os.readlink(link)
