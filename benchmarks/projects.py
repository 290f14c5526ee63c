"""A committed project of many small source files."""

from tests.support.scenes import git

FILES_A_FOLDER = 50


def commit_files(user, count):
    for number in range(count):
        path = user.project / f"part{number // FILES_A_FOLDER}/file{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"value_{number}_{n} = {n * number}\n" for n in range(100)))
    git(user, "init")
    git(user, "add", ".")
    git(user, "-c", "gc.auto=0", "commit", "-qm", "First")
    git(user, "gc", "-q")


def change_ten(folder):
    """A shell script that changes ten files in the folder with this number."""
    first = folder * FILES_A_FOLDER
    return f"for n in $(seq {first} {first + 9}); do echo pass >>part{folder}/file$n.py; done"
