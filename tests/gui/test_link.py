import signal

import pytest

from agent_box.gui.model import connection
from tests.support import gui
from tests.support.box import AGENT_BOX

UNANSWERED = "the supervisor could not be reached, or the worker had already ended"


@pytest.fixture
def gate(box, newcomer):
    """The window is open, through a relay command that fails while the file returned exists."""
    shut = box.root / "shut"
    relay = box.script("gated-relay", f"[ ! -e {shut} ] && exec {AGENT_BOX} relay")
    gui.create_profile(box)
    newcomer.open(via=str(relay))
    return shut


def test_a_killed_relay_turns_cards_quiet_and_the_window_catches_up(box, newcomer, gate):
    user, card = newcomer, newcomer.working()
    gate.touch()
    user.signal_relay(signal.SIGKILL)
    user.card(1, "quiet for")
    assert user.window.banner.isVisible()
    assert user.offered(card) == ["Stop Claude Code", "Done", "Drop"]

    (box.project / "go").touch()
    box.call("worker.wait", id=1)
    second = box.start("sleep 600")
    user.until(lambda: "exited with 1" in user.window.banner.label.text())
    assert card.state.text().startswith("quiet")

    gate.unlink()
    user.card(1, "done")
    user.card(second, "running")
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
    user, card = newcomer, newcomer.working()
    monkeypatch.setattr(connection, "BEATS_TO_ANSWER", 1)
    gate.touch()
    user.signal_relay(signal.SIGSTOP)
    user.click(card.buttons["stop"])
    user.card(1, "quiet for")
    monkeypatch.setattr(connection, "BEATS_TO_ANSWER", 30)
    assert UNANSWERED in card.trouble.label.text()
    assert box.call("worker.status", id=1)["state"] == "running"

    gate.unlink()
    user.card(1, "running")
    assert user.history(card).count(UNANSWERED) == 1
    user.click(card.buttons["stop"])
    user.card(1, "cancelled")
    story = user.until(lambda: "was stopped" in user.history(card) and user.history(card))
    assert story.index("started") < story.index(UNANSWERED) < story.index("was stopped")


def test_stop_and_close_without_a_link_leaves_the_task_open(box, newcomer, gate):
    card = newcomer.working()
    gate.touch()
    newcomer.signal_relay(signal.SIGKILL)
    newcomer.card(1, "quiet")
    newcomer.click(card.buttons["done"])
    newcomer.click(card.answers["stop"])
    assert UNANSWERED in newcomer.history(card)
    assert newcomer.offered(card) == ["Stop Claude Code", "Done", "Drop"]
    assert box.call("task.status", id=1)["state"] == "open"


def test_a_start_whose_answer_was_lost_is_not_made_twice(box, user):
    user.window.compose()
    form = user.window.tasks.composer
    form.prompt.setPlainText("work")
    form.place.choose("scratch")
    relay = user.window.link.process
    user.click(form.start)
    relay.waitForBytesWritten()
    relay.blockSignals(True)  # the answer arrives, but is never read
    user.until(lambda: box.call("worker.list")["workers"])
    user.window.link.retry()
    relay.waitForFinished()
    assert "may or may not" in form.note.label.text()

    user.card(1, "running")
    user.click(user.window.tasks.new)
    user.click(form.start)
    user.until(lambda: not form.isVisible())
    assert len(box.call("worker.list")["workers"]) == 1


def test_a_crashed_supervisor_is_started_again(box, user):
    user.working()
    box.kill_supervisor()
    user.card(1, "interrupted")


def test_a_shutdown_is_not_undone_until_the_button_is_pressed(box, user):
    pid = box.call("hello")["pid"]
    box.cli("shutdown")
    user.until(lambda: user.window.link.state == "off")
    assert user.window.banner.label.text() == "The supervisor was shut down."
    assert not user.window.tasks.slots.isVisible()
    assert not (box.home / "supervisor.sock").exists()
    user.click(user.window.reconnect)
    user.until(lambda: user.window.link.state == "up")
    assert box.call("hello")["pid"] != pid


def test_closing_the_window_stops_nothing(box, user):
    user.working()
    user.close()
    assert not [argv for argv in box.commands().values() if "relay" in argv]
    (box.project / "go").touch()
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
    note = newcomer.open(via=via).welcome.steps[0].note
    newcomer.until(note.isVisible)
    assert problem in note.label.text()
