"""The real entry point on an X display, used through xdotool's mouse and keyboard events.

Arguments: `mouse` or `keyboard`, the model's URL, its key, and the project's folder.
"""

import os
import re
import subprocess
import sys
import traceback
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from agent_box.gui import app
from agent_box.gui.widgets.controls import Button, MessageBar
from agent_box.gui.widgets.keys import KEYS
from agent_box.gui.window import Window

HAND, URL, KEY, PROJECT = sys.argv[1:]
del sys.argv[1:]
PATIENCE_MS = 120_000


def focus_front():
    """The display has no window manager, so this gives the focus to the window in front."""
    front = QApplication.activeModalWidget() or window
    subprocess.run(["xdotool", "windowfocus", str(front.winId())], check=True)
    yield front.isActiveWindow


def xdotool(*arguments):
    yield from focus_front()
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def finish_layout(widget):
    """A widget is visible before it is in its place. Each round of requests climbs one parent."""
    while widget:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        widget = widget.parentWidget()


def click(widget, point=None):
    yield from focus_front()
    finish_layout(widget)
    if isinstance(widget, Button):  # One that has just come under the pointer takes no click.
        yield lambda: not widget.is_settling()
    at = widget.mapToGlobal(point or widget.rect().center())
    subprocess.run(["xdotool", "mousemove", str(at.x()), str(at.y()), "click", "1"], check=True)


def reach(widget):
    yield widget.isVisible
    if HAND == "mouse":
        yield from click(widget)
    for _ in range(40 if HAND == "keyboard" else 0):
        if widget.hasFocus():
            break
        before = QApplication.focusWidget()
        yield from xdotool("key", "Tab")
        yield lambda before=before: QApplication.focusWidget() is not before
    yield lambda: widget.hasFocus() or QApplication.activePopupWidget()


def press(button, keys=None):
    yield lambda: button.isVisible() and button.isEnabled()
    if HAND == "mouse":
        yield from click(button)
    elif keys:
        yield from xdotool("key", re.sub("enter|return", "Return", keys.lower()))
    else:
        yield from reach(button)
        yield from xdotool("key", "space")


def write(field, text):
    yield from reach(field)
    yield from xdotool("key", "ctrl+a", "type", text)
    yield lambda: (field.text() if hasattr(field, "text") else field.toPlainText()) == text


def make_a_profile():
    welcome = window.welcome
    yield from press(welcome.create_button)
    yield from write(welcome.key, KEY)
    yield from press(welcome.proceed)
    yield from press(welcome.first_task)
    yield window.tasks.new_task_form.isVisible
    yield from press(window.sidebar.buttons["profiles"], "ctrl+3")
    yield lambda: window.profiles.isVisible() and "work" in window.profiles.panels
    yield from press(window.profiles.panels["work"].buttons["edit"])
    yield QApplication.activeModalWidget
    form = QApplication.activeModalWidget()
    yield from write(form.endpoint, URL)
    yield from press(form.submit, "enter")
    yield lambda: not QApplication.activeModalWidget()
    yield from press(window.sidebar.buttons["tasks"], "ctrl+1")


def take_next_step(label):
    bar = window.tasks.task_page.action_bar
    yield lambda: bar.next.isVisible() and bar.next.text() == label
    yield from press(bar.next, KEYS["step"])


def ended(count):
    entry = window.tasks.task_page.task_entry
    yield lambda: len(entry.task["workers"]) == count and not entry.running
    yield lambda: not entry.awaits_result


def start_a_task_with_an_image():
    page, form = window.tasks, window.tasks.new_task_form
    yield from write(form.prompt.entry, "RUN: sed -i s/two/TWO/ a.txt")
    image = QImage(40, 30, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.red)
    QApplication.clipboard().setImage(image)
    yield from xdotool("key", "ctrl+v")
    yield lambda: form.prompt.files
    yield from write(form.settings.folder.entry, PROJECT)
    yield from write(form.settings.check.controls["check"], "sh check.sh")
    yield from press(form.start, KEYS["send"])
    yield lambda: page.task_page
    yield from ended(1)
    print(page.task_page.header.verdict.text())


