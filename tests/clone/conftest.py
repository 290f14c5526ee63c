import subprocess
from pathlib import Path

import pytest

OLD_BWRAP = Path(__file__).parents[2] / ".tools/bwrap-0.8.0/bin"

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
def sh(box):
    """Runs a script as the user, outside any sandbox, and returns what it prints."""

    def run(script, cwd=box.project):
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=cwd, env=box.env, capture_output=True, check=False)
        assert done.returncode == 0, done
        return done.stdout.decode(errors="backslashreplace")

    return run


@pytest.fixture(autouse=True)
def _repository(box, sh):
    sh("""git config --global user.name Me; git config --global user.email me@example.test
        git config --global protocol.file.allow always; git init -qb main; mkdir sub; seq 20 >lines
        echo old >gone; echo inner >sub/file; printf '*.log\\n.env\\nnode_modules\\n' >.gitignore
        git add -A; git commit -qm first""")


@pytest.fixture
def inside(box):
    """Runs a script to success in a new clone, and returns what it prints."""
    return lambda script, **params: box.stdout(
        argv=["bash", "-ec", script], worktree=True, **params
    )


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
def agent(box):
    """Gives task 1 a turn that runs one line of shell. The first makes its clone."""
    box.script("claude", SHELL_AGENT)
    box.cli("create", "shell", "--type", "cc")
    begun = []

    def turn(line, **params):
        if begun:
            started = box.call("task.continue", id=1, text=line, client_env=box.env, **params)
            worker = box.call("worker.wait", id=started["id"])
        else:
            begun.append(
                worker := box.finish(profile="shell", prompt=line, worktree=True, **params)
            )
        assert worker["state"] == "done", worker
        return worker

    return turn


@pytest.fixture(params=["overlay", "copy"])
def either_bwrap(box, request):
    """The machine's bwrap, then one that has no overlays."""
    if request.param == "copy" and "--overlay" in subprocess.getoutput("bwrap --help"):
        if not OLD_BWRAP.exists():
            pytest.skip("they need a bwrap with no overlays, from scripts/install-old-bwrap")
        (box.bin / "bwrap").symlink_to(OLD_BWRAP / "bwrap")
    return request.param
