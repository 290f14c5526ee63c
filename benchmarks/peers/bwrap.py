"""Bare bubblewrap: the namespaces of a default worker, and as few mounts as will run a program."""

import os

from ..sampling import timed

# Makes a peer's job one PID namespace that dies with its parent.
WRAPPER = "bwrap --dev-bind / / --unshare-pid --die-with-parent"

_OPTIONS = "--unshare-all --share-net --die-with-parent --new-session --proc /proc --dev /dev"


def run_true(user):
    """Milliseconds for one run of `true`."""
    mounts = ["--ro-bind", "/usr", "/usr", "--tmpfs", "/tmp", "--bind", user.project, user.project]
    for path in filter(os.path.exists, ("/bin", "/lib", "/lib64")):
        link = os.path.islink(path)
        mounts += ["--symlink", os.readlink(path), path] if link else ["--ro-bind", path, path]
    return timed(user.execute, "bwrap", *_OPTIONS.split(), *mounts, "true")
