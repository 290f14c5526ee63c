import os
import signal
import sys

import pytest

from agent_box import sessions
from agent_box.gui import wsl
from agent_box_protocol import BoxError
from tests.support import gui
from tests.support.box import eventually
from tests.support.scenes import open_gate


@pytest.fixture(autouse=True)
def profile(box, environment):
    gui.create_profile(box)


def ended():
    return [session for session in wsl.fetch_sessions() if session["exited_at"]]


def test_it_offers_four_functions_and_needs_no_qt(box):
    code = (
        "import sys; sys.modules['PySide6'] = None; from agent_box.gui.wsl import *; print(*dir())"
    )
    output, _ = box.spawn("-c", code, program=sys.executable).communicate()
    assert [name for name in output.decode().split() if name[0] != "_" and name != "sys"] == [
        "fetch_sessions",
        "launch_profile",
        "sessions_cleanup",
        "sessions_record_exit",
    ]


def test_sessions_are_listed_whole_closed_and_cleaned(box):
    gui.insert_sessions(box, 2500)
    live, dying = (box.spawn("600", program="sleep") for _ in range(2))
    first, second = (
        sessions.record_launch("work", "cc", "/a", "新会话", p.pid) for p in (live, dying)
    )
    assert [session["id"] for session in wsl.fetch_sessions()] == list(range(2502, 0, -1))
    assert [session["id"] for session in wsl.fetch_sessions(active_only=True)] == [second, first]

    wsl.sessions_record_exit(first, 7)
    wsl.sessions_record_exit(999_999, 7)
    dying.kill()
    dying.wait()
    assert wsl.sessions_cleanup() == 1
    assert [session["exit_code"] for session in wsl.fetch_sessions()[:2]] == [-1, 7]


def test_a_launch_returns_its_id_and_keeps_the_agents_own_exit_code(box, terminal):
    folder = box.project / "-it's 项目; $HOME"
    folder.mkdir()
    session_id = wsl.launch_profile("work", str(folder))
    (session,) = wsl.fetch_sessions(active_only=True)
    assert (session["id"], session["cwd"], session["mode"]) == (session_id, str(folder), "新会话")
    wsl.sessions_record_exit(session_id, 0)  # it still runs
    open_gate(box)
    assert eventually(ended)[0]["exit_code"] == 3


def test_closing_the_terminal_ends_the_session(box, terminal):
    wsl.launch_profile("work", "~/project", resume=True)
    eventually((box.project / "arguments").exists)
    os.kill(int(terminal.read_text().split()[0]), signal.SIGHUP)
    (session,) = eventually(ended)
    assert session["mode"] == "继续上次"
    assert session["exit_code"] not in (None, 0)


@pytest.mark.parametrize(
    ("name", "folder", "problem"),
    [("nobody", "~/project", "nobody"), ("work", "~/missing", "missing")],
)
def test_what_cannot_start_is_refused_before_a_terminal_opens(terminal, name, folder, problem):
    with pytest.raises(BoxError, match=problem):
        wsl.launch_profile(name, folder)
    assert not terminal.exists()


def test_a_terminal_that_fails_is_reported(monkeypatch):
    monkeypatch.setenv("TERMINAL", "false")
    with pytest.raises(BoxError, match="did not start work"):
        wsl.launch_profile("work", "~/project")
    assert wsl.fetch_sessions() == []
