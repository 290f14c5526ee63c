"""How much a process and its descendants have written, by the kernel's counts. It blocks."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Written(NamedTuple):
    to_disks: int = 0  # only what goes to a block device
    anywhere: int = 0  # with pipes and sockets, and drives that have no device of their own


def written_by(pid: int, *, with_descendants: bool = True) -> Written | None:
    """A process's counts include the children that it has reaped. None if the kernel won't say."""
    if not os.path.exists("/proc/thread-self/children") or not os.path.exists("/proc/self/io"):
        return None
    to_disks, anywhere, pending = 0, 0, [str(pid)]
    while pending:
        process = Path("/proc", pending.pop())
        # A process may end at any moment, and one that is ending or setuid keeps its counts back.
        with suppress(OSError):
            counts = dict(line.split(": ") for line in (process / "io").read_text().splitlines())
            to_disks += int(counts["write_bytes"])
            anywhere += max(int(counts["wchar"]), int(counts["write_bytes"]))
        with suppress(OSError):
            for thread in (process / "task").iterdir() if with_descendants else ():
                with suppress(OSError):
                    pending += (thread / "children").read_text().split()
    return Written(to_disks, anywhere)
