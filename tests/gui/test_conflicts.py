"""Conflicts in the window: both sides of each file, and the four ways out."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.gui.reviewing import change_again, open_changes, said
from tests.support import gui
from tests.support.scenes import open_gate

OLD = "".join(f"{number}\n" for number in range(1, 21))
NAMES = ("a.txt", "b.txt", "c.txt")
MINE = OLD.replace("2\n", "mine\n", 1)
EDIT = "sed -i -e 2s/.*/task/ -e 20s/.*/end/ *.txt; echo new >new.md"


@pytest.fixture(autouse=True)
def project(box, environment):
    gui.commit_project(box, box.project, dict.fromkeys(NAMES, OLD))


def conflicting(box, user, view, names=NAMES):
    for name in names:
        (box.project / name).write_text(MINE)
    user.click(view.bar.buttons["apply"])
    user.until(lambda: view.conflicts.isVisible() and view.conflicts.pane.patch)
    return view.conflicts


def ends(box, name):
    lines = (box.project / name).read_text().splitlines()
    return lines[1], lines[-1]


def test_each_file_gets_its_own_way_by_keyboard_and_all_are_written_at_once(box, user):
    view = open_changes(user, EDIT)
    conflicts = conflicting(box, user, view)
    patch = conflicts.pane.patch
    changed = [it for it in zip(patch.marks, patch.texts, strict=True) if it[0] in "+-"]
    assert changed == [("-", "mine"), ("+", "task")]
    assert not conflicts.ask_agent.isVisible()
    user.press(Qt.Key.Key_1)
    user.press(Qt.Key.Key_2)
    assert said(conflicts) == [
        "a.txt · Keep mine",
        "b.txt · Take the task's",
        "c.txt · not decided",
    ]
    assert not conflicts.apply.isEnabled()
    user.press(Qt.Key.Key_3)
    assert [(box.project / name).read_text() for name in NAMES] == [MINE] * 3

    user.press(
        Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    )
    user.until(lambda: view.bar.message_bar.label.text().startswith("Applied"))
    assert [ends(box, name) for name in NAMES[:2]] == [("mine", "end"), ("task", "end")]
    assert ends(box, "c.txt")[0].startswith("<<<<<<<")
    assert (box.project / "new.md").exists()
    assert view.files.isVisible()


def test_a_deleted_file_takes_no_markers_and_one_choice_serves_the_rest(box, user):
    view = open_changes(user, f"{EDIT}; rm a.txt")
    conflicts = conflicting(box, user, view)
    assert conflicts.captions["task"].text() == "The task's · no such file"
    assert not conflicts.ways["markers"].isEnabled()
    user.click(conflicts.ways["task"])
    user.click(conflicts.for_the_rest)
    user.click(conflicts.apply)
    user.until(lambda: view.bar.message_bar.label.text().startswith("Applied"))
    assert not (box.project / "a.txt").exists()
    assert ends(box, "c.txt") == ("task", "end")


def test_a_conflict_that_appears_meanwhile_is_shown_and_nothing_is_written(box, user):
    conflicts = conflicting(box, user, open_changes(user, EDIT), ["a.txt"])
    user.click(conflicts.ways["task"])
    (box.project / "b.txt").write_text(MINE)
    user.click(conflicts.apply)
    user.until(lambda: said(conflicts) == ["a.txt · Take the task's", "b.txt · not decided"])
    assert (box.project / "a.txt").read_text() == MINE


def test_the_agent_can_be_asked_to_resolve_them(box, user):
    gui.install_agent(box, {"edit": [["write", "a.txt", "task\n"], ["report", "Done."]]})
    page = user.open_task(box.finish(profile="work", prompt="edit", worktree=True)["id"], "done")
    user.click(conflicting(box, user, user.changes(page), ["a.txt"]).ask_agent)
    user.until(lambda: page.task_entry.task["workers"] == [1, 2] and not page.task_entry.running)
    report = box.call("worker.status", id=2)["report"]
    assert "conflict" in report
    assert "a.txt" in report


def test_failed_work_is_applied_only_by_apply_anyway(box, user):
    number = box.start(EDIT, worktree=True, check="false")
    box.call("worker.wait", id=number, take=False)
    view = user.changes(user.open_task(number))
    user.press(Qt.Key.Key_Space)
    user.click(view.bar.buttons["apply"])
    user.until(view.bar.anyway.isVisible)
    assert (box.project / "a.txt").read_text() == OLD
    user.click(view.bar.anyway)
    user.until(lambda: view.bar.message_bar.label.text().startswith("Applied"))
    assert [ends(box, name) for name in NAMES[:2]] == [("task", "end"), ("2", "20")]


def test_in_the_last_run_each_button_acts_on_that_run_alone(box, user):
    view = open_changes(user, "sed -i 2s/.*/first/ a.txt b.txt")
    change_again(user, "sed -i 20s/.*/second/ a.txt c.txt")
    user.until(lambda: len(view.files.rows.items) == 3)
    user.click(view.scope.buttons["last"])
    user.until(lambda: said(view) == ["a.txt · +1 -1", "c.txt · +1 -1"])
    assert not view.bar.buttons["branch"].isEnabled()
    user.click(view.bar.buttons["apply"])
    user.until(lambda: said(view) == ["a.txt · +1 -1 · applied", "c.txt · +1 -1 · applied"])
    assert [ends(box, it) for it in NAMES] == [("2", "second"), ("2", "20"), ("2", "second")]
    assert not view.bar.buttons["apply"].isEnabled()

    box.cli("apply", 1)
    view.files.setFocus()
    user.press(Qt.Key.Key_Space)
    user.click(view.bar.buttons["undo"])
    user.click(user.dialog().submit)
    user.until(lambda: not QApplication.activeModalWidget())
    assert [ends(box, it) for it in NAMES] == [("first", "20"), ("first", "20"), ("2", "second")]


def test_the_main_button_of_a_held_task_opens_its_conflicts_and_then_applies(box, user):
    page = user.working()
    (box.project / "notes.txt").write_text("mine\n")
    open_gate(box)
    user.until(lambda: page.action_bar.next.text() == "Resolve the conflicts")
    user.click(page.action_bar.next)
    conflicts = user.until(lambda: page.changes_in_sight).conflicts
    user.click(conflicts.ways["task"])
    user.click(page.action_bar.next)
    user.until(lambda: not page.task_entry.task["held"])
    assert (box.project / "notes.txt").read_text() == "half-way\n"
