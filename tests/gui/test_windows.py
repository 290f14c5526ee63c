from pathlib import Path

import pytest

from tests.support import gui
from tests.support.scenes import open_gate
from tests.support.wine import Windows, windows_path

pytestmark = [pytest.mark.wine, pytest.mark.root]


def test_the_windows_build_goes_from_first_run_to_a_stopped_worker(box):
    gui.install_agent(box, {})
    with Windows(box, screen=True) as windows:
        project = windows.drive / "my project"
        project.mkdir()
        (windows.drive / "my notes.txt").write_text("notes")
        done = windows.python(windows_path(Path(__file__).with_name("on_windows.py")))
    assert done.stdout.splitlines() == [
        "6.4.3 windows Ubuntu",
        "running",
        "cancelled",
        "Claude Code 1",
    ]
    task = box.call("task.status", id=1)
    assert (task["title"], task["worker"]["cwd"]) == ("work on the 测试", str(project))
    assert box.events(1)[0]["attachments"] == ["my notes.txt"]
    assert ("stopped", "gui") in [(entry["kind"], entry["by"]) for entry in task["history"]]
    assert not box.sandboxed()


def test_a_launch_from_windows_opens_a_console_and_records_its_exit(box):
    gui.install_agent(box, {})
    gui.create_profile(box)
    code = (
        "import tempfile, threading; from agent_box.gui import wsl; "
        "tempfile.tempdir = 'D:/'; "  # the stand-in WSL mounts no C:
        "print(wsl.launch_profile('work', 'D:/my project', resume=True)); "
        "[t.join() for t in threading.enumerate() if '_watch' in t.name]; "
        "print(wsl.fetch_sessions()[0]['exit_code'])"
    )
    with Windows(box, screen=True) as windows:
        project = windows.drive / "my project"
        project.mkdir()
        open_gate(box)
        done = windows.python("-c", code)
    assert done.stdout.split() == ["1", "3"]
    assert (project / "arguments").read_text() == "--continue"


def test_the_start_menu_shortcut_is_made_and_replaced(box):
    with Windows(box, screen=True) as windows:
        for name in ("old", "new"):
            (windows.drive / f"{name}.exe").touch()
            windows.python("-m", "agent_box.gui.shortcut", f"D:/{name}.exe", "D:/menu/it.lnk")
        assert b"new.exe" in (windows.drive / "menu/it.lnk").read_bytes()
