"""A whole task through the real entry point, with a real agent and real input events."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import gui
from tests.support.agents import KEY, scripted_model, use_real_agents
from tests.support.scenes import GATE, git

# What a failed check prints is the model's next script, so the mend shows that it was sent back.
CHECK = f"""\
grep -q BAD a.txt || exit 0
echo 'RUN: sed -i "s/ BAD//" a.txt; {GATE}'
exit 1
"""


@pytest.mark.agents
@pytest.mark.parametrize("hand", ["mouse", "keyboard"])
def test_from_an_empty_home_to_a_landed_commit(box, hand):
    use_real_agents(box)
    gui.commit_project(box, box.project, {"a.txt": "one\ntwo\nthree\n", "check.sh": CHECK})
    script = Path(__file__).with_name("on_a_display.py")
    display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x720x24"]
    with scripted_model() as model:
        done = subprocess.run(
            [*display, sys.executable, "-u", script, hand, model.url, KEY, box.project],
            env=box.env | {"QT_QPA_PLATFORM": "xcb"},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout + done.stderr

    def shown(*args):
        return git(box, *args).stdout.decode().strip()

    branch, commit = shown("branch", "--show-current"), shown("rev-parse", "HEAD")[:12]
    assert done.stdout.splitlines() == [
        *("check passed", "check failed", "ONE TWO three"),
        f"Landed task 1 on {branch}, as {commit}.",
    ]
    assert shown("log", "--format=%s").splitlines() == ["Shout the first two lines", "First"]
    assert (shown("show", "HEAD:a.txt"), shown("status", "-s")) == ("ONE\nTWO\nthree", "")
    sent = json.dumps(model.requests)
    assert '"media_type": "image/png"' in sent
    assert "This one is fine." in sent
