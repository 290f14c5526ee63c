import shutil

import pytest

# Stands in for `claude`: runs the prompt's first line in a shell, and reports what that printed.
SHELL_AGENT = """#!/usr/bin/python3
import json, os, subprocess, sys
prompt = sys.stdin.read()
print(json.dumps({"session_id": "s", "type": "system", "subtype": "init"}), flush=True)
done = subprocess.run(["bash", "-ec", prompt.partition("\\n")[0]], stdout=subprocess.PIPE,
                      stderr=subprocess.STDOUT, text=True, env=os.environ | {"PROMPT": prompt})
print(json.dumps({"session_id": "s", "type": "result", "subtype": "success",
                  "is_error": bool(done.returncode), "result": done.stdout or "ok"}))
"""


@pytest.fixture
def repo(box, sh):
    sh("""git config --global user.name Me; git config --global user.email me@example.test
        git config --global protocol.file.allow always; git init -qb main; mkdir sub; seq 20 >lines
        echo old >gone; echo inner >sub/file; printf '*.log\\n.env\\nnode_modules\\n' >.gitignore
        git add -A; git commit -qm first""")


@pytest.fixture(params=["default", "worktree"])
def kind(request):
    """Each kind of task that works on a copy. `tests.support.copies` has marks for one alone."""
    return request.param


@pytest.fixture
def start(kind):
    """The parameters that give a plain command or an agent a copy of that kind."""
    return {"worktree": True} if kind == "worktree" else {"snapshot": True}


@pytest.fixture
def inside(box, start):
    """Runs a script to success in a new task, and returns what it prints."""
    return lambda script, **params: box.stdout(argv=["bash", "-ec", script], **start | params)


@pytest.fixture
def as_it_is(kind):
    """The parameters with which a task begins with the user's uncommitted work."""
    return {"uncommitted": True} if kind == "worktree" else {}


@pytest.fixture
def take(box, kind):
    """Brings a task's work into the user's folder, unless it arrived when the worker ended."""
    return lambda task=1: kind == "default" or box.cli("apply", task)


@pytest.fixture
def users_files(sh):
    """Every name, kind, mode and byte in the user's folder, `.git` included."""
    return lambda: sh("find . -printf '%p %M %l\n' -type f -exec cksum {} + | sort")


@pytest.fixture
def changed(box):
    """The files in a task's diff."""

    def paths(task=1):
        lines = box.cli("diff", task).stdout.splitlines()
        return {line.rpartition(" b/")[2] for line in lines if line.startswith("diff --git")}

    return paths


@pytest.fixture
def agent(box, start):
    """Gives task 1 a turn that runs one line of shell. The first makes its copy."""
    box.script("claude", SHELL_AGENT)
    box.cli("create", "shell", "--type", "cc")
    begun = []

    def turn(line, **params):
        if begun:
            started = box.call("task.continue", id=1, text=line, client_env=box.env, **params)
            worker = box.call("worker.wait", id=started["id"])
        else:
            begun.append(worker := box.finish(profile="shell", prompt=line, **start | params))
        assert worker["state"] == "done", worker
        return worker

    return turn


@pytest.fixture
def no_overlays(box):
    """A machine on which the trial of an overlay fails, whichever way bwrap would get one."""
    real = shutil.which("bwrap", path=box.env["PATH"])
    refusal = 'case "$*" in *--overlay-src*|*/sys/kernel/*) exit 1; esac'
    box.script("bwrap", f'{refusal}; exec {real} "$@"')


@pytest.fixture(params=["overlay", "plain copy"])
def either_way(request):
    if request.param == "plain copy":
        request.getfixturevalue("no_overlays")
    return request.param
