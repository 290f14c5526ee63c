"""A command's output to an attached client: the rate, and the delay of a single line."""

import subprocess
import tempfile
import time
from functools import partial
from itertools import chain
from statistics import quantiles

from tests.support.box import AGENT_BOX

from ..peers.pueue import Pueue
from ..peers.srt import Srt
from ..sampling import interleave, medians
from ..table import compare
from ..user import new_user

BYTES = 200_000_000
LINES = 200
# It waits for the client to attach, then prints the time. Sandboxes share the monotonic clock.
CLOCK = f"""\
import time
time.sleep(0.2)
for _ in range({LINES}):
    print("at", time.monotonic(), flush=True)
    time.sleep(0.003)
"""


def warm_memory(user):
    """In a virtual machine, the first write to a page can take ten times as long as a later one.

    Without this, the rate of a program that keeps a log depends on which pages it happens to get.
    """
    with tempfile.TemporaryFile(dir=user.root) as file:
        for _ in range(2 * BYTES >> 20):
            file.write(bytes(1 << 20))


def rate(user, attached):
    """MB a second, from the client's spawn to its exit."""
    argv, buffer, received = attached(f"head -c {BYTES} /dev/zero"), bytearray(1 << 20), 0
    warm_memory(user)
    began = time.perf_counter()
    with user.background(*argv, stdout=subprocess.PIPE) as client:
        while size := client.stdout.raw.readinto(buffer):
            received += size
    assert received >= BYTES, f"{argv} delivered {received} bytes"
    return BYTES / 1e6 / (time.perf_counter() - began)


def delays(user, attached):
    """Milliseconds from each line's printing to its arrival."""
    (user.project / "clock.py").write_text(CLOCK)
    with user.background(*attached("python3 clock.py"), stdout=subprocess.PIPE) as client:
        lines = (line for line in client.stdout if line.startswith(b"at "))
        found = [(time.monotonic() - float(line[3:])) * 1000 for line in lines]
    assert len(found) == LINES, f"{client.args} delivered {len(found)} lines"
    return found


def measure():
    with new_user() as user, new_user() as other:
        user.agent_box("status")
        clients = {
            "ours": (user, lambda command: [AGENT_BOX, "run", "--", *command.split()]),
            "a plain pipe": (user, str.split),
            "sandbox-runtime": (other, Srt(other).attached),
            "pueue": (other, Pueue(other).attached),
        }
        rates = medians({name: partial(rate, *client) for name, client in clients.items()}, 5)
        samplers = {name: partial(delays, *client) for name, client in clients.items()}
        blocks = interleave(samplers, 3, warm_up=0)

    ours, pueues = rates.pop("ours"), rates.pop("pueue")
    row = compare(f"{BYTES // 10**6} MB to an attached client", ours, "pueue", pueues, unit="MB/s")
    yield row._replace(target="≥ 1x", met=ours >= pueues)
    yield from (compare("", ours, *peer, unit="MB/s") for peer in rates.items())

    p99 = {name: quantiles(chain(*taken), n=100)[-1] for name, taken in blocks.items()}
    ours = p99.pop("ours")
    first, *rest = (compare("", ours, *peer) for peer in p99.items())
    yield first._replace(measure="Delay of a single line, p99", target="< 10 ms", met=ours < 10)
    yield from rest
