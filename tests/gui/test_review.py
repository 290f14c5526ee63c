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
    task_page = user.open_task(box.finish(profile="work", prompt="edit", **options)["id"], "done")
    view = user.changes(task_page)
    user.until(lambda: view.pane.patch)
    return task_page, view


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
    user.click(view.tools.look.buttons["split"])
    assert view.pane.is_split


def test_a_ticked_file_is_applied_and_the_mark_outlives_a_follow_up(box, user):
    task_page, view = edited(box, user, worktree=True)
    user.press(Qt.Key.Key_Space)
    user.click(view.bar.buttons["apply"])
    user.until(lambda: view.bar.message_bar.label.text().startswith("Applied"))
    assert (box.project / "a.py").read_text() == NEW
    assert not (box.project / "b.txt").exists()
    user.until(lambda: task_page.task_entry.task["applied"] not in (None, "none", "all"))
    before = view.bar.summary.text()

    user.act(task_page, "continue")
    user.until(
        lambda: "#2" in task_page.header.about.text() and task_page.header.state.text() == "done"
    )
    view = user.changes(task_page)
    assert (len(view.files.rows.items), view.bar.summary.text()) == (2, before)
    user.click(view.scope.buttons["last"])
    user.until(lambda: not view.files.rows.items)


def test_the_count_of_files_follows_a_follow_up(box, user):
    task_page, view = edited(box, user)
    assert task_page.task_tabs.tabs["changes"].text() == "Changes 2"
    gui.install_agent(box, {"more": [["write", "c.txt", "c\n"], ["report", "More."]]})
    box.cli("continue", 1, "more")
    user.until(lambda: task_page.task_tabs.tabs["changes"].text() == "Changes 3")
    view = user.changes(task_page)
    user.until(lambda: len(view.files.rows.items) == 3)


def test_undo_shows_its_plan_and_a_stray_enter_cancels_it(box, user):
    _, view = edited(box, user)
    user.click(view.bar.buttons["undo"])
    form = user.dialog()
    user.until(lambda: "b.txt" in form.files.toPlainText())
    user.qtbot.keyClick(form, Qt.Key.Key_Return)
    user.until(lambda: not QApplication.activeModalWidget())
    assert (box.project / "a.py").read_text() == NEW

    user.click(view.bar.buttons["undo"])
    user.click(user.dialog().submit)
    user.until(view.bar.buttons["apply"].isEnabled)
    assert (box.project / "a.py").read_text() == OLD
    assert not (box.project / "b.txt").exists()


def test_a_conflict_names_its_file_and_a_branch_takes_the_work(box, user):
    _, view = edited(box, user, worktree=True)
    (box.project / "a.py").write_text(mine := OLD.replace("line = 5\n", "mine\n"))
    user.click(view.bar.buttons["apply"])
    user.until(view.conflicts.isVisible)
    assert view.conflicts.files.current["path"] == "a.py"
    user.click(view.conflicts.back)

    for name, value in (("user.name", "Test"), ("user.email", "test@example.com")):
        subprocess.run(["git", "config", name, value], cwd=box.project, check=True)
    user.click(view.bar.buttons["branch"])
    user.click(user.dialog().submit)
    user.until(lambda: "task-1" in view.bar.message_bar.label.text())
    assert subprocess.check_output(["git", "show", "task-1:a.py"], cwd=box.project) == NEW.encode()
    assert (box.project / "a.py").read_text() == mine


def test_a_binary_file_is_named_and_not_read(box, user):
    box.start("printf 'a\\0b' > data.bin", snapshot=True)
    view = user.changes(user.open_task(1, "done"))
    assert view.pane.patch is None
    assert "inary" in view.pane.message


def test_after_a_clone_the_next_task_is_offered_the_project(box, user):
    edited(box, user, worktree=True)
    user.click(user.window.tasks.new)
    user.until(lambda: user.window.tasks.new_task_form.settings.folder.text() == str(box.project))


def test_two_profiles_get_one_job_and_are_compared(box, user):
    gui.create_profile(box, "other")
    page = user.window.tasks
    user.click(page.new)
    user.until(lambda: page.new_task_form.settings.second_profile.count() == 3)
    page.new_task_form.prompt.entry.setPlainText("edit")
    page.new_task_form.settings.profile.choose("work")
    page.new_task_form.settings.second_profile.choose("other")
    page.new_task_form.settings.place.choose("clone")
    page.new_task_form.settings.folder.entry.insert(str(box.project))
    user.click(page.new_task_form.start)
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
    notice = user.open_task(box.start("sleep 600"), "运行中").task_tabs.views["progress"].notice
    assert "#1" in notice.label.text()
    assert "also working" not in notice.label.text()
