import pytest

from tests.support.scenes import GATE, close_gate, open_gate


@pytest.fixture
def repo(box, sh):
    sh("""git config --global user.name Me; git config --global user.email me@example.test
        git init -qb main; mkdir sub; seq 20 >lines; echo old >gone; echo tool >tool
        echo inner >sub/file; echo '*.log' >.gitignore; git add -A; git commit -qm first""")
    return box.project


@pytest.fixture
def work(box):
    """Runs a script to success in a private clone, and returns the worker."""

    def run(script, **params):
        worker = box.finish(argv=["bash", "-ec", script], worktree=True, **params)
        assert worker["state"] == "done", box.cli("logs", worker["id"])
        return worker

    return run


@pytest.fixture
def edit(box, sh):
    """Runs a script to success in a private copy, and returns the worker.

    The user's script `meanwhile` runs once that script has, and before the worker ends.
    """

    def run(script, meanwhile=None, **params):
        pause = f"\necho paused; {GATE}" if meanwhile else ""
        number = box.start(argv=["bash", "-ec", script + pause], snapshot=True, **params)
        if meanwhile:
            box.await_output(number, "paused")
            sh(meanwhile)
            open_gate(box)
        worker = box.call("worker.wait", id=number)
        if meanwhile:
            close_gate(box)
        assert worker["state"] == "done", box.cli("logs", number)
        return worker

    return run


@pytest.fixture
def contents(box, sh):
    """Every name, kind, mode and byte in a folder, but for `.git`."""

    def read(folder=box.project):
        return sh(
            "find . -name .git -prune -o ! -type d -printf '%p %M %l\n' -type f -exec cksum {} + "
            "| sort",
            folder,
        )

    return read
