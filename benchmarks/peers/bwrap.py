"""Bare bubblewrap: every namespace, and one read-only view of the whole system."""

from ..sampling import timed

# Makes a peer's job one PID namespace that dies with its parent.
WRAPPER = "bwrap --dev-bind / / --unshare-pid --die-with-parent"

_BARE = "bwrap --unshare-all --die-with-parent --new-session --ro-bind / / --dev /dev --proc /proc"


def run_true(user):
    """Milliseconds for one run of `true`."""
    return timed(user.execute, *_BARE.split(), "true")
