"""Bubblewrap with no supervisor: bare, or with the options that a worker gets."""

import os
import subprocess
from contextlib import closing

from agent_box.core.agents.base import Command
from agent_box.core.launch.compose import compose
from agent_box.core.sandbox import Sandbox
from agent_box.core.settings.config import load_config
from agent_box.core.settings.home import Home

from ..sampling import timed

# Makes a peer's job one PID namespace that dies with its parent.
WRAPPER = "bwrap --dev-bind / / --unshare-pid --die-with-parent"

# Every namespace, and one read-only view of the whole system.
_BARE = "bwrap --unshare-all --die-with-parent --new-session --ro-bind / / --dev /dev --proc /proc"


def run_true(user):
    """Milliseconds for one run of `true`."""
    return timed(user.execute, *_BARE.split(), "true")


def run_true_as_a_worker(user):
    """The same in a worker's sandbox. Planning it is not timed, and nothing is recorded."""
    home = Home(str(user.home))
    spec = compose(
        home,
        load_config(home),
        Command(["true"]),
        cwd=str(user.project),
        profile=None,
        options={"net": "none"},
        client=user.env,
        env={},
    )
    with closing(Sandbox(spec)) as sandbox, open(os.devnull, "wb") as status:
        argv, inherited = sandbox.command('exec "$@"', status.fileno())
        return timed(subprocess.run, argv, env={}, pass_fds=inherited, check=True)
