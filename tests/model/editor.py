#!/usr/bin/python3
"""Edits a project, both for the user and, as a stand-in for `claude`, for a task.

Every line that is written holds a token that no other line has. The tokens in a folder therefore
say whose versions it has, whatever the files are called by then.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

SLOTS = 3
TOKEN = re.compile(r"^slot\d (\S+)$", re.MULTILINE)
CONFLICT = re.compile(r"^<{7}.*?^={7}\n(.*?)^>{7}[^\n]*\n", re.MULTILINE | re.DOTALL)


def files(top):
    found = (path for path in top.rglob("*") if ".git" not in path.parts)
    return sorted(path for path in found if path.is_file())


def tokens(top):
    return {token for path in files(top) for token in TOKEN.findall(path.read_text())}


def new_text(token):
    """The lines between the slots keep their changes from conflicting with each other."""
    return "".join(
        f"slot{slot} {token}.{slot}\n" + "".join(f"{token} {slot} {n}\n" for n in range(4))
        for slot in range(SLOTS)
    )


def edit(top, verb, number, token):
    """`number` picks the file and the slot."""
    present = files(top)
    path = present[number // SLOTS % len(present)] if present else None
    if verb == "add" or not path:
        path = top / ("", "one/", "two/")[number % 3] / f"new{number % 4}"
        path.parent.mkdir(exist_ok=True)
        path.write_text(new_text(token))
    elif verb == "change":
        slot = f"slot{number % SLOTS}"
        path.write_text(re.sub(f"(?m)^{slot} .*", f"{slot} {token}", path.read_text()))
    elif verb == "remove":
        path.unlink()
    elif verb == "rename":
        path.rename(path.with_name(token))
    else:
        # The detour is for a drive that takes both spellings for one name.
        path.rename(top / token).rename(path.with_name(path.name.swapcase()))


def act_as_agent():
    """The prompt says what to do. The report has the tokens that it saw, left and moved."""
    orders, top = json.loads(sys.stdin.readline()), Path.cwd()
    print(json.dumps({"type": "system", "subtype": "init", "session_id": "s"}), flush=True)
    seen = tokens(top)
    if orders["resolves"]:
        for path in files(top):
            if CONFLICT.search(text := path.read_text()):
                path.write_text(CONFLICT.sub(r"\1", text))
        subprocess.run(["git", "add", "-A"], check=True)
    moved = []
    for order in orders["edits"]:
        names = set(files(top))
        edit(top, *order)
        moved += [it for path in {*files(top)} - names for it in TOKEN.findall(path.read_text())]
    if orders["commits"] and orders["resolves"]:
        subprocess.run("git add -A && git commit -q --allow-empty -m task", shell=True, check=True)
    Path(orders["gate"]).read_text()
    report = json.dumps([sorted(seen), sorted(tokens(top)), moved])
    ending = {"type": "result", "subtype": "success", "session_id": "s", "result": report}
    print(json.dumps(ending | {"is_error": orders["fails"]}))


if __name__ == "__main__":
    act_as_agent()
