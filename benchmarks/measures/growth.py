"""How a task's time and the supervisor's memory grow with a project's files, and with one file."""

import re
import statistics
from pathlib import Path

from ..projects import change_ten, commit_files
from ..sampling import timed
from ..table import compare
from ..user import new_user

FEW, MANY = 10_000, 100_000
SMALL_MB, LARGE_MB = 150, 1_500


def peak_megabytes(user):
    status = Path(f"/proc/{user.supervisor().pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def with_files(count):
    with new_user() as user:
        commit_files(user, count)
        idle = peak_megabytes(user)
        command = ("run", "--snapshot", "--", "sh", "-c", change_ten(0))
        first, *later = (timed(user.agent_box, *command) for _ in range(4))
        return first, statistics.median(later), peak_megabytes(user) - idle


def with_one_file(megabytes):
    with new_user() as user:
        script = f"yes 'One line of a large file.' | head -c {megabytes}MB >large"
        user.agent_box("run", "--snapshot", "--", "sh", "-c", script)
        user.agent_box("diff", "1")
        user.agent_box("undo", "1", "--yes")
        return peak_megabytes(user)


def measure():
    titles = {"A first task": "ms", "A later task": "ms", "Peak memory above idle": "MB"}
    figures = zip(titles.items(), with_files(MANY), with_files(FEW), strict=True)
    for (title, unit), many, few in figures:
        title = f"{title}, {MANY:,} files"
        yield compare(title, many, f"{FEW:,} files", few, unit=unit, at_most=MANY / FEW)
    large, small = with_one_file(LARGE_MB), with_one_file(SMALL_MB)
    title = f"Peak memory to apply, diff and undo a file of {LARGE_MB:,} MB"
    yield compare(title, large, f"{SMALL_MB} MB", small, unit="MB", at_most=1.1)
