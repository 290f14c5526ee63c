"""Each way to write into the user's folder, with the power cut while half of it is written.

Each is a generator. It runs up to the cut, yields, and is sent the login of the next boot.
"""

import json

from .claims import check
from .day import prompt

FILES = "python3 ~/.local/bin/many-files"


def _project(user, folder):
    """Returns the login, inside a new repository whose files are all old."""
    user.ask("cp ~/agent-box/tests/machine/many_files.py ~/.local/bin/many-files")
    user.ask(f"git init -qb main {folder}")
    user = user.inside(folder)
    user.ask(f"{FILES} write old && git add . && git commit -qm First")
    return user


def _task(user, *options):
    user.ask(f"agent-box run {' '.join(options)} --check true {prompt(f'{FILES} write new')}")
    return user.worker("last")["id"]


def _files(user):
    return json.loads(user.type(f"{FILES} count"))


def _stop_halfway(user, command):
    user.ask("sync")  # Up to here, everything happened long enough ago to be on the disk.
    midway = json.loads(user.type(f"{FILES} freeze-midway agent-box {command}"))
    check("the write is halfway", "old" in midway and "new" in midway, midway)


def _recover(user, task):
    """Returns whether the files are now old or new, and the task as it is recorded."""
    found = _files(user)
    check("no file is torn", "torn" not in found, found)
    listing = user.type("agent-box status", code=None)
    check("the history opens", f"#{task} " in listing and "damaged" not in listing, listing)
    user.ask(f"agent-box diff {task} >/dev/null")  # This waits for what the cut left to do.
    found = _files(user)
    check("the write is whole or not at all", list(found) in (["old"], ["new"]), found)
    damage = user.ask("git fsck --no-dangling; find .git -name '*.lock'", code=None)
    check("the repository is intact", not damage, damage)
    check("no mount is left", ".agent-box" not in user.ask("cat /proc/self/mountinfo"))
    tasks = json.loads(user.ask("agent-box tasks --all --json"))
    return next(iter(found)), next(it for it in tasks if it["id"] == task)


def _finish(user, command, age):
    user.type(f"agent-box {command} | tail -n 3", code=None)
    found = _files(user)
    check(f"doing it again leaves every file {age}", list(found) == [age], found)


def in_an_apply(user, folder, bystander):
    print("\n== A power cut during two runs and an apply")
    user = _project(user, folder)
    task = _task(user, "--worktree")
    newest = user.start("--scratch -- sleep 7000")
    _stop_halfway(user, f"apply {task}")
    user = (yield).inside(folder)
    age, record = _recover(user, task)
    check("the record agrees", (record["applied"] == "all") == (age == "new"), record)
    for number in (bystander, newest):
        check(f"#{number} is interrupted", user.worker(number)["state"] == "interrupted")
    _finish(user, f"apply {task}", "new")


def in_an_automatic_apply(user, folder):
    print("\n== A power cut while a finished task is applied")
    user = _project(user, folder)
    task = user.worker("last")["id"] + 1
    _stop_halfway(user, f"run --check true {prompt(f'{FILES} write new')}")
    user = (yield).inside(folder)
    age, record = _recover(user, task)
    said = record["applied"] == "all", bool(record["held"])
    check("the task is applied or held, as it says", said == (age == "new", age == "old"), record)
    _finish(user, f"apply {task}", "new")


def in_a_landing(user, folder):
    print("\n== A power cut during a landing")
    user = _project(user, folder)
    task = _task(user, "--worktree")
    _stop_halfway(user, f"land {task}")
    user = (yield).inside(folder)
    age, record = _recover(user, task)
    has_landed = user.ask("git rev-list --count HEAD", code=None) == "2"
    agree = has_landed == bool(record["landed"]) == (age == "new")
    check("the branch, the files and the record agree", agree, (has_landed, age, record))
    if not has_landed:
        _finish(user, f"land {task}", "new")
    found = user.ask("git rev-list --count HEAD; git status --porcelain", code=None)
    check("the branch has the work, and nothing is uncommitted", found == "2", found)


def in_a_rewind(user, folder):
    print("\n== A power cut during a rewind")
    user = _project(user, folder)
    task = _task(user)
    user.ask(f"agent-box continue {task} {prompt(f'{FILES} write old')}")
    _stop_halfway(user, f"rewind {task} --yes")
    user = (yield).inside(folder)
    age, record = _recover(user, task)
    check("the record agrees", (record["rewound_to"] == task) == (age == "new"), record)
    _finish(user, f"rewind {task} --yes", "new")
