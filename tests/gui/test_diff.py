"""Working in a diff: unfolding, wrapping, searching, marks, renames, images and comparing."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QImage

from tests.gui.reviewing import (
    change_again,
    click_line,
    numbers_shown,
    open_changes,
    said,
    select_file,
)
from tests.support import gui
from tests.support.scenes import gate

OLD = "".join(f"line {number}\n" for number in range(1, 101))
SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture(autouse=True)
def project(box, environment):
    gui.commit_project(box, box.project, {"a.txt": OLD, "b.txt": OLD.upper()})


def test_context_unfolds_by_a_click_and_wholly_by_shift_enter(box, user):
    view = open_changes(user, "sed -i 50s/line/LINE/ a.txt")
    assert numbers_shown(view.pane) == [*range(47, 54)]
    click_line(user, view.pane, 0)
    user.until(lambda: numbers_shown(view.pane) == [*range(27, 54)])
    user.press(Qt.Key.Key_End)
    user.press(Qt.Key.Key_Return, SHIFT)
    user.until(lambda: numbers_shown(view.pane) == [*range(27, 101)])
    assert view.pane.patch.texts[-1] == "line 100"
    assert list(view.pane.patch.folds.values()) == [range(1, 27)]


def test_long_lines_wrap_on_request(box, user):
    pane = open_changes(user, "seq -s ' ' 300 >long.txt").pane
    user.until(lambda: pane.horizontalScrollBar().maximum() > 0)
    assert pane.shown.tops[-1] == 1
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.AltModifier)
    assert pane.horizontalScrollBar().maximum() == 0
    assert pane.shown.tops[-1] > 5


def test_a_search_goes_through_every_file_and_round_again(box, user):
    view = open_changes(user, "echo needle >>a.txt; echo hay >>b.txt; echo a Needle >汉.txt")
    pane, search = view.pane, view.browser.search

    def found():
        rows = pane.shown.rows(pane.current) if pane.current >= 0 else []
        return [(pane.path, pane.patch.texts[place]) for place in rows]

    user.press(Qt.Key.Key_F, CTRL)
    user.qtbot.keyClicks(user.window.focusWidget(), "needle")
    user.until(lambda: search.is_counted and found() == [("a.txt", "needle")])
    assert search.result.text() == "Matching lines: 2. Files: 2."
    for expected in (("汉.txt", "a Needle"), ("a.txt", "needle")):
        user.press(Qt.Key.Key_Return)
        user.until(lambda expected=expected: found() == [expected])
    user.press(Qt.Key.Key_Escape)
    assert (search.text(), pane.hasFocus()) == ("", True)


def test_a_viewed_mark_survives_a_restart_and_clears_when_the_file_changes(box, user):
    view = open_changes(user, "echo one | tee -a a.txt b.txt")
    user.press(Qt.Key.Key_V)
    assert view.files.current["path"] == "b.txt"
    eye = view.files.visualRect(view.files.currentIndex()).topRight() + QPoint(-14, 20)
    user.qtbot.mouseClick(view.files.viewport(), Qt.MouseButton.LeftButton, pos=eye)
    user.close()
    user.open()
    view = user.changes(user.open_task(1, "done"))
    assert said(view) == ["a.txt · +1 -0 · viewed", "b.txt · +1 -0 · viewed"]
    change_again(user, "sed -i s/one/two/ b.txt")
    user.until(lambda: said(view) == ["a.txt · +1 -0 · viewed", "b.txt · +1 -0"])


def test_a_rename_has_both_names_and_an_applied_file_is_marked(box, user):
    view = open_changes(user, "mv b.txt c.txt; echo more >>a.txt")
    assert said(view) == ["a.txt · +1 -0", "b.txt → c.txt · +0 -0"]
    box.cli("apply", 1, "a.txt")
    user.until(lambda: said(view) == ["a.txt · +1 -0 · applied", "b.txt → c.txt · +0 -0"])


def test_a_file_that_alters_the_check_comes_first_and_is_marked(box, user):
    gui.commit_project(box, box.project, {"tests/test_it.sh": "false\n"})
    script = "echo true >tests/test_it.sh; echo more >>a.txt"
    view = open_changes(user, script, check="sh tests/test_it.sh")
    assert said(view) == ["tests/test_it.sh · +1 -1 · alters the check", "a.txt · +1 -0"]
    assert view.pane.path == "tests/test_it.sh"


def test_an_image_is_shown_before_and_after(box, user):
    for name, width, colour in (("logo.png", 30, "red"), ("other.png", 50, "blue")):
        image = QImage(width, 20, QImage.Format.Format_RGB32)
        image.fill(QColor(colour))
        assert image.save(str(box.project / name))
    gui.commit_project(box, box.project, {})
    script = r"cp other.png logo.png; printf '<svg/>\0' >not.png; echo more >>a.txt"
    view = open_changes(user, script)
    images = view.browser.file_view.images
    select_file(user, view, "logo.png")
    user.until(images.isVisible)
    assert [(it.image.width(), it.image.pixelColor(0, 0)) for it in images.pictures] == [
        (30, QColor("red")),
        (50, QColor("blue")),
    ]
    select_file(user, view, "not.png")
    user.until(images.isVisible)
    assert [it.caption for it in images.pictures] == [
        "Before · no such file",
        "After · too large to show, or not an image",
    ]


def test_twenty_lines_stay_visible_with_two_tasks_running_and_a_follow_up(box, user):
    user.window.resize(1280, 720)
    gui.install_agent(box, {"edit": [["write", "c.txt", OLD + "x" * 500], ["report", "Done."]]})
    page = user.open_task(box.finish(profile="work", prompt="edit", worktree=True)["id"], "done")
    view = user.changes(page)
    for _ in range(2):
        box.start(gate())
    user.until(lambda: view.pane.patch and len(user.window.task_model.running()) == 2)
    user.press(Qt.Key.Key_R, CTRL)
    user.qtbot.keyClicks(user.window.focusWidget(), "And more")
    assert user.window.focusWidget().toPlainText() == "And more"
    user.window.grab()  # Drawing finishes the layout.
    assert user.window.size().toTuple() == (1280, 720)
    assert view.pane.visible_lines() >= 20


def test_compared_tasks_show_their_diffs_under_their_agents_names(box, user):
    gui.create_profile(box, "other")
    one = [["write", "a.txt", OLD + "one\n"], ["write", "new.txt", "new\n"], ["report", "First."]]
    gui.install_agent(
        box, {"one": one, "two": [["write", "a.txt", OLD + "two\n"], ["report", "Second."]]}
    )
    for profile, prompt in (("work", "one"), ("other", "two")):
        box.finish(profile=profile, prompt=prompt, worktree=True)
    user.until(lambda: len(user.window.task_model.tasks) == 2)
    user.window.tasks.compare([1, 2])
    view = user.window.tasks.comparison
    left, right = view.columns
    user.until(lambda: left.diff.pane.patch and right.diff.pane.patch)
    assert [(it.heading.text(), it.diff.pane.patch.texts[-1]) for it in view.columns] == [
        ("#1 Claude Code · work", "one"),
        ("#2 Claude Code · other", "two"),
    ]
    assert left.geometry().right() < right.geometry().left()
    for _ in range(2):
        user.press(Qt.Key.Key_F7)
    assert view.file.currentText() == "new.txt · only in #1"
    assert right.diff.pane.message == "This task did not change the file."
    user.click(view.shown.buttons["reports"])
    user.until(lambda: [it.report.toPlainText() for it in view.columns] == ["First.", "Second."])


def test_the_chinese_for_unified_does_not_say_merge(box, newcomer, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    gui.create_profile(box)
    newcomer.open()
    box.start("echo more >>a.txt", worktree=True)
    view = newcomer.changes(newcomer.open_task(1, "已完成"))
    assert [button.text() for button in view.tools.look.buttons.values()] == ["单栏", "并排"]
