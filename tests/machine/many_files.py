"""Runs inside the machine, in a project whose files agent-box is about to replace.

write old|new          give every file that content
count                  how many files are wholly old, wholly new, or neither, and what else is there
freeze-midway COMMAND  freeze the service once COMMAND has made some files new, and then count
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

FILES = [Path(f"file-{number:03}.txt") for number in range(400)]


def content(path, age):
    return f"{age} line of {path}\n".encode() * 500


def age_of(path):
    found = path.read_bytes() if path.exists() else None
    return next((age for age in ("old", "new") if found == content(path, age)), "torn")


def count():
    others = set(os.listdir()) - {".git", *map(str, FILES)}
    print(json.dumps(Counter(map(age_of, FILES)) + Counter(stray=len(others))))


def freeze_midway(command):
    ask = ["systemctl", "--user", "show", "--value", "-p", "ControlGroup", "agent-box"]
    group = Path("/sys/fs/cgroup" + subprocess.check_output(ask, text=True).strip())
    watched = FILES[len(FILES) // 4]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    writer = subprocess.Popen(command, **quiet)
    while age_of(watched) == "old":
        assert writer.poll() is None, "The command ended and had changed nothing."
        time.sleep(0.002)
    (group / "cgroup.freeze").write_text("1")
    # Any program's fsync commits the file system's journal. That is the worst moment for a cut:
    # new names are then on the disk, and contents that nobody flushed are not.
    with open(Path.home() / "another-programs-file", "w") as file:
        os.fsync(file.fileno())
    count()


match sys.argv[1:]:
    case ["write", age]:
        for path in FILES:
            path.write_bytes(content(path, age))
    case ["count"]:
        count()
    case ["freeze-midway", *command]:
        freeze_midway(command)
    case _:
        sys.exit(__doc__)
