"""What the tests of private copies share besides their fixtures."""

import pytest

default_only = pytest.mark.parametrize("kind", ["default"])
worktree_only = pytest.mark.parametrize("kind", ["worktree"])

COMMIT = "git add -A; git commit -qm"


def many(folder):
    """A script that gives a folder more files than are copied where there are overlays."""
    return f"mkdir -p {folder}; for n in $(seq 300); do echo $n >{folder}/$n; done"


def huge(file):
    """A script that makes a file larger than is ever copied. It takes no room."""
    return f"mkdir -p $(dirname {file}); truncate -s 2G {file}"


def warned(worker):
    return "\n".join(worker["warnings"])
