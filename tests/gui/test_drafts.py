"""What has been written and not yet sent."""

import signal
import stat

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication

CONTROL = Qt.KeyboardModifier.ControlModifier


def paste_image(user):
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.red)
    QApplication.clipboard().setImage(image)
    user.press(Qt.Key.Key_V, CONTROL)
    QApplication.clipboard().clear()


def drop(field, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    at = QPointF(20, 20)
    for event in (QDragEnterEvent(at, *how), QDropEvent(at, *how)):
        QApplication.sendEvent(field.entry.viewport(), event)


def drafts_folder(box):
    return box.user_home / ".local/share/agent-box-drafts"


def test_a_new_task_survives_a_restart_with_its_settings_and_attachments(box, user):
    (notes := box.user_home / "my notes.txt").write_text("notes")
    form = user.new_task("half a 想法", box.project)
    paste_image(user)
    drop(form.prompt, notes)
    form.settings.more.controls["model"].setText("opus")
    user.close()
    assert stat.S_IMODE(drafts_folder(box).stat().st_mode) == 0o700

    user.click(user.open().tasks.new)
    form = user.window.tasks.new_task_form
    assert form.prompt.text() == "half a 想法"
    assert "Model: opus (set here)" in form.settings.summary.text()
    user.click(form.start)
    task_page = user.open_task(1, "done")
    assert task_page.task_entry.task["options"]["model"] == "opus"
    assert user.turn(task_page, 1).attached.text() == "Attached: pasted-1.png, my notes.txt"
    assert notes.exists()
    assert not list(drafts_folder(box).rglob("*.png"))
    user.close()
    assert user.open().tasks.new_task_form.prompt.text() == ""


def test_a_follow_up_survives_leaving_and_a_restart_with_its_model_and_budget(box, user):
    box.finish(profile="work", prompt="hello")
    user.act(task_page := user.open_task(1, "done"), "add")
    user.qtbot.keyClicks(QApplication.focusWidget(), "and also")
    task_page.follow_up.options.set_typed({"model": "opus", "max_cost": "2.50"})
    user.click(user.window.tasks.back)
    assert user.open_task(1).follow_up.options.values() == {"model": "opus", "max_cost": 2.5}
    user.close()

    user.open()
    follow_up = user.open_task(1).follow_up
    assert follow_up.isVisible()
    assert follow_up.prompt.text() == "and also"
    assert follow_up.summary.text().count("(set here)") == 2


def test_a_follow_up_that_started_after_its_page_was_left_is_no_draft(box, user):
    box.finish(profile="work", prompt="hello")
    user.act(user.open_task(1, "done"), "add")
    user.qtbot.keyClicks(QApplication.focusWidget(), "and also")
    user.freeze_relay()
    user.press(Qt.Key.Key_Return, CONTROL)
    user.click(user.window.tasks.back)
    user.signal_relay(signal.SIGCONT)
    draft = user.window.task_model.drafts.of(box.call("task.status", id=1))
    user.until(lambda: draft.get("prompt") is None)
    assert not user.open_task(1).follow_up.has_draft


def test_pasted_text_stays_text_and_an_attachment_can_be_removed(box, user):
    form = user.new_task("", box.project)
    cells = QMimeData()
    cells.setText("a\tb")
    cells.setImageData(QImage(8, 8, QImage.Format.Format_RGB32))
    form.prompt.entry.insertFromMimeData(cells)
    assert (form.prompt.text(), form.prompt.files) == ("a\tb", [])
    drop(form.prompt, box.project / "gone.txt")
    user.click(form.start)
    user.until(lambda: "gone.txt" in form.message_bar.label.text())
    user.click(form.prompt.chips[0])
    assert (form.prompt.text(), form.prompt.files) == ("a\tb", [])


def test_a_damaged_draft_is_empty_and_one_that_cannot_be_saved_says_so(box, user):
    user.close()
    (folder := drafts_folder(box) / "new-task").mkdir(parents=True, exist_ok=True)
    (folder / "draft.json").write_text("[1, ")
    window = user.open()
    (folder / "draft.json").unlink()
    (folder / "draft.json").mkdir()
    user.new_task("a thought", box.project)
    user.until(window.drafts_bar.isVisible)
    assert "could not be saved" in window.drafts_bar.label.text()