def comment(pane, line, text):
    index = pane.shown.index_of_row(list(pane.patch.numbers["new"]).index(line))
    if HAND == "mouse":
        yield from click(pane.viewport(), pane.area_of(index).center().toPoint())
    else:
        yield from reach(pane)
        while (before := pane.current) != index:
            yield from xdotool("key", "Down" if before < index else "Up")
            yield lambda before=before: pane.current != before
        yield from xdotool("key", "Return")
    yield pane.editor.text.hasFocus
    yield from write(pane.editor.text, text)
    yield from press(pane.editor.keep, KEYS["send"])
    yield pane.editor.isHidden


def send_two_comments():
    task_page = window.tasks.task_page
    yield from press(task_page.task_tabs.tabs["changes"], KEYS["changes"])
    yield lambda: task_page.changes_in_sight and task_page.changes_in_sight.pane.patch
    pane = task_page.changes_in_sight.pane
    yield from comment(pane, 1, "RUN: sed -i 's/one/ONE BAD/' a.txt")
    yield from comment(pane, 2, "This one is fine.")
    yield from take_next_step("Send comments (2)")
    yield from ended(2)
    print(task_page.header.verdict.text())


def send_the_failure_back_and_edit_meanwhile():
    entry = window.tasks.task_page.task_entry
    yield from take_next_step("Send the failure back")
    yield lambda: len(entry.task["workers"]) == 3 and entry.task["worker"]["progress"]["step"]
    Path(PROJECT, "a.txt").write_text("mine\nTWO\nthree\n")
    Path.home().joinpath(".local/bin/gate.open").touch()
    yield from ended(3)


def resolve_the_conflict():
    task_page = window.tasks.task_page
    yield from take_next_step("Resolve the conflicts")
    yield lambda: task_page.changes_in_sight and task_page.changes_in_sight.conflicts.isVisible()
    conflicts = task_page.changes_in_sight.conflicts
    yield from press(conflicts.ways["task"], "2")
    yield from press(conflicts.apply, KEYS["apply"])
    yield lambda: task_page.task_entry.task["applied"] == "all"
    print(*Path(PROJECT, "a.txt").read_text().split())


def land():
    task_page = window.tasks.task_page
    yield from press(task_page.action_bar.buttons["land"], KEYS["land"])
    yield QApplication.activeModalWidget
    form = QApplication.activeModalWidget()
    yield from write(form.message, "Shout the first two lines")
    yield from press(form.submit, KEYS["send"])
    yield lambda: task_page.task_entry.task["landed"] and task_page.outcome_bar.isVisible()
    yield lambda: task_page.outcome_bar.label.text().startswith("Landed")
    print(task_page.outcome_bar.label.text())


def journey():
    yield from make_a_profile()
    yield from start_a_task_with_an_image()
    yield from send_two_comments()
    yield from send_the_failure_back_and_edit_meanwhile()
    yield from resolve_the_conflict()
    yield from land()


def show_and_play(shown, show=Window.show):
    global window
    show(window := shown)
    script = journey()
    awaited = next(script)

    def give_up():
        part = script
        while part:
            traceback.print_stack(part.gi_frame, limit=1)
            part = part.gi_yieldfrom
        for bar in window.findChildren(MessageBar):
            if bar.isVisible():
                print("The window says:", bar.label.text(), file=sys.stderr)
        os._exit(1)

    def step():
        nonlocal awaited
        if awaited and awaited():
            patience.start(PATIENCE_MS)
            if not (awaited := next(script, None)):
                window.close()

    patience, timer = QTimer(window, timeout=give_up), QTimer(window, timeout=step)
    patience.start(PATIENCE_MS)
    timer.start(30)


Window.show = show_and_play
sys.exit(app.main())
