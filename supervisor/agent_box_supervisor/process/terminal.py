"""A terminal of a sandbox's own, whose other end a client gets.

The sandbox never holds the user's terminal, so it cannot type into it or keep reading from it.
"""

import errno
import fcntl
import os
import socket
from contextlib import AsyncExitStack

import anyio

from agent_box.text.messages.shell import TERMINAL_NOT_HANDED_OVER
from agent_box_protocol.errors import BoxError

from ..common.shell import read_script

ON_TERMINAL = read_script(__file__, "terminal.sh")
HAND_OVER_SECONDS = 30
_TIOCSPTLCK = 0x40045431


async def hand_terminal_over(init_pid: int, path: str, companions: AsyncExitStack) -> None:
    """Send the terminal to the Unix socket at `path`. Raises `BoxError`.

    Call it at the gate. It returns when the client has given the terminal its size and hung up.
    """
    try:
        with anyio.fail_after(HAND_OVER_SECONDS), socket.socket(socket.AF_UNIX) as client:
            client.setblocking(False)
            client.connect(path)
            terminal = os.open(f"/proc/{init_pid}/root/dev/pts/ptmx", os.O_RDWR | os.O_NOCTTY)
            # While we keep this, a client's death cannot look like the user leaving the shell.
            companions.callback(os.close, terminal)
            fcntl.ioctl(terminal, _TIOCSPTLCK, bytes(4))
            socket.send_fds(client, [b"\0"], [terminal])
            await anyio.wait_readable(client)
    except (OSError, ValueError) as error:
        reason = str(error) or os.strerror(errno.ETIMEDOUT)
        raise BoxError("sandbox", TERMINAL_NOT_HANDED_OVER(reason=reason)) from None
