import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import gui
from tests.support.agents import KEY, scripted_model, use_real_agents


@pytest.mark.agents
@pytest.mark.parametrize("hand", ["mouse", "keyboard"])
def test_from_an_empty_home_to_one_file_applied_and_undone(box, hand):
    use_real_agents(box)
    gui.commit_project(box, box.project, {"a.txt": "old\n"})
    script = Path(__file__).with_name("on_a_display.py")
    display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x720x24"]
    with scripted_model() as model:
        done = subprocess.run(
            [*display, sys.executable, script, hand, model.url, KEY, box.project],
            env=box.env | {"QT_QPA_PLATFORM": "xcb"},
            capture_output=True,
            text=True,
        )
    assert done.stdout.splitlines() == ["check passed", "a.txt b.txt", "a.txt=new"], done.stderr
    assert done.returncode == 0, done.stderr
    assert (box.project / "a.txt").read_text() == "old\n"
