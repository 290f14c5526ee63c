import pytest

from tests.support.agents import KEY, scripted_model

# Stands in for Claude Code. It runs its prompt in a shell, and reports what that printed.
STUB = """#!/usr/bin/python3
import json, os, subprocess, sys
if "-p" not in sys.argv:
    os.execvp("sh", ["sh", "-ec", os.environ["BY_HAND"]])
print(json.dumps({"type": "system", "subtype": "init", "session_id": "ours"}), flush=True)
script = sys.stdin.read().strip().splitlines()[0]
done = subprocess.run(["sh", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
said = done.stdout.decode() + (f"exit {done.returncode}" if done.returncode else "")
print(json.dumps({"type": "result", "subtype": "success", "result": said or "nothing"}))
"""


class Tasks:
    """Starts the stub on the profile `work`. Each method returns the report."""

    def __init__(self, box):
        self.box = box
        box.script("claude", STUB)
        box.cli("create", "work", "--type", "cc")
        self.profile = box.home / "profiles/work/dot-claude"
        self.other = box.user_home / "other"
        self.other.mkdir()

    def start(self, script, **params):
        return self.box.start(profile="work", prompt=script, net="none", **params)

    def wait(self, number):
        self.last = self.box.call("worker.wait", id=number)
        assert self.last["state"] == "done", self.last
        return self.last["report"].strip()

    def run(self, script, **params):
        return self.wait(self.start(script, **params))

    def again(self, task, script, **params):
        asked = {"id": task, "text": script, "client_env": self.box.env, **params}
        return self.wait(self.box.call("task.continue", **asked)["id"])

    def put(self, path, text):
        (file := self.profile / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file


@pytest.fixture
def tasks(box):
    return Tasks(box)


@pytest.fixture
def model():
    with scripted_model(key=KEY) as model:
        yield model
