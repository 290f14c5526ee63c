"""Comments on the lines of a diff: writing them, keeping them, and sending them."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from agent_box.gui.task.sent_comments import SentComments
from agent_box.gui.widgets.text_pane import TextPane
from tests.gui.reviewing import change_again, click_line, open_changes, point_at, said, select_file
from tests.support import gui

OLD = "".join(f"line {number}\n" for number in range(1, 41))
SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def project(box, environment):
    gui.commit_project(box, box.project, {"a.txt": OLD})


def agents_changes(user, script):
    """The stub agent cannot run a script, so its task gets that afterwards."""
    user.box.finish(profile="work", prompt="hello", worktree=True)
    user.box.cli("exec", 1, "--", "sh", "-c", script)
    user.until(lambda: user.open_task(1).task_entry.task["workers"] == [1, 2])
    view = user.changes(user.open_task(1, "done"))
    user.until(lambda: view.pane.patch)
    return view


def write(user, text):
    user.qtbot.keyClicks(user.window.focusWidget(), text)


def unsent(pane):
    keys = ("path", "side", "line", "end_line", "text")
    return [tuple(comment[key] for key in keys) for comment in pane.comments.to_send()]


def index_of(pane, text):
    return pane.shown.index_of_row(pane.patch.texts.index(text))


def test_comments_by_mouse_go_as_one_follow_up_and_stay_in_the_conversation(box, user):
    play = [["write", "a.txt", OLD.replace("line 5\n", "five\n<b>six</b>\n")], ["report", "Done."]]
    gui.install_agent(box, {"edit": play})
    page = user.open_task(box.finish(profile="work", prompt="edit", worktree=True)["id"], "done")
    pane = user.changes(page).pane
    user.until(lambda: pane.patch)
    click_line(user, pane, index_of(pane, "line 3"))
    click_line(user, pane, index_of(pane, "line 5"))
    write(user, "Keep <i>this</i>")
    user.click(pane.editor.keep)
    first, last = (point_at(pane, index_of(pane, text)) for text in ("five", "<b>six</b>"))
    user.qtbot.mousePress(pane.viewport(), LEFT, pos=first)
    user.qtbot.mouseMove(pane.viewport(), last)
    user.qtbot.mouseRelease(pane.viewport(), LEFT, pos=last)
    write(user, "Use digits")
    assert unsent(pane) == [
        ("a.txt", "old", 5, 5, "Keep <i>this</i>"),
        ("a.txt", "new", 5, 6, "Use digits"),
    ]
    assert len(pane.shown.cards) == 2

    user.until(lambda: page.action_bar.next.text() == "Send comments (2)")
    user.click(page.action_bar.next)
    user.until(lambda: page.task_entry.task["workers"] == [1, 2] and not page.task_entry.running)
    assert (unsent(pane), pane.shown.cards, pane.editor.isHidden()) == ([], [], True)
    cards = user.turn(page, 2).findChild(SentComments).cards
    assert [[label.text() for label in card.findChildren(QLabel)] for card in cards] == [
        ["a.txt · Line 5, before the change", "Keep <i>this</i>"],
        ["a.txt · Lines 5-6", "Use digits"],
    ]
    assert cards[1].findChild(TextPane).toPlainText() == "   5  five\n   6  <b>six</b>"


def test_comments_are_written_edited_and_deleted_by_keyboard(box, user):
    view = agents_changes(user, "sed -i s/^line.5$/five/ a.txt; echo new >b.txt")
    user.press(Qt.Key.Key_Return)
    user.press(Qt.Key.Key_Down)
    user.press(Qt.Key.Key_Down, SHIFT)
    user.press(Qt.Key.Key_Return)
    write(user, "very vague")  # A space and a V are keys of the patch, but not while writing.
    user.press(Qt.Key.Key_Escape)
    user.press(Qt.Key.Key_F7)
    user.until(lambda: view.pane.path == "b.txt" and view.pane.current == 0)
    user.press(Qt.Key.Key_Return)
    write(user, "why")
    user.press(Qt.Key.Key_Return, CTRL)
    assert said(view) == ["a.txt · +1 -1 · 1 comment", "b.txt · +1 -0 · 1 comment"]

    user.press(Qt.Key.Key_F8)
    user.press(Qt.Key.Key_Delete)
    user.press(Qt.Key.Key_F8)
    user.until(lambda: view.pane.path == "a.txt" and view.pane.current >= 0)
    user.press(Qt.Key.Key_Return)
    write(user, "!")
    assert unsent(view.pane) == [("a.txt", "new", 5, 6, "very vague!")]


def test_a_half_written_comment_on_an_unfolded_line_survives_a_restart(box, user):
    pane = agents_changes(user, "echo more >>a.txt").pane
    click_line(user, pane, 0)
    user.until(lambda: "line 30" in pane.patch.texts)
    pane.scroll_to(index_of(pane, "line 30"))
    click_line(user, pane, index_of(pane, "line 30"))
    write(user, "half a thou")
    user.close()
    user.open()
    pane = user.changes(user.open_task(1, "done")).pane
    (card,) = user.until(lambda: pane.shown.cards)
    assert (card.comment.text, pane.patch.texts[card.places[0]]) == ("half a thou", "line 30")


def test_a_comment_moves_with_its_line_and_stays_in_reach_when_the_file_goes(box, user):
    view = agents_changes(user, "echo more >>a.txt; echo new >b.txt")
    pane = view.pane
    for path, text in (("b.txt", "new"), ("a.txt", "more")):
        select_file(user, view, path)
        user.until(lambda: pane.patch)
        click_line(user, pane, index_of(pane, text))
        write(user, f"About {text}")
    change_again(user, "sed -i 1d a.txt; rm b.txt")
    user.until(lambda: unsent(pane)[0] == ("a.txt", "new", 40, 40, "About more"))
    select_file(user, view, "b.txt")
    (card,) = user.until(lambda: pane.shown.cards)
    assert (card.comment.text, card.places) == ("About new", [])
    click_line(user, pane, 0)
    user.click(pane.editor.delete)
    assert len(unsent(pane)) == 1


def test_a_plain_command_has_nobody_to_take_a_comment(box, user):
    pane = open_changes(user, "echo new >b.txt").pane
    click_line(user, pane, 0)
    assert (pane.current, pane.editor.isVisible()) == (0, False)
