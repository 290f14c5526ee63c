"""Reading a task's changes in the window, and keeping them or taking them back."""

import subprocess

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.support import gui

OLD = "".join(f"line = {number}\n" for number in range(60))
NEW = OLD.replace("line = 5\n", "line = 'five'\n").replace("line = 50\n", "")
EDIT = [["write", "a.py", NEW], ["write", "b.txt", "new\n"], ["report", "Edited."]]


@pytest.fixture(autouse=True)
def project(box, user):
    gui.install_agent(box, {"edit": EDIT})
    gui.commit_project(box, box.project, {"a.py": OLD})


def edited(box, user, **options):
    card = user.card(box.finish(profile="work", prompt="edit", **options)["id"], "done")
    view = user.changes(card)
    user.until(lambda: view.pane.patch)
    return card, view


def test_next_change_walks_through_every_file(box, user):
    _, view = edited(box, user)
    assert [(it["path"], it["added"], it["removed"]) for it in view.files.rows.items] == [
        ("a.py", 1, 2),
        ("b.txt", 1, 0),
    ]
    stops = []
    for _ in range(2):
        user.press(Qt.Key.Key_F7)
        stops.append(view.pane.current)
    assert 0 <= stops[0] < stops[1]
    user.press(Qt.Key.Key_F7)
    assert view.files.currentIndex().row() == 1
    user.click(view.look.buttons["split"])
    assert view.pane.is_split


def test_a_ticked_file_is_applied_and_the_mark_outlives_a_follow_up(box, user):
    card, view = edited(box, user, worktree=True)
    user.press(Qt.Key.Key_Space)
    user.click(view.buttons["apply"])
    user.until(lambda: view.note.label.text().startswith("Applied"))
    assert (box.project / "a.py").read_text() == NEW
    assert not (box.project / "b.txt").exists()
    user.until(lambda: card.known.task["applied"] not in (None, "none", "all"))
    before = view.summary.text()

    user.click(card.buttons["continue"])
    user.until(lambda: "#2" in card.about.text() and card.state.text() == "done")
    view = user.changes(card)
    assert (len(view.files.rows.items), view.summary.text()) == (2, before)
    user.click(view.scope.buttons["last"])
    user.until(lambda: not view.files.rows.items)


def test_the_count_of_files_follows_a_follow_up(box, user):
    card, view = edited(box, user)
    assert card.details.tabs["changes"].text() == "Changes 2"
    gui.install_agent(box, {"more": [["write", "c.txt", "c\n"], ["report", "More."]]})
    box.cli("continue", 1, "more")
    user.until(lambda: card.details.tabs["changes"].text() == "Changes 3")
    view = user.changes(card)
    user.until(lambda: len(view.files.rows.items) == 3)


def test_undo_shows_its_plan_and_a_stray_enter_cancels_it(box, user):
    _, view = edited(box, user)
    user.click(view.buttons["undo"])
    form = user.dialog()
    user.until(lambda: "b.txt" in form.files.toPlainText())
    user.qtbot.keyClick(form, Qt.Key.Key_Return)
    user.until(lambda: not QApplication.activeModalWidget())
    assert (box.project / "a.py").read_text() == NEW

    user.click(view.buttons["undo"])
    user.click(user.dialog().submit)
    user.until(view.buttons["apply"].isEnabled)
    assert (box.project / "a.py").read_text() == OLD
    assert not (box.project / "b.txt").exists()


def test_a_conflict_names_its_file_and_no_flag_and_a_branch_takes_the_work(box, user):
    _, view = edited(box, user, worktree=True)
    (box.project / "a.py").write_text(mine := OLD.replace("line = 5\n", "mine\n"))
    user.click(view.buttons["apply"])
    user.until(lambda: "a.py" in view.note.label.text())
    assert "--" not in view.note.label.text()

    for name, value in (("user.name", "Test"), ("user.email", "test@example.com")):
        subprocess.run(["git", "config", name, value], cwd=box.project, check=True)
    user.click(view.buttons["branch"])
    user.click(user.dialog().submit)
    user.until(lambda: "task-1" in view.note.label.text())
    assert subprocess.check_output(["git", "show", "task-1:a.py"], cwd=box.project) == NEW.encode()
    assert (box.project / "a.py").read_text() == mine


def test_a_binary_file_is_named_and_not_read(box, user):
    box.start("printf 'a\\0b' > data.bin", snapshot=True)
    view = user.changes(user.card(1, "done"))
    assert view.pane.patch is None
    assert "inary" in view.pane.message


def test_after_a_clone_the_next_task_is_offered_the_project(box, user):
    edited(box, user, worktree=True)
    user.click(user.window.tasks.new)
    user.until(lambda: user.window.tasks.composer.folder.text() == str(box.project))


def test_two_profiles_get_one_job_and_are_compared(box, user):
    gui.create_profile(box, "other")
    page = user.window.tasks
    user.click(page.new)
    user.until(lambda: page.composer.rival.count() == 3)
    page.composer.prompt.setPlainText("edit")
    page.composer.profile.choose("work")
    page.composer.rival.choose("other")
    page.composer.place.choose("worktree")
    page.composer.folder.entry.insert(str(box.project))
    user.click(page.composer.start)
    rows = user.until(lambda: page.comparison).table.rows

    def cells():
        return [rows.index(y, x).data() for y in range(rows.rowCount()) for x in range(9)]

    user.until(lambda: cells().count("done") == 2)
    assert (box.project / "a.py").read_text() == OLD


def test_a_warning_is_chinese_in_the_chinese_window(box, user, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    user.close()
    user.open()
    box.start("sleep 600")
    notice = user.card(box.start("sleep 600"), "运行中").details.views["progress"].notice
    assert "#1" in notice.label.text()
    assert "also working" not in notice.label.text()
