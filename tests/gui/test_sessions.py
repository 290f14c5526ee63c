from agent_box import sessions
from tests.support import gui


def shown(page, place):
    return [page.rows.index(place, n).data() for n in range(page.rows.columnCount())]


def test_stale_sessions_are_cleaned_at_the_start_and_active_ones_counted(box, newcomer):
    box.start("sleep 600")
    gone = box.spawn(program="true")
    gone.wait()
    sessions.record_launch("old", "codex", "/srv/app", "继续上次", gone.pid)
    window = newcomer.open()
    newcomer.click(window.sidebar.buttons["sessions"])
    page = window.sessions
    newcomer.until(lambda: len(page.rows.items) == 2 and shown(page, 0)[-1] == "ended")
    assert shown(page, 0)[:5] == ["#2", "old", "Codex", "/srv/app", "continued"]
    assert page.count.text() == "1 active"

    newcomer.click(page.filter.buttons["active"])
    newcomer.until(lambda: [session["id"] for session in page.rows.items] == [1])
    box.call("worker.cancel", id=1)
    newcomer.until(page.empty.isVisible)
    assert page.count.text() == "0 active"


def test_a_long_history_loads_as_it_is_scrolled_and_stays_current(box, user):
    box.start("sleep 600")
    gui.insert_sessions(box, 700)
    user.window.go("sessions")
    page = user.window.sessions
    user.until(lambda: page.rows.items)
    assert len(page.rows.items) < 701
    user.until(lambda: page.table.scrollToBottom() or len(page.rows.items) == 701)
    assert shown(page, 700)[-1] == "active"

    box.call("worker.cancel", id=1)
    box.finish("true")
    user.until(lambda: page.rows.items[-1]["exited_at"] and len(page.rows.items) == 702)
    assert [session["id"] for session in page.rows.items] == list(range(702, 0, -1))


def test_a_narrow_window_still_shows_the_folder_and_the_outcome(box, user):
    box.finish("true", scratch=True)
    user.window.go("sessions")
    page = user.window.sessions
    user.until(lambda: page.rows.items)
    assert shown(page, 0)[3] == "…/workers/1/work"
    user.window.resize(user.window.minimumSize())
    user.until(lambda: page.table.isColumnHidden(4))
    user.until(lambda: page.table.horizontalHeader().length() <= page.table.viewport().width())
    assert page.table.columnWidth(3) > 100
