"""The proxy for a launch that has no supervisor, and is about to exec bwrap."""

import fcntl
import os
import socket
import subprocess

from .authority import Authority
from .process import COMMAND, Needs, check_settings, settings

# The highest descriptor that every sh can name.
GATE_FD = 9
# 125 is the exit code for a sandbox that could not be set up.
GATE_SCRIPT = f"echo >&{GATE_FD} && read -r _ <&{GATE_FD} || exit 125; exec {GATE_FD}<&-"


def start_proxy(spec: Needs, authority: Authority) -> None:
    """Start the proxy, and leave GATE_FD open for bwrap to inherit. Raises `BoxError`.

    Call it before opening other descriptors that bwrap needs. Inside, GATE_SCRIPT holds the
    command until the proxy listens. The proxy ends with that command, or if it never starts.
    """
    check_settings(spec)
    pair = socket.socketpair()
    pair[0].setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    with pair[0], pair[1]:
        outer, inner = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, GATE_FD + 1) for end in pair)
    # The proxy gets its own session, so that Ctrl-C in the terminal does not end it.
    proxy = subprocess.Popen(
        COMMAND,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        pass_fds=[outer],
        start_new_session=True,
    )
    assert proxy.stdin
    with proxy.stdin:
        proxy.stdin.write(settings(spec, authority, gate=outer))
    os.dup2(inner, GATE_FD)
    os.close(inner)
    os.close(outer)
