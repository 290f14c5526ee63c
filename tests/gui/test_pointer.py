"""Nothing that stops, costs or destroys moves under the pointer, and no list moves by itself."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication

from agent_box.gui.widgets import controls

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def click_at(user):
    """Clicks whatever is at a point of the screen, and leaves the pointer there."""

    def click(point):
        QCursor.setPos(point)
        user.qtbot.mouseClick(
            user.window.windowHandle(), LEFT, pos=user.window.mapFromGlobal(point)
        )

    yield click
    QCursor.setPos(QPoint(-100, -100))


def centre(button):
    button.window().grab()  # It is laid out and drawn, as if the user had seen it.
    return button.mapToGlobal(button.rect().center())


def test_a_second_click_on_stop_stops_no_other_task(box, user, click_at, monkeypatch):
    monkeypatch.setattr(controls, "SETTLE_SECONDS", 600)
    box.start("sleep 600")
    box.start("sleep 601")
    lines = user.window.sidebar.running.lines
    user.until(lambda: len(lines) == 2 and lines[2].stop.isVisible())
    upper, lower = centre(lines[1].stop), centre(lines[2].stop)
    click_at(upper)
    user.until(lines[1].stop.isHidden)
    assert centre(lines[2].stop) == lower
    click_at(upper)

    box.start("sleep 602")
    user.until(lambda: 3 in lines and lines[3].stop.isVisible())
    assert centre(lines[3].stop) == upper
    click_at(upper)
    assert not any(entry.is_stopping for entry in user.window.task_model.tasks.values())
    assert [it["state"] for it in box.call("worker.list")["workers"][:2]] == ["running"] * 2


def test_a_second_click_on_the_next_step_does_not_take_the_one_after(
    box, user, click_at, monkeypatch
):
    monkeypatch.setattr(controls, "SETTLE_SECONDS", 600)
    box.call("worker.wait", id=box.start("echo b >.envrc", snapshot=True), take=False)
    task_page = user.open_task(1, "done")
    button = task_page.action_bar.next
    user.until(lambda: button.text() == "Apply all")
    click_at(at := centre(button))
    user.until(lambda: button.text() == "Done")
    assert user.window.childAt(user.window.mapFromGlobal(at)) is button
    click_at(at)
    assert not task_page.question.busy
    assert box.call("task.status", id=1)["state"] == "open"


def test_opening_a_task_and_going_back_leaves_the_list_where_it_was(box, user):
    real = box.call("task.status", id=box.finish(profile="work", prompt="hello")["id"])
    page, model = user.window.tasks, user.window.task_model
    model.fetch = lambda number: None  # The supervisor knows only the first of these tasks.
    for number in range(2, 31):
        model.put(real | {"id": number, "worker": real["worker"] | {"id": number}})
    user.until(lambda: len(user.listed()) == 30)
    table, bar = page.list.table, page.list.table.verticalScrollBar()
    for scrolled, place in ((0, 7), (10, 20)):
        user.window.grab()
        bar.setValue(scrolled)
        at = table.visualRect(table.rows.index(place, 1)).center()
        user.qtbot.mouseClick(table.viewport(), LEFT, pos=at)
        user.until(lambda: page.task_page and page.task_page.isVisible())
        # Qt scrolls to a clicked row once no double click can come. This timer fires after that.
        user.qtbot.wait(QApplication.doubleClickInterval() + 300)
        user.click(page.back)
        user.window.grab()
        assert (bar.value(), table.currentIndex().row()) == (scrolled, place)
