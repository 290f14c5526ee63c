"""`run --worktree` beside `git worktree add`: time and disk."""

from itertools import count

from ..projects import commit_files
from ..sampling import medians, timed
from ..table import compare
from ..user import new_user

FILES, ROUNDS = 8_000, 5


def megabytes(user, folder):
    return int(user.execute("du", "-sk", folder).split()[0]) * 1024 / 1e6


def measure():
    with new_user() as user:
        commit_files(user, FILES)
        numbers = count()

        def run():
            return timed(user.agent_box, "run", "--worktree", "--", "true")

        def add():
            return timed(user.execute, "git", "worktree", "add", f"../tree{next(numbers)}")

        def stored():
            user.agent_box("shutdown")  # which empties the databases' logs
            size = megabytes(user, user.home)
            user.agent_box("status")
            return size

        user.agent_box("status")
        first, before = run(), stored()
        ms = medians({"ours": run, "git": add}, ROUNDS)
        each = (stored() - before) / (ROUNDS + 1)
        checkout = megabytes(user, "../tree0")
    title = f"`run --worktree -- true`, {FILES:,} files"
    yield compare(title, ms["ours"], "`git worktree add`", ms["git"], at_most=2)
    yield compare("The same, for the project's first task", first, "`git worktree add`", ms["git"])
    yield compare("Disk for a later task", each, "the checkout", checkout, unit="MB", at_most=1.1)
