"""What a person does and sees in a task's diff."""

from PySide6.QtCore import QPoint, Qt


def open_changes(user, script, **options):
    """Run a script in a private clone, and open its changes on the first file."""
    number = user.box.start(script, worktree=True, **options)
    user.box.call("worker.wait", id=number, take=False)
    view = user.changes(user.open_task(number, "done"))
    user.until(lambda: view.pane.patch)
    return view


def change_again(user, script):
    """Run a script in the open task. Its page turns to the run, so turn back to the changes."""
    page = user.window.tasks.task_page
    task = page.task_entry.task
    user.box.cli("exec", task["id"], "--", "sh", "-c", script)
    user.until(lambda: page.task_entry.task["workers"] != task["workers"])
    user.until(lambda: not page.task_entry.running)
    user.changes(page)


def said(view):
    """Each file of the list, as a screen reader has it."""
    rows = view.files.rows
    return [rows.index(place, 0).data() for place in range(rows.rowCount())]


def select_file(user, view, path):
    place = [file["path"] for file in view.files.rows.items].index(path)
    middle = view.files.visualRect(view.files.rows.index(place, 0)).center()
    user.qtbot.mouseClick(view.files.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def point_at(pane, index):
    return QPoint(160, int(pane.area_of(index).center().y()))


def click_line(user, pane, index, modifier=Qt.KeyboardModifier.NoModifier):
    pane.setFocus()  # The window system does this for a real click.
    user.qtbot.mouseClick(
        pane.viewport(), Qt.MouseButton.LeftButton, modifier, point_at(pane, index)
    )


def numbers_shown(pane):
    numbers = enumerate(pane.patch.numbers["new"])
    return [number for place, number in numbers if number and place not in pane.patch.folds]
