import signal

import pytest

from agent_box.gui.model import connection
from tests.support import gui
from tests.support.box import AGENT_BOX
from tests.support.scenes import open_gate

UNANSWERED = "the supervisor could not be reached, or the worker had already ended"


@pytest.fixture
def gate(box, newcomer):
    """The window is open, through a relay command that fails while the file returned exists."""
    shut = box.root / "shut"
    relay = box.script("gated-relay", f"[ ! -e {shut} ] && exec {AGENT_BOX} relay")
    gui.create_profile(box)
    newcomer.open(via=str(relay))
    return shut


def test_a_killed_relay_turns_tasks_quiet_and_the_window_catches_up(box, newcomer, gate):
    user, task_page = newcomer, newcomer.working()
    gate.touch()
    user.signal_relay(signal.SIGKILL)
    user.open_task(1, "quiet for")
    assert user.window.banner.isVisible()
    assert user.offered(task_page) == ["Stop Claude Code"]

    open_gate(box)
    box.call("worker.wait", id=1)
    second = box.start("sleep 600")
    user.until(lambda: "exited with 1" in user.window.banner.label.text())
    assert task_page.header.state.text().startswith("quiet")

    gate.unlink()
    user.open_task(1, "done")
    user.open_task(second, "running")
    assert not user.window.banner.isVisible()


def test_a_task_closed_meanwhile_leaves_the_list(box, newcomer, gate):
    newcomer.working()
    gate.touch()
    newcomer.signal_relay(signal.SIGKILL)
    box.call("task.close", id=1, if_running="stop")
    gate.unlink()
    newcomer.window.tasks.show_list()
    newcomer.until(newcomer.window.tasks.list.empty.isVisible)


def test_a_frozen_relay_is_noticed_and_the_unanswered_stop_survives(
    box, newcomer, gate, monkeypatch
):
    user, task_page = newcomer, newcomer.working()
    monkeypatch.setattr(connection, "BEATS_TO_ANSWER", 1)
    gate.touch()
    user.freeze_relay()
    user.click(task_page.header.stop)
    user.open_task(1, "quiet for")
    monkeypatch.setattr(connection, "BEATS_TO_ANSWER", 30)
    assert UNANSWERED in task_page.warning_bar.label.text()
    assert box.call("worker.status", id=1)["state"] == "running"

    gate.unlink()
    user.open_task(1, "running")
    assert user.history(task_page).count(UNANSWERED) == 1
    user.click(task_page.header.stop)
    user.open_task(1, "cancelled")
    story = user.until(lambda: "was stopped" in user.history(task_page) and user.history(task_page))
    assert story.index("started") < story.index(UNANSWERED) < story.index("was stopped")


def test_stop_and_close_without_a_connection_leaves_the_task_open(box, newcomer, gate):
    task_page = newcomer.working()
    gate.touch()
    newcomer.signal_relay(signal.SIGKILL)
    newcomer.open_task(1, "quiet")
    newcomer.act(task_page, "done")
    newcomer.click(task_page.question.answers["stop"])
    assert UNANSWERED in newcomer.history(task_page)
    assert newcomer.offered(task_page) == ["Stop Claude Code"]
    assert box.call("task.status", id=1)["state"] == "open"


def test_a_start_whose_answer_was_lost_is_not_made_twice(box, user):
    user.window.show_new_task_form()
    form = user.window.tasks.new_task_form
    form.prompt.entry.setPlainText("work")
    form.settings.place.choose("scratch")
    relay = user.window.connection.process
    user.click(form.start)
    relay.waitForBytesWritten()
    relay.blockSignals(True)  # the answer arrives, but is never read
    user.until(lambda: box.call("worker.list")["workers"])
    user.window.connection.retry()
    relay.waitForFinished()
    assert "may or may not" in form.message_bar.label.text()

    user.open_task(1, "running")
    user.click(user.window.tasks.new)
    user.click(form.start)
    user.until(lambda: not form.isVisible())
    assert len(box.call("worker.list")["workers"]) == 1


def test_a_crashed_supervisor_is_started_again(box, user):
    user.working()
    box.kill_supervisor()
    user.open_task(1, "interrupted")


def test_a_shutdown_is_not_undone_until_the_button_is_pressed(box, user):
    pid = box.call("hello")["pid"]
    box.cli("shutdown")
    user.until(lambda: user.window.connection.state == "off")
    assert user.window.banner.label.text() == "The supervisor was shut down."
    assert not user.window.tasks.slots.isVisible()
    assert not (box.home / "supervisor.sock").exists()
    user.click(user.window.reconnect)
    user.until(lambda: user.window.connection.state == "up")
    assert box.call("hello")["pid"] != pid


def test_closing_the_window_stops_nothing(box, user):
    user.working()
    user.close()
    assert not [argv for argv in box.commands().values() if "relay" in argv]
    open_gate(box)
    assert box.call("worker.wait", id=1)["state"] == "done"


@pytest.mark.parametrize(
    ("via", "problem"),
    [
        ("no-such-relay", "Could not start"),
        ("'open", "Could not read"),
        ("echo hi", "printed 'hi'"),
    ],
)
def test_a_relay_that_never_works_is_explained(newcomer, via, problem):
    message_bar = newcomer.open(via=via).welcome.steps[0].message_bar
    newcomer.until(message_bar.isVisible)
    assert problem in message_bar.label.text()
