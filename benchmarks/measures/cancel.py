"""A confirmed cancel over the socket, alone and while the other worker floods its output."""

import time
from collections import defaultdict
from contextlib import contextmanager
from statistics import median

from tests.support.box import AGENT_BOX, eventually

from ..peers import bwrap
from ..peers.supervisord import Supervisord
from ..sampling import SETTLE_SECONDS, interleave, timed
from ..table import compare
from ..user import new_user

BLOCKS = 4
ROUNDS = 15


@contextmanager
def flood(user):
    """`yes`, with a client attached."""
    client = user.background(AGENT_BOX, "run", "--", "yes")
    (worker,) = eventually(lambda: user.call("worker.list", state="running")["workers"])
    user.await_output(worker["id"], "y")
    yield
    assert client.poll() is None, "the flood ended early"
    client.kill()
    user.call("worker.cancel", id=worker["id"])
    user.call("worker.wait", id=worker["id"])


def measure():
    with new_user() as user, user.connect() as rpc, new_user() as other:
        supervisord = Supervisord(other, {"sleep": "sleep 600"})

        def cancel():
            worker = rpc.call("worker.run", **user.params(argv=["sleep", "600"]))["id"]
            time.sleep(SETTLE_SECONDS)
            ms = timed(rpc.call, "worker.cancel", id=worker)
            assert rpc.call("worker.wait", id=worker)["state"] == "cancelled"
            return ms

        def stop():
            supervisord.start("sleep")
            time.sleep(SETTLE_SECONDS)
            return timed(supervisord.stop, "sleep")

        quiet = {"ours": cancel, "bwrap": lambda: bwrap.run_true(user), "supervisord": stop}
        samples = defaultdict(list)
        for _ in range(BLOCKS):
            block = interleave(quiet, ROUNDS)
            with flood(user):
                block |= interleave({"flooded": cancel}, ROUNDS)
            for name, taken in block.items():
                samples[name] += taken
    ms = {name: median(taken) for name, taken in samples.items()}
    bare = "a bare bwrap run", ms["bwrap"]
    yield compare("Confirmed cancel over the socket", ms["ours"], *bare, at_most=1)
    yield compare("", ms["ours"], "supervisord, one process confirmed", ms["supervisord"])
    yield compare("The same, while the other worker floods", ms["flooded"], *bare, at_most=3)
    yield compare("", ms["flooded"], "our cancel with no flood", ms["ours"])
