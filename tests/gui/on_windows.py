"""Run by Windows Python: the real entry point, with a person's clicks played from a timer."""

import sys

from PySide6.QtCore import QMimeData, QTimer, QUrl, qVersion
from PySide6.QtWidgets import QApplication

from agent_box.gui import app, wsl
from agent_box.gui.window import Window


def clicks(window):
    """Yields each condition that the person waits for."""
    welcome, page = window.welcome, window.tasks
    yield lambda: welcome.create_button.isVisible() and welcome.distro.count()
    print(qVersion(), QApplication.platformName(), welcome.distro.value())
    welcome.create_button.click()
    yield welcome.proceed.isVisible
    welcome.proceed.click()
    yield welcome.first_task.isVisible
    welcome.first_task.click()
    page.new_task_form.prompt.entry.setPlainText("work on the 测试")
    page.new_task_form.settings.folder.entry.insert('"D:\\my project"')
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile("D:/my notes.txt")])
    page.new_task_form.prompt.entry.insertFromMimeData(dropped)
    page.new_task_form.start.click()
    yield lambda: page.task_page and "Step 2" in page.task_page.action_bar.figures.text()
    task_page = page.task_page
    print(task_page.header.state.text())
    window.grab().save("D:\\running.png")
    task_page.header.stop.click()
    yield lambda: not task_page.task_entry.running
    print(task_page.header.state.text())
    window.go("sessions")
    yield lambda: window.sessions.rows.items
    print(window.sessions.rows.index(0, 2).data(), len(wsl.fetch_sessions()))
    window.close()


def show_and_play(window, show=Window.show):
    show(window)
    script = clicks(window)
    awaited = next(script)

    def step():
        nonlocal awaited
        if awaited and awaited():
            awaited = next(script, None)

    timer = QTimer(window)
    timer.timeout.connect(step)
    timer.start(50)


Window.show = show_and_play
sys.exit(app.main())
