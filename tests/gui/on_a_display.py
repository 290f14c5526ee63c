"""The real entry point on an X display, used through xdotool's mouse and keyboard events.

Arguments: `mouse` or `keyboard`, the model's URL, its key, and the project's folder.
"""

import os
import subprocess
import sys
import traceback
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QTimer
from PySide6.QtWidgets import QApplication

from agent_box.gui import app
from agent_box.gui.widgets.keys import KEYS
from agent_box.gui.window import Window

HAND, URL, KEY, PROJECT = sys.argv[1:]
del sys.argv[1:]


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
    at = widget.mapToGlobal(point or widget.rect().center())
    subprocess.run(["xdotool", "mousemove", str(at.x()), str(at.y()), "click", "1"], check=True)


def reach(widget):
    yield widget.isVisible
    if HAND == "mouse":
        yield from click(widget)
    for _ in range(30 if HAND == "keyboard" else 0):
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
        yield from xdotool("key", keys.lower().replace("enter", "Return"))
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


def run_a_checked_task():
    page, form = window.tasks, window.tasks.new_task_form
    yield from write(form.prompt.entry, "RUN: echo new | tee a.txt b.txt")
    yield from write(form.settings.folder.entry, PROJECT)
    yield from reach(form.settings.place)
    yield from xdotool("key", "Down", *(["Return"] if HAND == "mouse" else []))
    yield lambda: form.settings.place.value() == "clone" and not QApplication.activePopupWidget()
    yield from write(form.options.controls["check"], "grep new a.txt")
    yield from press(form.start, KEYS["send"])
    yield lambda: page.task_page and not page.task_page.task_entry.running
    print(page.task_page.header.verdict.text())


def review():
    task_page = window.tasks.task_page
    yield from press(task_page.task_tabs.tabs["changes"], KEYS["changes"])
    yield lambda: (view := task_page.task_tabs.views.get("changes")) and view.pane.patch
    view = task_page.task_tabs.views["changes"]
    print(*(file["path"] for file in view.files.rows.items))
    if HAND == "mouse":
        box = view.files.visualRect(view.files.rows.index(0, 0))
        yield from click(view.files.viewport(), QPoint(16, box.center().y()))
    else:
        yield from xdotool("key", "space")
    yield lambda: view.browser.ticked
    yield from press(view.bar.buttons["apply"], KEYS["apply"])
    yield view.bar.buttons["undo"].isEnabled
    print(*(f"{it.name}={it.read_text().strip()}" for it in sorted(Path(PROJECT).glob("*.txt"))))
    yield from press(view.bar.buttons["undo"], KEYS["undo"])
    yield QApplication.activeModalWidget
    yield from press(QApplication.activeModalWidget().submit)
    yield lambda: not (QApplication.activeModalWidget() or view.bar.buttons["undo"].isEnabled())


def journey():
    yield from make_a_profile()
    yield from run_a_checked_task()
    yield from review()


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
        os._exit(1)

    def step():
        nonlocal awaited
        if awaited and awaited():
            patience.start(60_000)
            if not (awaited := next(script, None)):
                window.close()

    patience, timer = QTimer(window, timeout=give_up), QTimer(window, timeout=step)
    patience.start(60_000)
    timer.start(30)


Window.show = show_and_play
sys.exit(app.main())
