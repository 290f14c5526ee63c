"""A task on a private copy beside `git worktree add`, and `diff` and `apply` beside `git diff`."""

from itertools import count

from tests.support.scenes import git

from ..projects import change_ten, commit_files
from ..sampling import medians, timed
from ..table import compare
from ..user import new_user

FILES, ROUNDS = 20_000, 5


def megabytes(user, folder):
    return int(user.execute("du", "-sk", folder).split()[0]) * 1024 / 1e6


def stored(user):
    user.agent_box("shutdown")  # This empties the databases' logs.
    size = megabytes(user, user.home)
    user.agent_box("status")
    return size


def starting(user):
    numbers = count()

    def run(flag):
        return timed(user.agent_box, "run", flag, "--", "sh", "-c", change_ten(0))

    def add():
        return timed(user.execute, "git", "worktree", "add", f"../tree{next(numbers)}")

    user.agent_box("status")
    first, before = run("--snapshot"), stored(user)
    ms = medians({"default": lambda: run("--snapshot"), "git": add}, ROUNDS)
    each = (stored(user) - before) / (ROUNDS + 1)
    git(user, "commit", "-qam", "Second")
    clones = medians({"clone": lambda: run("--worktree"), "git": add}, ROUNDS)

    peer, title = "`git worktree add`", f"A whole default task, {FILES:,} files"
    yield compare(title, ms["default"], peer, ms["git"], at_most=1)
    yield compare("The same, as the project's first task", first, peer, ms["git"], at_most=4)
    yield compare("A whole `--worktree` task", clones["clone"], peer, clones["git"], at_most=2)
    checkout = megabytes(user, "../tree0")
    yield compare("Disk for a later default task", each, "the checkout", checkout, unit="MB")


def reviewing(user):
    clone = str(user.finish(change_ten(1), worktree=True)["id"])
    default = str(user.finish(change_ten(2), snapshot=True)["id"])

    def apply():
        taken = timed(user.agent_box, "apply", clone)
        user.agent_box("undo", clone, "--yes")
        return taken

    titles = {
        "`diff` of a default task": lambda: timed(user.agent_box, "diff", default),
        "`diff` of a `--worktree` task": lambda: timed(user.agent_box, "diff", clone),
        "`apply`": apply,
    }
    beside = {
        "start-up": lambda: timed(user.agent_box, "status"),
        "git": lambda: timed(user.execute, "git", "diff"),
    }
    ms = medians(titles | beside, 9)
    for title, most in zip(titles, (2, 2, 5), strict=True):
        ours = ms[title] - ms["start-up"]
        yield compare(f"{title}, less start-up", ours, "`git diff`", ms["git"], at_most=most)


def measure():
    with new_user() as user:
        commit_files(user, FILES)
        yield from starting(user)
        yield from reviewing(user)
